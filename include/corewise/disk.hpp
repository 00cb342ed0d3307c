#pragma once

// Arrays larger than memory. They lie in files, and are computed a tile at a time within a budget.

#include <corewise/backends.hpp>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace corewise {

/// All of Corewise, making its arrays on disk.
namespace disk {
using namespace corewise;  // NOLINT(google-build-using-namespace): the alias offers every name
#define COREWISE_HOME backend("disk")
#include <corewise/detail/creation.inc>

enum class Mode : std::uint8_t { read, update };

/// A `.npy` file as an array, without reading its data. With `Mode::update`, writing to the array
/// changes the file. Refuses what `load` does.
COREWISE_API Array open(const std::string& path, Mode mode = Mode::read);

/// Waits until all that was written to an opened file is on the medium. Throws OSError if it is
/// not, and ValueError if the file has been replaced.
COREWISE_API void flush(const Array& x);

/// The bytes of memory that all work on disk arrays shares. The default is `COREWISE_MEMORY_LIMIT`,
/// else 1 GiB.
COREWISE_API void set_memory_limit(std::int64_t bytes);
COREWISE_API std::int64_t get_memory_limit();

/// Where large results go. The default is `COREWISE_SCRATCH_DIR`, else `TMPDIR`, else /var/tmp.
COREWISE_API void set_scratch_folder(const std::string& path);
COREWISE_API std::string get_scratch_folder();

/// The back end that computes the tiles. The default is blas if it is found, else native.
COREWISE_API void set_tile_device(Device device);
COREWISE_API Device get_tile_device();

struct Progress {
  std::string_view name;  ///< Of the operation.
  double done;            ///< From 0 to 1.
  bool ended;             ///< This is the last report, whether the work is complete or has failed.
};

/// `report` is called on the computing thread after each tile of work that has several. What it
/// throws stops the work. An empty function turns reports off.
COREWISE_API void set_progress(std::function<void(const Progress&)> report);

}  // namespace disk

namespace detail {
/// Copies a box of some sliceable array to or from `host`, which has the box's shape. Slices have
/// both ends and a positive step. It may be called on another thread.
using BoxAccess = std::function<void(std::span<const Slice> box, const Array& host, bool writing)>;
/// `identity` is equal for handles on the same elements, and for no others. Empty if unknown.
/// `chunks` is the shape of the pieces in which it is stored, if it has such.
COREWISE_API Array open_sliceable(const Dims& shape, DType dtype, corewise::disk::Mode mode,
                                  BoxAccess access, std::string identity = {},
                                  const Dims& chunks = {});
}  // namespace detail

}  // namespace corewise
