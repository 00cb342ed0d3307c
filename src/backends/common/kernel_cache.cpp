#include "backends/common/kernel_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "core/environment.hpp"
#include "core/scanner.hpp"
#include "core/setting.hpp"
#include "core/text.hpp"
#include "platform/system.hpp"

namespace corewise::detail {
namespace {

struct CacheSettings {
  Setting folder{"COREWISE_CACHE_DIR"};
  Setting size{"COREWISE_CACHE_SIZE"};
};

CacheSettings& cache_settings() {
  static CacheSettings& settings = *new CacheSettings;  // Kernels are still stored at exit.
  return settings;
}

std::string cache_path() {
  if (std::string own = cache_settings().folder.get(); !own.empty()) return own;
  if (const auto all = environment("XDG_CACHE_HOME"); all.starts_with('/'))
    return text(all, "/corewise");
  const std::string_view home = environment("HOME");
  return home.empty() ? "" : text(home, "/.cache/corewise");
}

std::string checksum(std::string_view bytes) { return text(std::hash<std::string_view>{}(bytes)); }

std::string entry_name(std::string_view key) { return checksum(key) + ".kernel"; }

}  // namespace

std::string read_and_close(int descriptor) {
  std::string bytes;
  std::array<char, 1 << 14> block;
  for (ssize_t got = 0; (got = ::read(descriptor, block.data(), block.size())) > 0;) {
    bytes.append(block.data(), got);
  }
  if (descriptor >= 0) close(descriptor);
  return bytes;
}

bool write_and_close(int descriptor, std::string_view bytes) {
  if (descriptor < 0) return false;
  for (ssize_t put = 0;
       !bytes.empty() && (put = ::write(descriptor, bytes.data(), bytes.size())) > 0;) {
    bytes.remove_prefix(put);
  }
  return close(descriptor) == 0 && bytes.empty();
}

KernelCache::KernelCache() : path_(cache_path()) {
  if (path_.empty()) {
    trouble_ = "there is no cache, since HOME is not set";
    return;
  }
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  struct stat status{};
  if (mkdir(path_.c_str(), 0700) == 0 || errno == EEXIST) {
    folder_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  }
  if (folder_ < 0 || fstat(folder_, &status) != 0) {
    note_errno("opened");
  } else if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    trouble_ = text("the cache ", path_, " is not used, since others can write to it");
    close(std::exchange(folder_, -1));
  }
}

KernelCache::~KernelCache() {
  if (folder_ >= 0) close(folder_);
}

void KernelCache::note_errno(std::string_view attempt) {
  trouble_ = text("the cache ", path_, " cannot be ", attempt, ": ",
                  std::generic_category().message(errno));
}

// An entry is the checksum of the rest, a newline, the key and the binary.
std::optional<std::string> KernelCache::find(std::string_view key) {
  if (folder_ < 0) return std::nullopt;
  const int file =
      openat(folder_, entry_name(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return std::nullopt;
  futimens(file, nullptr);
  const std::string entry = read_and_close(file);
  const std::string_view rest = std::string_view(entry).substr(entry.find('\n') + 1);
  if (entry.starts_with(checksum(rest) + '\n') && rest.starts_with(key)) {
    return std::string(rest.substr(key.size()));
  }
  trouble_ = "its entry in the cache was corrupt";
  return std::nullopt;
}

void KernelCache::store(std::string_view key, std::string_view binary) {
  if (folder_ < 0) return;
  const std::string rest = text(key, binary);
  const std::string name = entry_name(key);
  const std::string partial = text(platform::thread_id(), '-', name);
  const int file =
      openat(folder_, partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (!write_and_close(file, text(checksum(rest), '\n', rest)) ||
      renameat(folder_, partial.c_str(), folder_, name.c_str()) != 0) {
    note_errno("written");
    unlinkat(folder_, partial.c_str(), 0);
  }
  trim();
}

std::shared_ptr<void> KernelCache::claim(std::string_view key) const {
  // A lock on one byte of an empty file, which leaves nothing to clean up.
  const int file =
      openat(folder_, ".claims", O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  const std::shared_ptr<void> held(new int(file),
                                   [](int* own) { close(*std::unique_ptr<int>(own)); });
  const auto byte = static_cast<std::int64_t>(std::hash<std::string_view>{}(key) >> 2U);
  return platform::try_lock_byte(file, byte) ? held : nullptr;
}

void KernelCache::trim() const {
  namespace fs = std::filesystem;
  std::int64_t room = whole_number(cache_settings().size.get()).value_or(128 << 20);
  std::vector<std::tuple<fs::file_time_type, std::int64_t, fs::path>> entries;
  std::error_code ignored;
  for (fs::directory_iterator at(path_, ignored); at != fs::directory_iterator();
       at.increment(ignored)) {
    if (at->path().extension() != ".kernel") continue;
    entries.emplace_back(at->last_write_time(ignored), at->file_size(ignored), at->path());
  }
  std::ranges::sort(entries, std::greater{});
  for (const auto& [used, size, path] : entries) {
    room -= size;
    if (room < 0) fs::remove(path, ignored);
  }
}

}  // namespace corewise::detail

namespace corewise {

void set_cache_dir(const std::string& path) {
  if (path.find('\0') != std::string::npos)
    detail::fail<ValueError>("set_cache_dir", "a path cannot hold a null character");
  detail::cache_settings().folder.set(path.empty() ? "" : std::filesystem::absolute(path));
}

void set_cache_size(std::int64_t bytes) {
  if (bytes < 0) detail::fail<ValueError>("set_cache_size", "wants at least 0 bytes, got ", bytes);
  detail::cache_settings().size.set(std::to_string(bytes));
}

}  // namespace corewise
