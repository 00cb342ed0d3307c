#include "transform/forward.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "transform/activity.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

class Forward {
 public:
  Forward(Frame& frame, const Activity& is_active, std::int64_t directions, bool has_zeros)
      : tangents(frame.values.size()),
        frame_(frame),
        is_active_(is_active),
        directions_(directions),
        has_zeros_(has_zeros) {}

  void run(std::span<const Step> steps) {
    for (const Step& step : steps) {
      const AtLine line(step.line);
      if (!is_active_(step)) {
        frame_.run({&step, 1});
      } else if (step.is_loop()) {
        repeat(step);
      } else {
        call(step);
      }
    }
  }

  Arrays tangents;

 private:
  /// Zeros if it has none, and unset if the value is.
  Array tangent_of(VariableId id) const {
    if (tangents[id].defined()) return tangents[id];
    const Variable& value = frame_.trace.values[id];
    const Dims shape{directions_, size_of(value)};
    return value.kind == Variable::Kind::empty ? unset(shape, value.dtype)
                                               : traced_full(shape, 0, value.dtype);
  }

  /// Of a place's part of that value, with the shape and dtype of `like`.
  Array tangent_at(VariableId value, const Place& place, const Step& step,
                   const Array& like) const {
    if (!tangents[value].defined()) return {};
    const Array whole = view(tangents[value], place, step.loop_shape);
    const Array t = view_of(whole, joined(directions_, like.shape()), whole.strides());
    return t.dtype() == like.dtype() ? t : packed(t, t.shape(), like.dtype());
  }

  void call(const Step& step) {
    Wanted wanted;
    for (std::size_t i = 0; i < step.input_count(); ++i)
      wanted.push_back(is_active_.passes(step, i) && tangents[step.places[i].variable].defined());
    Site site = run_active(frame_, step, wanted, false);
    site.has_zeros = has_zeros_;
    Arrays dx(site.x.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) dx[i] = tangent_at(step.places[i].variable, step.places[i], step, site.x[i]);
    }
    const Place& first = step.outputs()[0];
    if (dx.size() > wanted.size()) dx.back() = tangent_at(first.base, first, step, site.x.back());
    const bool moves = std::ranges::any_of(dx, &Array::defined);
    if (step.operation->updates() && is_linear_scatter(site.computation)) {
      tangents[first.variable] = tracer().changeable(tangent_of(first.base));
      return scatter_tangent(site, dx.back(), target_in(first, site.y[0], step));
    }
    give_outputs(site, moves ? pushed(site, dx) : Arrays(site.y.size()));
  }

  Array target_in(const Place& output, const Array& y, const Step& step) const {
    const Array whole = view(tangents[output.variable], output, step.loop_shape);
    return view_of(whole, joined(directions_, y.shape()), whole.strides());
  }

  void give_outputs(const Site& site, const Arrays& dy) {
    const Step& step = site.step;
    const bool is_masked = site.mask.defined() && !step.operation->updates();
    std::set<VariableId> made;  // Outputs may be views of one value.
    for (const Place& output : step.outputs()) tangents[output.variable] = Array{};
    for (std::size_t i = 0; i < dy.size(); ++i) {
      const Place& output = step.outputs()[i];
      const Variable& value = frame_.trace.values[output.variable];
      const bool has_base = output.base != no_variable;
      if (!is_active_(output.variable)) continue;
      if (!dy[i].defined() && !(has_base && tangents[output.base].defined())) continue;
      if (made.insert(output.variable).second) {
        tangents[output.variable] = has_base ? tracer().changeable(tangent_of(output.base))
                                             : unset({directions_, size_of(value)}, value.dtype);
      }
      write(target_in(output, site.y[i], step), dy[i].defined() ? Input(dy[i]) : Input(0),
            is_masked && has_base ? site.mask[newaxis] : Array{});
    }
  }

  void repeat(const Step& loop) {
    std::vector<Carry> carries = loop.carries;
    std::erase_if(carries, [&](const Carry& carry) { return !is_active_(carry.current); });
    const auto tangents_at = [&](VariableId Carry::* stage) {
      Arrays state;
      for (const Carry& carry : carries) state.push_back(tangent_of(carry.*stage));
      return state;
    };
    const auto name_state = [&](const Arrays& state, VariableId Carry::* stage) {
      for (std::size_t i = 0; const Carry& carry : carries) tangents[carry.*stage] = state[i++];
    };
    // After a few rounds no zeros are left.
    const bool had_zeros = std::exchange(has_zeros_, has_zeros_ && loop.limit == 1);
    const auto round = [&](const Array& /*index*/, const Arrays& current) {
      name_state(current, &Carry::current);
      run(loop.body);
      return tangents_at(&Carry::next);
    };
    name_state(frame_.repeat(loop, tangents_at(&Carry::initial), round), &Carry::final);
    has_zeros_ = had_zeros;
  }

  Frame& frame_;
  const Activity& is_active_;
  std::int64_t directions_;
  bool has_zeros_;
};

}  // namespace

Differentiated push_forward(const Trace& trace, std::span<const Array> inputs,
                            std::span<const Array> tangents, const Pushing& pushing) {
  Wanted wanted;
  std::int64_t directions = 0;
  for (const Array& tangent : tangents) {
    wanted.push_back(tangent.defined());
    if (tangent.defined()) directions = tangent.shape(0);
  }
  const std::vector<Use> uses(trace.results.size() - pushing.auxiliary, Use::wholly);
  const Activity is_active(trace, wanted, uses);
  Frame frame(trace, inputs, pushing.purpose);
  Forward forward(frame, is_active, directions, pushing.has_zeros);
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    const Variable& input = trace.values[trace.inputs[i]];
    if (is_active(trace.inputs[i]))
      forward.tangents[trace.inputs[i]] = packed(tangents[i], {directions, -1}, input.dtype);
  }
  forward.run(trace.steps);
  Arrays derivatives;
  for (const Place& result : std::span(trace.results).first(uses.size())) {
    const Array& tangent = forward.tangents[result.variable];
    const bool is_smooth = tangent.defined() && is_inexact(result.layout.dtype);
    derivatives.push_back(is_smooth ? view(tangent, result, {}) : Array{});
  }
  return {frame.results(), derivatives};
}

}  // namespace corewise::detail::transform
