#pragma once

// Other programs can change a file in which an array lies. These notice when that matters, and
// throw ValueError.

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/file.hpp"

namespace corewise::detail::disk {

/// For `open`. The elements may change, but they must stay those of one array, at one path.
class OpenedFile {
 public:
  /// The data lie from `start` to `end`.
  OpenedFile(const File& file, const std::string& path, std::int64_t start, std::int64_t end);

  void check_layout(const File& file) const;
  /// Throws unless the path still leads to this file, so that what was written can be found.
  void check_path(const File& file) const;

 private:
  std::string path_;
  std::string header_;
  std::int64_t end_;
};

/// For an array that keeps its elements in a file of the user's, no byte of which may change. Times
/// show when one might have, and a checksum then decides.
class BorrowedFile {
 public:
  /// Reads the whole file. Messages begin with `context`.
  BorrowedFile(const File& file, std::string context);

  void check(const File& file);
  /// After we have given the file a name, which alters its times.
  void note_naming(const File& file);

 private:
  std::string context_;
  File::Stamp stamp_;  ///< At which it last had the checksum. Guarded by `brief_mutex`.
  std::size_t checksum_;
};

}  // namespace corewise::detail::disk
