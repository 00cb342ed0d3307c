#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace corewise {

// Sums of products, each lowered to `matmul` or `vecdot`. Only `vdot` conjugates.

/// Over the last axis of `a` and the last but one, or only, axis of `b`. A number just multiplies.
COREWISE_API Array dot(const Array& a, const Array& b);
/// Over the last axis of each. A number just multiplies.
COREWISE_API Array inner(const Array& a, const Array& b);
/// The dot product of the flattened arrays, conjugating the first.
COREWISE_API Array vdot(const Array& a, const Array& b);
/// Of the flattened arrays.
COREWISE_API Array outer(const Array& a, const Array& b);
/// The Kronecker product: a block `a[i, j, ...] * b` for each element of `a`.
COREWISE_API Array kron(const Array& a, const Array& b);
/// Of the vectors along `axis`. One of length 2 lies in the plane, and of two such only the third
/// component is given.
COREWISE_API Array cross(const Array& a, const Array& b, std::int64_t axis = -1);

/// Over the last `count` axes of `a` and the first of `b`, or over the listed pairs.
COREWISE_API Array tensordot(const Array& a, const Array& b, std::int64_t count = 2);
COREWISE_API Array tensordot(const Array& a, const Array& b, const Dims& a_axes,
                             const Dims& b_axes);

/// NumPy's notation: `einsum("...ij,...j->...i", {a, b})`. Operands are contracted in pairs, each
/// time the pair that shrinks the data most. The result is never a view.
COREWISE_API Array einsum(std::string_view subscripts, const std::vector<Array>& operands,
                          std::optional<DType> dtype = {});

/// The sum of `diagonal(x, offset, axis1, axis2)`.
COREWISE_API Array trace(const Array& x, std::int64_t offset = 0, std::int64_t axis1 = 0,
                         std::int64_t axis2 = 1, std::optional<DType> dtype = {});

}  // namespace corewise
