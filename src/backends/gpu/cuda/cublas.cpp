#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <tuple>

#include "backends/gpu/cuda/cuda.hpp"
#include "core/dtypes.hpp"
#include "core/environment.hpp"

namespace corewise::detail::gpu::cu {
namespace {

void check_cublas(Status status, std::string_view attempt) {
  if (status == blas_out_of_memory)
    fail<MemoryError>("cuda", "cuBLAS has no memory left to ", attempt);
  if (status != 0) fail<BackendError>("cuda", "cuBLAS cannot ", attempt, ": error ", status);
}

Choice single_precision() {
  const std::string_view asked = environment("COREWISE_TF32");
  if (!asked.empty() && asked != "0" && asked != "1") {
    fail<ValueError>("COREWISE_TF32", "wants 0 or 1, got \"", asked, '"');
  }
  return asked == "1" ? in_tf32 : in_float32;
}

/// The functions with 64-bit sizes have no limit at which a stack would have to be split.
template <class Real>
Status enqueue(const Cublas& cublas, const Gemm& gemm, Choice precision) {
  const std::array<Real, 2> alpha{static_cast<Real>(gemm.alpha)};
  const std::array<Real, 2> beta{static_cast<Real>(gemm.beta)};
  const auto form = [](const Gemm::Matrices& x) { return x.transposed ? as_transpose : as_it_is; };
  const auto& [a, b, c] = std::tie(gemm.a, gemm.b, gemm.c);
  const Choice type = type_of(gemm.dtype);
  if (c.table != nullptr) {
    return cublas.by_tables(cublas.handle, form(a), form(b), gemm.m, gemm.n, gemm.k, alpha.data(),
                            a.table, type, a.pitch, b.table, type, b.pitch, beta.data(), c.table,
                            type, c.pitch, gemm.count, precision, any_algorithm);
  }
  return cublas.strided(cublas.handle, form(a), form(b), gemm.m, gemm.n, gemm.k, alpha.data(),
                        a.first.host(), type, a.pitch, a.step, b.first.host(), type, b.pitch,
                        b.step, beta.data(), c.first.host(), type, c.pitch, c.step, gemm.count,
                        precision, any_algorithm);
}

}  // namespace

/// Its tiles are 32×32 and more, so an 8×8 product leaves them nearly empty.
bool Cuda::prefers_blas(std::int64_t m, std::int64_t n, std::int64_t k) const {
  return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) > 8 * 8 * 8;
}

Cublas* Cuda::cublas() const {
  return cublas_.get([&] {
    const SharedLibrary library = nvrtc_.toolkit().open("cublas", "COREWISE_CUBLAS");
    Cublas functions{};
    COREWISE_CUBLAS_FUNCTIONS(COREWISE_FIND)
    COREWISE_CUBLAS_FAMILIES(COREWISE_FIND_FAMILY)
    return functions;
  });
}

void Cuda::call_cublas(std::string_view routine, const std::function<Status(const Cublas&)>& call) {
  const auto context = enter();
  Cublas& library = *cublas();
  if (library.handle == nullptr) {
    Handle made = nullptr;
    const Status status = library.create(&made);
    check_cublas(status != 0 && is_nearly_full() ? blas_out_of_memory : status, "start");
    library.handle = made;
  }
  check_cublas(call(library), text("run ", routine));
}

Blas Cuda::open_blas() {
  if (cublas() == nullptr) throw BackendError(why_no_cublas());
  const auto multiply = [this, single = single_precision()](const Gemm& gemm) {
    call_cublas("gemm", [&](const Cublas& library) {
      return real_dtype(gemm.dtype) == float64 ? enqueue<double>(library, gemm, in_float64)
                                               : enqueue<float>(library, gemm, single);
    });
    return true;
  };
  return {.multiply = multiply, .takes_tables = true};
}

}  // namespace corewise::detail::gpu::cu
