#include "ir/cooperation.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <vector>

namespace corewise::detail::ir {
namespace {

/// Calls `visit(step, is_spread)` on each read and write.
void for_each_access(std::span<const Instruction> steps, bool is_spread, const auto& visit) {
  for (const Instruction& step : steps) {
    if (step.local != none) visit(step, is_spread);
    for_each_access(step.body, is_spread || step.op == Op::spread, visit);
  }
}

bool share_a_local(const std::set<Id>& some, const std::set<Id>& others) {
  return std::ranges::any_of(some, [&](Id local) { return others.contains(local); });
}

}  // namespace

std::vector<bool> indexed_locals(const Program& program) {
  std::vector<bool> indexed(program.locals.size());
  for_each_instruction(program.body, [&](const Instruction& step) {
    if (step.local != none && !step.is_fixed() && !program.locals[step.local].table)
      indexed[step.local] = true;
  });
  return indexed;
}

std::vector<bool> common_locals(const Program& program) {
  std::vector<bool> common(program.locals.size());
  if (!program.is_cooperative) return common;
  const auto count_uses = [&](const Block& block) {
    std::vector<int> uses(program.locals.size());
    for_each_access(block, false, [&](const Instruction& step, bool) { ++uses[step.local]; });
    return uses;
  };
  const std::vector<int> everywhere = count_uses(program.body);
  for_each_instruction(program.body, [&](const Instruction& loop) {
    if (loop.op != Op::spread) return;
    const std::vector<int> inside = count_uses(loop.body);
    for_each_instruction(loop.body, [&](const Instruction& step) {
      if (step.op == Op::write && inside[step.local] < everywhere[step.local])
        common[step.local] = true;
    });
  });
  const std::vector<bool> indexed = indexed_locals(program);
  for_each_access(program.body, false, [&](const Instruction& step, bool is_spread) {
    if (step.op == Op::write && !is_spread && indexed[step.local]) common[step.local] = true;
  });
  for (Id local = 0; program.is_external(local); ++local) common[local] = false;
  return common;
}

Accesses::Accesses(std::span<const Instruction> steps, const Program& program,
                   const std::vector<bool>& common) {
  for_each_access(steps, false, [&](const Instruction& step, bool is_spread) {
    if (!common[step.local] && !program.is_external(step.local)) return;
    const Id local = common[step.local] ? step.local : none;
    (step.op == Op::read ? read_ : written_).insert(local);
    if (step.op == Op::write && is_spread) written_by_all_.insert(local);
  });
}

bool Accesses::conflicts_with(const Accesses& other) const {
  return share_a_local(read_, other.written_) || share_a_local(written_, other.read_) ||
         share_a_local(written_by_all_, other.written_) ||
         share_a_local(written_, other.written_by_all_);
}

void Accesses::add(const Accesses& other) {
  read_.insert(other.read_.begin(), other.read_.end());
  written_.insert(other.written_.begin(), other.written_.end());
  written_by_all_.insert(other.written_by_all_.begin(), other.written_by_all_.end());
}

}  // namespace corewise::detail::ir
