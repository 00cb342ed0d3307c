#pragma once

// Random numbers for a device without float64. They come from the 53 bits that make each float64
// fraction elsewhere, kept as a uint64, so a seed gives the same numbers within rounding.

#include <corewise/array.hpp>

#include "api/draws.hpp"

namespace corewise::detail {

/// The leading bits of each `random_fraction`.
Array leading_bits(const Blocks& blocks, int bits = 53);
/// The bits of both fractions of each `random_pair`, along a new last axis.
Array pair_bits(const Blocks& blocks);

/// 1 - u, for the fraction u with these bits.
Array float32_complement(const Array& bits);
/// log(1 - u), precise in both tails.
Array float32_log_complement(const Array& bits);
/// Two normal numbers for each pair along the last axis.
Array float32_normals(const Array& bits);

/// Box and Muller's transform of each pair (u, v), in place. `radius` starts as log(1 - u).
Array box_muller(const Array& pairs, const Array& radius);

}  // namespace corewise::detail
