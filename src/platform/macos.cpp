// This compiles and links, but has never run.

#include <crt_externs.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "platform/system.hpp"

extern "C" int __cxa_atexit(void (*function)(void*), void* argument, void* library);

namespace corewise::detail::platform {

int open_nameless(const std::string& /*folder*/, mode_t /*mode*/) {
  errno = ENOTSUP;
  return -1;
}

bool give_name(int /*descriptor*/, const std::string& /*path*/) {
  errno = ENOTSUP;
  return false;
}

bool duplicate(int from, int to) {
  return dup2(from, to) >= 0 && fcntl(to, F_SETFD, FD_CLOEXEC) == 0;
}

void punch_hole(int descriptor, std::int64_t offset, std::int64_t bytes) {
  constexpr std::int64_t block = 4096;  // It takes only whole ones.
  fpunchhole_t hole{};
  hole.fp_offset = (offset + block - 1) / block * block;
  hole.fp_length = ((offset + bytes) / block * block) - hole.fp_offset;
  if (hole.fp_length > 0) fcntl(descriptor, F_PUNCHHOLE, &hole);
}

bool flush_to_medium(int descriptor) {
  return fcntl(descriptor, F_FULLFSYNC) == 0 || fsync(descriptor) == 0;
}

bool try_lock_byte(int descriptor, std::int64_t offset) {
  struct flock byte{};
  byte.l_type = F_WRLCK;
  byte.l_start = offset;
  byte.l_len = 1;
  return fcntl(descriptor, F_SETLK, &byte) == 0 || errno != EAGAIN;
}

timespec modification_time(const struct stat& status) { return status.st_mtimespec; }
timespec change_time(const struct stat& status) { return status.st_ctimespec; }

std::int64_t usable_cores() { return std::thread::hardware_concurrency(); }

std::uint64_t thread_id() {
  std::uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return id;
}

std::span<const std::byte> thread_stack() {
  const std::size_t size = pthread_get_stacksize_np(pthread_self());
  return {static_cast<const std::byte*>(pthread_get_stackaddr_np(pthread_self())) - size, size};
}

bool is_known_to_be_forked() { return false; }

char** environment_variables() { return *_NSGetEnviron(); }

void call_at_exit(void (*function)(void*), void* argument) {
  __cxa_atexit(function, argument, nullptr);
}

void prefer_huge_pages(void* /*data*/, std::int64_t /*bytes*/) {}

LibraryImage::LibraryImage() : path(std::filesystem::temp_directory_path() / "corewise-XXXXXX") {
  descriptor = mkostemp(path.data(), O_CLOEXEC);
}

LibraryImage::~LibraryImage() {
  if (descriptor < 0) return;
  unlink(path.c_str());
  close(descriptor);
}

std::vector<std::string> library_flags() { return {"-shared"}; }

int own_symbols_first() { return 0; }  // Libraries are bound so here in any case.

std::vector<std::string> blas_libraries() {
  return {"/System/Library/Frameworks/Accelerate.framework/Accelerate", "libopenblas.dylib"};
}

std::vector<std::string> opencl_libraries() {
  return {"/System/Library/Frameworks/OpenCL.framework/OpenCL"};
}

std::vector<std::string> clblast_libraries() { return {"libclblast.1.dylib"}; }

}  // namespace corewise::detail::platform
