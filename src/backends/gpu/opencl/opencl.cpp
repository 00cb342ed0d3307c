// The driver for OpenCL. Its loader is opened when the back end is first needed.

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <corewise/errors.hpp>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/gpu/gpu.hpp"
#include "backends/gpu/opencl/api.hpp"
#include "backends/gpu/opencl/prelude.hpp"
#include "backends/gpu/runtime/driver.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "dispatch/backend.hpp"
#include "platform/system.hpp"

namespace corewise::detail::gpu::cl {
namespace {

Functions open_loader() {
  const SharedLibrary library(platform::opencl_libraries(),
                              "install your device's OpenCL driver, or PoCL");
  Functions functions{};
  COREWISE_CL_FUNCTIONS(COREWISE_FIND)
  return functions;
}

class OpenCl final : public Driver {
 public:
  explicit OpenCl(int ordinal) {
    choose_device(ordinal);
    Status status = 0;
    context_ = cl_.create_context(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status, "make a context");
    queue_ = cl_.create_queue(context_, device_, 0, &status);
    check(status, "make a queue");
    memory_bytes = static_cast<std::int64_t>(bits_of(device_, memory_size));
    largest_block_bytes = static_cast<std::int64_t>(bits_of(device_, largest_block));
    has_float64 = bits_of(device_, double_features) != 0;
    local_bytes = std::min(local_bytes, static_cast<std::int64_t>(bits_of(device_, local_size)));
    backend = device_name("opencl", ordinal);
    blas_name = "CLBlast";
    prelude = opencl_prelude;
  }

  void* allocate(std::int64_t bytes) override {
    return bytes > largest_block_bytes
               ? nullptr
               : cl_.create_buffer(context_, read_write, bytes, nullptr, nullptr);
  }

  void release(void* block) override { cl_.release_buffer(block); }

  void read(Address from, void* to, std::int64_t bytes) override {
    check(cl_.read_buffer(queue_, from.block, 1, from.offset, bytes, to, 0, nullptr, nullptr),
          "read");
  }

  void write(const void* from, Address to, std::int64_t bytes) override {
    check(cl_.write_buffer(queue_, to.block, 1, to.offset, bytes, from, 0, nullptr, nullptr),
          "write");
  }

  /// OpenCL's drivers keep what they compile in caches of their own.
  std::shared_ptr<void> compile(const std::string& source) override {
    Status status = 0;
    const char* start = source.c_str();
    const std::shared_ptr<void> program(cl_.create_program(context_, 1, &start, nullptr, &status),
                                        cl_.release_program);
    check(status, "take a kernel's source");
    const bool rounds = (bits_of(device_, single_features) & rounds_correctly) != 0;
    const std::string options = text("-w", has_float64 ? " -DHAS_FLOAT64" : "",
                                     rounds ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    status = cl_.build_program(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
    if (is_out_of_memory(status)) check(status, "compile a kernel");
    if (status != 0) {
      const auto ask = [&](Size size, void* to, Size* needed) {
        cl_.get_build_info(program.get(), device_, build_log, size, to, needed);
      };
      fail<BackendError>("opencl", name,
                         " cannot compile a kernel: ", text_from(ask).substr(0, 2000));
    }
    Handle kernel = cl_.create_kernel(program.get(), "run", &status);
    check(status, "load a kernel");
    return {kernel, cl_.release_kernel};
  }

  void launch(void* kernel, std::span<void* const> blocks, std::span<const std::int64_t> words,
              std::int64_t groups, std::int64_t group_size) override {
    for (Word i = 0; i < blocks.size(); ++i)
      check(cl_.set_argument(kernel, i, sizeof(Handle), static_cast<const void*>(&blocks[i])),
            "take an array");
    check(cl_.set_argument(kernel, blocks.size(), words.size_bytes(), words.data()),
          "take so many operands and axes");
    const Size threads = groups * group_size;
    const Size together = group_size;
    check(cl_.enqueue_kernel(queue_, kernel, 1, nullptr, &threads, &together, 0, nullptr, nullptr),
          "launch a kernel");
    // Never a MemoryError: the kernel is queued, and a second attempt would run it twice.
    if (const Status status = cl_.flush(queue_); status != 0)
      fail<BackendError>("opencl", name, " cannot start a queued kernel: error ", status);
    finish_at_exit();
  }

  /// CLBlast compiles for a long time at first, and pads its operands.
  bool prefers_blas(std::int64_t m, std::int64_t n, std::int64_t k) const override {
    return std::min({m, n, k}) >= 128;
  }

  Blas open_blas() override { return open_clblast(queue_); }

 private:
  static std::string text_from(const auto& ask) {
    Size size = 0;
    ask(0, nullptr, &size);
    std::string answer(size, '\0');
    ask(size, answer.data(), nullptr);
    return answer.substr(0, answer.find('\0'));
  }

  Bits bits_of(Handle device, Word property) const {
    Bits value = 0;
    cl_.get_device_info(device, property, sizeof value, &value, nullptr);
    return value;
  }

  std::vector<Handle> all_devices() const {
    std::array<Handle, 32> platforms{};
    Word count = 0;
    cl_.get_platforms(platforms.size(), platforms.data(), &count);
    std::vector<Handle> devices;
    for (Handle platform : std::span(platforms).first(std::min<Size>(count, platforms.size()))) {
      std::array<Handle, 64> own{};
      if (cl_.get_devices(platform, type_all, own.size(), own.data(), &count) != 0) continue;
      devices.insert(devices.end(), own.begin(), own.begin() + std::min<Size>(count, own.size()));
    }
    return devices;
  }

  /// Counts those whose name holds the setting, with GPUs ahead of the others.
  void choose_device(int ordinal) {
    std::vector<Handle> devices = all_devices();
    if (devices.empty())
      throw BackendError("OpenCL has no device; install your device's driver, or PoCL");
    std::ranges::stable_sort(
        devices, {}, [&](Handle device) { return (bits_of(device, device_type) & type_gpu) == 0; });
    const std::string_view wanted = environment("COREWISE_OPENCL_DEVICE");
    std::vector<std::string> names;
    int matches = 0;
    for (Handle device : devices) {
      name = text_from([&](Size size, void* to, Size* needed) {
        cl_.get_device_info(device, device_title, size, to, needed);
      });
      device_ = device;
      if (name.find(wanted) != std::string::npos && matches++ == ordinal) return;
      names.push_back(name);
    }
    if (matches != 0)
      throw BackendError(text("there are only ", matches, " devices, of: ", join(names)));
    fail<BackendError>("COREWISE_OPENCL_DEVICE",
                       "wants a part of one of these names: ", join(names), "; got \"", wanted,
                       '"');
  }

  /// A driver may still be compiling on a thread of its own when its statics are destroyed. So this
  /// is registered after the first kernel has run, and thereby comes before them.
  void finish_at_exit() {
    if (std::exchange(has_launched_, true)) return;
    cl_.finish(queue_);
    platform::call_at_exit(
        [](void* driver) { static_cast<OpenCl*>(driver)->finish_on_new_thread(); }, this);
  }

  /// The thread that exits has already destroyed its thread-locals, and the driver's with them.
  void finish_on_new_thread() {
    const auto finish = [](void* driver) -> void* {
      const auto& self = *static_cast<const OpenCl*>(driver);
      self.cl_.finish(self.queue_);
      return nullptr;
    };
    pthread_t thread{};
    if (getpid() == owner_ && pthread_create(&thread, nullptr, finish, this) == 0)
      pthread_join(thread, nullptr);
  }

  void check(Status status, std::string_view attempt) const {
    if (is_out_of_memory(status))
      fail<MemoryError>("opencl", name, " has no memory left to ", attempt, ": error ", status);
    if (status != 0) fail<BackendError>("opencl", name, " cannot ", attempt, ": error ", status);
  }

  Functions cl_ = open_loader();
  Handle device_ = nullptr;
  Handle context_ = nullptr;
  Handle queue_ = nullptr;
  pid_t owner_ = getpid();
  bool has_launched_ = false;
};

}  // namespace

Backend open(int ordinal) { return backend_on(std::make_unique<OpenCl>(ordinal)); }

}  // namespace corewise::detail::gpu::cl
