#include "core/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <corewise/errors.hpp>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include "core/counters.hpp"
#include "core/long_call.hpp"
#include "core/text.hpp"
#include "platform/system.hpp"

namespace corewise::detail {
namespace {

namespace fs = std::filesystem;

/// Between two transfers the call can be interrupted.
constexpr std::int64_t longest_transfer = 16 << 20;

/// Where a chain of symbolic links ends, whether or not a file is there yet.
fs::path followed(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

std::string temporary_beside(const std::string& path) {
  static std::atomic<std::int64_t> serial = 0;
  return fs::path(path).replace_filename(text(".corewise-", getpid(), '-', ++serial, ".tmp"));
}

}  // namespace

File::File(const std::string& function, const std::string& path)
    : context_(function + ": " + path) {
  if (path.find('\0') != std::string::npos)
    fail<ValueError>(function, "a path cannot hold a null character");
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::check(bool succeeded, const char* attempt) const {
  if (succeeded) return;
  const int code = errno;
  throw OSError(text(context_, ": cannot ", attempt, ": ", std::generic_category().message(code)),
                code);
}

File::Stamp File::stamp() const {
  struct stat status{};
  check(fstat(descriptor_, &status) == 0, "read");
  const auto in_nanoseconds = [](timespec time) {
    return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  };
  return {status.st_size, in_nanoseconds(platform::modification_time(status)),
          in_nanoseconds(platform::change_time(status))};
}

std::string File::identity() const {
  struct stat status{};
  check(fstat(descriptor_, &status) == 0, "read");
  return text("file ", status.st_dev, ' ', status.st_ino);
}

bool File::is_gone_from(const std::string& path) const {
  struct stat own{};
  struct stat named{};
  check(fstat(descriptor_, &own) == 0, "read");
  if (stat(path.c_str(), &named) != 0) return own.st_nlink == 0;  // Or else it has only moved.
  return named.st_dev != own.st_dev || named.st_ino != own.st_ino;
}

void File::read_at(std::int64_t offset, void* to, std::int64_t bytes) const {
  inspect_at(offset, to, bytes);
  totals.bytes_read += bytes;
}

void File::inspect_at(std::int64_t offset, void* to, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    if (done != 0) LongCall::poll();
    const ssize_t got = pread(descriptor_, static_cast<char*>(to) + done,
                              std::min(bytes - done, longest_transfer), offset + done);
    check(got >= 0 || errno == EINTR, "read");
    if (got == 0) fail<ValueError>(context(), "the file shrank while it was open");
    done += std::max<ssize_t>(got, 0);
  }
}

void File::write_at(std::int64_t offset, const void* from, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    if (done != 0) LongCall::poll();
    const ssize_t put = pwrite(descriptor_, static_cast<const char*>(from) + done,
                               std::min(bytes - done, longest_transfer), offset + done);
    check(put >= 0 || errno == EINTR, "write");
    done += std::max<ssize_t>(put, 0);
  }
  totals.bytes_written += bytes;
}

void File::resize(std::int64_t bytes) const { check(ftruncate(descriptor_, bytes) == 0, "write"); }

void File::sync() const {
  const LongCall long_call;
  check(platform::flush_to_medium(descriptor_), "write");
}

InputFile::InputFile(const std::string& function, const std::string& path, bool writable)
    : File(function, path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  descriptor_ = ::open(path.c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
  struct stat status{};
  check(descriptor_ >= 0 && fstat(descriptor_, &status) == 0, "open");
  errno = EISDIR;
  check(!S_ISDIR(status.st_mode), "open");
  if (!S_ISREG(status.st_mode))
    fail<ValueError>(context(), "wants a regular file, got a pipe or device");
  size_ = status.st_size;
}

void InputFile::read(void* to, std::int64_t bytes) {
  const LongCall long_call;
  read_at(position_, to, bytes);
  position_ += bytes;
}

ScratchFile::ScratchFile(const std::string& folder) : File("disk", "a scratch file in " + folder) {
  descriptor_ = platform::open_nameless(folder, 0600);
  if (descriptor_ >= 0) return;
  std::string path = folder + "/.corewise-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  check(descriptor_ >= 0 && unlink(path.c_str()) == 0, "create");
}

void ScratchFile::discard(std::int64_t offset, std::int64_t bytes) const {
  platform::punch_hole(descriptor_, offset, bytes);
}

ReplacingFile::ReplacingFile(const std::string& function, const std::string& path)
    : File(function, path), target_(followed(path)) {
  struct stat old{};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  check(replaces || errno == ENOENT, "create");
  if (replaces) {
    errno = S_ISDIR(old.st_mode) ? EISDIR : EINVAL;
    check(S_ISREG(old.st_mode), "replace");
    // Renaming needs no right to the file itself, but a protected file should stay protected.
    check(access(target_.c_str(), W_OK) == 0, "replace");
  }
  const mode_t mode = replaces ? 0600 : 0666;
  descriptor_ = platform::open_nameless(fs::path(target_).replace_filename("."), mode);
  while (descriptor_ < 0) {
    const std::string name = temporary_beside(target_);
    descriptor_ = ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    check(descriptor_ >= 0 || errno == EEXIST, "create");
    if (descriptor_ >= 0) temporary_ = name;
  }
  // As far as we are allowed to, and the file system knows of owners and modes.
  if (replaces) {
    [[maybe_unused]] const int refused = fchown(descriptor_, old.st_uid, old.st_gid);
    fchmod(descriptor_, old.st_mode & 0777U);
  }
}

ReplacingFile::~ReplacingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool ReplacingFile::take_name(int descriptor) {
  do {
    const std::string name = temporary_beside(target_);
    if (platform::give_name(descriptor, name)) {
      temporary_ = name;
      return true;
    }
  } while (errno == EEXIST);
  return false;
}

bool ReplacingFile::may_become(const File& other) const {
  struct stat own{};
  struct stat others{};
  return temporary_.empty() && fstat(descriptor_, &own) == 0 &&
         fstat(other.descriptor_, &others) == 0 && own.st_dev == others.st_dev;
}

bool ReplacingFile::become(const File& other) {
  other.sync();  // Before it has a name, which a kill would leave behind.
  if (!take_name(other.descriptor_)) return false;
  struct stat own{};
  check(fstat(descriptor_, &own) == 0 && platform::duplicate(other.descriptor_, descriptor_),
        "create");
  [[maybe_unused]] const int refused = fchown(descriptor_, own.st_uid, own.st_gid);
  fchmod(descriptor_, own.st_mode & 0777U);
  return true;
}

void ReplacingFile::commit() {
  const LongCall long_call;
  sync();
  check(!temporary_.empty() || take_name(descriptor_), "create");
  check(::close(std::exchange(descriptor_, -1)) == 0, "write");
  check(rename(temporary_.c_str(), target_.c_str()) == 0, "replace");
  temporary_.clear();
  // Makes the new name last through a power cut, where the folder can be synced at all.
  descriptor_ = ::open(fs::path(target_).replace_filename(".").c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0) fsync(descriptor_);
}

}  // namespace corewise::detail
