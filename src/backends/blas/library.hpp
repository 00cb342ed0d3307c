#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace corewise::detail::blas {

/// A shared library with the Fortran interface of BLAS and LAPACK, however it spells the names.
/// Once opened it stays loaded.
class Library {
 public:
  /// The one that COREWISE_BLAS names, else the one that was offered, else the system's. Throws
  /// BackendError, which says what was tried.
  static Library find();

  /// A routine by its plain name, such as "dgemm". Throws BackendError if there is none.
  void* routine(std::string_view name) const;
  /// One of the vendor's own C functions. Null if there is none.
  void* function(std::string_view name) const;
  /// A function of a library that this one links to, by its exact name. Null if there is none.
  void* dependency(const char* name) const;

  const std::string& path() const { return path_; }
  bool has_wide_integers() const { return wide_integers_; }
  bool is_accelerate() const { return suffix_ == accelerate_suffix; }
  /// Whether the user asked for this very one.
  bool was_named() const { return was_named_; }

 private:
  /// Its plain names are those of a LAPACK from 2009.
  static constexpr const char* accelerate_suffix = "$NEWLAPACK";

  explicit Library(std::string path);
  void* symbol(std::string_view name, std::string_view suffix) const;

  std::string path_;
  void* handle_ = nullptr;
  std::string_view prefix_;
  std::string_view suffix_;
  bool wide_integers_ = false;
  bool was_named_ = false;
};

}  // namespace corewise::detail::blas
