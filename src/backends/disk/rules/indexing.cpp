// Gather and scatter. Each tile of indices becomes a list of offsets, which is served in the order
// of the file, by one access for each stretch of near neighbours. Tiles that would each
// go through all of a large array are put off, and served together.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "backends/disk/job.hpp"
#include "backends/disk/rules/buckets.hpp"
#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/storage/block.hpp"
#include "backends/disk/tiling.hpp"
#include "operation/families.hpp"

namespace corewise::detail::disk {
namespace {

/// The bytes that an index needs: its offset, its place in their order, and room to sort them.
constexpr double bytes_for_each_index = 96;
constexpr std::int64_t widest_gap = 4096;
constexpr std::int64_t longest_stretch = 256 << 10;

Array on_host(const Array& x, const Dims& shape) {
  return broadcast_to(x.to_device("native"), shape).reshape(-1);
}

/// In bytes from the first element of `indexed`, as a vector in host memory. If an index is out
/// of range, that is reported and the result undefined. Of the box, only the positions in `wanted`
/// count, if that is defined.
Array offsets_in(const TiledCall& call, const Array& indexed, const Box& box,
                 std::span<const Array> indices, const Array& wanted) {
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
    if (const Array is_bad = (index < -size) | (index >= size); any(is_bad)) {
      const Array first = wanted.defined() ? take(wanted, argmax(is_bad)) : argmax(is_bad);
      call.report((host.arange(loop.size()) == first).reshape(box.shape), box.start);
      return {};
    }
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

Tiling tiling_for(const TiledCall& call, const Arrays& operands) {
  require_room(call.name(), 2 * bytes_for_each_index, "for one index");
  return {call.loop,
          operands,
          {.room = static_cast<double>(room()), .bytes_each = bytes_for_each_index}};
}

/// The requests that are put off. Each has its offset in column 0, and its element in column 1.
class Postponed {
 public:
  Postponed(const Array& indexed, const TiledCall& call, const Tiling& tiling, DType element)
      : indexed_(indexed),
        extent_(extent_of(indexed.shape(), indexed.strides(), indexed.dtype())),
        requests_(element_count(call.loop)),
        tiles_(tiling.count()),
        element_(element) {}

  bool is_empty() const { return !buckets_; }

  /// Whether it pays to put this tile off: there are several, they range widely, and together they
  /// want much of the array.
  bool suits(const Array& offsets) const {
    constexpr std::int64_t sparsest = 512;  // Bytes of the array for each request.
    if (tiles_ <= 4 || (extent_.end - extent_.begin) / sparsest > requests_ || are_orderly(offsets))
      return false;
    const auto reach = (max(offsets) - min(offsets)).item<std::int64_t>();
    return reach > 8 * offsets.size() * itemsize(indexed_.dtype());
  }

  void add(const Arrays& columns) {
    if (!buckets_) {
      buckets_ = std::make_unique<Buckets>(requests_, tiles_,
                                           ceil_div(extent_.end - extent_.begin, piece_bytes_),
                                           DTypes{int64, element_});
    }
    buckets_->add(floor_divide(columns[0] - extent_.begin, piece_bytes_), columns);
  }

  /// Calls `visit(elements, positions, stretch)` on each stretch of requests, with the piece of the
  /// array that they name and their positions in it.
  void serve(bool writes_back, const auto& visit) const {
    const std::int64_t size = itemsize(indexed_.dtype());
    buckets().for_each([&](std::int64_t piece, std::span<const Slice> stretches) {
      const std::int64_t start = extent_.begin + (piece * piece_bytes_);
      const Array view =
          view_of(indexed_, std::min(piece_bytes_, extent_.end - start) / size, size, start);
      const Array elements = read_to_host(view);
      for (const Slice& stretch : stretches)
        visit(elements, floor_divide(buckets().read(0, stretch) - start, size), stretch);
      if (writes_back) write_tile(view, elements);
    });
  }

  /// They exist only once a tile has been added.
  const Buckets& buckets() const { return *buckets_; }

 private:
  Array indexed_;
  Extent extent_;
  std::int64_t requests_;
  std::int64_t tiles_;
  DType element_;
  std::int64_t piece_bytes_ = round_up(room() / 2, 16);
  std::unique_ptr<Buckets> buckets_;
};

Array gathered(const Array& source, const Array& offsets) {
  if (are_orderly(offsets)) return read_elements(source, offsets);
  const Array order = argsort(offsets);
  const Array values = backend("native").empty(order.shape(), source.dtype());
  set_item(values, std::array{Selector(order)}, read_elements(source, take(offsets, order)));
  return values;
}

/// The call's scatter, on a vector in host memory. `values` is undefined for a unary ufunc.
void scatter_in(const TiledCall& call, const Array& elements, const Array& positions,
                const Array& values) {
  const UfuncId ufunc = call.computation().ufunc;
  std::vector<Input> inputs{positions};
  Options options{.out = elements, .signature = {int64}, .casting = Casting::unsafe};
  if (values.defined()) {
    inputs.emplace_back(values);
    options.signature.emplace_back(call.dtype(call.inputs() - 1));
  }
  options.signature.emplace_back(elements.dtype());
  Array result;
  execute(scatter_of("scatter", 1, ufunc == UfuncId::none ? nullptr : &builtin(ufunc)), inputs,
          options, {&result, 1});
}

}  // namespace

void gather_elements(const TiledCall& call) {
  const Array& source = call.operands[0];
  const Arrays indices(call.operands.begin() + 1, call.operands.end() - 1);
  const Tiling tiling = tiling_for(call, {call.operands.begin() + 1, call.operands.end()});
  Postponed postponed(source, call, tiling, source.dtype());
  Arrays destinations;
  in_part(0.8, [&] {
    tiling.run(indices, [&](const Box& box, const Arrays& tiles) {
      const Array offsets = offsets_in(call, source, box, tiles, {});
      const Array out = box.cut(call.operands.back());
      if (!offsets.defined()) return Writes{};
      if (!postponed.suits(offsets))
        return Writes{{out, gathered(source, offsets).reshape(box.shape)}};
      postponed.add({offsets});
      destinations.push_back(out);
      return Writes{};
    });
  });
  if (postponed.is_empty()) return;
  in_part(0.1, [&] {
    postponed.serve(false, [&](const Array& elements, const Array& positions, const Slice& at) {
      postponed.buckets().write(1, at, take(elements, positions));
    });
  });
  in_part(0.1, [&] { postponed.buckets().deliver(1, destinations); });
}

/// The elements are fetched into a vector, changed there, and put back.
void scatter_elements(const TiledCall& call) {
  const Array& target = call.operands.back();
  const std::size_t rank = target.shape().size() - call.loop.size();
  const bool has_value = call.inputs() > rank;
  Arrays read(call.operands.begin(), call.operands.end() - 1);
  if (call.mask.defined()) read.push_back(call.mask);
  const Tiling tiling = tiling_for(call, read);
  Postponed postponed(target, call, tiling, call.dtype(call.inputs() - 1));
  in_part(0.8, [&] {
    tiling.run(read, [&](const Box& box, const Arrays& tiles) {
      const Array wanted =
          call.mask.defined() ? flatnonzero(on_host(tiles.back(), box.shape)) : Array{};
      const Array offsets = offsets_in(call, target, box, std::span(tiles).first(rank), wanted);
      if (!offsets.defined()) return Writes{};
      Array values = has_value ? on_host(tiles[rank], box.shape) : Array{};
      if (has_value && wanted.defined()) values = take(values, wanted);
      // Updates of one element keep their order, so after a tile is put off all later ones are too.
      if (!postponed.is_empty() || postponed.suits(offsets)) {
        postponed.add(has_value ? Arrays{offsets, values} : Arrays{offsets});
        return Writes{};
      }
      const Array sorted = sort(offsets);
      const Array elements = read_elements(target, sorted);
      scatter_in(call, elements, searchsorted(sorted, offsets), values);
      move_elements(target, sorted, elements, true);
      return Writes{};
    });
  });
  if (postponed.is_empty()) return;
  in_part(0.2, [&] {
    postponed.serve(true, [&](const Array& elements, const Array& positions, const Slice& at) {
      scatter_in(call, elements, positions, has_value ? postponed.buckets().read(1, at) : Array{});
    });
  });
}

}  // namespace corewise::detail::disk
