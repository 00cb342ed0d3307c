#pragma once

// The vocabulary of the blocked algorithms: what they ask of the back end that links them. `T` is
// float, double or a std::complex of one. No result depends on the number of threads.

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

#include "algorithm/blocked/matrix.hpp"

namespace corewise::detail::blocked {

enum class Update : std::uint8_t { assign, add, subtract };

/// c = a b, or c ± a b. Each has contiguous rows or columns. Outside the part of c that is
/// `needed`, anything may be written.
template <class T>
void multiply(const Matrix<T>& c, Update update, const Matrix<T>& a, const Matrix<T>& b,
              Part needed = Part::whole);

/// y = a x, from the lower triangle of a Hermitian, column-major a.
template <class T>
void multiply_hermitian(T* y, const Matrix<T>& a, const T* x);

inline constexpr Size largest_substitution = 16;

/// Overwrites b with the x of a x = b, for a triangle of at most that order.
template <class T>
void substitute(const Matrix<T>& a, Part triangle, bool unit_diagonal, const Matrix<T>& b);

/// By true divisions, which cannot overflow on the way.
template <class T>
void divide(T* x, Size count, T divisor);

/// The largest of the real and imaginary parts, or NaN if any is not finite.
template <class T>
RealOf<T> largest_part(const T* x, Size count);

/// The first position of the largest magnitude, NaN aside.
template <class T>
Size find_pivot(const T* x, Size count);

/// With any steps.
template <class T>
void copy(const Matrix<T>& to, const Matrix<T>& from);

/// Calls `task(first, count)` on pieces of 0 to `size`, each `piece` long or the last, and perhaps
/// on several threads.
void in_pieces(Size size, Size piece, const std::function<void(Size, Size)>& task);

/// Throws if the call has been interrupted.
void checkpoint();

/// Uninitialised, and aligned to a cache line.
std::shared_ptr<void> allocate(Size bytes);

/// An uninitialised, column-major matrix that owns its elements.
template <class T>
class Workspace : public Matrix<T> {
 public:
  explicit Workspace(Size rows, Size columns = 1)
      : Matrix<T>{nullptr, rows, columns, 1, pitch_for(rows)},
        block_(allocate(this->column_step * columns * Size{sizeof(T)})) {
    this->data = static_cast<T*>(block_.get());
  }

  static Workspace copy_of(const Matrix<T>& a) {
    Workspace copied(a.rows, a.columns);
    copy<T>(copied, a);
    return copied;
  }

 private:
  /// An odd number of cache lines, which spreads a row over all the sets of the cache.
  static Size pitch_for(Size rows) {
    constexpr Size line = 64 / sizeof(T);
    return rows <= line ? (rows | 1) : (((rows + line - 1) / line) | 1) * line;
  }

  std::shared_ptr<void> block_;
};

/// xᴴ y.
template <class T>
T dot(const Matrix<T>& x, const Matrix<T>& y) {
  T sum;
  multiply(vector_at(&sum, 1), Update::assign, x.adjoint(), y);
  return sum;
}

/// The power of two near `x` whose reciprocal is normal too. Scaling by it is exact.
template <class Real>
Real power_of_two_near(Real x) {
  constexpr int limit = std::numeric_limits<Real>::max_exponent - 2;
  const int exponent = std::ilogb(x);
  return std::ldexp(Real{1}, exponent < -limit ? -limit : (exponent > limit ? limit : exponent));
}

}  // namespace corewise::detail::blocked
