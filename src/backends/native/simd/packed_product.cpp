// Large products, after Goto and BLIS. Both factors are copied into panels in the order in which
// the micro-kernel reads them. That kernel holds a tile of C in registers; a sliver of A then stays
// in the first-level cache while it meets every panel of a block of B, which stays in the second.
//
// Complex products are real ones with k and n doubled, as in tiled_product.cpp.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <utility>

#include "backends/native/runtime/thread_pool.hpp"
#include "backends/native/simd/dense.hpp"
#include "backends/native/simd/prefetch.hpp"
#include "backends/native/simd/transpose.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

// Three quarters of the registers hold the tile.
constexpr int sliver_rows = vector_registers == 32 ? 8 : 6;
constexpr int panel_vectors = vector_registers == 32 ? 3 : 2;

template <class R>
struct PackedTile {
  const R* a;
  const R* b;
  R* c;
  Size c_step;
  Size depth;
  Size rows;
  Partial<R> last;  ///< Of the vectors in a row.
  Update update;
};

template <class R, int Rows, int Vectors>
COREWISE_KERNEL void multiply_packed_tile(const PackedTile<R>& tile) {
  using V = Batch<R>;
  const auto for_each_sum = [](const auto& body) {
    [&]<int... I>(std::integer_sequence<int, I...>) {
      (body(I / Vectors, I % Vectors), ...);
    }(std::make_integer_sequence<int, Rows * Vectors>{});
  };
  std::array<std::array<V, Vectors>, Rows> sums;
  for_each_sum([&](int i, int v) { sums[i][v] = V(0); });
  const R* a = tile.a;
  const R* b = tile.b;
  const auto step = [&] {
    constexpr int lines = ((Vectors * vector_bytes) + cache_line - 1) / cache_line;
    prefetch_lines(reinterpret_cast<std::intptr_t>(b) + (8 * panel_vectors * vector_bytes), lines);
    for_each_sum([&](int i, int v) {
      sums[i][v] = multiply_add(V(a[i]), V::load_aligned(b + (v * V::size)), sums[i][v]);
    });
    a += sliver_rows;
    b += panel_vectors * V::size;
  };

  // The tile of C is fetched meanwhile, a row at a time: all at once would stall.
  Size left = tile.depth;
  auto row = reinterpret_cast<std::intptr_t>(tile.c);
  for (Size i = 0; i < tile.rows && left >= 2; ++i, left -= 2, row += tile.c_step * sizeof(R)) {
    prefetch_lines(row, (Vectors * vector_bytes / cache_line) + 1);
    step();
    step();
  }
#pragma GCC unroll 2
  for (; left > 0; --left) step();

  const Partial<R> last = tile.last;
  const Size rows = tile.rows;
  const Size c_step = tile.c_step;
  R* const c = tile.c;
  const V sign(tile.update == Update::subtract ? -1 : 1);
  const bool assigns = tile.update == Update::assign;
  for_each_sum([&](int i, int v) {
    if (i >= rows) return;
    R* to = c + (i * c_step) + (v * V::size);
    V sum = sums[i][v];
    if (!assigns)
      sum = multiply_add(sign, sum, v + 1 < Vectors ? V::load_unaligned(to) : last.load(to));
    v + 1 < Vectors ? sum.store_unaligned(to) : last.store(to, sum);
  });
}

/// For a whole sliver or half of one, and each number of vectors.
template <class R>
constexpr auto packed_kernels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{&multiply_packed_tile<R, sliver_rows / 2 * ((I / panel_vectors) + 1),
                                          (I % panel_vectors) + 1>...};
}(std::make_integer_sequence<int, 2 * panel_vectors>{});

constexpr Size pieces_of(Size size, Size piece) { return (size + piece - 1) / piece; }

/// The equal pieces, none longer than `most`, in whole multiples of `unit`.
constexpr Size even_piece(Size size, Size most, Size unit) {
  return pieces_of(pieces_of(size, pieces_of(size, most)), unit) * unit;
}

/// c has contiguous rows. Sizes count entries of T.
template <class T>
class PackedProduct {
 public:
  PackedProduct(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b, Part needed)
      : c_(c), a_(a), b_(b), needed_(needed) {}

  void run(Update update) const {
    const Size depth = even_piece(a_.columns, most_depth, 1);
    const Size height = even_piece(c_.rows, most_rows, sliver_rows);
    const Scratch slivers(height * depth * Size{sizeof(T)});
    for (Size p = 0; p < a_.columns; p += depth) {
      for (Size i = 0; i < c_.rows; i += height) {
        const Slab slab{.row = i,
                        .rows = std::min(height, c_.rows - i),
                        .first = p,
                        .depth = std::min(depth, a_.columns - p),
                        .update = p != 0 && update == Update::assign ? Update::add : update,
                        .slivers = slivers.as<R>()};
        multiply_slab(slab);
      }
    }
  }

 private:
  using R = RealOf<T>;
  static constexpr Size parts = parts_in<T>;
  static constexpr Size lanes = Batch<R>::size;
  static constexpr Size panel_reals = panel_vectors * lanes;
  static constexpr Size panel_columns = panel_reals / parts;
  static constexpr Size most_depth = (vector_bytes == 64 ? 384 : 256) / parts;
  static constexpr Size most_rows = 2400;
  /// Half of the second-level cache that goes with such vectors.
  static constexpr Size block_bytes = vector_bytes == 64 ? 512 << 10 : 192 << 10;

  /// Some rows of A, over some of its columns.
  struct Slab {
    Size row;
    Size rows;
    Size first;
    Size depth;
    Update update;
    R* slivers;
  };

  /// Each thread packs its own blocks of B. If those are too few to share, the rows are cut too.
  void multiply_slab(const Slab& slab) const {
    const double work = 0.04 * static_cast<double>(slab.rows * slab.depth * parts * parts) *
                        static_cast<double>(c_.columns);
    const Size threads = work < worth_threads ? 1 : available_threads();
    const Size wanted = threads == 1 ? 1 : 4 * threads;
    const Size fitting = block_bytes / (slab.depth * parts * Size{sizeof(T)});
    const Size width =
        even_piece(c_.columns, std::min(fitting, std::max(4 * panel_columns, c_.columns / wanted)),
                   panel_columns);
    const Size across = pieces_of(c_.columns, width);
    const Size height =
        even_piece(slab.rows, std::max<Size>(96, pieces_of(slab.rows, pieces_of(wanted, across))),
                   sliver_rows);
    const auto share = [&](Size count, const auto& task) {
      if (threads > 1) return parallel_for(count, task);
      for (Size i = 0; i < count; ++i) task(i);
    };

    // With one block of B, a sliver is used just once, and is best packed then.
    constexpr Size packed_together = 16 * sliver_rows;
    share(across == 1 ? 0 : pieces_of(slab.rows, packed_together), [&](Size piece) {
      const Size row = piece * packed_together;
      pack_slivers(slab, row, std::min(packed_together, slab.rows - row),
                   slab.slivers + (row * slab.depth * parts));
    });
    share(across * pieces_of(slab.rows, height), [&](Size piece) {
      const Size row = piece / across * height;
      const Size column = piece % across * width;
      multiply_block(slab, row, std::min(slab.rows, row + height), column,
                     std::min(width, c_.columns - column), across == 1);
    });
  }

  void multiply_block(const Slab& slab, Size begin, Size end, Size column, Size width,
                      bool packs_slivers) const {
    if (!is_needed(slab.row + begin, end - begin, column, width)) return;
    checkpoint();
    const Size depth = slab.depth * parts;
    const Scratch panels(pieces_of(width, panel_columns) * panel_reals * depth * Size{sizeof(R)});
    pack_panels(b_.block(slab.first, column, slab.depth, width), panels.as<R>());
    constexpr Size group = 4 * sliver_rows;
    for (Size i = begin; i < end; i += sliver_rows) {
      const Size rows = std::min<Size>(sliver_rows, end - i);
      R* sliver = slab.slivers + ((packs_slivers ? begin + ((i - begin) % group) : i) * depth);
      if (packs_slivers && (i - begin) % group == 0) {
        pack_slivers(slab, i, std::min(group, end - i), sliver);
      }
      // The next sliver comes from afar, and is fetched a share with each tile.
      const auto sliver_bytes = static_cast<Size>(depth * sliver_rows * sizeof(R));
      Backlog next{.next = reinterpret_cast<std::intptr_t>(sliver) + sliver_bytes,
                   .lines = packs_slivers ? 0 : static_cast<int>(sliver_bytes / cache_line)};
      const auto lines = static_cast<int>(pieces_of(next.lines, pieces_of(width, panel_columns)));
      for (Size j = 0; j < width; j += panel_columns) {
        const Size columns = std::min(panel_columns, width - j);
        if (!is_needed(slab.row + i, rows, column + j, columns)) continue;
        const Size vectors = pieces_of(columns * parts, lanes);
        prefetch_lines<2>(next.next, lines);
        next.next += lines * cache_line;
        packed_kernels<R>[(rows > sliver_rows / 2 ? panel_vectors : 0) + vectors - 1](
            {.a = sliver,
             .b = panels.as<R>() + (j * parts * depth),
             .c = reals_of(&c_(slab.row + i, column + j)),
             .c_step = c_.row_step * parts,
             .depth = depth,
             .rows = rows,
             .last = Partial<R>((columns * parts) - ((vectors - 1) * lanes)),
             .update = slab.update});
      }
    }
  }

  bool is_needed(Size row, Size rows, Size column, Size columns) const {
    return needed_ == Part::whole ||
           (needed_ == Part::lower ? column < row + rows : row < column + columns);
  }

  /// Spare lanes are cleared, since what lay there might be subnormal and slow.
  void pack_slivers(const Slab& slab, Size first, Size rows, R* to) const {
    const Size depth = slab.depth * parts;
    if (const Size whole = rows / sliver_rows * sliver_rows; whole != rows) {
      std::fill_n(to + (whole * depth), sliver_rows * depth, R{0});
    }
    const Size stretch = a_.column_step == 1 ? slab.depth : packed_stretch;
    for (Size p = 0; p < slab.depth; p += stretch) {
      for (Size i = 0; i < rows; i += sliver_rows) {
        const R* from = reals_of(&a_(slab.row + first + i, slab.first + p));
        R* sliver = to + (i * depth) + (p * parts * sliver_rows);
        const Size count = std::min<Size>(sliver_rows, rows - i);
        const Size length = std::min(stretch, slab.depth - p);
        if (a_.column_step == 1) {
          copy_into_lanes(sliver, sliver_rows, from, a_.row_step * parts, 1, count, length * parts);
          continue;
        }
        for (Size part = 0; part < parts; ++part) {
          copy_into_lanes(sliver + (part * sliver_rows), parts * sliver_rows, from + part,
                          a_.row_step * parts, a_.column_step * parts, count, length);
        }
      }
    }
  }

  void pack_panels(const Matrix<T>& b, R* to) const {
    const Size depth = b.rows * parts;
    if (const Size whole = b.columns / panel_columns * panel_columns; whole != b.columns) {
      std::fill_n(to + (whole * parts * depth), panel_reals * depth, R{0});
    }
    const Size stretch = b.column_step == 1 ? packed_stretch : b.rows;
    for (Size p = 0; p < b.rows; p += stretch) {
      for (Size j = 0; j < b.columns; j += panel_columns) {
        const Matrix<T> piece =
            b.block(p, j, std::min(stretch, b.rows - p), std::min(panel_columns, b.columns - j));
        R* panel = to + (j * parts * depth) + (p * parts * panel_reals);
        if constexpr (parts == 1) {
          copy_into_lanes(panel, panel_reals, piece.data, b.column_step, b.row_step, piece.columns,
                          piece.rows);
        } else {
          pack_complex(piece, panel);
        }
      }
    }
  }

  /// Each row, and below it i times that row; or -i times, which conjugates A.
  void pack_complex(const Matrix<T>& b, R* to) const {
    const R own = b.conjugated ? -1 : 1;
    const R turn = a_.conjugated ? -1 : 1;
    for (Size p = 0; p < b.rows; ++p, to += 2 * panel_reals) {
      for (Size j = 0; j < b.columns; ++j) {
        const R re = b(p, j).real();
        const R im = own * b(p, j).imag();
        to[2 * j] = re;
        to[(2 * j) + 1] = im;
        to[panel_reals + (2 * j)] = -turn * im;
        to[panel_reals + (2 * j) + 1] = turn * re;
      }
    }
  }

  /// Where panels cut across what is contiguous, so many lines are read side by side.
  static constexpr Size packed_stretch = 8;

  Matrix<T> c_;
  Matrix<T> a_;
  Matrix<T> b_;
  Part needed_;
};

}  // namespace

template <class T>
void Products<T>::multiply(const Matrix<T>& c, Update update, const Matrix<T>& a,
                           const Matrix<T>& b, Part needed) {
  if (c.empty()) return;
  if (a.columns == 0) {
    if (update == Update::assign) blocked::fill(c, T{});
  } else if (c.columns == 1) {
    Sweeps<T>::multiply_vector(c, update, a, b);
  } else if (c.rows == 1) {
    Sweeps<T>::multiply_vector(c.transposed(), update, b.transposed(), a.transposed());
  } else if (c.column_step != 1) {
    multiply(c.transposed(), update, b.transposed(), a.transposed(), blocked::opposite(needed));
  } else if (a.columns == 1 && update != Update::assign) {
    Sweeps<T>::multiply_outer(c.transposed(), update, b.transposed(), a.transposed());
  } else if (StdComplex<T> || is_worth_packing(c.rows, a.columns, c.columns)) {
    PackedProduct<T>(c, a, b, needed).run(update);
  } else if constexpr (!StdComplex<T>) {
    multiply_by_tiles(c, update, a, b);
  }
}

#define COREWISE_INSTANTIATE(T)                                                   \
  template void Products<T>::multiply(const Matrix<T>&, Update, const Matrix<T>&, \
                                      const Matrix<T>&, Part)
COREWISE_INSTANTIATE(float);
COREWISE_INSTANTIATE(double);
COREWISE_INSTANTIATE(std::complex<float>);
COREWISE_INSTANTIATE(std::complex<double>);
#undef COREWISE_INSTANTIATE

}  // namespace corewise::detail::native::COREWISE_ISA
