// Triangular solves, Cholesky and LU. Each halves its matrix until a part fits in memory, which
// leaves nearly all the work, and the reads, to a few large products.

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "algorithm/blocked/determinant.hpp"
#include "backends/disk/job.hpp"
#include "backends/disk/rules/product.hpp"
#include "backends/disk/settings.hpp"

namespace corewise::detail::disk {
namespace {

using Pivots = std::vector<std::int64_t>;

std::int64_t room_beside(const Array& x) { return room() / itemsize(x.dtype()); }

/// x = a⁻¹ b, for a triangle. b may be x itself. False if a is singular.
bool solve_triangle(const Factor& a, bool lower, bool unit_diagonal, const Array& b,
                    const Array& x) {
  const std::int64_t n = x.shape(0);
  if (x.size() == 0) return true;
  if (3 * n * n <= room_beside(x)) {
    const Array triangle = a.as_read(read_tile(a.matrix));
    const Pieces columns(x.shape(1),
                         std::min<std::int64_t>((room_beside(x) - (n * n)) / (4 * n),
                                                std::max<std::int64_t>(1024, ample_tile / 8 / n)));
    const auto part = [&](const Array& whole, std::int64_t i) {
      return whole[{Slice{}, columns[i]}];
    };
    const std::string form =
        text("solve_triangular", lower ? "" : "_upper", unit_diagonal ? "_unit" : "");
    bool failed = false;
    run_steps(
        columns.count(), true,
        [&](std::int64_t i) { return failed ? Arrays{} : Arrays{part(b, i)}; },
        [&](std::int64_t i, const Arrays& tiles) {
          if (failed) return Writes{};
          const Arrays solved = attempt(form, {triangle, tiles[0]}, tile_for(part(x, i)));
          failed = solved.empty();
          return failed ? Writes{} : Writes{{part(x, i), solved[0]}};
        });
    return !failed;
  }
  const Slice first = lower ? Slice{0, n / 2} : Slice{n / 2};
  const Slice second = lower ? Slice{n / 2} : Slice{0, n / 2};
  if (!in_part(0.25, [&] {
        return solve_triangle(a.block(first, first), lower, unit_diagonal, b[first], x[first]);
      }))
    return false;
  in_part(0.5, [&] { multiply(x[second], b[second], a.block(second, first), {x[first]}); });
  return in_part(0.25, [&] {
    return solve_triangle(a.block(second, second), lower, unit_diagonal, x[second], x[second]);
  });
}

/// l is the factor of the lower triangle of a, which may be l itself. False if it has none.
bool factor_cholesky(const Array& a, const Array& l) {
  const std::int64_t n = l.shape(0);
  if (3 * n * n <= room_beside(l)) {
    const Arrays factor = attempt("cholesky", {read_tile(a)}, tile_for(l));
    if (!factor.empty()) write_tile(l, factor[0]);
    return !factor.empty();
  }
  const Slice head{0, n / 2};
  const Slice tail{n / 2};
  const Array below = l[{tail, head}];
  if (!in_part(0.125, [&] { return factor_cholesky(a[{head, head}], l[{head, head}]); }))
    return false;
  in_part(0.375, [&] {
    solve_triangle({l[{head, head}], true}, true, false, a[{tail, head}].T(), below.T());
  });
  // In strips that end at the diagonal, which spares most of the upper triangle.
  const Pieces strips(below.shape(0), ceil_div(below.shape(0), 4));
  for (std::int64_t i = 0; i < strips.count(); ++i) {
    const Slice columns{0, strips.start(i + 1)};
    in_part(0.0375 * static_cast<double>(i + 1), [&] {
      multiply(l[{tail, tail}][{strips[i], columns}], a[{tail, tail}][{strips[i], columns}],
               {below[strips[i]]}, {below[columns].T(), true});
    });
  }
  if (!in_part(0.115, [&] { return factor_cholesky(l[{tail, tail}], l[{tail, tail}]); }))
    return false;
  in_part(0.01, [&] { l[{head, tail}] = 0; });
  return true;
}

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

/// Of a matrix that is not wide, and may be `lu` itself. Pivots are chosen from whole columns.
Pivots factor_lu(const Array& a, const Array& lu) {
  if (3 * lu.size() <= room_beside(lu)) {
    std::array<Array, 2> results;
    execute(builtin("lu_panel"), {{read_tile(a)}}, {.out = {tile_for(lu), {}}}, results);
    write_tile(lu, results[0]);
    return results[1].to_vector<std::int64_t>();
  }
  const std::int64_t half = lu.shape(1) / 2;
  const Slice head{0, half};
  const Slice tail{half};
  const Array right = lu[{Slice{}, tail}];
  Pivots pivots = in_part(0.3, [&] { return factor_lu(a[{Slice{}, head}], lu[{Slice{}, head}]); });
  in_part(0.03, [&] { exchange_rows(pivots, a[{Slice{}, tail}], right); });
  in_part(0.17, [&] { solve_triangle({lu[{head, head}]}, true, true, right[head], right[head]); });
  in_part(0.35, [&] { multiply(right[tail], right[tail], {lu[{tail, head}]}, {right[head]}); });
  const Pivots later = in_part(0.13, [&] { return factor_lu(right[tail], right[tail]); });
  in_part(0.02, [&] { exchange_rows(later, lu[{tail, head}], lu[{tail, head}]); });
  for (const std::int64_t pivot : later) pivots.push_back(pivot + half);
  return pivots;
}

/// A few whole columns must fit, with their row numbers.
void require_columns(const Item& item) {
  room_for(item.name, item[0].dtype(), (16 * static_cast<double>(item[0].shape(0))) + 64);
}

struct Factored {
  Factored(const Item& item, double share) {
    require_columns(item);
    lu = backend(item[0].device()).empty(item[0].shape(), item[0].dtype(), Order::F);
    in_part(share, [&] { pivots = factor_lu(item[0], lu); });
  }

  Array lu;
  Pivots pivots;
};

bool substitute(const Factor& lu, bool transposed, const Pivots& pivots, const Array& b,
                const Array& x) {
  if (!transposed) in_part(0.04, [&] { exchange_rows(pivots, b, x); });
  const bool solved =
      in_part(0.48, [&] { return solve_triangle(lu, true, !transposed, transposed ? b : x, x); }) &&
      in_part(0.48, [&] { return solve_triangle(lu, false, transposed, x, x); });
  if (solved && transposed) in_part(0.04, [&] { exchange_rows(pivots, x, x, true); });
  return solved;
}

Factor given_factor(const Item& item) {
  return {item.variant.transposed ? item[0].T() : item[0], item.variant.conjugate};
}

}  // namespace

bool large_solve_triangular(const Item& item) {
  room_for(item.name, item[0].dtype(), 64);
  const Variant variant = item.variant;
  if (!variant.cholesky) {
    return solve_triangle(given_factor(item), variant.upper == variant.transposed,
                          variant.unit_diagonal, item[1], item[2]);
  }
  const Factor lower = variant.upper ? Factor{item[0].T(), true} : Factor{item[0]};
  return in_part(0.5, [&] { return solve_triangle(lower, true, false, item[1], item[2]); }) &&
         in_part(0.5, [&] {
           return solve_triangle({lower.matrix.T(), !lower.conjugated}, false, false, item[2],
                                 item[2]);
         });
}

/// U is the transpose of the L of the transpose.
bool large_cholesky(const Item& item) {
  room_for(item.name, item[0].dtype(), 64);
  return item.variant.upper ? factor_cholesky(item[0].T(), item[1].T())
                            : factor_cholesky(item[0], item[1]);
}

bool large_solve(const Item& item) {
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

bool large_det(const Item& item) {
  const Factored a(item, 1);
  const auto deliver = [&]<class T>(std::vector<T> entries) {
    const blocked::Determinant<T> determinant(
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

bool large_lu_factor(const Item& item) {
  const Factored a(item, 0.95);
  in_part(0.05, [&] { copyto(item[1], a.lu); });
  write_tile(item[2], backend("native").array(a.pivots));
  return true;
}

bool large_lu_solve(const Item& item) {
  require_columns(item);
  const Pivots pivots = read_tile(item[1]).to_vector<std::int64_t>();
  const auto is_stray = [&](std::int64_t pivot) {
    return pivot < 0 || pivot >= std::ssize(pivots);
  };
  if (std::ranges::any_of(pivots, is_stray)) return false;
  return substitute(given_factor(item), item.variant.transposed, pivots, item[2], item[3]);
}

}  // namespace corewise::detail::disk
