#include "ir/cores.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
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

/// Whether a is below b, or b alone is NaN.
Value is_before(UfuncId below, Number a, Number b, bool nan_first) {
  const Value a_is_nan = apply_ufunc(UfuncId::isnan, {a}).re;
  const Value b_is_nan = apply_ufunc(UfuncId::isnan, {b}).re;
  return apply_ufunc(below, {a, b}).re | (nan_first ? a_is_nan & !b_is_nan : b_is_nan & !a_is_nan);
}

/// Insertion by exchanges of neighbours, which is stable and the same steps for every lane.
void add_sort(const Window& in, const Window& out, bool gives_positions) {
  const Window values = flattened(in, in.computed);
  const Window positions = new_window(int64, values.shape);
  loop(0, values.shape[0], [&](Index i) {
    positions.write(i, {count(i, int64)});
    loop(0, i, [&](Index moved) {
      const Index j = i - moved;
      const Value exchanged = sorts_before(values.read(j), values.read(j - 1));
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

/// The window as an operand of a program, if that needs no copy.
std::optional<Alias> alias_of(const Window& window, const Local& operand) {
  if (window.local == none || window.mask.defined() || window.stored != window.computed ||
      Builder::current().program().locals[window.local].dtype != operand.dtype) {
    return std::nullopt;
  }
  Dims shape = window.shape;
  std::array strides{window.strides};
  collapse(shape, strides);
  if (shape.size() != 1 || (is_complex(window.stored) && strides[0][0] != 2)) return std::nullopt;
  return Alias{window.local, window.start, strides[0][0] / parts_of(window.stored)};
}

}  // namespace

Value is_more_extreme(UfuncId function, Number a, Number b) {
  return is_before(function == UfuncId::maximum ? UfuncId::greater : UfuncId::less, a, b, true);
}

Value sorts_before(Number a, Number b) { return is_before(UfuncId::less, a, b, false); }

Number Window::read(Index at) const {
  if (local == none) return convert(number, computed);
  const auto part = [&](Index place) {
    return cast(bitcast(ir::read(local, place, displacement), storage_dtype(stored)),
                real_dtype(stored));
  };
  return convert({part(at), is_complex(stored) ? part(at + 1) : Value{}}, computed);
}

void Window::write(Index at, Number value) const {
  const DType held = Builder::current().program().locals[local].dtype;
  const auto put = [&](Index place, Value part) {
    const Value bits = bitcast(cast(part, storage_dtype(stored)), held);
    const Value kept =
        mask.defined() ? select(mask, bits, ir::read(local, place, displacement)) : bits;
    ir::write(local, place, kept, displacement);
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
  if (id == PrimitiveId::fft) return has_fourier_transform(shape[0]);
  if (id == PrimitiveId::search) return !is_complex(dtypes[0]);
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
  if (id == PrimitiveId::matmul && !Builder::current().program().is_cooperative) {
    add_product(
        operands[0], operands[1], computation.variant.conjugate,
        [&c = operands[2]](Index i, Index j, Number entry) { c.write(c.place(i, j), entry); });
    return number(bool_, 0);
  }
  if (has_routine(id)) return add_routine(computation, operands, operands.subspan(inputs));
  if (id == PrimitiveId::map || id == PrimitiveId::copy) add_map(computation.ufunc, operands);
  if (id == PrimitiveId::reduce) {
    add_reduction(
        computation.ufunc, operands.first(1), operands[1],
        [](std::span<const Window> element) { return element[0].read(element[0].start); });
  }
  if (id == PrimitiveId::search)
    add_search(operands[0], operands[1], operands[2], computation.variant.upper);
  if (id == PrimitiveId::fft) add_fourier_transform(computation.variant, operands[0], operands[1]);
  if (id == PrimitiveId::scan) add_scan(computation.ufunc, operands[0], operands[1]);
  if (id == PrimitiveId::locate) add_location(computation.ufunc, operands[0], operands[1]);
  if (is_one_of(id, PrimitiveId::sort, PrimitiveId::argsort))
    add_sort(operands[0], operands[1], id == PrimitiveId::argsort);
  return number(bool_, 0);
}

Value add_program(const Program& program, std::span<const Window> operands) {
  std::vector<Alias> externals;
  std::vector<std::pair<Window, Window>> deliveries;
  for (Id i = 0; const Window& operand : operands) {
    // The program would not know that writing one operand changes another.
    const bool is_input = i < program.inputs;
    const auto rivals = is_input ? operands.subspan(program.inputs) : operands;
    const bool is_apart =
        std::ranges::count(rivals, operand.local, &Window::local) == (is_input ? 0 : 1);
    if (const std::optional<Alias> alias = alias_of(operand, program.locals[i++]);
        alias && is_apart) {
      externals.push_back(*alias);
      continue;
    }
    const Window own = new_window(operand.computed, operand.shape);
    externals.push_back({own.local});
    if (is_input) copy(operand, own);
    if (!is_input) deliveries.emplace_back(own, operand);
  }
  const Window status = new_window(uint8, {});
  status.write(0, {number(uint8, 0)});
  if (program.can_fail) externals.push_back({status.local});
  call(program, externals);
  for (const auto& [own, operand] : deliveries) copy(own, operand);
  return status.read(0).re;
}

}  // namespace corewise::detail::ir
