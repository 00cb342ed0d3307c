#pragma once

// The parameters and the result of a user's function.

#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

namespace corewise::detail {

template <class Returned, class... Parameters>
struct Prototype {};

template <class Returned, class... Parameters>
Prototype<Returned, Parameters...> prototype_of(std::function<Returned(Parameters...)>);

/// A function whose parameters have fixed types.
template <class F>
concept Concrete = requires(F f) { std::function(f); };

template <Concrete F>
using PrototypeOf = decltype(prototype_of(std::function(std::declval<F>())));

/// That of `F` if it is concrete. A generic one gets as few of `Argument` as it takes. Void if it
/// takes no number of them.
template <class F, class Argument, class... Given>
auto prototype_for() {
  constexpr std::size_t most_inputs = 31;
  if constexpr (Concrete<F>) {
    return PrototypeOf<F>{};
  } else if constexpr (std::is_invocable_v<F&, Argument, Given...>) {
    return Prototype<std::invoke_result_t<F&, Argument, Given...>, Argument, Given...>{};
  } else if constexpr (sizeof...(Given) + 1 < most_inputs) {
    return prototype_for<F, Argument, Argument, Given...>();
  }
}

}  // namespace corewise::detail
