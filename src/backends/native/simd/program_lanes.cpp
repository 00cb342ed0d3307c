// Carries the operands of a program into lanes and back, a block at a time.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <tuple>
#include <utility>
#include <variant>

#include "backends/native/jit/lane_function.hpp"
#include "backends/native/simd/batch.hpp"
#include "backends/native/simd/port.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

constexpr std::int64_t rounded_up(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit * unit;
}

std::int64_t elements_in(const Items& items) {
  std::int64_t elements = 1;
  for (std::size_t axis = 0; axis < items.rank; ++axis) elements *= items.shape[axis];
  return elements;
}

/// From one element to the next, in that order. 0 if they are not evenly spaced.
std::int64_t pitch_of(const Items& items, CoreOrder order) {
  const CoreMap core(items, order.rows != 0);
  if (core.columns == 1) return core.row_stride;
  return core.rows == 1 || core.row_stride == core.columns * core.column_stride ? core.column_stride
                                                                                : 0;
}

bool lies_packed(const Items& items, CoreOrder order) {
  if (order.is_interleaved)
    return items.step == itemsize(items.dtype) && pitch_of(items, order) != 0;
  return items.rank > 2 ? items.step == elements_in(items) * itemsize(items.dtype)
                        : is_packed(items, order.rows != 0);
}

/// A port stores its spare lanes over the last item, so they must compute that item too.
std::int64_t granule_of(const LaneNeeds& needs) { return std::max(needs.granule, needs.narrowest); }

std::byte* item_of(const Items& items, std::int64_t i) { return items.data + (i * items.step); }

/// Some items of a run, which take up `filled` lanes. Those from `count` on repeat the last item.
struct Stretch {
  std::int64_t first;
  std::int64_t count;
  std::int64_t filled;

  std::int64_t item_in(std::int64_t lane) const { return first + std::min(lane, count - 1); }
};

// A stage is one operand's way between its items and its place in a block. A core of more than two
// dimensions must be contiguous, and is taken as a vector.

/// For an operand that the program transposes itself. Only the last few items are copied, unless a
/// buffer has changed the operand's layout since it was planned.
class PackedStage {
 public:
  static std::int64_t bytes_for(const Items& items, CoreOrder order, const LaneNeeds& needs) {
    const std::int64_t copied = lies_packed(items, order) ? granule_of(needs) : needs.width;
    return rounded_up(elements_in(items) * itemsize(items.dtype) * copied, cache_line);
  }

  PackedStage(const Items& items, CoreOrder order, const LaneNeeds& needs, std::byte* room)
      : items_(items),
        order_(order),
        lies_packed_(lies_packed(items, order)),
        width_(lies_packed_ ? granule_of(needs) : needs.width),
        copies_(room) {
    if (items.rank > 2) items_ = {items.data, items.step, items.dtype, 1, &elements_, &size_};
  }

  bool is_copied(Stretch stretch) const { return stretch.count != stretch.filled || !lies_packed_; }

  std::byte* place(Stretch stretch) const {
    return is_copied(stretch) ? copies_ : item_of(items_, stretch.first);
  }

  std::int64_t pitch(Stretch stretch) const {
    return order_.is_interleaved && !is_copied(stretch) ? pitch_of(items_, order_) : width_ * size_;
  }

  template <bool Loading>
  void move(Stretch stretch) const {
    const CoreMap core(items_, order_.rows != 0);
    const std::int64_t piece = lies_packed_ && !order_.is_interleaved ? elements_ : 1;
    for (std::int64_t lane = 0; lane < stretch.filled; ++lane) {
      for (std::int64_t i = 0; i < elements_; i += piece) {
        const std::int64_t at =
            order_.is_interleaved ? (i * width_) + lane : (lane * elements_) + i;
        std::byte* const copy = copies_ + (at * size_);
        std::byte* const home = item_of(items_, stretch.item_in(lane)) +
                                (i / core.columns * core.row_stride) +
                                (i % core.columns * core.column_stride);
        std::memcpy(Loading ? copy : home, Loading ? home : copy, piece * size_);
      }
    }
  }

 private:
  Items items_;
  CoreOrder order_;
  bool lies_packed_;
  std::int64_t width_;
  std::byte* copies_;
  std::int64_t size_ = itemsize(items_.dtype);
  std::int64_t elements_ = elements_in(items_);
};

/// For any other operand, which is transposed into lanes here or else used where it lies. Ports
/// only shuffle, so those for floats serve every dtype of their size.
class LaneStage {
 public:
  static std::int64_t bytes_for(const Items& items, Home home, std::int64_t width) {
    if (home != Home::lanes) return rounded_up(width * std::int64_t{sizeof(void*)}, cache_line);
    const std::int64_t elements = elements_in(items);
    const std::int64_t moves = 2 * elements * std::int64_t{sizeof(Port<float>::Move)};
    return rounded_up(elements * itemsize(items.dtype) * width, cache_line) +
           rounded_up(moves, cache_line);
  }

  LaneStage(const Items& items, Home home, std::int64_t width, std::byte* room,
            Prefetcher& prefetcher)
      : items_(items), home_(home), width_(width), lanes_(room) {
    if (items.rank > 2) items_ = {items.data, items.step, items.dtype, 1, &elements_, &size_};
    if (home_ != Home::lanes) return;
    prefetcher.add(items, width_);
    std::byte* const moves = room + rounded_up(elements_ * size_ * width_, cache_line);
    const int lanes = static_cast<int>(width_);
    if (real_size() == 4)
      floats_.attach(items_, lanes, reinterpret_cast<Port<float>::Move*>(moves), prefetcher);
    if (real_size() == 8)
      doubles_.attach(items_, lanes, reinterpret_cast<Port<double>::Move*>(moves), prefetcher);
  }

  /// Items that are single reals side by side are in lanes already.
  bool is_copied(Stretch stretch) const {
    return home_ == Home::lanes &&
           (stretch.count != stretch.filled || elements_ * parts_ != 1 || items_.step != size_);
  }

  std::byte* place(Stretch stretch) const {
    if (home_ != Home::items) return is_copied(stretch) ? lanes_ : item_of(items_, stretch.first);
    for (std::int64_t lane = 0; lane < stretch.filled; ++lane)
      reinterpret_cast<std::byte**>(lanes_)[lane] = item_of(items_, stretch.item_in(lane));
    return lanes_;
  }

  std::int64_t pitch(Stretch /*stretch*/) const { return width_ * size_; }

  template <bool Loading>
  void move(Stretch stretch) {
    const CoreMap core(items_, false);
    const SlotLayout layout{.pitch = core.columns, .parts = parts_, .access = {}};
    const auto through = [&]<class T>(Port<T>& port) {
      port.use_lanes(static_cast<int>(stretch.filled));
      port.template move<Loading>(stretch.first, stretch.count, reinterpret_cast<T*>(lanes_),
                                  layout);
    };
    switch (real_size()) {
      case 8: through(doubles_); break;
      case 4: through(floats_); break;
      case 2: move_singly<Loading, 2>(core, stretch); break;
      default: move_singly<Loading, 1>(core, stretch);
    }
  }

 private:
  std::int64_t real_size() const { return size_ / parts_; }

  template <bool Loading, std::size_t Size>
  void move_singly(const CoreMap& core, Stretch stretch) const {
    std::byte* slot = lanes_;
    const std::int64_t step = items_.step;
    for (std::int64_t i = 0; i < core.rows; ++i) {
      for (std::int64_t j = 0; j < core.columns; ++j, slot += width_ * Size) {
        std::byte* const home = items_.data + (i * core.row_stride) + (j * core.column_stride);
        for (std::int64_t lane = 0; lane < stretch.filled; ++lane) {
          std::byte* const element = home + (stretch.item_in(lane) * step);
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
  std::int64_t elements_ = elements_in(items_);
  Port<float> floats_;
  Port<double> doubles_;
};

using Stage = std::variant<PackedStage, LaneStage>;

std::int64_t bytes_for_stage(const Run& run, std::size_t i, const LaneNeeds& needs) {
  const Home home = needs.placement.home_of(i);
  return home == Home::packed
             ? PackedStage::bytes_for(run.operands[i], needs.placement.orders[i], needs)
             : LaneStage::bytes_for(run.operands[i], home, needs.width);
}

Stage stage_for(const Run& run, std::size_t i, const LaneNeeds& needs, std::byte* room,
                Prefetcher& prefetcher) {
  const Home home = needs.placement.home_of(i);
  if (home == Home::packed)
    return Stage(std::in_place_type<PackedStage>, run.operands[i], needs.placement.orders[i], needs,
                 room);
  return Stage(std::in_place_type<LaneStage>, run.operands[i], home, needs.width, room, prefetcher);
}

}  // namespace

void run_in_lanes(const Run& run, const LaneFunction& function) {
  const std::size_t operands = run.operand_count;
  const std::int64_t width = function.width;
  const std::int64_t granule = granule_of(function);
  const std::int64_t header =
      rounded_up(operands * (sizeof(Stage) + sizeof(std::byte*)) + sizeof(std::byte*), cache_line);
  std::int64_t bytes = header + rounded_up(width, cache_line) + function.workspace_bytes;
  for (std::size_t i = 0; i < operands; ++i) bytes += bytes_for_stage(run, i, function);
  const Scratch scratch(bytes);
  auto* const stages = scratch.as<Stage>();
  auto** const places = reinterpret_cast<std::byte**>(stages + operands);
  std::byte* const status = places[operands] = scratch.as<std::byte>() + header;
  std::byte* room = status + rounded_up(width, cache_line);

  Prefetcher prefetcher;
  const auto is_broadcast = [&](std::size_t i) { return run.operands[i].step == 0; };
  const std::int64_t most = std::min(width, rounded_up(run.count, granule));
  for (std::size_t i = 0; i < operands; ++i) {
    new (stages + i) Stage(stage_for(run, i, function, room, prefetcher));
    room += bytes_for_stage(run, i, function);
    if (i >= function.inputs || !is_broadcast(i)) continue;
    std::visit(
        [only = Stretch{0, 1, most}](auto& stage) {
          if (stage.is_copied(only)) stage.template move<true>(only);
        },
        stages[i]);
  }
  function.prepare(room, most);

  std::array<std::int64_t, std::tuple_size_v<decltype(Placement::orders)>> pitches;
  LaneBlock block{.operands = places,
                  .workspace = room,
                  .count = 0,
                  .pitches = pitches.data(),
                  .pause = [](void* own) { static_cast<Prefetcher*>(own)->pause(); },
                  .prefetcher = &prefetcher};
  for (std::int64_t first = 0, count = 0; first < run.count; first += count) {
    count = std::min(width, run.count - first);
    // Of a packed operand, only the items that do not fill their vectors are copied.
    if (function.placement.packed != 0 && count > granule) count &= -granule;
    block.count = rounded_up(count, granule);
    const Stretch stretch{first, count, block.count};
    const auto bring = [&](std::size_t i, auto& stage) {
      places[i] = stage.place(stretch);
      pitches[i] = stage.pitch(stretch);
      if (i >= function.inputs || !stage.is_copied(stretch) || is_broadcast(i)) return;
      stage.template move<true>(stretch);
      prefetcher.pause();
    };
    const auto deliver = [&](auto& stage) {
      if (!stage.is_copied(stretch)) return;
      prefetcher.pause();
      stage.template move<false>({first, count, count});
    };
    prefetcher.aim_at(first + count);
    for (std::size_t i = 0; i < operands; ++i)
      std::visit([&](auto& stage) { bring(i, stage); }, stages[i]);
    function.run(block);
    for (std::size_t i = function.inputs; i < operands; ++i) std::visit(deliver, stages[i]);
    if (function.can_fail) report_failures(run, first, status, count);
  }
}

}  // namespace corewise::detail::native::COREWISE_ISA
