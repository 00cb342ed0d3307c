#pragma once

#include <cstdint>

#include "backends/native/simd/loops.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// One item of a matrix operand, with strides counted in `T`.
template <class T>
struct Strided {
  T* data;
  std::int64_t row_step;
  std::int64_t column_step;

  static Strided of(const Items& items, std::int64_t item) {
    constexpr std::int64_t size = sizeof(T);
    return {reinterpret_cast<T*>(items.data + (item * items.step)), items.strides[0] / size,
            items.strides[1] / size};
  }

  T* at(std::int64_t row, std::int64_t column) const {
    return data + (row * row_step) + (column * column_step);
  }
  Strided from(std::int64_t row, std::int64_t column) const {
    return {at(row, column), row_step, column_step};
  }
};

/// The sizes in C (m×n) = A (m×k) B (k×n).
struct ProductSizes {
  static ProductSizes of(const Run& run) {
    return {run.operands[0].shape[0], run.operands[0].shape[1], run.operands[1].shape[1]};
  }

  std::int64_t m;
  std::int64_t k;
  std::int64_t n;
};

/// A bool from elsewhere may be any byte, which C++ may not read as bool.
template <class T>
T value_at(const T* element) {
  if constexpr (std::is_same_v<T, bool>) {
    return *reinterpret_cast<const std::uint8_t*>(element) != 0;
  } else {
    return *element;
  }
}

}  // namespace corewise::detail::native::COREWISE_ISA
