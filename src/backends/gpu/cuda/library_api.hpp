#pragma once

// The parts of cuBLAS, cuSOLVER and cuFFT that we use, declared as in api.hpp.

#include <array>
#include <corewise/dtype.hpp>
#include <cstddef>

#include "backends/gpu/cuda/api.hpp"

namespace corewise::detail::gpu::cu {

#define COREWISE_CUBLAS_CONSTANTS(X)                   \
  X(real32, CUDA_R_32F, 0)                             \
  X(real64, CUDA_R_64F, 1)                             \
  X(pair32, CUDA_C_32F, 4)                             \
  X(pair64, CUDA_C_64F, 5)                             \
  X(blas_out_of_memory, CUBLAS_STATUS_ALLOC_FAILED, 3) \
  X(as_it_is, CUBLAS_OP_N, 0)                          \
  X(as_transpose, CUBLAS_OP_T, 1)                      \
  X(as_adjoint, CUBLAS_OP_C, 2)                        \
  X(lower_triangle, CUBLAS_FILL_MODE_LOWER, 0)         \
  X(upper_triangle, CUBLAS_FILL_MODE_UPPER, 1)         \
  X(stored_diagonal, CUBLAS_DIAG_NON_UNIT, 0)          \
  X(unit_diagonal, CUBLAS_DIAG_UNIT, 1)                \
  X(from_left, CUBLAS_SIDE_LEFT, 0)                    \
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

// A family has a function for each dtype: X(our name, their prefix, what follows the letter of a
// real dtype, the same for a complex one, result, parameters...).
#define COREWISE_CUBLAS_FAMILIES(X)                                                             \
  X(getrf_batched, cublas, getrfBatched, getrfBatched, Status, Handle, int, void*, int, void*,  \
    void*, int)                                                                                 \
  X(getrs_batched, cublas, getrsBatched, getrsBatched, Status, Handle, Choice, int, int, void*, \
    int, void*, void*, int, int*, int)                                                          \
  X(geqrf_batched, cublas, geqrfBatched, geqrfBatched, Status, Handle, int, int, void*, int,    \
    void*, int*, int)                                                                           \
  X(trsm_batched, cublas, trsmBatched, trsmBatched, Status, Handle, Choice, Choice, Choice,     \
    Choice, int, int, const void*, void*, int, void*, int, int)                                 \
  X(trsm, cublas, trsm_v2_64, trsm_v2_64, Status, Handle, Choice, Choice, Choice, Choice, Long, \
    Long, const void*, void*, Long, void*, Long)

#define COREWISE_CUSOLVER_CONSTANTS(X)                     \
  X(solver_out_of_memory, CUSOLVER_STATUS_ALLOC_FAILED, 2) \
  X(without_vectors, CUSOLVER_EIG_MODE_NOVECTOR, 0)        \
  X(with_vectors, CUSOLVER_EIG_MODE_VECTOR, 1)

// A routine takes its problem, and then the two workspaces that another function has sized.
#define COREWISE_WORKSPACES void*, Size, void*, Size, void*
#define COREWISE_GETRF Handle, Handle, Long, Long, Choice, void*, Long
#define COREWISE_POTRF Handle, Handle, Choice, Long, Choice, void*, Long, Choice
#define COREWISE_GEQRF Handle, Handle, Long, Long, Choice, void*, Long, Choice, void*, Choice
#define COREWISE_GEEV                                                                            \
  Handle, Handle, Choice, Choice, Long, Choice, void*, Long, Choice, void*, Choice, void*, Long, \
      Choice, void*, Long, Choice
#define COREWISE_SYEV \
  Handle, Handle, Choice, Choice, Long, Choice, void*, Long, Choice, void*, Choice
#define COREWISE_GESVD                                                                      \
  Handle, Handle, signed char, signed char, Long, Long, Choice, void*, Long, Choice, void*, \
      Choice, void*, Long, Choice, void*, Long, Choice

#define COREWISE_CUSOLVER_FUNCTIONS(X)                                                        \
  X(create, cusolverDnCreate, Status, Handle*)                                                \
  X(create_settings, cusolverDnCreateParams, Status, Handle*)                                 \
  X(size_getrf, cusolverDnXgetrf_bufferSize, Status, COREWISE_GETRF, Choice, Size*, Size*)    \
  X(getrf, cusolverDnXgetrf, Status, COREWISE_GETRF, void*, Choice, COREWISE_WORKSPACES)      \
  X(getrs, cusolverDnXgetrs, Status, Handle, Handle, Choice, Long, Long, Choice, void*, Long, \
    void*, Choice, void*, Long, void*)                                                        \
  X(size_geqrf, cusolverDnXgeqrf_bufferSize, Status, COREWISE_GEQRF, Size*, Size*)            \
  X(geqrf, cusolverDnXgeqrf, Status, COREWISE_GEQRF, COREWISE_WORKSPACES)                     \
  X(size_geev, cusolverDnXgeev_bufferSize, Status, COREWISE_GEEV, Size*, Size*)               \
  X(geev, cusolverDnXgeev, Status, COREWISE_GEEV, COREWISE_WORKSPACES)                        \
  X(size_potrf, cusolverDnXpotrf_bufferSize, Status, COREWISE_POTRF, Size*, Size*)            \
  X(potrf, cusolverDnXpotrf, Status, COREWISE_POTRF, COREWISE_WORKSPACES)                     \
  X(size_syev, cusolverDnXsyevBatched_bufferSize, Status, COREWISE_SYEV, Size*, Size*, Long)  \
  X(syev, cusolverDnXsyevBatched, Status, COREWISE_SYEV, COREWISE_WORKSPACES, Long)           \
  X(size_gesvd, cusolverDnXgesvd_bufferSize, Status, COREWISE_GESVD, Size*, Size*)            \
  X(gesvd, cusolverDnXgesvd, Status, COREWISE_GESVD, COREWISE_WORKSPACES)

#define COREWISE_CUSOLVER_FAMILIES(X)                                                              \
  X(potrf_batched, cusolverDn, potrfBatched, potrfBatched, Status, Handle, Choice, int, void*,     \
    int, void*, int)                                                                               \
  X(size_orgqr, cusolverDn, orgqr_bufferSize, ungqr_bufferSize, Status, Handle, int, int, int,     \
    void*, int, void*, int*)                                                                       \
  X(orgqr, cusolverDn, orgqr, ungqr, Status, Handle, int, int, int, void*, int, void*, void*, int, \
    void*)

#define COREWISE_CUFFT_CONSTANTS(X)           \
  X(fft_out_of_memory, CUFFT_ALLOC_FAILED, 2) \
  X(fft_forward, CUFFT_FORWARD, -1)           \
  X(fft_inverse, CUFFT_INVERSE, 1)

// A plan's handle is an int.
#define COREWISE_CUFFT_FUNCTIONS(X)                                                            \
  X(create, cufftCreate, Status, int*)                                                         \
  X(destroy, cufftDestroy, Status, int)                                                        \
  X(set_auto_allocation, cufftSetAutoAllocation, Status, int, int)                             \
  X(make_plan, cufftXtMakePlanMany, Status, int, int, Long*, Long*, Long, Long, Choice, Long*, \
    Long, Long, Choice, Long, Size*, Choice)                                                   \
  X(set_workspace, cufftSetWorkArea, Status, int, void*)                                       \
  X(run, cufftXtExec, Status, int, void*, void*, int)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COREWISE_EACH_MEMBER(X, ours, prefix, real, complex, ...) \
  X(ours[float32], prefix##S##real, __VA_ARGS__)                  \
  X(ours[float64], prefix##D##real, __VA_ARGS__)                  \
  X(ours[complex64], prefix##C##complex, __VA_ARGS__)             \
  X(ours[complex128], prefix##Z##complex, __VA_ARGS__)
#define COREWISE_FAMILY(ours, prefix, real, complex, Result, ...) ByDType<Result(__VA_ARGS__)> ours;
#define COREWISE_FIND_FAMILY(...) COREWISE_EACH_MEMBER(COREWISE_FIND, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

template <class Function>
class ByDType {
 public:
  Function*& operator[](DType dtype) { return members_[place_of(dtype)]; }
  Function* operator[](DType dtype) const { return members_[place_of(dtype)]; }

 private:
  static std::size_t place_of(DType dtype) {
    return (kind(dtype) == 'c' ? 2 : 0) + (dtype == float64 || dtype == complex128 ? 1 : 0);
  }

  std::array<Function*, 4> members_{};
};

COREWISE_CUBLAS_CONSTANTS(COREWISE_CONSTANT)
COREWISE_CUSOLVER_CONSTANTS(COREWISE_CONSTANT)
COREWISE_CUFFT_CONSTANTS(COREWISE_CONSTANT)

constexpr Choice type_of(DType dtype) {
  if (kind(dtype) == 'c') return dtype == complex64 ? pair32 : pair64;
  return dtype == float32 ? real32 : real64;
}

struct BlasFunctions {
  COREWISE_CUBLAS_FUNCTIONS(COREWISE_POINTER)
  COREWISE_CUBLAS_FAMILIES(COREWISE_FAMILY)
};

struct SolverFunctions {
  COREWISE_CUSOLVER_FUNCTIONS(COREWISE_POINTER)
  COREWISE_CUSOLVER_FAMILIES(COREWISE_FAMILY)
};

struct FftFunctions {
  COREWISE_CUFFT_FUNCTIONS(COREWISE_POINTER)
};

}  // namespace corewise::detail::gpu::cu
