// Running totals. A long axis is cut into pieces, whose totals are scanned first.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/programs/device_code.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t group_size = 64;

/// Each thread scans one piece of operand 0, in a row of `tile`, which the group fills and empties
/// together so that neighbouring threads touch neighbouring elements. Operand 1 gets the running
/// totals, or with ONLY_TOTALS each piece's last. Operand 2 has the total before each later piece.
constexpr std::string_view scan_pieces = R"(
  const idx length = PARAMETER(0), pieces = PARAMETER(1), all = items * pieces;
  const int across = PARAMETER(2), shift = PARAMETER(3), width = 1 << shift;
  PER_THREAD int t = THREAD_IN_GROUP;
  const idx own = min(thread, all - 1), item = across ? own % items : own / pieces;
  const idx piece = across ? own / items : own % pieces, first = piece * length;
  LOCAL E0 tile[GROUP_SIZE][256 / (sizeof(E0) < 8 ? 8 : sizeof(E0)) + 1];
  LOCAL idx from[GROUP_SIZE], to[GROUP_SIZE];
  LOCAL int last[GROUP_SIZE];
#define ROW(j) (across ? t : ((j) * GROUP_SIZE + t) >> shift)
#define COLUMN(j) (across ? (j) : t & (width - 1))
  E0 running = {{0}};
  const u8 is_seeded = !ONLY_TOTALS && piece > 0;
  if (is_seeded) running = *(GLOBAL E0*)&AT(2, item, piece - 1, 0);
  for (idx done = 0; done < length; done += width) {
    from[t] = (GLOBAL u8*)&AT(0, item, first + done, 0) - b0;
    to[t] = (GLOBAL u8*)&AT(1, item, first + done, 0) - b1;
    last[t] = min(SIZE(0) - first - done, (idx)width) - 1;
    BARRIER;
    for (int batch = 0; batch < width; batch += 16) {
      E0 held[16];  // All are asked for before any is waited for.
#pragma unroll
      for (int k = 0; k < 16; ++k) {
        const int j = (batch + k) & (width - 1), row = ROW(j), column = COLUMN(j) < last[row] ? COLUMN(j) : last[row];
        held[k] = *(GLOBAL E0*)(b0 + from[row] + column * a.o[0].core[0]);
      }
#pragma unroll
      for (int k = 0; k < 16; ++k) {
        if (batch + k < width) tile[ROW(batch + k)][COLUMN(batch + k)] = held[k];
      }
    }
    BARRIER;
    for (int j = 0; j <= last[t]; ++j) {
      E0 next = tile[t][j];
      if (is_seeded || done + j > 0) combine(running.v, next.v, next.v);
      tile[t][j] = running = next;
    }
    BARRIER;
    for (int j = 0; !ONLY_TOTALS && j < width; ++j) {
      const int row = ROW(j), column = COLUMN(j);
      if (GROUP * GROUP_SIZE + row < all && column <= last[row])
        *(GLOBAL E0*)(b1 + to[row] + column * a.o[1].core[0]) = tile[row][column];
    }
    BARRIER;
  }
  if (ONLY_TOTALS && thread < all) *(GLOBAL E0*)&AT(1, item, piece, 0) = running;
)";

void scan_into(const Array& out, const Dims& loop, const Array& x, UfuncId ufunc) {
  const DType dtype = out.dtype();
  const std::int64_t n = x.shape(-1);
  const std::int64_t widest = 256 / std::max<std::int64_t>(itemsize(dtype), 8);
  const auto shift = std::bit_width(static_cast<std::uint64_t>(std::min(n, widest) - 1));
  const std::int64_t length = is_reorderable(ufunc) ? std::min(n, widest) : n;
  const std::int64_t pieces = ceil_div(n, length);
  const bool across = items_lie_closer(x, loop);
  const auto run = [&](const Array& to, const Array& before, bool only_totals) {
    launch({.loop = loop,
            .operands = {x, to, before},
            .functions = text(function_of("combine", ufunc, {dtype, dtype, dtype}),
                              "#define ONLY_TOTALS ", only_totals ? "1\n" : "0\n"),
            .body = scan_pieces,
            .parameters = {length, pieces, across ? 1 : 0, static_cast<std::int64_t>(shift)},
            .threads_for_item = pieces,
            .group_size = group_size});
  };
  if (pieces == 1) {
    run(out, x, false);
    return;
  }
  const Array totals = results_of_pieces(x, loop, pieces, dtype);
  const Array before = empty_like(totals);
  run(totals, x, true);
  scan_into(before, loop, totals, ufunc);
  run(out, before, false);
}

}  // namespace

Array scan(const Task& task) {
  scan_into(task[1], task.loop, task[0], task.computation().ufunc);
  return {};
}

}  // namespace corewise::detail::gpu
