#pragma once

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// "cholesky": a -> L. This finds U with Uᴴ U = A, a row at a time, from the rows above it. The
/// transpose of a Hermitian matrix is its conjugate, whose U is the transpose of L, so for L it
/// only reads and writes transposed.
struct Cholesky {
  template <class E, class Lanes>
  static void run(Lanes& lanes, auto n) {
    using Real = typename Lanes::Real;
    const bool lower = !lanes.variant().upper;
    const auto u = lanes.template matrix<E>(n, n);
    lanes.load(0, u, {.transposed = lower, .needed = Part::upper});

    typename Lanes::Mask failed(false);
    lanes.loop(0, n, [&](auto k) {
      lanes.for_strips(k, n, [&](auto first, auto count) {
        const auto row = lanes.template vector<E>(count);
        lanes.loop(0, count, [&](auto j) { row(j) = u(k, first + j); });
        lanes.loop(0, k, [&](auto i) {
          E factor = conjugate(u(i, k));
          lanes.loop(0, count, [&](auto j) { row(j) = fnma(factor, u(i, first + j), row(j)); });
        });
        lanes.loop(0, count, [&](auto j) { u(k, first + j) = row(j); });
        lanes.pause();
      });
      Real pivot = real_part(u(k, k));
      failed = failed | !(pivot > Real(0));
      Real root = sqrt(pivot);
      Real reciprocal = Real(1) / root;
      lanes.pause();
      u(k, k) = E{root};
      lanes.for_each(k + 1, n, [&](auto j) {
        u(k, j) = u(k, j) * reciprocal;
        u(j, k) = E{Real(0)};
      });
    });
    lanes.store(1, u, {.transposed = lower});
    lanes.fail(failed);
  }
};

}  // namespace corewise::detail::algorithm
