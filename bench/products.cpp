#ifdef __x86_64__
#include <libxsmm.h>

#include <cstdint>
#endif

#include "eigen_types.hpp"

namespace bench {

// Both libraries are column-major, so they compute Cᵀ = BᵀAᵀ.

Peer eigen_matmul(std::int64_t n) {
  return for_order(n, []<int N>() -> Peer {
    return [](const Operands& x) {
      for (std::int64_t i = 0; i < x.count; ++i) {
        out<Square<N>>(x.first, i).noalias() = in<Square<N>>(x.b, i) * in<Square<N>>(x.a, i);
      }
    };
  });
}

#ifdef __x86_64__
Peer libxsmm_matmul(std::int64_t n) {
  return for_order(n, []<int N>() -> Peer {
    return [](const Operands& x) {
      const double alpha = 1;
      const double beta = 0;
      const int flags = LIBXSMM_GEMM_FLAG_NONE;
      const int prefetch = LIBXSMM_PREFETCH_AUTO;
      const libxsmm_dmmfunction kernel =
          libxsmm_dmmdispatch(N, N, N, nullptr, nullptr, nullptr, &alpha, &beta, &flags, &prefetch);
      constexpr std::int64_t size = std::int64_t{N} * N;
      for (std::int64_t at = 0; at < x.count * size; at += size) {
        kernel(x.b + at, x.a + at, x.first + at, x.b + at + size, x.a + at + size,
               x.first + at + size);
      }
    };
  });
}
#else
Peer libxsmm_matmul(std::int64_t /*n*/) { return nullptr; }
#endif

}  // namespace bench
