#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>

#include "backends/gpu/opencl/api.hpp"
#include "platform/system.hpp"

namespace corewise::detail::gpu::cl {
namespace {

/// CLBlast's kernels index with 32 bits.
bool is_within_reach(const Gemm& gemm) {
  const auto reaches = [&](const Gemm::Matrices& x, std::int64_t rows, std::int64_t columns) {
    const std::int64_t end = (x.first.offset / itemsize(gemm.dtype)) + (x.step * gemm.count) +
                             (x.pitch * (x.transposed ? rows : columns));
    // Its padded copies have a matrix for each item, even where ours is broadcast.
    constexpr std::int64_t padding = 128;
    const std::int64_t copied = gemm.count * (rows + padding) * (columns + padding);
    return std::max(end, copied) < std::numeric_limits<std::int32_t>::max();
  };
  return reaches(gemm.a, gemm.m, gemm.k) && reaches(gemm.b, gemm.k, gemm.n) &&
         reaches(gemm.c, gemm.m, gemm.n);
}

template <class Real, class Scalar = Real>
Status enqueue(const auto& routine, const Gemm& gemm, Handle queue) {
  const auto scalar = [](double value) {
    if constexpr (std::is_same_v<Real, Scalar>) {
      return static_cast<Real>(value);
    } else {
      return Scalar{static_cast<Real>(value), 0};
    }
  };
  const auto form = [](const Gemm::Matrices& x) { return x.transposed ? as_transpose : as_it_is; };
  const auto start = [](const Gemm::Matrices& x) { return x.first.offset / sizeof(Scalar); };
  const auto& [a, b, c] = std::tie(gemm.a, gemm.b, gemm.c);
  return routine(column_major, form(a), form(b), gemm.m, gemm.n, gemm.k, scalar(gemm.alpha),
                 a.first.block, start(a), a.pitch, a.step, b.first.block, start(b), b.pitch, b.step,
                 scalar(gemm.beta), c.first.block, start(c), c.pitch, c.step, gemm.count, &queue,
                 nullptr);
}

}  // namespace

Blas open_clblast(Handle queue) {
  const SharedLibrary library(platform::clblast_libraries(), "install CLBlast");
  ClblastFunctions functions{};
  COREWISE_CLBLAST_FUNCTIONS(COREWISE_FIND)
  const auto multiply = [functions, queue](const Gemm& gemm) {
    if (!is_within_reach(gemm)) return false;
    Status status = 0;
    switch (gemm.dtype) {
      case float32: status = enqueue<float>(functions.sgemm, gemm, queue); break;
      case float64: status = enqueue<double>(functions.dgemm, gemm, queue); break;
      case complex64: status = enqueue<float, Two<float>>(functions.cgemm, gemm, queue); break;
      default: status = enqueue<double, Two<double>>(functions.zgemm, gemm, queue);
    }
    if (is_out_of_memory(status))
      fail<MemoryError>("opencl", "CLBlast has no memory left for a product: error ", status);
    if (status != 0) fail<BackendError>("opencl", "CLBlast cannot multiply: error ", status);
    return true;
  };
  return {.multiply = multiply, .compiles = true, .misplaces_packed = true};
}

}  // namespace corewise::detail::gpu::cl
