#include "backends/native/matrix/dense_routines.hpp"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "algorithm/blocked/determinant.hpp"
#include "algorithm/blocked/schur.hpp"
#include "algorithm/blocked/sylvester.hpp"
#include "algorithm/blocked/triangular.hpp"
#include "backends/native/matrix/cost.hpp"
#include "backends/native/matrix/dense_operands.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

/// Each routine computes one item, and returns false if that failed. An object lasts for a run, and
/// keeps the factors of a broadcast matrix.
template <class T>
class DenseRoutines {
 public:
  using Routine = bool (DenseRoutines::*)(const Item&);

  explicit DenseRoutines(const Solver<T>& solver) : solver_(solver) {}

  /// Null if the primitive is no matrix routine.
  static Routine routine_for(PrimitiveId id) {
    switch (id) {
      case PrimitiveId::matmul: return &DenseRoutines::matmul;
      case PrimitiveId::add_product: return &DenseRoutines::update<Update::add>;
      case PrimitiveId::subtract_product: return &DenseRoutines::update<Update::subtract>;
      case PrimitiveId::solve:
      case PrimitiveId::inv: return &DenseRoutines::solve;
      case PrimitiveId::det:
      case PrimitiveId::slogdet: return &DenseRoutines::det;
      case PrimitiveId::lu_factor:
      case PrimitiveId::lu_panel: return &DenseRoutines::lu_factor;
      case PrimitiveId::lu_solve: return &DenseRoutines::lu_solve;
      case PrimitiveId::solve_triangular: return &DenseRoutines::solve_triangular;
      case PrimitiveId::cholesky: return &DenseRoutines::cholesky;
      case PrimitiveId::qr: return &DenseRoutines::qr;
      case PrimitiveId::eigh:
      case PrimitiveId::eigvalsh: return &DenseRoutines::eigh;
      case PrimitiveId::eig: return &DenseRoutines::eig;
      case PrimitiveId::schur: return &DenseRoutines::schur;
      case PrimitiveId::triangular_root: return &DenseRoutines::triangular_root;
      case PrimitiveId::triangular_sylvester: return &DenseRoutines::triangular_sylvester;
      case PrimitiveId::svd: return &DenseRoutines::svd;
      case PrimitiveId::lstsq: return &DenseRoutines::lstsq;
      default: return nullptr;
    }
  }

 private:
  using Real = RealOf<T>;
  using Complex = std::complex<Real>;
  using Copy = Workspace<T>;

  bool matmul(const Item& item) {
    const Matrix<T> a = item.operand<T>(0);
    const Matrix<T> b = item.operand<T>(1);
    const Matrix<T> c = item.operand<T>(2);
    if (a.data == b.data && a.row_step == b.column_step && a.column_step == b.row_step &&
        c.rows == c.columns && c.rows > 1) {
      solver_.multiply_by_transpose(c, a);
      mirror_lower_triangle(c);
    } else {
      solver_.multiply(c, Update::assign, item.run.variant.conjugate ? a.conj() : a, b);
    }
    return true;
  }

  template <Update How>
  bool update(const Item& item) {
    solver_.multiply(item.operand<T>(2), How, item.operand<T>(0), item.operand<T>(1));
    return true;
  }

  static void mirror_lower_triangle(const Matrix<T>& c) {
    if (c.rows > 16) {
      const Size half = c.rows / 2;
      blocked::copy(c.top(half).from(0, half), c.from(half).left(half).transposed());
      mirror_lower_triangle(c.block(0, 0, half, half));
      mirror_lower_triangle(c.from(half, half));
      return;
    }
    for (Size i = 0; i < c.rows; ++i) {
      for (Size j = 0; j < i; ++j) c(j, i) = c(i, j);
    }
  }

  const Copy& factor_lu(const Item& item) {
    const Matrix<T> a = item.operand<T>(0);
    if (!lu_) lu_.emplace(a.rows, a.columns);
    if (item.repeats(0) || a.empty()) return *lu_;
    pivots_.resize(a.columns);
    blocked::copy<T>(*lu_, a);
    solver_.factor_lu(*lu_, pivots_.data());
    return *lu_;
  }

  static bool has_zero_on_diagonal(const Matrix<T>& a) {
    for (Size i = 0; i < a.rows; ++i) {
      if (a(i, i) == T{}) return true;
    }
    return false;
  }

  /// With the factors in `lu`, perhaps transposed, and `pivots_`.
  void substitute(const Matrix<T>& lu, bool transposed, const Matrix<T>& x) const {
    if (!transposed) blocked::exchange_rows(x, pivots_.data(), 0, lu.rows);
    solver_.solve_triangular(lu, Part::lower, !transposed, x);
    solver_.solve_triangular(lu, Part::upper, transposed, x);
    if (transposed) blocked::exchange_rows(x, pivots_.data(), lu.rows - 1, -1);
  }

  bool solve(const Item& item) {
    const Matrix<T> lu = factor_lu(item);
    // A NaN anywhere reaches the last pivot, and passes through instead.
    const bool has_nan = std::isnan(blocked::magnitude(lu(lu.rows - 1, lu.rows - 1)));
    if (has_zero_on_diagonal(lu) && !has_nan) return false;
    const RowMajor<T> x(item.operand<T>(item.last()));
    item.last() == 1 ? blocked::set_identity<T>(x) : blocked::copy<T>(x, item.operand<T>(1));
    substitute(lu, false, x);
    x.deliver();
    return true;
  }

  bool det(const Item& item) {
    const Matrix<T> lu = factor_lu(item);
    const blocked::PivotProduct<T> determinant(
        {lu.data, lu.rows, 1, lu.row_step + lu.column_step, 0}, pivots_.data());
    item.operand<T>(1)(0) = item.last() == 1 ? determinant.value() : determinant.sign();
    if (item.last() == 2) item.operand<Real>(2)(0) = determinant.logarithm();
    return true;
  }

  bool lu_factor(const Item& item) {
    blocked::copy<T>(item.operand<T>(1), factor_lu(item));
    const auto pivots = item.operand<std::int32_t>(2);
    for (Size k = 0; k < pivots.rows; ++k) pivots(k) = static_cast<std::int32_t>(pivots_[k]);
    return true;
  }

  /// The first operand as the variant has it, with no copy.
  static Matrix<T> given_factor(const Item& item) {
    const Matrix<T> a = item.operand<T>(0);
    const Matrix<T> turned = item.run.variant.transposed ? a.transposed() : a;
    return item.run.variant.conjugate ? turned.conj() : turned;
  }

  bool lu_solve(const Item& item) {
    const Matrix<T> lu = given_factor(item);
    const Matrix<Size> pivots = item.operand<Size>(1);
    pivots_.resize(lu.rows);
    for (Size k = 0; k < lu.rows; ++k) {
      pivots_[k] = pivots(k);
      if (pivots(k) < 0 || pivots(k) >= lu.rows) return false;
    }
    if (has_zero_on_diagonal(lu)) return false;
    const RowMajor<T> x(item.operand<T>(3));
    blocked::copy<T>(x, item.operand<T>(2));
    substitute(lu, item.run.variant.transposed, x);
    x.deliver();
    return true;
  }

  bool solve_triangular(const Item& item) {
    const Variant variant = item.run.variant;
    const Matrix<T> a = given_factor(item);
    if (!variant.unit_diagonal && has_zero_on_diagonal(a)) return false;
    const RowMajor<T> x(item.operand<T>(2));
    blocked::copy<T>(x, item.operand<T>(1));
    if (variant.cholesky) {
      const Matrix<T> lower = variant.upper ? a.adjoint() : a;
      solver_.solve_triangular(lower, Part::lower, false, x);
      solver_.solve_triangular(lower.adjoint(), Part::upper, false, x);
    } else {
      solver_.solve_triangular(a, variant.upper != variant.transposed ? Part::upper : Part::lower,
                               variant.unit_diagonal, x);
    }
    x.deliver();
    return true;
  }

  /// U is the transpose of the L of the transpose.
  bool cholesky(const Item& item) {
    const auto lower = [&](std::size_t i) {
      return item.run.variant.upper ? item.operand<T>(i).transposed() : item.operand<T>(i);
    };
    const RowMajor<T> l(lower(1));
    blocked::copy<T>(l, lower(0));
    if (!solver_.factor_cholesky(l)) return false;
    for (Size i = 0; i < l.rows; ++i) {
      if (!(std::real(l(i, i)) > 0)) return false;  // Some libraries let NaN pass.
    }
    blocked::clear_below_diagonal(l.transposed());
    l.deliver();
    return true;
  }

  bool qr(const Item& item) {
    const Matrix<T> given = item.operand<T>(0);
    const bool forms_q = item.last() == 2 && !item.run.variant.raw;
    const Size count = std::min(given.rows, given.columns);
    const Size kept = forms_q ? item.operand<T>(1).columns : 0;
    const Copy both(given.rows, std::max(given.columns, kept));
    const Matrix<T> a = both.left(given.columns);
    std::vector<T> taus(count);
    blocked::copy(a, given);
    if (count != 0) solver_.factor_qr(a, taus.data());
    if (item.run.variant.raw) {
      blocked::copy(item.operand<T>(1), a.transposed());
      blocked::copy(item.operand<T>(2), blocked::vector_at(taus.data(), count));
      return true;
    }
    const Matrix<T> r = item.operand<T>(item.last());
    blocked::copy(r, a.top(r.rows));
    blocked::clear_below_diagonal(r);
    if (kept == 0) return true;
    count == 0 ? blocked::set_identity(both.left(kept))
               : solver_.form_q(both.left(kept), count, taus.data());
    blocked::copy(item.operand<T>(1), both.left(kept));
    return true;
  }

  template <class Value>
  static void store_values(const Matrix<Value>& to, const std::vector<Value>& values, Real scale) {
    for (Size i = 0; i < to.rows; ++i) to(i) = values[i] * scale;
  }

  bool eigh(const Item& item) {
    const Matrix<T> given = item.operand<T>(0);
    const Copy a = Copy::copy_of(item.run.variant.upper ? given.adjoint() : given);
    for (Size i = 0; i < a.rows; ++i) a(i, i) = std::real(a(i, i));
    const auto scale = scale_into_range<T>(a, Part::lower);
    std::vector<Real> values(a.rows);
    if (!scale || !solver_.eigh(a, values.data(), item.last() == 2)) return false;
    store_values(item.operand<Real>(1), values, *scale);
    if (item.last() == 2) blocked::copy<T>(item.operand<T>(2), a);
    return true;
  }

  bool eig(const Item& item) {
    const Copy a = Copy::copy_of(item.operand<T>(0));
    const Workspace<Complex> vectors(a.rows, item.last() == 2 ? a.rows : 0);
    const auto scale = scale_into_range<T>(a);
    std::vector<Complex> values(a.rows);
    if (!scale || !solver_.eig(a, values.data(), vectors)) return false;
    store_values(item.operand<Complex>(1), values, *scale);
    if (item.last() == 2) blocked::copy<Complex>(item.operand<Complex>(2), vectors);
    return true;
  }

  bool schur(const Item& item) {
    const Copy a = Copy::copy_of(item.operand<T>(0));
    const Copy q(a.rows, a.rows);
    const auto scale = scale_into_range<T>(a);
    if (!scale || !solver_.schur(a, q)) return false;
    const auto finish = [&]<class R>(const Matrix<R>& t, const Matrix<R>& z) {
      blocked::make_triangular<T, R>(a, q, t, z);
      if (*scale != 1) blocked::for_each_entry(t, [&](Size i, Size j) { t(i, j) *= *scale; });
    };
    is_complex(item.run.operands[1].dtype)
        ? finish(item.operand<Complex>(1), item.operand<Complex>(2))
        : finish(item.operand<T>(1), item.operand<T>(2));
    return true;
  }

  bool triangular_root(const Item& item) {
    const auto u = Workspace<Complex>::copy_of(item.operand<Complex>(0));
    blocked::take_triangular_root<Complex>(u, item.operand<Real>(1)(0));
    blocked::copy<Complex>(item.operand<Complex>(2), u);
    return true;
  }

  bool triangular_sylvester(const Item& item) {
    const auto u = Workspace<Complex>::copy_of(item.operand<Complex>(0));
    const auto x = Workspace<Complex>::copy_of(item.operand<Complex>(1));
    blocked::solve_sylvester<Complex>(u, u, x, 0);
    blocked::copy<Complex>(item.operand<Complex>(2), x);
    return true;
  }

  /// The solver takes no wide matrix, so that is transposed, which transposes and exchanges the
  /// factors. A square one is too, since row-major factors then need no copy.
  bool svd(const Item& item) {
    const bool turns = item.operand<T>(0).rows <= item.operand<T>(0).columns;
    const auto operand = [&](std::size_t own, std::size_t turned) {
      return turns ? item.operand<T>(turned).transposed() : item.operand<T>(own);
    };
    const bool vectors = item.last() == 3;
    const Copy a = Copy::copy_of(operand(0, 0));
    const RowMajor<T> u(vectors ? operand(1, 3).transposed() : Matrix<T>{});
    const RowMajor<T> vh(vectors ? operand(3, 1).transposed() : Matrix<T>{});
    const auto scale = scale_into_range<T>(a);
    std::vector<Real> values(a.columns);
    if (a.empty()) {
      blocked::set_identity<T>(u);
    } else if (!scale || !solver_.svd(a, values.data(), u.transposed(), vh.transposed())) {
      return false;
    }
    store_values(item.operand<Real>(vectors ? 2 : 1), values, scale.value_or(1));
    u.deliver();
    vh.deliver();
    return true;
  }

  bool lstsq(const Item& item) {
    constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
    const Matrix<T> given = item.operand<T>(0);
    const Matrix<T> sides = item.operand<T>(1);
    const Size longer = std::max(given.rows, given.columns);
    Real rcond = item.operand<Real>(2)(0);
    if (std::isnan(rcond)) rcond = epsilon * static_cast<Real>(longer);
    if (rcond < 0) rcond = epsilon;

    // LAPACK takes an rcond of 0 or 1 for the default, and has no promise for sides with NaN.
    const Copy a = Copy::copy_of(given);
    const Copy b(longer, std::max<Size>(sides.columns, 1));
    const Matrix<T> x = b.block(0, 0, a.columns, sides.columns);
    blocked::fill<T>(b, T{});
    if (rcond < 1) blocked::copy(b.block(0, 0, a.rows, sides.columns), sides);
    std::vector<Real> side_scales(sides.columns);
    for (Size j = 0; j < sides.columns; ++j) {
      side_scales[j] =
          scale_into_range(b.column(j)).value_or(std::numeric_limits<Real>::quiet_NaN());
      if (std::isnan(side_scales[j])) blocked::fill(b.column(j), T{});
    }
    const auto scale = scale_into_range<T>(a);
    std::vector<Real> values(std::min(a.rows, a.columns));
    const Real usable = std::clamp(rcond, std::numeric_limits<Real>::min(), 1 - epsilon);
    Size rank = 0;
    if (!scale || (!a.empty() && !solver_.least_squares(a, b, usable, values.data(), rank))) {
      return false;
    }
    blocked::for_each_entry(x, [&](Size i, Size j) { x(i, j) *= side_scales[j] / *scale; });
    blocked::copy(item.operand<T>(3), x);
    store_residuals(item.operand<Real>(4), given, x, sides);
    item.operand<Size>(5)(0) = rcond < 1 ? rank : 0;
    store_values(item.operand<Real>(6), values, *scale);
    return true;
  }

  static void store_residuals(const Matrix<Real>& to, const Matrix<T>& a, const Matrix<T>& x,
                              const Matrix<T>& b) {
    const Copy rest = Copy::copy_of(b);
    blocked::multiply<T>(rest, Update::subtract, a, x);
    for (Size j = 0; j < b.columns; ++j) {
      to(j) = std::real(blocked::dot(rest.column(j), rest.column(j)));
    }
  }

  const Solver<T>& solver_;
  std::optional<Copy> lu_;
  std::vector<Size> pivots_;
};

/// Whether a leading dimension and a transposition describe it, as they do for BLAS.
bool suits_solver(const Layout& layout) {
  const Size size = itemsize(layout.dtype);
  const Matrix<float> a{nullptr, layout.core_shape[0], layout.core_shape[1],
                        layout.core_strides[0] / size, layout.core_strides[1] / size};
  return a.is_column_major() || a.is_row_major();
}

/// How many of the first operands go to the solver as they lie. The rest are copied in any case.
unsigned operands_used_in_place(PrimitiveId id) {
  using enum PrimitiveId;
  switch (id) {
    case matmul: return 3;
    case add_product:
    case subtract_product: return 2;
    case lu_solve:
    case solve_triangular:
    case lstsq: return 1;
    default: return 0;
  }
}

}  // namespace

template <class T>
Loop dense_loop(const Request& request, const Solver<T>& solver) {
  const PrimitiveId id = id_of(request);
  const auto routine = DenseRoutines<T>::routine_for(id);
  if (routine == nullptr) return {};
  Loop loop{.body =
                [&solver, routine, inputs = request.geometry.inputs](const Run& run) {
                  DenseRoutines<T> routines(solver);
                  for (Item item{.run = run, .index = 0}; item.index < run.count; ++item.index) {
                    checkpoint();
                    if (!(routines.*routine)(item)) run.fail(item.index, inputs);
                  }
                },
            .cost = 500 + cost_of_matrices(request),
            .shares_items = true};
  const Dims& steps = request.geometry.layouts[0].loop_strides;
  loop.is_slow_to_start = id == PrimitiveId::solve && !steps.empty() && steps.back() == 0;
  for (unsigned i = 0; i < operands_used_in_place(id); ++i) {
    if (!suits_solver(request.geometry.layouts[i])) loop.contiguous |= 1U << i;
  }
  return loop;
}

template Loop dense_loop(const Request&, const Solver<float>&);
template Loop dense_loop(const Request&, const Solver<double>&);
template Loop dense_loop(const Request&, const Solver<std::complex<float>>&);
template Loop dense_loop(const Request&, const Solver<std::complex<double>>&);

}  // namespace corewise::detail::native
