#pragma once

// What the analytic functions of a matrix share.

#include <corewise/array.hpp>
#include <cstdint>
#include <string_view>

#include "bodies/bodies.hpp"

namespace corewise::detail::bodies {

/// What the steps of a function are traced for.
enum class Use : std::uint8_t {
  value,       ///< They may fail, and take any short cut.
  derivative,  ///< They must hold for all matrices near this one.
};

/// A gufunc of one square matrix that is not empty. Both modes of its derivative are the forward
/// mode of its steps, since that of an analytic function commutes with transposing.
Operation matrix_function(std::string_view name, std::string_view summary,
                          Array (*steps)(const Array& a, Use use));

/// The result, unless the item fails because `holds` is false. The cause completes "the matrix is".
Array required(const Array& holds, std::string_view cause, const Array& result);

/// The 1-norm, counting |re| + |im|. It has no derivative.
Array column_norm(const Array& a);

Operation exponential_row();
Operation logarithm_row();
Operation square_root_row();

}  // namespace corewise::detail::bodies
