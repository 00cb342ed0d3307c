#pragma once

// The parts of CUDA's driver and NVRTC that we use, so that building needs no toolkit.
// tests/cuda_double/ checks them against NVIDIA's headers.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "backends/gpu/runtime/shared_library.hpp"

namespace corewise::detail::gpu::cu {

using Handle = void*;
using Status = unsigned;
using Pointer = unsigned long long;
using Size = std::size_t;
using Choice = unsigned;  ///< An enumeration.
using Long = std::int64_t;

#define COREWISE_CU_CONSTANTS(X)                                     \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                      \
  X(no_timing, CU_EVENT_DISABLE_TIMING, 2)                           \
  X(holding_device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)          \
  X(major_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(minor_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

#define COREWISE_CU_FUNCTIONS(X)                                                              \
  X(init, cuInit, Status, unsigned)                                                           \
  X(describe, cuGetErrorString, Status, Status, const char**)                                 \
  X(get_version, cuDriverGetVersion, Status, int*)                                            \
  X(get_device, cuDeviceGet, Status, int*, int)                                               \
  X(get_name, cuDeviceGetName, Status, char*, int, int)                                       \
  X(get_attribute, cuDeviceGetAttribute, Status, int*, unsigned, int)                         \
  X(get_memory, cuDeviceTotalMem_v2, Status, Size*, int)                                      \
  X(get_free_memory, cuMemGetInfo_v2, Status, Size*, Size*)                                   \
  X(retain_context, cuDevicePrimaryCtxRetain, Status, Handle*, int)                           \
  X(push_context, cuCtxPushCurrent_v2, Status, Handle)                                        \
  X(pop_context, cuCtxPopCurrent_v2, Status, Handle*)                                         \
  X(wait, cuStreamSynchronize, Status, Handle)                                                \
  X(create_event, cuEventCreate, Status, Handle*, unsigned)                                   \
  X(record_event, cuEventRecord, Status, Handle, Handle)                                      \
  X(await_event, cuStreamWaitEvent, Status, Handle, Handle, unsigned)                         \
  X(ask_pointer, cuPointerGetAttribute, Status, void*, Choice, Pointer)                       \
  X(allocate, cuMemAlloc_v2, Status, Pointer*, Size)                                          \
  X(release, cuMemFree_v2, Status, Pointer)                                                   \
  X(read, cuMemcpyDtoH_v2, Status, void*, Pointer, Size)                                      \
  X(write, cuMemcpyHtoD_v2, Status, Pointer, const void*, Size)                               \
  X(load_module, cuModuleLoadData, Status, Handle*, const void*)                              \
  X(unload_module, cuModuleUnload, Status, Handle)                                            \
  X(get_function, cuModuleGetFunction, Status, Handle*, Handle, const char*)                  \
  X(launch, cuLaunchKernel, Status, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, Handle, void**, void**)

#define COREWISE_NVRTC_FUNCTIONS(X)                                             \
  X(get_version, nvrtcVersion, Status, int*, int*)                              \
  X(count_architectures, nvrtcGetNumSupportedArchs, Status, int*)               \
  X(get_architectures, nvrtcGetSupportedArchs, Status, int*)                    \
  X(create, nvrtcCreateProgram, Status, Handle*, const char*, const char*, int, \
    const char* const*, const char* const*)                                     \
  X(destroy, nvrtcDestroyProgram, Status, Handle*)                              \
  X(compile, nvrtcCompileProgram, Status, Handle, int, const char* const*)      \
  X(get_log_size, nvrtcGetProgramLogSize, Status, Handle, Size*)                \
  X(get_log, nvrtcGetProgramLog, Status, Handle, char*)                         \
  X(get_cubin_size, nvrtcGetCUBINSize, Status, Handle, Size*)                   \
  X(get_cubin, nvrtcGetCUBIN, Status, Handle, char*)

COREWISE_CU_CONSTANTS(COREWISE_CONSTANT)

struct Functions {
  COREWISE_CU_FUNCTIONS(COREWISE_POINTER)
};

struct NvrtcFunctions {
  COREWISE_NVRTC_FUNCTIONS(COREWISE_POINTER)
};

/// Which releases of the toolkit may serve.
struct Toolkit {
  int driver_version;  ///< As the driver gives it: 12040 for CUDA 12.4.
  int release;         ///< The latest major one.

  /// The library that the variable `setting` names, else that of NVIDIA's wheels, else the
  /// system's. Its file's number lags the release by `lag`.
  SharedLibrary open(std::string_view stem, const char* setting, int lag = 0) const;
  /// "the driver is for CUDA 12.4".
  std::string describe_driver() const;
};

inline constexpr int earliest_release = 12;

}  // namespace corewise::detail::gpu::cu
