#pragma once

// Sharing memory on an NVIDIA GPU with other code, without a copy. Corewise works in the legacy
// default stream of the device's primary context. As between any two libraries, memory that is
// freed while another stream still uses it is the caller's to wait for.

#include <corewise/array.hpp>
#include <corewise/creation.hpp>

namespace corewise::cuda {

/// A `cudaStream_t`.
using Stream = void*;

/// The address of the first element, to which `strides()` apply. What is put into `consumer` from
/// now on runs after all of our work so far. Throws ValueError for an array that is not on cuda.
COREWISE_API void* lend(const Array& x, Stream consumer = nullptr);

/// As `wrap`, for memory on a GPU. The array is on the device that holds it, and our work from now
/// on runs after all that `producer` holds.
COREWISE_API Array borrow(void* data, DType dtype, bool writeable, const Dims& shape,
                          const WrapOptions& options = {}, Stream producer = nullptr);

}  // namespace corewise::cuda
