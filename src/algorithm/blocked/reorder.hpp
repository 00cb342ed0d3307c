#pragma once

// Exchanging neighbouring blocks of a Schur form (Bai and Demmel, 1993). For [[A, C], [0, B]] and
// the X with A X - X B = C, the columns of [-X; I] span the subspace of B's eigenvalues.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "algorithm/blocked/matrix.hpp"

namespace corewise::detail::blocked {

/// Rotates (u, v) so that u lies along the unit direction (c, s).
template <class T>
void turn(T& u, T& v, T c, T s) {
  const T kept = u;
  u = (kept * c) + (v * s);
  v = (v * conjugate(c)) - (kept * conjugate(s));
}

/// Of order 4 at most.
template <class T>
using Tiny = std::array<std::array<T, 4>, 4>;

/// The X of the blocks of order p and q in `d`, with entry (i, j) at i + p j. A pivot below
/// `least` is replaced by that.
template <class T>
std::array<T, 4> couple_blocks(const Matrix<T>& d, Size p, Size q, RealOf<T> least) {
  const Size count = p * q;
  Tiny<T> a{};
  std::array<T, 4> x{};
  for (Size j = 0; j < q; ++j) {
    for (Size i = 0; i < p; ++i) {
      x[i + (p * j)] = d(i, p + j);
      for (Size k = 0; k < p; ++k) a[i + (p * j)][k + (p * j)] += d(i, k);
      for (Size k = 0; k < q; ++k) a[i + (p * j)][i + (p * k)] -= d(p + k, p + j);
    }
  }
  for (Size k = 0; k < count; ++k) {
    Size pivot = k;
    for (Size i = k + 1; i < count; ++i)
      pivot = magnitude(a[i][k]) > magnitude(a[pivot][k]) ? i : pivot;
    std::swap(a[k], a[pivot]);
    std::swap(x[k], x[pivot]);
    if (magnitude(a[k][k]) < least) a[k][k] = least;
    for (Size i = k + 1; i < count; ++i) {
      const T factor = a[i][k] / a[k][k];
      for (Size j = k + 1; j < count; ++j) a[i][j] -= factor * a[k][j];
      x[i] -= factor * x[k];
    }
  }
  for (Size k = count; k-- > 0;) {
    for (Size j = k + 1; j < count; ++j) x[k] -= a[k][j] * x[j];
    x[k] /= a[k][k];
  }
  return x;
}

/// A unitary matrix whose first q columns span those of [-X; I], by rotations.
template <class T>
Tiny<T> basis_for_exchange(const std::array<T, 4>& x, Size p, Size q) {
  Tiny<T> columns{};
  Tiny<T> basis{};
  for (Size i = 0; i < p + q; ++i) {
    basis[i][i] = 1;
    for (Size j = 0; j < q; ++j) columns[j][i] = i < p ? -x[i + (p * j)] : T(i - p == j ? 1 : 0);
  }
  for (Size j = 0; j < q; ++j) {
    for (Size i = j + p; i-- > j;) {
      const RealOf<T> size = magnitude(columns[j][i]) + magnitude(columns[j][i + 1]);
      if (size == 0) continue;
      T c = columns[j][i] / size;
      T s = columns[j][i + 1] / size;
      const RealOf<T> length = std::sqrt(std::norm(c) + std::norm(s));
      c /= length;
      s /= length;
      for (Size k = j; k < q; ++k)
        turn(columns[k][i], columns[k][i + 1], conjugate(c), conjugate(s));
      for (Size k = 0; k < p + q; ++k) turn(basis[k][i], basis[k][i + 1], c, s);
    }
  }
  return basis;
}

/// a = a u, or a ū, where a has as many columns as u has rows.
template <class T>
void multiply_by_tiny(const Matrix<T>& a, Tiny<T> u, bool conjugates) {
  for (auto& row : u) {
    for (T& entry : row) entry = conjugates ? conjugate(entry) : entry;
  }
  const auto in_order = [&]<Size Order>() {
    for (Size i = 0; i < a.rows; ++i) {
      std::array<T, Order> row{};
#pragma GCC unroll 4
      for (Size k = 0; k < Order; ++k) {
#pragma GCC unroll 4
        for (Size j = 0; j < Order; ++j) row[j] += a(i, k) * u[k][j];
      }
#pragma GCC unroll 4
      for (Size j = 0; j < Order; ++j) a(i, j) = row[j];
    }
  };
  if (a.columns == 2) in_order.template operator()<2>();
  if (a.columns == 3) in_order.template operator()<3>();
  if (a.columns == 4) in_order.template operator()<4>();
}

/// Exchanges the block of order p at (i, i) with that of order q below it, and turns the columns of
/// z alike. False, with nothing changed, if their eigenvalues are too close for that to be
/// accurate.
template <class T>
bool exchange_blocks(const Matrix<T>& t, const Matrix<T>& z, Size i, Size p, Size q) {
  using Limits = std::numeric_limits<RealOf<T>>;
  const Size order = p + q;
  const Matrix<T> both = t.block(i, i, order, order);
  std::array<T, 16> entries{};
  const Matrix<T> trial{entries.data(), order, order, 1, order};
  RealOf<T> largest = 0;
  for_each_entry(trial, [&](Size row, Size column) {
    largest = std::max(largest, magnitude(trial(row, column) = both(row, column)));
  });
  const RealOf<T> noise = std::max(Limits::epsilon() * largest, Limits::min());
  const Tiny<T> basis = basis_for_exchange(couple_blocks(both, p, q, noise), p, q);
  multiply_by_tiny(trial, basis, false);
  multiply_by_tiny(trial.transposed(), basis, true);
  bool is_accurate = true;
  for_each_entry(trial.from(q).left(q), [&](Size row, Size column) {
    is_accurate = is_accurate && magnitude(std::exchange(trial(q + row, column), 0)) <= 10 * noise;
  });
  if (!is_accurate) return false;
  for_each_entry(both, [&](Size row, Size column) { both(row, column) = trial(row, column); });
  multiply_by_tiny(t.block(0, i, i, order), basis, false);
  multiply_by_tiny(t.from(i, i + order).top(order).transposed(), basis, true);
  multiply_by_tiny(z.from(0, i).left(order), basis, false);
  return true;
}

}  // namespace corewise::detail::blocked
