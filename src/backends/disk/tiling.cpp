#include "backends/disk/tiling.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <utility>

#include "backends/disk/chunks.hpp"

namespace corewise::detail::disk {
namespace {

/// Reading so many consecutive bytes is about as efficient as reading more.
constexpr double long_run = 64 << 10;

bool varies(const Array& x, std::size_t axis) {
  return x.shape()[axis] > 1 && x.strides()[axis] != 0;
}

/// Grows a tile from one position.
class Grower {
 public:
  Grower(const Dims& shape, const Arrays& operands, double bytes_each)
      : tile(Dims::filled(shape.size(), 1)),
        shape_(shape),
        operands_(operands),
        bytes_each_(bytes_each) {}

  double bytes() const {
    double total = bytes_each_ * static_cast<double>(element_count(tile));
    for (const Array& x : operands_) {
      auto own = static_cast<double>(itemsize(x.dtype()));
      for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
        if (varies(x, axis)) own *= static_cast<double>(extent(x, axis));
      }
      total += own;
    }
    return total;
  }

  /// Each step widens the axis along which some file is read in the shortest runs. So a transposed
  /// copy gets square tiles.
  void lengthen_runs(double room) {
    for (std::optional<std::size_t> axis = neediest_axis(); axis; axis = neediest_axis()) {
      if (!grow(*axis, 2 * tile[*axis], room)) return;
    }
  }

  /// As far toward `wanted` as the room allows. False if that is not at all.
  bool grow(std::size_t axis, std::int64_t wanted, double room) {
    const std::int64_t before = tile[axis];
    if (wanted <= before) return false;
    const double least = bytes();
    ++tile[axis];
    const double more = (room - least) / std::max(bytes() - least, 1.0);
    tile[axis] =
        before + static_cast<std::int64_t>(std::clamp(
                     more, 0.0, static_cast<double>(std::min(wanted, shape_[axis]) - before)));
    return tile[axis] > before;
  }

  Dims tile;

 private:
  std::int64_t extent(const Array& x, std::size_t axis) const {
    return axis < tile.size() ? tile[axis] : x.shape()[axis];
  }

  std::optional<std::size_t> neediest_axis() const {
    std::optional<std::size_t> neediest;
    double shortest = long_run;
    for (const Array& x : operands_) {
      Dims order = axis_range(x.shape().size());
      std::ranges::sort(order, {}, [&](std::int64_t axis) { return std::abs(x.strides()[axis]); });
      for (const std::size_t axis : order) {
        if (!varies(x, axis) || extent(x, axis) == x.shape()[axis]) continue;
        const auto run = static_cast<double>(std::abs(x.strides()[axis]) * tile[axis]);
        if (run < shortest) neediest = axis;
        shortest = std::min(shortest, run);
        break;
      }
    }
    return neediest;
  }

  const Dims& shape_;
  const Arrays& operands_;
  double bytes_each_;
};

}  // namespace

Tiling::Tiling(Dims shape, const Arrays& operands, const Wishes& wishes)
    : shape_(std::move(shape)) {
  Grower grower(shape_, operands, wishes.bytes_each);
  const double least = grower.bytes();
  const double room = 2 * least <= wishes.room ? wishes.room / 2 : wishes.room;
  overlaps_ = room < wishes.room;
  // A chunk that several tiles cut through would be read for each of them.
  for (std::size_t axis = shape_.size(); axis-- > 0;)
    grower.grow(axis, chunk_along(operands, axis), room);
  const std::size_t first_long = shape_.size() - wishes.long_axes;
  for (std::size_t axis = first_long; axis < shape_.size(); ++axis) grower.grow(axis, 64, room / 4);
  grower.lengthen_runs(room);
  const double ample = std::min(room, std::max<double>(ample_tile, 16 * least));
  for (std::size_t axis = shape_.size(); axis-- > 0;) grower.grow(axis, shape_[axis], ample);
  tile_ = grower.tile;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const std::int64_t chunk = chunk_along(operands, axis);
    if (chunk < tile_[axis] && tile_[axis] < shape_[axis]) tile_[axis] -= tile_[axis] % chunk;
    grid_.push_back(ceil_div(shape_[axis], tile_[axis]));
  }

  // A tile is kept while the walk is along axes where its operand is broadcast.
  const auto bytes_that_change = [&](std::size_t axis) {
    double bytes = 0;
    for (const Array& x : operands) bytes += varies(x, axis) ? static_cast<double>(x.nbytes()) : 0;
    return axis < first_long ? bytes : -1;
  };
  walk_ = axis_range(shape_.size());
  std::ranges::stable_sort(walk_, std::greater{}, bytes_that_change);
}

Box Tiling::operator[](std::int64_t i) const {
  Box box{.start = shape_, .shape = shape_};
  for (const std::int64_t axis : reversed(walk_)) {
    box.start[axis] = i % grid_[axis] * tile_[axis];
    box.shape[axis] = std::min(tile_[axis], shape_[axis] - box.start[axis]);
    i /= grid_[axis];
  }
  return box;
}

Dims Tiling::place_of(const Box& box) const {
  Dims place = box.start;
  for (std::size_t axis = 0; axis < place.size(); ++axis) place[axis] /= tile_[axis];
  return place;
}

void Tiling::run(const Arrays& operands,
                 const std::function<Writes(const Box&, const Arrays& tiles)>& compute) const {
  const auto views = [&](std::int64_t i) {
    Arrays parts;
    for (const Box box = (*this)[i]; const Array& x : operands) parts.push_back(box.cut(x));
    return parts;
  };
  run_steps(count(), overlaps_, views,
            [&](std::int64_t i, const Arrays& tiles) { return compute((*this)[i], tiles); });
}

}  // namespace corewise::detail::disk
