#include "backends/blas/library.hpp"

#include <dlfcn.h>

#include <array>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/environment.hpp"
#include "core/text.hpp"
#include "platform/system.hpp"

namespace corewise::detail {
namespace {

std::string& offered_library() {
  static std::string& path = *new std::string;
  return path;
}

}  // namespace

void offer_blas(std::string path) { offered_library() = std::move(path); }

namespace blas {

Library::Library(std::string path) : path_(std::move(path)) {
  // Another BLAS in the program may have integers of another width, and must not answer this
  // one's calls to itself. Sanitizers refuse the remedy, so it is used only where it is needed.
  const int isolation =
      dlsym(RTLD_DEFAULT, "dgemm_") != nullptr ? platform::own_symbols_first() : 0;
  handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL | isolation);
  if (handle_ == nullptr) throw BackendError(dlerror());  // NOLINT(concurrency-mt-unsafe)

  const auto find_spelling = [&] {
    for (const std::string_view suffix : {accelerate_suffix, "_", "_64_", "", "_64", "64_", "__"}) {
      for (const std::string_view prefix : {"", "scipy_"}) {
        prefix_ = prefix;
        suffix_ = suffix;
        if (symbol("dgemm", suffix) != nullptr) return true;
      }
    }
    return false;
  };
  if (!find_spelling()) throw BackendError(text(path_, " is no BLAS: it has no dgemm"));

  // The name does not prove the width of its integers, so it is asked to write some. A library
  // with 32-bit ones leaves their upper halves as they are.
  std::array<std::int64_t, 3> version{-1, -1, -1};
  using Ilaver = void (*)(std::int64_t*, std::int64_t*, std::int64_t*);
  reinterpret_cast<Ilaver>(routine("ilaver"))(&version[0], &version[1], &version[2]);
  wide_integers_ = version[0] >= 0;
}

Library Library::find() {
  if (const std::string_view named = environment("COREWISE_BLAS"); !named.empty()) {
    try {
      Library library{std::string(named)};
      library.was_named_ = true;
      return library;
    } catch (const BackendError& error) {
      fail<BackendError>("COREWISE_BLAS", error.what());
    }
  }
  if (!offered_library().empty()) return Library(offered_library());

  const std::vector<std::string> names = platform::blas_libraries();
  std::string faults;
  for (const std::string& name : names) {
    try {
      return Library(name);
    } catch (const BackendError& error) {
      // The loader's message for a file that is not there starts with the name as it was given.
      if (!std::string_view(error.what()).starts_with(text(name, ':')))
        faults += text("; ", error.what());
    }
  }
  throw BackendError(text("none of ", join(names), " could be used", faults,
                          "; install corewise[blas] or OpenBLAS, or set COREWISE_BLAS"));
}

void* Library::symbol(std::string_view name, std::string_view suffix) const {
  return dlsym(handle_, text(prefix_, name, suffix).c_str());
}

void* Library::routine(std::string_view name) const {
  if (void* found = symbol(name, suffix_)) return found;
  throw BackendError(text(path_, " must have all of BLAS and LAPACK, but has no ", name));
}

void* Library::dependency(const char* name) const { return dlsym(handle_, name); }

void* Library::function(std::string_view name) const {
  return symbol(name, suffix_ == "_64_" ? "64_" : "");
}

}  // namespace blas
}  // namespace corewise::detail
