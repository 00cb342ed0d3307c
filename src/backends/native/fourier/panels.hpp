#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "backends/native/fourier/kernels.hpp"
#include "backends/native/instruction_set.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {

template <class T>
const FourierKernels<T>& fourier_kernels() {
  return *std::get<const FourierKernels<T>*>(instruction_set().fourier);
}

template <class T>
std::int64_t lanes_of() {
  return instruction_set().vector_bytes / std::int64_t{sizeof(T)};
}

/// Working memory for transforms. Their passes go back and forth between its two halves.
template <class T>
struct Panel {
  T* data;
  T* spare;
  std::int64_t vectors;  ///< In a row.
  std::int64_t lanes = lanes_of<T>();

  std::int64_t row() const { return 2 * vectors * lanes; }
  void load(const End<T>& from) const {
    fourier_kernels<T>().load(from.sequences, first_part(from), slots(from), vectors);
  }
  void store(const End<T>& to) const {
    fourier_kernels<T>().store(to.sequences, first_part(to), slots(to), to.scale);
  }

 private:
  T* first_part(const End<T>& end) const { return data + (end.is_exchanged ? lanes : 0); }
  Spacing slots(const End<T>& end) const { return {row(), end.is_exchanged ? -lanes : lanes}; }
};

/// Transforms of one length, with one in each lane of a panel.
template <class T>
class PanelTransform {
 public:
  /// The length has no factor above `largest_radix`.
  explicit PanelTransform(std::int64_t n) : length(n), passes_(algorithm::passes_of<T>(n)) {
    for (const auto& pass : passes_) butterflies_ += n / pass.radix;
  }

  /// Where the elements come from and go to, if not the panel's `data`.
  struct Ends {
    const T* other_panel = nullptr;
    const End<T>* from = nullptr;
    const End<T>* to = nullptr;
  };

  void operator()(Panel<T>& panel, Lookaheads ahead, Ends ends = {}) const {
    const std::int64_t count = std::max<std::int64_t>(butterflies_ * panel.vectors, 1);
    const std::int64_t bytes = (ahead[0].rows * ahead[0].row) + (ahead[1].rows * ahead[1].row);
    for (Lookahead& one : ahead)
      one.for_butterfly = one.rows == 0 ? 0 : round_up(ceil_div(bytes, count), cache_line);
    auto pass = passes_.begin();
    if (ends.from != nullptr) {
      if (length > 1 &&
          kernels_.first_butterflies(*pass, *ends.from, panel.data, panel.vectors, ahead)) {
        ++pass;
      } else {
        panel.load(*ends.from);
      }
    }
    for (const T* from = ends.other_panel != nullptr ? ends.other_panel : panel.data;
         pass != passes_.end(); ++pass, from = panel.data) {
      if (pass->count == 1 && ends.to != nullptr &&
          kernels_.last_butterflies(*pass, from, *ends.to, panel.vectors, ahead))
        return;
      kernels_.butterflies(*pass, from, panel.spare, panel.vectors, ahead);
      std::swap(panel.data, panel.spare);
    }
    if (ends.to != nullptr) panel.store(*ends.to);
  }

  std::int64_t length;

 private:
  const FourierKernels<T>& kernels_ = fourier_kernels<T>();
  std::vector<algorithm::FourierPass<T>> passes_;
  std::int64_t butterflies_ = 0;  ///< For one vector.
};

/// All their memory, as rows in whichever direction is contiguous. Nothing if neither is.
template <class T>
Lookahead lookahead_for(const Sequences<T>& all) {
  constexpr std::int64_t size = sizeof(T);
  const auto rows = [&](std::int64_t count, std::int64_t reals, std::int64_t pitch) {
    if (pitch == reals) reals *= std::exchange(count, 1);
    const auto start = reinterpret_cast<std::intptr_t>(all.data);
    return Lookahead{.next = start,
                     .end_of_row = start + (reals * size),
                     .rows = count,
                     .row = reals * size,
                     .pitch = pitch * size};
  };
  if (all.count <= 0) return {};
  if (all.spacing.pair == 2 && all.spacing.second == 1) return rows(all.count, all.reals, all.step);
  if (all.step == 1) return rows(all.reals, all.count, all.spacing.second);
  return all.step == 2 ? rows(all.reals / 2, 2 * all.count, all.spacing.pair) : Lookahead{};
}

}  // namespace corewise::detail::native
