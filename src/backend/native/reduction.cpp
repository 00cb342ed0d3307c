// Every reduction is a balanced tree whose shape follows from the operand's shape and strides
// alone. That bounds the error of a sum by the depth of the tree, and gives the same bits however
// the work is shared among threads.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "backend/native/loop.hpp"
#include "backend/native/providers.hpp"
#include "backend/native/thread_pool.hpp"
#include "backend/native/transfer.hpp"
#include "core/shape.hpp"

namespace corewise::detail::native {
namespace {

constexpr double fold_cost = 0.4;

class Reducer {
 public:
  /// Accumulates in `dtype`.
  Reducer(const Request& request, DType dtype, FoldFunction fold, LoopFunction combine)
      : fold_(fold),
        combine_(combine),
        size_(itemsize(dtype)),
        fetch_(request.geometry.layouts[0].dtype, request.dtypes[0], dtype),
        store_(dtype, dtype) {
    const std::string_view function = request.primitive.function;
    Scalar(function == "multiply" || function == "logical_and").store(dtype, identity_.data());
  }

  void operator()(const Run& run) const {
    const Items& in = run.operands[0];
    const Items& out = run.operands[1];
    const std::int64_t length = element_count({in.shape, in.rank});
    if (length == 0) {
      store_(identity_.data(), 0, out.data, out.step, run.count);
      return;
    }
    // Vectors run along the core, or if that is short or strided, across neighbouring items.
    const bool strided = in.rank == 0 || std::abs(in.strides[in.rank - 1]) > std::abs(in.step);
    const bool across = run.extent >= 8 && (length < 16 || strided);
    const std::int64_t width = across ? std::min(run.count, buffer_bytes / size_) : 1;
    const Scratch result(width * size_);
    for (std::int64_t first = 0; first < run.count; first += width) {
      const Tree tree{.in = in,
                      .data = in.data + (first * in.step),
                      .width = std::min(width, run.count - first),
                      .across = across};
      reduce_in_parallel(tree, length, result.as<std::byte>());
      store_(result.as<std::byte>(), size_, out.data + (first * out.step), out.step, tree.width);
    }
  }

 private:
  static constexpr std::int64_t buffer_bytes = 8 << 10;

  /// The reduction of `width` neighbouring items, side by side.
  struct Tree {
    const Items& in;
    const std::byte* data;
    std::int64_t width;
    bool across;
  };

  static std::int64_t leaf_length(const Tree& tree) { return tree.across ? 16 : 1024; }

  /// Splitting at whole leaves keeps them full, and aligned as the core is.
  static std::int64_t middle(const Tree& tree, std::int64_t begin, std::int64_t end) {
    return begin + round_up((end - begin) / 2, leaf_length(tree));
  }

  /// Hands the subtrees a few levels down to threads.
  void reduce_in_parallel(const Tree& tree, std::int64_t length, std::byte* result) const {
    constexpr std::int64_t parts = 32;
    const double work = fold_cost * static_cast<double>(length) * static_cast<double>(tree.width);
    if (work < worth_threads || length < 4 * parts * leaf_length(tree)) {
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
    parallel_for(parts,
                 [&](std::int64_t i) { reduce(tree, bounds[i], bounds[i + 1], partial(i)); });
    for (std::int64_t gap = 1; gap < parts; gap *= 2) {
      for (std::int64_t i = 0; i < parts; i += 2 * gap)
        combine(partial(i), partial(i + gap), tree.width);
    }
    std::memcpy(result, partial(0), tree.width * size_);
  }

  /// Elements `begin` to `end` of the core, in row-major order.
  void reduce(const Tree& tree, std::int64_t begin, std::int64_t end, std::byte* result) const {
    if (end - begin <= leaf_length(tree)) {
      tree.across ? leaf_across(tree, begin, end, result) : leaf_along(tree, begin, end, result);
      return;
    }
    const std::int64_t split = middle(tree, begin, end);
    const Scratch upper(tree.width * size_);
    reduce(tree, begin, split, result);
    reduce(tree, split, end, upper.as<std::byte>());
    combine(result, upper.as<std::byte>(), tree.width);
  }

  void leaf_along(const Tree& tree, std::int64_t begin, std::int64_t end, std::byte* result) const {
    const Items& in = tree.in;
    const std::int64_t row = in.rank == 0 ? 1 : in.shape[in.rank - 1];
    const std::int64_t stride = in.rank == 0 ? 0 : in.strides[in.rank - 1];
    if (!fetch_.converts() && stride == size_ && (in.rank == 1 || begin / row == (end - 1) / row)) {
      fold_(element(tree, begin), end - begin, result);
      return;
    }
    const Scratch buffer((end - begin) * size_);
    for (std::int64_t at = begin, count = 0; at < end; at += count) {
      count = std::min(end - at, row - (at % row));
      fetch_(element(tree, at), stride, buffer.as<std::byte>() + ((at - begin) * size_), size_,
             count);
    }
    fold_(buffer.as<std::byte>(), end - begin, result);
  }

  void leaf_across(const Tree& tree, std::int64_t begin, std::int64_t end,
                   std::byte* result) const {
    const bool usable = !fetch_.converts() && tree.in.step == size_;
    const Scratch buffer(usable ? 0 : tree.width * size_);
    fetch_(element(tree, begin), tree.in.step, result, size_, tree.width);
    for (std::int64_t at = begin + 1; at < end; ++at) {
      const std::byte* row = element(tree, at);
      if (!usable) fetch_(row, tree.in.step, buffer.as<std::byte>(), size_, tree.width);
      combine(result, usable ? row : buffer.as<std::byte>(), tree.width);
    }
  }

  static const std::byte* element(const Tree& tree, std::int64_t position) {
    if (tree.in.rank == 0) return tree.data;
    std::int64_t offset = 0;
    for (std::size_t axis = tree.in.rank - 1; axis > 0; --axis) {
      offset += position % tree.in.shape[axis] * tree.in.strides[axis];
      position /= tree.in.shape[axis];
    }
    return tree.data + offset + (position * tree.in.strides[0]);
  }

  void combine(std::byte* into, const std::byte* other, std::int64_t count) const {
    std::array<Items, 3> operands;  // A map looks only at the addresses.
    operands[0].data = operands[2].data = into;
    operands[1].data = const_cast<std::byte*>(other);
    combine_({.operands = operands.data(), .operand_count = 3, .count = count});
  }

  FoldFunction fold_;
  LoopFunction combine_;
  std::int64_t size_;
  Transfer fetch_;
  Transfer store_;
  alignas(double) std::array<std::byte, 16> identity_{};
};

}  // namespace

Answer prepare_reduction(const Request& request) {
  if (request.primitive.name != "reduce") return {};
  const DType dtype = request.dtypes[0] == float16 ? float32 : request.dtypes[0];
  const std::array dtypes{dtype, dtype, dtype};
  const FoldFunction fold = instruction_set().fold(request.primitive.function, dtype);
  if (fold == nullptr) return Declined{"no fold for this function and dtype"};
  const LoopFunction combine = instruction_set().map(request.primitive.function, dtypes.data());
  const auto length = static_cast<double>(element_count(request.geometry.layouts[0].core_shape));
  const Loop loop{.body = Reducer(request, dtype, fold, combine),
                  .dtypes = {dtype, dtype},
                  .cost = 1 + (fold_cost * length),
                  .converts_input = true};
  return accept(request, loop, "pairwise, in " + std::string(instruction_set().name) + " vectors");
}

}  // namespace corewise::detail::native
