// Eigenvalues and singular values. A vector turns toward another by their coupling over the gap
// between their values, so one whose value is repeated has no derivative. The values still do.

#include <algorithm>
#include <cstdint>

#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

/// Entry (i, j) is values[j] - values[i].
Array gaps_between(const Array& values) {
  return expand_dims(values, -2) - expand_dims(values, -1);
}

/// What rounding alone can make of a gap of zero.
Array noise_in(const Array& values) {
  const double epsilon = finfo(values.dtype()).eps * 4 * static_cast<double>(values.shape(-1));
  return epsilon * max(abs(values), {.axis = -1, .keepdims = true});
}

Array are_alike(const Array& values) {
  return abs(gaps_between(values)) <= expand_dims(noise_in(values), -1);
}

Array is_repeated(const Array& values) {
  return any(are_alike(values) & (identity_like(gaps_between(values)) == 0), {.axis = -1});
}

/// 1 / x, but 0 where it is left out.
Array reciprocals(const Array& x, const Array& is_left_out) {
  return where(is_left_out, 0, 1 / where(is_left_out, 1, x));
}

Array over_gaps(const Array& couplings, const Array& values) {
  return couplings * reciprocals(gaps_between(values), are_alike(values));
}

const Array& vectors_of(const Site& site) { return site.y.size() == 2 ? site.y[1] : site.kept[0]; }

Arrays undefined_eigenvectors(const Site& site) {
  if (site.y.size() == 1) return Arrays(1);
  return {{}, expand_dims(is_repeated(site.y[0]), -2)};
}

Arrays push_eigh(const Site& site, const Arrays& dx) {
  const Array& v = vectors_of(site);
  const Array moved = matmul(mirrored(dx[0], site.computation.variant.upper), v);
  const Array of_values = real(sum(conj(v) * moved, {.axis = -2}));
  if (site.y.size() == 1) return {of_values};
  return {of_values, matmul(v, over_gaps(matmul(adjoint(v), moved), site.y[0]))};
}

Arrays eigh_with_vectors(const Site& site, const Options& options) {
  if (site.step.outputs().size() == 2) return {};
  const char triangle = site.computation.variant.upper ? 'U' : 'L';
  const auto [values, vectors] = linalg::eigh(site.x[0], {triangle}, options);
  return {values, vectors};
}

Arrays push_eig(const Site& site, const Arrays& dx) {
  const Array& v = vectors_of(site);
  const Array couplings = linalg::solve(v, matmul(dx[0], v), quietly);
  if (site.y.size() == 1) return {diagonals(couplings)};
  const Array turned = matmul(v, over_gaps(couplings, site.y[0]));
  // Each vector keeps its length, by moving only across itself.
  return {diagonals(couplings),
          turned - (v * sum(conj(v) * turned, {.axis = -2, .keepdims = true}))};
}

Arrays eig_with_vectors(const Site& site, const Options& options) {
  if (site.step.outputs().size() == 2) return {};
  const auto [values, vectors] = linalg::eig(site.x[0], options);
  return {values, vectors};
}

/// Where a real Schur form has the lower entry of a block of order 2.
Array in_blocks(const Array& t) { return tril(t, -1) != 0; }

/// The first columns of Z span invariant subspaces, which move as their eigenvectors do. A block of
/// order 2 also turns so that its diagonal entries stay equal.
Arrays push_schur(const Site& site, const Arrays& dx) {
  const Array& t = site.y[0];
  const Array& z = site.y[1];
  const Array moved = matmul(matmul(adjoint(z), dx[0]), z);
  const auto change_for = [&](const Array& turn) {
    return moved + matmul(t, turn) - matmul(turn, t);
  };
  const auto [values, v] = linalg::eig(t, quietly);
  const Array inverse = linalg::inv(v, quietly);
  const Array drift =
      matmul(matmul(v, over_gaps(matmul(matmul(inverse, moved), v), values)), inverse);
  Array lower = where(in_blocks(t), 0, tril(is_complex(t.dtype()) ? drift : real(drift), -1));
  if (!is_complex(t.dtype())) {
    const Array sums = t + t.mT();
    lower = lower - (gaps_between(diagonals(change_for(lower - lower.mT()))) *
                     reciprocals(2 * sums, ~in_blocks(t) | (sums == 0)));
  }
  const Array turn = lower - adjoint(lower);
  const Array change = change_for(turn);
  return {where(in_blocks(t), change, triu(change)), matmul(z, turn)};
}

/// A block that is a multiple of a rotation has equal diagonal entries in any basis.
Arrays undefined_schur_form(const Site& site) {
  const Array& t = site.y[0];
  const Array values = linalg::eigvals(t, quietly);
  const Array is_free = in_blocks(t) & (abs(t + t.mT()) <= expand_dims(noise_in(values), -1));
  const Array is_undefined =
      any(is_free | expand_dims(is_repeated(values), -1), {.axis = {-2, -1}, .keepdims = true});
  return {is_undefined, is_undefined};
}

Array first_columns(const Array& a, std::int64_t count) { return a[{ellipsis, Slice{0, count}}]; }

/// The change of all the columns of `basis`, whose first are singular vectors that `moved` moves.
/// They turn among themselves by `turn`, and out of their span by the rest.
Array change_of_basis(const Array& basis, const Array& turn, const Array& moved,
                      const Array& inverse_values) {
  const std::int64_t k = turn.shape(-1);
  const Array u = first_columns(basis, k);
  if (basis.shape(-2) == k) return matmul(u, turn);
  const Array outward = (moved - matmul(u, matmul(adjoint(u), moved))) * inverse_values;
  Array du = matmul(u, turn) + outward;
  const std::int64_t further = basis.shape(-1) - k;
  if (further == 0) return du;
  if (further > 1)  // Any basis of their span would do, so they have no derivative.
    return concat({du, traced_full(splice(du.shape(), du.ndim() - 1, 1, further), 0, du.dtype())},
                  -1);
  return concat({du, -matmul(u, matmul(adjoint(outward), basis[{ellipsis, Slice{k}}]))}, -1);
}

/// With M = Uᴴ dA V, the Hermitian part of M turns U and V alike, over the gaps of the values, and
/// the skew part turns them apart, over their sums.
Arrays push_svd(const Site& site, const Arrays& dx) {
  const bool has_vectors = site.y.size() == 3;
  const Array& values = site.y[has_vectors ? 1 : 0];
  const Array& left = has_vectors ? site.y[0] : site.kept[0];
  const Array right = adjoint(has_vectors ? site.y[2] : site.kept[1]);
  const Array u = first_columns(left, values.shape(-1));
  const Array moved = matmul(dx[0], first_columns(right, values.shape(-1)));
  const Array of_values = real(sum(conj(u) * moved, {.axis = -2}));
  if (!has_vectors) return {of_values};

  const Array m = matmul(adjoint(u), moved);
  const Array sums = expand_dims(values, -2) + expand_dims(values, -1);
  const Array alike = over_gaps((m + adjoint(m)) * 0.5, values);
  const Array apart = (m - adjoint(m)) * 0.5 * reciprocals(sums, sums == 0);
  const Array inverses = expand_dims(reciprocals(values, values == 0), -2);
  return {change_of_basis(left, alike + apart, moved, inverses), of_values,
          adjoint(change_of_basis(right, alike - apart, matmul(adjoint(dx[0]), u), inverses))};
}

Arrays svd_with_vectors(const Site& site, const Options& options) {
  if (site.step.outputs().size() == 3) return {};
  const auto [u, values, vh] = linalg::svd(site.x[0], false, options);
  return {values, u, vh};
}

/// The longer side has further vectors, whose value is as good as zero.
Arrays undefined_singular_vectors(const Site& site) {
  if (site.y.size() == 1) return Arrays(1);
  const Array& values = site.y[1];
  const Array is_zero = values <= noise_in(values);
  const auto of_side = [&](std::int64_t length, std::int64_t count) {
    const std::int64_t k = values.shape(-1);
    const bool has_phase = is_complex(site.x[0].dtype());
    Array own = length > k || has_phase ? is_repeated(values) | is_zero : is_repeated(values);
    if (count == k) return own;
    const Array further = any(is_zero, {.axis = -1, .keepdims = true}) | (count > k + 1);
    return concat({own, broadcast_to(further, splice(own.shape(), own.ndim() - 1, 1, count - k))},
                  -1);
  };
  return {expand_dims(of_side(site.y[0].shape(-2), site.y[0].shape(-1)), -2),
          {},
          expand_dims(of_side(site.y[2].shape(-1), site.y[2].shape(-2)), -1)};
}

}  // namespace

const Rule eigh_rule{
    .push = push_eigh, .keep = eigh_with_vectors, .undefined = undefined_eigenvectors};
const Rule eig_rule{
    .push = push_eig, .keep = eig_with_vectors, .undefined = undefined_eigenvectors};
const Rule schur_rule{.push = push_schur, .undefined = undefined_schur_form};
const Rule svd_rule{
    .push = push_svd, .keep = svd_with_vectors, .undefined = undefined_singular_vectors};

}  // namespace corewise::detail::transform
