#pragma once

// One transform whose own elements fill the lanes, by Bailey's four steps (1990). The sequence is
// read as a row-major matrix: its columns are transformed, entry (k, j) is multiplied by root k j,
// the matrix is transposed, and its columns are transformed again.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <memory>

#include "algorithm/blocked/kernels.hpp"
#include "backends/native/fourier/panels.hpp"
#include "backends/native/runtime/thread_pool.hpp"

namespace corewise::detail::native {

/// How many times the work of n elements so many take, in whole vectors.
inline double padding_of(std::int64_t n, std::int64_t lanes) {
  return static_cast<double>(round_up(n, lanes)) / static_cast<double>(n);
}

/// The number of rows: a factor of n that leaves few lanes idle and needs few passes, near √n.
inline std::int64_t rows_for_four_steps(std::int64_t n, std::int64_t lanes) {
  const auto cost = [&](std::int64_t rows) {
    const auto half = [&](std::int64_t length) {
      return (static_cast<double>(algorithm::radices_of(length).size()) + 1.5) *
             padding_of(n / length, lanes);
    };
    const double imbalance = std::log2(static_cast<double>(n) / static_cast<double>(rows * rows));
    return half(rows) + half(n / rows) + (imbalance * (n <= 4096 ? 0.2 : 1));
  };
  std::int64_t best = 1;
  for (std::int64_t rows = 2; rows * rows <= n; ++rows) {
    if (n % rows == 0 && (best == 1 || cost(rows) < cost(best))) best = rows;
  }
  return best;
}

template <class T>
class FourStep {
 public:
  using Complex = std::complex<T>;

  /// The length is no prime, and has no factor above `largest_radix`.
  explicit FourStep(std::int64_t n)
      : first_(rows_for_four_steps(n, lanes_of<T>()), n),
        second_(n / first_.transform.length, n),
        roots_(n),
        groups_(second_.panels * second_.vectors),
        twiddles_(blocked::allocate(groups_ * first_.width * 2 * lanes_ * size)) {
    T* twiddle = static_cast<T*>(twiddles_.get());
    for (std::int64_t group = 0; group < groups_; ++group) {
      for (std::int64_t j = 0; j < first_.width; ++j, twiddle += 2 * lanes_) {
        for (std::int64_t lane = 0; lane < lanes_; ++lane)
          put(twiddle + lane, Complex(algorithm::unit_root(((group * lanes_) + lane) * j, n)));
      }
    }
  }

  /// `to` may be `from`. `ahead` is for the memory of the next transform, if this one is short.
  void operator()(const Complex* from, Complex* to, bool inverse, T scale,
                  const Lookaheads& ahead) const {
    const std::int64_t panel_step = first_.panels * first_.width * second_.row();
    const Scratch turned(second_.panels * panel_step * size);

    for_panels(first_, [&](std::int64_t i, Panel<T>& panel) {
      const End<T> columns{first_.columns(from, i), inverse};
      const Lookahead next =
          first_.panels == 1 ? ahead[0] : lookahead_for(first_.columns(from, i + 1));
      first_.transform(panel, {next}, {.from = &columns});
      kernels_.turn({.from = panel.data,
                     .rows = first_.transform.length,
                     .vectors = first_.vectors,
                     .to = turned.as<T>() + (i * first_.width * second_.row()),
                     .panels = second_.panels,
                     .panel_step = panel_step,
                     .panel_vectors = second_.vectors,
                     .twiddles = static_cast<const T*>(twiddles_.get()),
                     .factors = i == 0 ? nullptr : factors_of_panel(i, panel.spare)});
    });
    for_panels(second_, [&](std::int64_t i, Panel<T>& panel) {
      const End<T> columns{second_.columns(to, i), inverse, scale};
      const Lookahead next =
          second_.panels == 1 ? ahead[1] : lookahead_for(second_.columns(to, i + 1));
      second_.transform(panel, {next},
                        {.other_panel = turned.as<T>() + (i * panel_step), .to = &columns});
    });
  }

 private:
  static constexpr std::int64_t size = sizeof(T);

  /// The transforms of all columns, a panel of them at a time.
  struct Half {
    Half(std::int64_t length, std::int64_t n) : transform(length), count(n / length) {
      const std::int64_t lanes = lanes_of<T>();
      const std::int64_t all = ceil_div(count, lanes);
      // A long transform goes in panels of a few cache lines, which stay in the second-level cache.
      const std::int64_t most = n * size <= 32768 ? all : 256 / (2 * lanes * size);
      panels = ceil_div(all, most);
      vectors = ceil_div(all, panels);
      width = vectors * lanes;
    }

    std::int64_t row() const { return 2 * width; }
    Sequences<T> columns(const Complex* matrix, std::int64_t panel) const {
      const std::int64_t first = std::min(panel * width, count);
      return {.data = reinterpret_cast<T*>(const_cast<Complex*>(matrix) + first),
              .count = std::min(width, count - first),
              .step = 2,
              .reals = 2 * transform.length,
              .spacing = {2 * count, 1}};
    }

    PanelTransform<T> transform;
    std::int64_t count;
    std::int64_t panels = 0;
    std::int64_t vectors = 0;  ///< In a row of a panel.
    std::int64_t width = 0;    ///< The same in columns.
  };

  void put(T* lane, Complex value) const {
    lane[0] = value.real();
    lane[lanes_] = value.imag();
  }

  /// The table has the roots of the first panel's columns. Those of another are these times them.
  const T* factors_of_panel(std::int64_t panel, T* room) const {
    const std::int64_t rows = first_.transform.length;
    for (std::int64_t group = 0, k = 0; group < groups_; ++group) {
      for (std::int64_t lane = 0; lane < lanes_; ++lane, ++k)
        put(room + (2 * group * lanes_) + lane, k < rows ? roots_[k * panel * first_.width] : 0);
    }
    return room;
  }

  /// Calls `work(i, panel)` for each panel, on several threads if there are many.
  void for_panels(const Half& half, const auto& work) const {
    // Some lines more, since a load waits for any store that is a multiple of 4 KiB away.
    const std::int64_t reals = std::max(half.transform.length * half.row(), 2 * groups_ * lanes_) +
                               (5 * cache_line / size);
    const auto run = [&](std::int64_t begin, std::int64_t end) {
      const Scratch room(2 * reals * size);
      Panel<T> panel{room.as<T>(), room.as<T>() + reals, half.vectors, lanes_};
      for (std::int64_t i = begin; i < end; ++i) work(i, panel);
    };
    const std::int64_t share = ceil_div(1 << 15, reals) * (half.panels > 64 ? 8 : 1);
    if (half.panels <= share) return run(0, half.panels);
    parallel_for(ceil_div(half.panels, share), [&](std::int64_t piece) {
      checkpoint();
      run(piece * share, std::min(half.panels, (piece + 1) * share));
    });
  }

  const FourierKernels<T>& kernels_ = fourier_kernels<T>();
  std::int64_t lanes_ = lanes_of<T>();
  Half first_;
  Half second_;
  algorithm::RootTables<T> roots_;
  std::int64_t groups_;  ///< How many vectors the rows of the first half fill, with padding.
  std::shared_ptr<void> twiddles_;
};

}  // namespace corewise::detail::native
