#include "transform/forward.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "transform/activity.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

/// The tangents of a trace's values in some directions.
class Tangents {
 public:
  Tangents(const Trace& trace, const Activity& is_active, std::int64_t directions)
      : trace_(trace), is_active_(is_active), directions_(directions), all_(trace.values.size()) {}

  Array& operator[](VariableId value) { return all_[value]; }

  /// Zeros if it has none, and unset if the value is.
  Array dense(VariableId id) const {
    if (all_[id].defined()) return all_[id];
    const Variable& value = trace_.values[id];
    const Dims shape{directions_, size_of(value)};
    return value.kind == Variable::Kind::empty ? unset(shape, value.dtype)
                                               : zero_terms(shape, value.dtype);
  }

  void pass_through(const Site& site) {
    const Step& step = site.step;
    Arrays dx(site.x.size());
    for (std::size_t i = 0; i < step.input_count(); ++i) {
      if (is_active_.passes(step, i))
        dx[i] = read(step.places[i].variable, step.places[i], step, site.x[i]);
    }
    const Place& first = step.outputs()[0];
    if (dx.size() > step.input_count()) dx.back() = read(first.base, first, step, site.x.back());
    if (step.operation->updates() && is_linear_scatter(site.computation)) {
      all_[first.variable] = tracer().changeable(dense(first.base));
      return scatter_tangent(site, dx.back(), part(first.variable, first, step, site.y[0]));
    }
    const bool moves = std::ranges::any_of(dx, &Array::defined);
    give_outputs(site, moves ? pushed(site, dx) : Arrays(site.y.size()));
  }

 private:
  /// A place's part of that value's tangent, in the shape of `like`.
  Array part(VariableId value, const Place& place, const Step& step, const Array& like) const {
    const Array whole = view(all_[value], place, step.loop_shape);
    return view_of(whole, joined(directions_, like.shape()), whole.strides());
  }

  /// The same in its dtype too, and undefined if it is known to be zero.
  Array read(VariableId value, const Place& place, const Step& step, const Array& like) const {
    if (!all_[value].defined()) return {};
    const Array t = part(value, place, step, like);
    if (is_traced(t)) return t.dtype() == like.dtype() ? t : packed(t, t.shape(), like.dtype());
    return any(t != 0) ? as_terms(is_complex(like.dtype()) ? t : real(t), like.dtype()) : Array{};
  }

  void give_outputs(const Site& site, const Arrays& dy) {
    const Step& step = site.step;
    const bool is_masked = site.mask.defined() && !step.operation->updates();
    std::set<VariableId> made;  // Outputs may be views of one value.
    for (const Place& output : step.outputs()) all_[output.variable] = Array{};
    for (std::size_t i = 0; i < dy.size(); ++i) {
      const Place& output = step.outputs()[i];
      const Variable& value = trace_.values[output.variable];
      const bool has_base = output.base != no_variable;
      if (!is_active_(output.variable)) continue;
      if (!dy[i].defined() && !(has_base && all_[output.base].defined())) continue;
      if (made.insert(output.variable).second) {
        all_[output.variable] = has_base ? tracer().changeable(dense(output.base))
                                         : unset({directions_, size_of(value)}, value.dtype);
      }
      write(part(output.variable, output, step, site.y[i]),
            dy[i].defined() ? dy[i] : zero_terms({}, real_dtype(value.dtype)),
            is_masked && has_base ? site.mask[newaxis] : Array{});
    }
  }

  const Trace& trace_;
  const Activity& is_active_;
  std::int64_t directions_;
  Arrays all_;
};

class Forward {
 public:
  Forward(Frame& frame, const Activity& is_active, std::span<Tangents> groups, bool has_zeros)
      : frame_(frame), is_active_(is_active), groups_(groups), has_zeros_(has_zeros) {}

  void run(std::span<const Step> steps) {
    for (const Step& step : steps) {
      const AtLine line(step.line);
      if (!is_active_(step)) {
        frame_.run({&step, 1});
      } else if (step.is_loop()) {
        repeat(step);
      } else {
        Site site = run_active(frame_, step, is_active_, false);
        site.has_zeros = has_zeros_;
        for (Tangents& group : groups_) group.pass_through(site);
      }
    }
  }

 private:
  void repeat(const Step& loop) {
    std::vector<Carry> carries = loop.carries;
    std::erase_if(carries, [&](const Carry& carry) { return !is_active_(carry.current); });
    const auto state_at = [&](VariableId Carry::* stage) {
      Arrays state;
      for (const Tangents& group : groups_) {
        for (const Carry& carry : carries) state.push_back(group.dense(carry.*stage));
      }
      return state;
    };
    const auto name_state = [&](const Arrays& state, VariableId Carry::* stage) {
      for (std::size_t i = 0; Tangents& group : groups_) {
        for (const Carry& carry : carries) group[carry.*stage] = state[i++];
      }
    };
    // After a few rounds no zeros are left.
    const bool had_zeros = std::exchange(has_zeros_, has_zeros_ && loop.limit == 1);
    const auto round = [&](const Array& /*index*/, const Arrays& current) {
      name_state(current, &Carry::current);
      run(loop.body);
      return state_at(&Carry::next);
    };
    name_state(frame_.repeat(loop, state_at(&Carry::initial), round), &Carry::final);
    has_zeros_ = had_zeros;
  }

  Frame& frame_;
  const Activity& is_active_;
  std::span<Tangents> groups_;
  bool has_zeros_;
};

/// Whether known directions are better taken one at a time. A function that takes its inputs apart,
/// as a model does its parameters, then skips all work on the parts that a direction leaves alone.
bool suits_single_directions(const Trace& trace, std::span<const Array> tangents,
                             std::int64_t directions) {
  constexpr std::int64_t most_directions = 16;
  std::set<VariableId> inputs;
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    if (!tangents[i].defined()) continue;
    if (is_traced(tangents[i])) return false;
    if (tangents[i].size() > directions) inputs.insert(trace.inputs[i]);
  }
  const auto reads_whole = [&](const Step& step, const Place& place) {
    return inputs.contains(place.variable) &&
           covers(trace.values[place.variable], place, step.loop_shape);
  };
  // A loop or a call would do its own work again for each direction.
  return directions <= most_directions && std::ranges::none_of(trace.steps, [&](const Step& step) {
           return step.is_loop() || step.operation->trace ||
                  std::ranges::any_of(step.inputs(),
                                      [&](const Place& x) { return reads_whole(step, x); });
         });
}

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
  const std::int64_t together =
      suits_single_directions(trace, tangents, directions) ? 1 : directions;
  std::vector<Tangents> groups;
  for (std::int64_t first = 0; first < directions; first += together) {
    Tangents& group = groups.emplace_back(trace, is_active, together);
    for (std::size_t i = 0; i < tangents.size(); ++i) {
      if (!is_active(trace.inputs[i])) continue;
      const Array rows = tangents[i][Slice{first, first + together}];
      const DType dtype = trace.values[trace.inputs[i]].dtype;
      group[trace.inputs[i]] = is_traced(rows) ? packed(rows, {together, -1}, dtype)
                                               : rows.astype(dtype).reshape({together, -1});
    }
  }
  Frame frame(trace, inputs, pushing.purpose);
  Forward(frame, is_active, groups, pushing.has_zeros).run(trace.steps);

  Arrays derivatives;
  for (const Place& result : std::span(trace.results).first(uses.size())) {
    const auto moves = [&](Tangents& group) { return group[result.variable].defined(); };
    Array& derivative = derivatives.emplace_back();
    if (!is_inexact(result.layout.dtype) || std::ranges::none_of(groups, moves)) continue;
    Arrays rows;
    for (const Tangents& group : groups)
      rows.push_back(view(group.dense(result.variable), result, {}));
    derivative = rows.size() == 1 ? rows[0] : concat(rows);
  }
  return {frame.results(), derivatives};
}

}  // namespace corewise::detail::transform
