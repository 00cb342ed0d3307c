#pragma once

// Gaussian elimination with partial pivoting, and the routines built on it.

#include <numbers>

#include "algorithm/lanes.hpp"

namespace corewise::detail::algorithm {

/// Exchanges columns `first` to `last` of row k with those of each lane's pivot row.
template <class Lanes>
void exchange_rows(Lanes& lanes, auto n, const auto& a, auto k, const typename Lanes::Real& pivot,
                   auto first, auto last) {
  lanes.for_held(pivot, k + 1, n, [&](auto i, const auto& chosen) {
    lanes.loop(first, last, [&](auto j) { swap_where(chosen, a(k, j), a(i, j)); });
  });
}

/// Leaves U on and above the diagonal of `a`, and the multipliers below it. As in LINPACK, later
/// exchanges do not move earlier multipliers, which halves their cost. A zero pivot stays on the
/// diagonal and spoils nothing.
template <class E, class Lanes>
void factor_lu(Lanes& lanes, auto n, const auto& a, const auto& pivots) {
  using Real = typename Lanes::Real;
  lanes.loop(0, n, [&](auto k) {
    Real largest = magnitude(a(k, k));
    Real pivot = lanes.real(k);
    lanes.loop(k + 1, n, [&](auto i) {
      const Real size = magnitude(a(i, k));
      const auto better = size > largest;
      largest = select(better, size, largest);
      pivot = select(better, lanes.real(i), pivot);
    });
    pivots(k) = pivot;
    exchange_rows(lanes, n, a, k, pivot, k, n);

    const Divisor<Lanes, E> over_pivot(select(largest == Real(0), E{Real(1)}, a(k, k)));
    lanes.loop(k + 1, n, [&](auto i) {
      const E multiplier = over_pivot(a(i, k));
      a(i, k) = multiplier;
      lanes.loop(k + 1, n, [&](auto j) { a(i, j) = fnma(multiplier, a(k, j), a(i, j)); });
      lanes.pause();
    });
  });
}

/// Overwrites the `m` columns of `b` with the solutions.
template <class E, class Lanes>
void substitute(Lanes& lanes, auto n, const auto& lu, const auto& pivots, auto m, const auto& b) {
  const auto eliminate = [&](auto i, auto k) {
    const E factor = lu(i, k);
    lanes.loop(0, m, [&](auto j) { b(i, j) = fnma(factor, b(k, j), b(i, j)); });
  };
  lanes.loop(0, n - 1, [&](auto k) {
    exchange_rows(lanes, n, b, k, pivots(k), 0, m);
    lanes.loop(k + 1, n, [&](auto i) { eliminate(i, k); });
  });
  lanes.loop_down(0, n, [&](auto k) {
    const Divisor<Lanes, E> over_pivot(lu(k, k));
    lanes.loop(0, m, [&](auto j) { b(k, j) = over_pivot(b(k, j)); });
    lanes.loop_down(0, k, [&](auto i) { eliminate(i, k); });
    lanes.pause();
  });
}

/// Whether a pivot is zero. A NaN anywhere reaches the last pivot, and passes through instead.
template <class Lanes>
auto is_singular(Lanes& lanes, auto n, const auto& lu) {
  using Real = typename Lanes::Real;
  typename Lanes::Mask singular(false);
  lanes.loop(0, n, [&](auto k) {
    const Real size = magnitude(lu(k, k));
    singular = (size == Real(0)) | (singular & (size > Real(0)));
  });
  return singular;
}

/// "solve": (a, b) -> x, and with no b "inv".
struct Solve {
  template <class E, class Lanes>
  static void run(Lanes& lanes, auto n) {
    using Real = typename Lanes::Real;
    const auto a = lanes.template matrix<E>(n, n);
    const auto pivots = lanes.template vector<Real>(n);
    lanes.unless_repeated(0, [&] {
      lanes.load(0, a);
      factor_lu<E>(lanes, n, a, pivots);
    });

    const auto solve_for = [&](auto m, const auto& fill) {
      const auto b = lanes.template matrix<E>(n, m);
      fill(b);
      substitute<E>(lanes, n, a, pivots, m, b);
      lanes.store(lanes.operands() - 1, b);
    };
    const auto given = [&](const auto& b) { lanes.load(1, b); };
    if (lanes.operands() == 2) {
      solve_for(n, [&](const auto& b) { set_identity<E>(lanes, n, b); });
    } else if (lanes.extent(1, 1) == 1) {
      solve_for(lanes.template constant<1>(), given);
    } else {
      solve_for(lanes.extent(1, 1), given);
    }
    lanes.fail(is_singular(lanes, n, a));
  }
};

/// "det": a -> determinant, and with two outputs "slogdet".
struct Determinant {
  template <class E, class Lanes>
  static void run(Lanes& lanes, auto n) {
    using Real = typename Lanes::Real;
    const auto a = lanes.template matrix<E>(n, n);
    const auto pivots = lanes.template vector<Real>(n);
    const auto result = lanes.template vector<E>(lanes.template constant<1>());
    lanes.load(0, a);
    factor_lu<E>(lanes, n, a, pivots);

    // The product is kept as mantissa × 2^power, so that no partial product leaves the range.
    E mantissa{Real(1)};
    Real power(0);
    const auto normalized = [&](const E& x) {
      const Real e = safe_exponent<Lanes>(largest_part(x));
      power = power + e;
      return x * power_of_two(-e);
    };
    lanes.loop(0, n, [&](auto k) {
      const E pivot = normalized(a(k, k));
      mantissa = normalized(mantissa * select(pivots(k) == lanes.real(k), pivot, -pivot));
    });
    mantissa = mantissa + E{Real(0)};  // A singular matrix gives +0, whatever the exchanges.

    if (lanes.operands() == 2) {
      result(0) = scaled<Lanes>(mantissa, power);
      lanes.store(1, result);
      return;
    }
    const auto logarithm = lanes.template vector<Real>(lanes.template constant<1>());
    const Real size = sqrt(add_square(mantissa, Real(0)));
    const Real one(1);
    if constexpr (is_complex<E>) {
      result(0) = mantissa / select(size > Real(0), size, one);
    } else {
      result(0) = select(size > Real(0), copysign(one, mantissa), mantissa);
    }
    logarithm(0) = fma(power, Real(std::numbers::ln2_v<typename Lanes::Scalar>), log(size));
    lanes.store(1, result);
    lanes.store(2, logarithm);
  }

 private:
  /// x × 2^power for x near 1, in two steps since one cannot span the range.
  template <class Lanes, class E, class Real>
  static E scaled(const E& x, const Real& power) {
    const Real limit(Limits<Lanes>::max_exponent - 2);
    const Real first = min(max(power, -limit), limit);
    const Real second = min(max(power - first, -limit), limit);
    return x * power_of_two(second) * power_of_two(first);
  }
};

}  // namespace corewise::detail::algorithm
