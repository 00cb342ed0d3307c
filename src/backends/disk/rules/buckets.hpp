#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backends/disk/pipeline.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::disk {

/// Scattered requests to a table that does not fit in memory, such as lookups. Serving each tile of
/// them in turn would read the table once for each tile. So they wait in scratch files, grouped by
/// the piece of the table that they need, and each piece is then read once.
///
/// A request has a value in each of several columns. Arrays given and returned are on the host.
class Buckets {
 public:
  Buckets(std::int64_t requests, std::int64_t tiles, std::int64_t pieces, const DTypes& columns);

  /// The next tile: the piece that each request needs, and its values in the first columns.
  void add(const Array& pieces, const Arrays& values);

  /// For each piece that is needed, with the stretches that hold its requests, in the order added.
  void for_each(const std::function<void(std::int64_t piece, std::span<const Slice>)>& serve) const;
  Array read(std::size_t column, const Slice& stretch) const;
  void write(std::size_t column, const Slice& stretch, const Array& values) const;

  /// Writes each tile's values in this column to its view, in the order that they were requested.
  void deliver(std::size_t column, const Arrays& views) const;

 private:
  struct AddedTile {
    Slice stretch;
    bool was_grouped;  ///< It came in the order of the pieces, so none is stored for it.
  };

  Arrays columns_;
  Array order_;   ///< For each request, the place in its tile that it came from.
  Array starts_;  ///< For each tile, where each piece's requests begin, and where the last end.
  std::vector<AddedTile> tiles_;
  std::int64_t count_ = 0;
};

}  // namespace corewise::detail::disk
