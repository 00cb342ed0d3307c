#include "backends/disk/storage/scratch.hpp"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <corewise/disk.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace corewise::detail::disk {
namespace {

/// A file of slots whose sizes are powers of two. What is never written takes no room.
struct SharedFile {
  explicit SharedFile(const std::string& folder) : folder(folder), file(folder) {}

  std::string folder;
  ScratchFile file;
  std::int64_t size = 0;
  std::map<std::int64_t, std::vector<std::int64_t>> free_slots;
};

class Slots {
 public:
  static Slots& instance() {
    static Slots& slots = *new Slots;  // Arrays may outlive any static.
    return slots;
  }

  Region take(std::int64_t bytes) {
    const auto size = static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(bytes, 4096)));
    const std::string folder = corewise::disk::get_scratch_folder();
    const std::scoped_lock lock(mutex_);
    if (!current_ || current_->folder != folder) current_ = std::make_shared<SharedFile>(folder);
    std::vector<std::int64_t>& free = current_->free_slots[size];
    if (free.empty()) {
      current_->file.resize(current_->size + size);
      free.push_back(std::exchange(current_->size, current_->size + size));
    }
    const std::int64_t start = free.back();
    free.pop_back();
    const auto give_back = [this, shared = current_, start, size](const File* /*file*/) {
      const std::scoped_lock held(mutex_);
      if (shared != current_) return;
      shared->file.discard(start, size);
      shared->free_slots[size].push_back(start);
    };
    return {.file = {&current_->file, give_back}, .start = start};
  }

 private:
  /// After a fork both processes have arrays in the file, so neither may use its slots again.
  Slots() {
    const auto start_afresh = [] {
      instance().current_.reset();
      instance().mutex_.unlock();
    };
    pthread_atfork([] { instance().mutex_.lock(); }, start_afresh, start_afresh);
  }

  std::mutex mutex_;
  std::shared_ptr<SharedFile> current_;
};

}  // namespace

void guard_scratch_at_fork() { Slots::instance(); }

Region scratch_region(std::int64_t bytes) {
  if (bytes < smallest_own_file) return Slots::instance().take(bytes);
  const auto file = std::make_shared<const ScratchFile>(corewise::disk::get_scratch_folder());
  file->resize(header_room + std::min(bytes, std::int64_t{1} << 62));
  return {.file = file, .start = header_room};
}

}  // namespace corewise::detail::disk
