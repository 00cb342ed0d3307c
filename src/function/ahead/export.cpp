#include <algorithm>
#include <corewise/compile.hpp>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <span>
#include <string>
#include <system_error>

#include "api/compose.hpp"
#include "core/file.hpp"
#include "function/ahead/instance.hpp"
#include "function/running/fit.hpp"
#include "ir/export/c_files.hpp"
#include "ir/export/c_names.hpp"
#include "operation/failures.hpp"

namespace corewise::detail {
namespace function {
namespace {

/// A trace may rely on the value of a number, which the exported code could not check. So each
/// becomes an array: of the dtype that it would take beside the others, if it is no integer.
Inputs without_numbers(std::span<const Input> examples) {
  Inputs arrays(examples.begin(), examples.end());
  for (Input& input : arrays) {
    if (input.array() != nullptr) continue;
    DType dtype = input.scalar().dtype();
    if (is_inexact(dtype)) {
      Inputs others{input};
      std::ranges::copy_if(examples, std::back_inserter(others), [](const Input& x) {
        return x.array() != nullptr && is_inexact(x.array()->dtype());
      });
      const DType joint = result_type(others);
      dtype = is_complex(dtype) ? joint : real_dtype(joint);
    }
    input = backend("native").full({}, input.scalar(), dtype);
  }
  return arrays;
}

/// That is an error for which a program has no status. Only such a power is guarded.
bool may_take_negative_power(const Trace& trace) {
  bool found = false;
  for_each_step(trace.steps, [&](const Step& step) {
    if (step.is_loop()) return;
    const Operation& called = *step.operation;
    found = found || (called.trace ? may_take_negative_power(*called.trace)
                                   : called.computation.ufunc == UfuncId::pow && step.is_guarded);
  });
  return found;
}

ir::CInterface interface_of(const Instance& instance, const std::string& name) {
  using Role = ir::COperand::Role;
  ir::CInterface interface{.name = name, .operands = {}, .causes = {}};
  for (const Instance::Operand& operand : instance.operands) {
    const std::size_t place = interface.operands.size();
    const Role role = place >= instance.inputs()                     ? Role::output
                      : place >= instance.inputs() - instance.keys() ? Role::key
                                                                     : Role::input;
    interface.operands.push_back({role, operand.dtype, operand.core, operand.is_shared});
  }
  // A fault's place holds the user's names, which must not reach the source.
  for (const Fault& fault : instance.operation->faults->all)
    interface.causes[fault.status].insert(fault.cause);
  return interface;
}

}  // namespace
}  // namespace function

ExportedFiles export_c(const Gufunc& gufunc, std::span<const Input> examples,
                       const ExportOptions& options) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  ir::check_c_name("export_c", options.name);
  const Instance instance("export_c", gufunc, without_numbers(examples));
  if (const std::string missing = missing_form(instance.trace()); !missing.empty())
    fail<ValueError>("export_c", "wants a function that can be one kernel, but ", missing);
  if (may_take_negative_power(instance.trace())) {
    fail<ValueError>("export_c",
                     "cannot check the sign of an integer's exponent; make the exponent ",
                     "a constant or unsigned, or the base a float");
  }
  const auto program = instance.whole_program();
  const ir::CFiles code = ir::c_files(*program, interface_of(instance, options.name));

  const std::filesystem::path folder = options.directory;
  std::error_code ignored;  // Creating the files gives the message.
  if (options.directory.find('\0') == std::string::npos)
    std::filesystem::create_directories(folder, ignored);
  ExportedFiles paths{.source = folder / (options.name + ".c"),
                      .header = folder / (options.name + ".h")};
  ReplacingFile source("export_c", paths.source);
  ReplacingFile header("export_c", paths.header);
  source.write_at(0, code.source.data(), std::ssize(code.source));
  header.write_at(0, code.header.data(), std::ssize(code.header));
  source.commit();
  header.commit();
  return paths;
}

}  // namespace corewise::detail
