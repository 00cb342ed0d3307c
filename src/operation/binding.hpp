#pragma once

#include <corewise/gufunc.hpp>
#include <span>

#include "operation/operation.hpp"

namespace corewise::detail {

/// How one operand's axes divide into loop and core.
struct Bound {
  Dims shape;           ///< For an output to allocate, the shape it will have.
  Dims loop_axes = {};  ///< Ascending.
  Dims core_axes =
      {};  ///< In the signature's order, without absent ones; or those `keepdims` adds.
};

/// The signature matched with the shapes of one call.
struct ShapeBinding {
  SmallVector<Bound, 4> operands;
  Dims loop_shape;
  Dims sizes;                   ///< Of each dimension of the signature; 1 for an absent one.
  SmallVector<char, 8> absent;  ///< Optional dimensions that this call does without.
};

/// Applies NumPy's rules for optional dimensions, `axes`, `axis`, `keepdims` and broadcasting.
/// `arrays` has an entry for each operand: null for a number, or for an output to allocate.
ShapeBinding bind_shapes(const Operation& operation, std::span<const ArrayState* const> arrays,
                         const Options& options);

/// Only `absent`, and the `sizes` that the arrays give.
ShapeBinding bind_cores(const Operation& operation, std::span<const ArrayState* const> arrays,
                        const Options& options);

}  // namespace corewise::detail
