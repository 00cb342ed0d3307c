#pragma once

// Francis's QR iteration on a Hessenberg matrix that is scaled to 1. Taking two shifts at a time
// keeps a real matrix real, and serves a complex one too. Either way blocks of order 2 remain.
//
// All lanes work on the same last row, each from its own first one. Above that, and in a lane that
// has converged, the reflections are the identity. They may change the sign of a zero, so nothing
// here depends on one, and a lane's result does not depend on its neighbours.

#include "algorithm/householder.hpp"
#include "algorithm/schur/blocks.hpp"

namespace corewise::detail::algorithm {

/// With `vectors` it keeps all of h right, and the basis in the rows of z. Without, only the blocks
/// on the diagonal.
template <class E, class Lanes, class Index, class Local>
class FrancisIteration {
 public:
  using Real = typename Lanes::Real;
  using Mask = typename Lanes::Mask;

  FrancisIteration(Lanes& lanes, Index n, const Local& h, bool vectors, const Local& z)
      : lanes_(lanes), n_(n), h_(h), z_(z), vectors_(vectors) {}

  /// Returns the lanes that did not converge.
  Mask run() const {
    constexpr int most_steps = 200;
    Mask stuck(false);
    deflate(n_ - 1, Mask(true), Mask(false));
    lanes_.loop_down(2, n_, [&](Index last) {
      Real steps(0);
      Real next_exception(10);
      const auto is_unreduced = [&] { return !(starts_block(last) | starts_block(last - 1)); };
      stuck = stuck | lanes_.while_any(most_steps, is_unreduced, [&](const Mask& active) {
        steps = steps + Real(1);
        const Mask is_exception = steps == next_exception;
        next_exception = select(is_exception, steps + Real(10), next_exception);
        sweep(last, start_of_sweep(last, active, shifts(last, is_exception, steps)));
        deflate(last, active, steps > Real(20));
        lanes_.pause();
      });
    });
    return stuck;
  }

 private:
  /// The roots of (x - a)(x - d) - product.
  struct Shifts {
    E a;
    E d;
    E product;
  };

  /// The row where a sweep begins, or n for none, and the first column of the shifts' polynomial.
  struct Start {
    Real row;
    E x;
    E y;
    E z;
  };

  /// I - τ v vᴴ with v = (1, second, third).
  struct Reflector {
    E tau;
    E second;
    E third;
  };

  Mask starts_block(Index i) const { return magnitude(h_(i, i - 1)) == Real(0); }

  /// Zeros what may be dropped below the diagonal. The test by Ahues and Tisseur keeps the small
  /// eigenvalues of a graded matrix accurate. A lane that is `late` settles for the large ones.
  void deflate(Index last, const Mask& active, const Mask& late) const {
    const Real epsilon(Limits<Lanes>::epsilon());
    const Real floor = select(late, epsilon, Real(negligible<Lanes>));
    lanes_.loop(1, last + 1, [&](Index i) {
      const Real below = magnitude(h_(i, i - 1));
      const Real diagonal = magnitude(h_(i, i));
      const Real gap = magnitude(h_(i - 1, i - 1) - h_(i, i));
      const Mask matters = (below > epsilon * (diagonal + magnitude(h_(i - 1, i - 1)))) |
                           (below * magnitude(h_(i - 1, i)) > epsilon * diagonal * gap);
      h_(i, i - 1) = select((matters & (below > floor)) | !active, h_(i, i - 1), E{Real(0)});
    });
  }

  /// The last block's eigenvalues if they are conjugates, and otherwise twice the nearer one. An
  /// arbitrary pair now and then breaks the cycles of matrices like a permutation.
  Shifts shifts(Index last, const Mask& is_exception, const Real& steps) const {
    const EigenvaluePair<E, Lanes> pair(h_, last - 1);
    const E corner = h_(last, last);
    const E nearer = corner + pair.near_offset(pair.far_offset());
    const Mask both = pair.are_apart();
    const Real size = magnitude(h_(last, last - 1)) + magnitude(h_(last - 1, last - 2));
    const E centre = corner + E{size * fma(steps, Real(0.01F), Real(0.65F))};
    return {select(is_exception, centre, select(both, h_(last - 1, last - 1), nearer)),
            select(is_exception, centre, select(both, corner, nearer)),
            select(is_exception, E{size * size * Real(-0.4375F)},
                   select(both, pair.product, E{Real(0)}))};
  }

  Start start_of_sweep(Index last, const Mask& active, const Shifts& shifts) const {
    const auto at = [&](Index i) {
      const E from_a = h_(i, i) - shifts.a;
      const E below = h_(i + 1, i);
      return Start{lanes_.real(i),
                   fma(h_(i, i + 1), below, (from_a * (h_(i, i) - shifts.d)) - shifts.product),
                   below * (from_a + (h_(i + 1, i + 1) - shifts.d)), below * h_(i + 2, i + 1)};
    };
    Start start = at(lanes_.index(0));
    lanes_.loop(1, last - 1, [&](Index i) {
      const Mask is_later = starts_block(i);
      lanes_.if_any(is_later, [&] {
        const Start own = at(i);
        start = {select(is_later, own.row, start.row), select(is_later, own.x, start.x),
                 select(is_later, own.y, start.y), select(is_later, own.z, start.z)};
      });
    });
    const Real size = magnitude(start.x) + magnitude(start.y) + magnitude(start.z);
    const Real scale = power_of_two(-safe_exponent<Lanes>(size));
    return {select(active, start.row, lanes_.real(n_)), start.x * scale, start.y * scale,
            start.z * scale};
  }

  /// The one for `Size` rows from k. It starts the bulge, or clears it from the column before.
  template <int Size, bool IsFirstRow = false>
  Reflector reflector_at(Index k, const Start& start) const {
    const E zero{Real(0)};
    const Mask starts = lanes_.real(k) == start.row;
    const Mask chases = lanes_.real(k) > start.row;
    E x = select(starts, start.x, E{Real(1)});
    E y = select(starts, start.y, zero);
    E z = select(starts, start.z, zero);
    if constexpr (!IsFirstRow) {
      x = select(chases, h_(k, k - 1), x);
      y = select(chases, h_(k + 1, k - 1), y);
      if constexpr (Size == 3) z = select(chases, h_(k + 2, k - 1), z);
    }
    const auto found =
        reflection_for<Lanes>(x + zero, add_square(y, add_square(z, imaginary_square(x))));
    if constexpr (!IsFirstRow) {
      h_(k, k - 1) = select(chases, E{found.beta}, h_(k, k - 1));
      h_(k + 1, k - 1) = zero;
      if constexpr (Size == 3) h_(k + 2, k - 1) = zero;
    }
    return {found.tau, y * found.scale, z * found.scale};
  }

  /// Multiplies row j of `a` by the reflector, for j from `begin` to `end`.
  template <int Size>
  void reflect_rows(const Reflector& by, const auto& a, Index k, Index begin, Index end) const {
    lanes_.for_each(begin, end, [&](Index j) {
      E amount = fma(by.second, a(j, k + 1), a(j, k));
      if constexpr (Size == 3) amount = fma(by.third, a(j, k + 2), amount);
      amount = by.tau * amount;
      a(j, k) = a(j, k) - amount;
      a(j, k + 1) = fnma(amount, conjugate(by.second), a(j, k + 1));
      if constexpr (Size == 3) a(j, k + 2) = fnma(amount, conjugate(by.third), a(j, k + 2));
    });
  }

  /// `rows` is how many rows have entries in these columns.
  template <int Size>
  void apply(const Reflector& by, Index k, Index rows, Index last) const {
    const Reflector conjugated{conjugate(by.tau), conjugate(by.second), conjugate(by.third)};
    reflect_rows<Size>(conjugated, transposed(h_), k, k, vectors_ ? n_ : last + 1);
    reflect_rows<Size>(by, h_, k, lanes_.index(0), rows);
    if (vectors_) reflect_rows<Size>(by, transposed(z_), k, lanes_.index(0), n_);
  }

  void sweep(Index last, const Start& start) const {
    Reflector next = reflector_at<3, true>(lanes_.index(0), start);
    lanes_.loop(0, last - 2, [&](Index k) {
      apply<3>(next, k, k + 4, last);
      next = reflector_at<3>(k + 1, start);
    });
    apply<3>(next, last - 2, last + 1, last);
    apply<2>(reflector_at<2>(last - 1, start), last - 1, last + 1, last);
  }

  Lanes& lanes_;
  Index n_;
  Local h_;
  Local z_;
  bool vectors_;
};

}  // namespace corewise::detail::algorithm
