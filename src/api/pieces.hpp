#pragma once

// For compositions of many steps that only add up what they find. On disk each step would be a pass
// over the files, so they work on one piece after another.

#include <corewise/array.hpp>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "api/box.hpp"

namespace corewise::detail {

/// Whether the pieces of `x` are copies in another memory, so that going by pieces saves reading.
bool is_streamed(const Array& x);

/// Calls `use` on boxes that cover the first array, with that part of each. The others have as many
/// dimensions, and may be broadcast. On a GPU and in a trace the one box is the whole.
void for_each_piece(std::string_view function, const std::vector<Array>& arrays,
                    const std::function<void(const Box&, const std::vector<Array>&)>& use);

/// For a search of a long array in row-major order, which may end early: the first of ever longer
/// slices of the flattened array for which `finds` holds, or else the last. Nothing where looking
/// at the answer would cost more than it saves.
std::optional<Slice> first_piece_where(const Array& x,
                                       const std::function<bool(const Array&)>& finds);

}  // namespace corewise::detail
