#pragma once

// The singular values of a real, upper bidiagonal matrix that is scaled to 1, by Golub and Kahan's
// QR iteration. d(i) is the diagonal, and e(i) the entry above it: e(0) and e(n) are spare zeros.

#include "algorithm/scaling.hpp"

namespace corewise::detail::algorithm {

template <class Real>
struct Rotation {
  Real c;
  Real s;
};

/// The one that takes (x, y) to (r, 0). The identity outside `wanted`, or if both are negligible.
template <class Lanes, class Real>
Rotation<Real> rotation_for(const typename Lanes::Mask& wanted, const Real& x, const Real& y) {
  const Real square = fma(x, x, y * y);
  const auto turns = wanted & (square > Real(Limits<Lanes>::min()));
  const Real inverse = rsqrt(select(turns, square, Real(1)));
  return {select(turns, x * inverse, Real(1)), select(turns, y * inverse, Real(0))};
}

/// How a step starts. It differs by lane.
template <class Lanes>
struct BidiagonalStep {
  typename Lanes::Real first;  ///< The row where the unreduced block begins.
  typename Lanes::Real lead;   ///< (d² - shift²) / d, for the d there.
  /// A shift cannot pass a diagonal entry that is zero to working precision. Without one, Demmel
  /// and Kahan's form of the step makes exact zeros, and so splits that entry off.
  typename Lanes::Mask unshifted;
};

/// The shift is the smaller singular value of the block's last 2×2 corner.
template <class Lanes>
BidiagonalStep<Lanes> plan_step(Lanes& lanes, const auto& d, const auto& e, auto last,
                                const typename Lanes::Mask& active, const auto& coupled) {
  using Real = typename Lanes::Real;
  const Real one(1);
  typename Lanes::Mask linked = active;
  Real first = lanes.real(last);
  Real top = one;
  Real least = abs(d(last));
  Real most = least;
  lanes.loop_down(0, last, [&](auto i) {
    linked = linked & coupled(i + 1);
    first = select(linked, lanes.real(i), first);
    top = select(linked, d(i), top);
    least = select(linked, min(least, abs(d(i))), least);
    most = select(linked, max(most, max(abs(d(i)), abs(e(i + 1)))), most);
  });
  const auto unshifted = least < most * Real(Limits<Lanes>::epsilon());

  const Real coupling = select(active, e(last) * e(last), one);
  const Real smaller = min(abs(d(last - 1)), abs(d(last)));
  const Real larger = max(abs(d(last - 1)), abs(d(last)));
  const auto widened = [&](const Real& x) {
    const Real square = fma(x, x, coupling);
    return fma(square, rsqrt(square), x);
  };
  const Real outer = widened(larger + smaller);
  const Real inner = widened(larger - smaller);
  // The shift is `smaller` less this. Between equal singular values it is all that steers the step,
  // and it would not survive being added in.
  const Real offset = coupling / (outer * inner) * (outer - inner) * Real(0.5);
  top = select(unshifted, one, top);
  const Real lead =
      ((abs(top) - smaller) + offset) * (copysign(one, top) + ((smaller - offset) / top));
  return {first, lead, unshifted};
}

/// Chases a bulge down to row `last`. Above a lane's block the rotations are the identity, so its
/// result does not depend on how long its neighbours take.
template <class Lanes>
void chase(Lanes& lanes, const auto& d, const auto& e, auto last, const BidiagonalStep<Lanes>& step,
           const auto& rotate) {
  using Real = typename Lanes::Real;
  Real f(0);
  Real bulge(0);
  // Without a shift, (f, bulge) and the row below them are parallel, and either may be zero.
  typename Lanes::Mask row_is_larger(false);
  lanes.loop(0, last, [&](auto i) {
    const auto starts = lanes.real(i) == step.first;
    const auto continues = lanes.real(i) > step.first;
    const auto inside = starts | continues;
    const Real diagonal = d(i);
    const Real beside = e(i + 1);
    const auto from_row = starts | (step.unshifted & row_is_larger);
    const Real x = select(starts & !step.unshifted, step.lead, select(from_row, diagonal, f));
    const Rotation<Real> right = rotation_for<Lanes>(inside, x, select(from_row, beside, bulge));
    e(i) = select(continues, fma(right.c, f, right.s * bulge), e(i));
    const Real corner = fma(right.c, diagonal, right.s * beside);
    const Real above =
        select(inside & step.unshifted, Real(0), fnma(right.s, diagonal, right.c * beside));
    const Real below = right.s * d(i + 1);
    const Real next = right.c * d(i + 1);

    const Rotation<Real> left = rotation_for<Lanes>(inside, corner, below);
    f = fma(left.c, above, left.s * next);
    bulge = left.s * e(i + 2);
    row_is_larger = abs(left.c) > abs(left.s);
    d(i) = fma(left.c, corner, left.s * below);
    d(i + 1) = fnma(left.s, above, left.c * next);
    e(i + 1) = f;
    e(i + 2) = left.c * e(i + 2);
    rotate(i, left, right);
  });
}

/// Leaves the singular values in d, with any sign and in any order. `rotate(i, left, right)` gets
/// the rotations of vectors i and i + 1. Returns the lanes that did not converge.
template <class Lanes>
auto diagonalize_bidiagonal(Lanes& lanes, auto n, const auto& d, const auto& e,
                            const auto& rotate) {
  using Real = typename Lanes::Real;
  // While a graded matrix drowns the shift it converges only linearly, in up to n steps.
  constexpr int most_steps = 500;
  const auto coupled = [&](auto i) {
    const Real tolerance(Limits<Lanes>::epsilon());
    return abs(e(i)) > fma(tolerance, abs(d(i - 1)) + abs(d(i)), Real(negligible<Lanes>));
  };
  typename Lanes::Mask stuck(false);
  lanes.loop_down(1, n, [&](auto last) {
    const auto step = [&](const auto& active) {
      chase(lanes, d, e, last, plan_step(lanes, d, e, last, active, coupled), rotate);
      lanes.pause();
    };
    stuck = stuck | lanes.while_any(most_steps, [&] { return coupled(last); }, step);
  });
  return stuck;
}

}  // namespace corewise::detail::algorithm
