// Stands in for libcuda and NVRTC, against NVIDIA's own headers. It compiles kernels for the CPU
// and runs them there; a real CUBIN it accepts, and runs nothing. It works in the folder FOLDER,
// which holds on_cpu.hpp, and leaves every source there. The variables DOUBLE_VERSION,
// DOUBLE_ARCHITECTURE and DOUBLE_MEMORY make it another driver or GPU.

#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/gpu/cuda/api.hpp"
#include "conventions.hpp"
#include "device.hpp"

namespace corewise::detail::gpu::cu {

COREWISE_CU_CONSTANTS(SAME_VALUE)
COREWISE_CU_FUNCTIONS(SAME_CALL)
COREWISE_NVRTC_FUNCTIONS(SAME_CALL)

}  // namespace corewise::detail::gpu::cu

namespace {

using cuda_double::calls;
using cuda_double::contexts;
using cuda_double::is_starved;

constexpr std::size_t capacity = 256 << 20;
constexpr int devices = 2;
constexpr std::array architectures{70, 80, 90};

std::atomic<bool> is_compiler_held = false;
std::atomic<int> waiting_compilers = 0;

int setting(const char* name, int usual) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none sets it
  return value != nullptr ? std::stoi(value) : usual;
}

std::size_t total_bytes() { return setting("DOUBLE_MEMORY", 4 * capacity); }

CUresult in_context(auto work) {
  if (contexts.size() != 1) return CUDA_ERROR_INVALID_CONTEXT;
  work();
  return CUDA_SUCCESS;
}

template <class T>
CUresult give(T* to, T value) {
  *to = value;
  return CUDA_SUCCESS;
}

/// A program is the path of its files, less the suffix.
std::string& stem(nvrtcProgram program) { return *reinterpret_cast<std::string*>(program); }

bool succeeds(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  pid_t child = 0;
  int status = 1;
  if (posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ) == 0)
    waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

/// Those since the last time of asking.
extern "C" const char* recent_calls() {
  static std::string given;
  given = std::exchange(calls, {});
  return given.c_str();
}

extern "C" void starve(const char* function) { cuda_double::starved = function; }

extern "C" std::size_t allocated_bytes() {
  std::size_t bytes = 0;
  for (const auto& [first, block] : cuda_double::blocks) bytes += block.bytes;
  return bytes;
}

/// While it is held, compiling waits. Returns how many threads do so.
extern "C" int hold_compiler(bool is_held) {
  is_compiler_held = is_held;
  is_compiler_held.notify_all();
  return waiting_compilers;
}

// NOLINTBEGIN(readability-identifier-naming)
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char** to) { return give(to, "refused by the double"); }
CUresult cuDriverGetVersion(int* to) { return give(to, setting("DOUBLE_VERSION", CUDA_VERSION)); }
CUresult cuDeviceGet(CUdevice* to, int ordinal) {
  return ordinal < devices ? give(to, ordinal) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceTotalMem(std::size_t* to, CUdevice) { return give(to, total_bytes()); }
CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = total_bytes();
  return in_context([&] { *free = cuda_double::starved.empty() ? *total - allocated_bytes() : 0; });
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* to, CUdevice device) {
  return give(to, std::bit_cast<CUcontext>(std::intptr_t{device} + 1));
}
CUresult cuCtxPushCurrent(CUcontext context) {
  contexts.push_back(static_cast<int>(std::bit_cast<std::intptr_t>(context) - 1));
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext*) {
  return in_context([] { contexts.pop_back(); });
}
CUresult cuEventCreate(CUevent* to, unsigned) {
  return in_context([&] { *to = reinterpret_cast<CUevent>(&calls); });
}
CUresult cuEventRecord(CUevent, CUstream stream) {
  return in_context(
      [&] { calls += "record " + std::to_string(std::bit_cast<std::uintptr_t>(stream)) + '\n'; });
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned) {
  return in_context(
      [&] { calls += "wait " + std::to_string(std::bit_cast<std::uintptr_t>(stream)) + '\n'; });
}
CUresult cuPointerGetAttribute(void* to, CUpointer_attribute, CUdeviceptr address) {
  const int device = cuda_double::device_holding(std::bit_cast<void*>(address));
  return device >= 0 ? give(static_cast<int*>(to), device) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuStreamSynchronize(CUstream) {
  return in_context([] {});
}
CUresult cuModuleUnload(CUmodule) {
  return in_context([] {});
}

CUresult cuDeviceGetName(char* to, int room, CUdevice) {
  return std::snprintf(to, room, "A double") > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetAttribute(int* to, CUdevice_attribute which, CUdevice) {
  const int architecture = setting("DOUBLE_ARCHITECTURE", 90);
  return give(to, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? architecture / 10
                                                                        : architecture % 10);
}

CUresult cuMemAlloc(CUdeviceptr* to, std::size_t bytes) {
  if (bytes > capacity) return CUDA_ERROR_OUT_OF_MEMORY;
  return in_context([&] {
    // Fresh memory holds NaN, so that reading it shows.
    auto* block = static_cast<char*>(
        std::memset(std::aligned_alloc(256, (bytes + 255) / 256 * 256), 0xff, bytes));
    cuda_double::blocks[block] = {bytes, contexts[0]};
    *to = std::bit_cast<CUdeviceptr>(block);
  });
}

CUresult cuMemFree(CUdeviceptr block) {
  return in_context([&] {
    cuda_double::starved.clear();
    cuda_double::blocks.erase(std::bit_cast<char*>(block));
    std::free(std::bit_cast<void*>(block));
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  if (!cuda_double::is_on_current_device(std::bit_cast<void*>(from), bytes))
    return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(to, std::bit_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  if (!cuda_double::is_on_current_device(std::bit_cast<void*>(to), bytes))
    return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(std::bit_cast<void*>(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* to, const void* image) {
  if (is_starved("cuModuleLoadData")) return CUDA_ERROR_OUT_OF_MEMORY;
  if (std::memcmp(image, ELFMAG, SELFMAG) == 0) {
    return static_cast<const Elf64_Ehdr*>(image)->e_machine == EM_CUDA ? give(to, CUmodule{})
                                                                       : CUDA_ERROR_INVALID_IMAGE;
  }
  *to = static_cast<CUmodule>(dlopen(static_cast<const char*>(image), RTLD_NOW));
  return *to != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* to, CUmodule module, const char* name) {
  if (module == nullptr) return give(to, CUfunction{});
  return dlsym(module, name) != nullptr ? give(to, static_cast<CUfunction>(dlsym(module, "launch")))
                                        : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned groups, unsigned groups_y, unsigned groups_z,
                        unsigned size, unsigned size_y, unsigned size_z, unsigned, CUstream,
                        void** parameters, void**) {
  if (is_starved("cuLaunchKernel")) return CUDA_ERROR_OUT_OF_MEMORY;
  if (groups == 0 || size > 1024 || groups_y * groups_z * size_y * size_z != 1)
    return CUDA_ERROR_INVALID_VALUE;
  return in_context([&] {
    if (kernel != nullptr)
      reinterpret_cast<void (*)(unsigned, unsigned, void**)>(kernel)(groups, size, parameters);
  });
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* to) {
  *to = architectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* to) {
  std::ranges::copy(architectures, to);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* to, const char* source, const char*, int,
                               const char* const*, const char* const*) {
  const std::string_view text = source;
  *to = reinterpret_cast<nvrtcProgram>(
      new std::string(FOLDER "/" + std::to_string(std::hash<std::string_view>{}(text))));
  std::ofstream(stem(*to) + ".cu") << text;
  std::ofstream(stem(*to) + ".cpp")
      << "#include \"on_cpu.hpp\"\n"
      << text << "ENTRY(" << (text.find("BARRIER;") != std::string_view::npos) << ")\n";
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete &stem(*program);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int, const char* const*) {
  ++waiting_compilers;
  is_compiler_held.wait(true);
  --waiting_compilers;
  // The name is a hash of the source, so an earlier process may have left this very kernel.
  const std::string library = stem(program) + ".so";
  if (access(library.c_str(), F_OK) == 0) return NVRTC_SUCCESS;
  // The process has the C library already, and linking to it would add a third to the time.
  return succeeds({"c++", "-w", "-pipe", "-fPIC", "-shared", "-nostdlib", stem(program) + ".cpp",
                   "-lgcc", "-o", library})
             ? NVRTC_SUCCESS
             : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, std::size_t*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char*) { return NVRTC_SUCCESS; }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* to) {
  *to = (stem(program) + ".so").size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* to) {
  (stem(program) + ".so").copy(to, std::string::npos);
  return NVRTC_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
