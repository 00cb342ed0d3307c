// Stands in for cuFFT, against NVIDIA's own headers. It sums each term as the definition does.

#include <cufftXt.h>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "library.hpp"

namespace corewise::detail::gpu::cu {

COREWISE_CUFFT_CONSTANTS(SAME_VALUE)
COREWISE_CUFFT_FUNCTIONS(SAME_CALL)

}  // namespace corewise::detail::gpu::cu

using namespace cuda_double;  // NOLINT(google-build-using-namespace): NVIDIA's names are global

namespace {

using Complex = std::complex<double>;
constexpr size_t workspace_bytes = 1000;

struct Plan {
  int64_t n = 0;
  int64_t count = 0;
  cudaDataType from{};
  cudaDataType to{};
  bool allocates = true;
  void* workspace = nullptr;

  /// Of each item on the side that has this type.
  int64_t length(cudaDataType type) const {
    return from != to && has_pairs(type) ? (n / 2) + 1 : n;
  }

  template <class T>
  void run(T* in, T* out, int direction) const {
    std::vector<Complex> roots(n);
    for (int64_t k = 0; k < n; ++k)
      roots[k] = std::polar(1.0, direction * 2 * std::numbers::pi * double(k) / double(n));
    std::vector<Complex> x(n);
    for (int64_t item = 0; item < count; ++item) {
      for (int64_t j = 0; j < length(from); ++j, in += has_pairs(from) ? 2 : 1)
        x[j] = {in[0], has_pairs(from) ? in[1] : 0};
      for (int64_t j = length(from); j < n; ++j) x[j] = std::conj(x[n - j]);
      // The library's result is undefined unless these are real.
      require(has_pairs(to) || (x[0].imag() == 0 && (n % 2 == 1 || x[n / 2].imag() == 0)));
      for (int64_t k = 0; k < length(to); ++k) {
        Complex sum;
        for (int64_t j = 0; j < n; ++j) sum += x[j] * roots[j * k % n];
        *out++ = static_cast<T>(sum.real());
        if (has_pairs(to)) *out++ = static_cast<T>(sum.imag());
      }
    }
  }
};

std::map<cufftHandle, Plan> plans;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cufftResult cufftCreate(cufftHandle* to) {
  if (is_starved("cufftCreate")) return CUFFT_ALLOC_FAILED;
  plans[*to = plans.empty() ? 1 : plans.rbegin()->first + 1] = {};
  return contexts.size() == 1 ? CUFFT_SUCCESS : CUFFT_SETUP_FAILED;
}

cufftResult cufftDestroy(cufftHandle plan) {
  return plans.erase(plan) == 1 ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates) {
  plans.at(plan).allocates = allocates != 0;
  return CUFFT_SUCCESS;
}

cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long* n, long long* in_extents,
                                long long, long long, cudaDataType from, long long* out_extents,
                                long long, long long, cudaDataType to, long long count,
                                size_t* bytes, cudaDataType precision) {
  return serve("plan " + std::to_string(*n), CUFFT_INVALID_VALUE, [&] {
    require(rank == 1 && in_extents == nullptr && out_extents == nullptr && *n > 0 && count > 0);
    require(has_pairs(precision) && (precision == from || precision == to) &&
            is_double(from) == is_double(to) && !plans.at(handle).allocates);
    plans[handle] = {.n = *n, .count = count, .from = from, .to = to, .allocates = false};
    *bytes = workspace_bytes;
  });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* workspace) {
  plans.at(plan).workspace = workspace;
  return CUFFT_SUCCESS;
}

cufftResult cufftXtExec(cufftHandle handle, void* in, void* out, int direction) {
  const Plan& plan = plans.at(handle);
  return serve("fft " + std::to_string(plan.count), CUFFT_INVALID_VALUE, [&] {
    require(in != out && is_on_current_device(plan.workspace, workspace_bytes));
    require_matrix(in, plan.from, plan.length(plan.from), plan.count, plan.length(plan.from));
    require_matrix(out, plan.to, plan.length(plan.to), plan.count, plan.length(plan.to));
    if (plan.from != plan.to) direction = has_pairs(plan.to) ? CUFFT_FORWARD : CUFFT_INVERSE;
    if (is_double(plan.from)) {
      plan.run(static_cast<double*>(in), static_cast<double*>(out), direction);
    } else {
      plan.run(static_cast<float*>(in), static_cast<float*>(out), direction);
    }
    // The library may overwrite the input of a transform to reals.
    if (!has_pairs(plan.to))
      std::fill(static_cast<char*>(in), moved(in, plan.from, plan.length(plan.from) * plan.count),
                -1);
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
