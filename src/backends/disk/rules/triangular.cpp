// Triangular solves, Cholesky and LU, by the halving of algorithm/blocked/halving.hpp. A leaf is a
// block that fits in memory, so nearly all the reads are those of a few large products.

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "algorithm/blocked/determinant.hpp"
#include "algorithm/blocked/halving.hpp"
#include "backends/disk/job.hpp"
#include "backends/disk/rules/product.hpp"
#include "backends/disk/settings.hpp"

namespace corewise::detail::disk {
namespace {

using blocked::Lines;
using blocked::Part;
using Pivots = std::vector<std::int64_t>;

std::int64_t room_beside(const Array& x) { return room() / itemsize(x.dtype()); }

/// x is b with row i exchanged for row `pivots[i]`, for each i in turn, or undoing that.
void exchange_rows(std::span<const std::int64_t> pivots, const Array& b, const Array& x,
                   bool undoing = false) {
  const std::int64_t m = x.shape(0);
  if (x.size() == 0) return;
  Pivots origins(m);
  std::ranges::generate(origins, [next = std::int64_t{0}]() mutable { return next++; });
  for (std::size_t done = 0; done < pivots.size(); ++done) {
    const std::size_t i = undoing ? pivots.size() - 1 - done : done;
    std::swap(origins[i], origins[pivots[i]]);
  }
  const Array order = backend(corewise::disk::get_tile_device()).array(origins);
  const Pieces columns(
      x.shape(1),
      std::min(room_beside(x) / 6, b.strides()[0] < b.strides()[1] ? ample_tile / 8 : room()) / m);
  const auto part = [&](const Array& whole, std::int64_t i) {
    return whole[{Slice{}, columns[i]}];
  };
  run_steps(
      columns.count(), true, [&](std::int64_t i) { return Arrays{part(b, i)}; },
      [&](std::int64_t i, const Arrays& tiles) {
        return Writes{{part(x, i), tiles[0].c_contiguous() ? take(tiles[0], order, 0)
                                                           : take(tiles[0].T(), order, 1).T()}};
      });
}

/// A matrix that steps overwrite. They read `initial` in its place until it has been written.
struct Target {
  Array values;
  Array initial = values;
  bool conjugated = false;  ///< Only for a matrix that is just read.

  Factor factor() const { return {values, conjugated}; }
};

class DiskSteps {
 public:
  static constexpr bool has_whole_panels = false;

  explicit DiskSteps(DType dtype) : room_(room() / itemsize(dtype)) {}

  static std::int64_t height(const Target& a) { return a.values.shape(0); }
  static std::int64_t width(const Target& a) { return a.values.shape(1); }
  static Target block(const Target& a, Lines rows, Lines columns) {
    const std::vector<Index> index{Slice{rows.begin, rows.end}, Slice{columns.begin, columns.end}};
    return {a.values[index], a.initial[index], a.conjugated};
  }
  static std::int64_t cut(std::int64_t n) { return n / 2; }
  bool is_leaf(std::int64_t height, std::int64_t width) const {
    return 3 * height * width <= room_;
  }

  /// The triangle stays in memory, and the columns of b stream past it.
  void substitute(const Target& a, Part triangle, bool unit_diagonal, const Target& b) {
    const std::int64_t n = height(a);
    const Array tile = a.factor().as_read(read_tile(a.values));
    const std::string form = text("solve_triangular", triangle == Part::lower ? "" : "_upper",
                                  unit_diagonal ? "_unit" : "");
    const Pieces columns(width(b), std::min((room_ - (n * n)) / (4 * n),
                                            std::max<std::int64_t>(1024, ample_tile / 8 / n)));
    const auto views = [&](std::int64_t i) {
      return failed ? Arrays{} : Arrays{b.initial[{Slice{}, columns[i]}]};
    };
    run_steps(columns.count(), true, views, [&](std::int64_t i, const Arrays& tiles) {
      if (failed) return Writes{};
      const Array view = b.values[{Slice{}, columns[i]}];
      const Arrays solved = attempt(form, {tile, tiles[0]}, tile_for(view));
      failed = solved.empty();
      if (failed) return Writes{};
      return Writes{{view, solved[0]}};
    });
  }

  void factor_lu_panel(const Target& a, Lines columns) {
    const Target panel = block(a, {columns.begin, height(a)}, columns);
    const Arrays factors =
        attempt("lu_panel", {read_tile(panel.initial)}, {tile_for(panel.values), {}});
    write_tile(panel.values, factors[0]);
    for (const std::int64_t pivot : factors[1].to_vector<std::int64_t>())
      pivots.push_back(columns.begin + pivot);
  }

  void factor_cholesky_panel(const Target& a, Lines columns) {
    const Target square = block(a, columns, columns);
    const Arrays factor = attempt("cholesky", {read_tile(square.initial)}, tile_for(square.values));
    failed = factor.empty();
    if (!failed) write_tile(square.values, factor[0]);
  }

  static void subtract_product(const Target& c, const Target& a, const Target& b) {
    multiply(c.values, c.initial, a.factor(), b.factor());
  }

  /// In four strips that end at the diagonal, which spares most of the upper triangle.
  static void subtract_gram(const Target& c, const Target& a, const Target& b) {
    const Pieces strips(height(c), ceil_div(height(c), 4));
    for (std::int64_t i = 0; i < strips.count(); ++i) {
      const std::int64_t end = strips.start(i + 1);
      const Target strip = block(c, {strips.start(i), end}, {0, end});
      in_part(0.1 * static_cast<double>(i + 1), [&] {
        multiply(strip.values, strip.initial, {a.values[strips[i]]},
                 {b.values[Slice{0, end}].T(), true});
      });
    }
  }

  void solve(const Target& a, Part triangle, bool unit_diagonal, const Target& b) {
    if (b.values.size() != 0) blocked::solve_by_halves(*this, a, triangle, unit_diagonal, b);
  }
  void solve_from_right(const Target& l, const Target& b) {
    solve({.values = l.values, .conjugated = true}, Part::lower, false,
          {b.values.T(), b.initial.T()});
  }

  /// The rows above those are not read, since no pivot lies there.
  void exchange_rows(const Target& a, Lines rows) const {
    Pivots relative(pivots.begin() + rows.begin, pivots.begin() + rows.end);
    for (std::int64_t& pivot : relative) pivot -= rows.begin;
    disk::exchange_rows(relative, a.initial[Slice{rows.begin}], a.values[Slice{rows.begin}]);
  }

  static void clear(const Target& a) { Array{a.values} = 0; }

  void stage(double share, const auto& work) const {
    if (!failed) in_part(share, work);
  }
  static Target updated(const Target& a) { return {a.values}; }

  Pivots pivots;
  bool failed = false;

 private:
  std::int64_t room_;  ///< In elements.
};

/// x = a⁻¹ b, where b may be x itself. False if the triangle is singular.
bool solve_triangle(const Factor& a, Part triangle, bool unit_diagonal, const Array& b,
                    const Array& x) {
  DiskSteps steps(x.dtype());
  steps.solve({.values = a.matrix, .conjugated = a.conjugated}, triangle, unit_diagonal, {x, b});
  return !steps.failed;
}

/// A few whole columns must fit, with their row numbers.
void require_columns(const LargeItem& item) {
  room_for(item.name, item[0].dtype(), (16 * static_cast<double>(item[0].shape(0))) + 64);
}

struct Factored {
  Factored(const LargeItem& item, double share) {
    require_columns(item);
    lu = backend(item[0].device()).empty(item[0].shape(), item[0].dtype(), Order::F);
    DiskSteps steps(lu.dtype());
    in_part(share,
            [&] { blocked::factor_lu_by_halves(steps, Target{lu, item[0]}, {0, lu.shape(1)}); });
    pivots = std::move(steps.pivots);
  }

  Array lu;
  Pivots pivots;
};

bool substitute(const Factor& lu, bool transposed, const Pivots& pivots, const Array& b,
                const Array& x) {
  if (!transposed) in_part(0.04, [&] { exchange_rows(pivots, b, x); });
  const bool solved =
      in_part(
          0.48,
          [&] { return solve_triangle(lu, Part::lower, !transposed, transposed ? b : x, x); }) &&
      in_part(0.48, [&] { return solve_triangle(lu, Part::upper, transposed, x, x); });
  if (solved && transposed) in_part(0.04, [&] { exchange_rows(pivots, x, x, true); });
  return solved;
}

Factor given_factor(const LargeItem& item) {
  return {item.variant.transposed ? item[0].T() : item[0], item.variant.conjugate};
}

}  // namespace

bool large_solve_triangular(const LargeItem& item) {
  room_for(item.name, item[0].dtype(), 64);
  const Variant variant = item.variant;
  if (!variant.cholesky) {
    return solve_triangle(given_factor(item),
                          variant.upper == variant.transposed ? Part::lower : Part::upper,
                          variant.unit_diagonal, item[1], item[2]);
  }
  const Factor lower = variant.upper ? Factor{item[0].T(), true} : Factor{item[0]};
  return in_part(0.5,
                 [&] { return solve_triangle(lower, Part::lower, false, item[1], item[2]); }) &&
         in_part(0.5, [&] {
           return solve_triangle({lower.matrix.T(), !lower.conjugated}, Part::upper, false, item[2],
                                 item[2]);
         });
}

/// U is the transpose of the L of the transpose.
bool large_cholesky(const LargeItem& item) {
  room_for(item.name, item[0].dtype(), 64);
  const Target l = item.variant.upper ? Target{item[1].T(), item[0].T()} : Target{item[1], item[0]};
  DiskSteps steps(item[0].dtype());
  blocked::factor_cholesky_by_halves(steps, l, {0, item[0].shape(0)});
  return !steps.failed;
}

bool large_solve(const LargeItem& item) {
  const Array& x = item.operands.back();
  const double share =
      1 / (1 + (3 * static_cast<double>(x.shape(1)) / static_cast<double>(x.shape(0))));
  const Factored a(item, share);
  return in_part(1 - share, [&] {
    // A NaN anywhere reaches the last pivot, and passes through instead of failing.
    if (isnan(read_tile(a.lu[{-1, -1}]))) {
      Array{x} = nan;
      return true;
    }
    if (item.operands.size() == 2) {
      in_part(0.02, [&] { Array{x} = 0; });
      in_part(0, [&] { view_of(x, x.shape(0), x.strides()[0] + x.strides()[1]) = 1; });
    }
    return substitute({a.lu}, false, a.pivots, item[1], x);
  });
}

bool large_det(const LargeItem& item) {
  const Factored a(item, 1);
  const auto deliver = [&]<class T>(std::vector<T> entries) {
    const blocked::PivotProduct<T> determinant(
        blocked::vector_at(entries.data(), std::ssize(entries)), a.pivots.data());
    const bool in_two_parts = item.operands.size() == 3;
    write_tile(item[1],
               backend("native").full({}, in_two_parts ? determinant.sign() : determinant.value()));
    if (in_two_parts) write_tile(item[2], backend("native").full({}, determinant.logarithm()));
  };
  const Array entries = read_tile(diagonal(a.lu));
  is_complex(entries.dtype()) ? deliver(entries.to_vector<std::complex<double>>())
                              : deliver(entries.to_vector<double>());
  return true;
}

bool large_lu_factor(const LargeItem& item) {
  const Factored a(item, 0.95);
  in_part(0.05, [&] { copyto(item[1], a.lu); });
  write_tile(item[2], backend("native").array(a.pivots));
  return true;
}

bool large_lu_solve(const LargeItem& item) {
  require_columns(item);
  const Pivots pivots = read_tile(item[1]).to_vector<std::int64_t>();
  const auto is_stray = [&](std::int64_t pivot) {
    return pivot < 0 || pivot >= std::ssize(pivots);
  };
  if (std::ranges::any_of(pivots, is_stray)) return false;
  return substitute(given_factor(item), item.variant.transposed, pivots, item[2], item[3]);
}

}  // namespace corewise::detail::disk
