#include "transform/reverse.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "api/array_call.hpp"
#include "transform/sweeps.hpp"

namespace corewise::detail::transform {

Wanted Sweeps::wanted_by(const Step& call) const {
  Wanted wanted;
  for (std::size_t i = 0; i < call.input_count(); ++i) wanted.push_back(is_active_.passes(call, i));
  if (call.operation->updates() && !is_linear_scatter(call.operation->computation))
    wanted.push_back(is_active_(call.outputs()[0].base));
  return wanted;
}

Sweeps::Tape Sweeps::forward(std::span<const Step> steps,
                             const std::map<VariableId, Array>& known) {
  Tape tape;
  for (const Step& step : steps) {
    const AtLine line(step.line);
    if (!is_active_(step)) {
      frame_.run({&step, 1});
    } else if (step.is_loop()) {
      tape.push_back({.step = step, .history = run_loop(step)});
    } else {
      tape.push_back({.step = step, .site = run_active(frame_, step, is_active_, true)});
    }
    for (const Place& output : step.outputs()) {
      if (known.contains(output.variable))
        frame_.values[output.variable] = known.at(output.variable);
    }
  }
  return tape;
}

void Sweeps::backward(const Tape& tape) {
  for (auto entry = tape.rbegin(); entry != tape.rend(); ++entry) {
    const AtLine line(entry->step.line);
    entry->site ? pull_call(*entry->site) : pull_loop(entry->step, entry->history);
    for_each_result(entry->step, [&](VariableId value) { cotangents[value] = Array{}; });
  }
}

/// What an update leaves as it was passes its cotangent on to the old value.
void Sweeps::hand_to_bases(const Site& site) {
  const Step& step = site.step;
  const bool scatters = step.operation->updates();
  for (std::size_t i = 0; i < site.y.size(); ++i) {
    const Place& output = step.outputs()[i];
    if (!is_active_(output.base) || !cotangents[output.variable].defined()) continue;
    const bool is_linear = scatters && is_linear_scatter(site.computation);
    if (is_linear && site.computation.ufunc != UfuncId::none) continue;
    const Array written =
        cotangents.open(output.variable, output, step.loop_shape, site.y[i].shape());
    if (is_linear) {
      scatter_tangent(site, {}, written);
    } else {
      write(written, 0, site.mask.defined() && !scatters ? site.mask[newaxis] : Array{});
    }
  }
  std::set<VariableId> handed;  // Outputs may be views of one value.
  for (const Place& output : step.outputs()) {
    const Array& rest = cotangents[output.variable];
    if (is_active_(output.base) && rest.defined() && handed.insert(output.variable).second)
      cotangents.add(output.base, rest);
  }
}

void Sweeps::pull_call(const Site& recorded) {
  Site site = recorded;
  const Step& step = site.step;
  const Array mask =
      site.mask.defined() && !step.operation->updates() ? site.mask[newaxis] : Array{};
  site.has_probe = has_probe_;
  site.has_zeros = site.mask.defined();
  Arrays dy;
  for (std::size_t i = 0; const Place& output : step.outputs()) {
    const Array& y = site.y[i++];
    Array& g = dy.emplace_back();
    if (!cotangents[output.variable].defined() || !is_inexact(y.dtype())) continue;
    g = view(cotangents[output.variable], output, step.loop_shape);
    g = view_of(g, joined(g.shape(0), y.shape()), g.strides());
    if (g.dtype() != y.dtype()) g = packed(g, g.shape(), y.dtype());
    if (mask.defined()) g = where(spread_over_cores(mask, g), g, 0);
    site.has_zeros = site.has_zeros || is_active_.use_of(output.variable) == Use::partly;
  }
  const Wanted wanted = wanted_by(step);
  const bool moves =
      std::ranges::any_of(dy, &Array::defined) && std::ranges::count(wanted, true) != 0;
  const bool gathers = site.computation.id == PrimitiveId::gather;
  const Arrays dx = moves && !gathers ? pulled(site, dy, wanted) : Arrays{};
  hand_to_bases(site);
  if (moves && gathers) {
    const Place& source = step.places[0];
    add_at_indices(site, dy[0],
                   cotangents.open(source.variable, source, step.loop_shape, site.x[0].shape()));
  }
  for (std::size_t i = 0; i < dx.size(); ++i) {
    if (!wanted[i] || !dx[i].defined()) continue;
    const Place& place = step.places[i];
    cotangents.add(step.is_output(i) ? place.base : place.variable, place, step.loop_shape, dx[i]);
  }
}

Differentiated pull_back(const Trace& trace, std::span<const Array> inputs,
                         const std::vector<bool>& wanted, std::span<const Array> cotangents,
                         const Pulling& pulling) {
  std::vector<Use> uses;
  std::int64_t directions = 0;
  for (const Array& cotangent : cotangents) {
    const bool counts = cotangent.defined() && is_inexact(trace.results[uses.size()].layout.dtype);
    uses.push_back(!counts ? Use::none : pulling.has_zeros ? Use::partly : Use::wholly);
    if (counts) directions = cotangent.shape(0);
  }
  const Activity is_active(trace, wanted, uses);
  Frame frame(trace, inputs, pulling.purpose);
  Sweeps sweeps(frame, is_active, directions, pulling.has_probe);
  const Sweeps::Tape tape = sweeps.forward(trace.steps);
  Differentiated found{frame.results(), {}};
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Place& result = trace.results[i];
    if (uses[i] != Use::none && is_active(result.variable))
      sweeps.cotangents.add(result.variable, result, {},
                            is_traced(cotangents[i])
                                ? cotangents[i]
                                : as_terms(cotangents[i], cotangents[i].dtype()));
  }
  sweeps.backward(tape);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Array& sum = sweeps.cotangents[trace.inputs[i]];
    found.derivatives.push_back(sum.defined() ? sum.reshape(joined(directions, inputs[i].shape()))
                                              : Array{});
  }
  return found;
}

}  // namespace corewise::detail::transform
