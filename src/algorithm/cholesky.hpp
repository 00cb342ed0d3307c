#pragma once

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// "cholesky": a -> L. The transpose of a Hermitian matrix is its conjugate, and the transpose of
/// that one's factor is U, so the upper variant only reads and writes transposed.
struct Cholesky {
  template <class E, class Lanes>
  static void run(Lanes& lanes, auto n) {
    using Real = typename Lanes::Real;
    const bool upper = lanes.variant().upper;
    const auto a = lanes.template matrix<E>(n, n);
    const auto column = lanes.template vector<E>(n);
    lanes.load(0, a, {.transposed = upper, .lower_only = true});

    typename Lanes::Mask failed(false);
    lanes.loop(0, n, [&](auto k) {
      const Real pivot = real_part(a(k, k));
      const auto positive = pivot > Real(0);
      failed = failed | !positive;
      const Real root = sqrt(select(positive, pivot, Real(1)));
      const Real reciprocal = Real(1) / root;
      a(k, k) = E{root};
      lanes.loop(k + 1, n, [&](auto i) {
        const E entry = a(i, k) * reciprocal;
        a(i, k) = entry;
        a(k, i) = E{Real(0)};
        column(i) = conjugate(entry);
        lanes.loop(k + 1, i + 1, [&](auto j) { a(i, j) = fnma(entry, column(j), a(i, j)); });
        lanes.pause();
      });
    });
    lanes.store(1, a, {.transposed = upper});
    lanes.fail(failed);
  }
};

}  // namespace corewise::detail::algorithm
