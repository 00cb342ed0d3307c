#pragma once

// The parts of CUDA's driver, NVRTC, cuBLAS and cuSOLVER that we use, so that building needs no
// toolkit. tests/cuda_double/ checks them against NVIDIA's headers.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gpu/shared_library.hpp"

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
  X(create, nvrtcCreateProgram, Status, Handle*, const char*, const char*, int, \
    const char* const*, const char* const*)                                     \
  X(destroy, nvrtcDestroyProgram, Status, Handle*)                              \
  X(compile, nvrtcCompileProgram, Status, Handle, int, const char* const*)      \
  X(get_log_size, nvrtcGetProgramLogSize, Status, Handle, Size*)                \
  X(get_log, nvrtcGetProgramLog, Status, Handle, char*)                         \
  X(get_cubin_size, nvrtcGetCUBINSize, Status, Handle, Size*)                   \
  X(get_cubin, nvrtcGetCUBIN, Status, Handle, char*)

#define COREWISE_CUBLAS_CONSTANTS(X)                   \
  X(real32, CUDA_R_32F, 0)                             \
  X(real64, CUDA_R_64F, 1)                             \
  X(pair32, CUDA_C_32F, 4)                             \
  X(pair64, CUDA_C_64F, 5)                             \
  X(blas_out_of_memory, CUBLAS_STATUS_ALLOC_FAILED, 3) \
  X(as_it_is, CUBLAS_OP_N, 0)                          \
  X(as_transpose, CUBLAS_OP_T, 1)                      \
  X(in_float32, CUBLAS_COMPUTE_32F, 68)                \
  X(in_float64, CUBLAS_COMPUTE_64F, 70)                \
  X(in_tf32, CUBLAS_COMPUTE_32F_FAST_TF32, 77)         \
  X(any_algorithm, CUBLAS_GEMM_DEFAULT, -1)

#define COREWISE_CUBLAS_FUNCTIONS(X)                                                               \
  X(create, cublasCreate_v2, Status, Handle*)                                                      \
  X(strided, cublasGemmStridedBatchedEx_64, Status, Handle, Choice, Choice, Long, Long, Long,      \
    const void*, const void*, Choice, Long, Long, const void*, Choice, Long, Long, const void*,    \
    void*, Choice, Long, Long, Long, Choice, int)                                                  \
  X(by_tables, cublasGemmBatchedEx_64, Status, Handle, Choice, Choice, Long, Long, Long,           \
    const void*, const void*, Choice, Long, const void*, Choice, Long, const void*, void*, Choice, \
    Long, Long, Choice, int)

#define COREWISE_CUSOLVER_CONSTANTS(X)                     \
  X(solver_out_of_memory, CUSOLVER_STATUS_ALLOC_FAILED, 2) \
  X(lower_triangle, CUBLAS_FILL_MODE_LOWER, 0)             \
  X(without_vectors, CUSOLVER_EIG_MODE_NOVECTOR, 0)        \
  X(with_vectors, CUSOLVER_EIG_MODE_VECTOR, 1)

// A routine takes its problem, and then the two workspaces that another function has sized.
#define COREWISE_WORKSPACES void*, Size, void*, Size, int*
#define COREWISE_GETRF Handle, Handle, Long, Long, Choice, void*, Long
#define COREWISE_POTRF Handle, Handle, Choice, Long, Choice, void*, Long, Choice
#define COREWISE_SYEV \
  Handle, Handle, Choice, Choice, Long, Choice, void*, Long, Choice, void*, Choice
#define COREWISE_GESVD                                                                      \
  Handle, Handle, signed char, signed char, Long, Long, Choice, void*, Long, Choice, void*, \
      Choice, void*, Long, Choice, void*, Long, Choice

#define COREWISE_CUSOLVER_FUNCTIONS(X)                                                       \
  X(create, cusolverDnCreate, Status, Handle*)                                               \
  X(create_settings, cusolverDnCreateParams, Status, Handle*)                                \
  X(size_getrf, cusolverDnXgetrf_bufferSize, Status, COREWISE_GETRF, Choice, Size*, Size*)   \
  X(getrf, cusolverDnXgetrf, Status, COREWISE_GETRF, void*, Choice, COREWISE_WORKSPACES)     \
  X(size_potrf, cusolverDnXpotrf_bufferSize, Status, COREWISE_POTRF, Size*, Size*)           \
  X(potrf, cusolverDnXpotrf, Status, COREWISE_POTRF, COREWISE_WORKSPACES)                    \
  X(size_syev, cusolverDnXsyevBatched_bufferSize, Status, COREWISE_SYEV, Size*, Size*, Long) \
  X(syev, cusolverDnXsyevBatched, Status, COREWISE_SYEV, COREWISE_WORKSPACES, Long)          \
  X(size_gesvd, cusolverDnXgesvd_bufferSize, Status, COREWISE_GESVD, Size*, Size*)           \
  X(gesvd, cusolverDnXgesvd, Status, COREWISE_GESVD, COREWISE_WORKSPACES)

COREWISE_CU_CONSTANTS(COREWISE_CONSTANT)
COREWISE_CUBLAS_CONSTANTS(COREWISE_CONSTANT)
COREWISE_CUSOLVER_CONSTANTS(COREWISE_CONSTANT)

constexpr Choice type_of(DType dtype) {
  if (kind(dtype) == 'c') return dtype == complex64 ? pair32 : pair64;
  return dtype == float32 ? real32 : real64;
}

struct Functions {
  COREWISE_CU_FUNCTIONS(COREWISE_POINTER)
};

struct NvrtcFunctions {
  COREWISE_NVRTC_FUNCTIONS(COREWISE_POINTER)
};

struct BlasFunctions {
  COREWISE_CUBLAS_FUNCTIONS(COREWISE_POINTER)
};

struct SolverFunctions {
  COREWISE_CUSOLVER_FUNCTIONS(COREWISE_POINTER)
};

/// A library of the toolkit, for a driver of that major release. It is the one that the variable
/// `setting` names, else that of NVIDIA's wheels, else the system's. Its file's number lags the
/// release by `lag`.
SharedLibrary open_library(std::string_view stem, const char* setting, int release, int lag = 0);

}  // namespace corewise::detail::gpu::cu
