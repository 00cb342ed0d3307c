// Linear systems, inverses and determinants.

#include <complex>
#include <cstddef>
#include <cstdint>

#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

using linalg::Trans;

/// Up to this order a kernel factors a matrix again for less than keeping the factors would cost.
constexpr std::int64_t largest_refactored = 16;

Trans trans_of(const Variant& variant) {
  return !variant.transposed ? Trans::N : variant.conjugate ? Trans::C : Trans::T;
}

Array turned(const Array& a, Trans trans) {
  return trans == Trans::N ? a : trans == Trans::T ? a.mT() : adjoint(a);
}

/// Solves as the call does, or with the adjoint of its matrix.
Array solved(const Site& site, const Array& b, bool by_adjoint) {
  const Variant variant = site.computation.variant;
  const Array& a = site.x[0];
  if (variant.cholesky) return linalg::cho_solve({a, !variant.upper}, b, quietly);
  const auto with = [&](Trans trans, const Array& sides) {
    if (site.computation.id == PrimitiveId::solve_triangular)
      return linalg::solve_triangular(a, sides, {trans, !variant.upper, variant.unit_diagonal},
                                      quietly);
    if (site.computation.id == PrimitiveId::lu_solve)
      return linalg::lu_solve({a, site.x[1]}, sides, trans, quietly);
    if (!site.kept.empty())
      return linalg::lu_solve({site.kept[0], site.kept[1]}, sides, trans, quietly);
    return linalg::solve(turned(a, trans), sides, quietly);
  };
  const Trans trans = trans_of(variant);
  if (!by_adjoint) return with(trans, b);
  if (trans == Trans::T && is_complex(b.dtype())) return conj(with(Trans::N, conj(b)));
  return with(trans == Trans::N ? Trans::C : Trans::N, b);
}

/// The directions become further right-hand sides.
Array solved_at_once(const Site& site, const Array& b, bool by_adjoint) {
  const Array beside = moveaxis(b, 0, -2);
  const Array x =
      solved(site, beside.reshape(splice(beside.shape(), b.ndim() - 2, 2, -1)), by_adjoint);
  return moveaxis(x.reshape(splice(x.shape(), x.ndim() - 1, 1, {b.shape(0), b.shape(-1)})), -2, 0);
}

/// How the matrix that the call stands for changes with its first input, times the solution.
Array change_times_solution(const Site& site, const Array& da) {
  const Variant variant = site.computation.variant;
  const Array& a = site.x[0];
  const Array& x = site.y[0];
  const Trans trans = trans_of(variant);
  if (site.computation.id == PrimitiveId::solve) return matmul(da, x);
  if (site.computation.id == PrimitiveId::lu_solve) {
    const Array change = matmul(tril(da, -1), triu(a)) + matmul(tril(a, -1), triu(da)) + triu(da);
    // With the identity for factors, this only undoes the exchanges.
    const Array exchanged =
        linalg::lu_solve({identity_like(a), site.x[1]}, change, Trans::T, quietly);
    return matmul(turned(exchanged, trans), x);
  }
  const std::int64_t gap = variant.unit_diagonal ? 1 : 0;
  const auto triangle = [&](const Array& m) {
    return variant.upper ? triu(m, gap) : tril(m, -gap);
  };
  if (!variant.cholesky) return matmul(turned(triangle(da), trans), x);
  const Array l = variant.upper ? adjoint(triangle(a)) : triangle(a);
  const Array dl = variant.upper ? adjoint(triangle(da)) : triangle(da);
  return matmul(dl, matmul(adjoint(l), x)) + matmul(l, matmul(adjoint(dl), x));
}

/// A x = b gives A dx = db - dA x.
Arrays push_solve(const Site& site, const Arrays& dx) {
  const Array moved = dx[0].defined() ? change_times_solution(site, dx[0]) : Array{};
  return {solved_at_once(site, minus(dx.back(), moved), false)};
}

Arrays pull_solve(const Site& site, const Arrays& dy, const Wanted& wanted) {
  if (wanted[0]) return {};
  Arrays dx(wanted.size());
  dx.back() = solved_at_once(site, dy[0], true);
  return dx;
}

Arrays solve_by_factors(const Site& site, const Options& options) {
  if (site.computation.id != PrimitiveId::solve || site.x[0].shape(-1) <= largest_refactored)
    return {};
  const auto [lu, pivots] = linalg::lu_factor(site.x[0]);
  return {linalg::lu_solve({lu, pivots}, site.x[1], Trans::N, options), lu, pivots};
}

Arrays push_inverse(const Site& site, const Arrays& dx) {
  return {-matmul(matmul(site.y[0], dx[0]), site.y[0])};
}

Array entry(const Array& a, std::int64_t row, std::int64_t column) {
  return a[{ellipsis, row, column}];
}

/// Of those rows and columns, by expansion along the first of the rows.
Array minor(const Array& a, const Dims& rows, const Dims& columns) {
  if (rows.size() == 1) return entry(a, rows[0], columns[0]);
  Array total;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Array term =
        entry(a, rows[0], columns[j]) * minor(a, splice(rows, 0, 1, {}), splice(columns, j, 1, {}));
    total = j % 2 == 0 ? plus(total, term) : minus(total, term);
  }
  return total;
}

/// As polynomials, whose further derivatives are right for a singular matrix too.
Array cofactors_by_minors(const Array& a) {
  const std::int64_t n = a.shape(-1);
  if (n == 1) return traced_full(a.shape(), 1, a.dtype());
  Array cofactors = unset(a.shape(), a.dtype());
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      const Array value = minor(a, other_axes(i, n), other_axes(j, n));
      write(entry(cofactors, i, j), (i + j) % 2 == 0 ? value : -value);
    }
  }
  return cofactors;
}

/// det(A) A⁻ᵀ is accurate however ill conditioned A is, if both come from one factorisation
/// (Stewart, 1998). So a pivot of zero can be replaced by a tiny one.
Array cofactors_by_inverse(const Array& a) {
  const auto [lu, pivots] = linalg::lu_factor(a);
  const double epsilon = finfo(a.dtype()).eps;
  const Array sizes = max(abs(stop_gradient(a)), {.axis = -2});
  const Array is_tiny = abs(diagonals(lu)) <= epsilon * sizes;
  const Array tiny =
      epsilon * where(sizes > 0, sizes, epsilon * max(sizes, {.axis = -1, .keepdims = true}));
  const Array mended = where(
      diagonals(lu) == 0, where(tiny > 0, tiny, finfo(a.dtype()).smallest_normal), diagonals(lu));
  const Array factors = where(identity_like(a) != 0, expand_dims(mended, -1), lu);
  const Array stays = pivots == backend("native").arange(a.shape(-1));
  const Array det = prod(where(stays, mended, -mended), {.axis = -1});
  const Array scaled_identity = identity_like(a) * expand_dims(det, {-2, -1});
  // The next derivative would be lost to cancellation there. This is zero, with a NaN for its own.
  const Array is_singular = expand_dims(any(is_tiny, {.axis = -1}), {-2, -1});
  const Array warning = chained(sum(a - stop_gradient(a), {.axis = {-2, -1}, .keepdims = true}),
                                where(is_singular, nan, 0, {.dtype = real_dtype(a.dtype())}));
  return linalg::lu_solve({factors, pivots}, scaled_identity, Trans::T, quietly) + warning;
}

Array cofactors_of(const Array& a) {
  constexpr std::int64_t largest_expanded = 4;
  return a.shape(-1) <= largest_expanded ? cofactors_by_minors(a) : cofactors_by_inverse(a);
}

Array inner_products(const Array& t, const Array& a) {
  return sum(chained(t, a), {.axis = {-2, -1}});
}

Arrays push_det(const Site& site, const Arrays& dx) {
  return {inner_products(dx[0], cofactors_of(site.x[0]))};
}

Arrays pull_det(const Site& site, const Arrays& dy, const Wanted& /*wanted*/) {
  return {chained(expand_dims(dy[0], {-2, -1}), conj(cofactors_of(site.x[0])))};
}

/// d log det A = tr(A⁻¹ dA), whose imaginary part turns the sign.
Arrays push_slogdet(const Site& site, const Arrays& dx) {
  const Array change = inner_products(dx[0], linalg::inv(site.x[0], quietly).mT());
  if (!is_complex(change.dtype())) return {{}, change};
  return {site.y[0] * (change - real(change)), real(change)};
}

/// Golub and Pereyra's (1973), for a rank that does not change. Each product with the
/// pseudo-inverse is a least-squares problem of its own.
Arrays push_lstsq(const Site& site, const Arrays& dx) {
  const Array& a = site.x[0];
  const Array& x = site.y[0];
  const Array& da = dx[0];
  const auto pinv_times = [&](const Array& matrix, const Array& sides) {
    return linalg::lstsq(matrix, sides, site.x[2], quietly).x;
  };
  const Array moved = minus(dx[1], da.defined() ? matmul(da, x) : Array{});
  if (!moved.defined()) return Arrays(4);
  const Array residual = site.x[1] - matmul(a, x);
  const Array of_squares = 2 * sum(real(conj(residual) * moved), {.axis = -2});
  if (!da.defined()) return {pinv_times(a, moved), of_squares, {}, {}};

  const Array free = matmul(adjoint(da), pinv_times(adjoint(a), x));
  const Array tilt = pinv_times(adjoint(a), matmul(adjoint(da), residual));
  const auto [u, values, vh] = linalg::svd(a, false, quietly);
  return {pinv_times(a, moved + tilt - matmul(a, free)) + free,
          of_squares,
          {},
          real(sum(conj(u) * matmul(da, adjoint(vh)), {.axis = -2}))};
}

Arrays pull_lstsq(const Site& site, const Arrays& dy, const Wanted& wanted) {
  if (wanted[0] || dy[1].defined()) return {};
  Arrays dx(3);
  if (dy[0].defined()) dx[1] = linalg::lstsq(adjoint(site.x[0]), dy[0], site.x[2], quietly).x;
  return dx;
}

}  // namespace

const Rule solve_rule{.push = push_solve, .pull = pull_solve, .keep = solve_by_factors};
const Rule inv_rule{.push = push_inverse};
const Rule det_rule{.push = push_det, .pull = pull_det};
const Rule slogdet_rule{.push = push_slogdet};
const Rule lstsq_rule{.push = push_lstsq, .pull = pull_lstsq};

}  // namespace corewise::detail::transform
