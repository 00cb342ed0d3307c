#pragma once

#include <corewise/scalar.hpp>
#include <initializer_list>
#include <optional>
#include <vector>

namespace corewise::detail {

/// A number, or a braced list of such things: the literal in `array({{1, 2}, {3, 4}})`.
struct Nested {
  template <Element T>
  Nested(T value) : number(value) {}
  Nested(std::initializer_list<Nested> list) : entries(list) {}

  std::optional<Scalar> number;
  std::vector<Nested> entries;
};

}  // namespace corewise::detail
