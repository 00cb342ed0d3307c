#pragma once

// Reflections H = I - τ v vᴴ with v(head) = 1, in LAPACK's convention: Hᴴ x is β times the head's
// unit vector, and β is real.

#include "algorithm/lanes.hpp"
#include "algorithm/scaling.hpp"

namespace corewise::detail::algorithm {

template <class E, class Real>
struct Reflection {
  Real beta;
  E tau;
  E scale;  ///< v is x times this.
};

/// What the head of x adds to the sum of squares that `reflection_for` takes.
template <class E>
auto imaginary_square(const E& head) {
  if constexpr (is_complex<E>) {
    return head.im * head.im;
  } else {
    return E(0);
  }
}

/// `rest` is |x|² without the square of the head's real part.
template <class Lanes, class E, class Real>
Reflection<E, Real> reflection_for(const E& head, const Real& rest) {
  const Real alpha = real_part(head);
  const auto spared = rest < Real(negligible<Lanes> * negligible<Lanes>);
  const Real beta = select(spared, Real(1), -copysign(sqrt(fma(alpha, alpha, rest)), alpha));
  const E gap = select(spared, E{Real(1)}, head - E{beta});
  return {.beta = select(spared, alpha, beta),
          .tau = select(spared, E{Real(0)}, -gap / beta),
          .scale = conjugate(gap) / add_square(gap, Real(0))};
}

/// Rows `head` to `end` of one column of a local matrix.
template <class Local, class Index>
struct Column {
  Local matrix;
  Index column;
  Index head;
  Index end;

  auto& operator()(const Index& row) const { return matrix(row, column); }
};

template <class Local, class Index>
Column(Local, Index, Index, Index) -> Column<Local, Index>;

/// Leaves β at the head of x and v below it, and returns τ.
template <class E, class Lanes>
E reduce_column(Lanes& lanes, const auto& x) {
  auto rest = imaginary_square(E(x(x.head)));
  lanes.loop(x.head + 1, x.end, [&](auto i) { rest = add_square(x(i), rest); });
  const auto reflection = reflection_for<Lanes>(E(x(x.head)), rest);
  lanes.for_each(x.head + 1, x.end, [&](auto i) { x(i) = x(i) * reflection.scale; });
  x(x.head) = E{reflection.beta};
  return reflection.tau;
}

/// Multiplies columns `begin` to `end` of `x` by I - τ v vᴴ. Out of line, since it has many
/// callers.
template <class E, class Lanes>
[[gnu::noinline, gnu::flatten]] void reflect(Lanes& lanes, auto v, E tau, auto x, auto begin,
                                             auto end) {
  lanes.for_strips(begin, end, [&](auto first, auto count) {
    const auto overlap = lanes.template vector<E>(count);
    lanes.loop(0, count, [&](auto j) { overlap(j) = x(v.head, first + j); });
    lanes.loop(v.head + 1, v.end, [&](auto i) {
      const E entry = conjugate(v(i));
      lanes.loop(0, count, [&](auto j) { overlap(j) = fma(entry, x(i, first + j), overlap(j)); });
    });
    lanes.loop(0, count, [&](auto j) {
      overlap(j) = tau * overlap(j);
      x(v.head, first + j) = x(v.head, first + j) - overlap(j);
    });
    lanes.loop(v.head + 1, v.end, [&](auto i) {
      const E entry = v(i);
      lanes.loop(0, count,
                 [&](auto j) { x(i, first + j) = fnma(entry, overlap(j), x(i, first + j)); });
    });
    lanes.pause();
  });
}

}  // namespace corewise::detail::algorithm
