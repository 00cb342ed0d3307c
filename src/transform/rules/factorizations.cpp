// LU, Cholesky and QR. Each rule takes dA into the basis of the factors, where the change of one
// factor is one triangle.

#include <algorithm>
#include <cstdint>

#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

using linalg::Trans;

/// b U⁻¹.
Array over_upper(const Array& b, const Array& u) {
  return linalg::solve_triangular(u, b.mT(), {.trans = Trans::T}, quietly).mT();
}

Array block_of(const Array& a, const Slice& rows, const Slice& columns) {
  return a[{ellipsis, rows, columns}];
}

Arrays push_lu(const Site& site, const Arrays& dx) {
  const Array& lu = site.y[0];
  const Array identity = identity_like(lu);
  // With L alone for factors, this is L⁻¹ P dA.
  const Array l = tril(lu, -1) + identity;
  const Array inner = over_upper(linalg::lu_solve({l, site.y[1]}, dx[0], Trans::N, quietly), lu);
  return {matmul(l, tril(inner, -1)) + matmul(triu(inner), triu(lu)), {}};
}

/// dL = L Φ(L⁻¹ dA L⁻ᴴ), where Φ keeps the lower triangle and half the diagonal (Murray, 2016).
Arrays push_cholesky(const Site& site, const Arrays& dx) {
  const bool upper = site.computation.variant.upper;
  const Array l = upper ? adjoint(site.y[0]) : site.y[0];
  const auto over_l = [&](const Array& b) {
    return linalg::solve_triangular(l, b, {.lower = true}, quietly);
  };
  const Array inner = over_l(adjoint(over_l(mirrored(dx[0], upper))));
  const Array dl = tril(matmul(l, where(identity_like(l) != 0, inner * 0.5, tril(inner))));
  return {upper ? adjoint(dl) : dl};
}

/// The columns that complete Q. With W = I - Q₁, cut after its square part, Householder's product
/// has Q₂ = I - W (W₂ W₁⁻¹)ᴴ (Papanicolopulos, 2024).
Array change_of_complement(const Array& q, const Array& dq) {
  const std::int64_t n = q.shape(-1);
  const Array w = backend("native").eye(q.shape(-2), n, 0, q.dtype()) - q;
  const Array square = block_of(w, {0, n}, {});
  const Array zh = linalg::solve(adjoint(square), adjoint(block_of(w, {n}, {})), quietly);
  const Array dzh = linalg::solve(
      adjoint(square),
      matmul(adjoint(block_of(dq, {0, n}, {})), zh) - adjoint(block_of(dq, {n}, {})), quietly);
  return matmul(dq, zh) - matmul(w, dzh);
}

Arrays push_qr(const Site& site, const Arrays& dx) {
  if (site.computation.variant.raw) {
    fail<TypeError>(tracer().name(),
                    "qr has no derivative in the mode \"raw\"; ask for another, which gives Q");
  }
  const std::int64_t k = std::min(site.x[0].shape(-2), site.x[0].shape(-1));
  const Array& given_q = site.y.size() == 2 ? site.y[0] : site.kept[0];
  const Array q = block_of(given_q, {}, {0, k});
  const Array r = block_of(site.y.back(), {0, k}, {});
  const Array moved = over_upper(block_of(dx[0], {}, {0, k}), block_of(r, {}, {0, k}));
  const Array inner = matmul(adjoint(q), moved);
  // Qᴴ dQ is skew-Hermitian, and R keeps a real diagonal.
  const Array below = tril(inner, -1);
  const Array turn = where(identity_like(inner) != 0, inner - real(inner), below - adjoint(below));
  const Array dq = matmul(q, turn - inner) + moved;
  const Array dr = triu(matmul(adjoint(q), dx[0]) - matmul(turn, r));
  if (site.y.size() == 1) return {dr};
  const std::int64_t more = given_q.shape(-1) - k;
  if (more == 0) return {dq, dr};
  const Array zeros = traced_full(splice(dr.shape(), dr.ndim() - 2, 1, more), 0, dr.dtype());
  return {concat({dq, change_of_complement(q, dq)}, -1), concat({dr, zeros}, -2)};
}

Arrays qr_with_q(const Site& site, const Options& options) {
  if (site.step.outputs().size() == 2) return {};
  const auto [q, r] = linalg::qr(site.x[0], linalg::QRMode::reduced, options);
  return {r, q};
}

}  // namespace

const Rule lu_rule{.push = push_lu};
const Rule cholesky_rule{.push = push_cholesky};
const Rule qr_rule{.push = push_qr, .keep = qr_with_q};

}  // namespace corewise::detail::transform
