#pragma once

// Solvers for stacks of small problems, with SciPy's names. The function is written for one item,
// and traced. Leading axes of the start and the data broadcast, and each item stops on its own. One
// that fails says so in its status, and throws nothing. Results are differentiable, by the implicit
// function theorem.

#include <corewise/array.hpp>
#include <corewise/constants.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace corewise::optimize {

/// A further argument of the function, which gets the last `core_ndim` axes of it.
struct Argument {
  Argument(const Array& array) : array(array), core_ndim(array.ndim() == 0 ? 0 : 1) {}
  Argument(const Array& array, std::int64_t core_ndim) : array(array), core_ndim(core_ndim) {}

  Array array;
  std::int64_t core_ndim;
};

/// From the unknowns and one item's arguments to a vector.
using Residuals = std::function<Array(const Array& x, std::span<const Array> args)>;
/// From one item's xdata and parameters to the ydata that they predict.
using Model = std::function<Array(const Array& xdata, const Array& p)>;

/// How a square z counts: as z, 2 (√(1 + z) - 1), z or 2 √z - 1 past 1, log(1 + z), or atan(z).
enum class Loss : std::uint8_t { linear, soft_l1, huber, cauchy, arctan };

struct LeastSquaresOptions {
  /// Numbers, or arrays that broadcast with the start, which is moved within them.
  Input lower = -inf;
  Input upper = inf;
  /// An item stops once a step changes its cost by less than `ftol` of itself, or its unknowns by
  /// less than `xtol`; or once the cosine between its residuals and each column of the Jacobian is
  /// below `gtol`.
  double ftol = 1e-8;
  double xtol = 1e-8;
  double gtol = 1e-8;
  /// The typical size of each unknown. By default it follows the columns of the Jacobian.
  std::optional<Input> x_scale = {};
  Loss loss = Loss::linear;
  double f_scale = 1;                         ///< The residual at which `loss` sets in.
  std::optional<std::int64_t> max_nfev = {};  ///< By default 100 n (n + 1).
};

struct Solution {
  Array x;
  Array cost;  ///< Half the sum of the squared residuals, as the loss counts them.
  Array success;
  /// As SciPy's. For least squares -1 is a start that is not finite, 0 too many evaluations, and 1
  /// to 4 name gtol, ftol, xtol, and the last two. For a root 1 is success, 2 too many evaluations,
  /// and 5 no progress.
  Array status;
  Array nfev;  ///< Each evaluation gives the Jacobian too, and all but the first are steps.
};

struct LeastSquaresResult : Solution {
  Array fun;
  Array jac;
  Array grad;
  Array optimality;   ///< The largest entry of `grad` that no bound holds back.
  Array active_mask;  ///< -1 for an unknown at its lower bound, and 1 at its upper.
};

/// Minimises the sum of the squares of `fun(x, args)`, by Levenberg and Marquardt's method.
COREWISE_API LeastSquaresResult least_squares(const Residuals& fun, const Array& x0,
                                              const std::vector<Argument>& args = {},
                                              const LeastSquaresOptions& options = {});

struct CurveFitOptions {
  Array sigma = {};       ///< The standard deviations of ydata, with which it broadcasts.
  Array covariance = {};  ///< Or the matrix of its covariances.
  /// If false, `pcov` is scaled to the scatter that the fit leaves.
  bool absolute_sigma = false;
  bool omit_nan = false;        ///< Points whose ydata is NaN are left out.
  bool with_residuals = false;  ///< Asks for `fun`, which is as large as ydata.
  LeastSquaresOptions solver = {};
};

struct CurveFitResult : Solution {
  Array pcov;  ///< Infinite if the data do not determine it.
  Array fun;
};

/// The parameters, from `p0`, for which `f(xdata, p)` is nearest to the last axis of `ydata`.
COREWISE_API CurveFitResult curve_fit(const Model& f, const Argument& xdata, const Array& ydata,
                                      const Array& p0, const CurveFitOptions& options = {});

struct RootOptions {
  double xtol = 1.49012e-8;                 ///< Of Newton's step, relative to the unknowns.
  std::optional<std::int64_t> maxfev = {};  ///< By default 100 (n + 1).
};

struct RootResult : Solution {
  Array fun;
};

/// Solves `fun(x, args) = 0` for as many unknowns as equations, by Powell's dogleg method.
COREWISE_API RootResult root(const Residuals& fun, const Array& x0,
                             const std::vector<Argument>& args = {},
                             const RootOptions& options = {});

}  // namespace corewise::optimize
