#include <cstdint>

#include "eigen_types.hpp"

namespace bench {

// A symmetric matrix reads the same in Eigen's own, column-major, order.

Peer eigen_cholesky(std::int64_t n) {
  return for_order(n, []<int N>() -> Peer {
    return [](const Operands& x) {
      for (std::int64_t i = 0; i < x.count; ++i) {
        out<Square<N>>(x.first, i) = Eigen::LLT<Square<N>>(in<Square<N>>(x.a, i)).matrixU();
      }
    };
  });
}

Peer eigen_eigh(std::int64_t n) {
  return for_order(n, []<int N>() -> Peer {
    return [](const Operands& x) {
      for (std::int64_t i = 0; i < x.count; ++i) {
        const Eigen::SelfAdjointEigenSolver<Square<N>> solver(in<Square<N>>(x.a, i));
        out<Vector<N>>(x.second, i) = solver.eigenvalues();
        out<RowMajor<N>>(x.first, i) = solver.eigenvectors();
      }
    };
  });
}

}  // namespace bench
