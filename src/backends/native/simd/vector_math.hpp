#pragma once

// The elementary functions where xsimd's fall short: its sine errs by 12 ULP near multiples of π,
// and its cube root is no faster than the C library's. The polynomials are Taylor's, with a term or
// two more than minimax ones would need and no table to take on trust.

#include <array>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "algorithm/reduction_constants.hpp"
#include "backends/native/simd/transpose.hpp"
#include "backends/native/simd/values.hpp"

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

using algorithm::inverse_factorial;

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
    // Cody and Waite's method. Floats rely on fused arithmetic.
    const auto subtract = [&](auto... parts) {
      ((rest = multiply_add<true>(shifted - V(rounder<T>), V(parts), rest)), ...);
    };
    if constexpr (sizeof(T) == 8) {
      constexpr auto parts = algorithm::half_pi_parts;
      subtract(parts[0], parts[1], parts[2], parts[3]);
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

}  // namespace corewise::detail::native::COREWISE_ISA
