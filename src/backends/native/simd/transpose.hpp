#pragma once

// Between items in memory and one item in each lane, a quad of each item at a time. A vector is
// gathered from the quads of every Q-th item, and Q such vectors are transposed within each quad,
// which takes a third of the shuffles that transposing whole vectors would.

#include <array>
#include <cstddef>
#include <utility>

#include "backends/native/simd/batch.hpp"

namespace corewise::detail::native::COREWISE_ISA {

template <class T>
inline constexpr int quad_size = 16 / sizeof(T);

/// Neighbouring reals of the items' cores, one vector for each.
template <class T>
using Quad = std::array<Batch<T>, quad_size<T>>;

/// `body(0)` to `body(Count - 1)`, as straight-line code.
template <int Count>
[[gnu::always_inline]] inline void unroll(const auto& body) {
#pragma GCC unroll 32
  for (int i = 0; i < Count; ++i) body(i);
}

inline Quad<double> transposed(const Quad<double>& rows) {
  return {zip_low(rows[0], rows[1]), zip_high(rows[0], rows[1])};
}

inline Quad<float> transposed(const Quad<float>& rows) {
  Batch<float> even_low = zip_low(rows[0], rows[2]);
  Batch<float> even_high = zip_high(rows[0], rows[2]);
  Batch<float> odd_low = zip_low(rows[1], rows[3]);
  Batch<float> odd_high = zip_high(rows[1], rows[3]);
  return {zip_low(even_low, odd_low), zip_high(even_low, odd_low), zip_low(even_high, odd_high),
          zip_high(even_high, odd_high)};
}

template <class T>
QuadAddresses every_qth(int first, const auto& address_in_lane) {
  QuadAddresses at;
  unroll<quads_in_vector>([&](int i) { at[i] = address_in_lane(first + (i * quad_size<T>)); });
  return at;
}

template <class T>
Quad<T> read_quad(const auto& address_in_lane) {
  Quad<T> rows;
  unroll<quad_size<T>>([&](int i) { rows[i] = load_quads<T>(every_qth<T>(i, address_in_lane)); });
  return transposed(rows);
}

template <class T>
void write_quad(const auto& address_in_lane, const Quad<T>& values) {
  Quad<T> rows = transposed(values);
  unroll<quad_size<T>>([&](int i) { store_quads(every_qth<T>(i, address_in_lane), rows[i]); });
}

template <class T>
Batch<T> read_one(const auto& address_in_lane) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return typename Batch<T>::register_type{*reinterpret_cast<const T*>(address_in_lane(Lane))...};
  }(std::make_integer_sequence<int, Batch<T>::size>{});
}

template <class T>
void write_one(const auto& address_in_lane, Batch<T> values) {
  alignas(vector_bytes) std::array<T, Batch<T>::size> each;
  values.store_aligned(each.data());
  unroll<Batch<T>::size>(
      [&](int lane) { *reinterpret_cast<T*>(address_in_lane(lane)) = each[lane]; });
}

/// A vector's worth of items of `Size` reals each, with no gaps. `slot(i)` is the vector that
/// holds real i of them all. A last quad that would overrun the item overlaps the one before.
template <class T, int Size, bool Reading>
void move_dense(std::byte* items, const auto& slot, const auto& after_quad) {
  constexpr int quad = quad_size<T>;
  const auto addresses = [items](int real) {
    return [=](int lane) { return items + (((lane * Size) + real) * sizeof(T)); };
  };
  if constexpr (Size == 1) {
    T* reals = reinterpret_cast<T*>(items);
    Reading ? void(slot(0) = Batch<T>::load_unaligned(reals)) : slot(0).store_unaligned(reals);
  } else if constexpr (Size < quad) {
    unroll<Size>([&](int i) {
      Reading ? void(slot(i) = read_one<T>(addresses(i))) : write_one<T>(addresses(i), slot(i));
    });
  } else {
    unroll<(Size + quad - 1) / quad>([&](int number) {
      const int first = (number + 1) * quad <= Size ? number * quad : Size - quad;
      Quad<T> values;
      if constexpr (Reading) {
        values = read_quad<T>(addresses(first));
        unroll<quad>([&](int i) {
          if (first + i >= number * quad) slot(first + i) = values[i];
        });
      } else {
        unroll<quad>([&](int i) { values[i] = slot(first + i); });
        write_quad<T>(addresses(first), values);
      }
      after_quad();
    });
  }
}

}  // namespace corewise::detail::native::COREWISE_ISA
