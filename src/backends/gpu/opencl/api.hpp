#pragma once

// The parts of OpenCL 1.2 and CLBlast that we use, so that building needs none of their headers.
// tests/opencl_api_test.cpp checks these against them.

#include <cstddef>
#include <cstdint>

#include "backends/gpu/runtime/driver.hpp"
#include "backends/gpu/runtime/shared_library.hpp"

namespace corewise::detail::gpu::cl {

using Handle = void*;
using Status = std::int32_t;
using Word = std::uint32_t;
using Bits = std::uint64_t;
using Size = std::size_t;

#define COREWISE_CL_CONSTANTS(X)                                 \
  X(type_gpu, CL_DEVICE_TYPE_GPU, 4)                             \
  X(type_all, CL_DEVICE_TYPE_ALL, 0xffffffff)                    \
  X(device_type, CL_DEVICE_TYPE, 0x1000)                         \
  X(largest_block, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)         \
  X(single_features, CL_DEVICE_SINGLE_FP_CONFIG, 0x101b)         \
  X(memory_size, CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f)              \
  X(local_size, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)                \
  X(device_title, CL_DEVICE_NAME, 0x102b)                        \
  X(double_features, CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)         \
  X(rounds_correctly, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 0x80) \
  X(read_write, CL_MEM_READ_WRITE, 1)                            \
  X(build_log, CL_PROGRAM_BUILD_LOG, 0x1183)                     \
  X(allocation_failure, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)    \
  X(out_of_resources, CL_OUT_OF_RESOURCES, -5)                   \
  X(out_of_host_memory, CL_OUT_OF_HOST_MEMORY, -6)

#define COREWISE_CL_FUNCTIONS(X)                                                                   \
  X(get_platforms, clGetPlatformIDs, Status, Word, Handle*, Word*)                                 \
  X(get_devices, clGetDeviceIDs, Status, Handle, Bits, Word, Handle*, Word*)                       \
  X(get_device_info, clGetDeviceInfo, Status, Handle, Word, Size, void*, Size*)                    \
  X(create_context, clCreateContext, Handle, const void*, Word, const Handle*, void*, void*,       \
    Status*)                                                                                       \
  X(create_queue, clCreateCommandQueue, Handle, Handle, Handle, Bits, Status*)                     \
  X(create_buffer, clCreateBuffer, Handle, Handle, Bits, Size, void*, Status*)                     \
  X(release_buffer, clReleaseMemObject, Status, Handle)                                            \
  X(read_buffer, clEnqueueReadBuffer, Status, Handle, Handle, Word, Size, Size, void*, Word,       \
    const Handle*, Handle*)                                                                        \
  X(write_buffer, clEnqueueWriteBuffer, Status, Handle, Handle, Word, Size, Size, const void*,     \
    Word, const Handle*, Handle*)                                                                  \
  X(create_program, clCreateProgramWithSource, Handle, Handle, Word, const char**, const Size*,    \
    Status*)                                                                                       \
  X(build_program, clBuildProgram, Status, Handle, Word, const Handle*, const char*, void*, void*) \
  X(get_build_info, clGetProgramBuildInfo, Status, Handle, Handle, Word, Size, void*, Size*)       \
  X(release_program, clReleaseProgram, Status, Handle)                                             \
  X(create_kernel, clCreateKernel, Handle, Handle, const char*, Status*)                           \
  X(release_kernel, clReleaseKernel, Status, Handle)                                               \
  X(set_argument, clSetKernelArg, Status, Handle, Word, Size, const void*)                         \
  X(enqueue_kernel, clEnqueueNDRangeKernel, Status, Handle, Handle, Word, const Size*,             \
    const Size*, const Size*, Word, const Handle*, Handle*)                                        \
  X(flush, clFlush, Status, Handle)                                                                \
  X(finish, clFinish, Status, Handle)

#define COREWISE_CLBLAST_CONSTANTS(X)         \
  X(column_major, CLBlastLayoutColMajor, 102) \
  X(as_it_is, CLBlastTransposeNo, 111)        \
  X(as_transpose, CLBlastTransposeYes, 112)

/// Passed as OpenCL's vectors of two are.
template <class T>
struct alignas(2 * sizeof(T)) Two {
  T first, second;
};

#define COREWISE_CLBLAST_GEMM(X, ours, theirs, Scalar)                                          \
  X(ours, theirs, Status, Word, Word, Word, Size, Size, Size, Scalar, Handle, Size, Size, Size, \
    Handle, Size, Size, Size, Scalar, Handle, Size, Size, Size, Size, Handle*, Handle*)

#define COREWISE_CLBLAST_FUNCTIONS(X)                                     \
  COREWISE_CLBLAST_GEMM(X, sgemm, CLBlastSgemmStridedBatched, float)      \
  COREWISE_CLBLAST_GEMM(X, dgemm, CLBlastDgemmStridedBatched, double)     \
  COREWISE_CLBLAST_GEMM(X, cgemm, CLBlastCgemmStridedBatched, Two<float>) \
  COREWISE_CLBLAST_GEMM(X, zgemm, CLBlastZgemmStridedBatched, Two<double>)

COREWISE_CL_CONSTANTS(COREWISE_CONSTANT)
COREWISE_CLBLAST_CONSTANTS(COREWISE_CONSTANT)

/// A driver may put off an allocation until an enqueue, and then report any of these.
inline bool is_out_of_memory(Status status) {
  return status == allocation_failure || status == out_of_resources || status == out_of_host_memory;
}

struct Functions {
  COREWISE_CL_FUNCTIONS(COREWISE_POINTER)
};

struct ClblastFunctions {
  COREWISE_CLBLAST_FUNCTIONS(COREWISE_POINTER)
};

/// CLBlast's products, in that queue. Throws if it is absent.
Blas open_clblast(Handle queue);

}  // namespace corewise::detail::gpu::cl
