// least_squares and curve_fit.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "optimize/levenberg_marquardt.hpp"

namespace corewise::optimize {
namespace {

using detail::Arrays;
using detail::fail;
using detail::solvers::Fit;
using detail::solvers::Span;

Solution solution_in(const Arrays& results) {
  return {results[0], results[1], results[2], results[3], results[4]};
}

/// (JᵀJ)⁻¹, times the variance that the fit leaves unless that is known.
Array covariance_of(const Fit& fit, const Array& points, bool is_absolute) {
  // With a diagonal of ones, how near it is to singular does not depend on the parameters' units.
  const Array scales = 1 / sqrt(diagonal(fit.normal));
  const Array both = outer(scales, scales);
  const Array inverse = linalg::inv(fit.normal * both, {.errors = Errors::nan});
  const Array spreads = diagonal(inverse);
  const Array is_determined = all((spreads > 0) & (spreads < 0.1 / finfo(inverse.dtype()).eps));
  if (is_absolute) return where(is_determined, inverse * both, inf);
  const Array freedom = (points - fit.x.size()).astype(inverse.dtype());
  return where(is_determined & (freedom > 0), inverse * both * (2 * fit.cost / freedom), inf);
}

}  // namespace

LeastSquaresResult least_squares(const Residuals& fun, const Array& x0,
                                 const std::vector<Argument>& args,
                                 const LeastSquaresOptions& options) {
  using namespace detail::solvers;  // NOLINT(google-build-using-namespace)
  const std::string name = "least_squares";
  std::vector<Argument> operands = operands_for(name, as_start(name, x0, args), options);
  operands.insert(operands.end(), args.begin(), args.end());
  const Arrays found = on_stacks(name, operands, [&](Span cores) -> Arrays {
    const Fit fit(name, fun, cores, options);
    const Array optimality = max(where(fit.active_mask == 0, abs(fit.gradient), 0));
    return {fit.x,         fit.cost,         fit.success,  fit.status, fit.nfev,
            fit.residuals, fit.columns.mT(), fit.gradient, optimality, fit.active_mask};
  });
  return {solution_in(found), found[5], found[6], found[7], found[8], found[9]};
}

CurveFitResult curve_fit(const Model& f, const Argument& xdata, const Array& ydata, const Array& p0,
                         const CurveFitOptions& options) {
  using namespace detail::solvers;  // NOLINT(google-build-using-namespace)
  const std::string name = "curve_fit";
  if (ydata.ndim() == 0 || ydata.shape(-1) == 0)
    fail<ValueError>(name, "ydata needs points along its last axis, got shape ", ydata.shape());
  const bool is_correlated = options.covariance.defined();
  if (is_correlated && (options.sigma.defined() || options.omit_nan))
    fail<ValueError>(name, "a matrix of covariances goes with no other sigma, and omits no NaN");
  std::vector<Argument> args{xdata, ydata};
  if (options.sigma.defined()) args.emplace_back(options.sigma);
  if (is_correlated)
    args.emplace_back(linalg::cholesky(options.covariance, {.errors = Errors::nan}), 2);

  const auto misfit = [&](const Array& p, Span data) {
    const Array predicted = f(data[0], p);
    if (detail::try_broadcast(predicted.shape(), data[1].shape()) != data[1].shape()) {
      fail<ValueError>(name, "the model must give the shape ", data[1].shape(),
                       " of one item's ydata, got ", predicted.shape());
    }
    Array errors = predicted - data[1];
    if (options.sigma.defined()) errors = errors / data[2];
    if (is_correlated) errors = linalg::solve_triangular(data[2], errors, {.lower = true});
    return options.omit_nan ? where(isnan(data[1]), 0, errors) : errors;
  };
  std::vector<Argument> operands = operands_for(name, as_start(name, p0, args), options.solver);
  const std::size_t of_ydata = operands.size() + 1;
  operands.insert(operands.end(), args.begin(), args.end());
  const Arrays found = on_stacks(name, operands, [&](Span cores) {
    const Fit fit(name, misfit, cores, options.solver);
    const Array points = options.omit_nan
                             ? count_nonzero(~isnan(cores[of_ydata]))
                             : detail::transform::traced_full({}, ydata.shape(-1), int64);
    Arrays results{fit.x,      fit.cost, fit.success,
                   fit.status, fit.nfev, covariance_of(fit, points, options.absolute_sigma)};
    if (options.with_residuals) results.push_back(fit.residuals);
    return results;
  });
  return {solution_in(found), found[5], options.with_residuals ? found[6] : Array{}};
}

}  // namespace corewise::optimize
