#pragma once

#include <corewise/contraction.hpp>
#include <corewise/detail/results.hpp>
#include <corewise/gufunc.hpp>
#include <corewise/manipulation.hpp>
#include <corewise/norms.hpp>
#include <corewise/sorting.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace corewise {

/// `(n?,k),(k,m?)->(n?,m?)`. Exact for integers and bool; float16 accumulates in float32.
inline const BinaryUfunc matmul{"matmul"};
/// `(m,n),(n)->(m)`.
inline const BinaryUfunc matvec{"matvec"};
/// `(n),(n,m)->(m)`, conjugating the vector.
inline const BinaryUfunc vecmat{"vecmat"};
/// `(n),(n)->()`, conjugating the first.
inline const BinaryUfunc vecdot{"vecdot"};

/// Everything here takes stacks. The factorisations compute in float32, float64, complex64 or
/// complex128; integers count as float64. In a signature, k is the smaller of m and n.
namespace linalg {

using corewise::matmul;
using corewise::matrix_transpose;
using corewise::tensordot;
using corewise::vecdot;

struct SlogdetResult {
  Array sign;
  Array logabsdet;
  COREWISE_RESULTS(sign, logabsdet)
};

struct EighResult {
  Array eigenvalues;   ///< Ascending.
  Array eigenvectors;  ///< In columns, orthonormal.
  COREWISE_RESULTS(eigenvalues, eigenvectors)
};

struct EigResult {
  Array eigenvalues;   ///< Always complex, in no order.
  Array eigenvectors;  ///< In columns, of length 1.
  COREWISE_RESULTS(eigenvalues, eigenvectors)
};

// NOLINTBEGIN(readability-identifier-naming): NumPy's spellings
struct QRResult {
  Array Q;
  Array R;
  COREWISE_RESULTS(Q, R)
};

struct SchurResult {
  Array T;
  Array Z;
  COREWISE_RESULTS(T, Z)
};

struct SVDResult {
  Array U;
  Array S;  ///< Descending.
  Array Vh;
  COREWISE_RESULTS(U, S, Vh)
};

/// Which triangle of a Hermitian matrix `eigh` and `eigvalsh` read: 'L' or 'U'.
struct EighTriangle {
  char UPLO = 'L';
};
// NOLINTEND(readability-identifier-naming)

struct LstsqResult {
  Array x;
  Array residuals;  ///< |a x - b|² for each column, whatever the rank.
  Array rank;
  Array s;
  COREWISE_RESULTS(x, residuals, rank, s)
};

struct PolarResult {
  Array u;  ///< With orthonormal columns, or rows if it is wide.
  Array p;  ///< Hermitian and positive semidefinite.
  COREWISE_RESULTS(u, p)
};

/// As SciPy has it, so either library can solve with the other's.
struct LuFactorResult {
  Array lu;   ///< U, and below the diagonal L without its ones.
  Array piv;  ///< Row i was exchanged with row `piv[i]`, for each i in turn.
  COREWISE_RESULTS(lu, piv)
};

/// Makes `eigh` and `eigvalsh` solve a v = w b v, with vᴴ b v = 1.
struct Generalized {
  Array b;             ///< Hermitian and positive definite, or a failure.
  bool upper = false;  ///< Which triangle of both is read.
};

/// Which triangle of a Hermitian matrix `cholesky` reads and returns.
struct CholeskyTriangle {
  bool upper = false;
};

/// A result of `cholesky`, and which triangle that is.
struct CholeskyFactor {
  Array c;
  bool lower;
};

enum class QRMode : std::uint8_t {
  reduced,   ///< `(m,n)->(m,k),(k,n)`.
  complete,  ///< `(m,n)->(m,m),(m,n)`.
  r,         ///< `(m,n)->(k,n)`. Q is left undefined.
  raw,       ///< `(m,n)->(n,m),(k)`: LAPACK's reflectors, transposed, and their scales.
};

/// Whether a real matrix gets a real Schur form. A complex one never does.
enum class SchurOutput : std::uint8_t { real, complex };

/// Whether to solve with a matrix, its transpose or its conjugate transpose.
enum class Trans : std::uint8_t { N, T, C };

struct Triangular {
  Trans trans = Trans::N;
  bool lower = false;
  bool unit_diagonal = false;  ///< The diagonal is not read, and counts as ones.
};

/// Singular values count as zero up to the larger of `atol` and `rtol` times the largest. Each may
/// be a number or hold one for each matrix. With neither, `rtol` is max(m, n) times the epsilon.
struct Cutoff {
  std::optional<Input> atol = {};
  std::optional<Input> rtol = {};
  bool hermitian = false;  ///< Takes the cheaper way through `eigh`.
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

template <class Result>
class EighUfunc : public HermitianUfunc<Result, linalg::EighTriangle> {
 public:
  constexpr EighUfunc(const char* lower, const char* upper, const char* lower_with_b,
                      const char* upper_with_b) noexcept
      : HermitianUfunc<Result, linalg::EighTriangle>(lower, upper),
        lower_with_b_(lower_with_b),
        upper_with_b_(upper_with_b) {}

  using HermitianUfunc<Result, linalg::EighTriangle>::operator();
  Result operator()(const Input& a, const linalg::Generalized& problem,
                    const Options& options = {}) const {
    return (problem.upper ? upper_with_b_ : lower_with_b_)(a, problem.b, options);
  }

 private:
  Ufunc<Result, Input, Input> lower_with_b_;
  Ufunc<Result, Input, Input> upper_with_b_;
};

}  // namespace detail

namespace linalg {

// Gufuncs, and functions that choose one. All take every keyword.

/// `(m,m),(m,n?)->(m,n?)`: `b` is a vector only if it has one dimension. By LU with partial
/// pivoting. A zero pivot is a failure; NaN passes through.
inline const BinaryUfunc solve{"solve"};
/// `(m,m)->(m,m)`. Fails as `solve` does.
inline const UnaryUfunc inv{"inv"};
/// `(m,m)->()`. Overflows only if the result does, and never fails.
inline const UnaryUfunc det{"det"};
/// `(m,m)->(),()`. A singular matrix gives 0 and -inf.
inline const Ufunc<SlogdetResult, Input> slogdet{"slogdet"};
/// `(m,m)->(m,m),(m)`. Never fails: a singular matrix has a zero on the diagonal.
inline const Ufunc<LuFactorResult, Input> lu_factor{"lu_factor"};
/// `(m,m),(m),(m,n?)->(m,n?)`. A zero on the diagonal, or a pivot out of range, is a failure.
COREWISE_API Array lu_solve(const LuFactorResult& factors, const Array& b, Trans trans = Trans::N,
                            const Options& options = {});
/// `(m,m),(m,n?)->(m,n?)`, reading one triangle. A zero on the diagonal is a failure.
COREWISE_API Array solve_triangular(const Array& a, const Array& b, const Triangular& form = {},
                                    const Options& options = {});

/// `(m,m)->(m,m)`: L with L Lᴴ = a, or with `{.upper = true}` U with Uᴴ U = a.
/// A matrix that is not positive definite, or holds NaN, is a failure.
inline const detail::HermitianUfunc<Array, CholeskyTriangle> cholesky{"cholesky", "cholesky_upper"};
/// `(m,m),(m,n?)->(m,n?)`. Fails as `solve_triangular` does.
COREWISE_API Array cho_solve(const CholeskyFactor& factor, const Array& b,
                             const Options& options = {});

/// By Householder reflections, with LAPACK's signs. Never fails; NaN passes through.
COREWISE_API QRResult qr(const Array& a, QRMode mode = QRMode::reduced,
                         const Options& options = {});

// In these, a matrix that is not finite or does not converge is a failure.

/// `(m,m)->(m),(m,m)`. `eigh(a, {.b = b})` solves the generalised problem.
inline const detail::EighUfunc<EighResult> eigh{"eigh", "eigh_upper", "eigh_generalized",
                                                "eigh_generalized_upper"};
/// `(m,m)->(m)`.
inline const detail::EighUfunc<Array> eigvalsh{"eigvalsh", "eigvalsh_upper", "eigvalsh_generalized",
                                               "eigvalsh_generalized_upper"};
/// `(m,m)->(m),(m,m)`. Those of a real matrix are real or in exactly conjugate pairs.
inline const Ufunc<EigResult, Input> eig{"eig"};
/// `(m,m)->(m)`.
inline const UnaryUfunc eigvals{"eigvals"};
/// `(m,m)->(m,m),(m,m)`: a = Z T Zᴴ with Z unitary and T upper triangular. A real T has a block of
/// order 2, with equal diagonal entries, for each pair of conjugate eigenvalues.
inline SchurResult schur(const Array& a, SchurOutput output = SchurOutput::real,
                         const Options& options = {}) {
  return Ufunc<SchurResult, Input>(output == SchurOutput::real ? "schur" : "schur_complex")(
      a, options);
}
/// `(m,n)->(m,m),(k),(n,n)`, or without `full_matrices` `(m,n)->(m,k),(k),(k,n)`.
COREWISE_API SVDResult svd(const Array& a, bool full_matrices = true, const Options& options = {});
/// `(m,n)->(k)`.
inline const UnaryUfunc svdvals{"svdvals"};
/// `(m,n),(m,r?),()->(n,r?),(r?),(),(k)`: the shortest x that minimises |a x - b|. Singular values
/// up to `rcond` times the largest count as zero. By default that is max(m, n) times the epsilon,
/// and a negative one means the epsilon.
COREWISE_API LstsqResult lstsq(const Array& a, const Array& b,
                               const std::optional<Input>& rcond = {}, const Options& options = {});
/// `(m,n)->(m,n),(n,n)` with a = u p, or with `Side::left` `(m,n)->(m,n),(m,m)` with a = p u.
inline PolarResult polar(const Array& a, Side side = Side::right, const Options& options = {}) {
  return Ufunc<PolarResult, Input>(side == Side::right ? "polar" : "polar_left")(a, options);
}

// Functions of a matrix, `(m,m)->(m,m)`. One that is not finite is a failure.

inline const UnaryUfunc expm{"expm"};
/// The principal logarithm. A singular matrix is a failure, and so is a real one with a negative
/// eigenvalue: convert that to complex, or ask for a complex `dtype`.
inline const UnaryUfunc logm{"logm"};
/// The principal root. A negative eigenvalue is as for `logm`, and a matrix without a root fails.
inline const UnaryUfunc sqrtm{"sqrtm"};
/// V f(w) Vᴴ, for the `eigh` of the lower triangle. `f` is traced, at each call, for one
/// eigenvalue. The first and second derivatives are right at repeated eigenvalues too.
COREWISE_API Array hermitian_function(const std::function<Array(const Array&)>& f, const Array& a,
                                      const Options& options = {});

// Compositions of those.

/// The pseudo-inverse.
COREWISE_API Array pinv(const Array& a, const Cutoff& cutoff = {});
/// How many singular values do not count as zero. A vector has rank 1 unless it is zero.
COREWISE_API Array matrix_rank(const Array& a, const Cutoff& cutoff = {});
/// By repeated squaring, of the inverse if `n` is negative. Otherwise integers stay exact.
COREWISE_API Array matrix_power(const Array& a, std::int64_t n);
/// The norm times that of the inverse, by default in the 2-norm. Infinite if singular.
COREWISE_API Array cond(const Array& a, NormOrder p = 2);

/// The x with `tensordot(a, x, x.ndim()) = b`, after moving `axes` of `a` to its end.
COREWISE_API Array tensorsolve(const Array& a, const Array& b, const Dims& axes = {});
/// The inverse under `tensordot` over `ind` axes.
COREWISE_API Array tensorinv(const Array& a, std::int64_t ind = 2);
/// The product of matrices, in the cheapest order. The first and the last may be vectors.
COREWISE_API Array multi_dot(const std::vector<Array>& arrays);

/// Of the vectors of length 3 along `axis`.
COREWISE_API Array cross(const Array& x1, const Array& x2, std::int64_t axis = -1);
/// Of two vectors.
COREWISE_API Array outer(const Array& x1, const Array& x2);
/// Unlike those outside `linalg`, these two work on the last two axes.
COREWISE_API Array diagonal(const Array& x, std::int64_t offset = 0);
COREWISE_API Array trace(const Array& x, std::int64_t offset = 0, std::optional<DType> dtype = {});

}  // namespace linalg
}  // namespace corewise
