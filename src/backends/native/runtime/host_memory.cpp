#include "backends/native/runtime/host_memory.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <corewise/errors.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "backends/native/runtime/run.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "platform/system.hpp"

namespace corewise::detail::native {
namespace {

/// Fresh pages cost more to fault in than most kernels take to fill them. So large blocks ask
/// for huge pages, and freed ones are kept for the next array of their size, up to a cap.
class LargeBlocks {
 public:
  static constexpr std::int64_t smallest = 128 << 10;

  static LargeBlocks& instance() {
    static LargeBlocks& blocks = *new LargeBlocks;  // Arrays may outlive any static.
    return blocks;
  }

  static std::int64_t block_size(std::int64_t bytes) {
    return round_up(bytes, bytes >= 2 * huge_page ? huge_page : 64 << 10);
  }

  /// Null if the system has no room.
  void* take(std::int64_t size) {
    const std::scoped_lock lock(mutex_);
    for (auto block = kept_.begin(); block != kept_.end(); ++block) {
      if (block->size != size) continue;
      void* data = block->data;
      kept_bytes_ -= size;
      kept_.erase(block);
      lent_bytes_ += size;
      return data;
    }
    trim(std::max<std::int64_t>(ceiling_ - lent_bytes_ - size, 0));
    void* data = map(size);
    if (data == nullptr) {
      trim(0);
      data = map(size);
    }
    lent_bytes_ += data != nullptr ? size : 0;
    return data;
  }

  void limit_growth(std::optional<std::int64_t> bytes) {
    const std::scoped_lock lock(mutex_);
    ceiling_ = bytes ? lent_bytes_ + *bytes : no_ceiling;
  }

  void give_back(void* data, std::int64_t size) {
    lent_bytes_ -= size;
    if (size > cap) {
      munmap(data, size);
      return;
    }
    const std::scoped_lock lock(mutex_);
    kept_.push_front({.data = data, .size = size});
    kept_bytes_ += size;
    trim(cap);
  }

 private:
  static constexpr std::int64_t huge_page = 2 << 20;
  static constexpr std::int64_t cap = 256 << 20;
  static constexpr std::int64_t no_ceiling = std::int64_t{1} << 62;

  struct Block {
    void* data;
    std::int64_t size;
  };

  LargeBlocks() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  static void* map(std::int64_t size) {
    // Huge pages cover only aligned ranges: map extra, and cut it off again at both ends.
    const std::int64_t slack = size % huge_page == 0 ? huge_page : 0;
    void* mapped =
        mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    if (slack == 0) return mapped;
    const auto address = reinterpret_cast<std::intptr_t>(mapped);
    const std::int64_t head = round_up(address, huge_page) - address;
    std::byte* data = static_cast<std::byte*>(mapped) + head;
    if (head != 0) munmap(mapped, head);
    munmap(data + size, slack - head);
    platform::prefer_huge_pages(data, size);
    return data;
  }

  void trim(std::int64_t limit) {
    for (; kept_bytes_ > limit; kept_.pop_back()) {
      munmap(kept_.back().data, kept_.back().size);
      kept_bytes_ -= kept_.back().size;
    }
  }

  std::mutex mutex_;
  std::deque<Block> kept_;  ///< Most recently freed first.
  std::int64_t kept_bytes_ = 0;
  std::atomic<std::int64_t> lent_bytes_ = 0;
  std::int64_t ceiling_ = no_ceiling;  ///< For the two together.
};

class HostMemory final : public Memory {
 public:
  bool is_host() const override { return true; }

  Buffer allocate(std::int64_t bytes) const override {
    constexpr std::int64_t tiny = 128;
    if (bytes <= tiny && !address_sanitizer) {
      // One allocation holds both the elements and their count of owners.
      auto block = std::make_shared_for_overwrite<std::array<std::byte, tiny + cache_line>>();
      std::byte* data =
          block->data() + (-reinterpret_cast<std::intptr_t>(block.get()) & (cache_line - 1));
      return {std::move(block), data};
    }
    if (bytes < LargeBlocks::smallest || (address_sanitizer && bytes < 1 << 30)) {
      // Aligning by hand is several times faster than aligned_alloc. A sanitizer gets exact bounds.
      const std::int64_t slack = address_sanitizer ? 0 : cache_line - 1;
      if (void* block = ::operator new(bytes + slack, std::nothrow)) {
        const auto address = reinterpret_cast<std::intptr_t>(block);
        return {static_cast<std::byte*>(block) + (-address & slack),
                [block](void*) { ::operator delete(block); }};
      }
    } else if (bytes < std::int64_t{1} << 62) {
      const std::int64_t size = LargeBlocks::block_size(bytes);
      if (void* block = LargeBlocks::instance().take(size)) {
        return {block, [size](void* data) { LargeBlocks::instance().give_back(data, size); }};
      }
    }
    throw MemoryError(text("cannot allocate ", bytes, " bytes of host memory"));
  }

  Buffer adopt(void* block, std::shared_ptr<const void> owner) const override {
    return {owner, block};
  }

  void read(Address from, void* to, std::int64_t bytes) const override {
    if (bytes != 0) std::memcpy(to, from.host(), bytes);
  }

  void write(const void* from, Address to, std::int64_t bytes) const override {
    if (bytes != 0) std::memcpy(to.host(), from, bytes);
  }
};

}  // namespace

void limit_host_growth(std::optional<std::int64_t> bytes) {
  LargeBlocks::instance().limit_growth(bytes);
}

const Memory& host_memory() {
  static const Memory& memory = *new HostMemory;
  return memory;
}

}  // namespace corewise::detail::native
