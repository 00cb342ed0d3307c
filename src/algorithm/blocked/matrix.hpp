#pragma once

#include <cmath>
#include <complex>
#include <corewise/dtype.hpp>
#include <cstdint>

#include "algorithm/lanes.hpp"

namespace corewise::detail::blocked {

using algorithm::Part;
using Size = std::int64_t;

template <class T>
using RealOf = decltype(std::real(T{}));

/// Unlike `std::conj`, it leaves a real number real.
template <class T>
T conjugate(T x) {
  if constexpr (StdComplex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

/// |re| + |im|.
template <class T>
RealOf<T> magnitude(T x) {
  return std::abs(std::real(x)) + std::abs(std::imag(x));
}

/// A view of host memory, with steps counted in elements. A vector is a matrix of one column.
template <class T>
struct Matrix {
  T* data = nullptr;
  Size rows = 0;
  Size columns = 0;
  Size row_step = 1;
  Size column_step = 0;
  bool conjugated = false;  ///< For the kernels that read it. Plain access ignores this.

  T& operator()(Size i, Size j = 0) const { return data[(i * row_step) + (j * column_step)]; }
  bool empty() const { return rows == 0 || columns == 0; }

  Matrix block(Size i, Size j, Size height, Size width) const {
    T* first = height == 0 || width == 0 ? data : &(*this)(i, j);
    return {first, height, width, row_step, column_step, conjugated};
  }
  Matrix from(Size i, Size j = 0) const { return block(i, j, rows - i, columns - j); }
  Matrix top(Size height) const { return block(0, 0, height, columns); }
  Matrix left(Size width) const { return block(0, 0, rows, width); }
  Matrix row(Size i) const { return block(i, 0, 1, columns); }
  Matrix column(Size j) const { return block(0, j, rows, 1); }

  Matrix transposed() const { return {data, columns, rows, column_step, row_step, conjugated}; }
  Matrix conj() const {
    return {data, rows, columns, row_step, column_step, StdComplex<T> && !conjugated};
  }
  Matrix adjoint() const { return conj().transposed(); }

  /// As BLAS means it: contiguous columns, in ascending order, that do not overlap.
  bool is_column_major() const {
    return (rows <= 1 || row_step == 1) && (columns <= 1 || column_step >= rows);
  }
  bool is_row_major() const { return transposed().is_column_major(); }
};

template <class T>
Matrix<T> vector_at(T* data, Size size) {
  return {data, size, 1, 1, size};
}

inline Part opposite(Part triangle) {
  return triangle == Part::lower ? Part::upper : (triangle == Part::upper ? Part::lower : triangle);
}

/// Calls `body(i, j)` for every entry, in the order of memory.
template <class T>
void for_each_entry(const Matrix<T>& a, const auto& body) {
  const bool by_rows = a.row_step != 1 && a.column_step == 1;
  for (Size outer = 0; outer < (by_rows ? a.rows : a.columns); ++outer) {
    if (by_rows) {
      for (Size j = 0; j < a.columns; ++j) body(outer, j);
    } else {
      for (Size i = 0; i < a.rows; ++i) body(i, outer);
    }
  }
}

template <class T>
void fill(const Matrix<T>& a, T value) {
  for_each_entry(a, [&](Size i, Size j) { a(i, j) = value; });
}

template <class T>
void set_identity(const Matrix<T>& a) {
  fill(a, T{});
  for (Size i = 0; i < a.rows && i < a.columns; ++i) a(i, i) = 1;
}

template <class T>
void clear_below_diagonal(const Matrix<T>& a) {
  if (a.is_column_major()) {
    for (Size j = 0; j < a.columns && j < a.rows; ++j) fill(a.column(j).from(j + 1), T{});
  } else {
    for (Size i = 1; i < a.rows; ++i) fill(a.row(i).left(i < a.columns ? i : a.columns), T{});
  }
}

}  // namespace corewise::detail::blocked
