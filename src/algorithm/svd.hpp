#pragma once

// The singular value decomposition: reflections from both sides make the matrix real and
// bidiagonal, QR iteration diagonalises that, and the reflections carry its vectors back.
//
// It is held as A = U Σ Wᵀ, where W is the conjugate of the usual V. Then Aᵀ = W Σ Uᵀ, so a wide
// matrix is read transposed and the factors only change places.

#include <algorithm>

#include "algorithm/bidiagonal_qr.hpp"
#include "algorithm/householder.hpp"
#include "algorithm/selection_sort.hpp"

namespace corewise::detail::algorithm {

/// Overwrites the m×n matrix `a`, with m ≥ n, by the reflectors: those from the left in its
/// columns, and those from the right in its rows.
template <class E, class Lanes>
void bidiagonalize(Lanes& lanes, auto m, auto n, const auto& a, const auto& left_taus,
                   const auto& right_taus) {
  lanes.loop(0, n - 1, [&](auto j) {
    const Column left{a, j, j, m};
    left_taus(j) = reduce_column<E>(lanes, left);
    reflect<E>(lanes, left, conjugate(left_taus(j)), a, j + 1, n);
    const Column right{transposed(a), j, j + 1, n};
    right_taus(j) = reduce_column<E>(lanes, right);
    reflect<E>(lanes, right, conjugate(right_taus(j)), transposed(a), j + 1, m);
  });
  left_taus(n - 1) = reduce_column<E>(lanes, Column{a, n - 1, n - 1, m});
}

/// Leaves in `d` the descending singular values of the bidiagonal part of `a`, and if `vectors` in
/// the rows of `u` and `w` their vectors. Returns the lanes that did not converge.
template <class Lanes>
auto decompose_bidiagonal(Lanes& lanes, auto n, const auto& a, const auto& d, const auto& e,
                          bool vectors, const auto& u, const auto& w) {
  using Real = typename Lanes::Real;
  e(0) = e(n) = Real(0);
  lanes.for_each(0, n, [&](auto i) { d(i) = real_part(a(i, i)); });
  lanes.for_each(1, n, [&](auto i) { e(i) = real_part(a(i - 1, i)); });
  if (vectors) set_identity<Real>(lanes, n, n, u);
  if (vectors) set_identity<Real>(lanes, n, n, w);

  const auto turn = [](const Rotation<Real>& by, Real& first, Real& second) {
    const Real x = first;
    const Real y = second;
    first = fma(by.s, y, by.c * x);
    second = fnma(by.s, x, by.c * y);
  };
  const auto stuck = diagonalize_bidiagonal(
      lanes, n, d, e, [&](auto i, const Rotation<Real>& left, const Rotation<Real>& right) {
        if (!vectors) return;
        lanes.for_each(0, n, [&](auto j) {
          turn(left, u(i, j), u(i + 1, j));
          turn(right, w(i, j), w(i + 1, j));
        });
      });

  lanes.loop(0, n, [&](auto i) {
    const Real sign = select(d(i) < Real(0), Real(-1), Real(1));
    if (vectors) lanes.for_each(0, n, [&](auto j) { w(i, j) = w(i, j) * sign; });
    d(i) = -abs(d(i));
  });
  sort_ascending(lanes, n, d, [&](auto i, auto k, const auto& chosen) {
    if (!vectors) return;
    lanes.for_each(0, n, [&](auto j) {
      swap_where(chosen, u(i, j), u(k, j));
      swap_where(chosen, w(i, j), w(k, j));
    });
  });
  lanes.for_each(0, n, [&](auto i) { d(i) = -d(i); });
  return stuck;
}

/// "svd": a -> (u, s, vh), or s alone. The shapes of u and vh say whether they are full.
/// "lstsq": (a, b, rcond) -> (x, residuals, rank, s).
struct Svd {
  template <class E, class Lanes>
  static void run(Lanes& lanes) {
    using Real = typename Lanes::Real;
    const bool solving = lanes.operands() == 7;
    const bool vectors = lanes.operands() > 2;
    const bool forming = vectors && !solving;
    const bool wide = lanes.extent(0, 0) < lanes.extent(0, 1);
    const auto m = lanes.index(lanes.extent(0, wide ? 1 : 0));
    const auto n = lanes.index(lanes.extent(0, wide ? 0 : 1));
    const auto kept =
        lanes.operands() == 4 ? lanes.index(wide ? lanes.extent(3, 0) : lanes.extent(1, 1)) : n;
    const auto none = lanes.index(0);

    const auto a = lanes.template matrix<E>(m, n);
    const auto left_taus = lanes.template vector<E>(n);
    const auto right_taus = lanes.template vector<E>(n);
    const auto d = lanes.template vector<Real>(n);
    const auto e = lanes.template vector<Real>(n + 1);
    const auto s = lanes.template vector<Real>(n);
    const auto power = lanes.template vector<Real>(lanes.index(1));
    const auto fault = lanes.template vector<Real>(lanes.index(1));
    const auto inner_u = lanes.template matrix<Real>(vectors ? n : none, n);
    const auto inner_w = lanes.template matrix<Real>(vectors ? n : none, n);
    const auto u = lanes.template matrix<E>(forming ? m : none, kept);
    const auto w = lanes.template matrix<E>(forming ? n : none, n);

    // Multiplies by the product of the left or the right reflections, or by its adjoint.
    const auto reflect_all = [&](bool left, bool adjoint, const auto& x, auto columns) {
      const auto count = left ? n : n - 1;
      lanes.loop(0, count, [&](auto done) {
        const auto j = adjoint ? done : count - 1 - done;
        const E tau = left ? left_taus(j) : right_taus(j);
        const E factor = adjoint ? conjugate(tau) : tau;
        left ? reflect<E>(lanes, Column{a, j, j, m}, factor, x, none, columns)
             : reflect<E>(lanes, Column{transposed(a), j, j + 1, n}, factor, x, none, columns);
      });
    };

    lanes.unless_repeated(0, [&] {
      lanes.load(0, a, {.transposed = wide});
      typename Lanes::Mask failed(false);
      power(0) = scale_to_one<E>(lanes, m, [&](auto /*row*/) { return n; }, a, failed);
      bidiagonalize<E>(lanes, m, n, a, left_taus, right_taus);
      failed = failed | decompose_bidiagonal(lanes, n, a, d, e, vectors, inner_u, inner_w);
      fault(0) = select(failed, Real(1), Real(0));
      lanes.for_each(0, n, [&](auto i) { s(i) = d(i) * power_of_two(power(0)); });
      if (!forming) return;

      set_identity<E>(lanes, m, kept, u);
      // Identity rotations can change the sign of a zero, and adding 0 undoes that.
      lanes.for_each(0, n, [&](auto i) {
        lanes.loop(0, n, [&](auto j) {
          u(i, j) = E{inner_u(j, i) + Real(0)};
          w(i, j) = E{inner_w(j, i) + Real(0)};
        });
      });
      reflect_all(true, false, u, kept);
      reflect_all(false, false, w, n);
    });

    if (solving) {
      const auto reflect_side = [&](bool of_b, const auto& x, auto columns) {
        reflect_all(of_b != wide, of_b, x, columns);
      };
      solve<E>(lanes, wide ? inner_w : inner_u, d, power_of_two(-power(0)),
               wide ? inner_u : inner_w, reflect_side);
    } else if (vectors) {
      lanes.store(1, wide ? w : u);
      lanes.store(3, wide ? u : w, {.transposed = true});
    }
    lanes.store(lanes.operands() == 4 ? 2 : lanes.operands() - 1, s);
    lanes.fail(fault(0) > Real(0));
  }

 private:
  /// x = conj(W) Σ⁺ Uᴴ b, for Σ = d / scale. U and W are never formed: `u` and `w` hold the vectors
  /// of the bidiagonal matrix in rows, and the reflections go to b and to the conjugate of x.
  template <class E, class Lanes>
  static void solve(Lanes& lanes, const auto& u, const auto& d, const typename Lanes::Real& scale,
                    const auto& w, const auto& reflect_side) {
    using Real = typename Lanes::Real;
    using Scalar = typename Lanes::Scalar;
    const auto m = lanes.index(lanes.extent(0, 0));
    const auto n = lanes.index(lanes.extent(0, 1));
    const auto k = lanes.index(std::min(lanes.extent(0, 0), lanes.extent(0, 1)));
    const auto sides = lanes.index(lanes.extent(1, 1));
    const auto b = lanes.template matrix<E>(m, sides);
    const auto x = lanes.template matrix<E>(n, sides);
    const auto residuals = lanes.template vector<Real>(sides);
    const auto number = lanes.template vector<Real>(lanes.index(1));
    lanes.load(1, b);
    lanes.load(2, number);

    const Scalar epsilon = Limits<Lanes>::epsilon();
    const auto longer = static_cast<Scalar>(std::max(lanes.extent(0, 0), lanes.extent(0, 1)));
    const Real given = select(number(0) < Real(0), Real(epsilon), number(0));
    const auto is_number = given > Real(-1);  // NaN asks for the default.
    const Real cutoff = d(0) * select(is_number, given, Real(epsilon * longer));
    number(0) = Real(0);
    lanes.loop(0, k,
               [&](auto i) { number(0) = number(0) + select(d(i) > cutoff, Real(1), Real(0)); });

    reflect_side(true, b, sides);
    lanes.for_each(0, sides, [&](auto side) {
      Real sum(0);
      lanes.loop(k, m, [&](auto j) { sum = add_square(b(j, side), sum); });
      lanes.loop(0, n, [&](auto j) { x(j, side) = E{Real(0)}; });
      lanes.loop(0, k, [&](auto i) {
        const auto counts = d(i) > cutoff;
        E part{Real(0)};
        lanes.loop(0, k, [&](auto j) { part = part + (b(j, side) * u(i, j)); });
        sum = select(counts, sum, add_square(part, sum));
        const E amount =
            conjugate(select(counts, part, E{Real(0)})) * scale / select(counts, d(i), Real(1));
        lanes.loop(0, k, [&](auto j) { x(j, side) = x(j, side) + (amount * w(i, j)); });
      });
      residuals(side) = sum;
    });
    reflect_side(false, x, sides);
    if (is_complex<E>) conjugate_all(lanes, n, sides, x);
    lanes.store(3, x);
    lanes.store(4, residuals);
    lanes.store(5, number);
  }
};

}  // namespace corewise::detail::algorithm
