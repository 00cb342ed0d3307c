#pragma once

#include <corewise/extension.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace corewise::detail::gpu {

/// A vendor's interface to one device, with one queue that runs in order. Calls come one at a time.
/// Failures are BackendError, or MemoryError if the device has no room.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Null if there is no room.
  virtual void* allocate(std::int64_t bytes) = 0;
  virtual void release(void* block) = 0;
  virtual void read(Address from, void* to, std::int64_t bytes) = 0;
  virtual void write(const void* from, Address to, std::int64_t bytes) = 0;

  /// The kernel named "run" in the source.
  virtual std::shared_ptr<void> compile(const std::string& source) = 0;
  /// Its parameters are the blocks, of which any may be null, and then a struct of the words.
  virtual void launch(void* kernel, std::span<void* const> blocks,
                      std::span<const std::int64_t> words, std::int64_t groups,
                      std::int64_t group_size) = 0;

  std::string name;  ///< Of the device.
  std::int64_t memory_bytes = 0;
  bool has_float64 = false;
  /// Defines the types and BITS of kernel/emit.hpp; half_to_float and float_to_half; and KERNEL,
  /// FUNCTION, GLOBAL, LOCAL, BARRIER, GROUP and THREAD_IN_GROUP.
  std::string_view prelude;
};

/// The back end, to be registered under that name, that runs on it.
Backend backend_on(const std::string& name, std::unique_ptr<Driver> driver);

}  // namespace corewise::detail::gpu
