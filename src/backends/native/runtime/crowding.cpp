#include "backends/native/runtime/crowding.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "backends/native/runtime/run.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {
namespace {

// As measured: with fewer streams, or at other distances, copying costs more than it saves.
constexpr std::int64_t fewest_crowded_streams = 80;
constexpr std::int64_t crowding_distance = 32 << 10;

/// In items. Memory delivers this much of a stream at nearly its full speed.
constexpr std::int64_t copied_batch = 128;
/// In bytes. It bounds the room for the copies.
constexpr std::int64_t largest_copied_item = 32 << 10;

struct CrowdedStreams {
  std::int64_t count = 0;
  std::int64_t pitch = 0;  ///< Bytes from one to the next.
};

/// None unless the core's elements are evenly spaced, at a distance that crowds the cache.
CrowdedStreams crowded_streams(std::span<const std::int64_t> shape, const std::int64_t* strides) {
  CrowdedStreams streams{.count = element_count(shape)};
  std::int64_t reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (strides[axis] <= 0 || strides[axis] % crowding_distance != 0) return {};
    streams.pitch = std::gcd(streams.pitch, strides[axis]);
    reach += (shape[axis] - 1) * strides[axis];
  }
  const bool is_even = streams.count > 1 && reach / streams.pitch == streams.count - 1;
  return is_even ? streams : CrowdedStreams{};
}

/// A batch of one operand, with a cache line of padding after each stream.
class PaddedCopy {
 public:
  PaddedCopy() = default;
  PaddedCopy(const Items& items, std::size_t operand, CrowdedStreams streams, std::int64_t offset)
      : operand(operand),
        offset_(offset),
        streams_(streams),
        pitch_((copied_batch * items.step) + cache_line) {
    for (std::size_t axis = 0; axis < items.rank; ++axis)
      strides_.push_back(items.strides[axis] / streams.pitch * pitch_);
  }

  std::int64_t bytes() const { return streams_.count * pitch_; }

  void stand_in_for(Items& items, std::byte* room) const {
    items.data = room + offset_;
    items.strides = strides_.data();
  }

  /// So many bytes of each stream. It prefetches two streams ahead, which hardware cannot foresee.
  template <bool Loading>
  void move(std::byte* home, std::byte* room, std::int64_t bytes) const {
    for (std::int64_t i = 0; i < streams_.count; ++i) {
      std::byte* const original = home + (i * streams_.pitch);
      std::byte* const copy = room + offset_ + (i * pitch_);
      const std::byte* const later = home + (std::min(i + 2, streams_.count - 1) * streams_.pitch);
      const auto move_part = [&](std::int64_t at, std::int64_t size) {
        std::memcpy((Loading ? copy : original) + at, (Loading ? original : copy) + at, size);
      };
      std::int64_t at = 0;
      for (; at + cache_line <= bytes; at += cache_line) {
        __builtin_prefetch(later + at, 0, 2);
        move_part(at, cache_line);
      }
      if (at != bytes) move_part(at, bytes - at);
    }
  }

  std::size_t operand = 0;

 private:
  std::int64_t offset_ = 0;  ///< In the room for all copies.
  CrowdedStreams streams_;
  std::int64_t pitch_ = 0;
  Dims strides_;
};

struct OnPaddedCopies {
  std::function<void(const Run&)> body;
  std::size_t inputs;

  void operator()(const Run& run) const {
    // An operand may come through a buffer of the feeder's, so its layout is only known now.
    SmallVector<PaddedCopy, 4> copies;
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < run.operand_count; ++i) {
      const Items& items = run.operands[i];
      const CrowdedStreams streams = crowded_streams({items.shape, items.rank}, items.strides);
      if (streams.count == 0 || items.step != itemsize(items.dtype)) continue;
      copies.push_back({items, i, streams, bytes});
      bytes += copies.back().bytes();
    }
    if (copies.empty()) return body(run);
    const Scratch room(bytes);
    for (std::int64_t first = 0; first < run.count; first += copied_batch)
      run_batch(run, first, copies, room.as<std::byte>());
  }

  void run_batch(const Run& run, std::int64_t first, std::span<const PaddedCopy> copies,
                 std::byte* room) const {
    const auto home_of = [&](std::size_t i) {
      return run.operands[i].data + (first * run.operands[i].step);
    };
    SmallVector<Items, 4> items;
    for (std::size_t i = 0; i < run.operand_count; ++i) {
      items.push_back(run.operands[i]);
      items[i].data = home_of(i);
    }
    Run batch = run;
    batch.operands = items.data();
    batch.count = std::min(copied_batch, run.count - first);

    for (const PaddedCopy& copy : copies) {
      const std::size_t i = copy.operand;
      copy.stand_in_for(items[i], room);
      if (i < inputs) copy.move<true>(home_of(i), room, batch.count * items[i].step);
    }
    const std::size_t earlier_failures = run.failures != nullptr ? run.failures->size() : 0;
    body(batch);
    for (const PaddedCopy& copy : copies) {
      const std::size_t i = copy.operand;
      if (i >= inputs) copy.move<false>(home_of(i), room, batch.count * items[i].step);
    }
    if (run.failures == nullptr) return;
    for (FailedItem& item : std::span(*run.failures).subspan(earlier_failures))
      item.position += first;
  }
};

}  // namespace

void avoid_crowding(const Geometry& geometry, Loop& loop) {
  std::int64_t streams = 0;
  std::int64_t item_bytes = 0;
  for (const Layout& layout : geometry.layouts) {
    const std::int64_t count = crowded_streams(layout.core_shape, layout.core_strides.data()).count;
    streams += count;
    item_bytes += count * itemsize(layout.dtype);
  }
  if (streams >= fewest_crowded_streams && item_bytes <= largest_copied_item)
    loop.body = OnPaddedCopies{std::move(loop.body), geometry.inputs};
}

}  // namespace corewise::detail::native
