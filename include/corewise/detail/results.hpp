#pragma once

// What lets `std::tie(w, v) = eigh(a)` take several results, and a traced body return them.

#include <array>
#include <corewise/array.hpp>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace corewise::detail {

/// References to the results, of the types that `std::tie` has on the other side.
template <class... Wanted, class... Results>
std::tuple<Wanted&...> tied(Results&... results) {
  static_assert(sizeof...(Wanted) == sizeof...(Results),
                "corewise: std::tie needs an Array, or std::ignore, for each result");
  return {std::get<Wanted&>(std::tie(results, std::ignore))...};
}

/// A struct of results, which has `COREWISE_RESULTS`.
template <class T>
concept NamedResults = requires(const T& results) { results.in_order(); };

#ifdef __cpp_lib_tuple_like

template <std::size_t N>
using Several = std::array<Array, N>;

#else

/// A std::array of results. `std::tie` takes a plain one only from C++23 on.
template <std::size_t N>
struct Several : std::array<Array, N> {
  template <class = void>  // A template, so that braces take the usual assignment.
  Several& operator=(const std::array<Array, N>& other) {
    std::array<Array, N>::operator=(other);
    return *this;
  }

  template <class... Wanted>
  operator std::tuple<Wanted&...>() {
    return std::apply([](auto&... each) { return tied<Wanted...>(each...); }, *this);
  }
};

#endif

/// What a call returns in place of `Result`.
template <class Result>
struct Tieable : std::type_identity<Result> {};
template <std::size_t N>
struct Tieable<std::array<Array, N>> : std::type_identity<Several<N>> {};

/// An Array, or an aggregate of them, from the first of the arrays.
template <class Result>
Result results_from(auto&& arrays) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return Result{std::move(arrays[I])...};
  }(std::make_index_sequence<sizeof(Result) / sizeof(std::array<Array, 1>)>{});
}

}  // namespace corewise::detail

#ifndef __cpp_lib_tuple_like
template <std::size_t N>
struct std::tuple_size<corewise::detail::Several<N>> : std::integral_constant<std::size_t, N> {};
template <std::size_t I, std::size_t N>
struct std::tuple_element<I, corewise::detail::Several<N>> : std::type_identity<corewise::Array> {};
#endif

/// Goes at the end of a struct of arrays, and lists them all.
#define COREWISE_RESULTS(...)                               \
  auto in_order() const { return std::array{__VA_ARGS__}; } \
  template <class... Wanted>                                \
  operator std::tuple<Wanted&...>() {                       \
    return corewise::detail::tied<Wanted...>(__VA_ARGS__);  \
  }
