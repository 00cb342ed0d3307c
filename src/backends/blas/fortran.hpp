#pragma once

// Calling Fortran: every argument by address, and after them the length of each letter.
//
// An integer is always passed as 64 bits. On a little-endian machine a library with narrow ones
// reads and writes the lower half, so one build serves both.

#include <bit>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "backends/blas/library.hpp"
#include "backends/blas/threads.hpp"
#include "core/text.hpp"

namespace corewise::detail::blas {

static_assert(std::endian::native == std::endian::little);

class Routine {
 public:
  Routine(const Library& library, Threads& threads, std::string name)
      : name_(std::move(name)), address_(library.routine(name_)), threads_(threads) {}

  /// Pointers are passed as they are, and anything else by its address.
  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    static_assert((!std::is_same_v<Arguments, int> && ...), "integers must have 64 bits");
    const Threads::Turn turn(threads_);
    std::apply([&](auto... all) { reinterpret_cast<void (*)(decltype(all)...)>(address_)(all...); },
               std::tuple_cat(std::tuple{address_of(arguments)...}, length_of(arguments)...));
  }

  /// For LAPACK, whose last argument tells the outcome. False if the computation failed.
  bool succeeds(const auto&... arguments) const {
    std::int64_t info = 0;
    (*this)(arguments..., &info);
    const auto outcome = static_cast<std::int32_t>(info);
    if (outcome < 0) fail<BackendError>(name_, "the library refused argument ", -outcome);
    return outcome == 0;
  }

 private:
  template <class T>
  static const void* address_of(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  }

  template <class T>
  static auto length_of(const T& /*argument*/) {
    if constexpr (std::is_same_v<T, char>) {
      return std::tuple<std::size_t>{1};
    } else {
      return std::tuple{};
    }
  }

  std::string name_;
  void* address_;
  Threads& threads_;
};

}  // namespace corewise::detail::blas
