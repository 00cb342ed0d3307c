// Stands in for cuSOLVER, against NVIDIA's own headers.

#include <cusolverDn.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "library.hpp"

namespace corewise::detail::gpu::cu {

COREWISE_CUSOLVER_CONSTANTS(SAME_VALUE)
COREWISE_CUSOLVER_FUNCTIONS(SAME_CALL)
COREWISE_CUSOLVER_FAMILIES(SAME_FAMILY)

}  // namespace corewise::detail::gpu::cu

using namespace cuda_double;  // NOLINT(google-build-using-namespace): NVIDIA's names are global

namespace {

constexpr size_t device_workspace = 1000;
constexpr size_t host_workspace = 24;

cusolverStatus_t give_sizes(size_t* on_device, size_t* on_host) {
  *on_device = device_workspace;
  *on_host = host_workspace;
  return CUSOLVER_STATUS_SUCCESS;
}

struct Workspaces {
  void* on_device;
  size_t device_bytes;
  const void* on_host;
  size_t host_bytes;
  int* info;
};

cusolverStatus_t serve_solver(const char* name, int64_t count, int* info, const auto& work) {
  return serve(name + (' ' + std::to_string(count)), CUSOLVER_STATUS_INVALID_VALUE, [&] {
    require_vector(info, count);
    work();
  });
}

cusolverStatus_t serve_solver(const char* name, int64_t count, const Workspaces& given,
                              const auto& work) {
  return serve_solver(name, count, given.info, [&] {
    require(given.device_bytes >= device_workspace && given.host_bytes >= host_workspace);
    require(is_on_current_device(given.on_device, given.device_bytes));
    require_on_host(given.on_host);
    work();
    // The next call finds what this one left.
    std::memset(given.on_device, 0xff, given.device_bytes);
  });
}

/// As `fortran`, for a routine that ends with WORK, LWORK, RWORK if it is complex, and INFO.
void with_real_work(cudaDataType type, const std::string& name, int64_t order, int* info,
                    const auto&... arguments) {
  const int64_t length = 64 * order;
  std::vector<double> work(2 * length);
  std::vector<double> reals(length);
  has_pairs(type) ? fortran(type, name, arguments..., work.data(), length, reals.data(), info)
                  : fortran(type, name, arguments..., work.data(), length, info);
}

template <class T>
cusolverStatus_t potrf_batched(cublasFillMode_t triangle, int n, T** a, int lda, int* info,
                               int count) {
  if (is_starved("potrfBatched")) {
    std::memset(a[0], 0xff, sizeof(T));  // It had begun.
    return CUSOLVER_STATUS_ALLOC_FAILED;
  }
  return serve_solver("potrfBatched", count, info, [&] {
    require_table(a, count, n, n, lda);
    for (int i = 0; i < count; ++i) {
      fortran(type_for<T>, "potrf", "LU"[triangle], n, a[i], lda, info + i);
      // The other triangle is its workspace.
      if (n > 1)
        std::memset(a[i] + (triangle == CUBLAS_FILL_MODE_LOWER ? lda : 1), 0xff, sizeof(T));
    }
  });
}

template <class T>
cusolverStatus_t orgqr(int m, int n, int k, T* a, int lda, const T* taus, T* work, int length,
                       int* info) {
  return serve_solver("orgqr", 1, info, [&] {
    require(m >= n && n >= k && length >= n);
    require_matrix(a, type_for<T>, m, n, lda);
    require_vector(taus, k);
    require_vector(work, length);
    fortran(type_for<T>, has_pairs(type_for<T>) ? "ungqr" : "orgqr", m, n, k, a, lda, taus, work,
            length, info);
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* to) {
  return create(to, CUSOLVER_STATUS_NOT_INITIALIZED);
}
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* to) {
  return create(to, CUSOLVER_STATUS_NOT_INITIALIZED);
}

cusolverStatus_t cusolverDnXgetrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, int64_t,
                                             int64_t, cudaDataType, const void*, int64_t,
                                             cudaDataType, size_t* on_device, size_t* on_host) {
  return give_sizes(on_device, on_host);
}

cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t, cusolverDnParams_t, int64_t m, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, int64_t* pivots,
                                  cudaDataType computed, void* on_device, size_t device_bytes,
                                  void* on_host, size_t host_bytes, int* info) {
  return serve_solver("getrf", 1, {on_device, device_bytes, on_host, host_bytes, info}, [&] {
    std::vector<int> narrow(std::min(m, n));
    require(computed == type && is_on_current_device(pivots, 8 * narrow.size()));
    require_matrix(a, type, m, n, lda);
    fortran(type, "getrf", m, n, a, lda, narrow.data(), info);
    std::ranges::copy(narrow, pivots);
  });
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                             cublasFillMode_t, int64_t, cudaDataType, const void*,
                                             int64_t, cudaDataType, size_t* on_device,
                                             size_t* on_host) {
  return give_sizes(on_device, on_host);
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t, cusolverDnParams_t, cublasFillMode_t triangle,
                                  int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType computed, void* on_device, size_t device_bytes,
                                  void* on_host, size_t host_bytes, int* info) {
  return serve_solver("potrf", 1, {on_device, device_bytes, on_host, host_bytes, info}, [&] {
    require(computed == type);
    require_matrix(a, type, n, n, lda);
    fortran(type, "potrf", "LU"[triangle], n, a, lda, info);
  });
}

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                                   cusolverEigMode_t, cublasFillMode_t, int64_t,
                                                   cudaDataType, const void*, int64_t, cudaDataType,
                                                   const void*, cudaDataType, size_t* on_device,
                                                   size_t* on_host, int64_t) {
  return give_sizes(on_device, on_host);
}

cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t, cusolverDnParams_t,
                                        cusolverEigMode_t job, cublasFillMode_t triangle, int64_t n,
                                        cudaDataType type, void* a, int64_t lda, cudaDataType real,
                                        void* values, cudaDataType computed, void* on_device,
                                        size_t device_bytes, void* on_host, size_t host_bytes,
                                        int* info, int64_t count) {
  return serve_solver("syev", count, {on_device, device_bytes, on_host, host_bytes, info}, [&] {
    require(computed == type && real == real_of(type) && n * lda * count <= INT_MAX);
    const auto* bytes = static_cast<const char*>(on_device);
    require(std::all_of(bytes, bytes + device_bytes, [](char byte) { return byte == 0; }));
    require_matrix(a, type, n, n * count, lda);
    require_matrix(values, real, n, count, n);
    for (int64_t i = 0; i < count; ++i) {
      with_real_work(type, has_pairs(type) ? "heev" : "syev", n, info + i, "NV"[job],
                     "LU"[triangle], n, moved(a, type, i* n* lda), lda, moved(values, real, i* n));
    }
  });
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, signed char,
                                             signed char, int64_t, int64_t, cudaDataType,
                                             const void*, int64_t, cudaDataType, const void*,
                                             cudaDataType, const void*, int64_t, cudaDataType,
                                             const void*, int64_t, cudaDataType, size_t* on_device,
                                             size_t* on_host) {
  return give_sizes(on_device, on_host);
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t, cusolverDnParams_t, signed char job_u,
                                  signed char job_vh, int64_t m, int64_t n, cudaDataType type,
                                  void* a, int64_t lda, cudaDataType real, void* values,
                                  cudaDataType type_u, void* u, int64_t ldu, cudaDataType type_vh,
                                  void* vh, int64_t ldvh, cudaDataType computed, void* on_device,
                                  size_t device_bytes, void* on_host, size_t host_bytes,
                                  int* info) {
  return serve_solver("gesvd", 1, {on_device, device_bytes, on_host, host_bytes, info}, [&] {
    require(m >= n && computed == type && type_u == type && type_vh == type &&
            real == real_of(type));
    require_matrix(a, type, m, n, lda);
    require_matrix(values, real, n, 1, n);
    if (job_u != 'N') require_matrix(u, type, m, job_u == 'A' ? m : n, ldu);
    if (job_vh != 'N') require_matrix(vh, type, n, n, ldvh);
    with_real_work(type, "gesvd", m, info, job_u, job_vh, m, n, a, lda, values, u, ldu, vh, ldvh);
  });
}

cusolverStatus_t cusolverDnXgetrs(cusolverDnHandle_t, cusolverDnParams_t, cublasOperation_t form,
                                  int64_t n, int64_t columns, cudaDataType type, const void* a,
                                  int64_t lda, const int64_t* pivots, cudaDataType type_b, void* b,
                                  int64_t ldb, int* info) {
  return serve_solver("getrs", 1, info, [&] {
    require(type_b == type);
    require_matrix(a, type, n, n, lda);
    require_matrix(b, type, n, columns, ldb);
    require_pivots(pivots, n);
    const std::vector<int> narrow(pivots, pivots + n);
    fortran(type, "getrs", "NTC"[form], n, columns, a, lda, narrow.data(), b, ldb, info);
  });
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, int64_t,
                                             int64_t, cudaDataType, const void*, int64_t,
                                             cudaDataType, const void*, cudaDataType,
                                             size_t* on_device, size_t* on_host) {
  return give_sizes(on_device, on_host);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t, cusolverDnParams_t, int64_t m, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, cudaDataType type_tau,
                                  void* taus, cudaDataType computed, void* on_device,
                                  size_t device_bytes, void* on_host, size_t host_bytes,
                                  int* info) {
  return serve_solver("geqrf", 1, {on_device, device_bytes, on_host, host_bytes, info}, [&] {
    require(computed == type && type_tau == type);
    require_matrix(a, type, m, n, lda);
    require_matrix(taus, type, std::min(m, n), 1, m);
    with_work(type, "geqrf", n, info, m, n, a, lda, taus);
  });
}

cusolverStatus_t cusolverDnXgeev_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,
                                            cusolverEigMode_t, cusolverEigMode_t, int64_t,
                                            cudaDataType, const void*, int64_t, cudaDataType,
                                            const void*, cudaDataType, const void*, int64_t,
                                            cudaDataType, const void*, int64_t, cudaDataType,
                                            size_t* on_device, size_t* on_host) {
  return give_sizes(on_device, on_host);
}

cusolverStatus_t cusolverDnXgeev(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t job_left,
                                 cusolverEigMode_t job, int64_t n, cudaDataType type, void* a,
                                 int64_t lda, cudaDataType pair, void* values,
                                 cudaDataType type_left, void* left, int64_t ldl,
                                 cudaDataType type_right, void* right, int64_t ldr,
                                 cudaDataType computed, void* on_device, size_t device_bytes,
                                 void* on_host, size_t host_bytes, int* info) {
  return serve_solver("geev", 1, {on_device, device_bytes, on_host, host_bytes, info}, [&] {
    require(job_left == CUSOLVER_EIG_MODE_NOVECTOR && has_pairs(pair) &&
            real_of(pair) == real_of(type));
    require(computed == type && type_left == type && type_right == type);
    require_matrix(a, type, n, n, lda);
    require_matrix(values, pair, n, 1, n);
    if (job == CUSOLVER_EIG_MODE_VECTOR) require_matrix(right, type, n, n, ldr);
    if (has_pairs(type)) {
      with_real_work(type, "geev", n, info, 'N', "NV"[job], n, a, lda, values, left, ldl, right,
                     ldr);
      return;
    }
    std::vector<double> parts(2 * n);
    with_work(type, "geev", n, info, 'N', "NV"[job], n, a, lda, parts.data(),
              moved(parts.data(), type, n), left, ldl, right, ldr);
    for (int64_t i = 0; i < 2 * n; ++i)
      std::memcpy(moved(values, type, i), moved(parts.data(), type, (i % 2 * n) + (i / 2)),
                  size_of(type));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SOLVER_FAMILIES(letter, T, form_q)                                                         \
  cusolverStatus_t cusolverDn##letter##potrfBatched(cusolverDnHandle_t, cublasFillMode_t triangle, \
                                                    int n, T** a, int lda, int* info, int count) { \
    return potrf_batched(triangle, n, a, lda, info, count);                                        \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##form_q##_bufferSize(cusolverDnHandle_t, int, int n, int,    \
                                                           const T*, int, const T*, int* length) { \
    *length = n;                                                                                   \
    return CUSOLVER_STATUS_SUCCESS;                                                                \
  }                                                                                                \
  cusolverStatus_t cusolverDn##letter##form_q(cusolverDnHandle_t, int m, int n, int k, T* a,       \
                                              int lda, const T* taus, T* work, int length,         \
                                              int* info) {                                         \
    return orgqr(m, n, k, a, lda, taus, work, length, info);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

SOLVER_FAMILIES(S, float, orgqr)
SOLVER_FAMILIES(D, double, orgqr)
SOLVER_FAMILIES(C, cuComplex, ungqr)
SOLVER_FAMILIES(Z, cuDoubleComplex, ungqr)
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
