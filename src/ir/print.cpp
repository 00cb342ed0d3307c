#include "ir/print.hpp"

#include <bit>
#include <corewise/dtype.hpp>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace corewise::detail::ir {
namespace {

std::string shown(Index index) {
  if (index.is_constant()) return text(index.constant);
  if (index.constant == 0) return text('i', index.id);
  return text('i', index.id, index.constant < 0 ? " - " : " + ", std::abs(index.constant));
}

std::string shown(DType dtype, std::int64_t bits) {
  switch (dtype) {
    case bool_: return bits != 0 ? "true" : "false";
    case uint64: return text(static_cast<std::uint64_t>(bits));
    case float16: return text(double{std::bit_cast<Half>(static_cast<std::uint16_t>(bits))});
    case float32: return text(double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))});
    case float64: return text(std::bit_cast<double>(bits));
    default: return text(bits);
  }
}

void append(std::string& lines, const Block& block, const std::string& indent) {
  for (const Instruction& step : block) {
    lines += text(indent, printed(step), '\n');
    append(lines, step.body, indent + "  ");
  }
}

}  // namespace

std::string printed(const Instruction& step) {
  std::vector<std::string> names;
  for (const Value& argument : step.arguments) names.push_back(text('v', argument.id));
  const std::string arguments = join(names);
  const std::string value = text('v', step.result.id, ": ", step.result.dtype, " = ");
  const std::string index = text('i', step.result.id);
  const std::string element = text('l', step.local, '[', shown(step.first),
                                   step.displacement().defined() ? " + " + names.back() : "", ']');
  const std::string range =
      text(index, " from ", shown(step.first), " to ", shown(step.second), ':');
  switch (step.op) {
    case Op::constant: return value + shown(step.result.dtype, step.immediate);
    case Op::count: return value + shown(step.first);
    case Op::apply: return text(value, row_of(step.function).name, '(', arguments, ')');
    case Op::cast: return text(value, "cast(", arguments, ')');
    case Op::bitcast: return text(value, "bitcast(", arguments, ')');
    case Op::offset:
      return text(index, " = ", shown(step.first), " + ", step.immediate, " * (",
                  shown(step.second), ')');
    case Op::index: return text(index, " = ", arguments);
    case Op::read: return value + element;
    case Op::write: return text(element, " = ", names.empty() ? "" : names[0]);
    case Op::loop: return "loop " + range;
    case Op::spread: return "spread " + range;
    case Op::repeat: return "repeat " + range;
    case Op::leave: return "leave unless any " + arguments;
  }
  __builtin_unreachable();
}

std::string printed(const Program& program) {
  std::string lines = program.is_cooperative ? "cooperative\n" : "";
  for (Id id = 0; const Local& local : program.locals) {
    const std::string_view role = id < program.inputs       ? "input"
                                  : id < program.operands   ? "output"
                                  : program.is_external(id) ? "status"
                                  : local.table             ? "table"
                                                            : "local";
    if (program.is_external(id) || local.size != 0)
      lines += text(role, " l", id, ": ", local.dtype, '[', local.size, "]\n");
    ++id;
  }
  append(lines, program.body, "");
  return lines;
}

}  // namespace corewise::detail::ir
