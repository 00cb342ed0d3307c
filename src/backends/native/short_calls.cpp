#include <algorithm>
#include <array>
#include <atomic>
#include <corewise/detail/short_calls.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "backends/native/elementwise/grids.hpp"
#include "backends/native/elementwise/map_loops.hpp"
#include "backends/native/runtime/transfer.hpp"
#include "core/counters.hpp"
#include "core/shape.hpp"

namespace corewise::detail {
namespace {

constexpr std::size_t most_axes = 4;
constexpr std::array<std::int64_t, most_axes> no_strides{};

std::byte* start_of(const HostView& x) { return static_cast<std::byte*>(x.first); }

const std::int64_t* strides_of(const HostView& x) {
  return x.shape.empty() ? no_strides.data() : x.strides.data();
}

bool is_dense(const HostView& x) {
  std::int64_t step = itemsize(x.dtype);
  for (std::size_t axis = x.shape.size(); axis-- > 0; step *= x.shape[axis]) {
    if (x.shape[axis] != 1 && x.strides[axis] != step) return false;
  }
  return true;
}

std::array<const std::byte*, 2> bounds_of(const HostView& x) {
  std::array<const std::byte*, 2> bounds{start_of(x), start_of(x) + itemsize(x.dtype)};
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis)
    bounds[x.strides[axis] > 0 ? 1 : 0] += (x.shape[axis] - 1) * x.strides[axis];
  return bounds;
}

/// Whether writing `out` could change an element of `x` before that is read.
bool may_spoil(const HostView& out, const HostView& x) {
  if (x.first == out.first && x.dtype == out.dtype && std::ranges::equal(x.strides, out.strides))
    return false;
  const auto a = bounds_of(out);
  const auto b = bounds_of(x);
  return std::less{}(a[0], b[1]) && std::less{}(b[0], a[1]);
}

bool can_write(const HostView& out, std::span<const HostView> inputs) {
  const std::int64_t count = element_count(out.shape);
  if (!out.writeable || out.shape.size() > most_axes || count == 0 || count > longest_short_call)
    return false;
  for (std::size_t axis = 0; axis < out.shape.size(); ++axis) {
    if (out.strides[axis] == 0 && out.shape[axis] > 1) return false;
  }
  return std::ranges::none_of(inputs, [&](const HostView& x) { return may_spoil(out, x); });
}

/// Rows that are too short are better served by the engine, which turns them.
bool has_long_rows(const HostView& x) {
  return x.shape.size() <= 1 || x.shape.back() >= 4 || element_count(x.shape) <= 64;
}

bool launched() {
  totals.launches.fetch_add(1, std::memory_order_relaxed);
  return true;
}

bool run_on_grids(native::GridFunction compute, const HostView& a, const HostView& b,
                  const HostView& out) {
  const std::array data{start_of(a), start_of(b), start_of(out)};
  if (is_dense(a) && is_dense(b) && is_dense(out)) {
    const auto step = [](const HostView& x) { return x.shape.empty() ? 0 : itemsize(x.dtype); };
    compute(
        {.data = data, .steps = {step(a), step(b), step(out)}, .length = element_count(out.shape)});
    return launched();
  }
  if (!has_long_rows(out)) return false;
  native::for_each_grid(out.shape, data, {strides_of(a), strides_of(b), strides_of(out)}, compute);
  return launched();
}

/// A map wants contiguous operands, so any other input is first copied to the stack.
bool run_map(UfuncId ufunc, std::span<const HostView> inputs, const HostView& out) {
  constexpr std::int64_t room = 4096;
  const std::int64_t count = element_count(out.shape);
  const DType dtype = inputs[0].dtype;
  alignas(native::cache_line) std::array<std::array<std::byte, room>, 2> buffers;
  std::array<Items, 3> operands;
  for (std::size_t i = 0; const HostView& x : inputs) {
    operands[i].data = start_of(x);
    if (count != 1 && (x.shape.empty() || !is_dense(x))) {
      if (x.shape.size() > 1 || count * itemsize(dtype) > room) return false;
      operands[i].data = buffers[i].data();
      native::Transfer(dtype, dtype)(start_of(x), *strides_of(x), operands[i].data, itemsize(dtype),
                                     count);
    }
    ++i;
  }
  const native::Map map = native::find_map(ufunc, {dtype, inputs.back().dtype, out.dtype});
  constexpr double longest_time = 2e4;
  if (map.run == nullptr || !is_dense(out) || map.cost * static_cast<double>(count) > longest_time)
    return false;
  operands[inputs.size()].data = start_of(out);
  map.run({.operands = operands.data(), .operand_count = inputs.size() + 1, .count = count});
  return launched();
}

}  // namespace

ShortUfunc::ShortUfunc(std::string_view name) {
  const auto* const row = std::ranges::find(ufunc_rows, name, &UfuncRow::name);
  if (row != ufunc_rows.end() && !row->summary.empty()) id_ = static_cast<std::uint8_t>(row->id);
}

std::optional<DType> ShortUfunc::result_for(DType dtype) const {
  const UfuncRow& row = ufunc_rows[id_];
  if (id_ == 0 || dtype == float16 || std::ranges::count(row.kinds, kind(dtype)) == 0)
    return std::nullopt;
  return dtype_for(row.pattern.back(), dtype);
}

bool ShortUfunc::operator()(std::span<const HostView> inputs, const HostView& out) const {
  if (!can_write(out, inputs)) return false;
  const auto ufunc = static_cast<UfuncId>(id_);
  const native::GridFunction compute = native::instruction_set().arithmetic(ufunc, inputs[0].dtype);
  return compute != nullptr ? run_on_grids(compute, inputs[0], inputs[1], out)
                            : run_map(ufunc, inputs, out);
}

bool short_copy(const HostView& from, const HostView& to) {
  if (!can_write(to, {&from, 1})) return false;
  const native::Transfer transfer(from.dtype, to.dtype);
  if (is_dense(from) && is_dense(to)) {
    transfer(start_of(from), from.shape.empty() ? 0 : itemsize(from.dtype), start_of(to),
             itemsize(to.dtype), element_count(to.shape));
  } else if (has_long_rows(to)) {
    transfer(start_of(from), strides_of(from), start_of(to), to.strides.data(), to.shape.data(),
             to.shape.size());
  } else {
    return false;
  }
  return launched();
}

bool short_dot(const HostView& a, const HostView& b, void* result) {
  const std::int64_t n = a.shape[0];
  if (n == 0 || n > longest_short_call || !is_inexact(a.dtype) || a.dtype == float16) return false;
  using Pair = std::array<std::int64_t, 2>;
  const std::array<Pair, 3> shapes{{{1, n}, {n, 1}, {1, 1}}};
  const std::array<Pair, 3> strides{{{0, a.strides[0]}, {b.strides[0], 0}, {0, 0}}};
  const auto matrix = [&](std::size_t i, void* first) -> Items {
    return {static_cast<std::byte*>(first), 0, a.dtype, 2, shapes[i].data(), strides[i].data()};
  };
  const std::array operands{matrix(0, a.first), matrix(1, b.first), matrix(2, result)};
  native::instruction_set().dot_product(a.dtype)(
      {.operands = operands.data(), .operand_count = 3, .count = 1, .extent = 1});
  return launched();
}

}  // namespace corewise::detail
