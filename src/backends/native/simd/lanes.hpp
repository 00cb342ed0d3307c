#pragma once

// Control flow, local arrays and operands of the lane vocabulary (algorithm/lanes.hpp) on a CPU.

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <utility>

#include "algorithm/lanes.hpp"
#include "backends/native/simd/locals.hpp"
#include "backends/native/simd/transpose.hpp"
#include "backends/native/simd/values.hpp"
#include "backends/native/simd/workbench.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// The vocabulary for one group of `Width` items. That is as many as `R` has lanes, or 1: a single
/// unrolled matrix is copied into every lane, so that its selects are not branches to mispredict.
/// `Order` is that of the matrices if it is Small, so that they live in registers, and otherwise 0.
template <class R, int Width, int Order>
class Lanes {
 public:
  using Real = R;
  using Scalar = typename Real::Scalar;
  using Mask = typename Real::Mask;
  static constexpr int width = Width;
  static constexpr bool unrolled = Order != 0;

  Lanes(Workbench<Scalar>& bench, std::int64_t first)
      : bench_(bench),
        run_(bench.run),
        first_(first),
        count_(run_.count - first < width ? run_.count - first : width) {}

  std::int64_t extent(std::size_t operand, std::size_t axis) const {
    return run_.operands[operand].shape[axis];
  }
  std::size_t operands() const { return run_.operand_count; }
  bool is_complex(std::size_t operand) const { return kind(run_.operands[operand].dtype) == 'c'; }
  Variant variant() const { return run_.variant; }

  /// Broadcasting from a table is a load; converting would take three turns of the shuffle unit.
  static Real real(std::int64_t index) {
    static constexpr auto table = [] {
      std::array<Scalar, largest_order_in_lanes> numbers{};
      std::iota(numbers.begin(), numbers.end(), 0);
      return numbers;
    }();
    return Real(width == 1 ? static_cast<Scalar>(index) : table[index]);
  }

  template <int N>
  static Small<N> constant() {
    return {N};
  }

  static std::int64_t index(std::int64_t size) { return size; }

  /// Only calls whose extents are all 1 or `n` are unrolled.
  void with_extent(auto n, std::size_t operand, std::size_t axis, const auto& body) const {
    if constexpr (unrolled) {
      extent(operand, axis) == 1 ? body(constant<1>()) : body(n);
    } else {
      body(extent(operand, axis));
    }
  }

  static void loop(std::int64_t begin, std::int64_t end, const auto& body) {
    for (std::int64_t i = begin; i < end; ++i) body(i);
  }

  static void loop_down(std::int64_t begin, std::int64_t end, const auto& body) {
    for (std::int64_t i = end - 1; i >= begin; --i) body(i);
  }

  template <int Limit>
  static void loop(std::int64_t begin, Small<Limit> end, const auto& body) {
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < Limit; ++i) {
      if (i >= begin && i < end) body(Small<Limit>{i});
    }
  }

  template <int Limit>
  static void loop_down(std::int64_t begin, Small<Limit> end, const auto& body) {
#pragma GCC unroll 8
    for (std::int64_t i = Limit - 1; i >= 0; --i) {
      if (i >= begin && i < end) body(Small<Limit>{i});
    }
  }

  static constexpr bool shares_rounds() { return false; }
  static void for_each(std::int64_t begin, auto end, const auto& body) { loop(begin, end, body); }

  /// Plain numbers take the whole range, since the compiler vectorises along it instead.
  void for_strips(std::int64_t begin, std::int64_t end, const auto& body) {
    if constexpr (width == 1) {
      const std::int64_t used = used_;
      body(begin, end - begin);
      used_ = used;
    } else {
      for (; begin + 4 <= end; begin += 4) body(begin, constant<4>());
      if (begin + 3 == end) body(begin, constant<3>());
      if (begin + 2 == end) body(begin, constant<2>());
      if (begin + 1 == end) body(begin, constant<1>());
    }
  }

  template <int Limit>
  static void for_strips(std::int64_t begin, Small<Limit> end, const auto& body) {
    body(begin, Small<Limit>{end.value - begin});
  }

  static void for_panels(std::int64_t n, const auto& body) {
    constexpr std::int64_t columns = width == 1 ? 64 : 4;
    for (std::int64_t first = 0; first < n; first += columns) {
      body(first, first + columns < n ? first + columns : n);
    }
  }

  template <int Limit>
  static void for_panels(Small<Limit> n, const auto& body) {
    body(constant<0>(), n);
  }

  static Mask while_any(int limit, const auto& test, const auto& body) {
    for (int round = 0;; ++round) {
      const Mask active = test();
      if (!any(active) || round == limit) return active;
      body(active);
    }
  }

  static void if_any(const Mask& mask, const auto& body) {
    if (unrolled || any(mask)) body();
  }

  static void for_held(const Real& value, std::int64_t begin, auto end, const auto& body) {
    if constexpr (width == 1 && !unrolled) {
      if (const auto i = static_cast<std::int64_t>(value.v); i >= begin) body(i, Mask(true));
    } else {
      loop(begin, end, [&](auto i) { body(i, value == real(i)); });
    }
  }

  /// Exchanges row k with the row that each lane holds in `other`, in columns `begin` to `end`.
  static void exchange_rows(const InMemory<Real>& x, std::int64_t k, const Real& other,
                            std::int64_t begin, std::int64_t end) {
    const auto held = lanes_of(other);
    std::array<Real*, width> rows;
    unroll<width>([&](int lane) { rows[lane] = &x(static_cast<std::int64_t>(held[lane]), 0); });
    const auto chosen = [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return std::array{(other == Real(held[Lane]))...};
    }(std::make_integer_sequence<int, width>{});
    for (std::int64_t j = begin; j < end; ++j) {
      Real gathered = rows[0][j];
      unroll<width - 1>([&](int i) { gathered = select(chosen[i + 1], rows[i + 1][j], gathered); });
      // A lane at a time, since a store of one number costs less than one of a vector.
      unroll<width>([&](int lane) {
        const auto in_lane = [&](Real& all) {
          return reinterpret_cast<std::byte*>(&all) + (lane * sizeof(Scalar));
        };
        std::memmove(in_lane(rows[lane][j]), in_lane(x(k, j)), sizeof(Scalar));
      });
      x(k, j) = gathered;
    }
  }

  /// Registers do not last from one group to the next.
  void unless_repeated(std::size_t operand, const auto& body) const {
    if (unrolled || first_ == 0 || run_.operands[operand].step != 0) body();
  }

  void pause() {
    if constexpr (width > 1 && unrolled) {
      backlog_.fetch(2);
    } else if constexpr (width > 1) {
      bench_.prefetcher().pause();
    } else if constexpr (!unrolled) {
      if (++pauses_ % 64 == 0) checkpoint();
    }
  }

  /// Rows are an odd number of slots or of cache lines apart, which spreads a column over all the
  /// sets of the cache. Long rows of plain numbers start on a line, for the vectors along them.
  template <class E>
  InMemory<E> matrix(std::int64_t rows, std::int64_t columns) {
    const std::int64_t unit = width == 1 && columns > 16 ? cache_line / sizeof(E) : 1;
    const std::int64_t pitch = (((columns + unit - 1) / unit) | 1) * unit;
    if (unit > 1) used_ += -used_ & ((unit * parts<E>)-1);
    InMemory<E> local{reinterpret_cast<E*>(bench_.workspace() + (used_ * width)), pitch};
    used_ += rows * local.pitch * parts<E>;
    assert(used_ <= bench_.slots);
    return local;
  }

  template <class E, int Rows, int Columns>
  static InRegisters<E, Rows, Columns> matrix(Small<Rows> /*rows*/, Small<Columns> /*columns*/) {
    InRegisters<E, Rows, Columns> local;
    return local;
  }

  template <class E>
  auto vector(auto size) {
    return matrix<E>(constant<1>(), size);
  }

  void load(std::size_t operand, const auto& local, algorithm::Access access = {}) {
    move<true>(operand, local, access);
  }

  void store(std::size_t operand, const auto& local, algorithm::Access access = {}) {
    if (operand < first_output_) first_output_ = operand;
    move<false>(operand, local, access);
  }

  void fail(const Mask& failed) const {
    if (!any(failed)) [[likely]]
      return;
    const auto each = lanes_of(select(failed, Real(1), Real(0)));
    for (std::int64_t lane = 0; lane < count_; ++lane) {
      if (each[lane] != 0) bench_.run.fail(first_ + lane, first_output_);
    }
  }

 private:
  template <class E>
  static constexpr int parts = algorithm::is_complex<E> ? 2 : 1;

  static std::array<Scalar, Real::width> lanes_of(const Real& value) {
    std::array<Scalar, Real::width> each;
    std::memcpy(each.data(), static_cast<const void*>(&value), sizeof each);
    return each;
  }

  template <bool Loading, class E>
  static void copy(E& own, E& other) {
    Loading ? own = other : other = own;
  }

  template <class E>
  E& element(std::size_t operand, const CoreMap& core, std::int64_t i, std::int64_t j) const {
    const Items& items = run_.operands[operand];
    return *reinterpret_cast<E*>(items.data + (first_ * items.step) + (i * core.row_stride) +
                                 (j * core.column_stride));
  }

  template <bool Loading, class E>
  void move(std::size_t operand, const InMemory<E>& local, algorithm::Access access) {
    if constexpr (width == 1) {
      const CoreMap core(run_.operands[operand], access.transposed);
      for (std::int64_t i = 0; i < core.rows; ++i) {
        for (std::int64_t j = 0; j < core.columns; ++j)
          copy<Loading>(local(i, j), element<E>(operand, core, i, j));
      }
    } else {
      bench_.ports[operand].template move<Loading>(
          first_, count_, reinterpret_cast<Scalar*>(local.data), {local.pitch, parts<E>, access});
    }
  }

  /// Ordinary stacks go straight to and from registers, and all others by way of the workspace.
  template <bool Loading, class E, int Rows, int Columns>
  void move(std::size_t operand, const InRegisters<E, Rows, Columns>& local,
            algorithm::Access access) {
    constexpr int size = Rows * Columns;
    const auto each = [&](const auto& body) {
      unroll<size>([&](int at) { body(at / Columns, at % Columns); });
    };
    if constexpr (width == 1) {
      const CoreMap core(run_.operands[operand], access.transposed);
      each([&](int i, int j) {
        if constexpr (algorithm::is_complex<E>) {
          copy<Loading>(local(i, j), element<E>(operand, core, i, j));
        } else if constexpr (Loading) {
          local(i, j) = Real(element<Scalar>(operand, core, i, j));
        } else {
          element<Scalar>(operand, core, i, j) = lanes_of(local(i, j))[0];
        }
      });
    } else {
      // Claimed on every path, so that a broadcast operand finds its copy where it left it.
      const InMemory<E> staged = matrix<E>(Rows, Columns);
      if constexpr (unrolled) {
        Backlog own = later_group(operand, size * sizeof(E));
        if (operand == 0) backlog_ = own.split_off_most();
        if (operand == first_output_) backlog_.fetch(2 * Order * Order);
        if (bench_.packing[operand] != Packing::other && count_ == width) [[likely]] {
          const bool flipped = access.transposed != (bench_.packing[operand] == Packing::columns);
          const Items& items = run_.operands[operand];
          move_packed<Loading>(items.data + (first_ * size * parts<E> * sizeof(Scalar)), local,
                               flipped, own);
          return;
        }
        own.fetch(2 * size);
      }
      if (!Loading) each([&](int i, int j) { staged(i, j) = local(i, j); });
      if (!Loading || first_ == 0 || run_.operands[operand].step != 0)
        move<Loading>(operand, staged, access);
      if (Loading) each([&](int i, int j) { local(i, j) = staged(i, j); });
    }
  }

  template <bool Loading, class E, int Rows, int Columns>
  static void move_packed(std::byte* group, const InRegisters<E, Rows, Columns>& local,
                          bool flipped, Backlog backlog) {
    constexpr int size = Rows * Columns;
    InRegisters<E, 1, size> stored;
    const auto rearrange = [&] {
      if (Rows > 1 && Columns > 1 && flipped) {
        unroll<size>([&](int at) { copy<Loading>(local(at % Rows, at / Rows), stored(at)); });
      } else {
        unroll<size>([&](int at) { copy<Loading>(local.elements[at], stored(at)); });
      }
    };
    if (!Loading) rearrange();
    constexpr int reals = size * parts<E>;
    constexpr int quads = 2 * ((reals + quad_size<Scalar> - 1) / quad_size<Scalar>);
    const auto fetch = [&, share = (backlog.lines + quads - 1) / quads] { backlog.fetch(share); };
    const auto real_at = [&](int at) -> Real& {
      if constexpr (algorithm::is_complex<E>) {
        return at % 2 == 0 ? stored(at / 2).re : stored(at / 2).im;
      } else {
        return stored(at);
      }
    };
    move_dense<Scalar, reals, Loading>(
        group, [&](int at) -> auto& { return real_at(at).low.v; }, fetch);
    move_dense<Scalar, reals, Loading>(
        group + (sizeof stored / 2), [&](int at) -> auto& { return real_at(at).high.v; }, fetch);
    backlog.fetch(2 * reals);
    if (Loading) rearrange();
  }

  /// The operand's lines in the group after next. A broadcast one has none, but the count must be
  /// a constant, so it gets some that are in cache already.
  Backlog later_group(std::size_t operand, int bytes) const {
    const Items& items = run_.operands[operand];
    const std::int64_t item = first_ + (2 * width) + (items.step < 0 ? width : 0);
    const void* base = items.step == 0 ? static_cast<void*>(bench_.workspace()) : items.data;
    return {.next = reinterpret_cast<std::intptr_t>(base) + (item * items.step),
            .lines = static_cast<int>((bytes + cache_line - 1) / cache_line)};
  }

  Workbench<Scalar>& bench_;
  const Run& run_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t used_ = 0;
  Backlog backlog_;  ///< What the pauses of unrolled code fetch: a share of the first operand.
  unsigned pauses_ = 0;
  std::size_t first_output_ = most_lane_operands;
};

}  // namespace corewise::detail::native::COREWISE_ISA
