#pragma once

// Householder reflections H = I - τ v vᴴ and QR, in LAPACK's conventions: column j of a matrix of
// reflectors holds v below the diagonal, where a 1 is implied, and Q = H₀ H₁ ...

#include <algorithm>
#include <limits>

#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::blocked {

/// Finds the H for which Hᴴ x is (β, 0, ...) with β real. Leaves β and v in the contiguous x, and
/// returns τ.
template <class T>
T make_reflector(const Matrix<T>& x) {
  using Real = RealOf<T>;
  using Limits = std::numeric_limits<Real>;
  const Matrix<T> tail = x.from(1);
  const auto squares = [&] { return std::real(dot(tail, tail)) + std::norm(std::imag(x(0))); };
  Real rest = squares();
  Real scale = 1;
  if (!(rest > Limits::min() / Limits::epsilon() && rest + std::norm(x(0)) < Limits::max())) {
    if (largest_part(tail.data, tail.rows) == 0 && std::imag(x(0)) == 0) return 0;
    if (const Real largest = largest_part(x.data, x.rows); std::isfinite(largest)) {
      scale = power_of_two_near(largest);
      divide(x.data, x.rows, T{scale});
      rest = squares();
    }
  }
  const T head = x(0);
  const Real alpha = std::real(head);
  const Real beta = -std::copysign(std::sqrt((alpha * alpha) + rest), alpha);
  divide(tail.data, tail.rows, head - beta);
  x(0) = beta * scale;
  return (beta - head) / beta;
}

/// Applies reflectors one at a time, which suits few or short columns.
template <class T>
class Reflector {
 public:
  Reflector(Size rows, Size columns) : v_(rows), overlap_(columns) {}

  /// c = (I - τ v vᴴ) c, for the v below the head of `stored`.
  void apply(const Matrix<T>& stored, T tau, const Matrix<T>& c) const {
    if (c.empty() || tau == T{}) return;
    const Matrix<T> v = v_.top(stored.rows);
    const Matrix<T> overlap = overlap_.top(c.columns).transposed();
    copy(v, stored);
    v(0) = 1;
    multiply(overlap, Update::assign, v.adjoint(), c);
    for (Size j = 0; j < c.columns; ++j) overlap(0, j) *= tau;
    multiply(c, Update::subtract, v, overlap);
  }

 private:
  Workspace<T> v_;
  Workspace<T> overlap_;
};

/// Several reflectors as one, I - V T Vᴴ with T triangular, which is applied by products.
template <class T>
class BlockReflector {
 public:
  BlockReflector(const Matrix<T>& stored, const T* taus)
      : v_(Workspace<T>::copy_of(stored)), t_(stored.columns, stored.columns) {
    const Size count = stored.columns;
    clear_below_diagonal(v_.top(count).transposed());
    for (Size j = 0; j < count; ++j) v_(j, j) = 1;
    const Workspace<T> overlaps(count, count);
    multiply<T>(overlaps, Update::assign, v_.adjoint(), v_, Part::upper);
    fill<T>(t_, T{});
    for (Size j = 0; j < count; ++j) {
      for (Size i = 0; i < j; ++i) overlaps(i, j) *= -taus[j];
      multiply(t_.column(j).top(j), Update::assign, t_.block(0, 0, j, j),
               overlaps.column(j).top(j));
      t_(j, j) = taus[j];
    }
  }

  void apply(const Matrix<T>& c, bool adjoint) const {
    const Workspace<T> overlap(v_.columns, c.columns);
    const Workspace<T> amount(v_.columns, c.columns);
    multiply<T>(overlap, Update::assign, v_.adjoint(), c);
    multiply<T>(amount, Update::assign, adjoint ? t_.adjoint() : Matrix<T>(t_), overlap);
    multiply<T>(c, Update::subtract, v_, amount);
  }

 private:
  Workspace<T> v_;
  Workspace<T> t_;
};

/// How many reflectors to apply together to so many columns. Forming T costs as much as a few
/// columns for each of them.
inline Size reflectors_in_block(Size columns) {
  if (columns <= 12) return 1;
  if (columns <= 96) return 12;
  return columns <= 320 ? 24 : (columns <= 768 ? 48 : 96);
}

/// c = Q c, or Qᴴ c.
template <class T>
void apply_reflectors(const Matrix<T>& stored, const T* taus, const Matrix<T>& c, bool adjoint) {
  const Size width = reflectors_in_block(c.columns);
  const Size blocks = (stored.columns + width - 1) / width;
  const Reflector<T> single(stored.rows, c.columns);
  for (Size block = 0; block < blocks; ++block) {
    const Size j = (adjoint ? block : blocks - 1 - block) * width;
    const Matrix<T> panel = stored.from(j, j).left(std::min(width, stored.columns - j));
    if (width == 1) {
      single.apply(panel, adjoint ? conjugate(taus[j]) : taus[j], c.from(j));
    } else {
      BlockReflector(panel, taus + j).apply(c.from(j), adjoint);
    }
  }
}

/// As LAPACK's geqrf, for a column-major matrix.
template <class T>
void factor_qr(const Matrix<T>& a, T* taus) {
  const Size count = std::min(a.rows, a.columns);
  const Size width = reflectors_in_block(a.columns);
  if (width == 1) {
    const Reflector<T> single(a.rows, a.columns);
    for (Size j = 0; j < count; ++j) {
      taus[j] = make_reflector(a.column(j).from(j));
      single.apply(a.column(j).from(j), conjugate(taus[j]), a.from(j, j + 1));
    }
    return;
  }
  for (Size j = 0; j < count; j += width) {
    const Matrix<T> panel = a.from(j, j).left(std::min(width, count - j));
    const Matrix<T> rest = a.from(j, j + panel.columns);
    factor_qr(panel, taus + j);
    if (!rest.empty()) BlockReflector(panel, taus + j).apply(rest, true);
  }
}

/// As LAPACK's orgqr: overwrites q, which starts with `count` reflectors, by columns of Q.
template <class T>
void form_q(const Matrix<T>& q, Size count, const T* taus) {
  const auto make_identity = [&](Size first, Size end) {
    fill(q.left(end).from(0, first), T{});
    for (Size j = first; j < end; ++j) q(j, j) = 1;
  };
  make_identity(count, q.columns);
  if (q.columns <= 24) {
    const auto stored = Workspace<T>::copy_of(q.left(count));
    const Reflector<T> single(q.rows, q.columns);
    make_identity(0, count);
    for (Size j = count; j-- > 0;) single.apply(stored.column(j).from(j), taus[j], q.from(j, j));
    return;
  }
  const Size width = reflectors_in_block(q.columns);
  for (Size end = count, j = 0; end > 0; end = j) {
    j = (end - 1) / width * width;
    const BlockReflector reflector(q.left(end).from(j, j), taus + j);
    make_identity(j, end);
    reflector.apply(q.from(j, j), false);
  }
}

}  // namespace corewise::detail::blocked
