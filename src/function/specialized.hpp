#pragma once

// The operation that a function of one item becomes for one set of dtypes and shapes.

#include <corewise/function.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/memo.hpp"
#include "function/tracing/tracer.hpp"

namespace corewise::detail::function {

/// What a body is told of its inputs, besides their shapes.
struct InputTypes {
  /// `asked` is a dtype that the input is to be converted to.
  void add(const Input& input, std::optional<DType> asked = {});
  void append_to(std::vector<std::int64_t>& key) const;

  SmallVector<Typed, 8> types;
  SmallVector<std::optional<Range>, 8> ranges;  ///< Of the inputs that are numbers.
};

struct Specialized {
  Operation operation;  ///< It is to be called `with_hidden_inputs`.
  Ranges ranges;
  bool is_closure;
};

/// Traces the body on row-major arguments. Each result is a row-major array of its own.
Recording record_item(const std::string& name, const InputTypes& inputs,
                      std::span<const Dims> shapes, const TracedBody& body);

/// Completes an operation that has its signature and the sizes of its outputs.
Specialized specialized(Operation operation, Recording item);

/// For a body with no signature: the cores are `shapes`, and whatever shapes it returns.
Specialized specialized(const std::string& name, const InputTypes& inputs,
                        std::span<const Dims> shapes, const TracedBody& body);

/// Calls a specialized operation on its visible inputs, and gives all its results.
Arrays call_traced(const Operation& operation, const Inputs& inputs, const Options& options = {});

/// Runs the function as a gufunc of one item, so that all rounds can be one kernel. If it has too
/// many operands for that, or no result, it is traced again, as a function of whole arrays.
Arrays run_as_one_item(const std::string& name, const TracedBody& function, const Inputs& operands);

/// Tells `explain`, and a function that is being traced, which trace serves a call.
void note_use(const Specialized& used, std::span<const Input> inputs);

/// The entry, a Specialized or derived from one, that serves these inputs. `make` traces a new one.
template <class Entry>
std::shared_ptr<const Entry> find_or_trace(Memo<std::vector<std::int64_t>, Entry>& known,
                                           const std::vector<std::int64_t>& key,
                                           const InputTypes& types, std::span<const Input> inputs,
                                           const auto& make) {
  const auto serves = [&](const Specialized& x) { return x.ranges.answers_alike(types.ranges); };
  std::shared_ptr<const Entry> found = known.find(key, serves);
  if (!found) {
    found = std::make_shared<const Entry>(make());
    if (!found->is_closure) found = known.get(key, serves, [&] { return found; });
  }
  note_use(*found, inputs);
  return found;
}

}  // namespace corewise::detail::function
