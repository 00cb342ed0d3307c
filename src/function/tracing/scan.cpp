// scan, as a loop whose rounds gather their slices of `xs` and scatter those of `ys` into the
// state.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "api/dynamic_slices.hpp"
#include "function/specialized.hpp"
#include "function/tracing/loop_state.hpp"
#include "function/tracing/tracer.hpp"
#include "operation/promotion.hpp"

namespace corewise::detail {
namespace function {
namespace {

std::int64_t scan_length(const Inputs& xs, std::optional<std::int64_t> length) {
  if (length && *length < 0) fail<ValueError>("scan", "length must not be negative, got ", *length);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const Array* const x = xs[i].array();
    if (x == nullptr || x->ndim() == 0) {
      fail<ValueError>("scan", "array ", i, " of xs needs an axis to go along, got a scalar; ",
                       "for a number of rounds, give length");
    }
    if (length && *length != x->shape(0)) {
      fail<ValueError>("scan", "all of xs must have the length ", *length, ", but array ", i,
                       " has shape ", x->shape());
    }
    length = x->shape(0);
  }
  if (!length) fail<ValueError>("scan", "needs xs or a length, got neither");
  return *length;
}

bool is_narrow_integer(const Input& input) {
  const DType dtype = typed(input).dtype;
  return is_integer(dtype) && itemsize(dtype) < itemsize(int64);
}

/// A plain number in the carry stays weak, as in JAX. If the body makes it another dtype, the loop
/// is traced again, starting from that.
class ScanTracer {
 public:
  ScanTracer(Tracer& tracer, const ScanBody& body, const Inputs& init, const Inputs& xs,
             std::int64_t length, bool reverse)
      : tracer_(tracer), body_(body), init_(init), xs_(xs), length_(length), reverse_(reverse) {
    for (const Input& input : init) types_.push_back(typed(input));
    is_trial_ =
        std::ranges::any_of(types_, [](Typed x) { return x.weak && is_integer(x.dtype); }) &&
        (std::ranges::any_of(init, is_narrow_integer) ||
         std::ranges::any_of(xs, is_narrow_integer));
  }

  Arrays run() {
    Arrays results;
    while (!is_settled_) {
      results = tracer_.repeat(
          {.limit = length_}, start(),
          [&](const Array& index, const Arrays& state) { return round(index, state); });
    }
    if (length_ != 0) return results;
    for (const Array& array : start()) results.push_back(array.copy());
    for (const auto& [shape, dtype] : stacks_)
      results.push_back(backend(device()).empty(shape, dtype));
    return results;
  }

 private:
  Device device() const { return device_among(xs_.empty() ? init_ : xs_); }

  Arrays start() const {
    Arrays carry;
    for (std::size_t i = 0; i < init_.size(); ++i) {
      if (typed(init_[i]).weak) {
        carry.push_back(tracer_.allocate(device().backend(), types_[i].dtype, {}, {}));
        copyto(carry.back(), init_[i], Casting::unsafe);
      } else {
        carry.push_back(*init_[i].array());
      }
    }
    return carry;
  }

  Array in_order(const Array& stack) const { return reverse_ ? flip(stack, 0) : stack; }

  Arrays carry_for(const Arrays& state) const {
    Arrays carry = unshared(state);
    for (std::size_t i = 0; i < carry.size(); ++i) {
      if (!types_[i].weak || types_[i].dtype == bool_) continue;
      const Array* const traced = init_[i].array();
      carry[i] = !is_trial_          ? tracer_.numbers().fixed(carry[i], std::nullopt)
                 : traced != nullptr ? *traced
                                     : tracer_.number(init_[i].scalar());
    }
    return carry;
  }

  Arrays slices_at(const Array& index) const {
    Arrays slices;
    for (const Input& input : xs_) {
      const Array& x = *input.array();
      slices.push_back(length_ == 0 ? empty_beside(index, splice(x.shape(), 0, 1, {}), x.dtype())
                                    : get_in_bounds("scan", in_order(x), {index}));
    }
    return slices;
  }

  /// Whether the weak numbers of the carry keep their dtypes.
  bool settle(const Arrays& carry, const Inputs& next) {
    bool is_settled = !std::exchange(is_trial_, false);
    for (std::size_t i = 0; i < std::min(carry.size(), next.size()); ++i) {
      if (!types_[i].weak) continue;
      const DType dtype = result_type({carry[i], next[i]});
      if (dtype == types_[i].dtype) continue;
      types_[i] = {.dtype = dtype, .weak = typed(next[i]).weak};
      is_settled = false;
    }
    return is_settled;
  }

  std::optional<Arrays> round(const Array& index, const Arrays& state) {
    const Arrays carry = carry_for(state);
    const auto [next, ys] = body_(carry, slices_at(index));
    is_settled_ = settle(carry, next);
    if (!is_settled_) return std::nullopt;
    Arrays results = conformed("scan", next, state);
    for (std::size_t i = 0; i < next.size(); ++i) {
      if (typed(next[i]).weak || next[i].array()->shape() == state[i].shape()) continue;
      fail<ValueError>("scan", "array ", i, " of the carry has shape ", state[i].shape(),
                       ", but the body returned shape ", next[i].array()->shape());
    }
    for (const Input& given : ys) {
      const Array y = as_array(given, index.device());
      const Dims shape = splice(y.shape(), 0, 0, length_);
      stacks_.emplace_back(shape, y.dtype());
      if (length_ == 0) continue;
      results.push_back(tracer_.add_state(shape, y.dtype()));
      set_in_bounds("scan", in_order(results.back()), {index}, y);
    }
    return length_ != 0 ? std::optional(results) : std::nullopt;
  }

  Tracer& tracer_;
  const ScanBody& body_;
  const Inputs& init_;
  const Inputs& xs_;
  std::int64_t length_;
  bool reverse_;
  std::vector<Typed> types_;  ///< Of the carry.
  /// A traced integer gives way to a narrower one only if its range is known. So the body is first
  /// tried on the initial numbers themselves, just to find the dtypes.
  bool is_trial_;
  bool is_settled_ = false;
  std::vector<std::pair<Dims, DType>> stacks_;  ///< Of `ys`.
};

}  // namespace
}  // namespace function

Arrays scan(const ScanBody& body, const Inputs& init, const Inputs& xs,
            const ScanLoopOptions& options) {
  using namespace function;  // NOLINT(google-build-using-namespace)
  const std::int64_t length = scan_length(xs, options.length);
  if (Tracer* const tracer = Tracer::current())
    return ScanTracer(*tracer, body, init, xs, length, options.reverse).run();

  Inputs operands = init;
  operands.insert(operands.end(), xs.begin(), xs.end());
  const TracedBody whole = [&](std::span<const Array> traced) {
    const auto middle = traced.begin() + std::ssize(init);
    return scan(body, Inputs(traced.begin(), middle), Inputs(middle, traced.end()), options);
  };
  return run_as_one_item("scan", whole, operands);
}

}  // namespace corewise::detail
