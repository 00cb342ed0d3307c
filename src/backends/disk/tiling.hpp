#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "api/box.hpp"
#include "backends/disk/pipeline.hpp"

namespace corewise::detail::disk {

/// Cuts a space of positions into boxes that suit the files of the operands which range over it.
class Tiling {
 public:
  struct Wishes {
    double room;            ///< For the operands' tiles, in bytes.
    double bytes_each = 0;  ///< What each position needs besides.
    std::size_t long_axes =
        0;  ///< So many last axes are cut as little as may be, and walked first.
  };

  /// A box has one position at least, whatever the room.
  Tiling(Dims shape, const Arrays& operands, const Wishes& wishes);

  std::int64_t count() const { return element_count(grid_); }
  Box operator[](std::int64_t i) const;
  /// How many boxes lie along each axis, and which of them the box is.
  const Dims& grid() const { return grid_; }
  Dims place_of(const Box& box) const;

  /// `run_steps` on the boxes of these operands. An undefined one has an undefined tile.
  void run(const Arrays& operands,
           const std::function<Writes(const Box&, const Arrays& tiles)>& compute) const;

 private:
  Dims shape_;
  Dims tile_;
  Dims grid_;
  Dims walk_;  ///< The axes, from the one that changes least often.
  bool overlaps_ = false;
};

}  // namespace corewise::detail::disk
