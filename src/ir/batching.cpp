#include "ir/batching.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <vector>

namespace corewise::detail::ir {
namespace {

/// Moving work further would keep too many values alive.
constexpr std::size_t farthest_move = 400;

void for_each_use(const Instruction& step, const auto& visit) {
  for (const Value& argument : step.arguments) visit(argument.id);
  for (const Index& index : {step.first, step.second}) {
    if (!index.is_constant()) visit(index.id);
  }
}

bool may_overlap(const Instruction& a, const Instruction& b) {
  const bool is_displaced = a.displacement().defined() || b.displacement().defined();
  return a.local == b.local && (is_displaced || a.first.id != b.first.id || a.first == b.first);
}

/// The ids of the first call, and of later ones like it that could run at once.
std::set<Id> batch_of(std::span<const Instruction> steps, InstructionTest is_call,
                      std::size_t most) {
  std::set<Id> batch;
  std::set<Id> too_late;
  std::vector<const Instruction*> writes;
  for (const Instruction& step : steps) {
    if (step.is_loop() || step.op == Op::leave || batch.size() == most) break;
    bool must_wait = step.op == Op::read && std::ranges::any_of(writes, [&](const auto* write) {
                       return may_overlap(*write, step);
                     });
    for_each_use(step, [&](Id id) { must_wait = must_wait || too_late.contains(id); });
    if (step.op == Op::write) writes.push_back(&step);
    if (!must_wait && are_alike(step, steps[0])) batch.insert(step.result.id);
    if (must_wait || is_call(step)) too_late.insert(step.result.id);
  }
  return batch;
}

/// Puts what the batch needs first, then the batch, then the rest. Returns where the rest begins.
std::size_t gather(std::span<Instruction> steps, const std::set<Id>& batch) {
  std::set<Id> needed;
  const auto is_among = [](const std::set<Id>& ids) {
    return [&ids](const Instruction& step) { return ids.contains(step.result.id); };
  };
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (is_among(batch)(*step) || is_among(needed)(*step))
      for_each_use(*step, [&](Id id) { needed.insert(id); });
  }
  const auto calls = std::stable_partition(steps.begin(), steps.end(), is_among(needed));
  return std::stable_partition(calls, steps.end(), is_among(batch)) - steps.begin();
}

void batch_calls(Block& block, InstructionTest is_call, std::size_t most) {
  for (std::size_t i = 0; i < block.size();) {
    batch_calls(block[i].body, is_call, most);
    const auto ahead = std::span(block).subspan(i, std::min(farthest_move, block.size() - i));
    i += is_call(block[i]) ? gather(ahead, batch_of(ahead, is_call, most)) : 1;
  }
}

}  // namespace

bool are_alike(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.function == b.function && a.result.dtype == b.result.dtype &&
         std::ranges::equal(a.arguments, b.arguments, {}, &Value::dtype, &Value::dtype) &&
         (a.function != UfuncId::divide || a.arguments[1].id == b.arguments[1].id);
}

Program with_calls_batched(Program program, InstructionTest is_call, std::size_t most) {
  if (most > 1) batch_calls(program.body, is_call, most);
  return program;
}

}  // namespace corewise::detail::ir
