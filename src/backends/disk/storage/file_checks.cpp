#include "backends/disk/storage/file_checks.hpp"

#include <algorithm>
#include <chrono>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "core/fork.hpp"
#include "core/long_call.hpp"
#include "core/text.hpp"

namespace corewise::detail::disk {
namespace {

std::string first_bytes(const File& file, std::int64_t count) {
  std::string bytes(count, '\0');
  file.inspect_at(0, bytes.data(), count);
  return bytes;
}

/// A stamp that any later write will change. The clock of files is coarse, so that means waiting
/// until the tick of the last write is over.
File::Stamp settled_stamp(const File& file) {
  constexpr std::chrono::nanoseconds longest_tick = std::chrono::milliseconds(10);
  const File::Stamp stamp = file.stamp();
  const std::chrono::nanoseconds age =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(stamp.changed);
  std::this_thread::sleep_for(std::min(longest_tick - age, longest_tick));
  return stamp;
}

std::size_t checksum_of(const File& file, std::int64_t size) {
  const LongCall long_call;
  std::string piece(128 << 10, '\0');
  std::size_t checksum = size;
  for (std::int64_t at = 0; at < size; at += std::ssize(piece), LongCall::poll()) {
    piece.resize(std::min<std::int64_t>(std::ssize(piece), size - at));
    file.inspect_at(at, piece.data(), std::ssize(piece));
    checksum = (checksum * 0x9e3779b97f4a7c15U) + std::hash<std::string>{}(piece);
  }
  return checksum;
}

}  // namespace

OpenedFile::OpenedFile(const File& file, const std::string& path, std::int64_t start,
                       std::int64_t end)
    : header_(first_bytes(file, start)), end_(end) {
  // A file that is opened through its descriptor may never have had a name.
  std::error_code is_nameless;
  const std::string name = std::filesystem::canonical(path, is_nameless);
  if (!is_nameless) path_ = name;
}

void OpenedFile::check_layout(const File& file) const {
  // Writing past the end would fill the gap with zeros.
  if (file.stamp().size < end_)
    fail<ValueError>(file.context(), "the file shrank while it was open");
  if (first_bytes(file, std::ssize(header_)) != header_) {
    fail<ValueError>(file.context(), "the file now holds an array of another dtype, shape or ",
                     "order; open it again");
  }
}

void OpenedFile::check_path(const File& file) const {
  if (path_.empty() || !file.is_gone_from(path_)) return;
  fail<ValueError>(file.context(), "the file has been replaced or removed, so what is written ",
                   "would be lost; open it again");
}

BorrowedFile::BorrowedFile(const File& file, std::string context)
    : context_(std::move(context)),
      stamp_(settled_stamp(file)),
      checksum_(checksum_of(file, stamp_.size)) {
  if (file.stamp().modified != stamp_.modified)
    fail<ValueError>(context_, "another program is changing the file");
}

void BorrowedFile::check(const File& file) {
  const File::Stamp known = [&] {
    const std::scoped_lock lock(brief_mutex());
    return stamp_;
  }();
  if (file.stamp() == known) return;
  const File::Stamp now = settled_stamp(file);
  if (now.size < known.size) fail<ValueError>(context_, "the file shrank while it was open");
  if (now.size != known.size || checksum_of(file, now.size) != checksum_)
    fail<ValueError>(context_, "another program has changed the file that holds this array");
  const std::scoped_lock lock(brief_mutex());
  stamp_ = now;
}

void BorrowedFile::note_naming(const File& file) {
  const std::int64_t changed = file.stamp().changed;
  const std::scoped_lock lock(brief_mutex());
  stamp_.changed = changed;
}

}  // namespace corewise::detail::disk
