#include "backends/native/elementwise/pairwise_trees.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "backends/native/runtime/thread_pool.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {
namespace {

/// Splitting at whole leaves keeps them full, and aligned as the core is.
std::int64_t middle(const PairwiseTrees::Tree& tree, std::int64_t begin, std::int64_t end) {
  return begin + round_up((end - begin) / 2, tree.leaf_length());
}

std::int64_t offset_in_core(const Items& in, std::int64_t position) {
  if (in.rank == 0) return 0;
  std::int64_t offset = 0;
  for (std::size_t axis = in.rank - 1; axis > 0; --axis) {
    offset += position % in.shape[axis] * in.strides[axis];
    position /= in.shape[axis];
  }
  return offset + (position * in.strides[0]);
}

FoldFunction widening_sum_for(const Request& request, DType stored) {
  const auto is_wide = [](DType dtype) { return dtype == int64 || dtype == uint64; };
  const bool suits = ufunc_of(request) == UfuncId::add && is_wide(request.dtypes.back()) &&
                     (request.dtypes[0] == stored || is_wide(request.dtypes[0]));
  return suits ? instruction_set().widening_sum(stored) : nullptr;
}

}  // namespace

const std::byte* PairwiseTrees::Tree::element(std::int64_t position) const {
  return data + offset_in_core(in, position);
}

PairwiseTrees::PairwiseTrees(const Request& request, DType stored, DType dtype,
                             std::shared_ptr<const Executable> source)
    : fold_(instruction_set().fold(ufunc_of(request), dtype)),
      widening_sum_(source == nullptr ? widening_sum_for(request, stored) : nullptr),
      selects_(is_one_of(ufunc_of(request), UfuncId::maximum, UfuncId::minimum, UfuncId::fmax,
                         UfuncId::fmin)),
      combine_(find_map(ufunc_of(request), {dtype, dtype, dtype})),
      size_(itemsize(dtype)),
      fetch_(stored, request.dtypes[0], dtype),
      source_(std::move(source)) {}

void PairwiseTrees::fetch(const Tree& tree, std::int64_t position, std::byte* to,
                          std::int64_t count) const {
  const auto step_of = [&](const Items& in) {
    return tree.across ? in.step : in.rank == 0 ? 0 : in.strides[in.rank - 1];
  };
  if (source_ == nullptr) {
    fetch_(tree.element(position), step_of(tree.in), to, size_, count);
    return;
  }
  SmallVector<Items, 8> elements;
  for (const Items& in : std::span(tree.run.operands, tree.run.operand_count)) {
    std::byte* const first = in.data + (tree.first * in.step) + offset_in_core(in, position);
    elements.push_back({first, step_of(in), in.dtype, 0, nullptr, nullptr});
  }
  elements.back().data = to;
  elements.back().step = size_;
  source_->run({.operands = elements.data(), .operand_count = elements.size(), .count = count});
}

bool PairwiseTrees::goes_across(const Run& run) const {
  const Items& in = run.operands[0];
  const bool strided = in.rank == 0 || std::abs(in.strides[in.rank - 1]) > std::abs(in.step);
  const std::int64_t shortest_along = source_ != nullptr ? 96 : 16;
  return run.extent >= 8 && (strided || element_count({in.shape, in.rank}) < shortest_along);
}

bool PairwiseTrees::reduce_leaves(const Run& run) const {
  const Items in = run.operands[0];
  const Items out = run.operands[1];
  if (fold_ == nullptr || !is_direct() || in.rank != 1 || in.strides[0] != size_ ||
      goes_across(run) || in.shape[0] > Tree{in, in.data, 1, false, run, 0}.leaf_length()) {
    return false;
  }
  for (std::int64_t i = 0; i < run.count; ++i) {
    fold_(in.data + (i * in.step), in.shape[0], out.data + (i * out.step));
  }
  return true;
}

void PairwiseTrees::reduce_in_parallel(const Tree& tree, std::int64_t length,
                                       std::byte* result) const {
  constexpr std::int64_t parts = 32;  // The subtrees five levels down.
  const double work = cost * static_cast<double>(length) * static_cast<double>(tree.width);
  if (work < worth_threads || length < 4 * parts * tree.leaf_length()) {
    reduce(tree, 0, length, result);
    return;
  }
  std::array<std::int64_t, parts + 1> bounds{};
  bounds[parts] = length;
  for (std::int64_t gap = parts; gap > 1; gap /= 2) {
    for (std::int64_t i = 0; i < parts; i += gap) {
      bounds[i + (gap / 2)] = middle(tree, bounds[i], bounds[i + gap]);
    }
  }
  const std::int64_t pitch = round_up(tree.width * size_, cache_line);
  const Scratch partials(parts * pitch);
  const auto partial = [&](std::int64_t i) { return partials.as<std::byte>() + (i * pitch); };
  parallel_for(parts, [&](std::int64_t i) { reduce(tree, bounds[i], bounds[i + 1], partial(i)); });
  for (std::int64_t gap = 1; gap < parts; gap *= 2) {
    for (std::int64_t i = 0; i < parts; i += 2 * gap) {
      combine_(partial(i), partial(i + gap), partial(i), tree.width);
    }
  }
  std::memcpy(result, partial(0), tree.width * size_);
}

void PairwiseTrees::reduce(const Tree& tree, std::int64_t begin, std::int64_t end,
                           std::byte* result) const {
  // A selection gains nothing from a deep tree, and memory rests at the end of each leaf.
  const bool streams =
      selects_ && !tree.across && tree.in.rank == 1 && tree.in.strides[0] == size_ && is_direct();
  if (end - begin <= tree.leaf_length() * (streams ? 16 : 1)) {
    tree.across ? leaf_across(tree, begin, end, result) : leaf_along(tree, begin, end, result);
    return;
  }
  if (end - begin > 32 * tree.leaf_length()) checkpoint();
  const std::int64_t split = middle(tree, begin, end);
  const Scratch upper(tree.width * size_);
  reduce(tree, begin, split, result);
  reduce(tree, split, end, upper.as<std::byte>());
  combine_(result, upper.as<std::byte>(), result, tree.width);
}

void PairwiseTrees::leaf_along(const Tree& tree, std::int64_t begin, std::int64_t end,
                               std::byte* result) const {
  const Items& in = tree.in;
  const std::int64_t row = in.rank == 0 ? 1 : in.shape[in.rank - 1];
  const std::int64_t stride = in.rank == 0 ? 0 : in.strides[in.rank - 1];
  const bool adjacent =
      stride == itemsize(in.dtype) && (in.rank == 1 || begin / row == (end - 1) / row);
  if (const FoldFunction in_place = is_direct() ? fold_ : widening_sum_;
      in_place != nullptr && adjacent) {
    in_place(tree.element(begin), end - begin, result);
    return;
  }
  const Scratch buffer((end - begin) * size_);
  auto* const values = buffer.as<std::byte>();
  for (std::int64_t at = begin, count = 0; at < end; at += count) {
    count = std::min(end - at, in.rank == 1 ? row : row - (at % row));
    fetch(tree, at, values + ((at - begin) * size_), count);
  }
  if (fold_ != nullptr) {
    fold_(values, end - begin, result);
    return;
  }
  for (std::int64_t live = end - begin; live > 1; live -= live / 2) {
    combine_(values, values + ((live - (live / 2)) * size_), values, live / 2);
  }
  std::memcpy(result, values, size_);
}

void PairwiseTrees::leaf_across(const Tree& tree, std::int64_t begin, std::int64_t end,
                                std::byte* result) const {
  const bool usable = is_direct() && tree.in.step == size_;
  const Scratch buffer(usable ? 0 : tree.width * size_);
  fetch(tree, begin, result, tree.width);
  for (std::int64_t at = begin + 1; at < end; ++at) {
    if (!usable) fetch(tree, at, buffer.as<std::byte>(), tree.width);
    combine_(result, usable ? tree.element(at) : buffer.as<std::byte>(), result, tree.width);
  }
}

}  // namespace corewise::detail::native
