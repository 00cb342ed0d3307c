// C = A B where C is one row or one column: no entry is used twice, so vectors run along k.

#include <array>
#include <cstdint>

#include "algorithm/elementwise.hpp"
#include "backends/native/simd/batch.hpp"
#include "backends/native/simd/matrix.hpp"
#include "backends/native/simd/transpose.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

/// The sums of a(i) b(i), and for complex numbers also of a(i) times the neighbour of b(i).
template <class T, int Parts>
using Sums = std::array<Batch<T>, Parts>;

template <class T, int Parts>
Sums<T, Parts> add(Sums<T, Parts> x, const Sums<T, Parts>& y) {
  unroll<Parts>([&](int part) { x[part] += y[part]; });
  return x;
}

/// Four running sums take the vectors in turn.
template <class T, int Parts>
[[gnu::always_inline]] inline Sums<T, Parts> sum_block(const T* a, const T* b, std::int64_t count) {
  using V = Batch<T>;
  constexpr std::int64_t lanes = V::size;
  const auto absorb = [](Sums<T, Parts>& sums, V x, V y) {
    sums[0] = multiply_add(x, y, sums[0]);
    if constexpr (Parts == 2) sums[1] = multiply_add(x, swap_pairs(y), sums[1]);
  };
  std::array<Sums<T, Parts>, 4> running;
  unroll<4 * Parts>([&](int k) { running[k / Parts][k % Parts] = V(0); });
  std::int64_t i = 0;
  for (; i + (4 * lanes) <= count; i += 4 * lanes) {
    unroll<4>([&](int k) {
      absorb(running[k], V::load_unaligned(a + i + (k * lanes)),
             V::load_unaligned(b + i + (k * lanes)));
    });
  }
  for (; i < count; i += lanes) {
    const Partial<T> rest(count - i < lanes ? count - i : lanes);
    absorb(running[0], rest.load(a + i), rest.load(b + i));
  }
  constexpr auto plus = add<T, Parts>;
  return plus(plus(running[0], running[1]), plus(running[2], running[3]));
}

template <class T>
constexpr std::int64_t block = 256 * Batch<T>::size;

/// One vector of a dot product, as its reals, `Parts` for each element.
template <class T, int Parts>
struct Factor {
  const T* data;
  std::int64_t step;  ///< In elements.

  Factor from(std::int64_t real) const { return {data + (real * step), step}; }

  /// The first `count` side by side: where they are, or else in `buffer`.
  const T* adjacent(std::int64_t count, T* buffer) const {
    if (step == 1) return data;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; i += Parts)
      unroll<Parts>([&](int part) { buffer[i + part] = data[(i * step) + part]; });
    return buffer;
  }
};

template <class T, int Parts>
[[gnu::noinline]] Sums<T, Parts> sum_strided_block(Factor<T, Parts> a, Factor<T, Parts> b,
                                                   std::int64_t count) {
  std::array<std::array<T, block<T>>, 2> buffers;
  return sum_block<T, Parts>(a.adjacent(count, buffers[0].data()),
                             b.adjacent(count, buffers[1].data()), count);
}

template <class T, int Parts>
[[gnu::noinline]] Sums<T, Parts> sum_pairwise(Factor<T, Parts> a, Factor<T, Parts> b,
                                              std::int64_t count) {
  if (count <= block<T>) {
    return a.step == 1 && b.step == 1 ? sum_block<T, Parts>(a.data, b.data, count)
                                      : sum_strided_block(a, b, count);
  }
  const std::int64_t half = ((count / 2) + block<T> - 1) / block<T> * block<T>;
  Sums<T, Parts> lower = sum_pairwise(a, b, half);
  return add<T, Parts>(lower, sum_pairwise(a.from(half), b.from(half), count - half));
}

template <class T, int Parts>
Sums<T, Parts> sum_products(Factor<T, Parts> a, Factor<T, Parts> b, std::int64_t count) {
  const bool is_plain = count <= Parts || (count <= block<T> && a.step == 1 && b.step == 1);
  return is_plain ? sum_block<T, Parts>(a.data, b.data, count) : sum_pairwise(a, b, count);
}

template <class T>
T dot(const T* a, std::int64_t a_step, const T* b, std::int64_t b_step, std::int64_t count,
      bool conjugate) {
  if constexpr (StdComplex<T>) {
    using Part = typename T::value_type;
    const auto [straight, crossed] =
        sum_products<Part, 2>({reinterpret_cast<const Part*>(a), a_step},
                              {reinterpret_cast<const Part*>(b), b_step}, 2 * count);
    // Odd lanes hold the products with Im a, which are the ones that change sign.
    const Batch<Part> alternating = zip_low(Batch<Part>(1), Batch<Part>(-1));
    return conjugate ? T(sum_of_lanes(straight), sum_of_lanes(crossed * alternating))
                     : T(sum_of_lanes(straight * alternating), sum_of_lanes(crossed));
  } else if constexpr (std::is_floating_point_v<T>) {
    return sum_of_lanes(sum_products<T, 1>({a, a_step}, {b, b_step}, count)[0]);
  } else {
    T sum{};
    for (std::int64_t i = 0; i < count; ++i) {
      sum = algorithm::Add::apply(
          sum, algorithm::Multiply::apply(value_at(a + (i * a_step)), value_at(b + (i * b_step))));
    }
    return sum;
  }
}

template <class T>
COREWISE_KERNEL void multiply_by_dots(const Run& run) {
  const auto size = ProductSizes::of(run);
  for (std::int64_t item = 0; item < run.count; ++item) {
    const auto a = Strided<T>::of(run.operands[0], item);
    const auto b = Strided<T>::of(run.operands[1], item);
    const auto c = Strided<T>::of(run.operands[2], item);
    for (std::int64_t i = 0; i < size.m; ++i) {
      for (std::int64_t j = 0; j < size.n; ++j) {
        if (size.k > 8192 || (i + j) % 256 == 255) checkpoint();
        *c.at(i, j) =
            dot(a.at(i, 0), a.column_step, b.at(0, j), b.row_step, size.k, run.variant.conjugate);
      }
    }
  }
}

}  // namespace

LoopFunction dot_product(DType dtype) {
  return visit(dtype, []<class T>() -> LoopFunction {
    if constexpr (std::is_same_v<T, Half>) {
      return nullptr;
    } else {
      return multiply_by_dots<T>;
    }
  });
}

}  // namespace corewise::detail::native::COREWISE_ISA
