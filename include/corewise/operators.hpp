#pragma once

#include <concepts>
#include <corewise/elementwise.hpp>
#include <utility>

namespace corewise {

namespace detail {
/// Arithmetic on `a(i, j)` and numbers gives what converts to a number again.
template <class A, class B>
concept IndexedOperands = (std::same_as<A, Indexed> && (std::same_as<B, Indexed> || Element<B>)) ||
                          (Element<A> && std::same_as<B, Indexed>);
}  // namespace detail

inline detail::Indexed operator-(const detail::Indexed& x) { return detail::Indexed(negative(x)); }
inline Array operator+(const Array& x) { return positive(x); }
inline Array operator-(const Array& x) { return negative(x); }
inline Array operator~(const Array& x) { return bitwise_invert(x); }
inline Array operator!(const Array& x) { return logical_not(x); }

// Separate overloads, so that an expression without an array never converts to one.
#define COREWISE_OPERATOR(symbol, ufunc)                                                \
  template <class A, class B>                                                           \
    requires detail::IndexedOperands<A, B>                                              \
  detail::Indexed operator symbol(const A& a, const B& b) {                             \
    return detail::Indexed(ufunc(a, b));                                                \
  }                                                                                     \
  inline Array operator symbol(const Array& a, const Array& b) { return ufunc(a, b); }  \
  inline Array operator symbol(const Array& a, const Scalar& b) { return ufunc(a, b); } \
  inline Array operator symbol(const Scalar& a, const Array& b) { return ufunc(a, b); }

// The left side is const because only its elements change: `a[0] += 1` writes through the view.
#define COREWISE_OPERATORS(symbol, ufunc)                             \
  COREWISE_OPERATOR(symbol, ufunc)                                    \
  inline Array operator symbol## = (const Array& a, const Input& b) { \
    return ufunc(a, b, {.out = a});                                   \
  }                                                                   \
  inline void operator symbol## = (Selection && a, const Input& b) {  \
    const Array updated = ufunc(a, b, {.out = a});                    \
    std::move(a) = updated;                                           \
  }

COREWISE_OPERATORS(+, add)
COREWISE_OPERATORS(-, subtract)
COREWISE_OPERATORS(*, multiply)
COREWISE_OPERATORS(/, divide)
COREWISE_OPERATORS(%, remainder)
COREWISE_OPERATORS(&, bitwise_and)
COREWISE_OPERATORS(|, bitwise_or)
COREWISE_OPERATORS(^, bitwise_xor)
COREWISE_OPERATORS(<<, bitwise_left_shift)
COREWISE_OPERATORS(>>, bitwise_right_shift)
COREWISE_OPERATOR(==, equal)
COREWISE_OPERATOR(!=, not_equal)
COREWISE_OPERATOR(<, less)
COREWISE_OPERATOR(<=, less_equal)
COREWISE_OPERATOR(>, greater)
COREWISE_OPERATOR(>=, greater_equal)

#undef COREWISE_OPERATORS
#undef COREWISE_OPERATOR

}  // namespace corewise
