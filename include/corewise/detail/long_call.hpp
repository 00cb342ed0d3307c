#pragma once

#include <corewise/detail/api.hpp>

namespace corewise::detail {

/// Lets a language binding give up its interpreter's lock during long work, and stop that work.
/// All three run on the calling thread.
struct LongCallHooks {
  /// Its result is handed to the other two.
  void* (*begin)();
  /// About ten times a second. What it throws ends the call, with the outputs partly written.
  void (*poll)(void* token);
  void (*end)(void* token);
};

/// For the whole process. `hooks` must outlive every call.
COREWISE_API void set_long_call_hooks(const LongCallHooks* hooks);

}  // namespace corewise::detail
