// Levenberg and Marquardt's method on the normal equations, with Moré's scaling (1978) and
// Nielsen's damping (1999). An unknown that is pushed against its bound is held there for a step.

#include "optimize/levenberg_marquardt.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace corewise::detail::solvers {
namespace {

using optimize::LeastSquaresOptions;
using optimize::Loss;

/// Statuses. An item that is running has run out of evaluations once the loop has ended.
constexpr int not_finite = -1;
constexpr int running = 0;
constexpr int met_gtol = 1;
constexpr int met_ftol = 2;
constexpr int met_xtol = 3;
constexpr int met_both = 4;

constexpr double first_damping = 1e-3;

/// How the squares of residuals count.
struct Weighing {
  Array cost(const Array& residuals) const {
    if (loss == Loss::linear) return vecdot(residuals, residuals) * 0.5;
    const Array z = square(residuals / scale);
    const Array counted = loss == Loss::soft_l1  ? 2 * z / (sqrt(1 + z) + 1)
                          : loss == Loss::huber  ? where(z <= 1, z, (2 * sqrt(z)) - 1)
                          : loss == Loss::cauchy ? log1p(z)
                                                 : atan(z);
    return sum(counted) * (0.5 * scale * scale);
  }

  /// `x` times the slope of the loss at each residual.
  Array weighted(const Array& x, const Array& residuals) const {
    if (loss == Loss::linear) return x;
    const Array z = square(residuals / scale);
    return x / (loss == Loss::soft_l1  ? sqrt(1 + z)
                : loss == Loss::huber  ? sqrt(maximum(z, 1))
                : loss == Loss::cauchy ? 1 + z
                                       : 1 + (z * z));
  }

  Loss loss;
  double scale;
};

/// The quadratic model of the cost around one x.
struct Quadratic {
  static Quadratic at(const Array& x, const std::pair<Array, Array>& linearized,
                      const Weighing& weighing) {
    const auto& [residuals, columns] = linearized;
    const Array weighted = weighing.weighted(columns, residuals);
    return {x, weighing.cost(residuals), matvec(weighted, residuals),
            matmul(weighted, columns.mT())};
  }

  Array is_finite() const { return isfinite(cost + sum(diagonal(normal))); }

  Array x;
  Array cost;
  Array gradient;
  Array normal;
};

struct Box {
  Array is_held(const Array& x, const Array& gradient) const {
    return ((x <= lower) & (gradient >= 0)) | ((x >= upper) & (gradient <= 0));
  }

  Array lower;
  Array upper;
};

class Iteration {
 public:
  /// The Quadratic's arrays, the squared scales, the damping, its growth, the status and the count.
  using State = std::array<Array, 9>;

  Iteration(const std::string& name, const Problem& problem, Span data, Box box,
            const LeastSquaresOptions& options)
      : problem_(problem),
        data_(data),
        box_(std::move(box)),
        weighing_{options.loss, options.f_scale},
        dtype_(box_.lower.dtype()),
        ftol_(reachable(name, options.ftol, dtype_)),
        xtol_(reachable(name, options.xtol, dtype_)),
        gtol_(reachable(name, options.gtol, dtype_)),
        follows_jacobian_(!options.x_scale) {}

  /// With no gradient, the first round tries the start itself. So the function is in the kernel
  /// once.
  State first(const Array& start, const Array& x_scale) const {
    const auto filled = [&](const Dims& shape, double value) {
      return transform::traced_full(shape, value, dtype_);
    };
    const std::int64_t n = start.size();
    return {clip(start, box_.lower, box_.upper),
            filled({}, inf),
            filled(n, 0),
            filled({n, n}, 0),
            follows_jacobian_ ? filled(n, 0) : 1 / square(x_scale),
            filled({}, 1),
            filled({}, 2),
            where(all(box_.lower <= box_.upper), running, not_finite),
            transform::traced_full({}, 0, int64)};
  }

  State next(const State& state) const {
    const auto& [x, cost, gradient, normal, scales, damping, growth, status, count] = state;
    const Quadratic there = model_at(tried_from(state));
    const Array is_first = count == 0;
    const Array is_sound = there.is_finite();
    const Array step = there.x - x;
    const Array bend = vecdot(step, matvec(normal, step));
    const Array predicted = -vecdot(gradient, step) - (0.5 * bend);
    const Array gain = cost - there.cost;
    const Array improves = is_sound & (is_first | ((gain > 0) & (predicted > 0)));
    const auto better = [&](const Array& tried, const Array& old) {
      return where(improves, tried, old);
    };
    const Quadratic best{better(there.x, x), better(there.cost, cost),
                         better(there.gradient, gradient), better(there.normal, normal)};

    // A step that only its damping has kept short says nothing, while that is still falling.
    const Array length = vecdot(step * scales, step);
    const Array is_telling = is_sound & ~is_first & (~improves | (damping * length <= bend));
    const Array by_cost =
        is_telling & (abs(gain) <= ftol_ * cost) & (abs(predicted) <= ftol_ * cost);
    const Array by_step = is_telling & (length <= (xtol_ * xtol_) * vecdot(x * scales, x));
    const Array outcome = where(by_cost, where(by_step, met_both, met_ftol),
                                where(by_step, met_xtol, where(is_flat(best), met_gtol, running)));
    const Array is_lost = (is_first & ~is_sound) | isinf(damping);

    const Array curvatures = diagonal(best.normal);
    const Array sizes = follows_jacobian_ ? maximum(scales, curvatures) : scales;
    const Array easing = maximum(1 - pow((2 * gain / predicted) - 1, 3), 0.1);
    const Array eased = maximum(damping * better(easing, growth), std::pow(finfo(dtype_).eps, 2));
    const Input at_first =
        follows_jacobian_ ? Input(first_damping) : first_damping * max(curvatures / scales);
    return {best.x,
            best.cost,
            best.gradient,
            best.normal,
            sizes,
            where(is_first, at_first, eased),
            where(improves, 2, 2 * growth),
            where(is_lost, not_finite, outcome),
            count + 1};
  }

  /// One more step costs no evaluation, and is safe once steps are this short.
  Array polished(const State& state) const {
    const auto& [x, cost, gradient, normal, scales, damping, growth, status, count] = state;
    const Array tried = tried_from(state);
    const Array is_short = vecdot((tried - x) * scales, tried - x) <= 1e-8 * vecdot(x * scales, x);
    return where(is_short & (status > running), tried, x);
  }

 private:
  Array tried_from(const State& state) const {
    const auto& [x, cost, gradient, normal, scales, damping, growth, status, count] = state;
    const Array is_free = ~box_.is_held(x, gradient);
    const Array identity = backend("native").eye(x.size(), bool_);
    const Array damped = where(identity, normal + (damping * where(scales > 0, scales, 1)),
                               where(is_free & expand_dims(is_free, -1), normal, 0));
    const Options quietly{.errors = Errors::nan};
    const Array descent = linalg::cho_solve({linalg::cholesky(damped, quietly), true},
                                            where(is_free, gradient, 0), quietly);
    return clip(x - descent, box_.lower, box_.upper);
  }

  Quadratic model_at(const Array& x) const {
    return Quadratic::at(x, problem_.linearized(x, data_), weighing_);
  }

  Array is_flat(const Quadratic& at) const {
    const Array most = (2 * gtol_ * gtol_) * at.cost * diagonal(at.normal);
    return all((square(at.gradient) <= most) | box_.is_held(at.x, at.gradient));
  }

  const Problem& problem_;
  Span data_;
  Box box_;
  Weighing weighing_;
  DType dtype_;
  double ftol_;
  double xtol_;
  double gtol_;
  bool follows_jacobian_;
};

/// The minimum is a root of the gradient, in the unknowns that no bound holds.
Array tangent_of_minimum(const Problem& problem, const Weighing& weighing, const Array& x,
                         Span inputs, Span tangents, std::size_t first_datum) {
  Arrays data(inputs.begin() + static_cast<std::ptrdiff_t>(first_datum), inputs.end());
  const auto gradient = [&](const Array& own, Span own_data) {
    const Array residuals = problem.value(own, own_data);
    return problem.pulled(own, own_data, weighing.weighted(residuals, residuals));
  };
  const Problem slope("least_squares", gradient, x, data);
  const auto of_bound = [&](std::size_t i) {
    return tangents[i].defined() ? Input(tangents[i]) : 0;
  };
  const Array held = where(x <= inputs[1], of_bound(1), of_bound(2), {.dtype = x.dtype()});
  const Array is_held = Box{inputs[1], inputs[2]}.is_held(x, slope.value(x, data));
  return slope.tangent_of_root(x, data, tangents.subspan(first_datum), is_held, held);
}

}  // namespace

std::vector<Argument> operands_for(const std::string& name, const Array& start,
                                   const LeastSquaresOptions& options) {
  if (!(options.f_scale > 0))
    fail<ValueError>(name, "f_scale must be positive, got ", options.f_scale);
  if (options.max_nfev.value_or(1) < 1)
    fail<ValueError>(name, "max_nfev must be at least 1, got ", options.max_nfev.value_or(1));
  const auto for_each_unknown = [&](const Input& given, std::string_view what) {
    const Array x = atleast_1d(as_array(given, start.device(), start.dtype()));
    if (x.shape(-1) != 1 && x.shape(-1) != start.shape(-1)) {
      fail<ValueError>(name, what, " must have an entry for each of the ", start.shape(-1),
                       " unknowns, got shape ", x.shape());
    }
    return broadcast_to(x, splice(x.shape(), x.ndim() - 1, 1, start.shape(-1)));
  };
  std::vector<Argument> operands{start, for_each_unknown(options.lower, "a lower bound"),
                                 for_each_unknown(options.upper, "an upper bound")};
  if (options.x_scale) operands.emplace_back(for_each_unknown(*options.x_scale, "x_scale"));
  return operands;
}

Fit::Fit(const std::string& name, const optimize::Residuals& function, Span cores,
         const LeastSquaresOptions& options) {
  const std::size_t first_datum = options.x_scale ? 4 : 3;
  Arrays data(cores.begin() + static_cast<std::ptrdiff_t>(first_datum), cores.end());
  const Problem problem(name, function, cores[0], data);
  const Weighing weighing{options.loss, options.f_scale};
  const std::int64_t n = cores[0].size();

  const auto solve = [&](Span own) {
    const Iteration iteration(name, problem, own.subspan(first_datum), {own[1], own[2]}, options);
    using State = Iteration::State;
    const State last =
        corewise::while_loop([](const State& state) { return state[7] == running; },
                             [&](const State& state) { return iteration.next(state); },
                             iteration.first(own[0], own[first_datum - 1]),
                             options.max_nfev.value_or(100 * n * (n + 1)));
    return Arrays{iteration.polished(last), last[7], last[8]};
  };
  const auto push = [problem, weighing, first_datum](Span inputs, Span y, Span tangents) {
    const Array tangent =
        tangent_of_minimum(problem, weighing, y[0], inputs, tangents, first_datum);
    return Arrays{unless_failed(tangent, y[1] > 0), {}, {}};
  };
  Arrays inputs(cores.begin(), cores.begin() + static_cast<std::ptrdiff_t>(first_datum));
  inputs.insert(inputs.end(), data.begin(), data.end());
  const Arrays found = call_with_rule(name, solve, {.push = push}, inputs);

  x = found[0];
  status = found[1];
  success = status > 0;
  nfev = found[2];
  std::tie(residuals, columns) = problem.linearized(x, data, Purpose::forgiving);
  const Quadratic model = Quadratic::at(x, {residuals, columns}, weighing);
  cost = model.cost;
  gradient = model.gradient;
  normal = model.normal;
  active_mask = where(Box{cores[1], cores[2]}.is_held(x, gradient), where(x <= cores[1], -1, 1), 0);
}

}  // namespace corewise::detail::solvers
