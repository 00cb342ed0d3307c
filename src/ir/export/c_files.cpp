#include "ir/export/c_files.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "ir/export/c_dialects.hpp"
#include "ir/export/c_functions.hpp"
#include "ir/scalar_c.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::ir {
namespace {

std::string c_type(DType dtype) {
  const DType stored = storage_dtype(dtype);
  if (stored == float32) return "float";
  if (stored == float64) return "double";
  return text(stored == float16 ? "uint16" : name(stored), "_t");
}

class CWriter {
 public:
  CWriter(const Program& simple, const CInterface& interface)
      : simple_(simple),
        interface_(interface),
        item_(item_function(simple)),
        stack_(stack_function(simple, interface)) {
    constexpr std::array stems{"in", "key", "out"};
    std::array<int, stems.size()> counts{};
    for (const COperand& operand : interface.operands) {
      const auto role = static_cast<std::size_t>(operand.role);
      inner_names_.push_back(text('o', names_.size()));
      names_.push_back(text(stems[role], counts[role]++));
    }
  }

  std::string header() const {
    std::string macro = interface_.name;
    for (char& letter : macro)
      letter = letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
    return text("/* Written by Corewise. Link ", interface_.name, ".c with -lm.\n *\n",
                " * The operands of one item, each row-major and without gaps:\n", operand_lines(),
                " *\n * An output must not overlap any other operand. The functions keep no state, "
                "so threads\n"
                " * may call them at once, each with its own workspace. That needs no alignment or "
                "contents.\n *\n"
                " * The status of an item:\n *   0    it was computed\n",
                status_lines(),
                " */\n"
                "#ifndef COREWISE_",
                interface_.name, "_H\n#define COREWISE_", interface_.name,
                "_H\n\n"
                "#include <stddef.h>\n#include <stdint.h>\n\n"
                "#define ",
                macro, "_WORKSPACE_BYTES ", item_.workspace_bytes, '\n', "#define ", macro,
                "_STACK_WORKSPACE_BYTES ", std::max(item_.workspace_bytes, stack_.workspace_bytes),
                "\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
                "/* Computes one item, and returns its status. */\n",
                item_head(interface_.name, names_),
                ";\n\n"
                "/* Computes `count` items that lie one after another, and returns how many "
                "failed. `status`\n"
                " * gets that of each, unless it is NULL. */\n",
                stack_head(interface_.name + "_stack", names_),
                ";\n\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
  }

  /// The public functions come before any macro, which might have the same name.
  std::string source() const {
    const std::string item = "static " + item_head("corewise_item", inner_names_, "restrict ");
    const std::string stack = "static " + stack_head("corewise_stack", inner_names_, "restrict ");
    bool has_halves = false;
    for_each_instruction(simple_.body, [&](const Instruction& step) {
      has_halves = has_halves || step.result.dtype == float16;
    });
    return text("/* Written by Corewise. See ", interface_.name,
                ".h. */\n"
                "#include \"",
                interface_.name, ".h\"\n\n#include <math.h>\n\n", item, ";\n", stack, ";\n\n",
                item_head(interface_.name, names_), " {\n  return corewise_item(", join(names_),
                ", workspace);\n}\n\n", stack_head(interface_.name + "_stack", names_),
                " {\n  return corewise_stack(count, ", join(names_), ", status, workspace);\n}\n",
                c99_types, scalar_prelude, c99_macros, has_halves ? c99_halves : "", '\n', item,
                " {\n", item_.statements, "}\n\n", "static ",
                stack_head("corewise_singly", inner_names_), " {\n", item_by_item(), "}\n\n",
                "#if ", has_gnu_vectors, "\n\n", stack_.macros, gnu_vector_macros, '\n', stack,
                " {\n  if (count < ", stack_.block, ") return ", singly(), ";\n", stack_.statements,
                "}\n\n"
                "#else\n\n",
                stack, " {\n  return ", singly(), ";\n}\n\n#endif\n");
  }

 private:
  std::string parameters(const std::vector<std::string>& names, std::string_view qualifier) const {
    std::string all;
    for (std::size_t i = 0; const COperand& operand : interface_.operands) {
      all += text("\n    ", operand.role == COperand::Role::output ? "" : "const ",
                  c_type(operand.dtype), "* ", qualifier, names[i++], ',');
    }
    return all;
  }

  std::string item_head(const std::string& name, const std::vector<std::string>& names,
                        std::string_view qualifier = "") const {
    return text("int ", name, '(', parameters(names, qualifier), "\n    void* workspace)");
  }

  std::string stack_head(const std::string& name, const std::vector<std::string>& names,
                         std::string_view qualifier = "") const {
    return text("size_t ", name, "(\n    size_t count,", parameters(names, qualifier),
                "\n    uint8_t* ", qualifier, "status,\n    void* workspace)");
  }

  std::string singly() const {
    return text("corewise_singly(count, ", join(inner_names_), ", status, workspace)");
  }

  std::string item_by_item() const {
    std::vector<std::string> cores;
    for (std::size_t i = 0; const COperand& operand : interface_.operands) {
      cores.push_back(operand.is_shared ? inner_names_[i]
                                        : text(inner_names_[i], " + i * ", simple_.locals[i].size));
      ++i;
    }
    return text(
        "  size_t failed = 0;\n  for (size_t i = 0; i < count; ++i) {\n"
        "    const int own = corewise_item(",
        join(cores),
        ", workspace);\n"
        "    failed += own != 0;\n    if (status) status[i] = (uint8_t)own;\n  }\n  return "
        "failed;\n");
  }

  std::string operand_lines() const {
    std::string lines;
    for (std::size_t i = 0; const COperand& operand : interface_.operands) {
      lines += text(" *   ", names_[i++], ": ", operand.dtype, " of shape ", operand.core,
                    is_complex(operand.dtype) ? ", as pairs of a real and an imaginary part" : "",
                    operand.is_shared ? "; a stack has one for all its items" : "",
                    operand.role == COperand::Role::key
                        ? "; it seeds the draws, so give each item and call another"
                        : "",
                    '\n');
    }
    return lines;
  }

  std::string status_lines() const {
    std::string lines;
    for (const auto& [status, causes] : interface_.causes) {
      std::string number = text(int{status});
      number.resize(5, ' ');
      lines += text(" *   ", number, (status & index_fault) != 0 ? "" : "a matrix is ",
                    join(causes), '\n');
    }
    return lines;
  }

  const Program& simple_;
  const CInterface& interface_;
  CFunction item_;
  CStackFunction stack_;
  std::vector<std::string> names_;
  std::vector<std::string> inner_names_;
};

}  // namespace

CFiles c_files(const Program& program, const CInterface& interface) {
  const Program simple = for_scalar_c(program, unrolled_for_cpu);
  const CWriter writer(simple, interface);
  return {.header = writer.header(), .source = writer.source()};
}

}  // namespace corewise::detail::ir
