// The primitives that pass along a core, combining its elements.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/dtypes.hpp"
#include "core/shape.hpp"
#include "ir/cores.hpp"

namespace corewise::detail::ir {
namespace {

/// A longer reduction goes a block at a time, so that it never holds all its terms.
constexpr std::int64_t longest_held = 32;
constexpr std::int64_t block_length = 16;

/// Pairwise: the upper half is folded onto the lower until one element is left.
Number folded(UfuncId function, const Window& terms, std::int64_t count) {
  const auto at = [&](Index i) { return offset(0, parts_of(terms.stored), i); };
  for (std::int64_t live = count; live > 1; live -= live / 2) {
    loop(0, live / 2, [&](Index i) {
      const Number upper = terms.read(at(i + (live - (live / 2))));
      terms.write(at(i), apply_ufunc(function, {terms.read(at(i)), upper}));
    });
  }
  return terms.read(0);
}

/// Of `term(i)` for each i below `count`.
Number reduced(UfuncId function, DType dtype, std::int64_t count,
               const std::function<Number(Index)>& term) {
  const auto at = [&](Index i) { return offset(0, parts_of(dtype), i); };
  const auto block = [&](Index first, std::int64_t length) {
    const Window terms = new_window(dtype, length);
    loop(0, length, [&](Index i) { terms.write(at(i), term(first + i)); });
    return folded(function, terms, length);
  };
  if (count <= longest_held) return block(0, count);
  const std::int64_t whole_blocks = count / block_length;
  const Window totals = new_window(dtype, ceil_div(count, block_length));
  loop(0, whole_blocks,
       [&](Index i) { totals.write(at(i), block(offset(0, block_length, i), block_length)); });
  if (const std::int64_t rest = count % block_length; rest != 0)
    totals.write(at(whole_blocks), block(count - rest, rest));
  return reduced(function, dtype, totals.shape[0], [&](Index i) { return totals.read(at(i)); });
}

}  // namespace

void add_reduction(UfuncId function, std::span<const Window> inputs, const Window& out,
                   const std::function<Number(std::span<const Window>)>& term) {
  const DType dtype = working_dtype(out.computed);
  Dims shape = inputs[0].shape;
  std::vector<Dims> strides;
  std::vector<Index> starts;
  for (const Window& input : inputs) {
    strides.push_back(input.local != none ? input.strides : Dims::filled(shape.size(), 0));
    starts.push_back(input.start);
  }
  const auto term_at = [&](const std::vector<Index>& places) {
    std::vector<Window> elements(inputs.begin(), inputs.end());
    for (std::size_t k = 0; k < elements.size(); ++k) {
      elements[k].start = places[k];
      elements[k].shape = elements[k].strides = {};
    }
    return convert(term(elements), dtype);
  };

  if (element_count(shape) <= longest_held) {
    const Window terms = new_window(dtype, shape);
    strides.push_back(terms.strides);
    starts.emplace_back();
    collapse(shape, strides);
    for_each_element(shape, strides, starts, [&](const std::vector<Index>& places) {
      terms.write(places.back(), term_at(places));
    });
    out.write(out.start, folded(function, terms, element_count(shape)));
    return;
  }
  collapse(shape, strides);
  const auto from_axis = [&](const auto& self, std::size_t axis,
                             const std::vector<Index>& places) -> Number {
    if (axis == shape.size()) return term_at(places);
    return reduced(function, dtype, shape[axis], [&](Index i) {
      std::vector<Index> moved = places;
      for (std::size_t k = 0; k < moved.size(); ++k)
        moved[k] = offset(places[k], strides[k][axis], i);
      return self(self, axis + 1, moved);
    });
  };
  out.write(out.start, from_axis(from_axis, 0, starts));
}

void add_scan(UfuncId function, const Window& in, const Window& out) {
  if (in.shape[0] == 0) return;
  const Window running = new_window(working_dtype(in.computed), {});
  running.write(0, in.read(in.start));
  out.write(out.start, running.read(0));
  loop(1, in.shape[0], [&](Index i) {
    const Number next = convert(in.read(in.place(i)), running.computed);
    running.write(0, apply_ufunc(function, {running.read(0), next}));
    out.write(out.place(i), running.read(0));
  });
}

void add_location(UfuncId function, const Window& in, const Window& out) {
  const Window best = new_window(in.computed, {});
  const Window position = new_window(int64, {});
  best.write(0, in.read(in.start));
  position.write(0, {number(int64, 0)});
  loop(1, in.shape[0], [&](Index i) {
    const Number next = in.read(in.place(i));
    const Value wins = is_more_extreme(function, next, best.read(0));
    best.write(0, select(wins, next, best.read(0)));
    position.write(0, select(wins, Number{count(i, int64)}, position.read(0)));
  });
  out.write(out.start, position.read(0));
}

}  // namespace corewise::detail::ir
