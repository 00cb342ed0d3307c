#pragma once

// The commonest operators on single numbers, without the engine, whose fixed cost is several times
// that of NumPy's scalars. Each gives exactly what its ufunc gives, or declines.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "array_classes.hpp"

namespace corewise::python {

/// A real scalar, ours or NumPy's, or a Python number.
struct SingleNumber {
  DType dtype = bool_;
  bool is_weak = false;
  std::int64_t integer = 0;
  double real = 0;

  bool is_float() const { return dtype >= float16; }

  /// False if it is none that the shortcuts take.
  [[gnu::always_inline]] bool read(PyObject* object) {
    if (const HostScalar* scalar = as_host_scalar(object)) return load(scalar->dtype, object);
    is_weak = true;
    if (PyFloat_CheckExact(object)) return load(float64, object);
    if (PyLong_CheckExact(object)) {
      int overflow = 0;
      dtype = int64;
      integer = PyLong_AsLongLongAndOverflow(object, &overflow);
      return overflow == 0;
    }
    is_weak = false;
    const std::optional<DType> numpy_dtype = dtype_of_numpy_scalar(object);
    return numpy_dtype && load(*numpy_dtype, object);
  }

  /// A weak integer is a double on its way to float32, as in the engine.
  template <class T>
  T as() const {
    if constexpr (std::is_floating_point_v<T>)
      return static_cast<T>(is_float() ? real : static_cast<double>(integer));
    return static_cast<T>(integer);
  }

 private:
  /// Python's float keeps its value where NumPy's scalars do.
  [[gnu::always_inline]] bool load(DType stored, PyObject* object) {
    dtype = stored;
    return with_plain_type(stored, false, [&]<class T>(T value) {
      std::memcpy(&value, object + 1, sizeof value);
      if constexpr (std::is_floating_point_v<T>) {
        real = value;
      } else {
        integer = +value;
      }
      return true;
    });
  }

 public:
  /// `use(T{})` for the C++ type of a dtype that the shortcuts take.
  template <class Result>
  [[gnu::always_inline]] static Result with_plain_type(DType dtype, Result otherwise,
                                                       const auto& use) {
    switch (dtype) {
      case float64: return use(double{});
      case float32: return use(float{});
      case int64: return use(std::int64_t{});
      case int32: return use(std::int32_t{});
      case int16: return use(std::int16_t{});
      case int8: return use(std::int8_t{});
      case uint32: return use(std::uint32_t{});
      case uint16: return use(std::uint16_t{});
      case uint8: return use(std::uint8_t{});
      case bool_: return use(bool{});
      default: return otherwise;
    }
  }
};

namespace shortcuts {

template <class T>
concept Whole = std::integral<T> && !std::same_as<T, bool>;

/// Integers wrap.
template <class Operator>
struct Arithmetic {
  template <std::floating_point T>
  static std::optional<T> apply(T a, T b) {
    return Operator{}(a, b);
  }
  template <Whole T>
  static std::optional<T> apply(T a, T b) {
    return static_cast<T>(
        Operator{}(static_cast<std::uint64_t>(+a), static_cast<std::uint64_t>(+b)));
  }
};

struct Divide {
  template <class T>
  static auto apply(T a, T b) {
    using Real = std::conditional_t<std::same_as<T, float>, float, double>;
    return std::optional(static_cast<Real>(a) / static_cast<Real>(b));
  }
};

template <class Operator>
struct OnNaturals {
  template <Whole T>
  static std::optional<T> apply(T a, T b) {
    if (std::cmp_less(a, 0) || std::cmp_less(b, 1)) return std::nullopt;
    return static_cast<T>(Operator{}(a, b));
  }
};

struct Power {
  template <class T>
    requires(!std::same_as<T, bool>)
  static std::optional<T> apply(T a, T b) {
    return b == 2 ? Arithmetic<std::multiplies<>>::apply(a, a) : std::nullopt;
  }
};

template <bool IsLeft>
struct Shift {
  template <Whole T>
  static std::optional<T> apply(T a, T b) {
    if (static_cast<std::uint64_t>(+b) >= 8 * sizeof(T)) return std::nullopt;
    return IsLeft ? static_cast<T>(static_cast<std::uint64_t>(+a) << b) : static_cast<T>(a >> b);
  }
};

template <class Operator>
struct Bitwise {
  template <std::integral T>
  static std::optional<T> apply(T a, T b) {
    return static_cast<T>(Operator{}(a, b));
  }
};

template <class Operator>
struct Comparison {
  template <class T>
  static std::optional<bool> apply(T a, T b) {
    return Operator{}(a, b);
  }
};

struct Negative {
  template <std::floating_point T>
  static T apply(T x) {
    return -x;
  }
  template <Whole T>
  static T apply(T x) {
    return static_cast<T>(-static_cast<std::uint64_t>(+x));
  }
};

struct Abs {
  static auto apply(std::floating_point auto x) { return std::abs(x); }
  static auto apply(Whole auto x) { return std::cmp_less(x, 0) ? Negative::apply(x) : x; }
};

struct None {};

}  // namespace shortcuts

/// Under NEP 50. Nothing if the engine has more to settle.
[[gnu::always_inline]] inline std::optional<DType> common_dtype(const SingleNumber& a,
                                                                const SingleNumber& b) {
  if (a.dtype == b.dtype) return a.dtype;
  if (!a.is_weak && !b.is_weak) return promote_types(a.dtype, b.dtype);
  const SingleNumber& strong = a.is_weak ? b : a;
  const SingleNumber& weak = a.is_weak ? a : b;
  if (strong.is_float()) return strong.dtype;
  if (weak.is_float() || strong.dtype == bool_) return weak.dtype;
  return Scalar(weak.integer).fits(strong.dtype) ? std::optional(strong.dtype) : std::nullopt;
}

/// Null if it declines, or with an error set. At least one of the two is ours.
template <class Shortcut>
PyObject* on_single_numbers(PyObject* left, PyObject* right) {
  SingleNumber a;
  SingleNumber b;
  if (std::same_as<Shortcut, shortcuts::None> || !a.read(left) || !b.read(right)) return nullptr;
  const HostScalar* const first = as_host_scalar(left);
  const HostScalar* const second = as_host_scalar(right);
  if (first != nullptr && second != nullptr && first->device != second->device) return nullptr;
  const Device device = (first != nullptr ? first : second)->device;
  const std::optional<DType> dtype = common_dtype(a, b);
  if (!dtype || !detail::is_eager()) return nullptr;
  return SingleNumber::with_plain_type<PyObject*>(*dtype, nullptr, [&]<class T>(T) -> PyObject* {
    if constexpr (requires { Shortcut::apply(T{}, T{}); }) {
      if (const auto result = Shortcut::apply(a.as<T>(), b.as<T>()))
        return new_host_scalar(device, dtype_of<std::remove_cvref_t<decltype(*result)>>, &*result);
    }
    return nullptr;
  });
}

template <class Shortcut>
PyObject* on_single_number(PyObject* self) {
  const HostScalar* const scalar = as_host_scalar(self);
  SingleNumber x;
  if (scalar == nullptr || !x.read(self) || !detail::is_eager()) return nullptr;
  return SingleNumber::with_plain_type<PyObject*>(x.dtype, nullptr, [&]<class T>(T) -> PyObject* {
    if constexpr (requires { Shortcut::apply(T{}); }) {
      const T result = Shortcut::apply(x.as<T>());
      return new_host_scalar(scalar->device, x.dtype, &result);
    }
    return nullptr;
  });
}

}  // namespace corewise::python
