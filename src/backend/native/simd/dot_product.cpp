// C = A B where C is one row or one column: no entry is used twice, so vectors run along k.

#include <array>

#include "algorithm/elementwise.hpp"
#include "backend/native/simd/batch.hpp"
#include "backend/native/simd/matrix.hpp"
#include "core/dtypes.hpp"

namespace corewise::detail::native::COREWISE_ISA {
namespace {

/// The sums of a(i) b(i), and for complex numbers also of a(i) times the neighbour of b(i).
template <class T, int Parts>
using Sums = std::array<Batch<T>, Parts>;

/// Pairwise, down to blocks that four running sums take in turn.
template <class T, int Parts>
Sums<T, Parts> sum_products(const T* a, const T* b, std::int64_t count) {
  using V = Batch<T>;
  constexpr std::int64_t lanes = V::size;
  constexpr std::int64_t block = 256 * lanes;
  const auto add = [](Sums<T, Parts> x, const Sums<T, Parts>& y) {
    for (int part = 0; part < Parts; ++part) x[part] += y[part];
    return x;
  };
  if (count > block) {
    const std::int64_t half = ((count / 2) + block - 1) / block * block;
    const Sums<T, Parts> lower = sum_products<T, Parts>(a, b, half);
    return add(lower, sum_products<T, Parts>(a + half, b + half, count - half));
  }
  const auto absorb = [](Sums<T, Parts>& sums, V x, V y) {
    sums[0] = multiply_add(x, y, sums[0]);
    if constexpr (Parts == 2) sums[1] = multiply_add(x, swap_pairs(y), sums[1]);
  };
  std::array<Sums<T, Parts>, 4> running;
  for (Sums<T, Parts>& sums : running) sums.fill(V(0));
  std::int64_t i = 0;
  while (i + (4 * lanes) <= count) {
    for (Sums<T, Parts>& sums : running) {
      absorb(sums, V::load_unaligned(a + i), V::load_unaligned(b + i));
      i += lanes;
    }
  }
  for (; i < count; i += lanes) {
    const Partial<T> rest(count - i < lanes ? count - i : lanes);
    absorb(running[0], rest.load(a + i), rest.load(b + i));
  }
  return add(add(running[0], running[1]), add(running[2], running[3]));
}

template <class T>
T total(Batch<T> x) {
  std::array<T, Batch<T>::size> lanes;
  x.store_unaligned(lanes.data());
#pragma GCC unroll 4
  for (std::size_t live = lanes.size() / 2; live > 0; live /= 2) {
    for (std::size_t i = 0; i < live; ++i) lanes[i] += lanes[i + live];
  }
  return lanes[0];
}

template <class T>
T dot(const T* a, const T* b, std::int64_t count, bool conjugate) {
  if constexpr (StdComplex<T>) {
    using Part = typename T::value_type;
    const auto [straight, crossed] = sum_products<Part, 2>(
        reinterpret_cast<const Part*>(a), reinterpret_cast<const Part*>(b), 2 * count);
    // Odd lanes hold the products with Im a, which are the ones that change sign.
    const Batch<Part> alternating = zip_low(Batch<Part>(1), Batch<Part>(-1));
    return conjugate ? T(total(straight), total(crossed * alternating))
                     : T(total(straight * alternating), total(crossed));
  } else if constexpr (std::is_floating_point_v<T>) {
    return total(sum_products<T, 1>(a, b, count)[0]);
  } else {
    T sum{};
    for (std::int64_t i = 0; i < count; ++i) {
      sum = algorithm::Add::apply(sum, algorithm::Multiply::apply(a[i], b[i]));
    }
    return sum;
  }
}

template <class T>
void multiply_by_dots(const Run& run) {
  const ProductSizes size(run);
  for (std::int64_t item = 0; item < run.count; ++item) {
    const auto a = Matrix<T>::of(run.operands[0], item);
    const auto b = Matrix<T>::of(run.operands[1], item);
    const auto c = Matrix<T>::of(run.operands[2], item);
    for (std::int64_t i = 0; i < size.m; ++i) {
      for (std::int64_t j = 0; j < size.n; ++j) {
        *c.at(i, j) = dot(a.at(i, 0), b.at(0, j), size.k, run.variant.conjugate);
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
