#pragma once

// A long Fourier transform as a composition of shorter ones, for a back end that cannot take it
// whole.

#include <corewise/array.hpp>
#include <corewise/primitive.hpp>
#include <cstdint>

namespace corewise::detail {

/// Writes what the primitive "fft" would, for operands in the dtypes to compute in, with the core
/// last. The steps are transforms of factors of the length, or of a longer one with small factors.
void transform_in_steps(const Array& in, const Array& out, extension::Variant variant);

/// The terms of a real signal of length n, with zero for the imaginary parts that do not count.
Array with_real_ends(const Array& half_spectrum, std::int64_t n);

}  // namespace corewise::detail
