#include "backends/native/simd/port.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "backends/native/simd/transpose.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// Goes through the core in memory order, and makes a quad of every few reals that lie side by
/// side. The last quad of such a stretch overlaps the one before; shorter stretches go singly.
template <class T>
void Port<T>::plan(const SlotLayout& layout) {
  constexpr std::int64_t quad = quad_size<T>;
  constexpr std::int64_t real = sizeof(T);
  const CoreMap core(*items_, layout.access.transposed);
  const bool by_rows = core.rows == 1 || (core.columns > 1 && std::abs(core.column_stride) <=
                                                                  std::abs(core.row_stride));
  const std::int64_t reals = core.rows * core.columns * layout.parts;
  // With items side by side, or all the same, one real of each is a vector already.
  const bool use_quads = items_->step != real && items_->step != 0;

  Move* singles = moves_ + reals;  // Collected from the far end.
  Move recent{};                   // The last reals of the current stretch.
  std::int64_t stretch = 0;
  std::int64_t pending = 0;  // Of those, how many no move covers yet.
  bool wanted = false;
  quads_ = 0;
  const auto flush = [&] {
    if (wanted && stretch >= quad) moves_[quads_++] = recent;
    for (std::int64_t i = quad - pending; wanted && stretch < quad && i < quad; ++i) {
      *--singles = {.offset = recent.offset + (i * real), .slots = {recent.slots[i]}};
    }
    pending = 0;
    wanted = false;
  };
  const auto add = [&](std::int64_t row, std::int64_t column, std::int64_t part) {
    const std::int64_t offset =
        (row * core.row_stride) + (column * core.column_stride) + (part * real);
    if (!use_quads || offset != recent.offset + 16) {
      flush();
      stretch = 0;
    }
    for (std::int64_t i = 1; i < quad; ++i) recent.slots[i - 1] = recent.slots[i];
    const std::int64_t slot = (((row * layout.pitch) + column) * layout.parts) + part;
    recent.slots[quad - 1] = static_cast<std::int32_t>(slot * width_);
    recent.offset = offset + real - 16;
    const algorithm::Part needed = layout.access.needed;
    wanted = wanted || needed == algorithm::Part::whole ||
             (needed == algorithm::Part::lower ? column <= row : column >= row);
    ++stretch;
    if (++pending == quad) flush();
  };
  for (std::int64_t outer = 0; outer < (by_rows ? core.rows : core.columns); ++outer) {
    for (std::int64_t inner = 0; inner < (by_rows ? core.columns : core.rows); ++inner) {
      for (std::int64_t part = 0; part < layout.parts; ++part) {
        by_rows ? add(outer, inner, part) : add(inner, outer, part);
      }
    }
  }
  flush();
  for (size_ = quads_; singles != moves_ + reals; ++singles) moves_[size_++] = *singles;
}

/// One vector's worth of items. Only `count` of them exist unless `Whole`.
template <class T>
template <bool Loading, bool Whole>
COREWISE_KERNEL void Port<T>::move_group(std::byte* data, std::int64_t count, T* local) const {
  using V = Batch<T>;
  const std::int64_t step = items_->step;
  std::array<std::byte*, V::size> starts;
  unroll<V::size>([&](int lane) {
    starts[lane] = data + ((Whole || lane < count ? lane : count - 1) * step);
    asm("" : "+r"(starts[lane]));  // Or the compiler works each out again for every move.
  });
  const auto addresses = [&](const Move& move) {
    return [&, offset = move.offset](int lane) { return starts[lane] + offset; };
  };
  const Move* next = moves_;
  const Move* const quads_end = moves_ + quads_;
  const Move* const end = moves_ + size_;

  for (; next != quads_end; ++next) {
    if ((next - moves_) % 8 == 7) prefetcher_->pause();
    Move move = *next;
    Quad<T> values;
    if constexpr (Loading) {
      values = read_quad<T>(addresses(move));
      unroll<quad_size<T>>([&](int i) { values[i].store_aligned(local + move.slots[i]); });
    } else {
      unroll<quad_size<T>>([&](int i) { values[i] = V::load_aligned(local + move.slots[i]); });
      write_quad<T>(addresses(move), values);
    }
  }
  for (; next != end; ++next) {
    T* slot = local + next->slots[0];
    T* first = reinterpret_cast<T*>(data + next->offset);
    const bool side_by_side = Whole && step == sizeof(T);
    if constexpr (Loading) {
      (side_by_side ? V::load_unaligned(first) : read_one<T>(addresses(*next))).store_aligned(slot);
    } else if (side_by_side) {
      V::load_aligned(slot).store_unaligned(first);
    } else {
      write_one<T>(addresses(*next), V::load_aligned(slot));
    }
  }
}

template <class T>
template <bool Loading>
void Port<T>::move(std::int64_t first, std::int64_t count, T* local, const SlotLayout& layout) {
  constexpr int lanes = Batch<T>::size;
  if (quads_ < 0) plan(layout);
  for (int lane = 0; lane < used_; lane += lanes) {
    const std::int64_t start = lane < count ? lane : count - 1;
    std::byte* data = items_->data + ((first + start) * items_->step);
    if (count - start >= lanes) {
      move_group<Loading, true>(data, lanes, local + lane);
    } else {
      move_group<Loading, false>(data, count - start, local + lane);
    }
  }
}

template void Port<float>::move<true>(std::int64_t, std::int64_t, float*, const SlotLayout&);
template void Port<float>::move<false>(std::int64_t, std::int64_t, float*, const SlotLayout&);
template void Port<double>::move<true>(std::int64_t, std::int64_t, double*, const SlotLayout&);
template void Port<double>::move<false>(std::int64_t, std::int64_t, double*, const SlotLayout&);

}  // namespace corewise::detail::native::COREWISE_ISA
