#include "operation/promotion.hpp"

#include <algorithm>
#include <array>
#include <corewise/errors.hpp>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace corewise::detail {
namespace {

using Operands = SmallVector<Typed, 4>;

bool taken_for_truth(const Operation& operation, std::size_t input) {
  return operation.promotion == Promotion::logical ||
         (operation.promotion == Promotion::selection && input == 0);
}

/// An input such as the pivots or a tolerance, which has no say in the dtype of the matrices.
bool is_parameter(const Operation& operation, std::size_t input) {
  const DTypes& widest = operation.loops.back();
  return operation.promotion == Promotion::linalg && widest[input] != widest[0];
}

/// The inputs' dtypes once the operation's own rule has been applied and numbers have taken on
/// the dtype of the arrays beside them.
DTypes promoted(const Operation& operation, Operands inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (taken_for_truth(operation, i) || is_parameter(operation, i))
      inputs[i] = {.dtype = bool_, .weak = true};
  }
  const DType common = common_dtype(inputs);
  DTypes dtypes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool adapts = inputs[i].weak && !taken_for_truth(operation, i);
    DType dtype = adapts ? common : inputs[i].dtype;
    if (operation.promotion == Promotion::division && !is_inexact(common)) dtype = float64;
    if (operation.promotion == Promotion::linalg && !is_inexact(dtype)) dtype = float64;
    dtypes.push_back(is_parameter(operation, i) ? bool_ : dtype);
  }
  return dtypes;
}

void check_accepted(const Operation& operation, const DTypes& dtypes) {
  const auto count = [&](DType dtype) { return std::ranges::count(dtypes, dtype); };
  if (operation.promotion == Promotion::no_bool && count(bool_) == std::ssize(dtypes)) {
    fail<TypeError>(operation.name, "wants numbers, got bool; use astype or a logical function");
  }
  if (operation.promotion == Promotion::linalg && count(float16) != 0) {
    fail<TypeError>(operation.name, "wants float32 or wider, got float16; use astype or dtype");
  }
}

std::optional<std::size_t> first_safe_loop(const Operation& operation, const DTypes& inputs,
                                           const Constraints& fixed) {
  for (std::size_t place = 0; place < operation.loops.size(); ++place) {
    const DTypes& loop = operation.loops[place];
    bool fits = true;
    for (std::size_t i = 0; fits && i < loop.size(); ++i) {
      fits = fixed[i] ? fixed[i] == loop[i] : i >= inputs.size() || can_cast(inputs[i], loop[i]);
    }
    if (fits) return place;
  }
  return std::nullopt;
}

/// When all outputs are fixed to one dtype, the open inputs may be cast down to it.
std::optional<std::size_t> uniform_loop(const Operation& operation, const DTypes& inputs,
                                        Constraints fixed) {
  const std::optional<DType> result = fixed.back();
  const auto outputs = std::span(fixed).subspan(inputs.size());
  if (!result || std::ranges::count(outputs, result) != std::ssize(outputs)) return std::nullopt;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!fixed[i] && !taken_for_truth(operation, i) && !is_parameter(operation, i))
      fixed[i] = result;
  }
  return first_safe_loop(operation, inputs, fixed);
}

void check_casts(const Operation& operation, const Operands& inputs, const Options& options,
                 const DTypes& loop) {
  const auto check = [&](std::size_t operand, DType from, DType to) {
    if (can_cast(from, to, options.casting)) return;
    fail<TypeError>(operation.name, "cannot cast ", operation.operand_name(operand), " from ", from,
                    " to ", to, " with casting ", name(options.casting));
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool adopted = inputs[i].weak && adopts(inputs[i].dtype, loop[i]);
    if (!adopted && !taken_for_truth(operation, i)) check(i, inputs[i].dtype, loop[i]);
  }
  for (std::size_t i = 0; i < options.out.size(); ++i) {
    const std::size_t operand = inputs.size() + i;
    if (options.out[i].defined()) check(operand, loop[operand], options.out[i].dtype());
  }
}

}  // namespace

Constraints constraints_of(const Operation& operation, const Options& options) {
  if (options.signature.empty()) {
    Constraints fixed = Constraints::filled(operation.operands(), options.dtype);
    std::fill_n(fixed.begin(), operation.inputs(), std::nullopt);
    return fixed;
  }
  if (options.dtype) fail<TypeError>(operation.name, "takes dtype or signature, got both");
  if (options.signature.size() != operation.operands()) {
    fail<ValueError>(operation.name, "signature needs an entry for each of ", operation.operands(),
                     " operands, got ", options.signature.size());
  }
  return options.signature;
}

std::size_t choose_loop(const Operation& operation, std::span<const Input> inputs,
                        const Options& options) {
  Operands given;
  for (const Input& input : inputs) given.push_back(typed(input));
  if (operation.promotion == Promotion::exact) {
    check_casts(operation, given, options, operation.loops[0]);
    return 0;
  }
  const Constraints fixed = constraints_of(operation, options);
  const bool free =
      std::ranges::none_of(fixed, [](std::optional<DType> x) { return x.has_value(); });
  const DTypes dtypes = promoted(operation, given);
  if (free) check_accepted(operation, dtypes);

  std::optional<std::size_t> place = first_safe_loop(operation, dtypes, fixed);
  if (!place) place = uniform_loop(operation, dtypes, fixed);
  if (!place) {
    std::vector<std::string> loops;
    for (const DTypes& loop : operation.loops) loops.push_back("(" + join(loop) + ")");
    fail<TypeError>(operation.name, "no loop takes (", join(dtypes), ")",
                    free ? "" : " with the requested dtypes", "; its loops are ", join(loops));
  }
  check_casts(operation, given, options, operation.loops[*place]);
  return *place;
}

std::string_view name(Casting casting) {
  static constexpr std::array names{"no", "equiv", "safe", "same_kind", "unsafe"};
  return names.at(static_cast<std::size_t>(casting));
}

}  // namespace corewise::detail
