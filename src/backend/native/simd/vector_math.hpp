#pragma once

// The elementary functions where xsimd's fall short: its sine errs by 12 ULP near multiples of π,
// its power by hundreds, and its cube root is no faster than the C library's. The polynomials are
// Taylor's, with a term or two more than minimax ones would need and no table to take on trust.

#include <limits>
#include <numbers>
#include <utility>

#include "backend/native/simd/transpose.hpp"
#include "backend/native/simd/values.hpp"

namespace corewise::detail::native::COREWISE_ISA {

#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

template <class T>
using BitsOf = Batch<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

/// Adding this to a small number rounds it, and leaves the whole number in the low bits.
template <class T>
inline constexpr T rounder = 1.5 / std::numeric_limits<T>::epsilon();

/// `x`, negated where the top bit of `bits` is set.
template <class T>
Batch<T> flip_sign(Batch<T> x, BitsOf<T> bits) {
  return x ^ (std::bit_cast<Batch<T>>(bits) & Batch<T>(-T{0}));
}

/// The sum of `term(i)` x^i over i < Count.
template <int Count, class T>
Batch<T> series(Batch<T> x, auto term) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    constexpr std::array<T, Count> terms{static_cast<T>(decltype(term){}(I))...};
    // Even and odd terms apart, which halves the wait.
    static_assert(Count % 2 == 0);
    const Batch<T> square = x * x;
    Batch<T> even(terms[Count - 2]);
    Batch<T> odd(terms[Count - 1]);
    unroll<(Count / 2) - 1>([&](int i) {
      even = multiply_add(even, square, Batch<T>(terms[Count - 4 - (2 * i)]));
      odd = multiply_add(odd, square, Batch<T>(terms[Count - 3 - (2 * i)]));
    });
    return multiply_add(odd, x, even);
  }(std::make_integer_sequence<int, Count>{});
}

constexpr double inverse_factorial(int n) { return n == 0 ? 1 : inverse_factorial(n - 1) / n; }

/// |x| as a whole number of quarter turns and a rest of at most π/4, with the rest's sine and
/// cosine.
template <class T>
class Angle {
 public:
  using V = Batch<T>;
  /// Past it, the parts of π/2 below are too few.
  static constexpr T limit = sizeof(T) == 4 ? 1e5 : 1e6;

  explicit Angle(V x) : sign_(std::bit_cast<BitsOf<T>>(x)) {
    V rest = xsimd::abs(x);
    const V shifted = multiply_add(rest, V(2 * std::numbers::inv_pi_v<T>), V(rounder<T>));
    quarters_ = std::bit_cast<BitsOf<T>>(shifted);
    // Cody and Waite's method. Doubles take 33 bits at a time, so that the products are exact;
    // floats rely on fused arithmetic.
    const auto subtract = [&](auto... parts) {
      ((rest = multiply_add<true>(shifted - V(rounder<T>), V(parts), rest)), ...);
    };
    if constexpr (sizeof(T) == 8) {
      subtract(0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104);
    } else {
      static_assert(sizeof(T) == 8 || has_fma);
      subtract(0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F);
    }
    constexpr int terms = sizeof(T) == 8 ? 8 : 4;
    const V z = negated(rest * rest);
    const V odd = series<terms>(z, [](int i) { return inverse_factorial((2 * i) + 3); });
    const V even = series<terms>(z, [](int i) { return inverse_factorial((2 * i) + 2); });
    sine_ = multiply_add(rest * z, odd, rest);
    cosine_ = multiply_add(z, even, V(1));
  }

  V sin() const { return flip_sign(turned(quarters_), sign_); }
  V cos() const { return turned(quarters_ + BitsOf<T>(1)); }
  V tan() const { return quotient(sin(), cos()); }

 private:
  V turned(BitsOf<T> quarters) const {
    constexpr int top = (8 * sizeof(T)) - 1;
    const auto is_odd = flip_sign(V(1), quarters << top) < V(0);
    return flip_sign(xsimd::select(is_odd, cosine_, sine_), quarters << (top - 1));
  }

  BitsOf<T> sign_;
  BitsOf<T> quarters_;
  V sine_;
  V cosine_;
};

/// For |x| well inside the normal range. Exact for cubes.
template <class T>
Batch<T> cube_root(Batch<T> x) {
  using V = Batch<T>;
  // Read as an integer, a number's leading bits are nearly its logarithm. That gives x^(-1/3)
  // within 4%.
  constexpr int dropped = sizeof(T) == 8 ? 32 : 10;
  constexpr T octave = 1 << (std::numeric_limits<T>::digits - 1 - dropped);
  constexpr T one = octave * (std::numeric_limits<T>::max_exponent - 1.05);
  const V size = xsimd::abs(x);
  const V leading =
      (std::bit_cast<V>(std::bit_cast<BitsOf<T>>(size) >> dropped) | V(rounder<T>)) - V(rounder<T>);
  const V guess = multiply_add(leading, V(T{-1} / 3), V(rounder<T> + (4 * one / 3)));
  V inverse = std::bit_cast<V>(
      (std::bit_cast<BitsOf<T>>(guess) - std::bit_cast<BitsOf<T>>(V(rounder<T>))) << dropped);
  unroll<2>([&](int) {  // Each round triples the correct digits.
    const V miss = multiply_add<true>(size * inverse, inverse * inverse, V(1));
    inverse = multiply_add(inverse * miss, multiply_add(miss, V(T{2} / 9), V(T{1} / 3)), inverse);
  });
  const V slope = inverse * inverse;
  const V root = size * slope;
  const V excess = multiply_add(root * root, root, negated(size));
  return flip_sign(multiply_add<true>(excess, slope * V(T{1} / 3), root),
                   std::bit_cast<BitsOf<T>>(x));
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

/// ln 2, the first part so short that its product with an exponent is exact.
template <class T>
inline constexpr T ln2_high = sizeof(T) == 8 ? 0x1.62e42feep-1 : 0x1.62e4p-1;
template <class T>
inline constexpr T ln2_low = sizeof(T) == 8 ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cp-20;

/// ln x to ten more bits than `T` has, for a positive x well inside the normal range. With
/// x = 2^e m and s = (m - 1) / (m + 1), it is e ln 2 + 2s + 2s³/3 + 2s⁵/5 + ...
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
  const V k = multiply_add(t.high, V(std::numbers::log2e_v<T>), V(rounder<T>)) - V(rounder<T>);
  const V r = multiply_add<true>(k, V(ln2_high<T>), t.high);
  const V r_low = multiply_add<true>(k, V(ln2_low<T>), multiply_add(y, logarithm.low, t.low));
  const V tail = series<sizeof(T) == 8 ? 12 : 6>(r, [](int i) { return inverse_factorial(i + 2); });
  const auto linear = Extended<T>::sum(V(1), r);
  const V nudge =
      multiply_add(r_low * V(0.5), r_low, r_low) * multiply_add(r * r, tail, linear.high);
  const V power = linear.high + multiply_add(r * r, tail, linear.low + nudge);
  return xsimd::select(xsimd::abs(t.high) < V(sizeof(T) == 8 ? 707 : 86),
                       power * power_of_two(Vector<T>(k)).v,
                       V(std::numeric_limits<T>::quiet_NaN()));
}

}  // namespace corewise::detail::native::COREWISE_ISA
