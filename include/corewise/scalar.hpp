#pragma once

#include <corewise/dtype.hpp>
#include <cstdint>
#include <type_traits>

namespace corewise {

/// A C++ number. Like a Python number under NEP 50 it is weak: it has a kind but no precision,
/// so `float32_array * 0.5` stays float32.
class COREWISE_API Scalar {
 public:
  Scalar() = default;

  template <Element T>
  Scalar(T value) {
    if constexpr (std::is_integral_v<T>) {
      integer_ = static_cast<std::uint64_t>(+value);
      const bool huge = std::is_unsigned_v<T> && integer_ > INT64_MAX;
      dtype_ = huge ? uint64 : int64;
      if constexpr (std::is_same_v<T, bool>) dtype_ = bool_;
    } else if constexpr (detail::StdComplex<T>) {
      real_ = value.real();
      imag_ = value.imag();
      dtype_ = complex128;
    } else {
      real_ = value;
      dtype_ = float64;
    }
  }

  /// The dtype it takes on its own: bool, int64, float64, complex128, or uint64 past int64.
  DType dtype() const { return dtype_; }

  /// False if `dtype` is an integer type whose range does not hold the value.
  bool fits(DType dtype) const;

  /// Writes the value as one element of `dtype`. Throws OverflowError unless it fits.
  void store(DType dtype, void* element) const;

  template <Element T>
  T as() const {
    T value{};
    store(dtype_of<T>, &value);
    return value;
  }

 private:
  DType dtype_ = bool_;
  std::uint64_t integer_ = 0;
  double real_ = 0;
  double imag_ = 0;
};

}  // namespace corewise
