#pragma once

// What Corewise is compared with. All are built with -O3 -march=native, and take row-major stacks
// of `count` float64 matrices.

#include <cstdint>
#include <utility>

namespace bench {

struct Operands {
  const double* a;
  const double* b;
  double* first;
  double* second;
  std::int64_t count;
};

using Peer = void (*)(const Operands&);

/// The orders that the fixed-size peers are built for.
using PeerOrders = std::integer_sequence<int, 3, 4, 8, 16, 32>;

/// `make.operator()<n>()`, or null if `n` is not among PeerOrders.
template <class Make>
Peer for_order(std::int64_t n, const Make& make) {
  return [&]<int... N>(std::integer_sequence<int, N...>) {
    Peer found = nullptr;
    ((found = n == N ? make.template operator()<N>() : found), ...);
    return found;
  }(PeerOrders{});
}

Peer eigen_solve(std::int64_t n);
/// Pivoted, or for n of 3 and 4 by cofactors, which is not backward stable.
Peer eigen_inverse(std::int64_t n);
Peer eigen_cholesky(std::int64_t n);
Peer eigen_eigh(std::int64_t n);
Peer eigen_matmul(std::int64_t n);
/// Null off x86-64, the only processor that Debian's LIBXSMM supports.
Peer libxsmm_matmul(std::int64_t n);

/// Reads `read_a` and `read_b` numbers of each item and writes `written`, with no other work.
void stream(const Operands& operands, std::int64_t read_a, std::int64_t read_b,
            std::int64_t written);

}  // namespace bench
