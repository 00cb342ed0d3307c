#include "ir/program.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "core/dtypes.hpp"

namespace corewise::detail::ir {
namespace {

/// Calls `visit(instruction, times)` with roughly how often each one runs.
void weigh(const Block& block, double times, const auto& visit) {
  // For a loop whose length shows only when it runs.
  constexpr double usual_rounds = 5;
  for (const Instruction& step : block) {
    visit(step, times);
    if (!step.is_loop()) continue;
    const double most = step.rounds().value_or(usual_rounds);
    const bool can_leave = std::ranges::count(step.body, Op::leave, &Instruction::op) != 0;
    weigh(step.body, times * (can_leave ? std::min(most, usual_rounds) : most), visit);
  }
}

}  // namespace

std::int64_t Local::bits_at(std::int64_t at) const {
  std::int64_t bits = 0;
  std::memcpy(&bits, &table->at(at * itemsize(dtype)), itemsize(dtype));
  return bits;
}

DType result_dtype(UfuncId function, std::span<const Value> arguments) {
  return dtype_for(row_of(function).pattern.back(), arguments.back().dtype);
}

std::string fingerprint(const Program& program) {
  std::string bytes;
  const auto add = [&](const auto&... numbers) {
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  add(program.inputs, program.operands, program.can_fail, program.locals.size());
  for (const Local& local : program.locals) {
    add(local.dtype, local.size, local.table != nullptr);
    if (local.table)
      bytes.append(reinterpret_cast<const char*>(local.table->data()), local.bytes());
  }
  for_each_instruction(program.body, [&](const Instruction& step) {
    add(step.op, step.result.id, step.result.dtype, step.local, step.first.id, step.first.constant,
        step.second.id, step.second.constant, step.immediate, step.body.size(),
        step.arguments.size(), step.function);
    for (const Value& argument : step.arguments) add(argument.id);
  });
  return bytes;
}

std::int64_t length_of(const Program& program) {
  std::int64_t length = 0;
  for_each_instruction(program.body, [&](const Instruction& /*step*/) { ++length; });
  return length;
}

bool may_take_negative_power(const Program& program) {
  std::vector<bool> is_natural(program.ids);
  bool found = false;
  for_each_instruction(program.body, [&](const Instruction& step) {
    if (step.op == Op::constant) is_natural[step.result.id] = step.immediate >= 0;
    if (step.function == UfuncId::pow && kind(step.result.dtype) == 'i')
      found = found || !is_natural[step.arguments[1].id];
  });
  return found;
}

bool uses_float64(const Program& program) {
  bool found = false;
  for_each_instruction(program.body, [&](const Instruction& step) {
    found = found || storage_dtype(step.result.dtype) == float64;
  });
  return found;
}

double work_of(const Program& program) {
  double work = 0;
  weigh(program.body, 1, [&](const Instruction& step, double times) {
    if (step.op == Op::constant || step.op == Op::offset) return;
    const Cost cost = row_of(step.function).cost;
    work += times * (cost == Cost::heavy ? 9 : cost == Cost::divides ? 4 : 1);
  });
  return work;
}

std::vector<double> accesses_of(const Program& program) {
  std::vector<double> accesses(program.locals.size());
  weigh(program.body, 1, [&](const Instruction& step, double times) {
    if (step.local != none) accesses[step.local] += times;
  });
  return accesses;
}

}  // namespace corewise::detail::ir
