#include "function/ahead/instance.hpp"

#include <corewise/compile.hpp>
#include <corewise/detail/host_views.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "function/running/lower.hpp"
#include "function/specialized.hpp"
#include "operation/binding.hpp"
#include "operation/plan.hpp"

namespace corewise::detail {
namespace function {
namespace {

/// A user's traced gufunc as it is, and any other as a body that calls it.
Gufunc as_traced(const Gufunc& gufunc) {
  const Operation& operation = operation_behind(gufunc);
  if (operation.specialize && operation.loops.empty()) return gufunc;
  const auto body = [gufunc](std::span<const Array> arguments) {
    Arrays results(gufunc.nout());
    gufunc.call(Inputs(arguments.begin(), arguments.end()), {}, results);
    return results;
  };
  return Gufunc(define_traced(gufunc.signature(), body, {.name = operation.name}));
}

}  // namespace

Instance::Instance(std::string_view function, const Gufunc& gufunc,
                   std::span<const Input> examples) {
  if (!is_eager()) fail<TypeError>(function, "cannot be called in a traced body or under explain");
  if (examples.size() != gufunc.nin()) {
    fail<TypeError>(function, "wants an example for each of the ", gufunc.nin(), " inputs of ",
                    gufunc.name(), ", got ", examples.size());
  }
  const Options none;
  const Gufunc traced = as_traced(gufunc);
  const Operation& general = operation_behind(traced);
  operation = general.specialize(Arguments(general, examples, none));

  Inputs all(examples.begin(), examples.end());
  all.resize(inputs(), std::uint64_t{0});
  const ShapeBinding binding =
      bind_shapes(*operation, Arguments(*operation, all, none).arrays, none);
  for (std::size_t i = 0; const Bound& bound : binding.operands) {
    const bool is_given = i < examples.size();
    const DType dtype = operation->loops[0][i];
    const Dims core = pick(bound.shape, bound.core_axes);
    const Array* const example = is_given ? examples[i].array() : nullptr;
    operands.push_back(
        {.dtype = dtype,
         .core = core,
         .strides = example != nullptr ? pick(example->strides(), bound.core_axes)
                                       : row_major_strides(core, dtype),
         .is_shared = is_given && bound.loop_axes.empty() && !binding.loop_shape.empty(),
         .refuses_stack =
             is_given && bound.core_axes.size() < operation->signature.cores[i].size()});
    ++i;
  }
}

std::shared_ptr<const ir::Program> Instance::whole_program() const {
  return operation->program ? operation->program : lower(assign_storage(trace()));
}

}  // namespace function

std::shared_ptr<const Operation> define_for_item(const std::string& name, TracedBody body,
                                                 std::span<const Input> item) {
  function::InputTypes types;
  std::vector<Dims> shapes;
  for (const Input& input : item) {
    types.add(input);
    shapes.push_back(input.array() != nullptr ? input.array()->shape() : Dims{});
  }
  // Only a trace tells the ranks of the results.
  const std::string signature =
      function::specialized(name, types, shapes, body).operation.signature.text;
  return define_traced(signature, std::move(body), {.name = name});
}

void check_example_count(std::size_t inputs, std::size_t examples) {
  if (inputs != examples)
    fail<TypeError>("function", "wants an example for each of its ", inputs, " inputs, got ",
                    examples);
}

}  // namespace corewise::detail
