#pragma once

#include <complex>

#include "backends/native/matrix/dense_kernels.hpp"

namespace corewise::detail::native {

/// The steps of large linear algebra that a library can take over, in LAPACK's conventions.
/// Matrices are column-major and not empty unless a step says otherwise. Those that give a bool
/// give false for failure.
template <class T>
class Solver {
 public:
  using Real = RealOf<T>;
  using Complex = std::complex<Real>;

  virtual ~Solver() = default;

  /// c = a b or c ± a b, each row-major or column-major, and with only a vector conjugated.
  virtual void multiply(const Matrix<T>& c, Update update, const Matrix<T>& a,
                        const Matrix<T>& b) const = 0;
  /// The lower triangle of c = a aᵀ, each in either order.
  virtual void multiply_by_transpose(const Matrix<T>& c, const Matrix<T>& a) const = 0;
  /// Overwrites b with the x of a x = b, each in either order. a may be conjugated.
  virtual void solve_triangular(const Matrix<T>& a, Part triangle, bool unit_diagonal,
                                const Matrix<T>& b) const = 0;
  /// a is not wide. Pivots count from 0.
  virtual void factor_lu(const Matrix<T>& a, Size* pivots) const = 0;
  /// L in the lower triangle of a row-major matrix, and anything in the rest.
  virtual bool factor_cholesky(const Matrix<T>& a) const = 0;
  virtual void factor_qr(const Matrix<T>& a, T* taus) const = 0;
  /// Overwrites q, which starts with `count` reflectors, by columns of their product.
  virtual void form_q(const Matrix<T>& q, Size count, const T* taus) const = 0;

  // These get finite matrices of moderate norm, and overwrite them.

  /// From the lower triangle. With `vectors`, those are left in a.
  virtual bool eigh(const Matrix<T>& a, Real* values, bool vectors) const = 0;
  /// `vectors` may be empty.
  virtual bool eig(const Matrix<T>& a, Complex* values, const Matrix<Complex>& vectors) const = 0;
  /// a = z t zᴴ, with t in the place of a. It may keep any blocks of order 2, but a real one with
  /// conjugate eigenvalues has equal entries on its diagonal.
  virtual bool schur(const Matrix<T>& a, const Matrix<T>& z) const = 0;
  /// a is not wide. u has a's shape or is square; or u and vh are both empty.
  virtual bool svd(const Matrix<T>& a, Real* values, const Matrix<T>& u,
                   const Matrix<T>& vh) const = 0;
  /// b has as many rows as a's longer side, and at least one column. x replaces its first rows.
  /// `rcond` is above 0 and below 1.
  virtual bool least_squares(const Matrix<T>& a, const Matrix<T>& b, Real rcond, Real* values,
                             Size& rank) const = 0;
};

}  // namespace corewise::detail::native
