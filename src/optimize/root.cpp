// Powell's dogleg method (1970): Newton's step where that lies within a region of trust, and
// otherwise the point at its edge on the way there from the minimum along the gradient.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "optimize/problem.hpp"

namespace corewise {
namespace detail::solvers {
namespace {

class Dogleg {
 public:
  /// x, the function there, the columns of its Jacobian, their largest norms so far, the radius of
  /// trust, the status and the count.
  using State = std::array<Array, 7>;

  static constexpr int searching = 2;  ///< Once the loop has ended, it is out of evaluations.
  static constexpr int found = 1;
  static constexpr int stuck = 5;

  Dogleg(const Problem& problem, Span data, double xtol)
      : problem_(problem), data_(data), xtol_(xtol) {}

  State first(const Array& x) const {
    const auto [f, columns] = problem_.linearized(x, data_);
    const Array norms = norm_of(columns);
    const Array scales = where(norms > 0, norms, 1);
    const Array size = norm_of(scales * x);
    const Array status = where(all(f == 0), found, where(all(isfinite(f)), searching, stuck));
    return {x,
            f,
            columns,
            scales,
            100 * where(size > 0, size, 1),
            status,
            transform::traced_full({}, 1, int64)};
  }

  State next(const State& state) const {
    const auto& [x, f, columns, scales, radius, status, count] = state;
    const Array jacobian = columns.mT() / scales;
    const Array newton = -linalg::solve(jacobian, f, {.errors = Errors::nan});
    const Array step = within(radius, newton, jacobian, f);
    const Array tried = x + (step / scales);
    const auto [f_there, columns_there] = problem_.linearized(tried, data_);

    const Array misfit = vecdot(f, f);
    const Array expected = f + matvec(jacobian, step);
    const Array ratio = (misfit - vecdot(f_there, f_there)) / (misfit - vecdot(expected, expected));
    const Array size = norm_of(scales * x);
    const Array is_near = norm_of(newton) <= xtol_ * (size + (xtol_ * min(scales)));
    const Array is_sound = all(isfinite(f_there));
    const Array improves = is_sound & all(isfinite(columns_there)) & ((ratio > 1e-4) | is_near);
    const Array length = norm_of(step);
    const Array trust = where(ratio > 0.75, maximum(radius, 2 * length),
                              where(improves & (ratio > 0.1), radius, 0.5 * length));
    const Array has_arrived = (is_near & is_sound) | all(f_there == 0);
    const Array can_go_on = trust > finfo(x.dtype()).eps * size;
    const auto better = [&](const Array& a, const Array& b) {
      return where(improves | has_arrived, a, b);
    };
    return {better(tried, x),
            better(f_there, f),
            better(columns_there, columns),
            better(maximum(scales, norm_of(columns_there)), scales),
            trust,
            where(has_arrived, found, where(can_go_on, searching, stuck)),
            count + 1};
  }

 private:
  static Array within(const Array& radius, const Array& newton, const Array& jacobian,
                      const Array& f) {
    const Array gradient = vecmat(f, jacobian);
    const Array slope = norm_of(gradient);
    const Array distance = slope * square(slope / norm_of(matvec(jacobian, gradient)));
    const Array corner = gradient * (-minimum(distance, radius) / slope);
    // Where corner + t (newton - corner) has the length of the radius.
    const Array leg = newton - corner;
    const Array along = vecdot(corner, leg);
    const Array room = square(radius) - vecdot(corner, corner);
    const Array t = room / (along + sqrt(square(along) + (vecdot(leg, leg) * room)));
    const Array bends = (distance < radius) & isfinite(t);
    return where(norm_of(newton) <= radius, newton, where(bends, corner + (t * leg), corner));
  }

  const Problem& problem_;
  Span data_;
  double xtol_;
};

Arrays root_of_item(const std::string& name, const optimize::Residuals& function, Span cores,
                    const optimize::RootOptions& options) {
  Arrays data(cores.begin() + 1, cores.end());
  const Problem problem(name, function, cores[0], data);
  const std::int64_t n = cores[0].size();
  if (problem.equations() != n) {
    fail<ValueError>(name, "wants as many equations as its ", n, " unknowns, got ",
                     problem.equations(), "; an argument with a number for each item needs a last ",
                     "axis of 1");
  }
  const auto solve = [&](Span own) {
    using State = Dogleg::State;
    const Dogleg method(problem, own.subspan(1), reachable(name, options.xtol, own[0].dtype()));
    const State last =
        corewise::while_loop([](const State& state) { return state[5] == Dogleg::searching; },
                             [&](const State& state) { return method.next(state); },
                             method.first(own[0]), options.maxfev.value_or(100 * (n + 1)) - 1);
    return Arrays{last[0], last[5], last[6]};
  };
  const auto push = [problem](Span inputs, Span y, Span tangents) {
    const Array tangent = problem.tangent_of_root(y[0], inputs.subspan(1), tangents.subspan(1));
    return Arrays{unless_failed(tangent, y[1] == Dogleg::found), {}, {}};
  };
  Arrays inputs = data;
  inputs.insert(inputs.begin(), cores[0]);
  const Arrays found = call_with_rule(name, solve, {.push = push}, inputs);
  const Array f = problem.value(found[0], data, Purpose::forgiving);
  return {found[0], vecdot(f, f) * 0.5, found[1] == Dogleg::found, found[1], found[2], f};
}

}  // namespace
}  // namespace detail::solvers

optimize::RootResult optimize::root(const Residuals& fun, const Array& x0,
                                    const std::vector<Argument>& args, const RootOptions& options) {
  using namespace detail::solvers;  // NOLINT(google-build-using-namespace)
  const std::string name = "root";
  if (options.maxfev.value_or(1) < 1)
    detail::fail<ValueError>(name, "maxfev must be at least 1, got ", options.maxfev.value_or(1));
  std::vector<Argument> operands = args;
  operands.emplace(operands.begin(), as_start(name, x0, args));
  const detail::Arrays found = on_stacks(
      name, operands, [&](Span cores) { return root_of_item(name, fun, cores, options); });
  return {{found[0], found[1], found[2], found[3], found[4]}, found[5]};
}

}  // namespace corewise
