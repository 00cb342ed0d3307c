#pragma once

#include <array>
#include <corewise/detail/callables.hpp>
#include <corewise/detail/items.hpp>
#include <corewise/gufunc.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace corewise {

/// The size of each core dimension, by its name in the signature.
using CoreSizes = std::map<std::string, std::int64_t, std::less<>>;

struct GufuncOptions {
  /// What error messages and `explain` call it.
  std::string name = "gufunc";
  /// Gets the sizes that the operands give, and adds those that only outputs have. It may throw
  /// to refuse a call. Answers are cached, so it must depend on nothing else.
  std::function<void(CoreSizes&)> sizes = {};
  /// False if the body must not run on several threads at once.
  bool threaded = true;
};

namespace detail {

/// What a body's parameter says about its operand.
struct Parameter {
  std::size_t rank;
  bool input;
};

COREWISE_API std::shared_ptr<const Operation> define(std::string_view signature,
                                                     const std::vector<Parameter>& parameters,
                                                     std::vector<UserLoop> loops,
                                                     GufuncOptions options);

/// An empty core: an input by value or const reference, an output by reference.
template <class P>
struct Binding {
  using Value = std::remove_cvref_t<P>;
  static constexpr Parameter parameter{.rank = 0, .input = !std::is_same_v<P, Value&>};

  static P at(const Items& items, std::int64_t i) {
    return *reinterpret_cast<Value*>(items.data + (i * items.step));
  }
};

template <class T, std::size_t Rank>
struct Binding<View<T, Rank>> {
  using Value = std::remove_const_t<T>;
  static constexpr Parameter parameter{.rank = Rank, .input = std::is_const_v<T>};

  static View<T, Rank> at(const Items& items, std::int64_t i) {
    return {reinterpret_cast<T*>(items.data + (i * items.step)), items.shape, items.strides};
  }
};

template <class T, std::size_t Rank>
struct Binding<const View<T, Rank>&> : Binding<View<T, Rank>> {};

template <class P>
concept Bindable = Element<typename Binding<P>::Value>;

/// Everything that follows from a body's parameter list.
template <class... Parameters>
struct Body {
  static constexpr std::size_t inputs = (std::size_t{Binding<Parameters>::parameter.input} + ...);
  static constexpr std::size_t outputs = sizeof...(Parameters) - inputs;
  using Result = std::conditional_t<outputs == 1, Array, std::array<Array, outputs>>;

  static auto make(std::string_view signature, std::vector<UserLoop> loops, GufuncOptions options) {
    auto operation = define(signature, {Binding<Parameters>::parameter...}, std::move(loops),
                            std::move(options));
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Ufunc<Result, std::conditional_t<I == 0, Input, Input>...>(std::move(operation));
    }(std::make_index_sequence<inputs>{});
  }

  template <class F>
  static UserLoop loop(const F& body) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return UserLoop{{dtype_of<typename Binding<Parameters>::Value>...},
                      [body](const Items* operands, std::int64_t count) {
                        // A local copy, which the body's stores cannot alias.
                        const std::array<Items, sizeof...(I)> items{operands[I]...};
                        for (std::int64_t i = 0; i < count; ++i) {
                          body(Binding<Parameters>::at(items[I], i)...);
                        }
                      }};
    }(std::index_sequence_for<Parameters...>{});
  }
};

/// A body whose last outputs are the numbers that it returns.
template <class Numbers, class... Parameters>
struct ReturningBody;

template <class... Number, class... Parameters>
struct ReturningBody<std::tuple<Number...>, Parameters...> : Body<Parameters..., Number&...> {
  template <class F>
  static UserLoop loop(const F& body) {  // NOLINT(bugprone-derived-method-shadowing-base-method)
    return Body<Parameters..., Number&...>::loop([body](Parameters... operands, Number&... last) {
      std::tie(last...) = std::tuple<Number...>(body(operands...));
    });
  }
};

template <Bindable... P>
  requires(!Binding<P>::parameter.input || ...)
Body<P...> body_of(Prototype<void, P...>);
template <Element Number, Bindable... P>
ReturningBody<std::tuple<Number>, P...> body_of(Prototype<Number, P...>);
template <Element A, Element B, Bindable... P>
ReturningBody<std::tuple<A, B>, P...> body_of(Prototype<std::pair<A, B>, P...>);
template <Element... Number, Bindable... P>
ReturningBody<std::tuple<Number...>, P...> body_of(Prototype<std::tuple<Number...>, P...>);

template <class F, class Returned, class... P>
constexpr bool is_const_call(Prototype<Returned, P...> /*prototype*/) {
  return std::is_invocable_v<const F&, P...>;
}

/// It takes the elements of one item, as numbers and views.
template <class F>
concept TakesElements = requires { body_of(PrototypeOf<F>{}); };

template <class F>
concept PlainBody = TakesElements<F> && is_const_call<F>(PrototypeOf<F>{});

template <class F, class Returned, class... P>
Prototype<Returned, P...> prototype_of(Returned (F::*)(P...) const);

/// For a lambda `[]<class T>(...)`, or else one that takes numbers by `auto`.
template <class F, class T>
auto prototype_in() {
  if constexpr (requires { prototype_of(&F::template operator()<T>); }) {
    return decltype(prototype_of(&F::template operator()<T>)) {};
  } else {
    return prototype_for<const F, T>();
  }
}

template <class F, class T>
concept PlainBodyIn = requires { body_of(prototype_in<F, T>()); };

template <class F, class T>
using BodyFor = decltype(body_of(prototype_in<F, T>()));

/// Stands for a gufunc that was refused, so that its calls add no errors to the one that says why.
struct Refused {
  Array operator()(const auto&... arguments) const;
};

}  // namespace detail

/// Makes a gufunc from a lambda over one item, with broadcasting, every keyword, and threads.
///
/// The lambda takes the inputs, then the outputs: `View<const T, Rank>` and `View<T, Rank>` for
/// cores, `T` and `T&` for empty ones. It may instead return the last empty ones, as a number or a
/// pair or tuple of them. An optional dimension that is absent has size 1. An output never overlaps
/// an input, holds no particular values at first, and must be written whole.
///
///     auto dot = gufunc("(n),(n)->()", [](View<const double, 1> a, View<const double, 1> b) {
///       return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
///     });
template <detail::PlainBody F>
auto gufunc(std::string_view signature, F body, GufuncOptions options = {}) {
  using Body = decltype(detail::body_of(detail::PrototypeOf<F>{}));
  return Body::make(signature, {Body::loop(body)}, std::move(options));
}

/// The same with a loop for each listed type, from a lambda `[]<class T>(...)`, or one that takes
/// numbers by `auto`. Promotion takes the first that the inputs cast to safely, so list narrow
/// types first.
template <Element First, Element... Rest, class F>
auto gufunc(std::string_view signature, const F& body, GufuncOptions options = {}) {
  if constexpr (detail::PlainBodyIn<F, First>) {
    return detail::BodyFor<F, First>::make(
        signature, {detail::BodyFor<F, First>::loop(body), detail::BodyFor<F, Rest>::loop(body)...},
        std::move(options));
  } else {
    static_assert(
        detail::PlainBodyIn<F, First>,
        "corewise::gufunc: with a list of types, the body must be a lambda []<class T>(...) "
        "that is not mutable, takes T and View<const T, Rank>, and either returns a number "
        "or writes to T& or View<T, Rank>");
    return detail::Refused{};
  }
}

}  // namespace corewise
