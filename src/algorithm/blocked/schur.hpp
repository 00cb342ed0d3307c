#pragma once

// The Schur form of a general matrix, a = z t zᴴ.

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "algorithm/blocked/balance.hpp"
#include "algorithm/blocked/multishift.hpp"
#include "algorithm/blocked/reorder.hpp"

namespace corewise::detail::blocked {

/// Turns basis vector i to the direction (x, y) within the block of order 2 there, whose diagonal
/// entries then are `first` and `second`. z may be empty.
template <class T>
void rotate_block(const Matrix<T>& t, const Matrix<T>& z, Size i, T x, T y, T first, T second) {
  const auto length = std::hypot(std::abs(x), std::abs(y));
  x /= length;
  y /= length;
  // Without its last entry, the block's others are accurate even if they are far smaller.
  t(i, i) -= std::exchange(t(i + 1, i + 1), 0);
  for (Size j = i; j < t.rows; ++j) turn(t(i, j), t(i + 1, j), conjugate(x), conjugate(y));
  for (Size row = 0; row < i + 2; ++row) turn(t(row, i), t(row, i + 1), x, y);
  for (Size row = 0; row < z.rows; ++row) turn(z(row, i), z(row, i + 1), x, y);
  t(i, i) = first;
  t(i + 1, i + 1) = second;
}

/// Leaves blocks of order 1 and 2 on the diagonal. A real block with conjugate eigenvalues has
/// equal entries there, as in LAPACK. With z empty, only the blocks are right. False if the
/// iteration does not converge.
template <class T>
bool reduce_to_blocks(const Matrix<T>& a, const Matrix<T>& z) {
  reduce_to_hessenberg(a, z);
  if (!MultishiftIteration<T>(a, z).run()) return false;
  if constexpr (!StdComplex<T>) {
    for (Size i = 0; i < a.rows; ++i) {
      if (!starts_pair(a, i) || EigenvaluePair<T>(a, i).first.imag() == 0) continue;
      // The rotation's double angle has the tangent (d - a) / (b + c).
      const T sum = a(i, i + 1) + a(i + 1, i);
      const T gap = a(i + 1, i + 1) - a(i, i);
      const T mean = a(i + 1, i + 1) - (gap / 2);
      if (gap != 0)
        rotate_block(a, z, i, std::abs(sum) + std::hypot(sum, gap), sum < 0 ? -gap : gap, mean,
                     mean);
    }
  }
  return true;
}

/// From the blocks of `a` and their basis `q` to t and z, in which each block is triangular whose
/// eigenvalues `R` can hold.
template <class T, class R>
void make_triangular(const Matrix<T>& a, const Matrix<T>& q, const Matrix<R>& t,
                     const Matrix<R>& z) {
  for_each_entry(t, [&](Size i, Size j) {
    t(i, j) = a(i, j);
    z(i, j) = q(i, j);
  });
  for (Size i = 0; i < a.rows; ++i) {
    if (!starts_pair(a, i)) continue;
    const EigenvaluePair<T> pair(a, i);
    if constexpr (StdComplex<R>) {
      rotate_block<R>(t, z, i, pair.offset, a(i + 1, i), pair.first, pair.second);
    } else {
      if (pair.first.imag() != 0) continue;
      rotate_block(t, z, i, pair.offset.real(), a(i + 1, i), pair.first.real(), pair.second.real());
    }
    t(i + 1, i) = 0;
  }
}

/// As `reduce_to_blocks`, after a permutation that spares triangular parts any rounding.
template <class T>
bool schur(const Matrix<T>& a, const Matrix<T>& z) {
  const Balance<T> balance(a, false);
  const Workspace<T> q(a.rows, a.rows);
  if (!reduce_to_blocks<T>(a, q)) return false;
  for_each_entry<T>(q, [&](Size i, Size j) { z(balance.origins[i], j) = q(i, j); });
  return true;
}

}  // namespace corewise::detail::blocked
