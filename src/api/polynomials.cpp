#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "api/compose.hpp"

namespace corewise {
namespace {

using detail::check_vector;
using detail::fail;

/// With zeros in front, to the length of the longer.
Array aligned_with(const Array& p, const Array& other) {
  const std::int64_t missing = atleast_1d(other).shape(0) - atleast_1d(p).shape(0);
  return missing > 0 ? pad(atleast_1d(p), {{missing, 0}}) : atleast_1d(p);
}

/// Leading zeros go, as far as the values are known, but one coefficient stays.
Array without_leading_zeros(const Array& p) {
  if (detail::is_traced(p)) return atleast_1d(p);
  const Array trimmed = trim_zeros(atleast_1d(p), true, false);
  return trimmed.size() != 0 ? trimmed : backend(p.device()).zeros(1, p.dtype());
}

void check_order(std::string_view function, std::int64_t order) {
  if (order < 0) fail<ValueError>(function, "the order must not be negative, got ", order);
}

/// n, n - 1, ..., 1, to go with each of n coefficients.
Array descending_powers(const Array& p) { return backend(p.device()).arange(p.shape(0), 0, -1); }

}  // namespace

Array polyval(const Array& p, const Input& x) {
  if (p.ndim() == 0) fail<TypeError>("polyval", "wants coefficients along an axis, got shape ()");
  const Array at = detail::as_array(x, p.device());
  if (p.shape(0) == 0) return zeros_like(at);
  const Array value = zeros_like(at) + p[0];
  for (std::int64_t i = 1; i < p.shape(0); ++i) (value *= at) += p[i];
  return value;
}

Array vander(const Array& x, std::optional<std::int64_t> count, bool increasing) {
  check_vector("vander", x);
  const Array result = detail::empty_beside(x, {x.size(), count.value_or(x.size())},
                                            promote_types(x.dtype(), int64));
  const Array powers = increasing ? result : fliplr(result);
  powers[{Slice{}, Slice{0, 1}}] = 1;
  const Array rest = powers[{Slice{}, Slice{1}}];
  cumprod(broadcast_to(x[{Slice{}, newaxis}], rest.shape()), {.axis = 1, .out = rest});
  return result;
}

PolyfitResult polyfit(const Array& x, const Array& y, std::int64_t degree,
                      const PolyfitOptions& options) {
  check_order("polyfit", degree);
  const Array& weights = options.weights;
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape(0) != x.size()) {
    fail<TypeError>("polyfit", "wants a vector x, and a row of y for each of its elements, got ",
                    x.shape(), " and ", y.shape());
  }
  if (weights.defined() && weights.shape() != x.shape())
    fail<TypeError>("polyfit", "weights needs shape ", x.shape(), ", got ", weights.shape());
  const DType dtype = detail::as_inexact(x.dtype());
  Array design = vander(asarray(x, dtype), degree + 1);
  Array targets = y;
  if (weights.defined()) {
    design = design * weights[{Slice{}, newaxis}];
    targets = y * detail::lying_along(weights, y, 0);
  }
  const Array scale = linalg::vector_norm(design, {.axis = 0});
  design = design / scale;
  const double rcond = options.rcond.value_or(static_cast<double>(x.size()) * finfo(dtype).eps);
  const auto [solution, residuals, rank, values] = linalg::lstsq(design, targets, rcond);
  PolyfitResult fit{solution / detail::lying_along(scale, y, 0), residuals, rank, values, {}};
  if (options.covariance)
    fit.covariance = linalg::inv(matmul(design.mT(), design)) / outer(scale, scale);
  return fit;
}

Array poly(const Array& roots) {
  const bool is_matrix = roots.ndim() == 2 && roots.shape(0) == roots.shape(1) && roots.size() != 0;
  if (!is_matrix) check_vector("poly", atleast_1d(roots));
  const Array zeros = is_matrix ? linalg::eigvals(roots) : atleast_1d(roots);
  Array p = detail::empty_beside(zeros, zeros.size() + 1, detail::as_inexact(zeros.dtype()));
  p[Slice{}] = 0;
  p[0] = 1;
  for (std::int64_t n = 1; n < p.size(); ++n) p[Slice{1, n + 1}] -= zeros[n - 1] * p[Slice{0, n}];
  if (!detail::is_complex(p.dtype())) return zeros.size() == 0 ? p[0] : p;
  const bool is_real = !detail::is_complex(roots.dtype()) ||
                       (!detail::is_traced(zeros) && array_equal(sort(zeros), sort(conj(zeros))));
  return is_real ? real(p).copy() : p;
}

Array roots(const Array& p) {
  check_vector("roots", atleast_1d(p));
  // Traced coefficients are taken as they are, so the first must not be zero.
  const bool is_known = !detail::is_traced(p);
  const Array whole = asarray(without_leading_zeros(p), detail::as_inexact(p.dtype()));
  const Array core = is_known ? trim_zeros(whole) : whole;
  const Namespace on = backend(p.device());
  if (core.size() <= 1) return on.zeros(whole.size() - 1, whole.dtype());
  const std::int64_t n = core.size() - 1;
  const Array companion = vstack({-core[Slice{1}] / core[0], on.eye(n - 1, n, 0, core.dtype())});
  const Array found = pad(linalg::eigvals(companion), {{0, whole.size() - core.size()}});
  const bool is_real = is_known && !detail::is_complex(p.dtype()) && all(isreal(found));
  return is_real ? real(found).copy() : found;
}

Array polyadd(const Array& a, const Array& b) { return aligned_with(a, b) + aligned_with(b, a); }
Array polysub(const Array& a, const Array& b) { return aligned_with(a, b) - aligned_with(b, a); }

Array polymul(const Array& a, const Array& b) {
  return convolve(without_leading_zeros(a), without_leading_zeros(b));
}

PolydivResult polydiv(const Array& a, const Array& b) {
  const DType dtype = promote_types(detail::as_inexact(a.dtype()), detail::as_inexact(b.dtype()));
  const Array divisor = asarray(atleast_1d(b), dtype);
  Array rest = atleast_1d(a).astype(dtype);
  check_vector("polydiv", divisor);
  check_vector("polydiv", rest);
  const std::int64_t terms = rest.size() - divisor.size() + 1;
  const Array quotient = backend(a.device()).zeros(std::max<std::int64_t>(terms, 1), dtype);
  for (std::int64_t k = 0; k < terms; ++k) {
    quotient[k] = rest[k] / divisor[0];
    rest[Slice{k, k + divisor.size()}] -= quotient[k] * divisor;
  }
  rest = rest[Slice{std::clamp<std::int64_t>(terms, 0, rest.size() - 1)}];
  while (!detail::is_traced(rest) && rest.size() > 1 && abs(rest[0]) <= 1e-8) rest = rest[Slice{1}];
  return {quotient, rest};
}

Array polyder(const Array& p, std::int64_t order) {
  check_order("polyder", order);
  check_vector("polyder", p);
  Array result = p;
  for (std::int64_t left = std::min(order, p.size()); left > 0; --left)
    result = result[Slice{0, -1}] * descending_powers(result[Slice{1}]);
  return result;
}

Array polyint(const Array& p, std::int64_t order, const Array& constants) {
  check_order("polyint", order);
  check_vector("polyint", p);
  const Array given = constants.defined() ? constants.reshape(-1) : backend(p.device()).zeros(1);
  if (given.size() != 1 && given.size() < order)
    fail<ValueError>("polyint", "wants one constant or ", order, ", got ", given.size());
  constexpr std::int64_t highest_order = 1 << 12;  // The time grows with its square.
  if (order > highest_order)
    fail<ValueError>("polyint", "wants an order of at most ", highest_order, ", got ", order);
  Array result = p;
  for (std::int64_t i = 0; i < order; ++i)
    result = hstack({result / descending_powers(result), given[i % given.size()]});
  return result;
}

}  // namespace corewise
