#include "backends/gpu/cuda/cuda.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/gpu/cuda/prelude.hpp"
#include "backends/gpu/gpu.hpp"
#include "dispatch/backend.hpp"

namespace corewise::detail::gpu::cu {
namespace {

Functions open_driver() {
  const SharedLibrary library({"libcuda.so.1"}, "install NVIDIA's driver");
  Functions functions{};
  COREWISE_CU_FUNCTIONS(COREWISE_FIND)
  return functions;
}

}  // namespace

Backend open(int ordinal) {
  Backend opened = backend_on(std::make_unique<Cuda>(ordinal), in_libraries);
  opened.automatic = true;
  return opened;
}

Cuda::Cuda(int ordinal)
    : cu_(open_driver()),
      device_(find_device(ordinal)),
      nvrtc_(driver_version(), 10 * attribute(major_version) + attribute(minor_version)) {
  std::array<char, 256> title{};
  check(cu_.get_name(title.data(), title.size() - 1, device_), "name the device");
  Size bytes = 0;
  check(cu_.get_memory(&bytes, device_), "measure the device's memory");
  backend = device_name("cuda", ordinal);
  name = title.data();
  blas_name = "cuBLAS";
  argument_bytes = 4096;
  memory_bytes = largest_block_bytes = static_cast<std::int64_t>(bytes);
  has_float64 = has_addresses = true;
  prelude = cuda_prelude;
}

void* Cuda::allocate(std::int64_t bytes) {
  const auto context = enter();
  Pointer block = 0;
  const Status status = cu_.allocate(&block, bytes);
  if (status == out_of_memory) return nullptr;
  check(status, "allocate");
  return std::bit_cast<void*>(block);
}

void Cuda::release(void* block) {
  finish();
  const auto context = enter();
  cu_.release(std::bit_cast<Pointer>(block));
}

void Cuda::finish() {
  const auto context = enter();
  check(cu_.wait(nullptr), "finish its work");
}

void Cuda::read(Address from, void* to, std::int64_t bytes) {
  const auto context = enter();
  check(cu_.read(to, std::bit_cast<Pointer>(from.block) + from.offset, bytes), "read");
}

void Cuda::write(const void* from, Address to, std::int64_t bytes) {
  const auto context = enter();
  check(cu_.write(std::bit_cast<Pointer>(to.block) + to.offset, from, bytes), "write");
}

std::shared_ptr<void> Cuda::compile(const std::string& source) {
  const std::string cubin = nvrtc_.cubin(source);
  const auto context = enter();
  Handle module = nullptr;
  check(cu_.load_module(&module, cubin.data()), "load a kernel");
  std::shared_ptr<void> owner(module, [this](Handle loaded) { unload(loaded); });
  Handle kernel = nullptr;
  check(cu_.get_function(&kernel, module, "run"), "find a kernel");
  return {std::move(owner), kernel};
}

void Cuda::launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
                  std::int64_t groups, std::int64_t group_size) {
  if (groups > std::numeric_limits<std::int32_t>::max()) {
    fail<BackendError>("cuda", "a launch has fewer than 2³¹ groups of threads, got ", groups);
  }
  std::vector<void*> parameters;
  for (void* const& block : blocks)
    parameters.push_back(const_cast<void*>(static_cast<const void*>(&block)));
  parameters.push_back(const_cast<std::int64_t*>(words.data()));
  const auto context = enter();
  check(cu_.launch(kernel, groups, 1, 1, group_size, 1, 1, 0, nullptr, parameters.data(), nullptr),
        "launch a kernel");
}

/// The context takes memory on the device, so merely listing the back ends makes none.
std::unique_ptr<void, Cuda::Leave> Cuda::enter() {
  if (const std::scoped_lock lock(context_mutex_); context_ == nullptr) {
    Handle made = nullptr;
    check(cu_.retain_context(&made, device_), "make a context");
    context_ = made;
  }
  check(cu_.push_context(context_), "enter its context");
  return {context_, {cu_.pop_context}};
}

/// A wait refers to the event's latest record, so one event serves for all.
void Cuda::order(Handle earlier, Handle later) {
  const auto context = enter();
  if (event_ == nullptr) check(cu_.create_event(&event_, no_timing), "make an event");
  check(cu_.record_event(event_, earlier), "mark a stream");
  check(cu_.await_event(later, event_, 0), "order two streams");
}

int Cuda::ordinal_holding(const void* address) const {
  int ordinal = -1;
  if (cu_.ask_pointer(&ordinal, holding_device, std::bit_cast<Pointer>(address)) != 0 ||
      ordinal < 0) {
    fail<ValueError>("borrow", "wants the address of memory on a GPU, got ",
                     std::bit_cast<Pointer>(address));
  }
  return ordinal;
}

void Cuda::unload(Handle module) const {
  if (cu_.push_context(context_) != 0) return;
  const std::unique_ptr<void, Leave> context(context_, {cu_.pop_context});
  cu_.wait(nullptr);
  cu_.unload_module(module);
}

int Cuda::find_device(int ordinal) const {
  int device = 0;
  check(cu_.init(0), "start");
  check(cu_.get_device(&device, ordinal), text("find device ", ordinal));
  return device;
}

int Cuda::driver_version() const {
  int version = 0;
  check(cu_.get_version(&version), "tell its version");
  return version;
}

bool Cuda::is_nearly_full() const {
  constexpr Size enough_to_start = Size{1} << 30;
  Size free = 0;
  Size total = 0;
  return cu_.get_free_memory(&free, &total) == 0 && free < enough_to_start;
}

int Cuda::attribute(unsigned which) const {
  int value = 0;
  check(cu_.get_attribute(&value, which, device_), "describe the device");
  return value;
}

void Cuda::check(Status status, std::string_view attempt) const {
  if (status == 0) return;
  if (status == out_of_memory) fail<MemoryError>("cuda", name, " has no memory left to ", attempt);
  const char* reason = nullptr;
  cu_.describe(status, &reason);
  fail<BackendError>("cuda", "the driver cannot ", attempt, ": ",
                     reason != nullptr ? reason : "error", " (", status, ')');
}

}  // namespace corewise::detail::gpu::cu
