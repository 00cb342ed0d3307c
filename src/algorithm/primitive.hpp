#pragma once

#include <string_view>

namespace corewise::detail {

/// Switches that select among the forms of one primitive.
struct Variant {
  bool upper = false;      ///< Use the upper triangle; search for the upper bound.
  bool conjugate = false;  ///< Conjugate the first input.
};

/// What to compute, in the words that all back ends share.
struct Primitive {
  std::string_view name;           ///< "map", "reduce", "matmul", "solve", ...
  std::string_view function = {};  ///< What a map or a reduce applies: "add", "sqrt", ...
  Variant variant = {};
};

}  // namespace corewise::detail
