// expm, by scaling and squaring with a Padé approximant (Higham, 2005).
//
// The norm decides how often the matrix is halved. That may be far more than its eigenvalues need,
// and then 1 + x on the diagonal would lose the digits of x before the squarings magnify them. So
// the diagonal is carried both as it is and less 1, and nothing is lost by halving too often.

#include <array>
#include <cmath>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <vector>

#include "bodies/matrix_functions/matrix_functions.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::bodies {
namespace {

struct Approximant {
  int degree;
  /// Up to this norm, it and its derivative are exact to the precision.
  double reach;
};

Approximant approximant_for(DType dtype) {
  return real_dtype(dtype) == float32 ? Approximant{5, 1.5} : Approximant{9, 1.75};
}

/// exp(x) - I. The approximant is (even + odd) / (even - odd), for the two parts of one polynomial.
Array excess_over_identity(const Array& x, int degree) {
  const Array is_diagonal = backend("native").eye(x.shape(0), bool_);
  std::vector<double> terms{1};
  for (int j = 0; j < degree; ++j)
    terms.push_back(terms[j] * (degree - j) / ((2 * degree) - j) / (j + 1));
  const Array x2 = matmul(x, x);
  const Array x4 = matmul(x2, x2);
  const auto part = [&](int first) {
    const auto two_terms = [&](int j) { return (terms[j] * x2) + (terms[j + 2] * x4); };
    const Array rest = degree == 5 ? two_terms(first + 2)
                                   : two_terms(first + 2) + matmul(x4, two_terms(first + 6));
    return where(is_diagonal, rest + terms[first], rest);
  };
  const Array odd = matmul(x, part(1));
  return linalg::solve(part(0) - odd, odd + odd, transform::quietly);
}

Array exponential(const Array& a, Use use) {
  const auto [degree, reach] = approximant_for(a.dtype());
  const Array norm = column_norm(a);
  const Array halvings = ceil(log2(where(isfinite(norm), maximum(norm / reach, 1), 1)));
  const Array excess = excess_over_identity(a * exp2(-halvings), degree);

  // The rest of the matrix, its diagonal, that less 1, and the squarings that remain.
  using State = std::array<Array, 4>;
  const Array is_diagonal = backend("native").eye(a.shape(0), bool_);
  const auto square_once = [&](const State& state) {
    const auto& [rest, own, less_one, remaining] = state;
    const Array product = matmul(rest, rest);
    const Array returning = diagonal(product);
    const Array next = less_one + (less_one * own) + returning;
    const Array is_near_one = abs(real(next)) + abs(imag(next)) < 0.5;
    return State{where(is_diagonal, 0, product + (rest * (expand_dims(own, 1) + own))),
                 where(is_near_one, next + 1, (own * own) + returning), next, remaining - 1};
  };
  const State start{where(is_diagonal, 0, excess), diagonal(excess) + 1, diagonal(excess),
                    halvings};
  const auto most = static_cast<std::int64_t>(std::log2(finfo(a.dtype()).max)) + 1;
  const State end =
      while_loop([](const State& state) { return state[3] > 0; }, square_once, start, most);
  const Array result = where(is_diagonal, end[1], end[0]);
  return use == Use::value ? required(isfinite(norm), "not finite", result) : result;
}

}  // namespace

Operation exponential_row() {
  return matrix_function("expm", "The matrix exponential.", exponential);
}

}  // namespace corewise::detail::bodies
