#pragma once

#include <sys/types.h>

#include <algorithm>
#include <corewise/errors.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "backends/gpu/runtime/driver.hpp"
#include "backends/gpu/runtime/shared_library.hpp"
#include "core/long_call.hpp"
#include "core/memo.hpp"
#include "dispatch/limited_memory.hpp"

namespace corewise::detail::gpu {

/// A device for any number of threads: its memory, with a pool of freed blocks, and its kernels.
class Gpu final : public Memory, public LimitedMemory {
 public:
  explicit Gpu(std::unique_ptr<Driver> driver);

  bool is_host() const override { return false; }
  bool is_flat() const override { return driver_->has_addresses; }
  Buffer allocate(std::int64_t bytes) const override;
  Buffer adopt(void* block, std::shared_ptr<const void> owner) const override {
    return {owner, block};
  }
  void read(Address from, void* to, std::int64_t bytes) const override;
  void write(const void* from, Address to, std::int64_t bytes) const override;
  std::int64_t working_bytes() const override {
    return std::min(driver_->memory_bytes / 16, driver_->largest_block_bytes);
  }

  /// The kernel known by that key. Unless it has been used lately, `source` is compiled after the
  /// driver's prelude.
  std::shared_ptr<void> kernel(const std::string& key,
                               const std::function<std::string()>& source) const;
  void launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
              std::int64_t groups, std::int64_t group_size) const;

  /// Runs `work(driver)`, which may take long, while no other thread has the driver.
  auto with_driver(const auto& work) const {
    const LongCall long_call;
    const auto lock = turn();
    return work(*driver_);
  }

  /// Runs `work`, and if memory runs out, frees the pool and runs it once more. Not for a thread
  /// that has the driver.
  auto with_room(const auto& work) const {
    try {
      return work();
    } catch (const MemoryError&) {
      free_pool();
    }
    return work();
  }

  /// Gives the pool's blocks back to the driver, and returns their bytes.
  std::int64_t free_pool() const;

  /// `Blas::multiply`, of a library that is there.
  bool multiply(const Gemm& gemm) const;

  /// Null if the vendor's library is absent, and then `why_no_blas` says so.
  const Blas* blas() const {
    return blas_.get([&] { return driver_->open_blas(); });
  }
  const std::string& why_no_blas() const { return blas_.reason(); }

  const Driver& driver() const { return *driver_; }

 private:
  /// Throws in the child of a fork, where the driver's threads are gone.
  void require_owner() const;
  std::unique_lock<std::mutex> turn() const;

  // These are for the thread that has the driver.
  std::int64_t empty_pool() const;
  void* new_block(std::int64_t size) const;

  std::unique_ptr<Driver> driver_;
  pid_t owner_;
  mutable OptionalLibrary<Blas> blas_;
  mutable Memo<std::string, std::shared_ptr<void>> kernels_;
  mutable std::mutex driver_mutex_;
  mutable std::mutex blas_mutex_;  ///< In its place, for a library that compiles.
  /// Never held while the device is waited for, so that freeing an array is quick.
  mutable std::mutex pool_mutex_;
  mutable std::map<std::int64_t, std::vector<void*>> pool_;
  mutable std::int64_t held_bytes_ = 0;  ///< In use or in the pool. Guarded as the driver is.
};

/// For a device that `backend_on` has made.
inline const Gpu& gpu_of(Device device) {
  return static_cast<const Gpu&>(*device.backend().memory);
}

}  // namespace corewise::detail::gpu
