#pragma once

#include <complex>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace corewise::detail {

/// Toward zero, then wrapping. C++ leaves NaN and huge values undefined; they give what x86 does.
template <class To, class From>
To truncate(From x) {
  using Wide = std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, std::int32_t>),
                                  std::int32_t, std::int64_t>;
  constexpr auto lowest = static_cast<From>(std::numeric_limits<Wide>::min());
  if constexpr (std::is_same_v<To, std::uint64_t>) {
    if (x >= -lowest && x < -2 * lowest) return static_cast<To>(x);
  }
  return static_cast<To>(static_cast<Wide>(x > lowest && x < -lowest ? x : lowest));
}

/// One element, as `astype` converts it.
template <class To, class From>
To convert(From x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (std::is_same_v<From, Half>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From{};
  } else if constexpr (StdComplex<To>) {
    using Part = typename To::value_type;
    if constexpr (StdComplex<From>) {
      return {static_cast<Part>(x.real()), static_cast<Part>(x.imag())};
    } else {
      return {static_cast<Part>(x), 0};
    }
  } else if constexpr (StdComplex<From>) {
    return convert<To>(x.real());
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half(static_cast<double>(x));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return truncate<To>(x);
  } else {
    return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

}  // namespace corewise::detail
