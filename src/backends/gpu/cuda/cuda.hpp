#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "backends/gpu/cuda/library_api.hpp"
#include "backends/gpu/cuda/nvrtc.hpp"
#include "backends/gpu/runtime/driver.hpp"

namespace corewise::detail::gpu::cu {

struct Cublas : BlasFunctions {
  Handle handle = nullptr;  ///< Made at the first call.
};

struct Cusolver : SolverFunctions {
  Handle handle = nullptr;  ///< Made at the first call, as are the settings.
  Handle settings = nullptr;
};

struct Cufft : FftFunctions {
  /// Transforms that follow one another without gaps.
  struct Batch {
    std::int64_t length;
    std::int64_t count;
    DType from;
    DType to;

    friend bool operator==(const Batch&, const Batch&) = default;
  };

  struct Plan {
    Batch batch;
    int handle = 0;
    Size workspace_bytes = 0;
  };

  std::list<Plan> plans;  ///< The latest first.
};

/// The driver for CUDA. Its queue is the default stream of the device's primary context, which is
/// where the vendor's libraries put their work too.
class Cuda final : public Driver {
 public:
  struct Leave {
    void operator()(Handle context) const { pop(&context); }
    Status (*pop)(Handle*);
  };

  explicit Cuda(int ordinal);

  void* allocate(std::int64_t bytes) override;
  void release(void* block) override;
  void read(Address from, void* to, std::int64_t bytes) override;
  void write(const void* from, Address to, std::int64_t bytes) override;
  std::shared_ptr<void> compile(const std::string& source) override;
  void launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
              std::int64_t groups, std::int64_t group_size) override;
  bool prefers_blas(std::int64_t m, std::int64_t n, std::int64_t k) const override;
  Blas open_blas() override;

  /// Null if the library is absent, and then `why_no_...` says so. Any thread may ask.
  Cublas* cublas() const;
  Cusolver* cusolver() const;
  Cufft* cufft() const;
  const std::string& why_no_cublas() const { return cublas_.reason(); }
  const std::string& why_no_cusolver() const { return cusolver_.reason(); }
  const std::string& why_no_cufft() const { return cufft_.reason(); }

  /// Runs `call` in the context, with the library's handle made, and throws unless it succeeds.
  void call_cublas(std::string_view routine, const std::function<Status(const Cublas&)>& call);
  void call_cusolver(std::string_view routine, const std::function<Status(const Cusolver&)>& call);
  /// Waits for all that the queue holds.
  void finish();

  /// Makes the device current while the result lives. Other libraries on this thread keep theirs.
  [[nodiscard]] std::unique_ptr<void, Leave> enter();
  /// What is put into `later` from now on runs after all that `earlier` holds. Null is our stream.
  void order(Handle earlier, Handle later);
  /// The number of the device that holds it. Throws ValueError if none does.
  int ordinal_holding(const void* address) const;

 private:
  void unload(Handle module) const;
  int find_device(int ordinal) const;
  int driver_version() const;
  /// A library that has no room to start may give any error, so this asks the driver whether memory
  /// is short. The context must be current.
  bool is_nearly_full() const;
  int attribute(unsigned which) const;
  void check(Status status, std::string_view attempt) const;

  Functions cu_;
  int device_;
  Nvrtc nvrtc_;
  std::mutex context_mutex_;  ///< For making it, since `compile` comes from any thread.
  Handle context_ = nullptr;
  Handle event_ = nullptr;
  mutable OptionalLibrary<Cublas> cublas_;
  mutable OptionalLibrary<Cusolver> cusolver_;
  mutable OptionalLibrary<Cufft> cufft_;
};

/// The provider that gives large factorisations and solves to cuSOLVER and cuBLAS, and long
/// transforms to cuFFT.
Answer in_libraries(const Request& request, const Gpu& gpu);

}  // namespace corewise::detail::gpu::cu
