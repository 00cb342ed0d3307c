#pragma once

// All that differs between operating systems. The rest of the library keeps to POSIX. Each system
// has a source file here, and the build takes one.

#include <sys/stat.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <span>
#include <string>
#include <vector>

namespace corewise::detail::platform {

// Files. Those that fail set errno.

/// A new file in the folder, which has no name until `give_name`. Negative if the system or the
/// file system has no such files.
int open_nameless(const std::string& folder, mode_t mode);
bool give_name(int descriptor, const std::string& path);
/// As `dup2`, with `to` closed on exec.
bool duplicate(int from, int to);
/// Frees the room of those bytes, as far as the file system can.
void punch_hole(int descriptor, std::int64_t offset, std::int64_t bytes);
/// Waits until the file is on the medium, and not only in the drive's cache.
bool flush_to_medium(int descriptor);
/// Takes a lock on one byte until the descriptor is closed. False only if someone else holds it.
bool try_lock_byte(int descriptor, std::int64_t offset);
timespec modification_time(const struct stat& status);
timespec change_time(const struct stat& status);

// Processes, threads and memory.

/// Those that the affinity mask and a container's quota allow.
std::int64_t usable_cores();
/// Unique among the running threads of all processes.
std::uint64_t thread_id();
/// The whole of this thread's stack. Empty if that is not known.
std::span<const std::byte> thread_stack();
/// Whether the system says that this process came from a fork with no exec since.
bool is_known_to_be_forked();
char** environment_variables();
/// As `std::atexit`, with an argument.
void call_at_exit(void (*function)(void*), void* argument);
void prefer_huge_pages(void* data, std::int64_t bytes);

// Shared libraries.

/// A file to write a library to, and a path by which `dlopen` finds it and takes it for no other.
class LibraryImage {
 public:
  LibraryImage();
  LibraryImage(const LibraryImage&) = delete;
  LibraryImage& operator=(const LibraryImage&) = delete;
  ~LibraryImage();

  int descriptor = -1;  ///< Negative if there is no file.
  std::string path;
};

/// What makes a C compiler link a library that needs no other.
std::vector<std::string> library_flags();
/// The flag of `dlopen` that binds a library's calls to its own functions, whatever else is loaded.
int own_symbols_first();
/// The usual names of each, in order of preference.
std::vector<std::string> blas_libraries();
std::vector<std::string> opencl_libraries();
std::vector<std::string> clblast_libraries();

}  // namespace corewise::detail::platform
