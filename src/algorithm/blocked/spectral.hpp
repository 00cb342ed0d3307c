#pragma once

// The Hermitian eigenproblem and the singular value decomposition: reduce, divide and conquer, and
// reflect the vectors back. Matrices are column-major and finite, with a norm whose square is in
// range.

#include <algorithm>
#include <limits>
#include <vector>

#include "algorithm/blocked/divide_and_conquer.hpp"
#include "algorithm/blocked/reductions.hpp"

namespace corewise::detail::blocked {

/// Column j of `to` becomes column `order[j]` of `from`.
template <class T>
void take_columns(const Matrix<T>& to, const Matrix<double>& from, const std::vector<Size>& order) {
  for_each_entry(to, [&](Size i, Size j) { to(i, j) = static_cast<RealOf<T>>(from(i, order[j])); });
}

/// From the lower triangle of a. The values ascend, and `with_vectors` theirs overwrite a.
template <class T>
void eigh(const Matrix<T>& a, RealOf<T>* values, bool with_vectors) {
  const Size n = a.rows;
  std::vector<double> d(n);
  std::vector<double> e(n);
  std::vector<T> taus(n);
  tridiagonalize(a, d.data(), e.data(), taus.data());
  const TridiagonalEigensystem system(d, e.data(), with_vectors);
  const std::vector<Size> order = ascending_order(d);
  for (Size j = 0; j < n; ++j) values[j] = static_cast<RealOf<T>>(d[order[j]]);
  if (!with_vectors) return;
  const auto reflectors = Workspace<T>::copy_of(a.from(1).left(n - 1));
  take_columns(a, system.vectors(), order);
  apply_reflectors<T>(reflectors, taus.data(), a.from(1), false);
}

/// a = Q B Gᵀ, in the place of a matrix that is not wide.
template <class T>
class Bidiagonalized {
 public:
  explicit Bidiagonalized(const Matrix<T>& a)
      : a_(a), left_taus_(a.columns), right_taus_(a.columns) {
    bidiagonalize(a, left_taus_.data(), right_taus_.data());
  }

  /// Of B. The values descend, and `order` says which vectors are theirs.
  BidiagonalSvd decompose(RealOf<T>* values, std::vector<Size>& order, bool with_vectors) const {
    const Size n = a_.columns;
    std::vector<double> d(n);
    std::vector<double> e(n);
    for (Size i = 0; i < n; ++i) d[i] = std::real(a_(i, i));
    for (Size i = 1; i < n; ++i) e[i - 1] = std::real(a_(i - 1, i));
    BidiagonalSvd inner(d, e.data(), with_vectors);
    for (double& value : d) value = -value;
    order = ascending_order(d);
    for (Size j = 0; j < n; ++j) values[j] = static_cast<RealOf<T>>(-d[order[j]]);
    return inner;
  }

  void apply_q(const Matrix<T>& c, bool adjoint) const {
    apply_reflectors(a_, left_taus_.data(), c, adjoint);
  }
  void apply_g(const Matrix<T>& c) const {
    apply_reflectors(a_.top(a_.columns - 1).from(0, 1).transposed(), right_taus_.data(), c.from(1),
                     false);
  }

 private:
  Matrix<T> a_;
  std::vector<T> left_taus_;
  std::vector<T> right_taus_;
};

/// a = u Σ vh, for a matrix that is not wide, and which is lost. u has as many columns as a has, or
/// is square. For the values alone, u and vh are empty.
template <class T>
void svd(const Matrix<T>& a, RealOf<T>* values, const Matrix<T>& u, const Matrix<T>& vh) {
  const Size n = a.columns;
  const bool with_vectors = !u.empty();
  if (with_vectors) set_identity(u);

  // QR runs at the speed of products, so a tall matrix is first made square.
  if (2 * a.rows > 3 * n && a.rows * n > 1024) {
    std::vector<T> taus(n);
    factor_qr(a, taus.data());
    const auto r = Workspace<T>::copy_of(a.top(n));
    clear_below_diagonal<T>(r);
    svd<T>(r, values, with_vectors ? u.block(0, 0, n, n) : u, vh);
    if (with_vectors) apply_reflectors(a, taus.data(), u, false);
    return;
  }

  const Bidiagonalized<T> reduced(a);
  std::vector<Size> order;
  const BidiagonalSvd inner = reduced.decompose(values, order, with_vectors);
  if (!with_vectors) return;

  take_columns(u.block(0, 0, n, n), inner.left(), order);
  reduced.apply_q(u, false);
  const Workspace<T> w(n, n);
  take_columns<T>(w, inner.right(), order);
  reduced.apply_g(w);
  copy(vh, w.transposed());
}

/// As `least_squares` for a square matrix, with x in the place of b. The reflections go to b alone,
/// and only a matrix that lacks rank needs singular vectors.
template <class T>
Size square_least_squares(const Matrix<T>& a, const Matrix<T>& b, RealOf<T> rcond,
                          RealOf<T>* values) {
  const Size n = a.rows;
  const Bidiagonalized<T> reduced(a);
  std::vector<Size> order;
  reduced.decompose(values, order, false);
  Size rank = 0;
  while (rank < n && values[rank] > rcond * values[0]) ++rank;
  reduced.apply_q(b, true);
  // Below ε, a value that counts may still belong to a zero on the diagonal.
  if (rank == n && values[n - 1] > std::numeric_limits<RealOf<T>>::epsilon() * values[0]) {
    for (Size j = 0; j < b.columns; ++j) {
      for (Size i = n; i-- > 0;) {
        b(i, j) = (b(i, j) - (i + 1 < n ? b(i + 1, j) * std::real(a(i, i + 1)) : T{})) /
                  std::real(a(i, i));
      }
    }
  } else {
    const BidiagonalSvd inner = reduced.decompose(values, order, true);
    while (rank > 0 && values[rank - 1] == 0) --rank;
    const Workspace<T> vectors(n, rank);
    const Workspace<T> parts(rank, b.columns);
    take_columns<T>(vectors, inner.left(), order);
    multiply<T>(parts, Update::assign, vectors.transposed(), b);
    for_each_entry<T>(parts, [&](Size i, Size j) { parts(i, j) /= values[i]; });
    take_columns<T>(vectors, inner.right(), order);
    multiply<T>(b, Update::assign, vectors, parts);
  }
  // The inverse of Gᵀ is the conjugate of G.
  const auto conjugate_b = [&] {
    for_each_entry(b, [&](Size i, Size j) { b(i, j) = conjugate(b(i, j)); });
  };
  conjugate_b();
  reduced.apply_g(b);
  conjugate_b();
  return rank;
}

/// The shortest x that minimises |a x - b|, with singular values up to `rcond` times the largest
/// taken for zero. Returns how many others there are. b has as many rows as a's longer side, and x
/// replaces its first ones. a is lost.
template <class T>
Size least_squares(const Matrix<T>& a, const Matrix<T>& b, RealOf<T> rcond, RealOf<T>* values) {
  const Size k = std::min(a.rows, a.columns);
  std::vector<T> taus(k);
  if (a.rows > k) {
    factor_qr(a, taus.data());
    apply_reflectors(a, taus.data(), b, true);
    clear_below_diagonal(a.top(k));
  }
  if (a.columns == k) return square_least_squares(a.top(k), b.top(k), rcond, values);

  // With aᴴ = Q R, x is Q times the solution for Rᴴ.
  const auto reflectors = Workspace<T>::copy_of(a.adjoint());
  factor_qr<T>(reflectors, taus.data());
  copy(a.left(k), reflectors.top(k).adjoint());
  clear_below_diagonal(a.left(k).transposed());
  const Size rank = square_least_squares(a.left(k), b.top(k), rcond, values);
  fill(b.from(k), T{});
  apply_reflectors<T>(reflectors, taus.data(), b, false);
  return rank;
}

}  // namespace corewise::detail::blocked
