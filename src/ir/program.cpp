#include "ir/program.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/dtypes.hpp"

namespace corewise::detail::ir {
namespace {

double work_in(const Block& block) {
  // For a loop whose length shows only when it runs.
  constexpr double usual_rounds = 5;
  double work = 0;
  for (const Instruction& step : block) {
    work += step.op == Op::constant || step.op == Op::offset ? 0 : 1;
    if (row_of(step.function).cost == Cost::divides) work += 3;
    if (row_of(step.function).cost == Cost::heavy) work += 8;
    if (!step.is_loop()) continue;
    const bool is_known = step.first.id == step.second.id &&
                          std::ranges::count(step.body, Op::leave, &Instruction::op) == 0;
    const auto rounds = static_cast<double>(step.second.constant - step.first.constant);
    work += (is_known ? rounds : usual_rounds) * work_in(step.body);
  }
  return work;
}

}  // namespace

DType result_dtype(UfuncId function, std::span<const Value> arguments) {
  return dtype_for(row_of(function).pattern.back(), arguments.back().dtype);
}

std::string fingerprint(const Program& program) {
  std::string bytes;
  const auto add = [&](const auto&... numbers) {
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  add(program.inputs, program.operands, program.can_fail, program.locals.size());
  for (const Local& local : program.locals) add(local.dtype, local.size);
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

double work_of(const Program& program) { return work_in(program.body); }

}  // namespace corewise::detail::ir
