#include "optimize/problem.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "operation/hidden_inputs.hpp"
#include "transform/reverse.hpp"

namespace corewise::detail::solvers {
namespace {

Arrays with_first(const Array& x, Span data) {
  Arrays all{x};
  all.insert(all.end(), data.begin(), data.end());
  return all;
}

}  // namespace

Arrays on_stacks(const std::string& name, const std::vector<Argument>& operands,
                 const TracedBody& body) {
  function::InputTypes types;
  std::vector<Dims> cores;
  Inputs inputs;
  Dims loop;
  for (const auto& [array, rank] : operands) {
    if (rank < 0 || rank > array.ndim())
      fail<ValueError>(name, "an array of shape ", array.shape(), " has no core of ", rank,
                       " axes");
    const auto leading = static_cast<std::size_t>(array.ndim() - rank);
    const Dims own = splice(array.shape(), leading, rank, {});
    const std::optional<Dims> joint = try_broadcast(loop, own);
    if (!joint) {
      fail<ValueError>(name, "the leading axes of the start and the data must broadcast, got ",
                       loop, " and ", own, ", of an array of shape ", array.shape(),
                       "; for items that are no vectors, say how many axes they have");
    }
    loop = *joint;
    types.add(inputs.emplace_back(as_strong(array)));
    cores.push_back(splice(array.shape(), 0, leading, {}));
  }
  const function::Specialized item = function::specialized(name, types, cores, body);
  note_use(item, inputs);
  return function::call_traced(item.operation, inputs);
}

Array as_start(const std::string& name, const Array& x0, const std::vector<Argument>& args) {
  if (is_complex(x0.dtype()))
    fail<TypeError>(name, "wants real unknowns, got ", x0.dtype(), "; solve for their two parts");
  if (x0.ndim() > 0 && x0.shape(-1) == 0)
    fail<ValueError>(name, "wants at least one unknown, got a start of shape ", x0.shape());
  DType dtype = promote_types(as_inexact(x0.dtype()), float32);
  for (const Argument& argument : args) {
    if (is_inexact(argument.array.dtype()))
      dtype = promote_types(dtype, real_dtype(argument.array.dtype()));
  }
  return atleast_1d(asarray(as_strong(x0), dtype));
}

Problem::Problem(const std::string& name, const optimize::Residuals& function, const Array& x,
                 Arrays& data) {
  const Arrays given = with_first(x, data);
  transform::Recording recording = transform::record(name, given, [&](Span own) {
    const Array value = as_strong(function(own[0], own.subspan(1)));
    if (value.ndim() > 1)
      fail<ValueError>(name, "the function must give a vector, got shape ", value.shape());
    if (is_complex(value.dtype())) {
      fail<TypeError>(name, "the function must give real numbers, got ", value.dtype(),
                      "; give both parts, side by side");
    }
    return Arrays{asarray(atleast_1d(value), x.dtype())};
  });
  data = transform::inputs_for(recording, given);
  data.erase(data.begin());
  trace_ = std::make_shared<const transform::Trace>(std::move(recording.trace));
}

Array Problem::value(const Array& x, Span data, Purpose purpose) const {
  return transform::evaluate(*trace_, with_first(x, data), purpose)[0];
}

std::pair<Array, Array> Problem::linearized(const Array& x, Span data, Purpose purpose) const {
  const Arrays units{transform::unit_vectors(x.size(), 0, x.shape(), x.dtype())};
  const auto [values, rows] =
      transform::push_forward(*trace_, with_first(x, data), units, {purpose, true});
  return {values[0], transform::or_zeros(rows[0], {x.size(), equations()}, x.dtype())};
}

Array Problem::pulled(const Array& x, Span data, const Array& weights) const {
  const Array g = transform::pull_back(*trace_, with_first(x, data), {true},
                                       Arrays{weights[newaxis]}, {Purpose::again})
                      .derivatives[0];
  return g.defined() ? g[0] : transform::traced_full(x.shape(), 0, x.dtype());
}

Array Problem::tangent_of_root(const Array& x, Span data, Span tangents, const Array& is_held,
                               const Array& held) const {
  Arrays directions = with_first({}, tangents);
  for (Array& t : directions) t = t.defined() ? t[newaxis] : t;
  const Array moved =
      transform::push_forward(*trace_, with_first(x, data), directions, {Purpose::again})
          .derivatives[0];
  Array sides = moved.defined() ? -moved[0] : transform::traced_full(x.shape(), 0, x.dtype());
  Array matrix = linearized(x, data).second.mT();
  if (is_held.defined()) {
    matrix = where(expand_dims(is_held, -1), backend("native").eye(x.size(), x.dtype()), matrix);
    sides = where(is_held, held, sides);
  }
  return linalg::solve(matrix, sides, {.errors = Errors::nan});
}

double reachable(const std::string& name, double tolerance, DType dtype) {
  if (!(tolerance >= 0))
    fail<ValueError>(name, "a tolerance must not be negative, got ", tolerance);
  return std::max(tolerance, finfo(dtype).eps);
}

}  // namespace corewise::detail::solvers
