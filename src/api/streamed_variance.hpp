#pragma once

#include <corewise/reduction.hpp>
#include <string_view>

namespace corewise::detail {

/// The variance of an array on disk, in two passes and with no temporary of its size. Undefined for
/// any other array, and if the result is too large to keep in memory meanwhile.
Array streamed_variance(std::string_view function, const Array& x, const ReduceOptions& options,
                        double correction, bool leaves_out_nan);

}  // namespace corewise::detail
