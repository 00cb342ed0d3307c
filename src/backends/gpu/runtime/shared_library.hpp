#pragma once

#include <dlfcn.h>

#include <corewise/errors.hpp>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace corewise::detail::gpu {

/// A vendor's library, which stays open.
class SharedLibrary {
 public:
  /// Opens the first that there is, or throws with the remedy.
  SharedLibrary(const std::vector<std::string>& paths, std::string_view remedy) {
    for (const std::string& path : paths) {
      path_ = path;
      handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
    }
    throw BackendError(text("cannot open ", join(paths), "; ", remedy));
  }

  template <class Function>
  void find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, name));
    if (function == nullptr) throw BackendError(text(path_, " has no ", name));
  }

 private:
  std::string path_;
  void* handle_ = nullptr;
};

/// A library that the back end can do without, opened when it is first wanted.
template <class Library>
class OptionalLibrary {
 public:
  /// Null if `open` has thrown.
  Library* get(const auto& open) {
    std::call_once(tried_, [&] {
      try {
        library_.emplace(open());
      } catch (const BackendError& error) {
        reason_ = error.what();
      }
    });
    return library_ ? &*library_ : nullptr;
  }

  const std::string& reason() const { return reason_; }

 private:
  std::once_flag tried_;
  std::optional<Library> library_;
  std::string reason_;
};

}  // namespace corewise::detail::gpu

// Each driver lists what it uses of its vendor's interface, as X(our name, theirs, value) and
// X(our name, theirs, result, parameters...). These are the X that declare and find it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREWISE_CONSTANT(ours, theirs, value) inline constexpr std::int64_t ours = value;
#define COREWISE_POINTER(ours, theirs, Result, ...) Result (*ours)(__VA_ARGS__);
#define COREWISE_FIND(ours, theirs, ...) library.find(functions.ours, #theirs);
// NOLINTEND(bugprone-macro-parentheses)
