#pragma once

// The members of DenseKernels, and what their files share.

#include "backends/native/matrix/dense_kernels.hpp"
#include "backends/native/simd/loops.hpp"

namespace corewise::detail::native::COREWISE_ISA {

template <class T>
struct Products {
  static void multiply(const Matrix<T>& c, Update update, const Matrix<T>& a, const Matrix<T>& b,
                       Part needed);
  static void copy(const Matrix<T>& to, const Matrix<T>& from);
};

/// Kernels that use each entry once, and so run along whatever is contiguous.
template <class T>
struct Sweeps {
  static void multiply_vector(const Matrix<T>& y, Update update, const Matrix<T>& a,
                              const Matrix<T>& x);
  /// For a column x and a row y, with c column-major and not assigned.
  static void multiply_outer(const Matrix<T>& c, Update update, const Matrix<T>& x,
                             const Matrix<T>& y);
  static void multiply_hermitian(T* y, const Matrix<T>& a, const T* x);
  static void substitute(const Matrix<T>& a, Part triangle, bool unit_diagonal, const Matrix<T>& b);
  static void divide(T* x, Size count, T divisor);
  static RealOf<T> largest_part(const T* x, Size count);
  static Size find_pivot(const T* x, Size count);
};

/// A product of reals, with contiguous rows in c, from the factors as they lie.
template <class T>
void multiply_by_tiles(const Matrix<T>& c, Update update, const Matrix<T>& a, const Matrix<T>& b);

/// `to[p * pitch + lane] = from[lane * lane_step + p * depth_step]`, for reals.
template <class T>
void copy_into_lanes(T* to, Size pitch, const T* from, Size lane_step, Size depth_step, Size lanes,
                     Size depth);

template <class T>
inline constexpr Size parts_in = StdComplex<T> ? 2 : 1;

template <class T>
RealOf<T>* reals_of(T* data) {
  return reinterpret_cast<RealOf<T>*>(data);
}

template <class T>
const RealOf<T>* reals_of(const T* data) {
  return reinterpret_cast<const RealOf<T>*>(data);
}

}  // namespace corewise::detail::native::COREWISE_ISA
