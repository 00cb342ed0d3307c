#pragma once

// The parts of cuBLAS and cuSOLVER that we use, declared as in api.hpp.

#include <corewise/dtype.hpp>

#include "gpu/cuda/api.hpp"

namespace corewise::detail::gpu::cu {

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

COREWISE_CUBLAS_CONSTANTS(COREWISE_CONSTANT)
COREWISE_CUSOLVER_CONSTANTS(COREWISE_CONSTANT)

constexpr Choice type_of(DType dtype) {
  if (kind(dtype) == 'c') return dtype == complex64 ? pair32 : pair64;
  return dtype == float32 ? real32 : real64;
}

struct BlasFunctions {
  COREWISE_CUBLAS_FUNCTIONS(COREWISE_POINTER)
};

struct SolverFunctions {
  COREWISE_CUSOLVER_FUNCTIONS(COREWISE_POINTER)
};

}  // namespace corewise::detail::gpu::cu
