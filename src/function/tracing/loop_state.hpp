#pragma once

// What fori_loop, while_loop and scan do with their state, in a trace or outside one.

#include <corewise/control.hpp>
#include <string_view>

namespace corewise::detail::function {

/// Where the first array among them lies.
Device device_among(const Inputs& inputs);

/// Copies that only the loop sees. In a trace they are traced.
Arrays starting_state(const Inputs& initial);

/// The same elements for a body to change in place: copies, unless nothing else sees them.
Arrays unshared(Arrays state);

/// What a body returned for `state`, in its shapes and dtypes. With `wraps`, it may return any
/// integers for integers.
Arrays conformed(std::string_view function, const Inputs& returned, const Arrays& state,
                 bool wraps = false);

}  // namespace corewise::detail::function
