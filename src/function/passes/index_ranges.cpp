#include "function/passes/index_ranges.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "function/tracing/intervals.hpp"
#include "function/tracing/ranges.hpp"

namespace corewise::detail::function {
namespace {

class IndexRanges {
 public:
  explicit IndexRanges(const Trace& trace) : trace_(trace) {}

  void visit(Step& step) {
    if (step.is_loop()) {
      const auto first = static_cast<Range::Bound>(step.first_index);
      if (step.index != no_variable && step.limit > 0)
        ranges_[step.index] = {first, first + static_cast<Range::Bound>(step.limit - 1)};
      return;
    }
    const Computation& computation = step.operation->computation;
    if (computation.id == PrimitiveId::gather) {
      drop_check(step, step.places[0].layout.core_shape, step.inputs().subspan(1));
    } else if (computation.id == PrimitiveId::scatter) {
      drop_check(step, step.outputs()[0].layout.core_shape, step.inputs());
    } else if (computation.row().family == Family::elementwise && is_on_indices(step)) {
      if (const Place* const same = deciding_input(step))
        step = copy_step(step.loop_shape, *same, step.places.back());
      if (const Range range = result_range(step); Range::of(int64).contains(range))
        ranges_[step.places.back().variable] = range;
    }
  }

 private:
  /// Whether it computes in int64, and defines a whole value.
  static bool is_on_indices(const Step& step) {
    const DTypes& dtypes = step.operation->loops[0];
    const Place& output = step.outputs()[0];
    return dtypes[step.input_count() - 1] == int64 && output.layout.dtype == dtypes.back() &&
           output.base == no_variable;
  }

  /// Of its elements, if they are read as int64 or bool.
  Range range_of(const Place& place) const {
    if (place.is_number())
      return is_integer(place.number.dtype()) ? Range::of(place.number) : Range::of(int64);
    const auto found = ranges_.find(place.variable);
    const bool is_known =
        found != ranges_.end() && place.layout.dtype == trace_.values[place.variable].dtype;
    return is_known ? found->second : Range::of(int64);
  }

  /// The input that a selection is sure to take, or null.
  const Place* deciding_input(const Step& step) const {
    const UfuncId ufunc = step.operation->computation.ufunc;
    const std::span<const Place> inputs = step.inputs();
    const Range first = range_of(inputs[0]);
    if (ufunc == UfuncId::where && first.is_point()) return &inputs[first.low != 0 ? 1 : 2];
    if (ufunc != UfuncId::minimum && ufunc != UfuncId::maximum) return nullptr;
    const Range second = range_of(inputs[1]);
    const bool holds =
        ufunc == UfuncId::minimum ? first.high <= second.low : first.low >= second.high;
    return holds ? inputs.data() : nullptr;
  }

  Range result_range(const Step& step) const {
    using enum UfuncId;
    const UfuncId ufunc = step.operation->computation.ufunc;
    const Range a = range_of(step.inputs().front());
    const Range b = range_of(step.inputs().back());
    if (ufunc == none) return a;
    if (ufunc == minimum) return {std::min(a.low, b.low), std::min(a.high, b.high)};
    if (ufunc == maximum) return {std::max(a.low, b.low), std::max(a.high, b.high)};
    const bool is_like_pythons = ufunc == add || ufunc == subtract || ufunc == multiply ||
                                 ufunc == negative || ufunc == less ||
                                 ((ufunc == floor_divide || ufunc == remainder) && b.low >= 1);
    const std::optional<Arithmetic> arithmetic = arithmetic_of(ufunc);
    return is_like_pythons && arithmetic ? interval_of(*arithmetic, a, b, true) : Range{};
  }

  void drop_check(Step& step, const Dims& extents, std::span<const Place> indices) const {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const auto extent = static_cast<Range::Bound>(extents[axis]);
      if (!Range{-extent, extent - 1}.contains(range_of(indices[axis]))) return;
    }
    // A power that is applied in place may fail for another reason.
    if (!step.raises || step.operation->computation.ufunc == UfuncId::pow) return;
    Operation unchecked = *step.operation;
    unchecked.failure = never_fails;
    unchecked.id = next_operation_id();
    step.operation = std::make_shared<const Operation>(std::move(unchecked));
    step.raises = step.is_guarded = false;
  }

  const Trace& trace_;
  std::map<VariableId, Range> ranges_;
};

}  // namespace

void drop_index_checks(Trace& trace) {
  IndexRanges ranges(trace);
  for_each_step(trace.steps, [&](Step& step) { ranges.visit(step); });
}

}  // namespace corewise::detail::function
