// A stable merge sort. Groups sort tiles in local memory, and then each pass merges pairs of runs.
//
// Threads share a merge by its output: a bisection tells each how many of the elements before its
// share come from the left run ("merge path": Odeh, Green, Mwassi, Shmueli and Birk, 2012).

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "backends/gpu/methods/methods.hpp"
#include "backends/gpu/methods/ordering.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::gpu {
namespace {

constexpr std::int64_t tile_threads = 256;
/// A thread's elements. It is odd, so that neighbouring threads' shares begin in different banks.
constexpr std::int64_t share = 7;
/// Of complex128, this fits the 32 KiB of local memory that any OpenCL device has.
constexpr std::int64_t tile = tile_threads * share;

/// SPLIT sets `taken` to how many of the first `rank` merged elements come from the left run, where
/// KEY(i) is an element. MERGE puts the share that starts there into `own`, and its places into
/// `from`.
constexpr std::string_view merging = R"(
#define LESSER(x, y) ((x) < (y) ? (x) : (y))
#define SPLIT(Index, taken, KEY, begin, middle, end, rank) \
  Index taken = (rank) - LESSER(rank, (end) - (middle)); \
  for (Index most = LESSER(rank, (middle) - (begin)); taken < most;) { \
    const Index tried = taken + (most - taken) / 2; \
    if (precedes(KEY((middle) + (rank) - 1 - tried), KEY((begin) + tried))) most = tried; else taken = tried + 1; \
  }
#define IN_TILE(i) keys[LESSER(i, GROUP_SIZE * SHARE - 1)]
#define FOR_SHARE _Pragma("unroll") for (int e = 0; e < SHARE; ++e)
#define MERGE(begin, middle, end, rank) { \
  SPLIT(int, taken, IN_TILE, begin, middle, end, rank) \
  int left = (begin) + taken, right = (middle) + (rank) - taken; \
  E0 x = IN_TILE(left), y = IN_TILE(right); \
  FOR_SHARE { \
    const u8 is_right = right < (end) && (left >= (middle) || precedes(y, x)); \
    own[e] = is_right ? y : x; \
    from[e] = is_right ? right++ : left++; \
    const E0 next = IN_TILE(is_right ? right : left); \
    if (is_right) y = next; else x = next; \
  } }
#define PUT_BACK \
  BARRIER; \
  FOR_SHARE keys[t * SHARE + e] = own[e]; \
  FOR_SHARE if (WITH_POSITIONS) places[t * SHARE + e] = from[e]; \
  BARRIER
#define DECLARE_TILE \
  LOCAL E0 keys[GROUP_SIZE * SHARE]; \
  LOCAL u16 places[GROUP_SIZE * SHARE]; \
  E0 own[SHARE]; \
  int from[SHARE]; \
  PER_THREAD int t = THREAD_IN_GROUP
)";

/// A team of 2^PARAMETER(0) threads sorts a run of operand 0, so a group takes many short rows.
/// Each row has PARAMETER(1) runs. Operand 1 gets the keys, and operand 2 their positions.
constexpr std::string_view sort_tiles = R"(
  DECLARE_TILE;
  const int team = 1 << PARAMETER(0), member = t & (team - 1), base = (t - member) * SHARE;
  const idx run = thread >> PARAMETER(0), item = min(run / PARAMETER(1), items - 1);
  const idx first = (run - item * PARAMETER(1)) * team * SHARE;
  PER_THREAD int end = base + (first < SIZE(0) ? min(SIZE(0) - first, (idx)team * SHARE) : 0);
  FOR_SHARE own[e] = AT(0, item, min(first + e * team + member, SIZE(0) - 1), 0);
  FOR_SHARE keys[base + e * team + member] = own[e];
  BARRIER;
  FOR_SHARE own[e] = keys[from[e] = t * SHARE + e];
#pragma unroll
  for (int round = 0; round < SHARE; ++round) {
#pragma unroll
    for (int e = round % 2; e + 1 < SHARE; e += 2) {
      const E0 x = own[e], y = own[e + 1];
      const int i = from[e], j = from[e + 1];
      if (t * SHARE + e + 1 < end && precedes(y, x)) own[e] = y, own[e + 1] = x, from[e] = j, from[e + 1] = i;
    }
  }
  PUT_BACK;
  for (int width = 1; width < team; width *= 2) {
    const int begin = (t & -(2 * width)) * SHARE;
    const int middle = LESSER(begin + width * SHARE, end), stop = LESSER(middle + width * SHARE, end);
    if (t * SHARE < end) MERGE(begin, middle, stop, t * SHARE - begin)
    FOR_SHARE if (WITH_POSITIONS && t * SHARE + e < end) from[e] = places[from[e]];
    PUT_BACK;
  }
  FOR_SHARE {
    const int i = e * team + member;
    if (base + i < end) *(GLOBAL E0*)&AT(1, item, first + i, 0) = keys[base + i];
    if (base + i < end && WITH_POSITIONS) AT(2, item, first + i, 0).v[0] = first + places[base + i] - base;
  }
)";

/// For the tile numbered `number` among all, of which a row has PARAMETER(1), in a pass over runs
/// of PARAMETER(0) tiles.
constexpr std::string_view find_runs = R"(
  const idx item = number / PARAMETER(1), tile = number - item * PARAMETER(1), width = PARAMETER(0) * TILE;
  const idx begin = (tile & -(2 * PARAMETER(0))) * TILE, rank = tile * TILE - begin;
  const idx middle = min(begin + width, SIZE(0)), end = min(middle + width, SIZE(0));
)";

constexpr std::string_view split_runs = R"(
#define IN_ROW(i) AT(0, item, i, 0)
  SPLIT(idx, taken, IN_ROW, begin, middle, end, rank)
  AT(1, item, tile, 0).v[0] = taken;
)";

/// Operands 0 and 2 have the keys and their positions, 1 and 3 get them, and 4 has the splits.
constexpr std::string_view merge_runs = R"(
  DECLARE_TILE;
  const int count = min(end - begin - rank, (idx)TILE);
  const idx taken = AT(4, item, tile, 0).v[0];
  const int lefts = (begin + rank + TILE < end ? AT(4, item, tile + 1, 0).v[0] : middle - begin) - taken;
#define SOURCE(i) ((i) < lefts ? begin + taken + (i) : middle + rank - taken + (i) - lefts)
  FOR_SHARE own[e] = AT(0, item, SOURCE(LESSER(e * GROUP_SIZE + t, count - 1)), 0);
  FOR_SHARE keys[e * GROUP_SIZE + t] = own[e];
  BARRIER;
  MERGE(0, lefts, count, LESSER(t * SHARE, count))
  PUT_BACK;
  E2 positions[SHARE];
  FOR_SHARE if (WITH_POSITIONS) positions[e] = AT(2, item, SOURCE(places[LESSER(e * GROUP_SIZE + t, count - 1)]), 0);
  FOR_SHARE {
    const int i = e * GROUP_SIZE + t;
    if (i < count) *(GLOBAL E0*)&AT(1, item, begin + rank + i, 0) = keys[i];
    if (i < count && WITH_POSITIONS) *(GLOBAL E2*)&AT(3, item, begin + rank + i, 0) = positions[e];
  }
)";

}  // namespace

void sort_into(const Sorted& into, const Dims& loop, const Array& x) {
  const std::int64_t n = x.shape(-1);
  if (n == 0) return;
  const bool with_positions = into.positions.defined();
  const std::string functions =
      text(ordering_of(x.dtype()), "#define SHARE ", share, "\n#define TILE ", tile,
           "\n#define WITH_POSITIONS ", with_positions ? 1 : 0, merging);
  const auto positions_of = [&](const Sorted& runs) {
    return with_positions ? runs.positions : runs.keys;
  };
  const std::int64_t tiles = ceil_div(n, tile);
  const auto passes = std::bit_width(static_cast<std::uint64_t>(tiles - 1));
  // The passes go back and forth between the two, and end in `into`.
  Sorted runs = into;
  Sorted spare;
  if (passes > 0)
    spare = {empty_like(into.keys), with_positions ? empty_like(into.positions) : Array{}};
  if (passes % 2 == 1) std::swap(runs, spare);

  const auto shift =
      std::bit_width(static_cast<std::uint64_t>(ceil_div(std::min(n, tile), share) - 1));
  launch({.loop = loop,
          .operands = {x, runs.keys, positions_of(runs)},
          .functions = functions,
          .body = sort_tiles,
          .parameters = {static_cast<std::int64_t>(shift), tiles},
          .threads_for_item = tiles << shift,
          .group_size = tile_threads});
  for (std::int64_t width = 1; width < tiles; width *= 2) {
    const Array splits = backend(x.device()).empty(splice(loop, loop.size(), 0, tiles), int64);
    launch({.loop = loop,
            .operands = {runs.keys, splits},
            .functions = functions,
            .body = text("\n  const idx number = thread;", find_runs, split_runs),
            .parameters = {width, tiles},
            .threads_for_item = tiles});
    launch({.loop = loop,
            .operands = {runs.keys, spare.keys, positions_of(runs), positions_of(spare), splits},
            .functions = functions,
            .body = text("\n  const idx number = GROUP;", find_runs, merge_runs),
            .parameters = {width, tiles},
            .threads_for_item = tiles * tile_threads,
            .group_size = tile_threads});
    std::swap(runs, spare);
  }
}

Array merge_sort(const Task& task) {
  const Array& out = task[1];
  const bool wants_positions = task.computation().id == PrimitiveId::argsort;
  sort_into(wants_positions ? Sorted{empty_like(out, task[0].dtype()), out} : Sorted{out, {}},
            task.loop, task[0]);
  return {};
}

}  // namespace corewise::detail::gpu
