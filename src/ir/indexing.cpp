// The primitives that look up elements, in which each lane goes to a place of its own.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "core/shape.hpp"
#include "ir/cores.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::ir {
namespace {

/// Up to so many elements, selecting among them all is faster, and lets them stay in registers.
constexpr std::int64_t most_selected = 4;

/// Gets a window on one element, and the lanes whose indices name that element.
using Visitor = std::function<void(const Window& element, Value chosen)>;

Value whole(std::int64_t value) { return from_bits(int64, value); }

/// Visits every element from `axis` on.
void visit_all(Window core, std::span<const Window> indices, std::size_t axis, Value chosen,
               const Visitor& visit) {
  if (axis == core.shape.size()) {
    visit(core, chosen);
    return;
  }
  const Value wanted = indices[axis].read(indices[axis].start).re;
  for (std::int64_t i = 0; i < core.shape[axis]; ++i) {
    const Value named = (wanted == whole(i)) | (wanted == whole(i - core.shape[axis]));
    visit_all(core, indices, axis + 1, chosen & named, visit);
    core.start = core.start + core.strides[axis];
  }
}

/// Visits the one element that each lane names. Where an index is out of range, it goes to another
/// that is safe to touch.
void visit_named(Window core, std::span<const Window> indices, const Visitor& visit) {
  Value are_valid = number(bool_, 1);
  core.displacement = whole(0);
  for (std::size_t axis = 0; axis < core.shape.size(); ++axis) {
    const Value size = whole(core.shape[axis]);
    const Value given = indices[axis].read(indices[axis].start).re;
    const Value position = select(given < whole(0), given + size, given);
    const Value is_valid = (whole(0) <= position) & (position < size);
    are_valid = are_valid & is_valid;
    core.displacement =
        core.displacement + (select(is_valid, position, whole(0)) * whole(core.strides[axis]));
  }
  visit(core, are_valid);
}

}  // namespace

Value add_indexing(const Computation& computation, std::span<const Window> operands) {
  const bool gathers = computation.id == PrimitiveId::gather;
  const Window& core = gathers ? operands.front() : operands.back();
  const Window& plain = operands[operands.size() - (gathers ? 1 : 2)];
  const bool has_value = operands.size() == core.shape.size() + 2;
  Value found = number(bool_, 0);
  std::optional<Number> gathered;
  const auto visit = [&](const Window& element, Value chosen) {
    found = found | chosen;
    const Number old = element.read(element.start);
    if (gathers) {
      gathered = gathered ? select(chosen, old, *gathered) : old;
      return;
    }
    Number value = has_value ? plain.read(plain.start) : apply_ufunc(computation.ufunc, {old});
    if (has_value && computation.ufunc != UfuncId::none) {
      value = apply_ufunc(computation.ufunc, {convert(old, value.dtype()), value});
    }
    Window target = element;
    target.mask = element.mask.defined() ? element.mask & chosen : chosen;
    target.write(target.start, value);
  };
  const auto indices = operands.subspan(gathers ? 1 : 0);
  if (element_count(core.shape) > most_selected) {
    visit_named(core, indices, visit);
  } else if (element_count(core.shape) != 0) {
    visit_all(core, indices, 0, number(bool_, 1), visit);
  }
  if (gathers) plain.write(plain.start, gathered.value_or(Number{found}));
  return !found;
}

/// Bisection in which the length that is left does not depend on the lane.
void add_search(const Window& sorted, const Window& wanted, const Window& out, bool from_right) {
  const Number x = wanted.read(wanted.start);
  Value low = whole(0);
  const auto advance = [&](std::int64_t step) {
    Window probe = sorted;
    probe.displacement = (low + whole(step - 1)) * whole(sorted.strides[0]);
    const Number element = probe.read(probe.start);
    const Value is_before = from_right ? !sorts_before(x, element) : sorts_before(element, x);
    low = select(is_before, low + whole(step), low);
  };
  for (std::int64_t left = sorted.shape[0]; left > 1; left -= left / 2) advance(left / 2);
  if (sorted.shape[0] > 0) advance(1);
  out.write(out.start, {low});
}

}  // namespace corewise::detail::ir
