#include "core/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <corewise/errors.hpp>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/counters.hpp"
#include "core/long_call.hpp"
#include "core/text.hpp"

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

InputFile::InputFile(const std::string& function, const std::string& path) : File(function, path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status{};
  check(descriptor_ >= 0 && fstat(descriptor_, &status) == 0, "open");
  errno = EISDIR;
  check(!S_ISDIR(status.st_mode), "open");
  if (!S_ISREG(status.st_mode))
    fail<ValueError>(context(), "wants a regular file, got a pipe or device");
  remaining_ = status.st_size;
}

void InputFile::read(void* to, std::int64_t bytes) {
  const LongCall long_call;
  for (std::int64_t done = 0; done < bytes; LongCall::poll()) {
    const ssize_t got = ::read(descriptor_, static_cast<char*>(to) + done,
                               std::min(bytes - done, longest_transfer));
    check(got >= 0 || errno == EINTR, "read");
    if (got == 0) fail<ValueError>(context(), "the file shrank while it was being read");
    done += std::max<ssize_t>(got, 0);
  }
  remaining_ -= bytes;
  totals.bytes_read += bytes;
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
  static std::atomic<std::int64_t> serial = 0;
  do {
    temporary_ =
        fs::path(target_).replace_filename(text(".corewise-", getpid(), '-', ++serial, ".tmp"));
    descriptor_ =
        ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  check(descriptor_ >= 0, "create");
  // As far as we are allowed to, and the file system knows of owners and modes.
  if (replaces) {
    [[maybe_unused]] const int refused = fchown(descriptor_, old.st_uid, old.st_gid);
    fchmod(descriptor_, old.st_mode & 0777U);
  }
}

ReplacingFile::~ReplacingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void ReplacingFile::write(const void* from, std::int64_t bytes) {
  const LongCall long_call;
  for (std::int64_t done = 0; done < bytes; LongCall::poll()) {
    const ssize_t put = ::write(descriptor_, static_cast<const char*>(from) + done,
                                std::min(bytes - done, longest_transfer));
    check(put >= 0 || errno == EINTR, "write");
    done += std::max<ssize_t>(put, 0);
  }
  totals.bytes_written += bytes;
}

void ReplacingFile::commit() {
  const LongCall long_call;
  check(fsync(descriptor_) == 0, "write");
  check(::close(std::exchange(descriptor_, -1)) == 0, "write");
  check(rename(temporary_.c_str(), target_.c_str()) == 0, "replace");
  temporary_.clear();
  // Makes the new name last through a power cut, where the folder can be synced at all.
  descriptor_ = ::open(fs::path(target_).replace_filename(".").c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0) fsync(descriptor_);
}

}  // namespace corewise::detail
