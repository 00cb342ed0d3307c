#include "backends/gpu/runtime/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <corewise/backends.hpp>
#include <corewise/errors.hpp>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "core/counters.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"

namespace corewise::detail::gpu {
namespace {

/// Sizes are rounded up to one of eight in each doubling, so that freed blocks fit later requests
/// and waste little.
std::int64_t size_class(std::int64_t bytes) {
  const auto least = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 512));
  return round_up(static_cast<std::int64_t>(least),
                  static_cast<std::int64_t>(std::bit_floor(least) / 8));
}

}  // namespace

Gpu::Gpu(std::unique_ptr<Driver> driver) : driver_(std::move(driver)), owner_(getpid()) {}

void Gpu::require_owner() const {
  if (getpid() != owner_) {
    fail<BackendError>(
        driver_->name,
        "a device cannot be used after a fork; start the process by spawn or forkserver");
  }
}

std::unique_lock<std::mutex> Gpu::turn() const {
  require_owner();
  return std::unique_lock(driver_mutex_);
}

std::int64_t Gpu::empty_pool() const {
  std::unique_lock pooled(pool_mutex_);
  const auto taken = std::exchange(pool_, {});
  pooled.unlock();
  const std::int64_t before = held_bytes_;
  for (const auto& [size, blocks] : taken) {
    for (void* block : blocks) driver_->release(block);
    held_bytes_ -= size * std::ssize(blocks);
  }
  return before - held_bytes_;
}

std::int64_t Gpu::free_pool() const {
  return with_driver([&](Driver& /*driver*/) { return empty_pool(); });
}

/// Some drivers promise more than there is, and fail only when it is used.
void* Gpu::new_block(std::int64_t size) const {
  void* const block =
      size <= driver_->memory_bytes - held_bytes_ ? driver_->allocate(size) : nullptr;
  if (block != nullptr) held_bytes_ += size;
  return block;
}

Buffer Gpu::allocate(std::int64_t bytes) const {
  const std::int64_t largest = driver_->largest_block_bytes;
  std::int64_t size = bytes < largest ? std::min(size_class(bytes), largest) : bytes;
  const auto lock = turn();
  void* block = nullptr;
  if (const std::scoped_lock pooled(pool_mutex_); !pool_[size].empty()) {
    block = pool_[size].back();
    pool_[size].pop_back();
  }
  if (block == nullptr) block = new_block(size);
  if (block == nullptr && empty_pool() != 0) block = new_block(size);
  // The memory that is left may hold the bytes asked for, though not their rounded size.
  if (block == nullptr && bytes > 0 && bytes < size) {
    size = bytes;
    block = new_block(size);
  }
  if (block == nullptr) {
    throw MemoryError(text("cannot allocate ", bytes, " bytes on ", driver_->name, ", where ",
                           held_bytes_, " of ", driver_->memory_bytes, " are in use",
                           bytes > largest && largest < driver_->memory_bytes
                               ? text(" and one array may have at most ", largest)
                               : ""));
  }
  // The queue runs in order, so a block can be used again while kernels on it are still pending.
  return {block, [this, size](void* freed) {
            if (getpid() != owner_) return;
            const std::scoped_lock pooled(pool_mutex_);
            pool_[size].push_back(freed);
          }};
}

void Gpu::read(Address from, void* to, std::int64_t bytes) const {
  if (bytes == 0) return;
  with_room([&] { with_driver([&](Driver& driver) { driver.read(from, to, bytes); }); });
  totals.bytes_from_device += bytes;
}

void Gpu::write(const void* from, Address to, std::int64_t bytes) const {
  if (bytes == 0) return;
  with_room([&] { with_driver([&](Driver& driver) { driver.write(from, to, bytes); }); });
  totals.bytes_to_device += bytes;
}

std::shared_ptr<void> Gpu::kernel(const std::string& key,
                                  const std::function<std::string()>& source) const {
  return *kernels_.get(key, [&] {
    const std::string whole = text(driver_->prelude, source());
    totals.compiles += 1;
    require_owner();
    const LongCall long_call;
    return std::make_shared<const std::shared_ptr<void>>(
        with_room([&] { return driver_->compile(whole); }));
  });
}

void Gpu::launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
                 std::int64_t groups, std::int64_t group_size) const {
  with_room([&] {
    const auto lock = turn();
    driver_->launch(kernel, blocks, words, groups, group_size);
  });
  totals.launches += 1;
}

bool Gpu::multiply(const Gemm& gemm) const {
  require_owner();
  const Blas& library = *blas();
  const bool is_queued = with_room([&] {
    const LongCall long_call;
    const std::scoped_lock lock(library.compiles ? blas_mutex_ : driver_mutex_);
    return library.multiply(gemm);
  });
  totals.launches += is_queued ? 1 : 0;
  return is_queued;
}

}  // namespace corewise::detail::gpu

std::int64_t corewise::free_cached_memory(Device device) {
  const auto* gpu = dynamic_cast<const detail::gpu::Gpu*>(device.backend().memory);
  return gpu != nullptr ? gpu->free_pool() : 0;
}
