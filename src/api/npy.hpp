#pragma once

// What `load` and `save` ask of a memory that keeps its arrays in files.

#include <corewise/array.hpp>
#include <corewise/extension.hpp>
#include <cstdint>
#include <memory>

#include "core/file.hpp"
#include "core/npy_header.hpp"

namespace corewise::detail {

/// Its arrays may be too large to pass through host memory. A process has at most one, for good.
class FileMemory : public Memory {
 public:
  FileMemory();

  /// Null if the back end has another kind of memory.
  static const FileMemory* of(const Backend& backend);

  /// An array whose elements stay in this `.npy` file until it is changed. Undefined, with nothing
  /// read, if the file is so small that it is better copied.
  virtual Array load_in_place(const std::shared_ptr<InputFile>& file) const = 0;

  /// Commits `file` as a name for the one that holds x already. False if that cannot be done.
  virtual bool save_by_naming(ReplacingFile& file, const NpyHeader& header,
                              const Array& x) const = 0;

  /// Writes the elements of x, in the header's order, from the offset `start`.
  virtual void write_elements(const std::shared_ptr<const File>& file, std::int64_t start,
                              const NpyHeader& header, const Array& x) const = 0;
};

}  // namespace corewise::detail
