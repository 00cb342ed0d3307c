#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "platform/cpu_quota.hpp"
#include "platform/system.hpp"

namespace corewise::detail::platform {

int open_nameless(const std::string& folder, mode_t mode) {
  if (access("/proc/self/fd", X_OK) != 0) return -1;  // It could not be given a name later.
  return open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

bool give_name(int descriptor, const std::string& path) {
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool duplicate(int from, int to) { return dup3(from, to, O_CLOEXEC) >= 0; }

void punch_hole(int descriptor, std::int64_t offset, std::int64_t bytes) {
  fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}

bool flush_to_medium(int descriptor) { return fsync(descriptor) == 0; }

bool try_lock_byte(int descriptor, std::int64_t offset) {
  struct flock byte{};
  byte.l_type = F_WRLCK;
  byte.l_start = offset;
  byte.l_len = 1;
  return fcntl(descriptor, F_OFD_SETLK, &byte) == 0 || errno != EAGAIN;
}

timespec modification_time(const struct stat& status) { return status.st_mtim; }
timespec change_time(const struct stat& status) { return status.st_ctim; }

std::int64_t usable_cores() {
  std::int64_t cores = std::thread::hardware_concurrency();
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    cores = CPU_COUNT(&allowed);
  return std::min(cores, cpu_quota().value_or(cores));
}

// The C library has had `gettid` only since 2.30.
std::uint64_t thread_id() { return syscall(SYS_gettid); }

std::span<const std::byte> thread_stack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {static_cast<const std::byte*>(lowest), size};
}

bool is_known_to_be_forked() {
  // The flags are the seventh field after the program's name, which is in parentheses.
  constexpr unsigned forked_without_exec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

char** environment_variables() { return environ; }

void call_at_exit(void (*function)(void*), void* argument) {
  abi::__cxa_atexit(function, argument, nullptr);
}

void prefer_huge_pages(void* data, std::int64_t bytes) { madvise(data, bytes, MADV_HUGEPAGE); }

/// In memory, so that it works where the file systems forbid executing.
LibraryImage::LibraryImage()
    : descriptor(memfd_create("corewise kernel", MFD_CLOEXEC)), path("/proc/self/fd/") {
  // dlopen gives back the library that it last loaded from the same path, and descriptors are
  // reused. So each path is made unique by a serial number in binary, with "/" for 0 and "./" for
  // 1, neither of which changes the file that it names.
  static std::atomic<std::uint64_t> serial = 0;
  for (std::uint64_t bits = ++serial; bits != 0; bits /= 2) path += bits % 2 == 1 ? "./" : "/";
  path += std::to_string(descriptor);
}

LibraryImage::~LibraryImage() { close(descriptor); }

std::vector<std::string> library_flags() { return {"-shared", "-nostdlib", "-fPIC"}; }

int own_symbols_first() {
#ifdef RTLD_DEEPBIND
  return RTLD_DEEPBIND;
#else
  return 0;
#endif
}

std::vector<std::string> blas_libraries() {
  return {"libopenblas.so.0",   "libmkl_rt.so.3", "libmkl_rt.so.2", "libflexiblas.so.3",
          "libopenblas64.so.0", "libopenblas.so", "liblapack.so.3"};
}

std::vector<std::string> opencl_libraries() { return {"libOpenCL.so.1"}; }
std::vector<std::string> clblast_libraries() { return {"libclblast.so.1"}; }

}  // namespace corewise::detail::platform
