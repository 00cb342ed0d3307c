#include "backends/disk/memory.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "backends/disk/job.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/storage/file_block.hpp"
#include "backends/disk/tiling.hpp"
#include "core/long_call.hpp"
#include "operation/recorder.hpp"

namespace corewise::detail::disk {
namespace {

void move_bytes(Address place, void* host, std::int64_t bytes, bool writing) {
  if (bytes == 0) return;
  DiskBlock& block = *static_cast<DiskBlock*>(place.block);
  const Unrecorded unrecorded;
  std::optional<LongCall> long_call;
  if (!block.pin()) long_call.emplace();
  block.move({place.offset, static_cast<std::byte*>(host), uint8, writing, bytes, 1, 1});
}

}  // namespace

Sharing DiskMemory::sharing(void* a, void* b) const {
  const std::optional<DiskBlock::Backing> x = static_cast<DiskBlock*>(a)->backing();
  const std::optional<DiskBlock::Backing> y =
      x ? static_cast<DiskBlock*>(b)->backing() : std::nullopt;
  if (!x || !y) return Sharing::none;
  if (x->identity.empty() || y->identity.empty()) return Sharing::unknown;
  if (x->identity != y->identity) return Sharing::none;
  return x->shape == y->shape ? Sharing::same_bytes : Sharing::unknown;
}

Buffer DiskMemory::allocate(std::int64_t bytes) const {
  return std::static_pointer_cast<DiskBlock>(std::make_shared<FileBlock>(bytes));
}

/// What stays in the cache. Under a small limit it goes to scratch files, in pieces worth writing.
std::int64_t DiskMemory::working_bytes() const {
  return std::max<std::int64_t>(cache_room() / 4, 4 << 20);
}

void DiskMemory::for_each_tile(std::string_view function, const std::vector<Array>& arrays,
                               double bytes_each, const TileFunction& use) const {
  const DiskJob job(function);
  require_room(function, 2048, "for a few elements");
  const Tiling tiling(arrays[0].shape(), arrays, {static_cast<double>(room()), bytes_each});
  tiling.run(arrays, [&](const Box& box, const Arrays& tiles) {
    use(box.start, box.shape, tiles);
    return Writes{};
  });
}

Buffer DiskMemory::adopt(void* /*block*/, std::shared_ptr<const void> /*owner*/) const {
  fail<ValueError>("wrap", "disk has no addresses; use disk.open");
}

void DiskMemory::read(Address from, void* to, std::int64_t bytes) const {
  move_bytes(from, to, bytes, false);
}

void DiskMemory::write(const void* from, Address to, std::int64_t bytes) const {
  move_bytes(to, const_cast<void*>(from), bytes, true);
}

}  // namespace corewise::detail::disk
