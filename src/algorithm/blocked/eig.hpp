#pragma once

// The eigenvalues and eigenvectors of a general matrix, from its Schur form.

#include <algorithm>
#include <complex>
#include <limits>

#include "algorithm/blocked/schur.hpp"

namespace corewise::detail::blocked {

/// Overwrites the triangular t, whose diagonal is `values`, with its eigenvectors. With
/// `skips_conjugates`, those of values below the real axis are left out.
template <class C>
void triangular_eigenvectors(const Matrix<C>& t, const C* values, bool skips_conjugates) {
  using Real = RealOf<C>;
  using Limits = std::numeric_limits<Real>;
  // With the matrix in range, these bounds leave room for one more step at any time.
  const Real large = std::sqrt(std::sqrt(Limits::max()));
  const Real least_gap = Limits::min() / Limits::epsilon();
  for (Size j = t.rows; j-- > 0;) {
    const Matrix<C> x = t.column(j).top(j + 1);
    const Real gap_floor = std::max(Limits::epsilon() * magnitude(values[j]), least_gap);
    if (skips_conjugates && values[j].imag() < 0) continue;
    x(j) = -1;
    for (Size i = j; i-- > 0;) {
      C gap = values[i] - values[j];
      if (magnitude(gap) < gap_floor) gap = gap_floor;  // The eigenvalue is repeated.
      const C entry = x(i);
      if (magnitude(entry) > large * magnitude(gap)) {
        // The factor may underflow, which is right for every entry but this one.
        const Real shrink = magnitude(gap) / magnitude(entry);
        for (Size k = 0; k <= j; ++k) x(k) *= shrink;
        x(i) = (entry / magnitude(entry)) / (gap / magnitude(gap));
      } else {
        x(i) = entry / gap;
      }
      multiply(x.top(i), Update::subtract, t.column(i).top(i), x.row(i));
    }
    if (j > 32) checkpoint();
  }
}

/// To length 1, with the largest entry real and positive. With `real`, that makes them all real.
template <class C>
void normalize_eigenvector(const Matrix<C>& x, bool real) {
  divide(x.data, x.rows, C{largest_part(x.data, x.rows)});
  C* largest = std::max_element(x.data, x.data + x.rows,
                                [](C a, C b) { return std::norm(a) < std::norm(b); });
  divide(x.data, x.rows, *largest);
  *largest = 1;
  for (Size i = 0; real && i < x.rows; ++i) x(i).imag(0);
  divide(x.data, x.rows, C{std::sqrt(std::real(dot(x, x)))});
}

/// For a finite, column-major matrix, which is lost. `vectors` may be empty. A real matrix has real
/// eigenpairs and exactly conjugate ones, side by side. False if the iteration does not converge.
template <class T>
bool eig(const Matrix<T>& a, std::complex<RealOf<T>>* values,
         const Matrix<std::complex<RealOf<T>>>& vectors) {
  using C = std::complex<RealOf<T>>;
  const Size n = a.rows;
  const Size kept = vectors.empty() ? 0 : n;
  const Balance<T> balance(a, true);
  const Workspace<T> q(kept, kept);
  if (!reduce_to_blocks<T>(a, q)) return false;
  if (kept == 0) {
    for (Size i = 0; i < n; ++i) {
      values[i] = a(i, i);
      if (!starts_pair(a, i)) continue;
      const EigenvaluePair<T> pair(a, i);
      values[i] = pair.first;
      values[++i] = pair.second;
    }
    return true;
  }

  const Workspace<C> t(n, n);
  const Workspace<C> z(n, n);
  make_triangular<T, C>(a, q, t, z);
  for (Size i = 0; i < n; ++i) values[i] = t(i, i);
  triangular_eigenvectors<C>(t, values, !StdComplex<T>);
  const Workspace<C> balanced(n, n);
  multiply<C>(balanced, Update::assign, z, t);
  for (Size j = 0; j < n; ++j) {
    const Matrix<C> x = vectors.column(j);
    if (!StdComplex<T> && values[j].imag() < 0) {
      copy(x, vectors.column(j - 1).conj());
      continue;
    }
    for (Size i = 0; i < n; ++i) x(balance.origins[i]) = balanced(i, j) * balance.scales[i];
    normalize_eigenvector(x, !StdComplex<T> && values[j].imag() == 0);
  }
  return true;
}

}  // namespace corewise::detail::blocked
