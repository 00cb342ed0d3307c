#include <corewise/corewise.hpp>
#include <vector>

#include "api/compose.hpp"
#include "bodies/bodies.hpp"
#include "bodies/matrix_functions/matrix_functions.hpp"
#include "transform/custom_rule.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::bodies {
namespace {

using transform::quietly;

/// With A = W Σ Vᴴ, the unitary factor is W Vᴴ. The other is V Σ Vᴴ, or on the left W Σ Wᴴ.
template <Side Hermitian>
Arrays polar(Span inputs) {
  const auto [w, sigma, vh] = linalg::svd(inputs[0], false);
  const Array vectors = Hermitian == Side::right ? adjoint(vh) : w;
  return {matmul(w, vh), matmul(vectors * sigma, adjoint(vectors))};
}

/// The X with P X + X P = C, for a positive semidefinite P. Its derivatives are such equations
/// again, and so need none of eigenvectors, which have none at the identity.
Array sylvester(const Array& p, const Array& c) {
  const auto solve = [](Span x) {
    const auto [values, v] = linalg::eigh(x[0], quietly);
    const Array sums = expand_dims(values, -1) + values;
    // One zero among the values leaves the skew part of X determined, but two do not.
    const Array is_zero = sums <= (8 * finfo(sums.dtype()).eps) * values[-1];
    const Array for_zero =
        where(backend("native").eye(values.size(), bool_), inf, nan, {.dtype = sums.dtype()});
    const Array inner = matmul(matmul(adjoint(v), x[1]), v) * (1 / where(is_zero, for_zero, sums));
    return Arrays{matmul(matmul(v, inner), adjoint(v))};
  };
  const auto push = [](Span x, Span y, Span dx) {
    Array sides = dx[1].defined() ? dx[1] : zeros_like(x[1]);
    if (dx[0].defined()) sides = sides - matmul(dx[0], y[0]) - matmul(y[0], dx[0]);
    return Arrays{sylvester(x[0], sides)};
  };
  const auto pull = [](Span y, Span x, Span dy) {
    const Array g = sylvester(x[0], conj(dy[0]));
    return Arrays{-conj(matmul(g, adjoint(y[0])) + matmul(adjoint(y[0]), g)), conj(g)};
  };
  return call_with_rule("polar", solve, {.push = push, .pull = pull}, Arrays{p, c})[0];
}

/// Ω = Uᴴ dU is skew, and A = U P gives P Ω + Ω P = Uᴴ dA - dAᴴ U.
Array change_of_unitary(const Array& a, const Array& u, const Array& da) {
  if (a.shape(0) < a.shape(1))
    return adjoint(change_of_unitary(adjoint(a), adjoint(u), adjoint(da)));
  const Array p = matmul(adjoint(u), a);
  const Array inner = matmul(adjoint(u), da);
  Array turn = matmul(u, sylvester(p, inner - adjoint(inner)));
  if (a.shape(0) == a.shape(1)) return turn;
  return turn + matmul(da - matmul(u, inner), linalg::inv(p, quietly));
}

template <Side Hermitian>
Arrays push_polar(Span x, Span y, Span dx) {
  const Array du = change_of_unitary(x[0], y[0], dx[0]);
  return {du, Hermitian == Side::right ? matmul(adjoint(du), x[0]) + matmul(adjoint(y[0]), dx[0])
                                       : matmul(dx[0], adjoint(y[0])) + matmul(x[0], adjoint(du))};
}

/// From a matrix and the cutoff's absolute and relative parts.
Arrays pseudo_inverse(Span inputs) {
  const auto [u, values, vh] = linalg::svd(inputs[0], false);
  const Array counts = values > maximum(inputs[1], inputs[2] * max(values, {.initial = 0}));
  return {matmul(where(counts, adjoint(vh) / values, 0), adjoint(u))};
}

/// Golub and Pereyra's (1973), for a rank that does not change.
Arrays push_pseudo_inverse(Span x, Span y, Span dx) {
  if (!dx[0].defined()) return Arrays(1);
  const Array& a = x[0];
  const Array& p = y[0];
  const Array left = matmul(matmul(p, adjoint(p)), adjoint(dx[0]));
  const Array right = matmul(matmul(adjoint(dx[0]), adjoint(p)), p);
  return {left - matmul(matmul(left, a) + matmul(p, dx[0]), p) + right -
          matmul(matmul(p, a), right)};
}

/// With B = L Lᴴ, the problem A v = w B v is the ordinary one of L⁻¹ A L⁻ᴴ, for Lᴴ v.
template <bool Upper, bool Vectors>
Arrays generalized_eigh(Span inputs) {
  const Array l = linalg::cholesky(Upper ? adjoint(inputs[1]) : inputs[1]);
  const auto over_l = [&](const Array& x, linalg::Trans trans = linalg::Trans::N) {
    return linalg::solve_triangular(l, x, {.trans = trans, .lower = true}, quietly);
  };
  const Array reduced = over_l(adjoint(over_l(transform::mirrored(inputs[0], Upper))));
  if (!Vectors) return {linalg::eigvalsh(reduced)};
  const auto [values, vectors] = linalg::eigh(reduced);
  return {values, over_l(vectors, linalg::Trans::C)};
}

template <bool Upper, bool Vectors>
Operation generalized_row() {
  return routine(text(Vectors ? "eigh" : "eigvalsh", "_generalized", Upper ? "_upper" : ""), "",
                 Vectors ? "(m,m),(m,m)->(m),(m,m)" : "(m,m),(m,m)->(m)",
                 Vectors ? "TT->RT" : "TT->R", generalized_eigh<Upper, Vectors>);
}

}  // namespace

std::vector<Operation> linalg_rows() {
  return {
      routine("polar", "A unitary factor, and a Hermitian, positive semidefinite one.",
              "(m,n)->(m,n),(n,n)", "T->TT", polar<Side::right>, push_polar<Side::right>),
      routine("polar_left", "", "(m,n)->(m,n),(m,m)", "T->TT", polar<Side::left>,
              push_polar<Side::left>),
      routine("pinv", "", "(m,n),(),()->(n,m)", "TRR->T", pseudo_inverse, push_pseudo_inverse),
      generalized_row<false, true>(),
      generalized_row<true, true>(),
      generalized_row<false, false>(),
      generalized_row<true, false>(),
      exponential_row(),
      logarithm_row(),
      square_root_row(),
  };
}

}  // namespace corewise::detail::bodies
