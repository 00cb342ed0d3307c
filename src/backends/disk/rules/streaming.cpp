// Whole items, tile by tile: the one mechanism behind every ufunc and gufunc.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/tiling.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::disk {
namespace {

void note_failures(const Task& task, const Box& box, const LinAlgError& error) {
  for (const Dims& index : error.indices) {
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      position = (position * task.loop_shape[axis]) + box.start[axis] + index[axis];
    }
    task.failures->push_back(position);
  }
}

}  // namespace

Array Task::compute(std::span<const Array> tiles, Options options) const {
  options.casting = Casting::unsafe;
  options.errors = failures != nullptr ? Errors::raise : Errors::nan;
  Arrays results(operation.operands() - inputs());
  execute(operation, std::vector<Input>(tiles.begin(), tiles.begin() + inputs()), options, results);
  return results[0];
}

Appetite::Appetite(const Request& request) {
  for (std::size_t i = 0; i < request.dtypes.size(); ++i) {
    const Layout& layout = request.geometry.layouts[i];
    const auto elements = static_cast<double>(element_count(layout.core_shape));
    const bool is_converted = layout.dtype != request.dtypes[i] || layout.dtype == float16;
    tiles += elements * static_cast<double>(itemsize(layout.dtype));
    workspace += elements * static_cast<double>(itemsize(request.dtypes[i])) *
                 (row_of(id_of(request)).workspace + (is_converted ? 2 : 0));
  }
}

void stream_items(const Task& task) {
  const Appetite& item = task.item;
  const bool has_reduced_form =
      is_one_of(task.computation().id, PrimitiveId::svd, PrimitiveId::qr) &&
      task.operands[task.inputs()].size() > task.operands[0].size();
  require_room(task.name(), item.total(),
               has_reduced_form ? "for one item, unless its factors are reduced" : "for one item");
  Arrays all = task.operands;
  if (task.mask.defined()) all.push_back(task.mask);
  // Each thread works on an item of its own, if there are that many.
  const auto threads = static_cast<double>(get_num_threads());
  const auto available = static_cast<double>(room());
  const Tiling tiling(task.loop_shape, all,
                      2 * threads * item.total() <= available
                          ? Tiling::Wishes{.room = available - (threads * item.workspace)}
                          : Tiling::Wishes{.room = available, .bytes_each = item.workspace});

  // An output is read only if a mask keeps some of it.
  Arrays read = all;
  if (!task.mask.defined()) read.resize(task.inputs());
  tiling.run(read, [&](const Box& box, const Arrays& tiles) {
    Options options{.where = task.mask.defined() ? tiles.back() : Array{}};
    Writes writes;
    for (std::size_t i = task.inputs(); i < task.operands.size(); ++i) {
      const Array view = box.cut(task.operands[i]);
      writes.push_back({view, task.mask.defined() ? tiles[i] : tile_for(view)});
      options.out.push_back(writes.back().tile);
    }
    try {
      task.compute(tiles, std::move(options));
    } catch (const LinAlgError& error) {
      note_failures(task, box, error);
    }
    return writes;
  });
}

}  // namespace corewise::detail::disk
