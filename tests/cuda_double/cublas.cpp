// Stands in for cuBLAS, against NVIDIA's own headers.

#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "library.hpp"

namespace corewise::detail::gpu::cu {

COREWISE_CUBLAS_CONSTANTS(SAME_VALUE)
COREWISE_CUBLAS_FUNCTIONS(SAME_CALL)
COREWISE_CUBLAS_FAMILIES(SAME_FAMILY)

}  // namespace corewise::detail::gpu::cu

using namespace cuda_double;  // NOLINT(google-build-using-namespace): NVIDIA's names are global

namespace {

cublasStatus_t serve_blas(const char* name, int64_t count, cublasComputeType_t precision,
                          const auto& work) {
  const char* const mode = precision == CUBLAS_COMPUTE_32F_FAST_TF32 ? " tf32" : "";
  return serve(name + (' ' + std::to_string(count)) + mode, CUBLAS_STATUS_INVALID_VALUE, work);
}

cublasStatus_t serve_blas(const char* name, int64_t count, const auto& work) {
  return serve_blas(name, count, CUBLAS_COMPUTE_32F, work);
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

template <class T>
cublasStatus_t getrf_batched(int n, T* const* a, int lda, int* pivots, int* info, int count) {
  return serve_blas("getrfBatched", count, [&] {
    require_table(a, count, n, n, lda);
    require_vector(pivots, int64_t{n} * count);
    require_vector(info, count);
    for (int64_t i = 0; i < count; ++i)
      fortran(type_for<T>, "getrf", n, n, a[i], lda, pivots + (i * n), info + i);
  });
}

template <class T>
cublasStatus_t getrs_batched(cublasOperation_t form, int n, int columns, const T* const* a, int lda,
                             const int* pivots, T* const* b, int ldb, int* info, int count) {
  return serve_blas("getrsBatched", count, [&] {
    require_table(a, count, n, n, lda);
    require_table(b, count, n, columns, ldb);
    require_on_host(info);
    for (int64_t i = 0; i < count; ++i) {
      require_pivots(pivots + (i * n), n);
      fortran(type_for<T>, "getrs", "NTC"[form], n, columns, a[i], lda, pivots + (i * n), b[i], ldb,
              info);
    }
  });
}

template <class T>
cublasStatus_t geqrf_batched(int m, int n, T* const* a, int lda, T* const* taus, int* info,
                             int count) {
  return serve_blas("geqrfBatched", count, [&] {
    require_table(a, count, m, n, lda);
    require_table(taus, count, std::min(m, n), 1, m);
    require_on_host(info);
    for (int64_t i = 0; i < count; ++i)
      with_work(type_for<T>, "geqrf", n, info, m, n, a[i], lda, taus[i]);
  });
}

struct Triangle {
  cublasSideMode_t side;
  cublasFillMode_t part;
  cublasOperation_t form;
  cublasDiagType_t diagonal;

  template <class T>
  void solve(int64_t m, int64_t n, const T* alpha, const T* a, int64_t lda, T* b,
             int64_t ldb) const {
    const int64_t order = side == CUBLAS_SIDE_LEFT ? m : n;
    require_on_host(alpha);
    require_matrix(a, type_for<T>, order, order, lda);
    require_matrix(b, type_for<T>, m, n, ldb);
    fortran(type_for<T>, "trsm", "LR"[side], "LU"[part], "NTC"[form], "NU"[diagonal], m, n, alpha,
            a, lda, b, ldb);
  }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasCreate(cublasHandle_t* to) {
  return create(to, CUBLAS_STATUS_NOT_INITIALIZED);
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
      require_vector(table, count);
      require(std::all_of(table, table + count,
                          [](const void* x) { return std::bit_cast<std::intptr_t>(x) % 16 == 0; }));
    }
    for (int64_t i = 0; i < count; ++i) product.run(a[i], b[i], c[i]);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BLAS_FAMILIES(letter, T)                                                                  \
  cublasStatus_t cublas##letter##getrfBatched(cublasHandle_t, int n, T* const* a, int lda,        \
                                              int* pivots, int* info, int count) {                \
    return getrf_batched(n, a, lda, pivots, info, count);                                         \
  }                                                                                               \
  cublasStatus_t cublas##letter##getrsBatched(                                                    \
      cublasHandle_t, cublasOperation_t form, int n, int columns, const T* const* a, int lda,     \
      const int* pivots, T* const* b, int ldb, int* info, int count) {                            \
    return getrs_batched(form, n, columns, a, lda, pivots, b, ldb, info, count);                  \
  }                                                                                               \
  cublasStatus_t cublas##letter##geqrfBatched(cublasHandle_t, int m, int n, T* const* a, int lda, \
                                              T* const* taus, int* info, int count) {             \
    return geqrf_batched(m, n, a, lda, taus, info, count);                                        \
  }                                                                                               \
  cublasStatus_t cublas##letter##trsmBatched(                                                     \
      cublasHandle_t, cublasSideMode_t side, cublasFillMode_t part, cublasOperation_t form,       \
      cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* const* a, int lda,        \
      T* const* b, int ldb, int count) {                                                          \
    return serve_blas("trsmBatched", count, [&] {                                                 \
      require_vector(a, count);                                                                   \
      require_vector(b, count);                                                                   \
      for (int i = 0; i < count; ++i)                                                             \
        Triangle{side, part, form, diagonal}.solve(m, n, alpha, a[i], lda, b[i], ldb);            \
    });                                                                                           \
  }                                                                                               \
  cublasStatus_t cublas##letter##trsm_v2_64(                                                      \
      cublasHandle_t, cublasSideMode_t side, cublasFillMode_t part, cublasOperation_t form,       \
      cublasDiagType_t diagonal, int64_t m, int64_t n, const T* alpha, const T* a, int64_t lda,   \
      T* b, int64_t ldb) {                                                                        \
    return serve_blas("trsm", 1, [&] {                                                            \
      Triangle{side, part, form, diagonal}.solve(m, n, alpha, a, lda, b, ldb);                    \
    });                                                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

BLAS_FAMILIES(S, float)
BLAS_FAMILIES(D, double)
BLAS_FAMILIES(C, cuComplex)
BLAS_FAMILIES(Z, cuDoubleComplex)
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
