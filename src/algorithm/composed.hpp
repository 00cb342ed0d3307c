#pragma once

// The ufuncs of floats that are made of arithmetic, comparisons and `select` alone. As with the
// matrix routines, `Real` is a plain number or a symbol, so one source serves the CPU, traces and
// devices.

#include <concepts>
#include <numbers>

#include "table/ufuncs.hpp"

namespace corewise::detail::algorithm {

/// The constant, in the type of the first argument.
template <std::floating_point T>
T like(T /*value*/, double constant) {
  return static_cast<T>(constant);
}

template <std::floating_point T>
T select(bool condition, T a, T b) {
  return condition ? a : b;
}

struct Radians {
  template <class Real>
  static Real of(Real x) {
    return x * like(x, std::numbers::pi / 180);
  }
};

struct Degrees {
  template <class Real>
  static Real of(Real x) {
    return x * like(x, 180 / std::numbers::pi);
  }
};

struct Heaviside {
  template <class Real>
  static Real of(Real x, Real at_zero) {
    const Real zero = like(x, 0);
    return select(x < zero, zero, select(x > zero, like(x, 1), select(x == zero, at_zero, x)));
  }
};

/// Calls `use(Formula{})` with the formula of that ufunc, if it is one of these.
void with_composed(UfuncId ufunc, const auto& use) {
  switch (ufunc) {
    case UfuncId::deg2rad: return use(Radians{});
    case UfuncId::rad2deg: return use(Degrees{});
    case UfuncId::heaviside: return use(Heaviside{});
    default: break;
  }
}

}  // namespace corewise::detail::algorithm
