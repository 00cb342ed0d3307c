// Gathers and scatters, which are each other's transposes. The sweeps update in place with these,
// so that a round of a loop which touches one element does not pass over all.

#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "api/dynamic_slices.hpp"
#include "operation/families.hpp"
#include "transform/forward.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

constexpr std::string_view indexing_name = "a derivative of indexing";

std::span<const Array> indices_of(const Site& site) {
  const bool gathers = site.computation.id == PrimitiveId::gather;
  const Place& indexed = gathers ? site.step.places[0] : site.step.outputs()[0];
  return std::span(site.x).subspan(gathers ? 1 : 0, indexed.layout.core_shape.size());
}

/// With its last axes as the site's loop.
Array over_loop(const Site& site, const Array& x) {
  return broadcast_to(x, broadcast_shapes(x.shape(), site.step.loop_shape));
}

Array gathered(const Site& site, const Array& source) {
  Inputs inputs{source};
  for (const Array& index : indices_of(site)) inputs.emplace_back(index);
  Array result;
  execute(gather_of(indexing_name, inputs.size() - 1, Bounds::kept), inputs, {.where = site.mask},
          {&result, 1});
  return result;
}

void scatter(const Site& site, UfuncId ufunc, const Array& values, const Array& target) {
  Inputs inputs(indices_of(site).begin(), indices_of(site).end());
  const Operation* const combine = ufunc == UfuncId::none ? nullptr : &builtin(ufunc);
  const Operation& operation = scatter_of(indexing_name, inputs.size(), combine, Bounds::kept);
  const bool keeps_real = is_complex(values.dtype()) && !is_complex(target.dtype());
  inputs.emplace_back(over_loop(site, asarray(keeps_real ? real(values) : values, target.dtype())));
  Array result;
  execute(operation, inputs, {.out = target, .where = site.mask, .dtype = target.dtype()},
          {&result, 1});
}

Arrays push_gather(const Site& site, const Arrays& dx) { return {gathered(site, dx[0])}; }

/// Of several values that are assigned to one element, only the last counts.
Array is_last_assigned(const Site& site) {
  const Dims& loop = site.step.loop_shape;
  const Array numbers = backend("native").arange(element_count(loop)).reshape(loop);
  const Array last = unset(site.y[0].shape(), int64);
  scatter(site, UfuncId::none, numbers, last);
  return gathered(site, last) == numbers;
}

/// A scatter by any other ufunc, as the loop that it stands for.
Array one_at_a_time(const Site& site, const Array& old, const Array& values) {
  const Dims& loop = site.step.loop_shape;
  Arrays columns;
  for (std::size_t axis = 0; axis < loop.size(); ++axis) {
    const Array places = backend("native").arange(old.shape()[axis]);
    columns.push_back(with_unit_axes(places, axis, loop.size() - 1 - axis));
  }
  for (const Array& index : indices_of(site)) columns.push_back(index);
  const std::size_t rank = columns.size();
  columns.push_back(site.mask.defined() ? site.mask : backend("native").full({}, true));
  if (values.defined()) columns.push_back(values);
  for (Array& column : columns) column = over_loop(site, column).reshape(-1);

  const auto apply = [&](const Array& state, const Arrays& row) {
    const Inputs place(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(rank));
    const Array element = get_in_bounds(indexing_name, state, place);
    const Operation& ufunc = builtin(site.computation.ufunc);
    const Array changed =
        values.defined() ? execute(ufunc, {element, row.back()}) : execute(ufunc, {element});
    set_in_bounds(indexing_name, state, place,
                  packed(where(row[rank], changed, element), {}, state.dtype()));
    return std::pair{state, std::tuple{}};
  };
  return corewise::scan(apply, old, columns).first;
}

Arrays push_scatter(const Site& site, const Arrays& dx) {
  const auto first = static_cast<std::ptrdiff_t>(indices_of(site).size());
  const Arrays given(site.x.begin() + first, site.x.end());
  const Recording loop = record("at", given, [&](std::span<const Array> own) {
    return Arrays{one_at_a_time(site, own.back(), own.size() > 1 ? own[0] : Array{})};
  });
  return push_forward(loop.trace, inputs_for(loop, given), Arrays(dx.begin() + first, dx.end()),
                      {.purpose = Purpose::again})
      .derivatives;
}

Arrays pull_scatter(const Site& site, const Arrays& dy, const Wanted& wanted) {
  if (!is_linear_scatter(site.computation)) return {};
  Array g = gathered(site, dy[0]);
  const bool may_repeat = element_count(std::span(site.y[0].shape()).first(site.loop_rank())) !=
                          element_count(site.step.loop_shape);
  if (site.computation.ufunc == UfuncId::none && may_repeat)
    g = where(is_last_assigned(site), g, 0);
  Arrays dx(wanted.size());
  dx.back() = broadcast_to(site.computation.ufunc == UfuncId::subtract ? -g : g,
                           joined(g.shape(0), site.step.loop_shape));
  return dx;
}

}  // namespace

bool is_linear_scatter(const Computation& computation) {
  return is_one_of(computation.ufunc, UfuncId::none, UfuncId::add, UfuncId::subtract);
}

void add_at_indices(const Site& gather, const Array& dy, const Array& target) {
  scatter(gather, UfuncId::add, dy, target);
}

void scatter_tangent(const Site& site, const Array& dx, const Array& target) {
  if (!dx.defined() && site.computation.ufunc != UfuncId::none) return;
  const Dims items = joined(target.shape(0), Dims::filled(site.loop_rank(), 1));
  scatter(site, site.computation.ufunc,
          dx.defined() ? dx : broadcast_to(traced_full({}, 0, target.dtype()), items), target);
}

const Rule gather_rule{.push = push_gather};
const Rule scatter_rule{.push = push_scatter, .pull = pull_scatter};

}  // namespace corewise::detail::transform
