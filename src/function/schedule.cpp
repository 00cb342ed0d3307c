#include "function/schedule.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace corewise::detail::function {
namespace {

/// Which values of one list of steps, a function's or a loop's body, may be overwritten when.
class Liveness {
 public:
  /// `kept` are needed after the last step.
  Liveness(const std::vector<Step>& steps, const std::vector<VariableId>& kept) {
    for (const Step& step : steps)
      for_each_use(step, [&](VariableId value) { last_user_[value] = &step; });
    for (const VariableId value : kept) last_user_[value] = nullptr;
  }

  /// Only what these steps define is theirs to overwrite: a loop needs the rest in its next round.
  void define(VariableId value) { own_.insert(value); }

  /// Whether `step` may overwrite the value. If so, nothing else may.
  bool claim(VariableId value, const Step& step) {
    const auto found = last_user_.find(value);
    const bool is_dead =
        found == last_user_.end() || (found->second != nullptr && found->second <= &step);
    return is_dead && own_.erase(value) != 0;
  }

 private:
  std::map<VariableId, const Step*> last_user_;
  std::set<VariableId> own_;
};

class Scheduler {
 public:
  explicit Scheduler(const Trace& trace)
      : trace_(trace), storage_of_(trace.values.size(), no_variable) {}

  Schedule run() && {
    schedule_.inputs = trace_.inputs.size();
    for (const VariableId input : trace_.inputs) storage_of(input);
    std::vector<VariableId> results;
    for (const Place& result : trace_.results) results.push_back(result.variable);
    Liveness liveness(trace_.steps, results);
    schedule_.steps = scheduled(trace_.steps, liveness, {});
    schedule_.results = trace_.results;
    for (Place& result : schedule_.results) result.variable = storage_of(result.variable);
    return std::move(schedule_);
  }

 private:
  VariableId new_storage(Variable like) {
    if (like.kind == Variable::Kind::empty) like.kind = Variable::Kind::temporary;
    schedule_.storages.push_back(std::move(like));
    return static_cast<VariableId>(schedule_.storages.size() - 1);
  }

  VariableId storage_of(VariableId value) {
    if (storage_of_[value] == no_variable) storage_of_[value] = new_storage(trace_.values[value]);
    return storage_of_[value];
  }

  void add_copy(VariableId from, VariableId to, std::vector<Step>& steps) const {
    const Variable& source = schedule_.storages[from];
    if (source.bytes == 0) return;
    const Layout flat{.dtype = source.dtype, .loop_strides = itemsize(source.dtype)};
    steps.push_back(copy_step(source.bytes / itemsize(source.dtype),
                              {.variable = from, .layout = flat},
                              {.variable = to, .layout = flat}));
  }

  /// Gives `value` a storage that starts with the elements of `earlier`.
  void inherit(VariableId value, VariableId earlier, bool in_place, std::vector<Step>& steps) {
    if (in_place) {
      storage_of_[value] = storage_of(earlier);
    } else if (trace_.values[earlier].kind != Variable::Kind::empty) {
      const VariableId from = storage_of(earlier);
      add_copy(from, storage_of(value), steps);
    }
  }

  /// `carries` are those of the loop whose body this is.
  std::vector<Step> scheduled(const std::vector<Step>& given, Liveness& liveness,
                              const std::vector<Carry>& carries) {
    std::vector<Step> steps;
    for (const Step& step : given) {
      if (step.is_loop()) {
        add_loop(step, liveness, steps);
      } else {
        add_call(step, liveness, carries, steps);
      }
    }
    return steps;
  }

  void add_call(const Step& call, Liveness& liveness, const std::vector<Carry>& carries,
                std::vector<Step>& steps) {
    for (const Place& output : call.outputs()) {
      const VariableId value = output.variable;
      if (storage_of_[value] != no_variable) continue;  // Another output is a view of it too.
      const auto carry = std::ranges::find(carries, value, &Carry::next);
      if (output.base != no_variable) {
        inherit(value, output.base, liveness.claim(output.base, call), steps);
      } else if (carry != carries.end() && liveness.claim(carry->current, call)) {
        storage_of_[value] = storage_of(carry->current);  // Where the next round wants it.
      }
      storage_of(value);
      liveness.define(value);
    }
    steps.push_back(call);
    rename(steps.back());
  }

  void add_loop(const Step& loop, Liveness& outer, std::vector<Step>& steps) {
    std::map<VariableId, int> uses;
    for_each_use(loop, [&](VariableId value) { ++uses[value]; });
    std::vector<VariableId> kept;
    for (const Carry& carry : loop.carries) kept.push_back(carry.next);
    Liveness inner(loop.body, kept);
    for (const Carry& carry : loop.carries) {
      const bool in_place = uses[carry.initial] == 1 && outer.claim(carry.initial, loop);
      inherit(carry.current, carry.initial, in_place, steps);
      storage_of_[carry.final] = storage_of(carry.current);
      inner.define(carry.current);
      outer.define(carry.final);
    }
    Step step = loop;
    step.carries.clear();
    step.body = scheduled(loop.body, inner, loop.carries);
    hand_over(loop.carries, step.body);
    rename(step);
    steps.push_back(std::move(step));
  }

  /// Ends a round by moving the state to where the next one reads it. As in `a, b = b, a`, a source
  /// may be the target of another move, and is then set aside first.
  void hand_over(const std::vector<Carry>& carries, std::vector<Step>& steps) {
    std::map<VariableId, VariableId> source_of;
    for (const Carry& carry : carries) {
      const VariableId from = storage_of(carry.next);
      if (const VariableId to = storage_of(carry.current); from != to) source_of[to] = from;
    }
    for (auto& [to, from] : source_of) {
      if (!source_of.contains(from)) continue;
      const VariableId aside = new_storage(schedule_.storages[from]);
      add_copy(std::exchange(from, aside), aside, steps);
    }
    for (const auto& [to, from] : source_of) add_copy(from, to, steps);
  }

  void rename(Step& step) {
    for (Place& place : step.places) {
      if (!place.is_number()) place.variable = storage_of(place.variable);
      place.base = no_variable;
    }
    if (step.index != no_variable) step.index = storage_of(step.index);
  }

  const Trace& trace_;
  std::vector<VariableId> storage_of_;
  Schedule schedule_;
};

}  // namespace

Schedule assign_storage(const Trace& trace) { return Scheduler(trace).run(); }

}  // namespace corewise::detail::function
