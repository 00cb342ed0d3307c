#pragma once

// Nested tuples, pairs, arrays and vectors, taken apart into their leaves and put together.

#include <array>
#include <concepts>
#include <corewise/array.hpp>
#include <corewise/detail/results.hpp>
#include <cstddef>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace corewise::detail {

using Arrays = std::vector<Array>;
using Inputs = std::vector<Input>;

/// An array or a number.
template <class T>
concept Leaf = std::convertible_to<const T&, Array> || std::convertible_to<const T&, Input>;

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// Only the outermost container is checked.
template <class T>
concept Tree = Leaf<T> || TupleLike<T> || NamedResults<T> ||
               std::same_as<T, std::vector<typename T::value_type>>;

template <Tree T>
void add_leaves(const T& tree, Inputs& leaves) {
  if constexpr (std::convertible_to<const T&, Array>) {
    leaves.emplace_back(Array(tree));
  } else if constexpr (Leaf<T>) {
    leaves.emplace_back(tree);
  } else if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... each) { (add_leaves(each, leaves), ...); }, tree);
  } else if constexpr (NamedResults<T>) {
    add_leaves(tree.in_order(), leaves);
  } else {
    for (const auto& each : tree) add_leaves(each, leaves);
  }
}

Inputs leaves_of(const Tree auto& tree) {
  Inputs leaves;
  add_leaves(tree, leaves);
  return leaves;
}

/// Gives its arrays in turn.
struct NextArray {
  NextArray(std::span<const Array> arrays) : next(arrays.data()) {}
  Array operator()() { return *next++; }

  const Array* next;
};

/// Makes trees of the same structure as others, with what `Next` gives in turn as their leaves.
template <class Next = NextArray>
class TreeBuilder {
 public:
  explicit TreeBuilder(Next next) : next_(std::move(next)) {}

  auto like(const Leaf auto& /*leaf*/) { return next_(); }

  // Braces evaluate their entries in order.
  template <class... T>
  auto like(const std::tuple<T...>& tree) {
    return std::apply(
        [&](const auto&... each) { return std::tuple<decltype(like(each))...>{like(each)...}; },
        tree);
  }
  template <class A, class B>
  auto like(const std::pair<A, B>& tree) {
    return std::pair{like(tree.first), like(tree.second)};
  }
  template <class T, std::size_t N>
  auto like(const std::array<T, N>& tree) {
    std::array<decltype(like(tree[0])), N> made;
    for (std::size_t i = 0; i != N; ++i) made[i] = like(tree[i]);
    return made;
  }
  auto like(const NamedResults auto& tree) { return like(tree.in_order()); }
  template <class T>
  auto like(const std::vector<T>& tree) {
    std::vector<decltype(like(tree[0]))> made;
    made.reserve(tree.size());
    for (const T& each : tree) made.push_back(like(each));
    return made;
  }

 private:
  Next next_;
};

/// The tree with these arrays as its leaves.
auto rebuilt(const Tree auto& tree, std::span<const Array> arrays) {
  return TreeBuilder<>(arrays).like(tree);
}

template <Tree T>
using Rebuilt = decltype(rebuilt(std::declval<const T&>(), {}));

}  // namespace corewise::detail
