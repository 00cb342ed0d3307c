#pragma once

// A few columns of each matrix, factored in one launch by one group of threads.

#include <cstdint>

#include "backends/gpu/runtime/launch.hpp"

namespace corewise::detail::gpu {

inline constexpr std::int64_t panel_width = 32;

/// The columns from `first` to `end`, which have had every update from those before them. Whole
/// rows of `a` are exchanged. A zero pivot spoils nothing, and a NaN is chosen.
void factor_lu_panel(const Array& a, const Array& pivots, std::int64_t first, std::int64_t end);

/// Likewise, with zeros above the diagonal. A failure leaves NaN on it.
void factor_cholesky_panel(const Array& a, std::int64_t first, std::int64_t end);

/// Overwrites all of `a` with R, where Q is I - V T Vᴴ. v and t start as zeros.
void factor_qr_panel(const Array& a, const Array& v, const Array& t);

}  // namespace corewise::detail::gpu
