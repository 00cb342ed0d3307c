#include <cmath>
#include <complex>
#include <corewise/errors.hpp>
#include <corewise/scalar.hpp>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "core/convert.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"

namespace corewise {

bool Scalar::fits(DType dtype) const {
  return detail::visit(dtype, [&]<class T>() {
    if constexpr (detail::is_integer(dtype_of<T>)) {
      using Limits = std::numeric_limits<T>;
      if (dtype_ == uint64) return std::in_range<T>(integer_);
      if (!detail::is_inexact(dtype_)) return std::in_range<T>(static_cast<std::int64_t>(integer_));
      const double whole = std::trunc(real_);
      return whole >= static_cast<double>(Limits::min()) && whole < std::ldexp(1.0, Limits::digits);
    } else {
      return true;
    }
  });
}

void Scalar::store(DType dtype, void* element) const {
  const auto store_value = [&](auto value, auto shown) {
    if (!fits(dtype)) throw OverflowError(detail::text(shown, " is out of bounds for ", dtype));
    detail::visit(dtype, [&]<class T>() {
      const T converted = detail::convert<T>(value);
      std::memcpy(element, &converted, sizeof(T));
    });
  };
  const auto signed_integer = static_cast<std::int64_t>(integer_);
  switch (dtype_) {
    case complex128: store_value(std::complex(real_, imag_), real_); break;
    case float64: store_value(real_, real_); break;
    case uint64: store_value(integer_, integer_); break;
    default: store_value(signed_integer, signed_integer); break;
  }
}

}  // namespace corewise
