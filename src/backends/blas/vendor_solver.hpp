#pragma once

// The steps of a Solver as calls of BLAS and LAPACK. Some libraries end the process over a bad
// argument, so none may reach them: the provider declines sizes that their integers cannot hold, no
// matrix here is empty, and `FortranMatrix` makes every leading dimension.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "backends/blas/fortran.hpp"
#include "backends/native/matrix/solver.hpp"

namespace corewise::detail::blas {

using blocked::Matrix;
using blocked::Part;
using blocked::Size;
using blocked::Update;
using blocked::Workspace;

/// A matrix as Fortran sees its memory: itself if it is column-major, else its transpose.
template <class T>
struct FortranMatrix {
  explicit FortranMatrix(const Matrix<T>& a) : transposed(!a.is_column_major()) {
    const Matrix<T> seen = transposed ? a.transposed() : a;
    if (!seen.is_column_major()) fail<BackendError>("blas", "a matrix has no leading dimension");
    rows = seen.rows;
    columns = seen.columns;
    leading = std::max<Size>({1, rows, columns > 1 ? seen.column_step : 0});
    letter = transposed ? (a.conjugated ? 'C' : 'T') : 'N';
  }

  bool transposed;
  Size rows = 0;
  Size columns = 0;
  Size leading = 1;
  char letter = 'N';
};

template <class T>
Size leading(const Matrix<T>& a) {
  return FortranMatrix(a).leading;
}

template <class T>
class VendorSolver final : public native::Solver<T> {
 public:
  using typename native::Solver<T>::Real;
  using typename native::Solver<T>::Complex;

  /// Throws BackendError if the library lacks a routine.
  VendorSolver(const Library& library, Threads& threads) : library_(library), threads_(threads) {}

  void multiply(const Matrix<T>& c, Update update, const Matrix<T>& a,
                const Matrix<T>& b) const override {
    const T sign(update == Update::subtract ? -1 : 1);
    const T kept(update == Update::assign ? 0 : 1);
    if (c.columns == 1) {
      const FortranMatrix matrix(a);
      const auto x = Workspace<T>::copy_of(b);
      // Some versions multiply what was there by 0, and keep a NaN.
      if (update == Update::assign) blocked::fill(c, T{});
      gemv_(matrix.letter, matrix.rows, matrix.columns, sign, a.data, matrix.leading, x.data,
            Size{1}, kept, c.data, c.row_step);
    } else if (c.rows == 1 || !c.is_column_major()) {
      multiply(c.transposed(), update, b.transposed(), a.transposed());
    } else {
      gemm_(FortranMatrix(a).letter, FortranMatrix(b).letter, c.rows, c.columns, a.columns, sign,
            a.data, leading(a), b.data, leading(b), kept, c.data, leading(c));
    }
  }

  void multiply_by_transpose(const Matrix<T>& c, const Matrix<T>& a) const override {
    syrk_(FortranMatrix(c).transposed ? 'U' : 'L', FortranMatrix(a).letter, c.rows, a.columns, T{1},
          a.data, leading(a), T{0}, c.data, leading(c));
  }

  /// A row-major b is solved from the right, as xᵀ aᵀ = bᵀ.
  void solve_triangular(const Matrix<T>& a, Part triangle, bool unit_diagonal,
                        const Matrix<T>& b) const override {
    const FortranMatrix sides(b);
    const FortranMatrix matrix(a);
    const bool turned = matrix.transposed != sides.transposed;
    const char letter = turned ? (a.conjugated ? 'C' : 'T') : 'N';
    const char part = (triangle == Part::lower) != matrix.transposed ? 'L' : 'U';
    const char diagonal = unit_diagonal ? 'U' : 'N';
    // BLAS conjugates only with a transposition, so otherwise the other side takes its place.
    const auto conjugate_sides = [&] {
      if (a.conjugated && !turned) blocked::copy(b, b.conj());
    };
    conjugate_sides();
    if (b.columns == 1 && !sides.transposed) {
      trsv_(part, letter, diagonal, a.rows, a.data, matrix.leading, b.data, Size{1});
    } else {
      trsm_(sides.transposed ? 'R' : 'L', part, letter, diagonal, sides.rows, sides.columns, T{1},
            a.data, matrix.leading, b.data, sides.leading);
    }
    conjugate_sides();
  }

  void factor_lu(const Matrix<T>& a, Size* pivots) const override {
    getrf_.succeeds(a.rows, a.columns, a.data, leading(a), pivots);
    for (Size k = a.columns; k-- > 0;) pivots[k] = integer_at(pivots, k) - 1;
  }

  /// Read as columns, the lower triangle is the upper one of the conjugate, whose U is Lᵀ.
  bool factor_cholesky(const Matrix<T>& a) const override {
    return potrf_.succeeds('U', a.rows, a.data, leading(a.transposed()));
  }

  void factor_qr(const Matrix<T>& a, T* taus) const override {
    with_work([&](T* work, Size size) {
      return geqrf_.succeeds(a.rows, a.columns, a.data, leading(a), taus, work, size);
    });
  }

  void form_q(const Matrix<T>& q, Size count, const T* taus) const override {
    with_work([&](T* work, Size size) {
      return orgqr_.succeeds(q.rows, q.columns, count, q.data, leading(q), taus, work, size);
    });
  }

  bool eigh(const Matrix<T>& a, Real* values, bool vectors) const override {
    const Size n = a.rows;
    const Workspace<Real> reals(is_complex ? 1 + (5 * n) + (vectors ? 2 * n * n : 0) : 0);
    const Workspace<Size> integers(3 + (5 * n));
    const auto decompose = [&](T* work, Size size) {
      const auto call = [&](const auto&... real_work) {
        return syevd_.succeeds(vectors ? 'V' : 'N', 'L', n, a.data, leading(a), values, work, size,
                               real_work..., integers.data, integers.rows);
      };
      return is_complex ? call(reals.data, reals.rows) : call();
    };
    // With only the workspace that it asks for, heevd applies its reflectors one by one, slowly.
    return with_work(decompose, 64 * (n + 65));
  }

  bool eig(const Matrix<T>& a, Complex* values, const Matrix<Complex>& vectors) const override {
    const Size n = a.rows;
    const char job = vectors.empty() ? 'N' : 'V';
    const Workspace<Real> parts(n, 2);
    T unused{};
    if constexpr (is_complex) {
      return with_work([&](T* work, Size size) {
        return geev_.succeeds('N', job, n, a.data, leading(a), values, &unused, Size{1},
                              vectors.data, leading(vectors), work, size, parts.data);
      });
    } else {
      const Workspace<T> packed(n, vectors.columns);
      const bool converged = with_work([&](T* work, Size size) {
        return geev_.succeeds('N', job, n, a.data, leading(a), &parts(0, 0), &parts(0, 1), &unused,
                              Size{1}, packed.data, leading<T>(packed), work, size);
      });
      if (!converged) return false;
      for (Size j = 0; j < n; ++j) values[j] = {parts(j, 0), parts(j, 1)};
      // A conjugate pair shares two columns, for its real and imaginary parts.
      blocked::for_each_entry(vectors, [&](Size i, Size j) {
        vectors(i, j) = parts(j, 1) < 0
                            ? std::conj(vectors(i, j - 1))
                            : Complex(packed(i, j), parts(j, 1) > 0 ? packed(i, j + 1) : 0);
      });
      return true;
    }
  }

  bool schur(const Matrix<T>& a, const Matrix<T>& z) const override {
    const Workspace<T> values(a.rows, 2);
    const Workspace<Real> reals(a.rows);
    const void* const unsorted = nullptr;  // In place of the function that selects, and its flags.
    Size selected = 0;
    return with_work([&](T* work, Size size) {
      if constexpr (is_complex) {
        return gees_.succeeds('V', 'N', unsorted, a.rows, a.data, leading(a), &selected,
                              values.data, z.data, leading(z), work, size, reals.data, unsorted);
      } else {
        return gees_.succeeds('V', 'N', unsorted, a.rows, a.data, leading(a), &selected,
                              &values(0, 0), &values(0, 1), z.data, leading(z), work, size,
                              unsorted);
      }
    });
  }

  bool svd(const Matrix<T>& a, Real* values, const Matrix<T>& u,
           const Matrix<T>& vh) const override {
    const Size n = a.columns;
    const char job = u.empty() ? 'N' : (u.columns == n ? 'S' : 'A');
    // Past about twice as many rows as columns, LAPACK works on the R of a QR.
    const Size real_count = u.empty() ? 7 * n : n * ((5 * n) + (2 * std::min(a.rows, 2 * n)) + 7);
    const Workspace<Real> reals(is_complex ? real_count : 0);
    const Workspace<Size> integers(8 * n);
    return with_work([&](T* work, Size size) {
      const auto call = [&](const auto&... real_work) {
        return gesdd_.succeeds(job, a.rows, n, a.data, leading(a), values, u.data, leading(u),
                               vh.data, leading(vh), work, size, real_work..., integers.data);
      };
      return is_complex ? call(reals.data) : call();
    });
  }

  bool least_squares(const Matrix<T>& a, const Matrix<T>& b, Real rcond, Real* values,
                     Size& rank) const override {
    // The query leaves the sizes of these two in their first entries.
    std::vector<Real> reals(1);
    std::vector<Size> integers(1);
    rank = 0;
    return with_work([&](T* work, Size size) {
      if (size >= 0) {
        reals.resize(work_size(reals[0]));
        integers.resize(integer_at(integers.data(), 0) + 1);
      }
      const auto call = [&](const auto&... real_work) {
        return gelsd_.succeeds(a.rows, a.columns, b.columns, a.data, leading(a), b.data, leading(b),
                               values, rcond, &rank, work, size, real_work..., integers.data());
      };
      return is_complex ? call(reals.data()) : call();
    });
  }

 private:
  static constexpr bool is_complex = StdComplex<T>;

  Routine find(std::string_view real_name, std::string_view complex_name = {}) const {
    const char letter = is_complex ? (sizeof(T) == 8 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');
    return {library_, threads_,
            text(letter, is_complex && !complex_name.empty() ? complex_name : real_name)};
  }

  Size integer_at(const Size* integers, Size i) const {
    if (library_.has_wide_integers()) return integers[i];
    std::int32_t narrow = 0;
    std::memcpy(&narrow, reinterpret_cast<const char*>(integers) + (i * sizeof narrow),
                sizeof narrow);
    return narrow;
  }

  /// A size that came back as a float may have been rounded down.
  static Size work_size(Real reported) {
    return 1 + static_cast<Size>(reported * (1.0 + std::numeric_limits<Real>::epsilon()));
  }

  /// Calls once to ask how much working memory is best, and again with that.
  static bool with_work(const auto& call, Size spare = 0) {
    T best{};
    call(&best, Size{-1});
    const Workspace<T> work(work_size(std::real(best)) + spare);
    return call(work.data, work.rows);
  }

  const Library& library_;
  Threads& threads_;
  Routine gemm_ = find("gemm");
  Routine gemv_ = find("gemv");
  Routine syrk_ = find("syrk");
  Routine trsm_ = find("trsm");
  Routine trsv_ = find("trsv");
  Routine getrf_ = find("getrf");
  Routine potrf_ = find("potrf");
  Routine geqrf_ = find("geqrf");
  Routine orgqr_ = find("orgqr", "ungqr");
  Routine syevd_ = find("syevd", "heevd");
  Routine geev_ = find("geev");
  Routine gees_ = find("gees");
  Routine gesdd_ = find("gesdd");
  Routine gelsd_ = find("gelsd");
};

}  // namespace corewise::detail::blas
