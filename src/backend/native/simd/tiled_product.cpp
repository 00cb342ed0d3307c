// C = A B from one micro-kernel, which holds a tile of C in registers and adds to each of its rows
// an entry of A times a row of B. A may have any strides, since its entries are broadcast.
//
// Complex products use the same kernel. Read as reals, a row of C is the sum over k of
// Re a(k) × b(k) + Im a(k) × i b(k), so packing i b(k) below each row b(k) of B makes the product
// a real one with k and n doubled.

#include <algorithm>
#include <array>
#include <utility>

#include "algorithm/elementwise.hpp"
#include "backend/native/simd/batch.hpp"
#include "backend/native/simd/matrix.hpp"
#include "backend/native/simd/prefetch.hpp"
#include "backend/native/simd/transpose.hpp"
#include "backend/native/thread_pool.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

// Three quarters of the registers hold the tile.
constexpr int tile_rows = 6;
constexpr int tile_vectors = vector_registers / 8;

/// For each operand, the address to prefetch next and how far each step of a tile moves it on.
struct Streams {
  std::array<std::intptr_t, 3> next;
  std::array<std::int64_t, 3> advance{};
};

template <class T>
struct Tile {
  Matrix<const T> a;
  Matrix<const T> b;  ///< With contiguous rows, as `c` has.
  Matrix<T> c;
  std::int64_t depth;
  Partial<T> last;  ///< Of the vectors in a row.
  bool accumulate;
};

template <class T, int Rows, int Vectors>
COREWISE_KERNEL void multiply_tile(const Tile<T>& tile, Streams& streams) {
  using V = Batch<T>;
  const Partial<T> last = tile.last;
  const auto load = [&](const T* row, int v) {
    return v + 1 < Vectors ? V::load_unaligned(row + (v * V::size))
                           : last.load(row + (v * V::size));
  };
  const auto for_each_sum = [](const auto& body) {
    [&]<int... I>(std::integer_sequence<int, I...>) {
      (body(I / Vectors, I % Vectors), ...);
    }(std::make_integer_sequence<int, Rows * Vectors>{});
  };

  std::array<std::array<V, Vectors>, Rows> sums;
  for_each_sum([&](int i, int v) { sums[i][v] = V(0); });
  std::array<std::intptr_t, 3> next;
  unroll<3>([&](int i) { next[i] = streams.next[i]; });
  for (std::int64_t p = 0; p < tile.depth; ++p) {
    for_each_sum([&](int i, int v) {
      sums[i][v] = multiply_add(V(*tile.a.at(i, p)), load(tile.b.at(p, 0), v), sums[i][v]);
    });
    unroll<3>([&](int i) {
      prefetch(next[i]);
      next[i] += streams.advance[i];
    });
  }
  T* const c = tile.c.data;
  const std::int64_t c_step = tile.c.row_step;
  if (tile.accumulate) for_each_sum([&](int i, int v) { sums[i][v] += load(c + (i * c_step), v); });
  for_each_sum([&](int i, int v) {
    T* to = c + (i * c_step) + (v * V::size);
    v + 1 < Vectors ? sums[i][v].store_unaligned(to) : last.store(to, sums[i][v]);
  });
  unroll<3>([&](int i) { streams.next[i] = next[i]; });
}

template <class T>
constexpr auto tile_kernels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{&multiply_tile<T, (I / tile_vectors) + 1, (I % tile_vectors) + 1>...};
}(std::make_integer_sequence<int, tile_rows * tile_vectors>{});

/// The products of one run. All sizes count reals; `Parts` is 2 for complex numbers.
template <class T, int Parts>
class TiledProduct {
 public:
  explicit TiledProduct(const Run& run) : run_(run), size_(run) {
    size_.k *= Parts;
    size_.n *= Parts;
    const bool strided = size_.n > 1 && run.operands[1].strides[1] != sizeof(T);
    packs_ = Parts == 2 || strided || (size_.n > 4 * panel_width && size_.m > 2 * tile_rows);
  }

  void run() const {
    const double work = 0.05 * static_cast<double>(size_.m) * static_cast<double>(size_.n) *
                        static_cast<double>(size_.k);
    if (work > worth_threads) {
      for (std::int64_t item = 0; item < run_.count; ++item) multiply_in_parallel(item);
      return;
    }
    const Scratch panel(panel_bytes());
    const std::int64_t ticks =
        tiles_in(size_.m) * ((size_.n + panel_width - 1) / panel_width) * size_.k;
    // Far enough ahead to cover the latency of memory, even when items are tiny.
    const std::int64_t lead = 1 + (256 / ((size_.m * size_.k) + 1));
    Streams streams;
    std::array<ItemRange, 3> ranges;
    unroll<3>([&](int i) {
      ranges[i] = ItemRange(run_.operands[i], 1);
      streams.advance[i] = ticks == 0 ? 0 : (ranges[i].bytes + ticks - 1) / ticks;
    });
    for (std::int64_t item = 0; item < run_.count; ++item) {
      unroll<3>([&](int i) { streams.next[i] = ranges[i].from_item(item + lead); });
      for (std::int64_t row = 0; row < size_.m; row += block_rows) {
        multiply_block(item, row, 0, size_.n, panel.as<T>(), streams);
      }
    }
  }

 private:
  static constexpr std::int64_t lanes = Batch<T>::size;
  static constexpr std::int64_t panel_width = tile_vectors * lanes;
  // A panel of B stays in the first-level cache, and a block of A in the second.
  static constexpr std::int64_t panel_depth = 128;
  static constexpr std::int64_t block_rows = std::int64_t{40} * tile_rows;

  static std::int64_t tiles_in(std::int64_t rows) { return (rows + tile_rows - 1) / tile_rows; }

  std::int64_t panel_bytes() const {
    return packs_ ? std::min(size_.k, panel_depth) * panel_width * std::int64_t{sizeof(T)} : 0;
  }

  void multiply_in_parallel(std::int64_t item) const {
    constexpr std::int64_t block_columns = 16 * panel_width;
    const std::int64_t across = (size_.n + block_columns - 1) / block_columns;
    parallel_for(((size_.m + block_rows - 1) / block_rows) * across, [&](std::int64_t block) {
      checkpoint();
      const Scratch panel(panel_bytes());
      const std::int64_t column = block % across * block_columns;
      Streams idle;
      idle.next.fill(reinterpret_cast<std::intptr_t>(this));  // An unmapped address would be slow.
      multiply_block(item, block / across * block_rows, column,
                     std::min(size_.n, column + block_columns), panel.as<T>(), idle);
    });
  }

  /// Up to `block_rows` rows of C from `row`, in the given columns.
  void multiply_block(std::int64_t item, std::int64_t row, std::int64_t first_column,
                      std::int64_t end_column, T* panel, Streams& streams) const {
    auto a = Matrix<const T>::of(run_.operands[0], item).from(row, 0);
    const auto b = Matrix<const T>::of(run_.operands[1], item);
    auto c = Matrix<T>::of(run_.operands[2], item).from(row, 0);
    c.column_step = 1;
    if constexpr (Parts == 2) a.column_step = 1;
    const std::int64_t rows = std::min(block_rows, size_.m - row);

    for (std::int64_t p = 0; p == 0 || p < size_.k; p += panel_depth) {
      const std::int64_t depth = std::min(panel_depth, size_.k - p);
      for (std::int64_t j = first_column; j < end_column; j += panel_width) {
        const std::int64_t width = std::min(panel_width, end_column - j);
        const std::int64_t vectors = (width + lanes - 1) / lanes;
        Tile<T> tile{.a = a.from(0, p),
                     .b = b.from(p / Parts, j / Parts),
                     .c = c.from(0, j),
                     .depth = depth,
                     .last = Partial<T>(width - ((vectors - 1) * lanes)),
                     .accumulate = p != 0};
        if (packs_) tile.b = pack(tile.b, depth, width, panel);
        for (std::int64_t left = rows; left > 0;) {
          // The last two tiles share their rows evenly: a short one would wait on its own sums.
          const std::int64_t height =
              left > tile_rows ? std::min<std::int64_t>(tile_rows, (left + 1) / 2) : left;
          tile_kernels<T>[((height - 1) * tile_vectors) + vectors - 1](tile, streams);
          left -= height;
          if (left == 0) break;
          tile.a.data = tile.a.at(height, 0);
          tile.c.data = tile.c.at(height, 0);
        }
      }
    }
  }

  Matrix<const T> pack(const Matrix<const T>& b, std::int64_t depth, std::int64_t width,
                       T* panel) const {
    const auto copy = [&](std::int64_t column_step) {
      const T sign = run_.variant.conjugate ? -1 : 1;
      for (std::int64_t p = 0; p < depth; p += Parts) {
        const T* from = b.at(p / Parts, 0);
        T* to = panel + (p * panel_width);
        for (std::int64_t j = 0; j < width / Parts; ++j) {
          const T* entry = from + (j * column_step);
          to[Parts * j] = entry[0];
          if constexpr (Parts == 2) {
            to[(2 * j) + 1] = entry[1];
            to[panel_width + (2 * j)] = -sign * entry[1];
            to[panel_width + (2 * j) + 1] = sign * entry[0];
          }
        }
      }
    };
    b.column_step == Parts ? copy(Parts) : copy(b.column_step);  // The first vectorises.
    return {panel, panel_width, 1};
  }

  const Run& run_;
  ProductSizes size_;
  bool packs_;
};

template <class T, int Parts>
void multiply_tiled(const Run& run) {
  TiledProduct<T, Parts>(run).run();
}

/// Integers and bool, a row of C at a time. Wants contiguous rows in B too.
template <class T>
void multiply_exactly(const Run& run) {
  const ProductSizes size(run);
  for (std::int64_t item = 0; item < run.count; ++item) {
    const auto a = Matrix<const T>::of(run.operands[0], item);
    const auto b = Matrix<const T>::of(run.operands[1], item);
    for (std::int64_t i = 0; i < size.m; ++i) {
      if (size.n * size.k > 1024) checkpoint();
      T* __restrict sums = Matrix<T>::of(run.operands[2], item).at(i, 0);
      for (std::int64_t j = 0; j < size.n; ++j) sums[j] = T{};
      for (std::int64_t p = 0; p < size.k; ++p) {
        const T factor = value_at(a.at(i, p));
        const T* row = b.at(p, 0);
        for (std::int64_t j = 0; j < size.n; ++j) {
          sums[j] =
              algorithm::Add::apply(sums[j], algorithm::Multiply::apply(factor, value_at(row + j)));
        }
      }
    }
  }
}

}  // namespace

LoopFunction tiled_product(DType dtype) {
  return visit(dtype, []<class T>() -> LoopFunction {
    if constexpr (std::is_integral_v<T>) {
      return multiply_exactly<T>;
    } else if constexpr (std::is_floating_point_v<T>) {
      return multiply_tiled<T, 1>;
    } else if constexpr (StdComplex<T>) {
      return multiply_tiled<typename T::value_type, 2>;
    } else {
      return nullptr;
    }
  });
}

}  // namespace corewise::detail::native::COREWISE_ISA
