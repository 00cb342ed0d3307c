#pragma once

// Tiles: parts of arrays on disk, copied to the back end that computes.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "api/array_call.hpp"

namespace corewise::detail::disk {

/// An uninitialised tile for the view, with its axes in the file's order.
Array tile_for(const Array& view);
Array read_tile(const Array& view);
/// The same for work that stays on the host, whatever computes the tiles.
Array read_to_host(const Array& view);
/// The tile has the view's shape, and is converted to its dtype.
void write_tile(const Array& view, const Array& tile);

struct Write {
  Array view;
  Array tile;
};
using Writes = std::vector<Write>;

/// For each step: reads the tiles of `views(step)`, and writes what `compute` makes of them.
///
/// A view that the step before also had is not read again, so its tile must not be changed. With
/// `overlap`, another thread writes the last step's tiles and reads the next one's during
/// `compute`. That takes twice the memory, and no step may read what one of the two before it
/// wrote.
void run_steps(std::int64_t count, bool overlap, const std::function<Arrays(std::int64_t)>& views,
               const std::function<Writes(std::int64_t, const Arrays& tiles)>& compute);

/// `total` in the fewest pieces of at most `longest`, as even as they can be.
class Pieces {
 public:
  Pieces(std::int64_t total, std::int64_t longest)
      : total_(total), count_(ceil_div(total, std::max<std::int64_t>(longest, 1))) {}

  std::int64_t count() const { return count_; }
  std::int64_t start(std::int64_t i) const {
    return (i * (total_ / count_)) + std::min(i, total_ % count_);
  }
  Slice operator[](std::int64_t i) const { return {start(i), start(i + 1)}; }

 private:
  std::int64_t total_;
  std::int64_t count_;
};

/// Past this, larger tiles only fall out of the processor's cache.
inline constexpr std::int64_t ample_tile = 8 << 20;

}  // namespace corewise::detail::disk
