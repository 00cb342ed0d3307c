#include "backend/native/simd/port.hpp"

#include <cstdlib>

#include "backend/native/simd/batch.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

/// Transposes the square that the rows form within each quad.
void transpose(std::array<Batch<double>, 2>& rows) {
  const Batch<double> low = zip_low(rows[0], rows[1]);
  rows[1] = zip_high(rows[0], rows[1]);
  rows[0] = low;
}

void transpose(std::array<Batch<float>, 4>& rows) {
  const Batch<float> even_low = zip_low(rows[0], rows[2]);
  const Batch<float> even_high = zip_high(rows[0], rows[2]);
  const Batch<float> odd_low = zip_low(rows[1], rows[3]);
  const Batch<float> odd_high = zip_high(rows[1], rows[3]);
  rows[0] = zip_low(even_low, odd_low);
  rows[1] = zip_high(even_low, odd_low);
  rows[2] = zip_low(even_high, odd_high);
  rows[3] = zip_high(even_high, odd_high);
}

}  // namespace

/// Goes through the core in memory order, and makes a quad of every few reals that lie side by
/// side. The last quad of such a stretch overlaps the one before; shorter stretches go singly.
template <class T>
void Port<T>::plan(const SlotLayout& layout) {
  constexpr std::int64_t quad = 16 / sizeof(T);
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
    wanted = wanted || column <= row || !layout.access.lower_only;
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
[[gnu::flatten]] void Port<T>::move_group(std::byte* data, std::int64_t count, T* local) const {
  constexpr int quad = 16 / sizeof(T);
  constexpr int lanes = Batch<T>::size;
  const std::int64_t step = items_->step;
  const auto lane_offset = [&](std::int64_t lane) {
    return (Whole || lane < count ? lane : count - 1) * step;
  };
  const Move* next = moves_;
  const Move* const quads_end = moves_ + quads_;
  const Move* const end = moves_ + size_;

  for (; next != quads_end; ++next) {
    const auto addresses = [base = data + next->offset, &lane_offset](int row) {
      QuadAddresses at;
      for (int i = 0; i < quads_in_vector; ++i) at[i] = base + lane_offset((i * quad) + row);
      return at;
    };
    std::array<Batch<T>, quad> rows;
    for (int i = 0; i < quad; ++i) {
      rows[i] =
          Loading ? load_quads<T>(addresses(i)) : Batch<T>::load_aligned(local + next->slots[i]);
    }
    transpose(rows);
    for (int i = 0; i < quad; ++i) {
      Loading ? rows[i].store_aligned(local + next->slots[i]) : store_quads(addresses(i), rows[i]);
    }
  }

  for (; next != end; ++next) {
    std::byte* base = data + next->offset;
    T* slot = local + next->slots[0];
    const auto element = [&](int lane) -> T& {
      return *reinterpret_cast<T*>(base + lane_offset(lane));
    };
    if (Whole && step == sizeof(T)) {
      Loading ? Batch<T>::load_unaligned(&element(0)).store_aligned(slot)
              : Batch<T>::load_aligned(slot).store_unaligned(&element(0));
    } else if (Loading) {
      [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
        Batch<T>(typename Batch<T>::register_type{element(Lane)...}).store_aligned(slot);
      }(std::make_integer_sequence<int, lanes>{});
    } else {
      for (int lane = 0; lane < lanes; ++lane) element(lane) = slot[lane];
    }
  }
}

template <class T>
template <bool Loading>
void Port<T>::move(std::int64_t first, std::int64_t count, T* local, const SlotLayout& layout) {
  constexpr int lanes = Batch<T>::size;
  if (quads_ < 0) plan(layout);
  for (int lane = 0; lane < width_; lane += lanes) {
    const std::int64_t start = lane < count ? lane : count - 1;
    std::byte* data = items_->data + ((first + start) * items_->step);
    if (count - start >= lanes) {
      move_group<Loading, true>(data, lanes, local + lane);
    } else {
      move_group<Loading, false>(data, count - start, local + lane);
    }
  }
}

template <class T>
void Port<T>::load(std::int64_t first, std::int64_t count, T* local, const SlotLayout& layout) {
  move<true>(first, count, local, layout);
}

template <class T>
void Port<T>::store(std::int64_t first, std::int64_t count, const T* local,
                    const SlotLayout& layout) {
  move<false>(first, count, const_cast<T*>(local), layout);
}

template class Port<float>;
template class Port<double>;

}  // namespace corewise::detail::native::COREWISE_ISA
