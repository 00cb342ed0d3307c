// Stands in for cuBLAS and cuSOLVER, against NVIDIA's own headers. It checks that each operand lies
// on the current device, and computes from the arguments with the host's BLAS and LAPACK.

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

#include "conventions.hpp"
#include "device.hpp"
#include "gpu/cuda/library_api.hpp"

namespace corewise::detail::gpu::cu {

COREWISE_CUBLAS_CONSTANTS(SAME_VALUE)
COREWISE_CUBLAS_FUNCTIONS(SAME_CALL)
COREWISE_CUSOLVER_CONSTANTS(SAME_VALUE)
COREWISE_CUSOLVER_FUNCTIONS(SAME_CALL)

}  // namespace corewise::detail::gpu::cu

namespace {

using std::int64_t;
using std::size_t;

constexpr size_t device_workspace = 1000;
constexpr size_t host_workspace = 24;

void require(bool holds) {
  if (!holds) throw std::invalid_argument("refused");
}

/// Notes the call, and gives the status for bad arguments if `work` finds any.
template <class Status>
Status serve(const std::string& call, Status invalid, const auto& work) {
  cuda_double::calls += call + '\n';
  try {
    work();
    return Status{};
  } catch (const std::invalid_argument&) {
    return invalid;
  }
}

cublasStatus_t serve_blas(const char* name, int64_t count, cublasComputeType_t precision,
                          const auto& work) {
  const char* const mode = precision == CUBLAS_COMPUTE_32F_FAST_TF32 ? " tf32" : "";
  return serve(name + (' ' + std::to_string(count)) + mode, CUBLAS_STATUS_INVALID_VALUE, work);
}

bool has_pairs(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
bool is_double(cudaDataType type) { return type == CUDA_R_64F || type == CUDA_C_64F; }
cudaDataType real_of(cudaDataType type) { return is_double(type) ? CUDA_R_64F : CUDA_R_32F; }
int64_t size_of(cudaDataType type) {
  return (is_double(type) ? 8L : 4L) * (has_pairs(type) ? 2 : 1);
}

char* moved(const void* first, cudaDataType type, int64_t elements) {
  return static_cast<char*>(const_cast<void*>(first)) + (elements * size_of(type));
}

void require_matrix(const void* first, cudaDataType type, int64_t rows, int64_t columns,
                    int64_t pitch) {
  require(pitch >= rows && std::bit_cast<std::intptr_t>(first) % size_of(type) == 0);
  require(
      cuda_double::is_on_current_device(first, (((columns - 1) * pitch) + rows) * size_of(type)));
}

/// Calls Fortran, which takes integers by address and at last the lengths of the letters.
void fortran(cudaDataType type, const std::string& name, const auto&... arguments) {
  static void* const lapack = dlopen("liblapack.so.3", RTLD_NOW);
  const char letter = "sdcz"[(is_double(type) ? 1 : 0) + (has_pairs(type) ? 2 : 0)];
  const auto address = []<class T>(const T& argument) -> const void* {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;  // Little-endian, so an int64 serves as an int.
    }
  };
  reinterpret_cast<void (*)(...)>(dlsym(lapack, (letter + name + '_').c_str()))(
      address(arguments)..., 1L, 1L);
}

struct Product {
  cublasOperation_t form_a, form_b;
  int64_t m, n, k;
  const void* alpha;
  const void* beta;
  cudaDataType type;
  int64_t lda, ldb, ldc;

  void require_types(cudaDataType b, cudaDataType c, cublasComputeType_t precision) const {
    require(type == b && type == c && is_double(type) == (precision == CUBLAS_COMPUTE_64F));
  }

  void run(const void* a, const void* b, const void* c) const {
    require_matrix(a, type, form_a == CUBLAS_OP_N ? m : k, form_a == CUBLAS_OP_N ? k : m, lda);
    require_matrix(b, type, form_b == CUBLAS_OP_N ? k : n, form_b == CUBLAS_OP_N ? n : k, ldb);
    require_matrix(c, type, m, n, ldc);
    fortran(type, "gemm", "NTC"[form_a], "NTC"[form_b], m, n, k, alpha, a, lda, b, ldb, beta, c,
            ldc);
  }
};

cusolverStatus_t give_sizes(size_t* on_device, size_t* on_host) {
  *on_device = device_workspace;
  *on_host = host_workspace;
  return CUSOLVER_STATUS_SUCCESS;
}

struct Workspaces {
  const void* on_device;
  size_t device_bytes;
  const void* on_host;
  size_t host_bytes;
  int* info;
};

cusolverStatus_t serve_solver(const char* name, int64_t count, const Workspaces& given,
                              const auto& work) {
  return serve(name + (' ' + std::to_string(count)), CUSOLVER_STATUS_INVALID_VALUE, [&] {
    require(given.device_bytes >= device_workspace && given.host_bytes >= host_workspace);
    require(cuda_double::is_on_current_device(given.on_device, given.device_bytes));
    require(given.on_host != nullptr && cuda_double::device_holding(given.on_host) < 0);
    require(cuda_double::is_on_current_device(given.info, count * sizeof(int)));
    work();
  });
}

/// As `fortran`, for a routine that ends with WORK, LWORK, RWORK if it is complex, and INFO.
void with_work(cudaDataType type, const std::string& name, int64_t order, int* info,
               const auto&... arguments) {
  const int64_t length = 64 * order;
  std::vector<double> work(2 * length);
  std::vector<double> reals(length);
  has_pairs(type) ? fortran(type, name, arguments..., work.data(), length, reals.data(), info)
                  : fortran(type, name, arguments..., work.data(), length, info);
}

template <class Status, class Handle>
Status create(Handle* to, Status without_context) {
  *to = reinterpret_cast<Handle>(&cuda_double::calls);
  return cuda_double::contexts.size() == 1 ? Status{} : without_context;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasCreate(cublasHandle_t* to) {
  return create(to, CUBLAS_STATUS_NOT_INITIALIZED);
}
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* to) {
  return create(to, CUSOLVER_STATUS_NOT_INITIALIZED);
}
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* to) {
  return create(to, CUSOLVER_STATUS_NOT_INITIALIZED);
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t, cublasOperation_t form_a, cublasOperation_t form_b, int64_t m, int64_t n,
    int64_t k, const void* alpha, const void* a, cudaDataType type, int64_t lda, long long step_a,
    const void* b, cudaDataType type_b, int64_t ldb, long long step_b, const void* beta, void* c,
    cudaDataType type_c, int64_t ldc, long long step_c, int64_t count,
    cublasComputeType_t precision, cublasGemmAlgo_t) {
  return serve_blas("strided", count, precision, [&] {
    const Product product{form_a, form_b, m, n, k, alpha, beta, type, lda, ldb, ldc};
    product.require_types(type_b, type_c, precision);
    require(step_a >= 0 && step_b >= 0 && (step_c > 0 || count == 1));
    for (int64_t i = 0; i < count; ++i)
      product.run(moved(a, type, i * step_a), moved(b, type, i * step_b),
                  moved(c, type, i * step_c));
  });
}

cublasStatus_t cublasGemmBatchedEx_64(cublasHandle_t, cublasOperation_t form_a,
                                      cublasOperation_t form_b, int64_t m, int64_t n, int64_t k,
                                      const void* alpha, const void* const* a, cudaDataType type,
                                      int64_t lda, const void* const* b, cudaDataType type_b,
                                      int64_t ldb, const void* beta, void* const* c,
                                      cudaDataType type_c, int64_t ldc, int64_t count,
                                      cublasComputeType_t precision, cublasGemmAlgo_t) {
  return serve_blas("tables", count, precision, [&] {
    const Product product{form_a, form_b, m, n, k, alpha, beta, type, lda, ldb, ldc};
    product.require_types(type_b, type_c, precision);
    for (const void* const* table : std::initializer_list<const void* const*>{a, b, c}) {
      require(cuda_double::is_on_current_device(static_cast<const void*>(table),
                                                count * sizeof(void*)));
      require(std::all_of(table, table + count,
                          [](const void* x) { return std::bit_cast<std::intptr_t>(x) % 16 == 0; }));
    }
    for (int64_t i = 0; i < count; ++i) product.run(a[i], b[i], c[i]);
  });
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
    require(computed == type && cuda_double::is_on_current_device(pivots, 8 * narrow.size()));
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
    require_matrix(a, type, n, n * count, lda);
    require_matrix(values, real, n, count, n);
    for (int64_t i = 0; i < count; ++i) {
      with_work(type, has_pairs(type) ? "heev" : "syev", n, info + i, "NV"[job], "LU"[triangle], n,
                moved(a, type, i* n* lda), lda, moved(values, real, i* n));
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
    with_work(type, "gesvd", m, info, job_u, job_vh, m, n, a, lda, values, u, ldu, vh, ldvh);
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
