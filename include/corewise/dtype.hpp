#pragma once

#include <bit>
#include <corewise/detail/api.hpp>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace corewise {

enum class DType : std::uint8_t {
  bool_,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
};
using enum DType;

/// Which conversions a call may make, from none to any. The rules are NumPy's.
enum class Casting : std::uint8_t { no, equiv, safe, same_kind, unsafe };

/// The element of a float16 array. It only stores: arithmetic happens in float.
class Half {
 public:
  Half() = default;

  /// Rounds to nearest, ties to even.
  constexpr explicit Half(double value) {
    const auto word = std::bit_cast<std::uint64_t>(value);
    const auto magnitude = std::bit_cast<double>(word << 1U >> 1U);
    // Adding 2^28 leaves the count of 2^-24 steps, correctly rounded, in the low bits.
    const std::uint64_t subnormal = std::bit_cast<std::uint64_t>(magnitude + 0x1p28) & 0x7ffU;
    const std::uint64_t rebiased = (word << 1U >> 1U) - (std::uint64_t{1023 - 15} << 52U);
    const std::uint64_t normal = (rebiased + (1ULL << 41U) - 1 + ((word >> 42U) & 1U)) >> 42U;
    const std::uint64_t special = magnitude >= 65520.0 ? 0x7c00U : 0x7e00U;
    const std::uint64_t finite = magnitude < 0x1p-14 ? subnormal : normal;
    bits_ =
        static_cast<std::uint16_t>((word >> 63U << 15U) | (magnitude < 65520.0 ? finite : special));
  }

  constexpr operator float() const {
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
    const std::uint32_t bias = magnitude >= 0x7c00U ? 255U - 31U : 127U - 15U;
    const std::uint32_t word = magnitude < 0x400U ? std::bit_cast<std::uint32_t>(subnormal)
                                                  : (magnitude << 13U) + (bias << 23U);
    return std::bit_cast<float>(word | ((bits_ & 0x8000U) << 16U));
  }

 private:
  std::uint16_t bits_;
};

namespace detail {
/// `std::complex`, known by its members: <complex> would add a third to a user's compile time.
template <class T>
concept StdComplex = std::is_floating_point_v<typename T::value_type> &&
                     sizeof(T) == 2 * sizeof(typename T::value_type) && requires(T z) { z.imag(); };
}  // namespace detail

/// A C++ type that an array can hold: bool, an integer, Half, float, double or std::complex.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_same_v<T, Half> ||
                  (detail::StdComplex<T> && sizeof(T) <= 16);

template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return bool_;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<DType>((2 * std::countr_zero(sizeof(T))) + (std::is_signed_v<T> ? 1 : 2));
  } else if constexpr (std::is_same_v<T, Half>) {
    return float16;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

/// Bytes in one element.
constexpr std::int64_t itemsize(DType dtype) {
  return "\1\1\1\2\2\4\4\10\10\2\4\10\10\20"[static_cast<int>(dtype)];
}

/// NumPy's kind: 'b', 'i', 'u', 'f' or 'c'.
constexpr char kind(DType dtype) { return "biuiuiuiufffcc"[static_cast<int>(dtype)]; }

/// NumPy's name: "bool", "float64".
COREWISE_API std::string_view name(DType dtype);
COREWISE_API std::ostream& operator<<(std::ostream& stream, DType dtype);

COREWISE_API bool can_cast(DType from, DType to, Casting casting = Casting::safe);

/// The smallest dtype that both cast to safely.
COREWISE_API DType promote_types(DType a, DType b);

}  // namespace corewise
