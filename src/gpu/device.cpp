#include "gpu/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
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

/// Eight sizes to each doubling, so that blocks come round again and waste little.
std::int64_t size_class(std::int64_t bytes) {
  const auto least = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 512));
  return round_up(static_cast<std::int64_t>(least),
                  static_cast<std::int64_t>(std::bit_floor(least) / 8));
}

}  // namespace

Gpu::Gpu(std::unique_ptr<Driver> driver) : driver_(std::move(driver)), owner_(getpid()) {}

std::unique_lock<std::mutex> Gpu::turn() const {
  if (getpid() != owner_) {
    fail<BackendError>(
        driver_->name,
        "a device cannot be used after a fork; start the process by spawn or forkserver");
  }
  return std::unique_lock(driver_mutex_);
}

void Gpu::empty_pool() const {
  const std::scoped_lock lock(pool_mutex_);
  for (const auto& [size, blocks] : std::exchange(pool_, {})) {
    for (void* block : blocks) driver_->release(block);
    held_bytes_ -= size * std::ssize(blocks);
  }
}

Buffer Gpu::allocate(std::int64_t bytes) const {
  const std::int64_t size = size_class(std::min(bytes, std::int64_t{1} << 60));
  const auto lock = turn();
  void* block = nullptr;
  if (const std::scoped_lock pooled(pool_mutex_); !pool_[size].empty()) {
    block = pool_[size].back();
    pool_[size].pop_back();
  }
  // Some drivers promise more than there is, and fail only when it is used.
  for (int attempt = 0; block == nullptr && attempt < 2; ++attempt) {
    if (attempt > 0) empty_pool();
    block = held_bytes_ + size <= driver_->memory_bytes ? driver_->allocate(size) : nullptr;
    held_bytes_ += block != nullptr ? size : 0;
  }
  if (block == nullptr) {
    throw MemoryError(text("cannot allocate ", bytes, " bytes on ", driver_->name, ", where ",
                           held_bytes_, " of ", driver_->memory_bytes, " are in use"));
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
  with_driver([&](Driver& driver) { driver.read(from, to, bytes); });
  totals.bytes_from_device += bytes;
}

void Gpu::write(const void* from, Address to, std::int64_t bytes) const {
  if (bytes == 0) return;
  with_driver([&](Driver& driver) { driver.write(from, to, bytes); });
  totals.bytes_to_device += bytes;
}

std::shared_ptr<void> Gpu::kernel(const std::string& key,
                                  const std::function<std::string()>& source) const {
  return *kernels_.get(key, [&] {
    const std::string whole = text(driver_->prelude, source());
    totals.compiles += 1;
    return std::make_shared<const std::shared_ptr<void>>(
        with_driver([&](Driver& driver) { return driver.compile(whole); }));
  });
}

void Gpu::launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
                 std::int64_t groups, std::int64_t group_size) const {
  const auto lock = turn();
  driver_->launch(kernel, blocks, words, groups, group_size);
  totals.launches += 1;
}

}  // namespace corewise::detail::gpu
