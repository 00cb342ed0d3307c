// The primitives that a PairwiseTrees serves. Their cores are never empty.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "algorithm/elementwise.hpp"
#include "backends/native/elementwise/pairwise_trees.hpp"
#include "backends/native/jit/programs.hpp"
#include "backends/native/providers.hpp"
#include "backends/native/runtime/loop.hpp"
#include "core/shape.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::native {
namespace {

double reduction_cost(const Request& request) {
  const std::int64_t length = element_count(request.geometry.layouts[0].core_shape);
  return 1 + (PairwiseTrees::cost * static_cast<double>(length));
}

/// Finds the first block whose extreme is the best, in vectors, and then searches that block.
template <class T>
struct Locator {
  PairwiseTrees trees;
  bool wants_maximum;

  bool beats(T challenger, T best) const {
    using algorithm::is_below;
    using algorithm::is_nan;
    return (wants_maximum ? is_below<false>(best, challenger)
                          : is_below<false>(challenger, best)) ||
           (is_nan(challenger) && !is_nan(best));
  }

  /// Skips the pieces that do not hold the value, without a branch for each element.
  static std::int64_t near_first(const T* values, std::int64_t at, std::int64_t end, T wanted) {
    constexpr std::int64_t piece = 32;
    // Memory would rest meanwhile, so this goes on into the next item from where the fold's own
    // prefetching has ended.
    const auto* next = reinterpret_cast<const char*>(values + end) + 2048;
    for (; at + piece < end; at += piece, next += piece * sizeof(T)) {
      for (std::size_t byte = 0; byte < piece * sizeof(T); byte += cache_line)
        __builtin_prefetch(next + byte);
      std::conditional_t<StdComplex<T>, int, T> found = 0;
#pragma omp simd reduction(+ : found)
      for (std::int64_t i = at; i < at + piece; ++i) found += values[i] == wanted ? 1 : 0;
      if (found != 0) break;
    }
    return at;
  }

  void operator()(const Run& run) const {
    const Items& in = run.operands[0];
    const Items& out = run.operands[1];
    trees.for_each_tree(run, [&](std::int64_t first, const PairwiseTrees::Tree& tree) {
      const auto position = [&](std::int64_t i) -> std::int64_t& {
        return *reinterpret_cast<std::int64_t*>(out.data + ((first + i) * out.step));
      };
      const Scratch extremes(2 * tree.width * std::int64_t{sizeof(T)});
      T* const best = extremes.as<T>();
      for (std::int64_t i = 0; i < tree.width; ++i) position(i) = 0;
      for (std::int64_t begin = 0; begin < in.shape[0]; begin += tree.leaf_length()) {
        if (begin % (64 * tree.leaf_length()) == tree.leaf_length()) checkpoint();
        T* const latest = begin == 0 ? best : best + tree.width;
        trees.reduce(tree, begin, std::min(in.shape[0], begin + tree.leaf_length()),
                     reinterpret_cast<std::byte*>(latest));
        for (std::int64_t i = 0; begin != 0 && i < tree.width; ++i) {
          if (!beats(latest[i], best[i])) continue;
          best[i] = latest[i];
          position(i) = begin;
        }
      }
      for (std::int64_t i = 0; i < tree.width; ++i) {
        std::int64_t at = position(i);
        if (!tree.across && in.strides[0] == sizeof(T) && !algorithm::is_nan(best[i])) {
          at = near_first(reinterpret_cast<const T*>(tree.data), at, in.shape[0], best[i]);
        }
        const auto value = [&] {
          return *reinterpret_cast<const T*>(tree.data + (i * in.step) + (at * in.strides[0]));
        };
        while (at + 1 < in.shape[0] && beats(best[i], value())) ++at;
        position(i) = at;
      }
    });
  }
};

}  // namespace

Answer prepare_reduction(const Request& request) {
  if (id_of(request) != PrimitiveId::reduce) return {};
  const DType dtype = working_dtype(request.dtypes.back());
  const auto source = request.program ? Executable::of(request.program) : nullptr;
  const auto body = [trees =
                         PairwiseTrees(request, request.geometry.layouts[0].dtype, dtype, source),
                     store = Transfer(dtype, dtype)](const Run& run) {
    if (trees.reduce_leaves(run)) return;
    const Items& out = run.operands[run.operand_count - 1];
    const std::int64_t size = itemsize(out.dtype);
    const std::int64_t length = element_count({run.operands[0].shape, run.operands[0].rank});
    trees.for_each_tree(run, [&](std::int64_t first, const PairwiseTrees::Tree& tree) {
      std::byte* const home = out.data + (first * out.step);
      if (tree.width == 1 || out.step == size) {
        trees.reduce_in_parallel(tree, length, home);
        return;
      }
      const Scratch result(tree.width * size);
      trees.reduce_in_parallel(tree, length, result.as<std::byte>());
      store(result.as<std::byte>(), size, home, out.step, tree.width);
    });
  };
  if (source) {
    const std::int64_t length = element_count(request.geometry.layouts[0].core_shape);
    const double cost = reduction_cost(request) + (source->cost() * static_cast<double>(length));
    return accept_program(request, {.body = body, .cost = cost}, source, length);
  }
  const Loop loop{.body = body,
                  .dtypes = {dtype, dtype},
                  .cost = reduction_cost(request),
                  .converts_input = true};
  return accept(request, loop, "pairwise, in " + std::string(instruction_set().name) + " vectors");
}

Answer prepare_location(const Request& request) {
  if (id_of(request) != PrimitiveId::locate) return {};
  return visit(request.dtypes[0], [&]<class T>() -> Answer {
    if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, bool>) {
      return Declined{"wants bool and float16 cast to a wider dtype"};
    } else {
      const Locator<T> locator{PairwiseTrees(request, dtype_of<T>, dtype_of<T>),
                               ufunc_of(request) == UfuncId::maximum};
      return accept(request, {.body = locator, .cost = reduction_cost(request)}, "block by block");
    }
  });
}

}  // namespace corewise::detail::native
