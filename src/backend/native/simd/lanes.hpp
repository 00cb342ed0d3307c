#pragma once

// Control flow, local arrays and operands of the lane vocabulary (algorithm/lanes.hpp) on a CPU.

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "algorithm/lanes.hpp"
#include "backend/native/simd/values.hpp"
#include "backend/native/simd/workbench.hpp"

namespace corewise::detail::native::COREWISE_ISA {

/// An index that is at most `Limit`. A loop up to one is unrolled `Limit` times, each turn under
/// a test that folds away, so that even triangular nests become straight-line code.
template <int Limit>
struct Small {
  std::int64_t value;

  operator std::int64_t() const { return value; }
  Small operator+(int more) const { return {value + more}; }
  Small operator-(int less) const { return {value - less}; }
};

/// A vector is a matrix of one row.
template <class E>
struct Local {
  E* data;
  std::int64_t pitch;

  E& operator()(std::int64_t row, std::int64_t column) const {
    return data[(row * pitch) + column];
  }
  E& operator()(std::int64_t column) const { return data[column]; }
};

/// The vocabulary for one group of items, as many as `R` has lanes.
template <class R>
class Lanes {
 public:
  using Real = R;
  using Scalar = typename Real::Scalar;
  using Mask = typename Real::Mask;
  static constexpr int width = Real::width;

  Lanes(Workbench<Scalar>& bench, std::int64_t first)
      : bench_(bench),
        run_(bench.run),
        workspace_(reinterpret_cast<Real*>(bench.workspace)),
        first_(first),
        count_(run_.count - first < width ? run_.count - first : width) {}

  std::int64_t extent(std::size_t operand, std::size_t axis) const {
    return run_.operands[operand].shape[axis];
  }
  std::size_t operands() const { return run_.operand_count; }
  Variant variant() const { return run_.variant; }

  static Real real(std::int64_t index) {
    return Real(static_cast<Scalar>(static_cast<int>(index)));
  }

  template <int N>
  static Small<N> constant() {
    return {N};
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

  static Mask while_any(int limit, const auto& test, const auto& body) {
    for (int round = 0;; ++round) {
      const Mask active = test();
      if (!any(active) || round == limit) return active;
      body(active);
    }
  }

  template <int Limit>
  static void for_held(const Real& value, std::int64_t begin, Small<Limit> end, const auto& body) {
    loop(begin, end, [&](auto i) { body(i, value == real(i)); });
  }

  static void for_held(const Real& value, std::int64_t begin, std::int64_t end, const auto& body) {
    const std::array<Scalar, width> each = lanes_of(value);
    if constexpr (width == 1) {
      if (const auto i = static_cast<std::int64_t>(each[0]); i >= begin) body(i, Mask(true));
    } else {
      // Where there are few candidates, visiting them all beats a mispredicted branch.
      const bool all = end - begin <= 4 || end > 64;
      std::uint64_t held = 0;
      if (!all) {
        for (const Scalar index : each) held |= std::uint64_t{1} << static_cast<int>(index);
      }
      for (std::int64_t i = begin; i < end; ++i) {
        if (!all) i += std::countr_zero(held >> i);
        if (i < end) body(i, value == real(i));
      }
    }
  }

  void unless_repeated(std::size_t operand, const auto& body) const {
    if (first_ == 0 || run_.operands[operand].step != 0) body();
  }

  void pause() {
    ++pauses_;
    if constexpr (width > 1) {
      for (std::int64_t line = 0; line < bench_.lines_per_pause; ++line) {
        for (Prefetcher& stream : bench_.streams) stream.tick();
      }
    }
  }
  std::int64_t pauses() const { return pauses_; }

  /// An odd pitch spreads a column over all the sets of the cache.
  template <class E>
  Local<E> matrix(std::int64_t rows, std::int64_t columns) {
    const Local<E> local{reinterpret_cast<E*>(workspace_ + used_), columns | 1};
    used_ += rows * local.pitch * parts<E>;
    if (used_ > bench_.slots) std::abort();  // A routine outgrew the Workbench's estimate.
    return local;
  }

  template <class E>
  Local<E> vector(std::int64_t size) {
    return matrix<E>(1, size);
  }

  template <class E>
  void load(std::size_t operand, const Local<E>& local, algorithm::Access access = {}) {
    if constexpr (width == 1) {
      each_element(operand, local, access, [](E& own, const E& stored) { own = stored; });
    } else {
      bench_.ports[operand].load(first_, count_, reinterpret_cast<Scalar*>(local.data),
                                 {local.pitch, parts<E>, access});
    }
  }

  template <class E>
  void store(std::size_t operand, const Local<E>& local, algorithm::Access access = {}) {
    if (operand < first_output_) first_output_ = operand;
    if constexpr (width == 1) {
      each_element(operand, local, access, [](const E& own, E& stored) { stored = own; });
    } else {
      bench_.ports[operand].store(first_, count_, reinterpret_cast<const Scalar*>(local.data),
                                  {local.pitch, parts<E>, access});
    }
  }

  void fail(const Mask& failed) const {
    if (!any(failed)) [[likely]]
      return;
    const std::array<Scalar, width> each = lanes_of(select(failed, Real(1), Real(0)));
    for (std::int64_t lane = 0; lane < count_; ++lane) {
      if (each[lane] != 0) bench_.fail(first_ + lane, first_output_);
    }
  }

 private:
  template <class E>
  static constexpr int parts = algorithm::is_complex<E> ? 2 : 1;

  static std::array<Scalar, width> lanes_of(const Real& value) {
    std::array<Scalar, width> each;
    std::memcpy(each.data(), static_cast<const void*>(&value), sizeof each);
    return each;
  }

  template <class E>
  void each_element(std::size_t operand, const Local<E>& local, algorithm::Access access,
                    const auto& copy) const {
    const Items& items = run_.operands[operand];
    const CoreMap core(items, access.transposed);
    for (std::int64_t i = 0; i < core.rows; ++i) {
      std::byte* row = items.data + (first_ * items.step) + (i * core.row_stride);
      for (std::int64_t j = 0; j < core.columns; ++j) {
        copy(local(i, j), *reinterpret_cast<E*>(row + (j * core.column_stride)));
      }
    }
  }

  Workbench<Scalar>& bench_;
  const Run& run_;
  Real* workspace_;
  std::int64_t first_;
  std::int64_t count_;
  std::int64_t used_ = 0;
  std::int64_t pauses_ = 0;
  std::size_t first_output_ = Workbench<Scalar>::most_operands;
};

}  // namespace corewise::detail::native::COREWISE_ISA
