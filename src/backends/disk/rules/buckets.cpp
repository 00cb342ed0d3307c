#include "backends/disk/rules/buckets.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "backends/disk/job.hpp"

namespace corewise::detail::disk {

Buckets::Buckets(std::int64_t requests, std::int64_t tiles, std::int64_t pieces,
                 const DTypes& columns)
    : order_(backend("disk").empty(requests, int64)),
      starts_(backend("disk").empty({tiles, pieces + 1}, int64)) {
  for (const DType dtype : columns) columns_.push_back(backend("disk").empty(requests, dtype));
}

void Buckets::add(const Array& pieces, const Arrays& values) {
  const Slice stretch{count_, count_ + pieces.size()};
  const auto is_grouped = all(pieces[Slice{1}] >= pieces[Slice{0, -1}]).item<bool>();
  const Array order = is_grouped ? Array{} : argsort(pieces);
  const auto grouped = [&](const Array& x) { return is_grouped ? x : take(x, order); };
  if (!is_grouped) write_tile(order_[stretch], order);
  for (std::size_t i = 0; i < values.size(); ++i) write(i, stretch, grouped(values[i]));
  const Array every_piece = backend("native").arange(starts_.shape(1));
  write_tile(starts_[tiles_.size()], searchsorted(grouped(pieces), every_piece) + count_);
  tiles_.push_back({stretch, is_grouped});
  count_ += pieces.size();
}

void Buckets::for_each(
    const std::function<void(std::int64_t, std::span<const Slice>)>& serve) const {
  const auto starts_of = [&](std::int64_t piece) {
    return read_to_host(starts_[{Slice{0, std::ssize(tiles_)}, piece}]).to_vector<std::int64_t>();
  };
  const std::int64_t pieces = starts_.shape(1) - 1;
  std::vector<std::int64_t> ends = starts_of(0);
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    const std::vector<std::int64_t> starts = std::exchange(ends, starts_of(piece + 1));
    std::vector<Slice> stretches;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      if (starts[i] != ends[i]) stretches.push_back({starts[i], ends[i]});
    }
    in_part(1 / static_cast<double>(pieces), [&] {
      if (!stretches.empty()) serve(piece, stretches);
    });
  }
}

Array Buckets::read(std::size_t column, const Slice& stretch) const {
  return read_to_host(columns_[column][stretch]);
}

void Buckets::write(std::size_t column, const Slice& stretch, const Array& values) const {
  write_tile(columns_[column][stretch], values);
}

void Buckets::deliver(std::size_t column, const Arrays& views) const {
  for (std::size_t i = 0; const AddedTile& tile : tiles_) {
    in_part(1 / static_cast<double>(tiles_.size()), [&] {
      const Array grouped = read(column, tile.stretch);
      const Array values = tile.was_grouped ? grouped : empty_like(grouped);
      if (!tile.was_grouped)
        set_item(values, std::array{Selector(read_to_host(order_[tile.stretch]))}, grouped);
      write_tile(views[i], values.reshape(views[i].shape()));
    });
    ++i;
  }
}

}  // namespace corewise::detail::disk
