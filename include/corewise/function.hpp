#pragma once

// Functions written with ordinary array operations, and run as fused kernels.
//
// The body of such a function is traced: it runs once, on arrays that have shapes and dtypes but no
// values, and what it does to them is recorded. So it must not read a value, draw random numbers,
// or change an array that it did not make. What it captures is copied at that moment.

#include <array>
#include <concepts>
#include <corewise/define.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace corewise {
namespace detail {

using Arrays = std::vector<Array>;
using TracedBody = std::function<Arrays(std::span<const Array>)>;
using FusedCall = std::function<Arrays(std::span<const Input>)>;

COREWISE_API std::shared_ptr<const Operation> define_traced(std::string_view signature,
                                                            TracedBody body, GufuncOptions options);
COREWISE_API FusedCall fuse(std::string name, TracedBody body);

/// What a loop's body gets as its index outside a trace, and so what the traced index must mean.
enum class IndexKind : std::uint8_t { int64_array, python_integer };

COREWISE_API Arrays fori_loop(std::int64_t lower, std::int64_t upper,
                              const std::function<Arrays(const Array&, const Arrays&)>& body,
                              const Arrays& initial, IndexKind kind = IndexKind::int64_array);
COREWISE_API Arrays while_loop(const std::function<Array(const Arrays&)>& condition,
                               const std::function<Arrays(const Arrays&)>& body,
                               const Arrays& initial, std::int64_t max_iterations);

/// One array, or several in a std::array, a tuple or a pair.
template <class T>
concept Bundle = std::convertible_to<T, Array> || requires { std::tuple_size<T>::value; };

Arrays unbundled(const Bundle auto& bundle) {
  if constexpr (std::convertible_to<decltype(bundle), Array>) {
    return {bundle};
  } else {
    return std::apply([](const auto&... each) { return Arrays{each...}; }, bundle);
  }
}

/// An Array, or a std::array of them, as long as the bundle `Like`.
template <class Like>
auto bundled(const Arrays& arrays) {
  if constexpr (std::convertible_to<Like, Array>) {
    return arrays[0];
  } else {
    std::array<Array, std::tuple_size_v<Like>> bundle;
    for (std::size_t i = 0; i < bundle.size(); ++i) bundle[i] = arrays[i];
    return bundle;
  }
}

template <class Parameter>
using InputFor = Input;

/// Everything that follows from the type of a body.
template <class Returned, class... Parameters>
struct Traceable {
  using Gufunc = Ufunc<decltype(bundled<Returned>({})), InputFor<Parameters>...>;
  static constexpr std::size_t inputs = sizeof...(Parameters);

  static TracedBody wrap(auto body) {
    return [body](std::span<const Array> arguments) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return unbundled(body(arguments[I]...));
      }(std::index_sequence_for<Parameters...>{});
    };
  }

  static auto typed(FusedCall call) {
    return [call = std::move(call)](const InputFor<Parameters>&... inputs) {
      return bundled<Returned>(call(std::array<Input, sizeof...(Parameters)>{inputs...}));
    };
  }
};

template <Bundle Returned, class... Parameters>
Traceable<Returned, Parameters...> traceable(std::function<Returned(Parameters...)>);

template <class F>
using TraceableFor = decltype(traceable(std::function(std::declval<F>())));

COREWISE_API void check_arity(const Gufunc& gufunc, std::size_t inputs);

}  // namespace detail

/// Makes a gufunc from a function that takes the arrays of one item, and returns an Array or a
/// std::array, tuple or pair of them. It is traced once for each set of dtypes and core sizes.
/// Dimensions that only outputs have take their sizes from what it returns.
///
///     auto unit = gufunc("(n)->(n)", [](const Array& x) { return x / sqrt(vecdot(x, x)); });
template <class F, class Body = detail::TraceableFor<F>>
auto gufunc(std::string_view signature, F body, GufuncOptions options = {}) {
  typename Body::Gufunc made(
      detail::define_traced(signature, Body::wrap(std::move(body)), std::move(options)));
  detail::check_arity(made, Body::inputs);
  return made;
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

/// `state = body(i, state)` for each i from `lower` to short of `upper`. Unlike a plain loop, it is
/// traced only once. `i` is an int64 array of no dimensions. The state is an Array or a std::array
/// of them, and keeps its shapes and dtypes.
template <detail::Bundle State, class F>
auto fori_loop(std::int64_t lower, std::int64_t upper, const F& body, const State& initial) {
  const auto step = [&](const Array& i, const detail::Arrays& state) {
    return detail::unbundled(body(i, detail::bundled<State>(state)));
  };
  return detail::bundled<State>(detail::fori_loop(lower, upper, step, detail::unbundled(initial)));
}

/// `state = body(state)` while `condition(state)` holds, at most `max_iterations` times. Each item
/// of a gufunc stops on its own; and so does each element of a condition that is no scalar, whose
/// axes are then the first ones of the state.
template <detail::Bundle State, class C, class F>
auto while_loop(const C& condition, const F& body, const State& initial,
                std::int64_t max_iterations) {
  const auto test = [&](const detail::Arrays& state) -> Array {
    return condition(detail::bundled<State>(state));
  };
  const auto step = [&](const detail::Arrays& state) {
    return detail::unbundled(body(detail::bundled<State>(state)));
  };
  return detail::bundled<State>(
      detail::while_loop(test, step, detail::unbundled(initial), max_iterations));
}

}  // namespace corewise
