// Gufuncs from traced bodies: one operation for each set of dtypes and core sizes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "core/memo.hpp"
#include "function/passes/tidy.hpp"
#include "function/running/runnable.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/binding.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace function {
namespace {

std::optional<Range> range_of(const Input& number) {
  if (number.array() == nullptr) return Range::of(number.scalar());
  return Tracer::current() != nullptr ? Tracer::current()->numbers().range_of(number)
                                      : std::nullopt;
}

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
    for (std::size_t i = 0; const Input& input : arguments.inputs) {
      const std::optional<DType> asked = fixed[i++];
      inputs.push_back(asked ? Typed{*asked} : typed(input));
      ranges.push_back(inputs.back().weak ? range_of(input) : std::nullopt);
      // As a literal does, a traced integer past int64 travels as uint64.
      if (const auto& range = ranges.back();
          range && inputs.back().dtype == int64 && range->high > Range::of(int64).high) {
        inputs.back().dtype = uint64;
      }
    }
  }

  std::vector<std::int64_t> key() const {
    std::vector<std::int64_t> words(binding.sizes.begin(), binding.sizes.end());
    words.insert(words.end(), binding.absent.begin(), binding.absent.end());
    for (std::size_t i = 0; const Typed& input : inputs) {
      const int weakness = ranges[i++] ? 2 : input.weak ? 1 : 0;
      words.push_back((3 * static_cast<int>(input.dtype)) + weakness);
    }
    for (const std::optional<DType>& dtype : fixed)
      words.push_back(dtype ? static_cast<int>(*dtype) : -1);
    return words;
  }

  Constraints fixed;
  ShapeBinding binding;
  SmallVector<Typed, 8> inputs;
  SmallVector<std::optional<Range>, 8> ranges;  ///< Of the inputs that are numbers.
};

struct Specialized {
  Operation operation;
  Ranges ranges;
  bool is_closure;
};

class Specialization {
 public:
  Specialization(const Operation& general, Form form)
      : operation_(general), form_(std::move(form)) {
    operation_.id = next_operation_id();
    operation_.specialize = {};
    operation_.promotion = Promotion::exact;
  }

  Specialized make(const TracedBody& body) && {
    apply_size_rule();
    Recording recording = traced(body);
    if (operation_.operands() + recording.captures.size() > max_operands) {
      fail<ValueError>(operation_.name, "a gufunc takes at most ", max_operands,
                       " operands, counting the traced arrays that it closes over, got ",
                       operation_.operands() + recording.captures.size(), "; stack some of them");
    }
    make_runnable(operation_, tidied(std::move(recording.trace)));
    operation_.captures = std::move(recording.captures);
    DTypes dtypes;
    for (const Typed& input : form_.inputs) dtypes.push_back(input.dtype);
    for (const Place& result : operation_.trace->results) dtypes.push_back(result.layout.dtype);
    operation_.loops = {dtypes};
    operation_.output_sizes = [sizes = known_sizes()](CoreSizes& all) { all = sizes; };

    return {std::move(operation_), std::move(recording.ranges), recording.is_closure};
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

  Recording traced(const TracedBody& body) {
    Tracer tracer(operation_.name, Tracer::Subject::item);
    Arrays arguments;
    for (std::size_t i = 0; const Typed& input : form_.inputs) {
      const Dims shape = pick(form_.binding.sizes, present(i));
      arguments.push_back(tracer.add_input({.buffer = {},
                                            .backend = &Device("native").backend(),
                                            .dtype = input.dtype,
                                            .traced = input.weak ? Traced::number : Traced::array,
                                            .shape = shape,
                                            .strides = row_major_strides(shape, input.dtype)},
                                           form_.ranges[i++]));
    }
    Arrays results = body(arguments);
    if (arguments.size() + results.size() != operation_.operands()) {
      fail<ValueError>(operation_.name, "signature ", signature().text, " has ",
                       operation_.operands() - arguments.size(), " outputs, but the body returned ",
                       results.size(), "; return a tuple with an array for each");
    }
    std::set<const void*> taken;
    for (std::size_t operand = arguments.size(); Array& result : results) {
      result = as_strong(result);
      check_result(operand, result.shape());
      const DType dtype = form_.fixed[operand++].value_or(result.dtype());
      if (dtype != result.dtype() || !tracer.is_whole_temporary(result) ||
          !taken.insert(result.state().buffer.get()).second) {
        result = tracer.copy_of(result, dtype);
      }
    }
    return std::move(tracer).finish(results);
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
    const auto serves = [&](const Specialized& x) { return x.ranges.answers_alike(form.ranges); };
    std::shared_ptr<const Specialized> found = made->find(form.key(), serves);
    if (!found) {
      found =
          std::make_shared<const Specialized>(Specialization(arguments.operation, form).make(body));
      if (!found->is_closure) found = made->get(form.key(), serves, [&] { return found; });
    }
    explain_source([&] { return print(*found->operation.trace); });
    if (Tracer* const outer = Tracer::current(); outer && found->ranges.has_guards()) {
      for (const Input& input : arguments.inputs) outer->numbers().rely_on_range(input);
    }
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
