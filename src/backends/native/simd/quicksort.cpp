// Sorts a long row by quicksort. It partitions a vector at a time, and leaves the short ranges to
// the sorting network, which takes one of them in each lane.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "algorithm/heapsort.hpp"
#include "backends/native/simd/sorting.hpp"
#include "backends/native/simd/transpose.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

constexpr std::int64_t longest_leaf = 64;
constexpr std::int64_t keys_between_checkpoints = 1 << 16;

/// Fills a range from both ends: keys below the pivot from the front, and others from the back.
/// Each key is written at both ends, which spares a branch, so both must have room.
template <class T>
struct PartitionWriter {
  T pivot;
  T* front;
  T* back;

  void put(T key) {
    *front = back[-1] = key;
    const std::int64_t below = key < pivot ? 1 : 0;
    front += below;
    back -= 1 - below;
  }

  template <std::size_t Count>
  void put(std::array<Batch<T>, Count> block) {
    constexpr std::int64_t width = Batch<T>::size;
    // All the loads come first, since one may have to wait for the address of an earlier store.
    std::array<std::int64_t, Count> below;
    unroll<Count>([&](int i) {
      const unsigned lanes = lane_bits(block[i] < Batch<T>(pivot));
      block[i] = with_lanes_first(block[i], lanes);
      below[i] = std::popcount(lanes);
    });
    unroll<Count>([&](int i) {
      block[i].store_unaligned(front);
      block[i].store_unaligned(back - width);
      front += below[i];
      back += below[i] - width;
    });
  }
};

/// Moves the keys below `pivot` to the front, and counts them. There are more than `longest_leaf`.
template <class T>
[[gnu::noinline]] COREWISE_KERNEL std::int64_t partition_keys(std::span<T> keys, T pivot) {
  constexpr std::int64_t width = Batch<T>::size;
  constexpr int vectors = 4;
  constexpr std::size_t block = vectors * width;
  static_assert(2 * block <= longest_leaf);
  const auto load = [](const T* from) {
    std::array<Batch<T>, vectors> loaded;
    unroll<vectors>([&](int i) { loaded[i] = Batch<T>::load_unaligned(from + (i * width)); });
    return loaded;
  };
  PartitionWriter<T> writer{pivot, keys.data(), keys.data() + keys.size()};

  // Two blocks are held back to make room. Reading the next one at the end that has less room then
  // leaves enough for a block at both.
  auto pending = load(writer.front);
  const auto last = load(writer.back - block);
  const T* unread = writer.front + block;
  const T* unread_end = writer.back - block;
  for (std::size_t odd = keys.size() % block; odd > 0; --odd) writer.put(*unread++);
  for (std::size_t left = (keys.size() / block) - 2; left > 0; --left) {
    // All ones or none: a branch would be a guess.
    const std::size_t at_front = -std::size_t{unread <= writer.front + block};
    unread += block & at_front;
    unread_end -= block & ~at_front;
    writer.put(std::exchange(pending, load(at_front != 0 ? unread - block : unread_end)));
    if (left % (keys_between_checkpoints / block) == 128) checkpoint();
  }
  writer.put(pending);
  writer.put(last);
  return writer.front - keys.data();
}

/// Tukey's ninther: the median of three medians of three.
template <class T>
T choose_pivot(std::span<T> keys) {
  const auto median = [](T a, T b, T c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  };
  const std::size_t step = keys.size() / 9;
  const auto from = [&](std::size_t i) {
    return median(keys[i], keys[i + (3 * step)], keys[i + (6 * step)]);
  };
  return median(from(step / 2), from(step + (step / 2)), from((2 * step) + (step / 2)));
}

template <class T>
T next_key(T key) {
  if constexpr (std::is_integral_v<T>) {
    return key + 1;
  } else {
    return std::nextafter(key, greatest_key<T>);
  }
}

/// Collects short ranges until they fill the lanes of a vector, and then sorts them together.
template <class T>
class Leaves {
 public:
  void add(std::span<T> keys) {
    if (keys.size() < 2) return;
    rows_[count_].fill(greatest_key<T>);
    std::ranges::copy(keys, rows_[count_].data());
    longest_ = std::max<std::int64_t>(longest_, keys.size());
    homes_[count_++] = keys;
    if (count_ == homes_.size()) sort_all();
  }

  void sort_all() {
    const StridedRows<T> rows{reinterpret_cast<std::byte*>(&rows_), sizeof(rows_[0]), sizeof(T)};
    sort_rows(rows, rows, count_, longest_);
    for (std::size_t i = 0; i < count_; ++i)
      std::copy_n(rows_[i].data(), homes_[i].size(), homes_[i].data());
    count_ = longest_ = 0;
  }

 private:
  alignas(vector_bytes) std::array<std::array<T, longest_leaf>, Batch<T>::size> rows_;
  std::array<std::span<T>, Batch<T>::size> homes_;
  std::size_t count_ = 0;
  std::int64_t longest_ = 0;
};

/// No key is below `floor`. After `rounds` partitions the pivots have been poor, and heapsort takes
/// over.
template <class T>
void sort_keys(std::span<T> keys, T floor, int rounds, Leaves<T>& leaves) {
  for (; std::ssize(keys) > longest_leaf; --rounds) {
    if (rounds == 0) return algorithm::heapsort(keys, checkpoint);
    if (floor == greatest_key<T>) return;
    // A pivot at the floor is a repeated key, whose copies are split off and need no sorting.
    const T pivot = choose_pivot(keys);
    const T bound = pivot == floor ? next_key(floor) : pivot;
    const std::int64_t below = partition_keys(keys, bound);
    if (pivot != floor) sort_keys(keys.first(below), floor, rounds - 1, leaves);
    keys = keys.subspan(below);
    floor = bound;
  }
  leaves.add(keys);
}

struct CopiedKeys {
  bool have_stand_ins = false;
  bool are_sorted = true;
};

/// There is at least a vector of keys.
template <class T>
CopiedKeys copy_keys(StridedRow<T> input, std::span<T> keys) {
  constexpr std::int64_t width = Batch<T>::size;
  constexpr std::int64_t piece = 2048;
  const std::int64_t n = std::ssize(keys);
  StandIns<T> stand_ins;
  bool are_sorted = true;
  for (std::int64_t done = 0; done < n; done += piece) {
    if (done % keys_between_checkpoints == piece) checkpoint();
    const std::int64_t end = std::min(n, done + piece);
    if (input.stride == sizeof(T)) {
      std::copy_n(&input[done], end - done, &keys[done]);
    } else {
      for (std::int64_t i = done; i < end; ++i) keys[i] = input[i];
    }
    for (std::int64_t i = done; i < end; i += width) {
      T* const at = &keys[std::min(i, end - width)];
      stand_ins(Batch<T>::load_unaligned(at)).store_unaligned(at);
    }
    are_sorted = are_sorted && std::is_sorted(&keys[done == 0 ? 0 : done - 1], keys.data() + end);
  }
  return {.have_stand_ins = stand_ins.lanes() != 0, .are_sorted = are_sorted};
}

template <class T>
void quicksort_each(const Run& run) {
  constexpr T least_key = std::is_integral_v<T> ? std::numeric_limits<T>::min() : -greatest_key<T>;
  const std::int64_t n = run.operands[0].shape[0];
  Leaves<T> leaves;
  for (std::int64_t i = 0; i < run.count; ++i) {
    const StridedRow<T> input = StridedRows<T>::of(run.operands[0])[i];
    const StridedRow<T> output = StridedRows<T>::of(run.operands[1])[i];
    const std::span keys(&output[0], n);
    const auto [have_stand_ins, are_sorted] = copy_keys(input, keys);
    if (!are_sorted) sort_keys(keys, least_key, 2 * std::bit_width(keys.size()), leaves);
    leaves.sort_all();
    if constexpr (std::is_floating_point_v<T>) {
      if (have_stand_ins) restore_originals(input, output, n);
    }
  }
}

}  // namespace

LoopFunction quicksort(DType dtype) {
  return loop_for_keys(dtype, []<class T>(T) -> LoopFunction {
    // Partitioning one key at a time would be no faster than the radix sort.
    if constexpr (can_move_lanes) return quicksort_each<T>;
    return nullptr;
  });
}

}  // namespace corewise::detail::native::COREWISE_ISA
