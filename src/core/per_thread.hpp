#pragma once

#include <utility>

namespace corewise::detail {

/// This thread's own `T`. Unlike a plain thread_local it is safe to use from the destructor of a
/// static, which runs after the main thread's thread_locals are gone.
template <class T>
T& per_thread() {
  thread_local T* instance = nullptr;
  if (instance == nullptr) [[unlikely]] {
    struct Release {
      ~Release() { delete std::exchange(instance, nullptr); }
    };
    thread_local const Release at_thread_exit;
    instance = new T;
  }
  return *instance;
}

}  // namespace corewise::detail
