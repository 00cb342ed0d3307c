// Gufuncs from traced bodies: one operation for each set of dtypes and core sizes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/memo.hpp"
#include "function/specialized.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/binding.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace function {
namespace {

/// A built-in promotes by its loops. A user's body gets what it is given, unless a keyword says.
Constraints dtypes_asked_for(const Arguments& call) {
  const Operation& operation = call.operation;
  Constraints fixed = constraints_of(operation, call.options);
  if (!operation.loops.empty()) {
    std::ranges::copy(operation.loops[choose_loop(operation, call.inputs, call.options)],
                      fixed.begin());
  } else if (call.options.dtype) {
    std::ranges::fill(fixed, call.options.dtype);
  }
  return fixed;
}

/// All that a trace depends on.
struct Form {
  explicit Form(const Arguments& arguments)
      : fixed(dtypes_asked_for(arguments)),
        binding(bind_cores(arguments.operation, arguments.arrays.first(fixed.size()),
                           arguments.options)) {
    for (std::size_t i = 0; const Input& input : arguments.inputs) inputs.add(input, fixed[i++]);
  }

  std::vector<std::int64_t> key() const {
    std::vector<std::int64_t> words(binding.sizes.begin(), binding.sizes.end());
    words.insert(words.end(), binding.absent.begin(), binding.absent.end());
    inputs.append_to(words);
    for (const std::optional<DType>& dtype : fixed)
      words.push_back(dtype ? static_cast<int>(*dtype) : -1);
    return words;
  }

  Constraints fixed;
  ShapeBinding binding;
  InputTypes inputs;
};

class Specialization {
 public:
  Specialization(const Operation& general, Form form)
      : operation_(general), form_(std::move(form)) {}

  Specialized make(const TracedBody& body) && {
    apply_size_rule();
    std::vector<Dims> shapes;
    for (std::size_t i = 0; i < operation_.inputs(); ++i)
      shapes.push_back(pick(form_.binding.sizes, present(i)));
    Recording recording =
        record_item(operation_.name, form_.inputs, shapes,
                    [&](std::span<const Array> arguments) { return checked(body(arguments)); });
    operation_.output_sizes = [sizes = known_sizes()](CoreSizes& all) { all = sizes; };
    return specialized(std::move(operation_), std::move(recording));
  }

 private:
  const Signature& signature() const { return operation_.signature; }

  CoreSizes known_sizes() const {
    CoreSizes sizes;
    for (std::size_t place = 0; place < signature().dimensions.size(); ++place) {
      const std::int64_t size = form_.binding.sizes[place];
      if (size != Signature::unknown) sizes[signature().dimensions[place].name] = size;
    }
    return sizes;
  }

  void apply_size_rule() {
    if (!operation_.output_sizes) return;
    CoreSizes sizes = known_sizes();
    operation_.output_sizes(sizes);
    for (const auto& [name, size] : sizes) {
      const std::int64_t place = signature().find(name);
      if (place != Signature::unknown && form_.binding.sizes[place] == Signature::unknown)
        form_.binding.sizes[place] = size;
    }
  }

  Dims present(std::size_t operand) const {
    Dims places;
    for (const std::int64_t place : signature().cores[operand]) {
      if (!form_.binding.absent[place]) places.push_back(place);
    }
    return places;
  }

  /// Dimensions that have no size yet take the result's.
  void check_result(std::size_t operand, const Dims& shape) {
    const Dims places = present(operand);
    std::vector<std::string> wanted;
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      std::int64_t& size = form_.binding.sizes[places[axis]];
      if (size == Signature::unknown && shape.size() == places.size()) size = shape[axis];
      wanted.push_back(size == Signature::unknown ? "any" : text(size));
    }
    if (pick(form_.binding.sizes, places) == shape) return;
    fail<ValueError>(
        operation_.name, "signature ", signature().text, " wants shape (", join(wanted),
        wanted.size() == 1 ? ",)" : ")", " for ", operation_.operand_name(operand),
        ", but the body returned shape ", shape,
        "; reshape or reduce the result, or give the output other dimensions in the signature");
  }

  /// With the dtypes that the call asks for.
  Arrays checked(Arrays results) {
    if (operation_.inputs() + results.size() != operation_.operands()) {
      fail<ValueError>(operation_.name, "signature ", signature().text, " has ",
                       operation_.operands() - operation_.inputs(),
                       " outputs, but the body returned ", results.size(),
                       "; return a tuple with an array for each");
    }
    for (std::size_t operand = operation_.inputs(); Array& result : results) {
      result = as_strong(result);
      check_result(operand, result.shape());
      const DType dtype = form_.fixed[operand++].value_or(result.dtype());
      if (dtype != result.dtype()) result = Tracer::current()->copy_of(result, dtype);
    }
    return results;
  }

  Operation operation_;
  Form form_;
};

}  // namespace
}  // namespace function

std::shared_ptr<const Operation> define_traced(std::string_view signature, TracedBody body,
                                               GufuncOptions options) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  const auto made = std::make_shared<Memo<std::vector<std::int64_t>, Specialized>>();
  const auto specialize = [made, body = std::move(body)](const Arguments& arguments) {
    const Form form(arguments);
    const auto found = find_or_trace(*made, form.key(), form.inputs, arguments.inputs, [&] {
      return Specialization(arguments.operation, form).make(body);
    });
    return std::shared_ptr<const Operation>(found, &found->operation);
  };
  return std::make_shared<const Operation>(Operation{.name = std::move(options.name),
                                                     .signature = Signature(signature),
                                                     .loops = {},
                                                     .computation = {PrimitiveId::program},
                                                     .output_sizes = std::move(options.sizes),
                                                     .threaded = options.threaded,
                                                     .specialize = specialize});
}

void check_arity(const Gufunc& gufunc, std::size_t inputs) {
  if (gufunc.nin() == inputs) return;
  fail<TypeError>(gufunc.name(), "signature ", gufunc.signature(), " has ", gufunc.nin(),
                  " inputs, but the body takes ", inputs);
}

}  // namespace corewise::detail
