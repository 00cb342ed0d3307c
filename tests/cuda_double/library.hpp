#pragma once

// What the doubles of NVIDIA's libraries share. They check that each operand lies on the current
// device, and compute matrices from the arguments with the host's BLAS and LAPACK.

#include <cuComplex.h>
#include <dlfcn.h>
#include <library_types.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "backends/gpu/cuda/library_api.hpp"
#include "conventions.hpp"
#include "device.hpp"

#define SAME_FAMILY(...) COREWISE_EACH_MEMBER(SAME_CALL, __VA_ARGS__)

namespace cuda_double {

using std::int64_t;
using std::size_t;

inline void require(bool holds) {
  if (!holds) throw std::invalid_argument("refused");
}

/// Notes the call, and gives the status for bad arguments if `work` finds any.
template <class Status>
Status serve(const std::string& call, Status invalid, const auto& work) {
  calls += call + '\n';
  try {
    work();
    return Status{};
  } catch (const std::invalid_argument&) {
    return invalid;
  }
}

inline bool has_pairs(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
inline bool is_double(cudaDataType type) { return type == CUDA_R_64F || type == CUDA_C_64F; }
inline cudaDataType real_of(cudaDataType type) { return is_double(type) ? CUDA_R_64F : CUDA_R_32F; }
inline int64_t size_of(cudaDataType type) {
  return (is_double(type) ? 8L : 4L) * (has_pairs(type) ? 2 : 1);
}

inline char* moved(const void* first, cudaDataType type, int64_t elements) {
  return static_cast<char*>(const_cast<void*>(first)) + (elements * size_of(type));
}

inline void require_matrix(const void* first, cudaDataType type, int64_t rows, int64_t columns,
                           int64_t pitch) {
  require(pitch >= rows && std::bit_cast<std::intptr_t>(first) % size_of(type) == 0);
  require(is_on_current_device(first, (((columns - 1) * pitch) + rows) * size_of(type)));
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
      address(arguments)..., 1L, 1L, 1L, 1L);
}

template <class Status, class Handle>
Status create(Handle* to, Status not_started) {
  *to = reinterpret_cast<Handle>(&calls);
  return contexts.size() == 1 && !is_starved("create") ? Status{} : not_started;
}

template <class T>
constexpr cudaDataType type_for = std::is_same_v<T, float>       ? CUDA_R_32F
                                  : std::is_same_v<T, double>    ? CUDA_R_64F
                                  : std::is_same_v<T, cuComplex> ? CUDA_C_32F
                                                                 : CUDA_C_64F;

template <class T>
void require_vector(const T* first, int64_t length) {
  require(is_on_current_device(static_cast<const void*>(first), length * sizeof(T)));
}

template <class T>
void require_table(T* const* table, int64_t count, int64_t rows, int64_t columns, int64_t pitch) {
  require_vector(table, count);
  for (int64_t i = 0; i < count; ++i)
    require_matrix(table[i], type_for<std::remove_const_t<T>>, rows, columns, pitch);
}

inline void require_on_host(const void* address) {
  require(address != nullptr && device_holding(address) < 0);
}

/// The real libraries would read and write wherever a pivot led them.
inline void require_pivots(const auto* pivots, int64_t n) {
  require_vector(pivots, n);
  for (int64_t i = 0; i < n; ++i) require(pivots[i] >= 1 && pivots[i] <= n);
}

/// As `fortran`, for a routine that ends with WORK, LWORK and INFO.
void with_work(cudaDataType type, const std::string& name, int64_t order, int* info,
               const auto&... arguments) {
  const int64_t length = 64 * order;
  std::vector<double> work(2 * length);
  fortran(type, name, arguments..., work.data(), length, info);
}

}  // namespace cuda_double
