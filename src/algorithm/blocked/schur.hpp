#pragma once

// Towards the Schur form of a general matrix: balancing, reduction to Hessenberg form, and
// Francis's QR iteration. Taking two shifts at a time keeps a real matrix real, and serves a
// complex one too. Either way blocks of order 2 remain on the diagonal.

#include <algorithm>
#include <array>
#include <complex>
#include <limits>
#include <numeric>
#include <vector>

#include "algorithm/blocked/reflectors.hpp"

namespace corewise::detail::blocked {

/// A similarity that is exact: row i of the new matrix was row `origins[i]`, over `scales[i]`.
template <class T>
class Balance {
 public:
  explicit Balance(const Matrix<T>& a) : origins(a.rows), scales(a.rows, 1), end_(a.rows) {
    std::iota(origins.begin(), origins.end(), 0);
    while (isolate(a, true)) continue;
    while (isolate(a, false)) continue;
    for (int round = 0; round < 100 && equilibrate(a); ++round) checkpoint();
  }

  std::vector<Size> origins;
  std::vector<RealOf<T>> scales;

 private:
  /// Moves out the rows, or columns, that show an eigenvalue on their own. Returns whether any did.
  bool isolate(const Matrix<T>& a, bool rows) {
    const Matrix<T> lines = rows ? a : a.transposed();
    const Size before = end_ - begin_;
    for (Size i = end_; i-- > begin_;) {
      Size j = begin_;
      while (j < end_ && (j == i || lines(i, j) == T{})) ++j;
      if (j < end_) continue;
      const Size place = rows ? --end_ : begin_++;
      std::swap(origins[i], origins[place]);
      for (Size k = 0; k < a.rows; ++k) std::swap(a(i, k), a(place, k));
      for (Size k = 0; k < a.rows; ++k) std::swap(a(k, i), a(k, place));
    }
    return end_ - begin_ < before;
  }

  /// Brings each row's norm near its column's. Counting the diagonal in both spares a nearly
  /// triangular matrix a scaling that would spoil its eigenvectors.
  bool equilibrate(const Matrix<T>& a) {
    using Real = RealOf<T>;
    constexpr int most = std::numeric_limits<Real>::max_exponent / 4;
    bool changed = false;
    for (Size i = begin_; i < end_; ++i) {
      Real column = 0;
      Real row = 0;
      for (Size k = begin_; k < end_; ++k) {
        column += magnitude(a(k, i));
        row += magnitude(a(i, k));
      }
      if (column == 0 || row == 0) continue;
      const int power = (std::ilogb(row) - std::ilogb(column)) / 2;
      const Real factor = std::ldexp(Real{1}, power);
      if (std::abs(power + std::ilogb(scales[i])) > 2 * most) continue;
      if ((column * factor) + (row / factor) >= Real{0.95F} * (column + row)) continue;
      scales[i] *= factor;
      for (Size k = 0; k < a.rows; ++k) {
        if (k == i) continue;
        a(k, i) *= factor;
        a(i, k) /= factor;
      }
      changed = true;
    }
    return changed;
  }

  Size begin_ = 0;
  Size end_;
};

/// a = q h qᴴ, with h in the place of a. q may be empty.
template <class T>
void reduce_to_hessenberg(const Matrix<T>& a, const Matrix<T>& q) {
  const Size n = a.rows;
  const Size count = std::max<Size>(n - 2, 0);
  std::vector<T> taus(n);
  const Reflector<T> reflector(n, n);
  const Workspace<T> conjugated(n);
  for (Size j = 0; j < count; ++j) {
    const Matrix<T> v = a.column(j).from(j + 1);
    taus[j] = make_reflector(v);
    reflector.apply(v, conjugate(taus[j]), a.from(j + 1, j + 1));
    copy(conjugated.top(v.rows), v.conj());
    reflector.apply(conjugated.top(v.rows), taus[j], a.from(0, j + 1).transposed());
    checkpoint();
  }
  if (!q.empty()) {
    set_identity(q);
    copy(q.from(1, 1).left(count), a.from(1).left(count));
    form_q(q.from(1, 1), count, taus.data());
  }
  clear_below_diagonal(a.from(1));
}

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

/// Makes the Hessenberg matrix h block triangular, and multiplies z by the reflections. With z
/// empty, only the blocks on the diagonal are right.
template <class T>
class FrancisIteration {
 public:
  FrancisIteration(const Matrix<T>& h, const Matrix<T>& z) : h_(h), z_(z) {}

  /// False if it does not converge.
  bool run() const {
    const Size most_steps = 30 * std::max<Size>(10, h_.rows);
    for (Size last = h_.rows - 1, steps = 0; last > 0;) {
      Size first = last;
      while (first > 0 && !is_negligible(first)) --first;
      if (first > 0) h_(first, first - 1) = 0;
      if (last - first < 2) {
        last = first - 1;
        steps = 0;
      } else if (++steps > most_steps) {
        return false;
      } else {
        sweep(first, last, shifts(first, last, steps));
        if (last > 32) checkpoint();
      }
    }
    return true;
  }

 private:
  using Real = RealOf<T>;
  using Complex = std::complex<Real>;
  using Triple = std::array<T, 3>;
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

  /// Whether the entry left of the diagonal in row i may be dropped. The second test, by Ahues and
  /// Tisseur, keeps the small eigenvalues of a graded matrix accurate.
  bool is_negligible(Size i) const {
    const Real tiny = std::numeric_limits<Real>::min() / epsilon;
    const Real below = magnitude(h_(i, i - 1));
    if (below <= tiny) return true;
    Real beside = magnitude(h_(i - 1, i - 1)) + magnitude(h_(i, i));
    if (beside == 0 && i >= 2) beside += magnitude(h_(i - 1, i - 2));
    if (beside == 0 && i + 1 < h_.rows) beside += magnitude(h_(i + 1, i));
    if (below > epsilon * beside) return false;
    const Real above = magnitude(h_(i - 1, i));
    const Real diagonal = magnitude(h_(i, i));
    const Real gap = magnitude(h_(i - 1, i - 1) - h_(i, i));
    const Real scale = std::max(below, above) + std::max(diagonal, gap);
    return std::min(below, above) * (std::max(below, above) / scale) <=
           std::max(tiny, epsilon * std::min(diagonal, gap) * (std::max(diagonal, gap) / scale));
  }

  /// Every tenth step takes an arbitrary pair, which breaks the cycles of matrices like a rotation.
  std::array<Complex, 2> shifts(Size first, Size last, Size steps) const {
    if (steps % 10 == 0) {
      const Size i = steps % 20 == 0 ? last : first + 2;
      const Real size = magnitude(h_(i, i - 1)) + magnitude(h_(i - 1, i - 2));
      const Complex centre = h_(steps % 20 == 0 ? last : first, steps % 20 == 0 ? last : first);
      const Complex offset = size * Complex(0.75F, 0.66F);
      return {centre + offset, centre + std::conj(offset)};
    }
    const EigenvaluePair<T> corner(h_, last - 1);
    const bool conjugates = !StdComplex<T> && corner.first.imag() != 0;
    return {conjugates ? corner.first : corner.second, corner.second};
  }

  /// The first column of (h - s₀)(h - s₁), scaled.
  Triple first_column(Size i, const std::array<Complex, 2>& s) const {
    const Complex corner = h_(i, i);
    const Real scale = magnitude(corner - s[1]) + magnitude(h_(i + 1, i));
    const T below = h_(i + 1, i) / scale;
    const auto in_field = [](Complex x) -> T {
      if constexpr (StdComplex<T>) {
        return x;
      } else {
        return x.real();
      }
    };
    return {(below * h_(i, i + 1)) + in_field((corner - s[0]) * ((corner - s[1]) / scale)),
            below * in_field((corner - s[0]) + (h_(i + 1, i + 1) - s[1])),
            below * h_(i + 2, i + 1)};
  }

  /// I - τ v vᴴ with v = (1, second, third), on two or three rows.
  struct SmallReflector {
    T tau = 0;
    T second = 0;
    T third = 0;
    Real beta = 0;

    explicit SmallReflector(Triple x) {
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

  void sweep(Size first, Size last, const std::array<Complex, 2>& shifts) const {
    const Size top = z_.empty() ? first : 0;
    const Size end = z_.empty() ? last + 1 : h_.rows;
    for (Size k = first; k < last; ++k) {
      const Size size = std::min<Size>(3, last - k + 1);
      const SmallReflector reflector(
          k == first ? first_column(k, shifts)
                     : Triple{h_(k, k - 1), h_(k + 1, k - 1), size == 3 ? h_(k + 2, k - 1) : 0});
      for (Size i = 0; k > first && i < size; ++i) h_(k + i, k - 1) = i == 0 ? reflector.beta : 0;
      reflector.apply(h_.block(k, k, size, end - k).transposed(), true);
      reflector.apply(h_.block(top, k, std::min(k + 3, last) + 1 - top, size), false);
      if (!z_.empty()) reflector.apply(z_.block(0, k, z_.rows, size), false);
    }
  }

  Matrix<T> h_;
  Matrix<T> z_;
};

}  // namespace corewise::detail::blocked
