#pragma once

// QR iteration for large Hessenberg matrices, after Braman, Byers and Mathias (2002). Each round
// finds the Schur form of a window in the last corner, drops the eigenvalues that hardly couple to
// the rest, and takes the others as the shifts of a chain of bulges. Both work in windows on the
// diagonal, and reach the rest of the matrix by products.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "algorithm/blocked/francis.hpp"
#include "algorithm/blocked/hessenberg.hpp"
#include "algorithm/blocked/reorder.hpp"

namespace corewise::detail::blocked {

/// Whether a block of order 2 begins at (i, i).
template <class T>
bool starts_pair(const Matrix<T>& t, Size i) {
  return i + 1 < t.rows && t(i + 1, i) != T{};
}

/// Has the contract of `iterate_double_shifts`.
template <class T>
class MultishiftIteration {
 public:
  MultishiftIteration(const Matrix<T>& h, const Matrix<T>& z) : h_(h), z_(z) {}

  bool run() const {
    if (h_.rows <= largest_unblocked) return iterate_double_shifts(h_, z_);
    for (Size last = h_.rows - 1, idle_rounds = 0; last > 0;) {
      checkpoint();
      Span block{start_of_block(h_, last), last};
      const bool is_whole = block.size() <= largest_unblocked || idle_rounds > 30;
      const Size window = is_whole ? block.size() : window_for(block.size());
      std::vector<Shifts<T>> shifts;
      const std::optional<Size> dropped = deflate(block, window, shifts);
      if (!dropped) return false;
      block.last = last -= *dropped;
      idle_rounds = *dropped == 0 ? idle_rounds + 1 : 0;
      // While windows give many eigenvalues, a sweep is not worth its time.
      if (100 * *dropped > 14 * window || block.size() <= largest_unblocked) continue;
      for (Size i = 0; idle_rounds % 6 == 5 && i < std::ssize(shifts); ++i)
        shifts[i] = exceptional_shifts(h_, last - (2 * i), last - (2 * i));
      sweep(block, shifts);
    }
    return true;
  }

 private:
  using Real = RealOf<T>;
  static constexpr Size largest_unblocked = 60;

  Size window_for(Size order) const {
    return std::min({order / 3, std::max<Size>(h_.rows / 12, 20), Size{160}});
  }

  /// Turns what lies beside and above the window by u.
  void update_around(Span block, Span window, const Matrix<T>& u) const {
    const Span reach = z_.empty() ? block : Span{0, h_.rows - 1};
    multiply_in_place(
        h_.block(window.first, window.last + 1, u.rows, reach.last - window.last).transposed(),
        u.conj());
    multiply_in_place(h_.block(reach.first, window.first, window.first - reach.first, u.rows), u);
    if (!z_.empty()) multiply_in_place(z_.block(0, window.first, z_.rows, u.rows), u);
  }

  static void multiply_in_place(const Matrix<T>& a, const Matrix<T>& u) {
    if (a.empty()) return;
    const bool is_turned = !a.is_column_major();
    const auto old = Workspace<T>::copy_of(is_turned ? a.transposed() : a);
    multiply<T>(a, Update::assign, is_turned ? old.transposed() : Matrix<T>(old), u);
  }

  /// Moves to the top of t the blocks whose part of the spike, the column that couples the window
  /// to the rest, is too large to drop. Returns how many rows those have.
  static Size keep_coupled(const Matrix<T>& t, const Matrix<T>& v, Real spike) {
    using Limits = std::numeric_limits<Real>;
    const auto order_ending_at = [&](Size end) {
      return end > 1 && starts_pair(t, end - 2) ? 2 : 1;
    };
    Size kept = 0;
    for (Size end = t.rows; end > kept;) {
      const Size order = order_ending_at(end);
      Size i = end - order;
      Real size = magnitude(t(end - 1, end - 1));
      if (order == 2) size += std::sqrt(magnitude(t(i + 1, i))) * std::sqrt(magnitude(t(i, i + 1)));
      const Real coupling = spike * std::max(magnitude(v(0, i)), magnitude(v(0, end - 1)));
      if (coupling <= std::max(Limits::min() / Limits::epsilon(),
                               Limits::epsilon() * (size == 0 ? spike : size))) {
        end = i;
        continue;
      }
      for (Size above = 0; i > kept; i -= above) {
        above = order_ending_at(i);
        if (!exchange_blocks(t, v, i - above, above, order)) break;
      }
      kept = i + order;
    }
    return kept;
  }

  static void add_shifts(const Matrix<T>& t, std::vector<Shifts<T>>& shifts) {
    std::optional<T> single;
    for (Size i = 0; i < t.rows; ++i) {
      if (starts_pair(t, i)) {
        const EigenvaluePair<T> pair(t, i++);
        shifts.push_back({pair.first, pair.second});
      } else if (single) {
        shifts.push_back({*single, t(i, i)});
        single.reset();
      } else {
        single = t(i, i);
      }
    }
  }

  /// Returns how many of the block's last rows have converged, or nothing for a failure.
  std::optional<Size> deflate(Span block, Size order, std::vector<Shifts<T>>& shifts) const {
    const Span window{block.last + 1 - order, block.last};
    if (window.first == block.first && order <= 2) return order;
    const Matrix<T> own = h_.block(window.first, window.first, order, order);
    const auto t = Workspace<T>::copy_of(own);
    const Workspace<T> v(order, order);
    set_identity<T>(v);
    if (!iterate_double_shifts<T>(t, v)) return std::nullopt;
    const T spike = window.first == block.first ? T{} : h_(window.first, window.first - 1);
    const Size kept = keep_coupled(t, v, magnitude(spike));
    add_shifts(t.block(0, 0, kept, kept), shifts);
    if (kept == order) return 0;

    // What is kept goes back to Hessenberg form, with the spike as its first column.
    const Workspace<T> bordered(kept + 1, kept + 1);
    const Workspace<T> q(kept + 1, kept + 1);
    fill<T>(bordered, T{});
    for (Size i = 0; i < kept; ++i) bordered(i + 1, 0) = spike * conjugate(v(0, i));
    copy(bordered.from(1, 1), t.block(0, 0, kept, kept));
    reduce_to_hessenberg<T>(bordered, q);
    copy(t.block(0, 0, kept, kept), bordered.from(1, 1));
    multiply_in_place(t.top(kept).from(0, kept).transposed(), q.from(1, 1).conj());
    multiply_in_place(v.left(kept), q.from(1, 1));
    copy<T>(own, t);
    if (window.first > block.first)
      h_(window.first, window.first - 1) = kept == 0 ? T{} : bordered(1, 0);
    update_around(block, window, v);
    return order - kept;
  }

  /// At each time, bulge b is 3 b rows behind the first.
  void sweep(Span block, const std::vector<Shifts<T>>& shifts) const {
    const Size behind = 3 * (std::ssize(shifts) - 1);
    const Size stretch = behind + 3;
    const Workspace<T> room(2 * stretch, 2 * stretch);
    for (Size begin = block.first; stretch > 0 && begin < block.last + behind; begin += stretch) {
      const Span window{std::max(block.first, begin - behind),
                        std::min(block.last, begin + stretch + 1)};
      const Matrix<T> u = room.block(0, 0, window.size(), window.size());
      set_identity(u);
      for (Size lead = begin; lead < begin + stretch; ++lead) {
        const Matrix<T> filled = u.top(std::min(u.rows, lead + 3 - window.first));
        for (Size k = lead; const Shifts<T>& pair : shifts) {
          if (k >= block.first && k < block.last)
            chase_bulge(h_, block, k, pair, window, filled, window.first);
          k -= 3;
        }
      }
      update_around(block, window, u);
    }
  }

  Matrix<T> h_;
  Matrix<T> z_;
};

}  // namespace corewise::detail::blocked
