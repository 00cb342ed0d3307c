#pragma once

// One table of dtypes, sizes and layouts drives the matrix routines of every available back end.
// Residuals are formed by plain loops in complex128, in units of n·eps.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "support.hpp"

namespace test {

namespace linalg = np::linalg;

/// A stack of matrices on the host, for checking without the kernels under test.
struct Plain {
  explicit Plain(const Array& stack)
      : rows(stack.shape(-2)), columns(stack.shape(-1)), values(stack.to_vector<Complex>()) {}

  Complex operator()(std::int64_t item, std::int64_t i, std::int64_t j) const {
    return values[(((item * rows) + i) * columns) + j];
  }

  double largest(std::int64_t item) const {
    double most = 0;
    for (std::int64_t i = 0; i < rows * columns; ++i)
      most = std::max(most, std::abs((*this)(item, 0, i)));
    return most;
  }

  std::int64_t rows;
  std::int64_t columns;
  std::vector<Complex> values;
};

/// The largest of |AB - C| / (k eps (|A| |B| + |C|)) over a stack; infinite if any is NaN.
inline double product_error(const Array& left, const Array& right, const Array& product) {
  const Plain a(left);
  const Plain b(right);
  const Plain c(product);
  double worst = 0;
  for (std::int64_t item = 0; item < product.shape(0); ++item) {
    const double unit = static_cast<double>(a.columns + 1) * epsilon(left.dtype()) *
                        ((a.largest(item) * b.largest(item)) + c.largest(item));
    for (std::int64_t i = 0; i < c.rows; ++i) {
      for (std::int64_t j = 0; j < c.columns; ++j) {
        Complex sum = -c(item, i, j);
        for (std::int64_t k = 0; k < a.columns; ++k) sum += a(item, i, k) * b(item, k, j);
        if (std::isnan(std::abs(sum))) return inf;
        if (sum != 0.0) worst = std::max(worst, std::abs(sum) / unit);
      }
    }
  }
  return worst;
}

inline constexpr double tolerance = 4;

inline Array identities(const Array& like) {
  return np::broadcast_to(corewise::backend(like.device()).eye(like.shape(-1), like.dtype()),
                          like.shape());
}

inline void expect_eigendecomposition(const Array& a, const linalg::EighResult& result) {
  const auto& [w, v] = result;
  EXPECT_LT(product_error(v * np::expand_dims(w, 1), adjoint(v), a), tolerance);
  EXPECT_LT(product_error(adjoint(v), v, identities(a)), tolerance);
  EXPECT_TRUE(np::all(w[{ellipsis, Slice{1}}] >= w[{ellipsis, Slice{0, -1}}]));
}

/// The same stack as it may lie in memory.
inline std::vector<Array> layouts_of(const Array& a) {
  const Slice backwards{.step = -1};
  const Array spaced = np::stack({a, a}, -1)[{ellipsis, 0}];
  return {a, a.mT().copy().mT(), a.copy(np::Order::F), spaced,
          a[{backwards, backwards, backwards}].copy()[{backwards, backwards, backwards}]};
}

class Routines : public testing::TestWithParam<std::tuple<std::string, DType>> {
 protected:
  /// Every order up to past the unrolled ones and the strips, then around each change of kernel.
  void for_each_stack(const std::function<void(std::int64_t count, std::int64_t n)>& check) const {
    for (const std::int64_t n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 21, 32, 33, 64, 65, 130}) {
      for (const int count : {1, n <= 9 ? 77 : (n <= 64 ? 11 : 2)}) {
        SCOPED_TRACE(std::to_string(count) + " of order " + std::to_string(n));
        check(count, n);
      }
    }
  }

  Array sample(const Dims& shape, std::uint64_t seed = 1) const {
    return placed(random(shape, dtype, seed));
  }
  Array definite(std::int64_t count, std::int64_t n) const {
    return placed(positive_definite(count, n, dtype));
  }
  static Array placed(const Array& x) { return x.to_device(std::get<0>(GetParam())); }
  static Array poisoned_above(const Array& a) {
    const Array row = placed(np::arange(a.shape(-1)));
    return np::where(row[{ellipsis, newaxis}] >= row, a, nan);
  }

  DType dtype = std::get<1>(GetParam());
  bool single = epsilon(dtype) > 1e-10;
};

}  // namespace test
