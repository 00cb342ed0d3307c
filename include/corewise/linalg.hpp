#pragma once

#include <corewise/gufunc.hpp>

namespace corewise {

/// `(n?,k),(k,m?)->(n?,m?)`. Exact for integers and bool; float16 accumulates in float32.
inline const BinaryUfunc matmul{"matmul"};
/// `(m,n),(n)->(m)`.
inline const BinaryUfunc matvec{"matvec"};
/// `(n),(n,m)->(m)`, conjugating the vector.
inline const BinaryUfunc vecmat{"vecmat"};
/// `(n),(n)->()`, conjugating the first.
inline const BinaryUfunc vecdot{"vecdot"};

/// These compute in float32, float64, complex64 or complex128; integers count as float64.
namespace linalg {

using corewise::matmul;
using corewise::vecdot;

struct SlogdetResult {
  Array sign;
  Array logabsdet;
};

struct EighResult {
  Array eigenvalues;   ///< Ascending.
  Array eigenvectors;  ///< In columns, orthonormal.
};

/// Which triangle of a Hermitian matrix `cholesky` reads and returns.
struct CholeskyTriangle {
  bool upper = false;
};

/// Which triangle of a Hermitian matrix `eigh` and `eigvalsh` read: 'L' or 'U'.
struct EighTriangle {
  char UPLO = 'L';  // NOLINT(readability-identifier-naming): NumPy's spelling
};

}  // namespace linalg

namespace detail {

inline bool is_upper(linalg::CholeskyTriangle triangle) { return triangle.upper; }
COREWISE_API bool is_upper(linalg::EighTriangle triangle);

/// A gufunc that reads the lower triangle unless it is told otherwise.
template <class Result, class Triangle>
class HermitianUfunc : public Ufunc<Result, Input> {
 public:
  constexpr HermitianUfunc(const char* lower, const char* upper) noexcept
      : Ufunc<Result, Input>(lower), upper_(upper) {}

  using Ufunc<Result, Input>::operator();
  Result operator()(const Input& a, Triangle triangle, const Options& options = {}) const {
    return is_upper(triangle) ? upper_(a, options) : (*this)(a, options);
  }

 private:
  Ufunc<Result, Input> upper_;
};

}  // namespace detail

namespace linalg {

/// `(m,m),(m,n?)->(m,n?)`: `b` is a vector only if it has one dimension. By LU with partial
/// pivoting. A zero pivot is a failure; NaN passes through.
inline const BinaryUfunc solve{"solve"};
/// `(m,m)->(m,m)`. Fails as `solve` does.
inline const UnaryUfunc inv{"inv"};
/// `(m,m)->()`. Overflows only if the result does, and never fails.
inline const UnaryUfunc det{"det"};
/// `(m,m)->(),()`. A singular matrix gives 0 and -inf.
inline const Ufunc<SlogdetResult, Input> slogdet{"slogdet"};

/// `(m,m)->(m,m)`: L with L Lᴴ = a, or with `{.upper = true}` U with Uᴴ U = a.
/// A matrix that is not positive definite, or holds NaN, is a failure.
inline const detail::HermitianUfunc<Array, CholeskyTriangle> cholesky{"cholesky", "cholesky_upper"};
/// `(m,m)->(m),(m,m)`. A matrix that is not finite, or does not converge, is a failure.
inline const detail::HermitianUfunc<EighResult, EighTriangle> eigh{"eigh", "eigh_upper"};
/// `(m,m)->(m)`. Fails as `eigh` does.
inline const detail::HermitianUfunc<Array, EighTriangle> eigvalsh{"eigvalsh", "eigvalsh_upper"};

}  // namespace linalg
}  // namespace corewise
