#pragma once

#include <corewise/array.hpp>
#include <optional>
#include <vector>

namespace corewise {

// Views, which share the elements of `x`.

COREWISE_API Array permute_dims(const Array& x, const Dims& axes);
COREWISE_API Array matrix_transpose(const Array& x);
COREWISE_API Array moveaxis(const Array& x, std::int64_t source, std::int64_t destination);
COREWISE_API Array expand_dims(const Array& x, std::int64_t axis);
COREWISE_API Array squeeze(const Array& x, const Dims& axes);
/// Read-only, since several of its elements may be one.
COREWISE_API Array broadcast_to(const Array& x, const Dims& shape);

/// A view if the strides allow one, else a copy. One extent may be -1.
COREWISE_API Array reshape(const Array& x, const Dims& shape);

// New elements.

COREWISE_API Array astype(const Array& x, DType dtype);
COREWISE_API Array concat(const std::vector<Array>& arrays, std::int64_t axis = 0);
COREWISE_API Array stack(const std::vector<Array>& arrays, std::int64_t axis = 0);

/// Replaces `axis` by the dimensions of `indices`; without one, indexes the flattened array.
/// Negative indices count from the end. Throws IndexError for one out of range.
COREWISE_API Array take(const Array& x, const Array& indices,
                        std::optional<std::int64_t> axis = {});

/// Writes `source`, broadcast and cast, into `destination`. They may overlap.
COREWISE_API void copyto(const Array& destination, const Input& source,
                         Casting casting = Casting::same_kind);

}  // namespace corewise
