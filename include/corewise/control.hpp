#pragma once

// Loops and branches that can be traced, and slices whose start can be. All of them also work
// outside a traced function.
//
// A state, an operand or a result is an Array, a number, or std::tuple, std::pair, std::array and
// std::vector of those, nested to any depth. Numbers come back as arrays.

#include <array>
#include <concepts>
#include <corewise/array.hpp>
#include <corewise/detail/trees.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace corewise {

struct ScanLoopOptions {
  /// Needed only if `xs` holds no arrays.
  std::optional<std::int64_t> length = {};
  /// Goes from the last entry of `xs` to the first. `ys` keeps the order of `xs`.
  bool reverse = false;
};

/// Makes `while_loop` tell where it finished.
struct FullOutput {};

namespace detail {

/// What a loop's body gets as its index outside a trace, and so what the traced index must mean.
enum class IndexKind : std::uint8_t { int64_array, python_integer };

using FlatFunction = std::function<Inputs(const Arrays&)>;
/// From the carry and a slice of each of `xs`, to the next carry and a slice of each of `ys`.
using ScanBody = std::function<std::pair<Inputs, Inputs>(const Arrays&, const Arrays&)>;

COREWISE_API Arrays fori_loop(const Input& lower, const Input& upper,
                              const std::function<Inputs(const Array&, const Arrays&)>& body,
                              const Inputs& initial, IndexKind kind = IndexKind::int64_array);
/// The state, and then whether the condition has become false.
COREWISE_API Arrays while_loop(const std::function<Array(const Arrays&)>& condition,
                               const FlatFunction& body, const Inputs& initial,
                               std::int64_t max_iterations);
/// The carry, and then `ys`.
COREWISE_API Arrays scan(const ScanBody& body, const Inputs& init, const Inputs& xs,
                         const ScanLoopOptions& options);
COREWISE_API Arrays cond(const Input& pred, const FlatFunction& true_fun,
                         const FlatFunction& false_fun, const Inputs& operands);

template <class T>
concept FlatTuple = TupleLike<T> && []<std::size_t... I>(std::index_sequence<I...>) {
  return (Leaf<std::tuple_element_t<I, T>> && ...);
}(std::make_index_sequence<std::tuple_size_v<T>>{});

template <class T>
using AsStdArray = std::array<Array, std::tuple_size_v<T>>;

template <class State, class Body, class... Index>
concept TakesStdArray = FlatTuple<State> && std::invocable<Body&, Index..., AsStdArray<State>>;

/// A loop hands over a tuple or pair of arrays as a std::array, if its body takes that.
template <class Body, class... Index, class State>
auto loop_state(const State& initial, const Arrays& arrays) {
  if constexpr (TakesStdArray<State, Body, Index...>) {
    return rebuilt(AsStdArray<State>{}, arrays);
  } else {
    return rebuilt(initial, arrays);
  }
}

}  // namespace detail

/// `state = body(i, state)` for each i from `lower` to short of `upper`. Unlike a plain loop, it is
/// traced only once. `i` is an int64 array of no dimensions, and the state keeps its shapes and
/// dtypes. The bounds may be traced integers, and so differ from item to item.
template <detail::Tree State, class F>
auto fori_loop(const Input& lower, const Input& upper, F&& body, const State& initial) {
  const auto state_of = [&](const detail::Arrays& arrays) {
    return detail::loop_state<F, const Array&>(initial, arrays);
  };
  const auto step = [&](const Array& i, const detail::Arrays& state) {
    return detail::leaves_of(body(i, state_of(state)));
  };
  return state_of(detail::fori_loop(lower, upper, step, detail::leaves_of(initial)));
}

template <detail::Tree State, class F>
auto fori_loop(std::int64_t lower, std::int64_t upper, F&& body, const State& initial) {
  return fori_loop(Input(lower), Input(upper), std::forward<F>(body), initial);
}

/// `state = body(state)` while `condition(state)` holds, at most `max_iterations` times. Each item
/// of a gufunc stops on its own; and so does each element of a condition that is no scalar, whose
/// axes are then the first ones of the state. With `FullOutput{}` the result is a pair: the state,
/// and flags that are false where the limit ended the loop.
template <detail::Tree State, class C, class F>
auto while_loop(C&& condition, F&& body, const State& initial, std::int64_t max_iterations,
                FullOutput /*unused*/) {
  const auto state_of = [&](const detail::Arrays& arrays) {
    return detail::loop_state<F>(initial, arrays);
  };
  const detail::Arrays last = detail::while_loop(
      [&](const detail::Arrays& state) -> Array { return condition(state_of(state)); },
      [&](const detail::Arrays& state) { return detail::leaves_of(body(state_of(state))); },
      detail::leaves_of(initial), max_iterations);
  return std::pair{state_of(last), last.back()};
}

template <detail::Tree State, class C, class F>
auto while_loop(C&& condition, F&& body, const State& initial, std::int64_t max_iterations) {
  return while_loop(std::forward<C>(condition), std::forward<F>(body), initial, max_iterations,
                    FullOutput{})
      .first;
}

/// Runs `[carry, y] = f(carry, x)` for each `x` along the first axis of `xs`, and gives the last
/// carry and the stack of all `y`. `f` is traced, even outside a traced function. A number in
/// `init` takes the dtype that `f` gives it. An empty std::tuple stands for no `xs`, or no `y`.
///
///     auto [total, sums] = scan([](Array c, Array x) { return std::pair{c + x, c + x}; }, 0, xs);
template <class F, detail::Tree Carry, detail::Tree Xs>
auto scan(F&& f, const Carry& init, const Xs& xs, const ScanLoopOptions& options = {}) {
  using Returned = std::invoke_result_t<F&, detail::Rebuilt<Carry>, detail::Rebuilt<Xs>>;
  std::optional<std::remove_cvref_t<Returned>> returned;  // For the structure of `y`.
  const auto step = [&](const detail::Arrays& carry, const detail::Arrays& x) {
    const auto& [next, y] =
        returned.emplace(f(detail::rebuilt(init, carry), detail::rebuilt(xs, x)));
    return std::pair{detail::leaves_of(next), detail::leaves_of(y)};
  };
  const detail::Arrays results =
      detail::scan(step, detail::leaves_of(init), detail::leaves_of(xs), options);
  detail::TreeBuilder<> builder{detail::NextArray(results)};
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `f` is traced even for a length of 0
  return std::pair{builder.like(init), builder.like(std::get<1>(returned.value()))};
}

/// `true_fun(operands...)` if the scalar `pred` holds, else `false_fun(operands...)`. Each gets
/// copies of the operands, and both give the same shapes and dtypes. Each item of a gufunc takes
/// its own side, and what fails on the other is no failure.
template <class T, class F, detail::Tree... Operands>
auto cond(const Input& pred, T&& true_fun, F&& false_fun, const Operands&... operands) {
  const std::tuple<Operands...> given{operands...};
  using Result =
      detail::Rebuilt<std::remove_cvref_t<std::invoke_result_t<T&, detail::Rebuilt<Operands>...>>>;
  Result like;
  const auto flat = [&](auto& side) {
    return [&](const detail::Arrays& arrays) {
      const auto result = std::apply(side, detail::rebuilt(given, arrays));
      detail::Inputs leaves = detail::leaves_of(result);
      like = detail::rebuilt(result, detail::Arrays(leaves.size()));
      return leaves;
    };
  };
  const detail::Arrays results =
      detail::cond(pred, flat(true_fun), flat(false_fun), detail::leaves_of(given));
  return detail::rebuilt(like, results);
}

/// A copy of the block of shape `slice_sizes` that begins at `start_indices`, which may be traced.
/// A negative start counts from the end, and any start is then clamped so that the block fits.
COREWISE_API Array dynamic_slice(const Array& operand, const std::vector<Input>& start_indices,
                                 const Dims& slice_sizes);
/// A copy of `operand` with `update` in place of the block that `dynamic_slice` would read. In a
/// traced loop, `y = dynamic_update_slice(y, ...)` copies nothing.
COREWISE_API Array dynamic_update_slice(const Array& operand, const Array& update,
                                        const std::vector<Input>& start_indices);

}  // namespace corewise
