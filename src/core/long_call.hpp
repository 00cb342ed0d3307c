#pragma once

#include <chrono>
#include <corewise/detail/long_call.hpp>

namespace corewise::detail {

/// While it lives, this thread does long work that touches nothing of the caller's but elements.
class LongCall {
 public:
  static constexpr std::chrono::milliseconds poll_interval{100};

  LongCall();
  LongCall(const LongCall&) = delete;
  ~LongCall();

  /// Gives the hooks their chance to throw, if this thread is in a long call and it is time.
  static void poll();

 private:
  const LongCallHooks* hooks_;
  LongCall* outer_;
  void* token_ = nullptr;
};

}  // namespace corewise::detail
