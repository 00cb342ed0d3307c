#pragma once

// Lets a language binding say which line of the user's code is being traced, for messages.

#include <corewise/detail/api.hpp>
#include <functional>
#include <string>

namespace corewise::detail {

/// Gives the user's line that is running now, as "filter.py:31", or nothing.
using LineFinder = std::function<std::string()>;
/// Called as a trace begins. Its result is used on the same thread, until that trace ends.
using LineHook = LineFinder (*)();

/// For the whole process, before anything is traced.
COREWISE_API void set_line_hook(LineHook hook);

}  // namespace corewise::detail
