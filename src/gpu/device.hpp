#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <vector>

#include "function/memo.hpp"
#include "gpu/driver.hpp"

namespace corewise::detail::gpu {

/// A device for any number of threads: its memory, with a pool of freed blocks, and its kernels.
class Gpu final : public Memory {
 public:
  explicit Gpu(std::unique_ptr<Driver> driver);

  bool is_host() const override { return false; }
  Buffer allocate(std::int64_t bytes) const override;
  Buffer adopt(void* block, std::shared_ptr<const void> owner) const override {
    return {owner, block};
  }
  void read(Address from, void* to, std::int64_t bytes) const override;
  void write(const void* from, Address to, std::int64_t bytes) const override;

  /// Compiles the source, after the driver's prelude, unless it has lately.
  void launch(const std::string& source, std::span<void* const> blocks,
              std::span<const std::int64_t> words, std::int64_t groups,
              std::int64_t group_size) const;

  const Driver& driver() const { return *driver_; }

 private:
  /// Throws in the child of a fork, where the driver's threads are gone.
  std::unique_lock<std::mutex> turn() const;
  void empty_pool() const;

  std::unique_ptr<Driver> driver_;
  pid_t owner_;
  mutable function::Memo<std::string, std::shared_ptr<void>> kernels_;
  mutable std::mutex driver_mutex_;
  /// Never held while the device is waited for, so that freeing an array is quick.
  mutable std::mutex pool_mutex_;
  mutable std::map<std::int64_t, std::vector<void*>> pool_;
  mutable std::int64_t held_bytes_ = 0;  ///< In use or in the pool. Guarded as the driver is.
};

}  // namespace corewise::detail::gpu
