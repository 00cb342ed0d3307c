// Weighted means and covariances.

#include "api/weights.hpp"

#include <cstdint>
#include <string_view>

#include "api/checks.hpp"
#include "api/compose.hpp"

namespace corewise {
namespace {

using detail::fail;
using detail::fails_check;

/// With a row for each variable.
Array as_variables(const Array& x, bool rowvar) {
  if (x.ndim() > 2) fail<ValueError>("cov", "wants at most 2 dimensions, got shape ", x.shape());
  return rowvar || x.ndim() < 2 ? atleast_2d(x) : x.T();
}

Array observation_weights(std::string_view keyword, const Array& weights, std::int64_t count) {
  if (weights.shape() != Dims{count})
    fail<ValueError>("cov", keyword, " needs shape ", Dims{count}, ", got ", weights.shape());
  if (fails_check("cov", weights < 0, "a weight is negative"))
    fail<ValueError>("cov", keyword, " must not be negative, got ", to_string(weights));
  return asarray(weights, detail::widest_real(weights.device()));
}

}  // namespace

Array detail::spread_weights(std::string_view function, const Array& x, const Array& weights,
                             const Axes& axis) {
  if (weights.shape() == x.shape()) return weights;
  if (!axis.listed) {
    fail<TypeError>(function, "needs an axis for weights of shape ", weights.shape(),
                    " beside shape ", x.shape());
  }
  const Dims axes = normalize_axes(function, *axis.listed, x.shape().size());
  if (weights.shape() != pick(x.shape(), axes))
    fail<ValueError>(function, "weights needs shape ", pick(x.shape(), axes), ", got ",
                     weights.shape());
  const Array padded = with_unit_axes(weights, 0, x.ndim() - weights.ndim());
  return broadcast_to(moveaxis(padded, axis_range(axes.size()), axes), x.shape());
}

Array average(const Array& x, const AverageOptions& options) {
  ReduceOptions over{.axis = options.axis, .keepdims = options.keepdims};
  if (!options.weights.defined()) return mean(x, over);
  const Array weights = detail::spread_weights("average", x, options.weights, options.axis);
  over.dtype = promote_types(detail::as_inexact(x.dtype()), weights.dtype());
  const Array total = sum(weights, over);
  if (fails_check("average", total == 0, "the weights sum to zero"))
    fail<ValueError>("average", "the weights sum to zero");
  return sum(multiply(x, weights, {.dtype = over.dtype}), over) / total;
}

Array cov(const Array& x, const CovOptions& options) {
  const auto& [y, rowvar, ddof, fweights, aweights, asked] = options;
  Array rows = as_variables(x, rowvar);
  if (y.defined()) rows = concat({rows, as_variables(y, rowvar || atleast_2d(y).shape(0) == 1)});
  const DType dtype = asked.value_or(promote_types(rows.dtype(), detail::widest_real(x.device())));
  rows = asarray(rows, dtype);
  const std::int64_t count = rows.shape(1);

  Array weights;
  if (fweights.defined()) {
    weights = observation_weights("fweights", fweights, count);
    if (fails_check("cov", weights != rint(weights), "fweights must be whole numbers"))
      fail<TypeError>("cov", "fweights must be whole numbers, got ", to_string(fweights));
  }
  if (aweights.defined()) {
    const Array importance = observation_weights("aweights", aweights, count);
    weights = weights.defined() ? weights * importance : importance;
  }
  rows = asarray(rows - average(rows, {.axis = 1, .weights = weights, .keepdims = true}), dtype);
  Input freedom = static_cast<double>(count) > ddof ? static_cast<double>(count) - ddof : 0;
  if (weights.defined()) {
    const Array total = sum(weights);
    const Array used = aweights.defined() ? sum(weights * aweights) / total : ones_like(total);
    freedom = maximum(total - (ddof * used), 0);
  }
  const Array products = matmul(rows, detail::adjoint(weights.defined() ? rows * weights : rows));
  return squeeze(divide(products, freedom, {.out = products}));
}

Array corrcoef(const Array& x, const CovOptions& options) {
  const Array c = cov(x, options);
  if (c.ndim() == 0) return divide(c, c);
  const Array deviations = sqrt(real(diagonal(c)));
  const Array result = (c / deviations[{Slice{}, newaxis}]) /= deviations;
  // Rounding may have gone past 1.
  copyto(real(result), clip(real(result), -1, 1));
  if (detail::is_complex(result.dtype())) copyto(imag(result), clip(imag(result), -1, 1));
  return result;
}

}  // namespace corewise
