#include "ir/cores.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "ir/simplify.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::ir {
namespace {

using Indices = std::vector<Index>;

/// Sorting takes the square of this in steps.
constexpr std::int64_t longest_sorted = 32;

Index place_of(const Window& vector, Index i) { return offset(vector.start, vector.strides[0], i); }

/// A copy of the elements, as a vector.
Window flattened(const Window& core, DType dtype) {
  Window flat = new_window(dtype, core.shape);
  copy(core, flat);
  flat.shape = element_count(core.shape);
  flat.strides = parts_of(dtype);
  return flat;
}

void add_map(UfuncId function, std::span<const Window> operands) {
  std::vector<Number> arguments;
  for (const Window& input : operands.first(operands.size() - 1)) {
    arguments.push_back(input.read(input.start));
  }
  operands.back().write(operands.back().start, apply_ufunc(function, arguments));
}

/// Pairwise: the upper half is folded onto the lower until one element is left.
void add_reduction(UfuncId function, const Window& in, const Window& out) {
  const Window terms = flattened(in, working_dtype(in.computed));
  for (std::int64_t live = terms.shape[0]; live > 1; live -= live / 2) {
    loop(0, live / 2, [&](Index i) {
      const Number upper = terms.read(place_of(terms, i + (live - (live / 2))));
      terms.write(place_of(terms, i),
                  apply_ufunc(function, {terms.read(place_of(terms, i)), upper}));
    });
  }
  out.write(out.start, terms.read(0));
}

void add_scan(UfuncId function, const Window& in, const Window& out) {
  const Window running = flattened(in, working_dtype(in.computed));
  loop(1, running.shape[0], [&](Index i) {
    const Number before = running.read(place_of(running, i - 1));
    running.write(place_of(running, i),
                  apply_ufunc(function, {before, running.read(place_of(running, i))}));
  });
  copy(running, out);
}

/// Whether a is below b, or b alone is NaN.
Value sorts_before(UfuncId below, Number a, Number b, bool nan_first) {
  const Value a_is_nan = apply_ufunc(UfuncId::isnan, {a}).re;
  const Value b_is_nan = apply_ufunc(UfuncId::isnan, {b}).re;
  return apply_ufunc(below, {a, b}).re | (nan_first ? a_is_nan & !b_is_nan : b_is_nan & !a_is_nan);
}

void add_location(UfuncId function, const Window& in, const Window& out) {
  const Window best = new_window(in.computed, {});
  const Window position = new_window(int64, {});
  best.write(0, in.read(in.start));
  position.write(0, {number(int64, 0)});
  loop(1, in.shape[0], [&](Index i) {
    const Number next = in.read(place_of(in, i));
    const Value wins = is_more_extreme(function, next, best.read(0));
    best.write(0, select(wins, next, best.read(0)));
    position.write(0, select(wins, Number{count(i, int64)}, position.read(0)));
  });
  out.write(out.start, position.read(0));
}

/// Insertion by exchanges of neighbours, which is stable and the same steps for every lane.
void add_sort(const Window& in, const Window& out, bool gives_positions) {
  const Window values = flattened(in, in.computed);
  const Window positions = new_window(int64, values.shape);
  loop(0, values.shape[0], [&](Index i) {
    positions.write(i, {count(i, int64)});
    loop(0, i, [&](Index moved) {
      const Index j = i - moved;
      const Value exchanged =
          sorts_before(UfuncId::less, values.read(j), values.read(j - 1), false);
      for (const Window& vector : {values, positions}) {
        const Number lower = vector.read(j - 1);
        const Number upper = vector.read(j);
        vector.write(j - 1, select(exchanged, upper, lower));
        vector.write(j, select(exchanged, lower, upper));
      }
    });
  });
  copy(gives_positions ? positions : values, out);
}

/// Lanes cannot address a local each in its own way. So this calls `visit(place, chosen)` on every
/// element from `axis` on, and `chosen` holds in the lanes whose indices name it.
void visit_indexed(const Window& core, std::span<const Window> indices, std::size_t axis,
                   Index place, Value chosen, const std::function<void(Index, Value)>& visit) {
  if (axis == core.shape.size()) {
    visit(place, chosen);
    return;
  }
  const Value wanted = indices[axis].read(indices[axis].start).re;
  loop(0, core.shape[axis], [&](Index i) {
    const Value named =
        (wanted == count(i, int64)) | (wanted == count(i - core.shape[axis], int64));
    visit_indexed(core, indices, axis + 1, offset(place, core.strides[axis], i), chosen & named,
                  visit);
  });
}

/// Returns whether an index was out of range.
Value add_indexing(const Computation& computation, std::span<const Window> operands) {
  const bool gathers = computation.id == PrimitiveId::gather;
  const Window& core = gathers ? operands.front() : operands.back();
  const Window& plain = operands[operands.size() - (gathers ? 1 : 2)];
  const bool has_value = operands.size() == core.shape.size() + 2;
  const Window found = new_window(bool_, {});
  const Window element = new_window(core.computed, {});
  found.write(0, {number(bool_, 0)});
  element.write(0, found.read(0));
  const auto visit = [&](Index place, Value chosen) {
    found.write(0, {found.read(0).re | chosen});
    const Number old = core.read(place);
    if (gathers) {
      element.write(0, select(chosen, old, element.read(0)));
      return;
    }
    Number value = has_value ? plain.read(plain.start) : apply_ufunc(computation.ufunc, {old});
    if (has_value && computation.ufunc != UfuncId::none) {
      value = apply_ufunc(computation.ufunc, {convert(old, value.dtype()), value});
    }
    core.write(place, select(chosen, convert(value, old.dtype()), old));
  };
  visit_indexed(core, operands.subspan(gathers ? 1 : 0), 0, core.start, number(bool_, 1), visit);
  if (gathers) plain.write(plain.start, element.read(0));
  return !found.read(0).re;
}

}  // namespace

Value is_more_extreme(UfuncId function, Number a, Number b) {
  return sorts_before(function == UfuncId::maximum ? UfuncId::greater : UfuncId::less, a, b, true);
}

Number Window::read(Index at) const {
  if (local == none) return convert(number, computed);
  const auto part = [&](Index place) {
    return cast(bitcast(ir::read(local, place), storage_dtype(stored)), real_dtype(stored));
  };
  return convert({part(at), is_complex(stored) ? part(at + 1) : Value{}}, computed);
}

void Window::write(Index at, Number value) const {
  const DType held = Builder::current().program().locals[local].dtype;
  const auto put = [&](Index place, Value part) {
    const Value bits = bitcast(cast(part, storage_dtype(stored)), held);
    ir::write(local, place, mask.defined() ? select(mask, bits, ir::read(local, place)) : bits);
  };
  value = convert(convert(value, computed), stored);
  put(at, value.re);
  if (is_complex(stored)) put(at + 1, value.im);
}

Window new_window(DType dtype, const Dims& shape) {
  Dims strides = row_major_strides(shape, uint8);
  for (std::int64_t& stride : strides) stride *= parts_of(dtype);
  return {.local = new_local(storage_dtype(dtype), element_count(shape) * parts_of(dtype)),
          .stored = dtype,
          .computed = dtype,
          .shape = shape,
          .strides = strides};
}

void for_each_element(std::span<const std::int64_t> shape, std::span<const Dims> strides,
                      const Indices& starts, const std::function<void(const Indices&)>& body) {
  if (shape.empty()) {
    body(starts);
    return;
  }
  loop(0, shape[0], [&](Index i) {
    Indices places = starts;
    for (std::size_t k = 0; k < places.size(); ++k) {
      places[k] = offset(starts[k], strides[k][strides[k].size() - shape.size()], i);
    }
    for_each_element(shape.subspan(1), strides, places, body);
  });
}

void copy(const Window& from, const Window& to) {
  Dims shape = to.shape;
  std::array strides{from.strides, to.strides};
  if (element_count(shape) == 0) return;
  collapse(shape, strides);
  const auto move = [&](const Indices& at) { to.write(at[1], from.read(at[0])); };
  if (shape.empty() || !Builder::current().can_spread()) {
    for_each_element(shape, strides, {from.start, to.start}, move);
    return;
  }
  // Neighbouring threads take neighbouring elements, so the last axis goes outermost.
  const std::size_t last = shape.size() - 1;
  const std::array outer{splice(strides[0], last, 1, {}), splice(strides[1], last, 1, {})};
  spread(0, shape[last], [&](Index i) {
    const Indices starts{offset(from.start, strides[0][last], i),
                         offset(to.start, strides[1][last], i)};
    for_each_element(std::span(shape).first(last), outer, starts, move);
  });
}

bool has_primitive(const Computation& computation, std::span<const DType> dtypes,
                   const Dims& shape) {
  const PrimitiveId id = computation.id;
  if (is_one_of(id, PrimitiveId::map, PrimitiveId::copy, PrimitiveId::reduce, PrimitiveId::scan,
                PrimitiveId::locate, PrimitiveId::gather, PrimitiveId::scatter)) {
    return true;
  }
  if (id == PrimitiveId::sort || id == PrimitiveId::argsort)
    return !is_complex(dtypes[0]) && shape[0] <= longest_sorted;
  return has_routine(id) && is_inexact(dtypes[0]) && dtypes[0] != float16 &&
         element_count(shape) != 0;
}

Value add_primitive(const Computation& computation, std::span<const Window> operands,
                    std::size_t inputs) {
  const PrimitiveId id = computation.id;
  if (id == PrimitiveId::gather || id == PrimitiveId::scatter)
    return add_indexing(computation, operands);
  if (has_routine(id)) return add_routine(computation, operands, inputs);
  if (id == PrimitiveId::map || id == PrimitiveId::copy) add_map(computation.ufunc, operands);
  if (id == PrimitiveId::reduce) add_reduction(computation.ufunc, operands[0], operands[1]);
  if (id == PrimitiveId::scan) add_scan(computation.ufunc, operands[0], operands[1]);
  if (id == PrimitiveId::locate) add_location(computation.ufunc, operands[0], operands[1]);
  if (is_one_of(id, PrimitiveId::sort, PrimitiveId::argsort))
    add_sort(operands[0], operands[1], id == PrimitiveId::argsort);
  return number(bool_, 0);
}

Value add_program(const Program& program, std::span<const Window> operands) {
  std::vector<Window> own;
  std::vector<Id> externals;
  for (const Window& operand : operands) {
    externals.push_back(own.emplace_back(new_window(operand.computed, operand.shape)).local);
  }
  const Window status = new_window(uint8, {});
  status.write(0, {number(uint8, 0)});
  if (program.can_fail) externals.push_back(status.local);
  for (Id i = 0; i < program.inputs; ++i) copy(operands[i], own[i]);
  call(program, externals);
  for (Id i = program.inputs; i < program.operands; ++i) copy(own[i], operands[i]);
  return status.read(0).re;
}

}  // namespace corewise::detail::ir
