#pragma once

// Functions written with ordinary array operations, and run as fused kernels.
//
// The body of such a function is traced: it runs once, on arrays that have shapes and dtypes but no
// values, and what it does to them is recorded. So it must not read a value, or change an array
// that it did not make. What it captures is copied at that moment, except a Generator, which gives
// fresh numbers to each item, round and call.

#include <array>
#include <concepts>
#include <corewise/control.hpp>  // IWYU pragma: export
#include <corewise/define.hpp>
#include <corewise/detail/trees.hpp>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace corewise {
namespace detail {

using TracedBody = std::function<Arrays(std::span<const Array>)>;
using FusedCall = std::function<Arrays(std::span<const Input>)>;

COREWISE_API std::shared_ptr<const Operation> define_traced(std::string_view signature,
                                                            TracedBody body, GufuncOptions options);
COREWISE_API FusedCall fuse(std::string name, TracedBody body);

template <class T, std::size_t... I>
constexpr bool holds_arrays(std::index_sequence<I...> /*places*/) {
  return (std::convertible_to<std::tuple_element_t<I, T>, Array> && ...);
}

/// One array, or several in a std::array, a tuple, a pair or a struct such as EighResult.
template <class T>
concept Bundle =
    std::convertible_to<T, Array> || NamedResults<T> ||
    (TupleLike<T> && holds_arrays<T>(std::make_index_sequence<std::tuple_size_v<T>>{}));

Arrays unbundled(const Bundle auto& bundle) {
  if constexpr (std::convertible_to<decltype(bundle), Array>) {
    return {bundle};
  } else if constexpr (NamedResults<decltype(bundle)>) {
    return unbundled(bundle.in_order());
  } else {
    return std::apply([](const auto&... each) { return Arrays{each...}; }, bundle);
  }
}

/// An Array, the same struct, or a std::array as long as the bundle `Like`.
template <class Like>
auto bundled(const Arrays& arrays) {
  if constexpr (std::convertible_to<Like, Array>) {
    return arrays[0];
  } else if constexpr (NamedResults<Like>) {
    return results_from<Like>(arrays);
  } else {
    return results_from<std::array<Array, std::tuple_size_v<Like>>>(arrays);
  }
}

template <class Parameter>
using InputFor = Input;

/// Everything that follows from the type of a body.
template <class Returned, class... Parameters>
struct Traceable {
  using Result = decltype(bundled<Returned>({}));
  using Gufunc = Ufunc<Result, InputFor<Parameters>...>;
  static constexpr std::size_t inputs = sizeof...(Parameters);

  static TracedBody wrap(auto body) {
    return [body = std::move(body)](std::span<const Array> arguments) mutable {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return unbundled(body(arguments[I]...));
      }(std::index_sequence_for<Parameters...>{});
    };
  }

  static auto bundle(const Arrays& results) { return bundled<Returned>(results); }

  static auto typed(FusedCall call) {
    return [call = std::move(call)](const InputFor<Parameters>&... inputs) {
      return typename Tieable<Result>::type{
          bundle(call(std::array<Input, sizeof...(Parameters)>{inputs...}))};
    };
  }
};

template <class Returned, class... Parameters>
  requires(std::convertible_to<const Array&, Parameters> && ...)
void takes_arrays(Prototype<Returned, Parameters...>);

template <class Returned, class... Parameters>
  requires Bundle<std::remove_cvref_t<Returned>> &&
           (std::convertible_to<const Array&, Parameters> && ...)
Traceable<std::remove_cvref_t<Returned>, Parameters...> traceable(
    Prototype<Returned, Parameters...>);

template <class F>
using TraceableFor = decltype(traceable(prototype_for<F, const Array&>()));

template <class F>
concept TakesArrays = requires { takes_arrays(prototype_for<F, const Array&>()); };

COREWISE_API void check_arity(const Gufunc& gufunc, std::size_t inputs);

}  // namespace detail

/// Makes a gufunc from a function that takes the arrays of one item, and returns an Array or
/// several: a std::array, tuple or pair, or what `eigh` and its like return. It is traced once for
/// each set of dtypes and core sizes. Dimensions that only outputs have take their sizes from what
/// it returns.
///
///     auto unit = gufunc("(n)->(n)", [](const Array& x) { return x / sqrt(vecdot(x, x)); });
template <class F, class Body = detail::TraceableFor<F>>
auto gufunc(std::string_view signature, F body, GufuncOptions options = {}) {
  typename Body::Gufunc made(
      detail::define_traced(signature, Body::wrap(std::move(body)), std::move(options)));
  detail::check_arity(made, Body::inputs);
  return made;
}

/// Any other body is refused, with the reason.
template <class F>
  requires(!detail::PlainBody<F> && !requires { typename detail::TraceableFor<F>; })
detail::Refused gufunc(std::string_view /*signature*/, F /*body*/,
                       const GufuncOptions& /*options*/ = {}) {
  constexpr bool takes_arrays = detail::TakesArrays<F>;
  constexpr bool is_mutable = !takes_arrays && detail::TakesElements<F>;
  static_assert(
      !takes_arrays,
      "corewise::gufunc: a body that takes arrays must return its outputs, as an Array or "
      "a std::pair, std::tuple or std::array of them");
  static_assert(!is_mutable,
                "corewise::gufunc: a body that takes numbers or views must not be mutable, since "
                "several threads run it at once");
  static_assert(takes_arrays || is_mutable,
                "corewise::gufunc: a body must take only const Array& and return arrays; or take "
                "only numbers and View<const T, Rank>, and return a number or write to T& or "
                "View<T, Rank>");
  return {};
}

/// A function with the same results on whole arrays, whose elementwise chains, and a reduction at
/// the end of one, are one pass with no temporaries. It is traced once for each set of dtypes,
/// shapes and strides, and takes numbers too.
template <class F, class Body = detail::TraceableFor<F>>
auto fuse(F body) {
  return Body::typed(detail::fuse("fuse", Body::wrap(std::move(body))));
}

/// The value of an expression in Python's syntax, fused. Throws ValueError for an unknown name, and
/// for bad syntax with its column.
///
///     evaluate("2*a + sin(b)", {{"a", a}, {"b", b}})
COREWISE_API Array evaluate(std::string_view text,
                            const std::map<std::string, Input, std::less<>>& names = {});

}  // namespace corewise
