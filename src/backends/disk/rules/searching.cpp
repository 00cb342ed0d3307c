// searchsorted in a vector that does not fit. The last elements of its pieces tell which piece each
// value belongs in.

#include <cstdint>
#include <iterator>
#include <span>

#include "backends/disk/job.hpp"
#include "backends/disk/rules/buckets.hpp"
#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/tiling.hpp"

namespace corewise::detail::disk {
namespace {

/// The bytes that a value needs: its piece, its place in their order, and room to group them.
constexpr double bytes_for_each_value = 96;

void search_one_vector(const TiledCall& call, const Array& sorted, const Array& values,
                       const Array& places) {
  const DType dtype = call.dtype(0);
  const Side side = call.computation().variant.upper ? Side::right : Side::left;
  const auto read = [&](const Slice& part) { return asarray(read_to_host(sorted[part]), dtype); };
  const std::int64_t length = room() / 2 / (itemsize(sorted.dtype()) + itemsize(dtype));
  const Array separators = read({length - 1, -1, length});

  const Tiling tiling(places.shape(), {values, places},
                      {.room = static_cast<double>(room()), .bytes_each = bytes_for_each_value});
  Buckets buckets(places.size(), tiling.count(), separators.size() + 1, {dtype, int64});
  Arrays destinations;
  in_part(0.4, [&] {
    tiling.run({values}, [&](const Box& box, const Arrays& tiles) {
      const Array wanted =
          asarray(broadcast_to(tiles[0].to_device("native"), box.shape), dtype).reshape(-1);
      buckets.add(searchsorted(separators, wanted, side), {wanted});
      destinations.push_back(box.cut(places));
      return Writes{};
    });
  });
  in_part(0.4, [&] {
    buckets.for_each([&](std::int64_t piece, std::span<const Slice> stretches) {
      const std::int64_t start = piece * length;
      const Array part = read({start, start + length});
      for (const Slice& stretch : stretches)
        buckets.write(1, stretch, searchsorted(part, buckets.read(0, stretch), side) += start);
    });
  });
  in_part(0.2, [&] { buckets.deliver(1, destinations); });
}

}  // namespace

void search_in_pieces(const TiledCall& call) {
  require_room(call.name(), 4 * bytes_for_each_value, "for a few elements");
  // In a traced gufunc each item can have a vector of its own.
  const Array& all = call.operands[0];
  const Dims vectors = splice(all.shape(), call.loop.size(), 1, {});
  const std::int64_t count = element_count(vectors);
  for (std::int64_t i = 0; i < count; ++i) {
    Box box{.start = Dims::filled(vectors.size(), 0), .shape = call.loop};
    for (std::int64_t rest = i, axis = std::ssize(vectors); axis-- > 0; rest /= vectors[axis]) {
      box.start[axis] = rest % vectors[axis];
      if (vectors[axis] != 1) box.shape[axis] = 1;
    }
    in_part(1 / static_cast<double>(count), [&] {
      search_one_vector(call, box.cut(all).reshape(-1), box.cut(call.operands[1]),
                        box.cut(call.operands[2]));
    });
  }
}

}  // namespace corewise::detail::disk
