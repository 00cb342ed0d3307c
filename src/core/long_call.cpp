#include "core/long_call.hpp"

#include <atomic>
#include <chrono>
#include <utility>

namespace corewise::detail {
namespace {

std::atomic<const LongCallHooks*> installed_hooks = nullptr;
thread_local LongCall* current_call = nullptr;
// Not a member, so that a series of short launches is polled too.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is constinit
constinit thread_local std::chrono::steady_clock::time_point next_poll;

}  // namespace

void set_long_call_hooks(const LongCallHooks* hooks) { installed_hooks = hooks; }

LongCall::LongCall() : hooks_(installed_hooks), outer_(std::exchange(current_call, this)) {
  if (hooks_ != nullptr) token_ = hooks_->begin();
}

LongCall::~LongCall() {
  current_call = outer_;
  if (hooks_ != nullptr) hooks_->end(token_);
}

void LongCall::poll() {
  // One inside another had no lock to give up, and so has no token.
  LongCall* call = current_call;
  while (call != nullptr && call->token_ == nullptr && call->outer_ != nullptr) call = call->outer_;
  if (call == nullptr || call->hooks_ == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_poll) return;
  next_poll = now + poll_interval;
  call->hooks_->poll(call->token_);
}

}  // namespace corewise::detail
