// Merge sort: runs that fit are sorted in memory, and then merged, many at a time.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "backends/disk/job.hpp"
#include "backends/disk/rules/rules.hpp"
#include "backends/disk/settings.hpp"

namespace corewise::detail::disk {
namespace {

/// Keys, and for argsort the positions that they came from.
struct Records {
  Array keys;
  Array positions;

  Records map(const auto& f) const {
    return {f(keys), positions.defined() ? f(positions) : Array{}};
  }
  Records operator[](const Slice& part) const {
    return map([&](const Array& x) { return x[part]; });
  }
  std::int64_t size() const { return keys.size(); }

  Records sorted() const {
    if (!positions.defined()) return {sort(keys), {}};
    const Array order = argsort(keys);
    return map([&](const Array& x) { return take(x, order); });
  }

  Writes into(const Records& to) const {
    Writes writes{{to.keys, keys}};
    if (positions.defined()) writes.push_back({to.positions, positions});
    return writes;
  }
};

/// Merges the sorted runs that lie side by side in `from`, with `held` records in memory at most.
void merge(const Records& from, std::int64_t run_length, const Records& to, std::int64_t held) {
  struct SortedRun {
    Records unread;
    Records buffer = {};
  };
  std::vector<SortedRun> runs;
  for (std::int64_t at = 0; at < from.size(); at += run_length)
    runs.push_back({from[Slice{at, at + run_length}]});
  const std::int64_t share = held / std::ssize(runs);

  for (std::int64_t done = 0; done < from.size();) {
    Arrays lasts;
    for (SortedRun& run : runs) {
      if (run.buffer.keys.defined() && run.buffer.size() != 0) continue;
      run.buffer = run.unread[Slice{0, share}].map(read_tile);
      run.unread = run.unread[Slice{share}];
    }
    std::erase_if(runs, [](const SortedRun& run) { return run.buffer.size() == 0; });
    for (const SortedRun& run : runs) lasts.push_back(run.buffer.keys[Slice{-1}]);

    // Nothing unread sorts before the least of the buffers' last keys. Equal keys of later runs
    // wait, which keeps the sort stable.
    const auto least = argsort(concat(lasts))[0].item<std::size_t>();
    Arrays keys;
    Arrays positions;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Records& buffer = runs[i].buffer;
      const auto count =
          searchsorted(buffer.keys, lasts[least], i <= least ? Side::right : Side::left)
              .item<std::int64_t>();
      const Records ready = buffer[Slice{0, count}];
      keys.push_back(ready.keys);
      positions.push_back(ready.positions);
      buffer = buffer[Slice{count}];
    }
    const Records merged =
        Records{concat(keys), from.positions.defined() ? concat(positions) : Array{}}.sorted();
    in_part(static_cast<double>(merged.size()) / static_cast<double>(from.size()), [&] {
      for (const Write& write : merged.into(to[Slice{done, done + merged.size()}]))
        write_tile(write.view, write.tile);
    });
    done += merged.size();
  }
}

void merge_sort(const LargeItem& item, bool with_positions) {
  const Array& x = item[0];
  // The buffers, their concatenation, its sorted copy and the workspace of sorting.
  const std::int64_t bytes_each = (5 * itemsize(x.dtype())) + (with_positions ? 80 : 0);
  require_room(item.name, 4.0 * static_cast<double>(bytes_each), "for a few elements");
  const std::int64_t held = room() / bytes_each;
  const std::int64_t ways =
      std::clamp<std::int64_t>(held / 1024, std::min<std::int64_t>(held / 2, 4), 64);
  int passes = 1;
  for (std::int64_t length = held; length < x.size(); length *= ways) ++passes;

  const auto destination = [&](int pass) {
    const auto scratch = [&](DType dtype) { return backend(x.device()).empty(x.shape(), dtype); };
    if (!with_positions) return Records{pass == passes ? item[1] : scratch(x.dtype()), {}};
    return Records{scratch(x.dtype()), pass == passes ? item[1] : scratch(int64)};
  };
  const auto run = [&](std::int64_t i) {
    return Slice{i * held, std::min(x.size(), (i + 1) * held)};
  };
  Records records = destination(1);
  in_part(1.0 / passes, [&] {
    run_steps(
        ceil_div(x.size(), held), true, [&](std::int64_t i) { return Arrays{x[run(i)]}; },
        [&](std::int64_t i, const Arrays& tiles) {
          const Array positions =
              with_positions ? backend(tiles[0].device()).arange(tiles[0].size()) += i * held
                             : Array{};
          return Records{tiles[0], positions}.sorted().into(records[run(i)]);
        });
  });
  std::int64_t length = held;
  for (int pass = 2; pass <= passes; ++pass, length *= ways) {
    const Records merged = destination(pass);
    for (std::int64_t at = 0; at < x.size(); at += length * ways) {
      const Slice group{at, at + (length * ways)};
      const double share =
          static_cast<double>(records[group].size()) / static_cast<double>(x.size());
      in_part(share / passes, [&] { merge(records[group], length, merged[group], held); });
    }
    records = merged;
  }
}

}  // namespace

bool sort_by_merging(const LargeItem& item) {
  merge_sort(item, false);
  return true;
}

bool argsort_by_merging(const LargeItem& item) {
  merge_sort(item, true);
  return true;
}

}  // namespace corewise::detail::disk
