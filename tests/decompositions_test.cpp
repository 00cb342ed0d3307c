// The rectangular and general decompositions, from C++ and on every instruction set. The hard
// matrices are in python/test_linalg.py.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "routines.hpp"

namespace test {
namespace {

const std::vector<Dims>& oblong_shapes() {
  static const std::vector<Dims> shapes{{1, 1, 1},   {37, 1, 5},   {37, 3, 3},  {1, 4, 2},
                                        {19, 32, 9}, {19, 5, 11},  {1, 14, 17}, {1, 75, 30},
                                        {2, 26, 40}, {1, 110, 101}};
  return shapes;
}

void expect_orthonormal(const Array& q) {
  const Array gram = np::matmul(adjoint(q), q);
  EXPECT_LT(product_error(adjoint(q), q, identities(gram)), tolerance);
}

TEST_P(Routines, QrAndSvd) {
  for (const Dims& shape : oblong_shapes()) {
    SCOPED_TRACE(np::to_string(shape));
    const Array a = sample(shape);
    for (const bool full : {false, true}) {
      const auto [q, r] = linalg::qr(a, full ? linalg::QRMode::complete : linalg::QRMode::reduced);
      EXPECT_LT(product_error(q, r, a), tolerance);
      EXPECT_TRUE(np::all(np::tril(r, -1) == 0));
      expect_orthonormal(q);

      const auto [u, s, vh] = linalg::svd(a, full);
      const Slice kept{0, s.shape(-1)};
      EXPECT_LT(product_error(u[{ellipsis, kept}] * np::expand_dims(s, 1), vh[{Slice{}, kept}], a),
                2 * tolerance);
      expect_orthonormal(u);
      expect_orthonormal(adjoint(vh));
      EXPECT_TRUE(np::allclose(linalg::svdvals(a), s, {.rtol = 0, .atol = 500 * epsilon(dtype)}));
    }
  }
}

TEST_P(Routines, LeastSquaresFindsAnExactSolution) {
  for (const Dims& shape : oblong_shapes()) {
    SCOPED_TRACE(np::to_string(shape));
    const Array a = sample(shape);
    const Array b = np::matmul(a, sample({shape[0], shape[2], 3}, 2));
    const linalg::LstsqResult found = linalg::lstsq(a, b);
    EXPECT_LT(product_error(a, found.x, b), 4 * tolerance);
    EXPECT_TRUE(np::all(found.rank == std::min(shape[1], shape[2])));
    EXPECT_TRUE(np::all(found.rank == linalg::matrix_rank(a)));
    EXPECT_TRUE(np::all(found.residuals < epsilon(dtype)));
    EXPECT_TRUE(
        np::allclose(np::matmul(linalg::pinv(a), b), found.x, {.atol = std::sqrt(epsilon(dtype))}));
  }
}

TEST_P(Routines, SchurAndFunctionsOfMatrices) {
  for (const Dims& size : std::vector<Dims>{{37, 3}, {19, 9}, {1, 70}}) {
    SCOPED_TRACE(np::to_string(size));
    const Array a = sample({size[0], size[1], size[1]});
    const auto [t, z] = linalg::schur(a);
    EXPECT_LT(product_error(np::matmul(z, t), adjoint(z), a), 2 * tolerance);
    expect_orthonormal(z);

    const double error = 300 * epsilon(dtype);
    const Array small = a / static_cast<double>(size[1]);
    const Array grown = linalg::expm(small);
    EXPECT_TRUE(np::allclose(linalg::logm(grown), small, {.atol = error}));
    EXPECT_TRUE(np::allclose(linalg::sqrtm(grown), linalg::expm(small / 2), {.atol = error}));

    const Array hermitian = small + adjoint(small);
    const Array b =
        linalg::hermitian_function([](const Array& w) { return np::exp(w); }, hermitian);
    EXPECT_TRUE(np::allclose(b, linalg::expm(hermitian), {.atol = error}));
    const Array w = linalg::eigvalsh(hermitian);
    EXPECT_TRUE(np::allclose(linalg::eigh(np::matmul(b, b), {.b = b}).eigenvalues, np::exp(w),
                             {.atol = error}));
  }
}

TEST_P(Routines, SolvingWithFactors) {
  using enum linalg::Trans;
  for (const Dims& size : std::vector<Dims>{{1, 2}, {37, 6}, {1, 17}, {2, 70}}) {
    const Array a = definite(size[0], size[1]);
    const Array general = sample(a.shape());
    const Array b = sample({size[0], size[1], 5}, 2);
    for (const bool lower : {false, true}) {
      const Array c = linalg::cholesky(a, {.upper = !lower});
      EXPECT_LT(product_error(a, linalg::cho_solve({c, lower}, b), b), tolerance);
      for (const linalg::Trans trans : {N, T, C}) {
        const auto turned = [&](const Array& x) {
          return trans == N ? x : (trans == T ? x.mT() : adjoint(x));
        };
        EXPECT_LT(product_error(turned(c), linalg::solve_triangular(c, b, {trans, lower}), b),
                  tolerance);
        EXPECT_LT(product_error(turned(general),
                                linalg::lu_solve(linalg::lu_factor(general), b, trans), b),
                  tolerance);
      }
    }
  }
}

TEST_P(Routines, Eig) {
  for (const std::int64_t n : {1, 2, 3, 4, 9, 40}) {
    const Array a = sample({3, n, n});
    const auto [w, v] = linalg::eig(a);
    EXPECT_LT(product_error(a, v, v * np::expand_dims(w, 1)), 2 * tolerance);
    EXPECT_TRUE(
        np::allclose(np::sum(linalg::eigvals(a), {.axis = 1}), linalg::trace(a), {.atol = 1e-3}));
  }
}

TEST_P(Routines, ThreadsChangeNoBitOfALargeResult) {
  if (std::get<0>(GetParam()) != "native" || dtype != np::float64) GTEST_SKIP();
  const Array a = definite(1, 380)[0];
  const auto results = [&](int threads) {
    const ThreadCount scope(threads);
    return std::vector{np::matmul(a, a),
                       linalg::inv(a),
                       linalg::cholesky(a),
                       linalg::qr(a).Q,
                       linalg::eigh(a).eigenvectors,
                       linalg::svd(a).U};
  };
  const std::vector<Array> alone = results(1);
  const std::vector<Array> shared = results(3);
  for (std::size_t i = 0; i < alone.size(); ++i)
    EXPECT_TRUE(np::array_equal(alone[i], shared[i])) << i;
}

TEST(Linalg, CompositionsTakeTheirOptions) {
  const Array a = np::array({{3.0, 0.0}, {0.0, -4.0}});
  EXPECT_EQ(linalg::norm(a).item<double>(), 5);
  EXPECT_EQ(linalg::matrix_norm(a, {.ord = "nuc"}).item<double>(), 7);
  EXPECT_IDENTICAL(linalg::vector_norm(a, {.ord = 0, .axis = 1}), np::ones({2}));
  EXPECT_EQ(linalg::matrix_rank(a, {.atol = 3.5, .hermitian = true}).item<int>(), 1);
  EXPECT_DOUBLE_EQ(linalg::cond(a, inf).item<double>(), 4.0 / 3);
  EXPECT_IDENTICAL(linalg::matrix_power(a, 3), linalg::multi_dot({a, a, a}));
  EXPECT_FALSE(linalg::qr(a, linalg::QRMode::r).Q.defined());
  EXPECT_ERROR(ValueError, "got \"max\"", linalg::norm(a, {.ord = "max"}));
}

}  // namespace
}  // namespace test
