// Carries the operands of a program into lanes and back, a block at a time.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include "backends/native/jit/lane_function.hpp"
#include "backends/native/simd/batch.hpp"
#include "backends/native/simd/port.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

constexpr std::int64_t rounded_up(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit * unit;
}

/// One operand's way between its items and its place in a block. Ports only shuffle, so those for
/// floats serve every dtype of their size.
class Stage {
 public:
  static std::int64_t bytes_for(const Items& items, Home home, std::int64_t width) {
    if (home != Home::lanes) return rounded_up(width * std::int64_t{sizeof(void*)}, cache_line);
    std::int64_t elements = 1;
    for (std::size_t axis = 0; axis < items.rank; ++axis) elements *= items.shape[axis];
    const std::int64_t moves = 2 * elements * std::int64_t{sizeof(Port<float>::Move)};
    return rounded_up(elements * itemsize(items.dtype) * width, cache_line) +
           rounded_up(moves, cache_line);
  }

  /// A core of more than two dimensions must be contiguous.
  Stage(const Items& items, Home home, std::int64_t width, std::byte* room, Prefetcher& prefetcher)
      : items_(items), home_(home), width_(width), lanes_(room) {
    if (home != Home::lanes) return;
    prefetcher.add(items, width);
    for (std::size_t axis = 0; axis < items.rank; ++axis) elements_ *= items.shape[axis];
    if (items.rank > 2) items_ = {items.data, items.step, items.dtype, 1, &elements_, &size_};
    std::byte* const moves = room + rounded_up(elements_ * size_ * width, cache_line);
    const int lanes = static_cast<int>(width);
    if (real_size() == 4)
      floats_.attach(items_, lanes, reinterpret_cast<Port<float>::Move*>(moves), prefetcher);
    if (real_size() == 8)
      doubles_.attach(items_, lanes, reinterpret_cast<Port<double>::Move*>(moves), prefetcher);
  }

  /// Whether the program must work on a transposed copy of so many items, in so many lanes. Items
  /// that are single reals side by side are in lanes already.
  bool is_copied(std::int64_t count, std::int64_t filled) const {
    return home_ == Home::lanes &&
           (count != filled || elements_ * parts_ != 1 || items_.step != size_);
  }
  bool is_broadcast() const { return items_.step == 0; }

  /// The operand's entry in the LaneBlock.
  std::byte* place(std::int64_t first, std::int64_t count, std::int64_t filled) const {
    if (home_ != Home::items) return is_copied(count, filled) ? lanes_ : item(first);
    for (std::int64_t lane = 0; lane < filled; ++lane)
      reinterpret_cast<std::byte**>(lanes_)[lane] = item(first + std::min(lane, count - 1));
    return lanes_;
  }

  /// Lanes from `count` to `filled` repeat the last item.
  template <bool Loading>
  void move(std::int64_t first, std::int64_t count, std::int64_t filled) {
    const CoreMap core(items_, false);
    const SlotLayout layout{.pitch = core.columns, .parts = parts_, .access = {}};
    const auto through = [&]<class T>(Port<T>& port) {
      port.use_lanes(static_cast<int>(filled));
      port.template move<Loading>(first, count, reinterpret_cast<T*>(lanes_), layout);
    };
    switch (real_size()) {
      case 8: through(doubles_); break;
      case 4: through(floats_); break;
      case 2: move_singly<Loading, 2>(core, first, count, filled); break;
      default: move_singly<Loading, 1>(core, first, count, filled);
    }
  }

 private:
  std::byte* item(std::int64_t i) const { return items_.data + (i * items_.step); }
  std::int64_t real_size() const { return size_ / parts_; }

  template <bool Loading, std::size_t Size>
  void move_singly(const CoreMap& core, std::int64_t first, std::int64_t count,
                   std::int64_t filled) const {
    std::byte* slot = lanes_;
    const std::int64_t step = items_.step;
    for (std::int64_t i = 0; i < core.rows; ++i) {
      for (std::int64_t j = 0; j < core.columns; ++j, slot += width_ * Size) {
        std::byte* const home = item(first) + (i * core.row_stride) + (j * core.column_stride);
        for (std::int64_t lane = 0; lane < (Loading ? filled : count); ++lane) {
          std::byte* const element = home + ((lane < count ? lane : count - 1) * step);
          std::memcpy(Loading ? slot + (lane * Size) : element,
                      Loading ? element : slot + (lane * Size), Size);
        }
      }
    }
  }

  Items items_;
  Home home_;
  std::int64_t width_;
  std::byte* lanes_;
  std::int64_t size_ = itemsize(items_.dtype);
  int parts_ = kind(items_.dtype) == 'c' ? 2 : 1;
  std::int64_t elements_ = 1;
  Port<float> floats_;
  Port<double> doubles_;
};

}  // namespace

void run_in_lanes(const Run& run, const LaneFunction& function) {
  const std::size_t operands = run.operand_count;
  const std::int64_t width = function.width;
  // A port stores its spare lanes over the last item, so they must compute that item too.
  const std::int64_t granule = std::max(function.granule, function.narrowest);
  const auto bytes_for = [&](std::size_t i) {
    return Stage::bytes_for(run.operands[i], function.placement.home_of(i), width);
  };
  const std::int64_t header =
      rounded_up(operands * (sizeof(Stage) + sizeof(std::byte*)) + sizeof(std::byte*), cache_line);
  std::int64_t bytes = header + rounded_up(width, cache_line) + function.workspace_bytes;
  for (std::size_t i = 0; i < operands; ++i) bytes += bytes_for(i);
  const Scratch scratch(bytes);
  auto* const stages = scratch.as<Stage>();
  auto** const places = reinterpret_cast<std::byte**>(stages + operands);
  std::byte* const status = places[operands] = scratch.as<std::byte>() + header;
  std::byte* room = status + rounded_up(width, cache_line);

  Prefetcher prefetcher;
  const std::int64_t most = std::min(width, rounded_up(run.count, granule));
  for (std::size_t i = 0; i < operands; ++i) {
    Stage& stage = *new (stages + i) Stage(run.operands[i], function.placement.home_of(i), width,
                                           room, prefetcher);
    room += bytes_for(i);
    if (i < function.inputs && stage.is_broadcast() && stage.is_copied(1, most))
      stage.move<true>(0, 1, most);
  }
  function.prepare(room, most);

  LaneBlock block{.operands = places,
                  .workspace = room,
                  .count = 0,
                  .pause = [](void* own) { static_cast<Prefetcher*>(own)->pause(); },
                  .prefetcher = &prefetcher};
  for (std::int64_t first = 0; first < run.count; first += width) {
    const std::int64_t count = std::min(width, run.count - first);
    block.count = rounded_up(count, granule);
    const auto is_staged = [&](std::size_t i) { return stages[i].is_copied(count, block.count); };
    prefetcher.aim_at(first + width);
    for (std::size_t i = 0; i < operands; ++i) {
      places[i] = stages[i].place(first, count, block.count);
      if (i >= function.inputs || !is_staged(i) || stages[i].is_broadcast()) continue;
      stages[i].move<true>(first, count, block.count);
      prefetcher.pause();
    }
    function.run(block);
    for (std::size_t i = function.inputs; i < operands; ++i) {
      if (!is_staged(i)) continue;
      prefetcher.pause();
      stages[i].move<false>(first, count, count);
    }
    for (std::int64_t lane = 0; function.can_fail && lane < count; ++lane) {
      if (status[lane] != std::byte{0})
        run.report_failure(first + lane, static_cast<std::uint8_t>(status[lane]));
    }
  }
}

}  // namespace corewise::detail::native::COREWISE_ISA
