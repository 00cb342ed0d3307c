#include "backends/disk/pipeline.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <utility>

#include "backends/disk/job.hpp"
#include "backends/disk/memory.hpp"
#include "backends/disk/storage/block.hpp"

namespace corewise::detail::disk {
namespace {

/// A step that moves fewer bytes is over before a thread could start.
constexpr std::int64_t worth_a_thread = 256 << 10;

Array empty_on(Device device, const Array& like) {
  const Dims order = memory_order(like.shape().size(), {&like.strides(), 1});
  return allocate(device.backend(), like.dtype(), like.shape(),
                  packed_strides(like.shape(), like.dtype(), order));
}

Array read_to(Device device, const Array& view) {
  if (!is_on_disk(view)) return view.to_device(device);
  // What is broadcast is read once.
  Dims distinct = view.shape();
  for (std::size_t axis = 0; axis < distinct.size(); ++axis) {
    if (view.strides()[axis] == 0) distinct[axis] = std::min<std::int64_t>(distinct[axis], 1);
  }
  if (distinct != view.shape())
    return broadcast_to(read_to(device, view_of(view, distinct, view.strides())), view.shape());
  const Array host = empty_on("native", view);
  transfer(view, host, false);
  return host.to_device(device);
}

bool is_same_view(const Array& a, const Array& b) {
  return a.defined() && a.state().buffer == b.state().buffer &&
         a.state().offset == b.state().offset && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.strides() == b.strides();
}

/// Remembers the tiles of one step for the next.
class Reader {
 public:
  Arrays read(const Arrays& views) {
    views_.resize(views.size());
    tiles_.resize(views.size());
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (!views[i].defined() || !is_same_view(views_[i], views[i])) tiles_[i] = Array{};
    }
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (views[i].defined() && !tiles_[i].defined()) tiles_[i] = read_tile(views[i]);
    }
    views_ = views;
    return tiles_;
  }

 private:
  Arrays views_;
  Arrays tiles_;
};

void write_all(Writes& writes) {
  for (const Write& write : std::exchange(writes, {})) write_tile(write.view, write.tile);
}

}  // namespace

Array tile_for(const Array& view) { return empty_on(corewise::disk::get_tile_device(), view); }

Array read_tile(const Array& view) { return read_to(corewise::disk::get_tile_device(), view); }
Array read_to_host(const Array& view) { return read_to("native", view); }

void write_tile(const Array& view, const Array& tile) {
  transfer(view, asarray(tile, view.dtype()).to_device("native"), true);
}

void run_steps(std::int64_t count, bool overlap, const std::function<Arrays(std::int64_t)>& views,
               const std::function<Writes(std::int64_t, const Arrays& tiles)>& compute) {
  Reader reader;
  Writes pending;
  std::future<Arrays> ahead;  // Its destructor waits, so the thread never outlives what it uses.
  for (std::int64_t step = 0; step < count; ++step) {
    const JobPart part(1 / static_cast<double>(count));
    while (ahead.valid() && ahead.wait_for(LongCall::poll_interval) != std::future_status::ready)
      LongCall::poll();
    const Arrays tiles = ahead.valid() ? ahead.get() : reader.read(views(step));
    std::int64_t bytes = 0;
    for (const Array& tile : tiles) bytes += tile.defined() ? tile.nbytes() : 0;
    for (const Write& write : pending) bytes += write.view.nbytes();
    if (overlap && bytes >= worth_a_thread && step + 1 < count) {
      ahead = std::async(std::launch::async, [&reader, writes = std::exchange(pending, {}),
                                              next = views(step + 1)]() mutable {
        write_all(writes);
        return reader.read(next);
      });
    }
    write_all(pending);
    pending = compute(step, tiles);
    if (!overlap) write_all(pending);
    part.finish();
  }
  write_all(pending);
}

}  // namespace corewise::detail::disk
