#pragma once

// A stack of transforms, with one in each lane.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <vector>

#include "backends/native/fourier/panels.hpp"
#include "backends/native/fourier/problem.hpp"

namespace corewise::detail::native {

template <class T>
class TransformsInLanes {
 public:
  explicit TransformsInLanes(FourierProblem problem)
      : problem_(problem),
        transform_(problem.complex_length()),
        twiddles_(problem.untangling_twiddles<T>()) {}

  void operator()(const Run& run) const {
    const std::int64_t vectors = vectors_for(run);
    const std::int64_t width = vectors * lanes_;
    const std::int64_t reals = (transform_.length + 1) * 2 * width;
    const Scratch room(2 * reals * std::int64_t{sizeof(T)});
    const auto scale = static_cast<T>(algorithm::scale_of(run.variant.scaling, problem_.n));
    const auto block = [&](std::size_t operand, std::int64_t first) {
      return sequences_of<T>(run.operands[operand], first, std::min(width, run.count - first));
    };
    // The separate store of short transforms takes as long as their passes, and fetches for itself.
    const bool has_store =
        problem_.is_real ? !run.variant.inverse && problem_.n <= 128 : problem_.n == 8;
    const bool store_looks_ahead = has_store && block(1, 0).step == block(1, 0).reals;
    Panel<T> panel{room.as<T>(), room.as<T>() + reals, vectors};
    for (std::int64_t first = 0; first < run.count; first += width) {
      const Lookaheads ahead{
          lookahead_for(block(0, first + width)),
          store_looks_ahead ? Lookahead{} : lookahead_for(block(1, first + width))};
      if (!problem_.is_real) {
        const End<T> from{block(0, first), run.variant.inverse};
        const End<T> to{block(1, first), run.variant.inverse, scale};
        transform_(panel, ahead, {.from = &from, .to = &to});
      } else if (run.variant.inverse) {
        to_reals(block(0, first), block(1, first), panel, ahead, scale);
      } else {
        from_reals(block(0, first), block(1, first), panel, ahead, scale);
      }
    }
  }

 private:
  /// Enough to fill much of the first-level cache, and to use whole lines of items that lie side by
  /// side.
  std::int64_t vectors_for(const Run& run) const {
    const std::int64_t bytes = 2 * lanes_ * std::int64_t{sizeof(T)};
    const bool side_by_side = std::abs(run.operands[0].step) < std::abs(run.operands[0].strides[0]);
    const std::int64_t wanted =
        std::max(4096 / (transform_.length * bytes), side_by_side ? 256 / bytes : 1);
    return std::min(wanted, ceil_div(run.count, lanes_));
  }

  /// Zeros the first part of each vector in a row, or with `second` the other.
  void clear_part(const Panel<T>& panel, std::int64_t row, bool second) const {
    for (std::int64_t at = second ? lanes_ : 0; at < panel.row(); at += 2 * lanes_)
      std::fill_n(panel.data + (row * panel.row()) + at, lanes_, 0);
  }

  void from_reals(const Sequences<T>& from, const Sequences<T>& to, Panel<T>& panel,
                  const Lookaheads& ahead, T scale) const {
    const std::int64_t length = transform_.length;
    if (problem_.is_halved()) {
      const End<T> pairs{from, false};
      transform_(panel, ahead, {.from = &pairs});
      std::copy_n(panel.data, panel.row(), panel.data + (length * panel.row()));
      kernels_.untangle_panel(panel.data, length, panel.vectors, twiddles_.data(), false);
      return panel.store({to, false, scale / 2});
    }
    std::fill_n(panel.data, length * panel.row(), 0);
    kernels_.load(from, panel.data, {2 * panel.row(), panel.row()}, panel.vectors);
    transform_(panel, ahead);
    panel.store({to, false, scale});
  }

  /// The imaginary parts of the first term, and of the last if n is even, do not count.
  void to_reals(const Sequences<T>& from, const Sequences<T>& to, Panel<T>& panel,
                const Lookaheads& ahead, T scale) const {
    const std::int64_t length = transform_.length;
    panel.load({from, !problem_.is_halved()});
    clear_part(panel, 0, problem_.is_halved());
    if (problem_.is_halved()) {
      clear_part(panel, length, true);
      kernels_.untangle_panel(panel.data, length, panel.vectors, twiddles_.data(), true);
      const End<T> pairs{to, true, scale};
      return transform_(panel, ahead, {.to = &pairs});
    }
    for (std::int64_t k = 1; 2 * k < length; ++k) {
      const T* const term = panel.data + (k * panel.row());
      T* const conjugate = panel.data + ((length - k) * panel.row());
      for (std::int64_t at = 0; at < panel.row(); at += 2 * lanes_) {
        std::transform(term + at, term + at + lanes_, conjugate + at, std::negate{});
        std::copy_n(term + at + lanes_, lanes_, conjugate + at + lanes_);
      }
    }
    transform_(panel, ahead);
    kernels_.store(to, panel.data + lanes_, {2 * panel.row(), panel.row()}, scale);
  }

  const FourierKernels<T>& kernels_ = fourier_kernels<T>();
  std::int64_t lanes_ = lanes_of<T>();
  FourierProblem problem_;
  PanelTransform<T> transform_;
  std::vector<std::complex<T>> twiddles_;
};

}  // namespace corewise::detail::native
