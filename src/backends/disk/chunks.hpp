#pragma once

// Zarr and HDF5 store an array in chunks, each of which can only be read whole.

#include <cstddef>
#include <cstdint>

#include "api/array_call.hpp"

namespace corewise::detail::disk {

/// The most positions along the axis that a chunk of some operand holds.
std::int64_t chunk_along(const Arrays& operands, std::size_t axis);

/// The engine merges axes that follow each other in memory, and tiles of a merged one would cut
/// through chunks. This parts them again: those of the loop, and with `cores` those of the core
/// that the inputs share. It says whether that core has gained any.
bool part_chunked_axes(ArrayCall& call, bool cores);

}  // namespace corewise::detail::disk
