#pragma once

#include <corewise/array.hpp>

namespace corewise::detail {

/// A block of positions.
struct Box {
  Dims start;
  Dims shape;

  /// The part of `x` whose first axes lie in the box. Those along which it is broadcast, with
  /// extent 1, stay as they are.
  Array cut(const Array& x) const;
};

}  // namespace corewise::detail
