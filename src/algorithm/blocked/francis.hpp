#pragma once

// Francis's QR iteration on a Hessenberg matrix. Taking two shifts at a time keeps a real matrix
// real, and serves a complex one too. Either way blocks of order 2 remain on the diagonal.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>

#include "algorithm/blocked/kernels.hpp"

namespace corewise::detail::blocked {

/// For a real matrix they are real, or conjugates.
template <class T>
using Shifts = std::array<std::complex<RealOf<T>>, 2>;

/// The eigenvalues of the block of order 2 at (i, i). For a real block they are real, or conjugates
/// with the positive imaginary part first.
template <class T>
struct EigenvaluePair {
  using Complex = std::complex<RealOf<T>>;

  EigenvaluePair(const Matrix<T>& h, Size i) {
    const T half_gap = (h(i, i) - h(i + 1, i + 1)) / RealOf<T>{2};
    const RealOf<T> size = magnitude(half_gap) +
                           (std::sqrt(magnitude(h(i, i + 1))) * std::sqrt(magnitude(h(i + 1, i))));
    first = second = h(i + 1, i + 1);
    if (size == 0) return;
    const RealOf<T> scale = power_of_two_near(size);
    const T p = half_gap / scale;
    const T product = h(i, i + 1) / scale * h(i + 1, i) / scale;
    Complex root = std::sqrt(Complex((p * p) + product));
    const bool conjugates = !StdComplex<T> && root.imag() != 0;
    if (!conjugates && std::real(std::conj(root) * p) < 0) root = -root;
    offset = (p + root) * scale;
    first += offset;
    second = conjugates ? std::conj(first) : second - (product / (p + root) * scale);
  }

  Complex first;
  Complex second;  ///< Unless they are conjugates, the nearer to the last diagonal entry.
  /// `first` less that entry. With the entry below the diagonal it makes the first's eigenvector.
  Complex offset = 0;
};

/// Whether the entry left of the diagonal in row i may be dropped. The second test, by Ahues and
/// Tisseur, keeps the small eigenvalues of a graded matrix accurate.
template <class T>
bool is_negligible(const Matrix<T>& h, Size i) {
  using Real = RealOf<T>;
  constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  const Real tiny = std::numeric_limits<Real>::min() / epsilon;
  const Real below = magnitude(h(i, i - 1));
  if (below <= tiny) return true;
  Real beside = magnitude(h(i - 1, i - 1)) + magnitude(h(i, i));
  if (beside == 0 && i >= 2) beside += magnitude(h(i - 1, i - 2));
  if (beside == 0 && i + 1 < h.rows) beside += magnitude(h(i + 1, i));
  if (below > epsilon * beside) return false;
  const Real above = magnitude(h(i - 1, i));
  const Real diagonal = magnitude(h(i, i));
  const Real gap = magnitude(h(i - 1, i - 1) - h(i, i));
  const Real scale = std::max(below, above) + std::max(diagonal, gap);
  return std::min(below, above) * (std::max(below, above) / scale) <=
         std::max(tiny, epsilon * std::min(diagonal, gap) * (std::max(diagonal, gap) / scale));
}

/// The first row of the block that ends at `last`, and has nothing to drop below its diagonal.
template <class T>
Size start_of_block(const Matrix<T>& h, Size last) {
  Size first = last;
  while (first > 0 && !is_negligible(h, first)) --first;
  if (first > 0) h(first, first - 1) = 0;
  return first;
}

/// An arbitrary pair near the entry (centre, centre), which breaks the cycles of matrices like a
/// permutation. It is as far off as the two entries below the diagonal that end in row i are large.
template <class T>
Shifts<T> exceptional_shifts(const Matrix<T>& h, Size centre, Size i) {
  using Complex = std::complex<RealOf<T>>;
  const Complex offset =
      (magnitude(h(i, i - 1)) + magnitude(h(i - 1, i - 2))) * Complex(0.75F, 0.66F);
  return {Complex(h(centre, centre)) + offset, Complex(h(centre, centre)) + std::conj(offset)};
}

/// The first column of (h - s₀)(h - s₁), scaled.
template <class T>
std::array<T, 3> first_column(const Matrix<T>& h, Size i, const Shifts<T>& s) {
  using Real = RealOf<T>;
  using Complex = std::complex<Real>;
  const Complex corner = h(i, i);
  const Real scale = magnitude(corner - s[1]) + magnitude(h(i + 1, i));
  if (scale == 0) return {};
  const T below = h(i + 1, i) / scale;
  const auto in_field = [](Complex x) -> T {
    if constexpr (StdComplex<T>) {
      return x;
    } else {
      return x.real();
    }
  };
  return {(below * h(i, i + 1)) + in_field((corner - s[0]) * ((corner - s[1]) / scale)),
          below * in_field((corner - s[0]) + (h(i + 1, i + 1) - s[1])), below * h(i + 2, i + 1)};
}

/// I - τ v vᴴ with v = (1, second, third), on two or three rows.
template <class T>
struct SmallReflector {
  using Real = RealOf<T>;

  T tau = 0;
  T second = 0;
  T third = 0;
  Real beta = 0;

  explicit SmallReflector(std::array<T, 3> x) {
    const Real size = magnitude(x[0]) + magnitude(x[1]) + magnitude(x[2]);
    if (size == 0) return;
    for (T& entry : x) entry /= size;
    beta = -std::copysign(std::sqrt(std::norm(x[0]) + std::norm(x[1]) + std::norm(x[2])),
                          std::real(x[0]));
    const T gap = x[0] - beta;
    const T reciprocal = conjugate(gap) / std::norm(gap);
    tau = -gap / beta;
    second = x[1] * reciprocal;
    third = x[2] * reciprocal;
    beta *= size;
  }

  /// a = a H, for the columns of a. The transpose of a's rows gets Hᴴ with `conjugated`.
  void apply(const Matrix<T>& a, bool conjugated) const {
    const auto take = [&](T x) { return conjugated ? conjugate(x) : x; };
    const T u = take(second);
    const T w = take(third);
    const T t = take(tau);
    T* x = &a(0, 0);
    T* y = &a(0, 1);
    if (a.columns == 2) {
      for (Size i = 0; i != a.rows * a.row_step; i += a.row_step) {
        const T amount = t * (x[i] + (u * y[i]));
        x[i] -= amount;
        y[i] -= amount * conjugate(u);
      }
      return;
    }
    T* z = &a(0, 2);
    const auto update = [&](Size i) {
      const T amount = t * (x[i] + (u * y[i]) + (w * z[i]));
      x[i] -= amount;
      y[i] -= amount * conjugate(u);
      z[i] -= amount * conjugate(w);
    };
    if (a.row_step == 1) {
#pragma omp simd
      for (Size i = 0; i < a.rows; ++i) update(i);
    } else {
      for (Size i = 0; i < a.rows; ++i) update(i * a.row_step);
    }
  }
};

/// Rows and columns `first` to `last`, which hold one block of a Hessenberg matrix or more.
struct Span {
  Size first;
  Size last;

  Size size() const { return last - first + 1; }
};

/// Starts a bulge at the block's first row, or moves it on to row k. The reflection is applied
/// to h as far as `reach` goes, and to z.
template <class T>
void chase_bulge(const Matrix<T>& h, Span block, Size k, const Shifts<T>& shifts, Span reach,
                 const Matrix<T>& z, Size first_of_z) {
  const Size size = std::min<Size>(3, block.last - k + 1);
  const SmallReflector<T> reflector(
      k == block.first
          ? first_column(h, k, shifts)
          : std::array<T, 3>{h(k, k - 1), h(k + 1, k - 1), size == 3 ? h(k + 2, k - 1) : 0});
  for (Size i = 0; k > block.first && i < size; ++i) h(k + i, k - 1) = i == 0 ? reflector.beta : 0;
  reflector.apply(h.block(k, k, size, reach.last + 1 - k).transposed(), true);
  reflector.apply(h.block(reach.first, k, std::min(k + 3, block.last) + 1 - reach.first, size),
                  false);
  if (!z.empty()) reflector.apply(z.block(0, k - first_of_z, z.rows, size), false);
}

/// Makes h block triangular, and multiplies z by the reflections. With z empty, only the blocks on
/// the diagonal are right. False if it does not converge.
template <class T>
bool iterate_double_shifts(const Matrix<T>& h, const Matrix<T>& z) {
  const Size most_steps = 30 * std::max<Size>(10, h.rows);
  for (Size last = h.rows - 1, steps = 0; last > 0;) {
    const Span block{start_of_block(h, last), last};
    if (block.size() <= 2) {
      last = block.first - 1;
      steps = 0;
      continue;
    }
    if (++steps > most_steps) return false;
    const EigenvaluePair<T> corner(h, last - 1);
    const bool conjugates = !StdComplex<T> && corner.first.imag() != 0;
    Shifts<T> shifts{conjugates ? corner.first : corner.second, corner.second};
    if (steps % 10 == 0) {
      shifts = steps % 20 == 0 ? exceptional_shifts(h, last, last)
                               : exceptional_shifts(h, block.first, block.first + 2);
    }
    for (Size k = block.first; k < last; ++k)
      chase_bulge(h, block, k, shifts, z.empty() ? block : Span{0, h.rows - 1}, z, 0);
    if (last > 32) checkpoint();
  }
  return true;
}

}  // namespace corewise::detail::blocked
