// Gather and scatter. Each tile of indices becomes a list of offsets, which is served in the order
// of the file, by one access for each stretch of near neighbours.

#include <algorithm>
#include <cstring>

#include "disk/block.hpp"
#include "disk/job.hpp"
#include "disk/rules.hpp"
#include "disk/settings.hpp"
#include "disk/tiling.hpp"
#include "operation/families.hpp"

namespace corewise::detail::disk {
namespace {

/// For its offsets, their order and the workspace of sorting them.
constexpr double bytes_for_each_index = 96;
constexpr std::int64_t widest_gap = 4096;
constexpr std::int64_t longest_stretch = 256 << 10;

Array on_host(const Array& x, const Dims& shape) {
  return broadcast_to(x.to_device("native"), shape).reshape(-1);
}

/// In bytes from the first element of `indexed`, as a vector in host memory. Undefined if an index
/// is out of range. Of the box, only the positions in `wanted` count, if that is defined.
Array offsets_in(const Array& indexed, const Box& box, std::span<const Array> indices,
                 const Array& wanted) {
  const Namespace host = backend("native");
  const Array loop = host.zeros(box.shape, int64);
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    if (indexed.shape()[axis] == 1) continue;
    const Array positions = host.arange(box.start[axis], box.start[axis] + box.shape[axis]);
    loop += with_unit_axes(positions * indexed.strides()[axis], 0, box.shape.size() - axis - 1);
  }
  const auto kept = [&](const Array& x) {
    return wanted.defined() ? take(on_host(x, box.shape), wanted) : on_host(x, box.shape);
  };
  Array offsets = kept(loop).copy();
  for (std::size_t axis = box.shape.size(); const Array& given : indices) {
    const std::int64_t size = indexed.shape()[axis];
    const Array index = asarray(kept(given), int64);
    if (any((index < -size) | (index >= size))) return {};
    offsets += where(index < 0, index + size, index) *= indexed.strides()[axis++];
  }
  return offsets;
}

/// Copies the elements at these offsets to or from `values`. Of equal ones the first is written.
void move_elements(const Array& indexed, const Array& offsets, const Array& values, bool writing) {
  const std::span at(offsets.data<const std::int64_t>(), offsets.size());
  const std::int64_t size = itemsize(indexed.dtype());
  std::byte* const listed = address_of(values.state()).host();
  for (std::size_t first = 0, last = 0; first < at.size(); first = ++last, LongCall::poll()) {
    while (last + 1 < at.size() && at[last + 1] >= at[last] &&
           at[last + 1] - at[last] <= widest_gap && at[last + 1] - at[first] <= longest_stretch) {
      ++last;
    }
    const Array view = view_of(indexed, ((at[last] - at[first]) / size) + 1, size, at[first]);
    const Array stretch = backend("native").empty(view.shape(), view.dtype());
    transfer(view, stretch, false);
    for (std::size_t i = last + 1; i-- > first;) {
      std::byte* const element = address_of(stretch.state()).host() + (at[i] - at[first]);
      std::memcpy(writing ? element : listed + (i * size), writing ? listed + (i * size) : element,
                  size);
    }
    if (writing) transfer(view, stretch, true);
  }
}

Array read_elements(const Array& indexed, const Array& offsets) {
  const Array values = backend("native").empty(offsets.shape(), indexed.dtype());
  move_elements(indexed, offsets, values, false);
  return values;
}

/// Whether they ascend in long stretches already, as those of whole rows do.
bool are_orderly(const Array& offsets) {
  return count_nonzero(offsets[Slice{1}] < offsets[Slice{0, -1}]).item<std::int64_t>() <=
         offsets.size() / 128;
}

Tiling tiling_for(const Task& task, const Arrays& operands) {
  require_room(task.name(), 2 * bytes_for_each_index, "for one index");
  return {task.loop_shape,
          operands,
          {.room = static_cast<double>(room()), .bytes_each = bytes_for_each_index}};
}

}  // namespace

void gather_elements(const Task& task) {
  const Array& source = task.operands[0];
  const Arrays indices(task.operands.begin() + 1, task.operands.end() - 1);
  tiling_for(task, {task.operands.begin() + 1, task.operands.end()})
      .run(indices, [&](const Box& box, const Arrays& tiles) {
        const Array offsets = offsets_in(source, box, tiles, {});
        if (!offsets.defined()) {
          task.failures->push_back(0);
          return Writes{};
        }
        Array values;
        if (are_orderly(offsets)) {
          values = read_elements(source, offsets);
        } else {
          const Array order = argsort(offsets);
          values = backend("native").empty(order.shape(), source.dtype());
          set_item(values, std::array{Selector(order)},
                   read_elements(source, take(offsets, order)));
        }
        return Writes{{box.cut(task.operands.back()), values.reshape(box.shape)}};
      });
}

/// The elements are fetched into a vector, changed there, and put back.
void scatter_elements(const Task& task) {
  const Array& target = task.operands.back();
  const std::size_t rank = target.shape().size() - task.loop_shape.size();
  const std::string_view function = task.primitive().function;
  const Operation& scatter =
      scatter_of("scatter", 1, function.empty() ? nullptr : &builtin(function));
  Arrays read(task.operands.begin(), task.operands.end() - 1);
  if (task.mask.defined()) read.push_back(task.mask);
  tiling_for(task, read).run(read, [&](const Box& box, const Arrays& tiles) {
    const Array wanted =
        task.mask.defined() ? flatnonzero(on_host(tiles.back(), box.shape)) : Array{};
    const Array offsets = offsets_in(target, box, std::span(tiles).first(rank), wanted);
    if (!offsets.defined()) {
      task.failures->push_back(0);
      return Writes{};
    }
    const Array sorted = sort(offsets);
    const Array elements = read_elements(target, sorted);
    Arrays inputs{searchsorted(sorted, offsets)};
    Options options{
        .out = elements, .signature = {int64, target.dtype()}, .casting = Casting::unsafe};
    if (task.inputs() > rank) {
      const Array values = on_host(tiles[rank], box.shape);
      inputs.push_back(wanted.defined() ? take(values, wanted) : values);
      options.signature.insert(options.signature.begin() + 1, task.dtype(rank));
    }
    Array result;
    execute(scatter, std::vector<Input>(inputs.begin(), inputs.end()), options, {&result, 1});
    move_elements(target, sorted, elements, true);
    return Writes{};
  });
}

}  // namespace corewise::detail::disk
