#pragma once

#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace corewise::linalg {

/// A number, or for matrices "fro" or "nuc".
struct COREWISE_API NormOrder {
  enum class Kind : std::uint8_t { number, frobenius, nuclear };

  template <class T>
    requires std::is_arithmetic_v<T>
  NormOrder(T number) : p(static_cast<double>(number)) {}
  /// Throws ValueError for any other name.
  NormOrder(std::string_view name);
  NormOrder(const char* name) : NormOrder(std::string_view(name)) {}

  Kind kind = Kind::number;
  double p = 2;
};

struct NormOptions {
  /// By default the root of the sum of squares.
  std::optional<NormOrder> ord = {};
  Axes axis = {};
  bool keepdims = false;
};

// Norms are real, and float64 for integers. They overflow or underflow only if the result does.

/// Over the listed axes, or all, as one vector. Order 0 counts the elements that are not zero.
COREWISE_API Array vector_norm(const Array& x, const NormOptions& options = {});
/// Over two axes, by default the last. The orders are "fro", "nuc", ±1, ±2 and ±inf.
COREWISE_API Array matrix_norm(const Array& x, const NormOptions& options = {});
/// One of those two, by the number of axes. With neither `ord` nor `axis`, of all elements.
COREWISE_API Array norm(const Array& x, const NormOptions& options = {});

}  // namespace corewise::linalg
