#pragma once

#include <corewise/array.hpp>
#include <corewise/axes.hpp>
#include <string_view>

namespace corewise::detail {

/// A view with the shape of `x`, of weights that have that shape or just the listed axes.
Array spread_weights(std::string_view function, const Array& x, const Array& weights,
                     const Axes& axis);

}  // namespace corewise::detail
