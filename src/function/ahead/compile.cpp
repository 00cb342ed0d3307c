#include <corewise/compile.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "api/compose.hpp"
#include "dispatch/ready_program.hpp"
#include "function/ahead/instance.hpp"
#include "function/ahead/ready_caller.hpp"
#include "function/running/fit.hpp"
#include "operation/plan.hpp"

namespace corewise::detail {
namespace function {
namespace {

/// A stack that is long enough for any way of running it.
Geometry long_stack_of(const Instance& instance) {
  Geometry geometry{.loop_shape = 1 << 16, .layouts = {}, .inputs = instance.inputs()};
  for (const Instance::Operand& operand : instance.operands) {
    const std::int64_t bytes = element_count(operand.core) * itemsize(operand.dtype);
    geometry.layouts.push_back({.dtype = operand.dtype,
                                .loop_strides = operand.is_shared ? 0 : bytes,
                                .core_shape = operand.core,
                                .core_strides = operand.strides});
  }
  return geometry;
}

/// Runs the examples, so that each kernel on the way is compiled. No generator advances, and no
/// failed item is an error.
void rehearse(const Operation& operation, std::span<const Input> examples) {
  const CompilingAhead compiling;
  Arrays results(operation.operands() - operation.inputs());
  with_key_source([](const auto& /*take*/) { return std::uint64_t{0}; },
                  [&] { static_cast<void>(execute_with_flags(operation, examples, {}, results)); });
}

}  // namespace
}  // namespace function

std::shared_ptr<const Operation> compile(const Gufunc& gufunc, std::span<const Input> examples) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  Instance instance("compile", gufunc, examples);
  Operation compiled = operation_behind(gufunc);
  compiled.id = next_operation_id();
  compiled.summary = {};  // It is no longer the built-in of that name.

  const Options none;
  const Backend& backend = backend_of("compile", Arguments(compiled, examples, none).arrays);
  const bool is_host = backend.memory == Device("native").backend().memory;
  const Trace& trace = instance.trace();
  std::shared_ptr<const ReadyProgram> program;
  if (is_host && !has_outside_providers(backend) &&
      (instance.operation->program ||
       (missing_form(trace).empty() && is_tolerable_program(trace)))) {
    program =
        ReadyProgram::on_host(instance.whole_program(), long_stack_of(instance), compiled.threaded);
  } else if (is_host ? compiled.specialize != nullptr : processor_of(backend) == Processor::gpu) {
    rehearse(compiled, examples);
  }
  compiled.run_ready = ReadyCaller(std::move(instance), std::move(program), backend);
  return std::make_shared<const Operation>(std::move(compiled));
}

}  // namespace corewise::detail
