#pragma once

// Vectors of complex numbers, whose parts are apart in registers and side by side in memory.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "algorithm/complex.hpp"
#include "backends/native/simd/transpose.hpp"
#include "backends/native/simd/values.hpp"

namespace corewise::detail::native::COREWISE_ISA {

template <class T>
struct ComplexVectors {
  using V = Batch<T>;
  using R = Vector<T>;
  using C = algorithm::Complex<R>;
  static constexpr int width = V::size;
  static constexpr std::int64_t both = 2 * width;  ///< The reals in a vector of complex numbers.
  static constexpr int quad = quad_size<T>;
  /// Whether `read_apart` beats `read_pairs` even on neighbours, since it crosses no 128 bits.
  static constexpr bool prefers_apart = quad == 2 && width <= 4;

  /// Of a panel, where the parts are apart too.
  static C read(const T* from) {
    return {R(V::load_aligned(from)), R(V::load_aligned(from + width))};
  }
  static void write(T* to, const C& x) {
    x.re.v.store_aligned(to);
    x.im.v.store_aligned(to + width);
  }
  static C broadcast(const std::complex<T>& x) { return {R(x.real()), R(x.imag())}; }
  static algorithm::Complex<Single<T>> one(const std::complex<T>& x) {
    return {Single<T>(x.real()), Single<T>(x.imag())};
  }
  static std::byte* bytes_at(const T* real) {
    return reinterpret_cast<std::byte*>(const_cast<T*>(real));
  }

  /// Lane i is lane `source(i)` of a and b together.
  template <class Source>
  static V picked(V a, V b, Source /*source*/) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return V(__builtin_shufflevector(a.data, b.data, Source{}(I)...));
    }(std::make_integer_sequence<int, width>{});
  }

  /// Of complex numbers that lie side by side.
  static C read_pairs(const void* from) {
    V low = V::load_unaligned(static_cast<const T*>(from));
    V high = V::load_unaligned(static_cast<const T*>(from) + width);
    return {R(picked(low, high, [](int i) { return 2 * i; })),
            R(picked(low, high, [](int i) { return (2 * i) + 1; }))};
  }

  static void write_pairs(void* to, const C& x) {
    picked(x.re.v, x.im.v, [](int i) {
      return (i / 2) + (i % 2 * width);
    }).store_unaligned(static_cast<T*>(to));
    picked(x.re.v, x.im.v, [](int i) {
      return ((i + width) / 2) + (i % 2 * width);
    }).store_unaligned(static_cast<T*>(to) + width);
  }

  /// Of doubles, with `step` reals from each complex number to the next. Not by `read_quad`,
  /// whose helpers GCC leaves as calls inside a pass.
  static C read_apart(const T* from, std::int64_t step) {
    V even = load_quads<T>(every_other(from, step));
    V odd = load_quads<T>(every_other(from + step, step));
    return {R(zip_low(even, odd)), R(zip_high(even, odd))};
  }
  static void write_apart(T* to, std::int64_t step, const C& x) {
    store_quads(every_other(to, step), zip_low(x.re.v, x.im.v));
    store_quads(every_other(to + step, step), zip_high(x.re.v, x.im.v));
  }

 private:
  [[gnu::always_inline]] static QuadAddresses every_other(const T* first, std::int64_t step) {
    QuadAddresses at;
    unroll<quads_in_vector>([&](int i) { at[i] = bytes_at(first + (2 * step * i)); });
    return at;
  }
};

}  // namespace corewise::detail::native::COREWISE_ISA
