#include "backends/disk/storage/file_block.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backends/disk/settings.hpp"
#include "backends/native/runtime/host_memory.hpp"
#include "core/long_call.hpp"

namespace corewise::detail::disk {

/// Blocks are copied to scratch files so many bytes at a time.
constexpr std::int64_t piece = 1 << 20;

/// The blocks that are in memory, and those that borrow a file.
class Cache {
 public:
  static Cache& instance() {
    static Cache& cache = *new Cache;  // Arrays may outlive any static.
    return cache;
  }

  /// Moves the blocks used longest ago to scratch files, until there is room. False if too many are
  /// in use for that.
  bool make_room(std::int64_t wanted) {
    const std::int64_t allowed = cache_room() - wanted;
    for (auto next = by_use.begin(); bytes > allowed && next != by_use.end();) {
      FileBlock& block = **next++;
      if (block.cached_.use_count() > 1) continue;
      const Region region = scratch_region(block.bytes_);
      // A long write polls for signals, which takes an interpreter's lock. So these are short.
      for (std::int64_t at = 0; at < block.bytes_; at += piece) {
        region.file->write_at(region.start + at, static_cast<std::byte*>(block.cached_.get()) + at,
                              std::min(piece, block.bytes_ - at));
      }
      block.home_ = {.region = region, .is_scratch = true};
      remove(block);
    }
    return bytes <= allowed;
  }

  void remove(FileBlock& block) {
    by_use.erase(block.place_);
    bytes -= block.bytes_;
    block.cached_.reset();
  }

  /// While it is held, nothing may be done that could wait for an interpreter's lock.
  std::mutex mutex;
  std::list<FileBlock*> by_use;  ///< The latest last.
  std::int64_t bytes = 0;
  std::set<FileBlock*> borrowers;

 private:
  Cache() {
    // Other locks register their fork handlers first, so that a fork locks in our own order.
    guard_scratch_at_fork();
    native::limit_host_growth({});
    const auto unlock = [] { instance().mutex.unlock(); };
    pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
  }
};

namespace {

void move_in_file(const BlockMove& move, const FileBlock::Home& home) {
  const File& file = *home.region.file;
  const auto check_unchanged = [&] {
    if (home.opened) home.opened->check_layout(file);
    if (home.borrowed) home.borrowed->check(file);
  };
  const auto access = [&](std::int64_t offset, std::byte* host, std::int64_t count, bool writing) {
    writing ? file.write_at(home.region.start + offset, host, count)
            : file.read_at(home.region.start + offset, host, count);
  };
  if (move.writing && home.opened) home.opened->check_path(file);
  if (move.writing) check_unchanged();
  move_in_spans(move, {.access = access,
                       .word = std::max<std::int64_t>(home.swapped_word, 1),
                       .swapped = home.swapped_word > 1});
  if (!move.writing) check_unchanged();
}

}  // namespace

FileBlock::FileBlock(std::int64_t bytes) : bytes_(bytes) {
  Cache& cache = Cache::instance();
  if (bytes <= cache_room() / 4) {
    Buffer memory = Device("native").backend().memory->allocate(bytes);
    const std::scoped_lock lock(cache.mutex);
    if (cache.make_room(bytes)) {
      cached_ = std::move(memory);
      place_ = cache.by_use.insert(cache.by_use.end(), this);
      cache.bytes += bytes;
      return;
    }
  }
  home_ = {.region = scratch_region(bytes), .is_scratch = true};
}

FileBlock::FileBlock(std::int64_t bytes, Home home) : bytes_(bytes), home_(std::move(home)) {
  const std::scoped_lock lock(Cache::instance().mutex);
  if (home_.borrowed) Cache::instance().borrowers.insert(this);
}

FileBlock::~FileBlock() {
  Cache& cache = Cache::instance();
  const std::scoped_lock lock(cache.mutex);
  if (cached_) cache.remove(*this);
  cache.borrowers.erase(this);
}

Buffer FileBlock::pin() {
  Cache& cache = Cache::instance();
  const std::scoped_lock lock(cache.mutex);
  if (cached_) cache.by_use.splice(cache.by_use.end(), cache.by_use, place_);
  return cached_;
}

FileBlock::Home FileBlock::home() const {
  const std::scoped_lock lock(Cache::instance().mutex);
  return home_;
}

void FileBlock::move(const BlockMove& move) {
  const Buffer cached = pin();
  if (!cached) {
    move_in_file(move, home());
    return;
  }
  std::byte* const first = static_cast<std::byte*>(cached.get()) + move.offset;
  if (move.shape.size() <= 1 && move.strides == move.host_strides &&
      is_row_major(move.shape, move.strides, move.dtype)) {
    const std::int64_t count = element_count(move.shape) * itemsize(move.dtype);
    std::copy_n(move.writing ? move.host : first, count, move.writing ? first : move.host);
    return;
  }
  const Array own =
      backend("native").wrap(first, move.dtype, true, move.shape, {.strides = move.strides});
  move.writing ? copyto(own, move.host_array()) : copyto(move.host_array(), own);
}

std::optional<DiskBlock::Backing> FileBlock::backing() const {
  const Home now = home();
  if (!now.opened && !now.borrowed) return std::nullopt;
  return Backing{now.region.file->identity()};
}

bool FileBlock::lend(std::shared_ptr<BorrowedFile> as) {
  const std::scoped_lock lock(Cache::instance().mutex);
  if (home_.forks != fork_count()) return false;
  home_.is_scratch = false;
  home_.borrowed = std::move(as);
  Cache::instance().borrowers.insert(this);
  return true;
}

void FileBlock::prepare_to_change() {
  const Home old = home();
  if (old.opened) recall(*old.region.file);
  if (!old.borrowed) return;
  const Region region = scratch_region(bytes_);
  const Array buffer = backend("native").empty(piece, uint8);
  for (std::int64_t at = 0; at < bytes_; at += buffer.size(), LongCall::poll()) {
    const std::int64_t count = std::min(buffer.size(), bytes_ - at);
    std::byte* const host = address_of(buffer.state()).host();
    move_in_file({at, host, uint8, false, count, 1, 1}, old);
    region.file->write_at(region.start + at, host, count);
  }
  const std::scoped_lock lock(Cache::instance().mutex);
  home_ = {.region = region, .is_scratch = true};
  Cache::instance().borrowers.erase(this);
}

void FileBlock::recall(const File& file) {
  const std::string identity = file.identity();
  std::vector<std::shared_ptr<FileBlock>> affected;
  {
    const std::scoped_lock lock(Cache::instance().mutex);
    for (FileBlock* block : Cache::instance().borrowers) {
      if (block->home_.region.file->identity() == identity)
        affected.push_back(block->weak_from_this().lock());
    }
  }
  for (const auto& block : affected) {
    if (block) block->prepare_to_change();
  }
}

Array array_over(std::shared_ptr<DiskBlock> block, DType dtype, const Dims& shape,
                 bool column_major, bool writeable) {
  const Dims axes = axis_range(shape.size());
  return make_array(
      {.buffer = std::move(block),
       .backend = &Device("disk").backend(),
       .dtype = dtype,
       .writeable = writeable,
       .block = {0, element_count(shape) * itemsize(dtype)},
       .shape = shape,
       .strides = packed_strides(shape, dtype, column_major ? reversed(axes) : axes)});
}

}  // namespace corewise::detail::disk
