// Primitives that pass once along their core, which is therefore cut like an axis of the loop. The
// tiles of one item come in order, so each can carry its result to the next.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/disk/job.hpp"
#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/tiling.hpp"
#include "operation/families.hpp"

namespace corewise::detail::disk {
namespace {

/// The loop, and then the core of the first operand.
Dims space_of(const TiledCall& call) {
  return splice(call.operands[0].shape(), 0, call.loop.size(), call.loop);
}

/// With unit axes in place of a core that it lacks.
Array over(const Dims& space, const Array& x) {
  return with_unit_axes(x, 0, space.size() - x.shape().size());
}

Tiling tiling_of(const TiledCall& call, double bytes_each) {
  const Dims space = space_of(call);
  Arrays operands;
  for (const Array& x : call.operands) operands.push_back(over(space, x));
  require_room(call.name(), 2048, "for a few elements");
  // Half is left for the results of tiles that are short along the core.
  return {space,
          operands,
          {.room = static_cast<double>(room()) / 2,
           .bytes_each = bytes_each,
           .long_axes = space.size() - call.loop.size()}};
}

Arrays inputs_of(const TiledCall& call) {
  return {call.operands.begin(), call.operands.begin() + call.inputs()};
}

bool starts_core(const Box& box) { return box.start.back() == 0; }
bool ends_core(const TiledCall& call, const Box& box) {
  return box.start.back() + box.shape.back() == call.operands[0].shape(-1);
}

/// The loop's part of the box, for a tile whose inputs may all be broadcast.
Write result_of(const Box& box, const Array& out, const Array& tile) {
  const Array view = box.cut(out);
  return {view, broadcast_to(tile, view.shape())};
}

}  // namespace

/// Each tile gives partial results, and those are reduced in turn. So sums stay pairwise.
void stream_reduction(const TiledCall& call) {
  const Tiling tiling = tiling_of(call, 0);
  const std::size_t rank = call.loop.size();
  const Dims pieces = splice(tiling.grid(), 0, rank, {});
  const Array& out = call.operands.back();
  if (element_count(pieces) == 1) {
    tiling.run(inputs_of(call), [&](const Box& box, const Arrays& tiles) {
      return Writes{result_of(box, out, call.compute(tiles))};
    });
    return;
  }

  const DType dtype = working_dtype(call.dtype(call.inputs()));
  const Operation& ufunc = builtin(call.computation().ufunc);
  const Dims core_axes = splice(axis_range(tiling.grid().size()), 0, rank, {});
  const auto reduced = [&](const Array& x, const Dims& axes) {
    return execute(reduction_of(ufunc.name, ufunc, axes.size()), {x},
                   {.axes = {axes, {}}, .signature = {dtype, dtype}});
  };
  const Array partial = backend(out.device()).empty(splice(call.loop, 0, 0, pieces), dtype);
  in_part(0.99, [&] {
    tiling.run(inputs_of(call), [&](const Box& box, const Arrays& tiles) {
      const Dims place = splice(tiling.place_of(box), 0, rank, {});
      const Array tile = dtype == call.dtype(call.inputs())
                             ? call.compute(tiles)
                             : reduced(asarray(tiles[0], float16), core_axes);
      return Writes{result_of(box, partial[std::vector<Index>(place.begin(), place.end())], tile)};
    });
  });
  in_part(0.01, [&] {
    copyto(out, asarray(reduced(partial, axis_range(pieces.size())), call.dtype(call.inputs())),
           Casting::unsafe);
  });
}

void stream_scan(const TiledCall& call) {
  const DType dtype = working_dtype(call.dtype(0));
  const Operation& ufunc = builtin(call.computation().ufunc);
  Array carry;
  const auto scan = [&](const Box& box, const Arrays& tiles) {
    const Array own = asarray(asarray(tiles[0], call.dtype(0)), dtype);
    const Array running =
        execute(scan_of(ufunc.name, ufunc), {starts_core(box) ? own : concat({carry, own}, -1)},
                {.signature = {dtype, dtype}});
    carry = running[{ellipsis, Slice{-1}}].copy();
    const Array added = running[{ellipsis, Slice{starts_core(box) ? 0 : 1}}];
    return Writes{result_of(box, call.operands[1], asarray(added, call.dtype(1)))};
  };
  tiling_of(call, 3.0 * static_cast<double>(itemsize(dtype))).run(inputs_of(call), scan);
}

void stream_location(const TiledCall& call) {
  Array best;
  Array position;
  tiling_of(call, 0).run(inputs_of(call), [&](const Box& box, const Arrays& tiles) {
    const Array found = call.compute(tiles);
    const Array value = take_along_axis(tiles[0], found[{ellipsis, newaxis}]);
    if (starts_core(box)) {
      best = value;
      position = found;
    } else {
      const Array both = concat({best, value}, -1);
      const Array winner = call.compute({&both, 1});
      best = take_along_axis(both, winner[{ellipsis, newaxis}]);
      position = where(winner, found + box.start.back(), position);
    }
    return ends_core(call, box) ? Writes{result_of(box, call.operands[1], position)} : Writes{};
  });
}

bool count_up(const LargeItem& item) {
  const Pieces pieces(item[0].size(), std::min(room() / 2, ample_tile) / 8);
  const Namespace tiles = backend(corewise::disk::get_tile_device());
  run_steps(
      pieces.count(), true, [](std::int64_t) { return Arrays{}; },
      [&](std::int64_t i, const Arrays&) {
        return Writes{{item[0][pieces[i]], tiles.arange(pieces.start(i), pieces.start(i + 1))}};
      });
  return true;
}

bool find_true(const LargeItem& item) {
  const Pieces pieces(item[0].size(), std::min(room() / 2, ample_tile) / 9);
  std::int64_t found = 0;
  run_steps(
      pieces.count(), true, [&](std::int64_t i) { return Arrays{item[0][pieces[i]]}; },
      [&](std::int64_t i, const Arrays& tiles) {
        const Array positions = flatnonzero(tiles[0]) += pieces.start(i);
        const Array view = item[1][Slice{found, found + positions.size()}];
        found += view.size();
        return Writes{{view, positions[Slice{0, view.size()}]}};
      });
  return true;
}

}  // namespace corewise::detail::disk
