// A matrix product in tiles whose sums stay in registers. Each entry adds up its terms in order, as
// in algorithm/product.hpp, so the two give the same bits.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/dtypes.hpp"
#include "ir/cores.hpp"
#include "ir/pieces.hpp"
#include "ir/unrolling.hpp"

namespace corewise::detail::ir {
namespace {

Number multiply_add(Number a, Number b, Number c) {
  const auto fma = [](Value x, Value y, Value z) { return applied(UfuncId::fma, {x, y, z}); };
  if (!a.im.defined()) return {fma(a.re, b.re, c.re)};
  return {applied(UfuncId::fnma, {a.im, b.im, fma(a.re, b.re, c.re)}),
          fma(a.im, b.re, fma(a.re, b.im, c.im))};
}

}  // namespace

void add_product(const Window& a, const Window& b, bool conjugates,
                 const std::function<void(Index, Index, Number)>& store) {
  if (a.shape[0] == 0 || b.shape[1] == 0) return;
  const std::int64_t parts = parts_of(a.computed);
  const auto tile = [&](Index top, std::int64_t rows, Index left, std::int64_t columns) {
    const Window sums = new_window(a.computed, {rows, columns});
    const auto for_entries = [&](const auto& visit) {
      for (std::int64_t i = 0; i < rows * columns; ++i) visit(i / columns, i % columns, i * parts);
    };
    for_entries([&](auto, auto, Index at) { sums.write(at, {number(bool_, 0)}); });
    loop(0, a.shape[1], [&](Index k) {
      std::vector<Number> row;
      for (std::int64_t j = 0; j < columns; ++j) row.push_back(b.read(b.place(k, left + j)));
      Number factor;
      for_entries([&](std::int64_t i, std::int64_t j, Index at) {
        if (j == 0) factor = a.read(a.place(top + i, k));
        if (j == 0 && conjugates && factor.im.defined()) factor.im = -factor.im;
        sums.write(at, multiply_add(factor, row[j], sums.read(at)));
      });
    });
    for_entries(
        [&](std::int64_t i, std::int64_t j, Index at) { store(top + i, left + j, sums.read(at)); });
  };
  // A tile loads a row and a column for each round, so a square one loads least.
  const std::int64_t entries = most_unrolled_rounds / parts;
  const std::int64_t widest = std::max<std::int64_t>(3, entries / a.shape[0]);
  loop_in_even_pieces(0, b.shape[1], widest, [&](Index left, std::int64_t columns) {
    loop_in_even_pieces(0, a.shape[0], entries / columns,
                        [&](Index top, std::int64_t rows) { tile(top, rows, left, columns); });
  });
}

}  // namespace corewise::detail::ir
