#pragma once

#include <corewise/extension.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace corewise::detail::gpu {

/// c = alpha op(a) op(b) + beta c for `count` items, in the column-major terms of every BLAS.
struct Gemm {
  struct Matrices {
    Address first;
    bool transposed;
    std::int64_t pitch;     ///< In elements, as is `step`.
    std::int64_t step = 0;  ///< From one item to the next.
    void* table = nullptr;  ///< In place of `first` and `step`: where each item's address lies.
  };

  DType dtype;
  std::int64_t m, n, k, count;
  Matrices a, b, c;
  double alpha, beta;
};

/// A vendor's products, which go into the driver's queue.
struct Blas {
  /// False if it has queued nothing, since the sizes are past its limits.
  std::function<bool(const Gemm&)> multiply;
  bool takes_tables = false;
  /// It compiles kernels as it needs them, and may be called beside the driver's own functions.
  bool compiles = false;
  /// Matrices without gaps between their columns must begin their block and follow one another.
  /// CLBlast's kernel for large products assumes so, whatever offset and step it is given.
  bool misplaces_packed = false;
};

/// A vendor's interface to one device, with one queue that runs in order. Calls come one at a time,
/// but for `compile`. Failures are BackendError, or MemoryError if the device has no room; a call
/// that throws that has queued nothing, and may be made again.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Null if there is no room.
  virtual void* allocate(std::int64_t bytes) = 0;
  virtual void release(void* block) = 0;
  virtual void read(Address from, void* to, std::int64_t bytes) = 0;
  virtual void write(const void* from, Address to, std::int64_t bytes) = 0;

  /// The kernel named "run" in the source. Any thread may call this at any time.
  virtual std::shared_ptr<void> compile(const std::string& source) = 0;
  /// Its parameters are the blocks, of which any may be null, and then a struct of the words.
  virtual void launch(void* kernel, std::span<void* const> blocks,
                      std::span<const std::int64_t> words, std::int64_t groups,
                      std::int64_t group_size) = 0;

  /// Whether products of these sizes are better left to the vendor's library.
  virtual bool prefers_blas(std::int64_t m, std::int64_t n, std::int64_t k) const = 0;
  /// Called at most once. Throws if there is none.
  virtual Blas open_blas() = 0;

  std::string backend;  ///< The name under which it is registered.
  std::string name;     ///< Of the device.
  std::string_view blas_name;
  std::int64_t memory_bytes = 0;
  std::int64_t largest_block_bytes = 0;
  std::int64_t local_bytes = 48 << 10;  ///< For one group. CUDA allows no more without asking.
  std::int64_t argument_bytes = 1024;   ///< Of a kernel. Any OpenCL device takes so many.
  bool has_float64 = false;
  bool has_addresses = false;  ///< Its handles of blocks are addresses on the device.
  /// Defines the types and BITS of ir/emit.hpp; half_to_float and float_to_half; and KERNEL,
  /// ROOM_FOR, PER_THREAD, FUNCTION, GLOBAL, LOCAL, BARRIER, HIGH_PRODUCT, GROUP and
  /// THREAD_IN_GROUP.
  std::string_view prelude;
};

class Gpu;

/// The back end that runs on it. `in_solver` is asked about matrices too large for our own kernels.
Backend backend_on(std::unique_ptr<Driver> driver,
                   Answer (*in_solver)(const Request&, const Gpu&) = nullptr);

}  // namespace corewise::detail::gpu
