#include <cstdint>

#include "eigen_types.hpp"

namespace bench {

// Eigen factors column-major matrices faster, even counting the transposing copy.

Peer eigen_solve(std::int64_t n) {
  return for_order(n, []<int N>() -> Peer {
    return [](const Operands& x) {
      for (std::int64_t i = 0; i < x.count; ++i) {
        out<Vector<N>>(x.first, i) =
            Eigen::PartialPivLU<Square<N>>(in<RowMajor<N>>(x.a, i)).solve(in<Vector<N>>(x.b, i));
      }
    };
  });
}

Peer eigen_inverse(std::int64_t n) {
  return for_order(n, []<int N>() -> Peer {
    return [](const Operands& x) {
      // The inverse of the transpose is the transpose of the inverse.
      for (std::int64_t i = 0; i < x.count; ++i)
        out<Square<N>>(x.first, i) = in<Square<N>>(x.a, i).inverse();
    };
  });
}

}  // namespace bench
