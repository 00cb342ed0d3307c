// Tall matrices by TSQR. Each block of rows is factored as Q R in memory, and the R's are stacked.
// That shorter matrix has the same R, singular values and least-squares solution, and goes back to
// the same routine. Its Q or U, times those of the blocks, is the whole matrix's.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "backends/disk/job.hpp"
#include "backends/disk/rules/product.hpp"

namespace corewise::detail::disk {
namespace {

/// The R of their QR, by TSQR again: on pieces that stay in the processor's cache, one for a
/// thread.
Array triangle_of(Array rows) {
  const std::int64_t n = rows.shape(1);
  const std::int64_t piece = std::max(8 * n, (512 << 10) / (n * itemsize(rows.dtype())));
  while (rows.shape(0) >= 2 * piece) {
    const std::int64_t count = rows.shape(0) / piece;
    const std::int64_t each = rows.shape(0) / count;
    const Array triangles =
        linalg::qr(rows[Slice{0, count * each}].reshape({count, each, n}), linalg::QRMode::r).R;
    rows = concat({triangles.reshape({-1, n}), rows[Slice{count * each}]});
  }
  return linalg::qr(rows, linalg::QRMode::r).R;
}

class RowBlocks {
 public:
  /// For a matrix of these columns side by side. `q` receives each block's Q, if it is defined.
  RowBlocks(std::string_view name, const Arrays& columns, Array q) : q_(std::move(q)), rows_(0, 1) {
    for (const Array& part : columns) n_ += part.shape(1);
    const DType dtype = columns[0].dtype();
    // A block has at least 2n rows, so the stack has at most half as many as the matrix.
    const std::int64_t fitting =
        room_for(name, dtype, (24 * static_cast<double>(n_) * static_cast<double>(n_)) + 64) /
        (6 * n_);
    rows_ = Pieces(columns[0].shape(0),
                   std::min(fitting, std::max(16 * n_, ample_tile / (n_ * itemsize(dtype)))));
    const std::int64_t last = std::min(n_, columns[0].shape(0));
    stacked = backend(columns[0].device()).empty({((rows_.count() - 1) * n_) + last, n_}, dtype);

    const auto views = [&](std::int64_t i) {
      Arrays parts;
      for (const Array& part : columns) parts.push_back(part[rows_[i]]);
      return parts;
    };
    run_steps(rows_.count(), true, views, [&](std::int64_t i, const Arrays& tiles) {
      const Array block = tiles.size() == 1 ? tiles[0] : concat(tiles, 1);
      if (!q_.defined()) return Writes{{part_of(stacked, i), triangle_of(block)}};
      const auto [own_q, r] = linalg::qr(block);
      return Writes{{q_[rows_[i]], own_q}, {part_of(stacked, i), r}};
    });
  }

  /// Multiplies each block's Q by its rows of a factor of the stack.
  void rotate(const Array& factor) const {
    const auto views = [&](std::int64_t i) { return Arrays{q_[rows_[i]], part_of(factor, i)}; };
    run_steps(rows_.count(), true, views, [&](std::int64_t i, const Arrays& tiles) {
      return Writes{{q_[rows_[i]], matmul(tiles[0], tiles[1], {.out = tile_for(q_[rows_[i]])})}};
    });
  }

  Array stacked;

 private:
  Array part_of(const Array& stack, std::int64_t i) const {
    return stack[Slice{i * n_, (i + 1) * n_}];
  }

  Array q_;
  std::int64_t n_ = 0;
  Pieces rows_;
};

/// `finish` factors the stack, and returns the results of that. The first is to multiply the
/// blocks' Q. There are none if it failed, and then this returns false.
bool by_blocks(const LargeItem& item, const Arrays& columns, const Array& q,
               const std::function<Arrays(const Array&)>& finish) {
  const RowBlocks blocks =
      in_part(q.defined() ? 0.7 : 0.95, [&] { return RowBlocks(item.name, columns, q); });
  const Arrays factors = in_part(0.05, [&] { return finish(blocks.stacked); });
  if (factors.empty()) return false;
  if (q.defined()) in_part(0.25, [&] { blocks.rotate(factors[0]); });
  return true;
}

}  // namespace

bool tall_qr(const LargeItem& item) {
  const bool forms_q = item.operands.size() == 3;
  return by_blocks(item, {item[0]}, forms_q ? item[1] : Array{}, [&](const Array& stacked) {
    return forms_q ? attempt("qr", {stacked}, {{}, item[2]}) : attempt("qr_r", {stacked}, item[1]);
  });
}

bool tall_svd(const LargeItem& item) {
  const bool forms_u = item.operands.size() == 4;
  if (item[0].shape(0) < item[0].shape(1)) {
    return tall_svd({forms_u ? Arrays{item[0].T(), item[3].T(), item[2], item[1].T()}
                             : Arrays{item[0].T(), item[1]},
                     {},
                     item.name});
  }
  return by_blocks(item, {item[0]}, forms_u ? item[1] : Array{}, [&](const Array& stacked) {
    return forms_u ? attempt("svd_reduced", {stacked}, {{}, item[2], item[3]})
                   : attempt("svdvals", {stacked}, item[1]);
  });
}

bool tall_lstsq(const LargeItem& item) {
  const std::int64_t n = item[0].shape(1);
  // The default depends on the number of rows, which the stack no longer has.
  auto rcond = read_tile(item[2]).item<double>();
  if (std::isnan(rcond)) rcond = finfo(item[0].dtype()).eps * static_cast<double>(item[0].shape(0));
  return by_blocks(item, {item[0], item[1]}, {}, [&](const Array& stacked) {
    return attempt("lstsq", {stacked[{Slice{}, Slice{0, n}}], stacked[{Slice{}, Slice{n}}], rcond},
                   {item[3], item[4], item[5], item[6]});
  });
}

}  // namespace corewise::detail::disk
