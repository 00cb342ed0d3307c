// The driver for CUDA. Its queue is the default stream of the device's primary context.

#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "backend/backend.hpp"
#include "gpu/cuda/nvrtc.hpp"
#include "gpu/driver.hpp"

namespace corewise::detail::gpu::cu {
namespace {

constexpr std::string_view cuda_prelude = R"(
typedef signed char i8; typedef unsigned char u8; typedef short i16; typedef unsigned short u16;
typedef int i32; typedef unsigned u32; typedef long long i64; typedef unsigned long long u64;
typedef u16 f16; typedef float f32; typedef double f64;
#define HAS_FLOAT64
#define KERNEL extern "C" __global__
#define FUNCTION static __device__ inline
#define GLOBAL
#define LOCAL __shared__
#define BARRIER __syncthreads()
#define GROUP ((i64)blockIdx.x)
#define THREAD_IN_GROUP ((int)threadIdx.x)
template <class To, class From> FUNCTION To bits_as(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
#define BITS(T, x) bits_as<T>(x)
#ifdef __CUDA_ARCH__
FUNCTION f32 half_to_float(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
FUNCTION f16 float_to_half(f64 x) { f16 y; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y) : "d"(x)); return y; }
#endif
)";

Functions open_driver() {
  const SharedLibrary library({"libcuda.so.1"}, "install NVIDIA's driver");
  Functions functions{};
  COREWISE_CU_FUNCTIONS(COREWISE_FIND)
  return functions;
}

class Cuda final : public Driver {
 public:
  Cuda()
      : device_(first_device()),
        nvrtc_(release_number(), 10 * attribute(major_version) + attribute(minor_version)) {
    std::array<char, 256> title{};
    check(cu_.get_name(title.data(), title.size() - 1, device_), "name the device");
    name = title.data();
    Size bytes = 0;
    check(cu_.get_memory(&bytes, device_), "measure the device's memory");
    memory_bytes = static_cast<std::int64_t>(bytes);
    has_float64 = true;
    prelude = cuda_prelude;
  }

  void* allocate(std::int64_t bytes) override {
    const auto context = enter();
    Pointer block = 0;
    const Status status = cu_.allocate(&block, bytes);
    if (status == out_of_memory) return nullptr;
    check(status, "allocate");
    return std::bit_cast<void*>(block);
  }

  void release(void* block) override {
    const auto context = enter();
    check(cu_.wait(nullptr), "finish its work");
    cu_.release(std::bit_cast<Pointer>(block));
  }

  void read(Address from, void* to, std::int64_t bytes) override {
    const auto context = enter();
    check(cu_.read(to, std::bit_cast<Pointer>(from.block) + from.offset, bytes), "read");
  }

  void write(const void* from, Address to, std::int64_t bytes) override {
    const auto context = enter();
    check(cu_.write(std::bit_cast<Pointer>(to.block) + to.offset, from, bytes), "write");
  }

  std::shared_ptr<void> compile(const std::string& source) override {
    const std::string cubin = nvrtc_.cubin(source);
    const auto context = enter();
    Handle module = nullptr;
    check(cu_.load_module(&module, cubin.data()), "load a kernel");
    std::shared_ptr<void> owner(module, [this](Handle loaded) { unload(loaded); });
    Handle kernel = nullptr;
    check(cu_.get_function(&kernel, module, "run"), "find a kernel");
    return {std::move(owner), kernel};
  }

  void launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
              std::int64_t groups, std::int64_t group_size) override {
    if (groups > std::numeric_limits<std::int32_t>::max()) {
      fail<BackendError>("cuda", "a launch has fewer than 2³¹ groups of threads, got ", groups);
    }
    std::vector<void*> parameters;
    for (void* const& block : blocks)
      parameters.push_back(const_cast<void*>(static_cast<const void*>(&block)));
    parameters.push_back(const_cast<std::int64_t*>(words.data()));
    const auto context = enter();
    check(
        cu_.launch(kernel, groups, 1, 1, group_size, 1, 1, 0, nullptr, parameters.data(), nullptr),
        "launch a kernel");
  }

 private:
  struct Leave {
    void operator()(Handle context) const { pop(&context); }
    Status (*pop)(Handle*);
  };

  /// Other libraries on this thread keep their own current device. The context takes memory on the
  /// device, so merely listing the back ends makes none.
  std::unique_ptr<void, Leave> enter() {
    if (context_ == nullptr) check(cu_.retain_context(&context_, device_), "make a context");
    check(cu_.push_context(context_), "enter its context");
    return {context_, {cu_.pop_context}};
  }

  void unload(Handle module) const {
    if (cu_.push_context(context_) != 0) return;
    const std::unique_ptr<void, Leave> context(context_, {cu_.pop_context});
    cu_.wait(nullptr);
    cu_.unload_module(module);
  }

  int first_device() const {
    int device = 0;
    check(cu_.init(0), "start");
    check(cu_.get_device(&device, 0), "find a device");
    return device;
  }

  int release_number() const {
    int version = 0;
    check(cu_.get_version(&version), "tell its version");
    return version / 1000;
  }

  int attribute(unsigned which) const {
    int value = 0;
    check(cu_.get_attribute(&value, which, device_), "describe the device");
    return value;
  }

  void check(Status status, std::string_view attempt) const {
    if (status == 0) return;
    if (status == out_of_memory)
      fail<MemoryError>("cuda", name, " has no memory left to ", attempt);
    const char* reason = nullptr;
    cu_.describe(status, &reason);
    fail<BackendError>("cuda", "the driver cannot ", attempt, ": ",
                       reason != nullptr ? reason : "error", " (", status, ')');
  }

  Functions cu_ = open_driver();
  int device_;
  Nvrtc nvrtc_;
  Handle context_ = nullptr;
};

Backend open() { return backend_on("cuda", std::make_unique<Cuda>()); }

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the name is valid and new
[[maybe_unused]] const bool is_registered = (register_on_request("cuda", open), true);

}  // namespace
}  // namespace corewise::detail::gpu::cu
