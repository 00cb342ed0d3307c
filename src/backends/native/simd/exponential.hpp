#pragma once

// Exponentials, logarithms and powers in vectors. xsimd 8 converts the exponents of doubles one
// lane at a time before AVX-512, and its power errs by hundreds of ULP.

#include <limits>
#include <numbers>

#include "algorithm/reduction_constants.hpp"
#include "backends/native/simd/vector_math.hpp"

namespace corewise::detail::native::COREWISE_ISA {

using algorithm::ln2_high;
using algorithm::ln2_low;

template <class T>
Batch<T> nearest_whole(Batch<T> x, T factor = 1) {
  return multiply_add(x, Batch<T>(factor), Batch<T>(rounder<T>)) - Batch<T>(rounder<T>);
}

/// (e^r - 1 - r) / r², for |r| up to ln 2 / 2.
template <class T>
Batch<T> exp_tail(Batch<T> r) {
  return series<sizeof(T) == 8 ? 12 : 6>(r, [](int i) { return inverse_factorial(i + 2); });
}

/// A normal power of e or of 2, as 2^k e^r with the least r.
template <class T>
class Exponential {
 public:
  using V = Batch<T>;

  static Exponential of(V x) {
    const V k = nearest_whole(x, std::numbers::log2e_v<T>);
    return {k, multiply_add<true>(k, V(ln2_low<T>), multiply_add<true>(k, V(ln2_high<T>), x))};
  }

  static Exponential binary(V x) {
    const V k = nearest_whole(x);
    return {k, (x - k) * V(std::numbers::ln2_v<T>)};
  }

  V value() const { return multiply_add(excess_, scale_, scale_); }
  V minus_one() const { return multiply_add(excess_, scale_, scale_ - V(1)); }

 private:
  Exponential(V k, V r)
      : scale_(power_of_two(Vector<T>(k)).v), excess_(multiply_add(r * r, exp_tail(r), r)) {}

  V scale_;
  V excess_;  ///< e^r - 1
};

/// Of a positive normal x = 2^e m, with m between √½ and √2. Then with s = (m - 1) / (m + 1), ln m
/// is 2s + 2s³/3 + 2s⁵/5 + ...
template <class T>
class Logarithm {
 public:
  using V = Batch<T>;

  explicit Logarithm(V x) {
    const auto bits = [](V value) { return std::bit_cast<BitsOf<T>>(value); };
    const BitsOf<T> least = bits(V(std::numbers::sqrt2_v<T> / 2));
    const BitsOf<T> fraction = bits(V(std::numeric_limits<T>::min())) - BitsOf<T>(1);
    const BitsOf<T> shifted = bits(x) + (bits(V(1)) - least);  // Carries into e from √2 on.
    e_ = exponent(Vector<T>(std::bit_cast<V>(shifted))).v;
    const V above_one = std::bit_cast<V>((shifted & fraction) + least) - V(1);
    const V s = quotient(above_one, above_one + V(2));
    const V tail =
        series<sizeof(T) == 8 ? 10 : 4>(s * s, [](int i) { return 2.0 / ((2 * i) + 3); });
    // 2s is (m - 1) - s (m - 1), whose larger part is exact.
    ln_m_ = multiply_add<true>(s, multiply_add<true>(s * s, tail, above_one), above_one);
  }

  V natural() const {
    return multiply_add(e_, V(ln2_high<T>), multiply_add(e_, V(ln2_low<T>), ln_m_));
  }

  V binary() const { return multiply_add(ln_m_, V(std::numbers::log2e_v<T>), e_); }

  V decimal() const {
    // log10 2 in two parts, so that powers of ten come out whole.
    const V high(0x1.344p-2);
    const V low(0x1.3509f79fef312p-18);
    return multiply_add(e_, high, multiply_add(e_, low, ln_m_ * V(std::numbers::log10e_v<T>)));
  }

 private:
  V e_;
  V ln_m_;
};

/// ln(1 + x), by adding back what rounding the sum has lost.
template <class T>
Batch<T> log_one_plus(Batch<T> x) {
  const Batch<T> sum = x + Batch<T>(1);
  return Logarithm(sum).natural() + quotient(x - (sum - Batch<T>(1)), sum);
}

/// A number with about twice the digits of `T`, as an unevaluated sum.
template <class T>
struct Extended {
  using V = Batch<T>;
  V high;
  V low;

  static Extended product(V a, V b) { return {a * b, multiply_add(a, b, negated(a * b))}; }
  /// `a` must be zero or at least as large as `b`.
  static Extended sum(V a, V b) { return {a + b, (a - (a + b)) + b}; }
};

/// The same series to ten more bits than `T` has, for a positive x well inside the normal range.
template <class T>
Extended<T> extended_log(Batch<T> x) {
  using V = Batch<T>;
  using E = Extended<T>;
  constexpr T two_thirds = T{2} / 3;
  constexpr T two_thirds_low = sizeof(T) == 8 ? 0x1p-53 / 3 : (2.0 / 3) - two_thirds;
  const Vector<T> e = exponent(Vector<T>(x * V(std::numbers::sqrt2_v<T>)));
  const V above_one = (x * power_of_two(-e).v) - V(1);
  const E divisor = E::sum(V(2), above_one);
  const V inverse = quotient(V(1), divisor.high);
  const V s = above_one * inverse;
  const V s_low =
      multiply_add<true>(s, divisor.low, multiply_add<true>(s, divisor.high, above_one)) * inverse;
  const E square = E::product(s, s);
  const E cube = E::product(square.high, s);
  const E cubic = E::product(cube.high, V(two_thirds));
  const V tail =
      series<sizeof(T) == 8 ? 10 : 4>(square.high, [](int i) { return 2.0 / ((2 * i) + 5); });
  V low = multiply_add(cube.high, multiply_add(square.high, tail, V(two_thirds_low)), cubic.low);
  low = multiply_add(multiply_add(square.low, s, cube.low), V(two_thirds), low);
  low = multiply_add(s_low, multiply_add(square.high, V(2), V(2)), low);
  const E near = E::sum(s + s, cubic.high);
  const E whole = E::sum(e.v * V(ln2_high<T>), near.high);
  return E::sum(whole.high, multiply_add(e.v, V(ln2_low<T>), whole.low + near.low + low));
}

/// x^y for such an x, or NaN near and past the ends of the range. It rounds so late that 3^3 is
/// exactly 27. Needs fused arithmetic.
template <class T>
Batch<T> positive_power(Batch<T> x, Batch<T> y) {
  using V = Batch<T>;
  const Extended<T> logarithm = extended_log(x);
  const auto t = Extended<T>::product(y, logarithm.high);
  const V k = nearest_whole(t.high, std::numbers::log2e_v<T>);
  const V r = multiply_add<true>(k, V(ln2_high<T>), t.high);
  const V r_low = multiply_add<true>(k, V(ln2_low<T>), multiply_add(y, logarithm.low, t.low));
  const V tail = exp_tail(r);
  const auto linear = Extended<T>::sum(V(1), r);
  const V nudge =
      multiply_add(r_low * V(0.5), r_low, r_low) * multiply_add(r * r, tail, linear.high);
  const V power = linear.high + multiply_add(r * r, tail, linear.low + nudge);
  return xsimd::select(xsimd::abs(t.high) < V(sizeof(T) == 8 ? 707 : 86),
                       power * power_of_two(Vector<T>(k)).v,
                       V(std::numeric_limits<T>::quiet_NaN()));
}

}  // namespace corewise::detail::native::COREWISE_ISA
