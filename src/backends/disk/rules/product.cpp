// Products. One operand, or a tile of the result, stays in memory while the rest streams past.
//
// With S elements of memory no method reads much less than 2mnk/√S, and a square tile of the
// result that fills the memory comes close. Thin panels are slow to multiply, so they are made as
// deep as the reads allow.

#include "backends/disk/rules/product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include "backends/disk/job.hpp"
#include "backends/disk/settings.hpp"

namespace corewise::detail::disk {
namespace {

constexpr double unaffordable = std::numeric_limits<double>::infinity();

struct DiskProduct {
  Array c;
  Array from;
  Factor a;
  Factor b;

  std::int64_t m() const { return c.shape(0); }
  std::int64_t n() const { return c.shape(1); }
  std::int64_t k() const { return a.matrix.shape(1); }

  DiskProduct transposed() const {
    return {c.T(), from.defined() ? from.T() : from, b.transposed(), a.transposed()};
  }
  DiskProduct block(const Slice& rows, const Slice& columns) const {
    return {c[{rows, columns}], from.defined() ? from[{rows, columns}] : from, a.block(rows, {}),
            b.block({}, columns)};
  }
  /// The fraction of the work of `whole` that this block is.
  double share_of(const DiskProduct& whole) const {
    return static_cast<double>(c.size()) / static_cast<double>(whole.c.size());
  }

  /// Adds the product of two panels to a tile of c, or subtracts it if there is a `from`.
  void accumulate(const Array& tile, const Array& left, const Array& right, bool is_first) const {
    if (is_first && !from.defined()) {
      matmul(a.as_read(left), b.as_read(right), {.out = tile});
    } else if (is_inexact(tile.dtype())) {
      execute(builtin(from.defined() ? "subtract_product" : "add_product"),
              {a.as_read(left), b.as_read(right)}, {.out = tile});
    } else {
      tile += matmul(left, right);
    }
  }
};

/// Columns of b stay, at their whole depth, and the rows of a stream past them.
struct KeepingB {
  KeepingB(const DiskProduct& p, std::int64_t room)
      : room(room), width(std::min(p.n(), (room - (4 * p.k())) / ((2 * p.k()) + 4))) {
    if (width < 1) return;
    reads =
        static_cast<double>(p.k()) * static_cast<double>(p.n() + (p.m() * ceil_div(p.n(), width)));
  }

  void run(const DiskProduct& whole) const {
    const Pieces strips(whole.n(), width);
    for (std::int64_t strip = 0; strip < strips.count(); ++strip) {
      const DiskProduct p = whole.block({}, strips[strip]);
      const Array right = p.b.as_read(read_tile(p.b.matrix));
      const std::int64_t fitting = (room - right.size()) / (3 * (p.k() + p.n()));
      const Pieces rows(
          p.m(), std::min(fitting, std::max<std::int64_t>(1024, ample_tile / 8 / (p.k() + p.n()))));
      const auto views = [&](std::int64_t i) {
        return Arrays{p.a.matrix[rows[i]], p.block(rows[i], {}).from};
      };
      in_part(p.share_of(whole), [&] {
        run_steps(rows.count(), true, views, [&](std::int64_t i, const Arrays& tiles) {
          const Array tile = p.from.defined() ? tiles[1] : tile_for(p.c[rows[i]]);
          DiskProduct{p.c, p.from, p.a, {}}.accumulate(tile, tiles[0], right, true);
          return Writes{{p.c[rows[i]], tile}};
        });
      });
    }
  }

  std::int64_t room;
  std::int64_t width;
  double reads = unaffordable;
};

/// A tile of c stays. c is cut into strips of columns: first `low_strips` of `tiles` tiles each,
/// then wider ones of a tile more. Each strip reads all of a, and each tile its columns of b.
struct KeepingC {
  KeepingC(const DiskProduct& p, std::int64_t room, std::int64_t depth)
      : m(p.m()), room(room), depth(std::min(depth, p.k())) {
    const std::int64_t tallest = (room - (2 * this->depth)) / (1 + (2 * this->depth));
    if (tallest < 1) return;
    const auto k = static_cast<double>(p.k());
    for (std::int64_t count = ceil_div(m, tallest); k * static_cast<double>(count * p.n()) < reads;
         ++count) {
      for (std::int64_t low = 0; low <= ceil_div(p.n(), width(count)); ++low) {
        const std::int64_t rest = std::max<std::int64_t>(p.n() - (low * width(count)), 0);
        const double cost = k * static_cast<double>(((low + ceil_div(rest, width(count + 1))) * m) +
                                                    (count * p.n()) + rest);
        if (cost < reads) std::tie(reads, tiles, low_strips) = std::tuple(cost, count, low);
      }
      if (width(count) >= p.n() || count >= m) break;
    }
  }

  /// Beside the tile there are two panels of a and of b: one in use, and one being read.
  std::int64_t width(std::int64_t count) const {
    const std::int64_t height = ceil_div(m, count);
    return (room - (2 * depth * height)) / (height + (2 * depth));
  }

  void run(const DiskProduct& whole) const {
    const std::int64_t split = std::min(whole.n(), low_strips * width(tiles));
    for (const auto& [columns, count] :
         {std::pair{Slice{0, split}, tiles}, {Slice{split}, tiles + 1}}) {
      const DiskProduct group = whole.block({}, columns);
      const Pieces strips(group.n(), width(count));
      const Pieces rows(m, ceil_div(m, count));
      for (std::int64_t i = 0; i < strips.count() * rows.count(); ++i) {
        const DiskProduct p = group.block(rows[i % rows.count()], strips[i / rows.count()]);
        in_part(p.share_of(whole), [&] { compute_tile(p); });
      }
    }
  }

  void compute_tile(const DiskProduct& p) const {
    const std::int64_t edges = p.m() + p.n();
    const Pieces panels(p.k(), std::min((room - p.c.size()) / (2 * edges),
                                        std::max<std::int64_t>(1024, ample_tile / 8 / edges)));
    const Array tile = p.from.defined() ? read_tile(p.from) : tile_for(p.c);
    const auto views = [&](std::int64_t i) {
      return Arrays{p.a.block({}, panels[i]).matrix, p.b.matrix[panels[i]]};
    };
    run_steps(panels.count(), true, views, [&](std::int64_t i, const Arrays& factors) {
      p.accumulate(tile, factors[0], factors[1], i == 0);
      return Writes{};
    });
    write_tile(p.c, tile);
  }

  std::int64_t m;
  std::int64_t room;
  std::int64_t depth;
  std::int64_t tiles = 0;
  std::int64_t low_strips = 0;
  double reads = unaffordable;
};

}  // namespace

std::int64_t room_for(std::string_view function, DType dtype, double least) {
  require_room(function, least * static_cast<double>(itemsize(dtype)), "for its smallest tiles");
  return room() / itemsize(dtype);
}

void multiply(const Array& c, const Array& from, const Factor& a, const Factor& b) {
  if (c.size() == 0) return;
  const DiskProduct p{c, from, a, b};
  // Integer sums and conjugates need a copy.
  const bool copies =
      !is_inexact(c.dtype()) || (is_complex(c.dtype()) && (a.conjugated || b.conjugated));
  const std::int64_t elements = room_for("matmul", c.dtype(), 64) / (copies ? 2 : 1);
  const double side = std::sqrt(static_cast<double>(corewise::disk::get_memory_limit()) /
                                static_cast<double>(itemsize(c.dtype())));
  const auto [m, n, k] = std::array{static_cast<double>(p.m()), static_cast<double>(p.n()),
                                    static_cast<double>(p.k())};
  const double allowed = 1.5 * std::max(k * (m + n), 2 * m * n * k / side);

  KeepingC keeping_c(p, elements, 1);
  for (const double fraction : {4, 6, 9, 14, 20}) {
    const KeepingC candidate(p, elements, static_cast<std::int64_t>(side / fraction) + 1);
    if (candidate.reads < unaffordable) keeping_c = candidate;
    if (candidate.reads < allowed) break;
  }
  const KeepingB keeping_b(p, elements);
  const KeepingB keeping_a(p.transposed(), elements);
  if (keeping_c.reads < std::min(keeping_a.reads, keeping_b.reads)) {
    keeping_c.run(p);
  } else if (keeping_b.reads < keeping_a.reads || (keeping_b.reads == keeping_a.reads && m >= n)) {
    keeping_b.run(p);
  } else {
    keeping_a.run(p.transposed());
  }
}

bool large_matmul(const LargeItem& item) {
  if (item[0].size() == 0) {
    Array{item[2]} = false;
  } else if (item[2].dtype() == float16) {
    matmul(item[0], item[1], {.out = item[2], .dtype = float32});
  } else {
    multiply(item[2], {}, {item[0], item.variant.conjugate}, {item[1]});
  }
  return true;
}

}  // namespace corewise::detail::disk
