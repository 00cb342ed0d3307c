// The square routines and the products, and what every routine promises about its bits.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "routines.hpp"

namespace test {
namespace {

TEST_P(Routines, SolveAndInv) {
  for_each_stack([&](std::int64_t count, std::int64_t n) {
    const Array a = sample({count, n, n});
    for (const std::int64_t m : {std::int64_t{1}, std::int64_t{7}, std::min<std::int64_t>(n, 6)}) {
      const Array b = sample({count, n, m}, 2);
      EXPECT_LT(product_error(a, linalg::solve(a, b), b), tolerance);
      const Array shared = np::broadcast_to(a[0], a.shape());
      EXPECT_LT(product_error(shared, linalg::solve(a[0], b), b), tolerance);
    }
    EXPECT_LT(product_error(a, linalg::inv(a), identities(a)), tolerance);
  });
}

TEST_P(Routines, DetOfPermutedTriangles) {
  for_each_stack([&](std::int64_t count, std::int64_t n) {
    const Array diagonal = 1 + (sample({count, n}) / 4);
    const Array lower = np::where(np::isnan(poisoned_above(sample({count, n, n}))), 0,
                                  sample({count, n, n}, 3) / n);
    const Array a = np::where(identities(lower), np::expand_dims(diagonal, 1),
                              lower)[{ellipsis, Slice{.step = -1}}];
    const Array wanted = np::prod(diagonal, {.axis = 1}) * (n / 2 % 2 == 0 ? 1 : -1);
    const double allowed = tolerance * static_cast<double>(n) * epsilon(dtype);
    EXPECT_TRUE(np::all(np::abs((linalg::det(a) / wanted) - 1) < allowed));
    const auto [sign, logarithm] = linalg::slogdet(a);
    for (std::int64_t i = 0; i < count; ++i) {
      const Complex value = sign[i].item<Complex>() * std::exp(logarithm[i].item<double>());
      EXPECT_LT(std::abs((value / wanted[i].item<Complex>()) - 1.0), 2 * allowed);
    }
  });
}

TEST_P(Routines, CholeskyReadsOneTriangle) {
  for_each_stack([&](std::int64_t count, std::int64_t n) {
    const Array a = definite(count, n);
    const Array l = linalg::cholesky(poisoned_above(a));
    EXPECT_LT(product_error(l, adjoint(l), a), tolerance);
    EXPECT_TRUE(np::all(np::where(np::isnan(poisoned_above(l)), l, 0) == 0));
    EXPECT_TRUE(
        np::all(linalg::cholesky(adjoint(poisoned_above(a)), {.upper = true}) == adjoint(l)));
  });
}

TEST_P(Routines, EighReadsOneTriangle) {
  for_each_stack([&](std::int64_t count, std::int64_t n) {
    const Array half = sample({count, n, n});
    const Array a = half + adjoint(half);
    const linalg::EighResult result = linalg::eigh(poisoned_above(a));
    expect_eigendecomposition(a, result);
    if (n <= 17)
      expect_eigendecomposition(a, linalg::eigh(adjoint(poisoned_above(a)), {.UPLO = 'U'}));
    const Array w = result.eigenvalues;
    const Array allowed = tolerance * static_cast<double>(n) * epsilon(dtype) * np::max(np::abs(w));
    EXPECT_TRUE(np::all(np::abs(linalg::eigvalsh(poisoned_above(a)) - w) <= allowed));
  });
}

TEST_P(Routines, ProductsOfEveryShapeAndLayout) {
  std::mt19937 engine(5);
  const auto extent = [&] {
    return std::array{1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 33, 70}[engine() % 12];
  };
  for (int trial = 0; trial < 150; ++trial) {
    const int m = trial == 0 ? 250 : extent();
    const int k = trial < 3 ? 300 : extent();
    const int n = trial == 1 ? 600 : extent();
    const int count = m * k * n < 2000 && trial % 3 != 0 ? 37 : 1 + (trial % 2);
    SCOPED_TRACE(np::to_string({count, m, k, n}));
    const Array a = layouts_of(sample({count, m, k}))[engine() % 5];
    const Array b = layouts_of(sample({count, k, n}, 2))[engine() % 5];
    const Array c = layouts_of(sample({count, m, n}, 3))[engine() % 5];
    EXPECT_LT(product_error(a, b, np::matmul(a, b, {.out = c})), tolerance);
    const Array row = a[{Slice{}, 0}];
    EXPECT_LT(product_error(np::conj(a[{Slice{}, Slice{0, 1}}]), b,
                            np::expand_dims(np::vecmat(row, b), 1)),
              tolerance);
  }
  const Array x = sample({1, 1, 20011});
  EXPECT_LT(product_error(np::conj(x), x.mT(), np::vecdot(x, x, {.keepdims = true})), 0.01);
}

using Routine = std::function<Array(const Array&, const np::Options&)>;

std::vector<Routine> all_routines() {
  const auto with_errors = [](np::Options options) {
    options.errors = np::Errors::nan;
    return options;
  };
  return {[=](const Array& a, const np::Options& o) {
            return linalg::solve(a, a.mT(), with_errors(o));
          },
          [=](const Array& a, const np::Options& o) { return linalg::inv(a, with_errors(o)); },
          [=](const Array& a, const np::Options& o) { return linalg::cholesky(a, with_errors(o)); },
          [=](const Array& a, const np::Options& o) {
            const Array out = o.out.empty() ? Array{} : o.out[0];
            return linalg::eigh(a, with_errors({.out = {{}, out}, .where = o.where})).eigenvectors;
          },
          [=](const Array& a, const np::Options& o) {
            const Array out = o.out.empty() ? Array{} : o.out[0];
            return linalg::svd(a, true, with_errors({.out = {{}, {}, out}, .where = o.where})).Vh;
          },
          [=](const Array& a, const np::Options& o) {
            const Array out = o.out.empty() ? Array{} : o.out[0];
            return linalg::qr(a, linalg::QRMode::reduced, {.out = {out, {}}, .where = o.where}).Q;
          },
          [=](const Array& a, const np::Options& o) {
            return linalg::cho_solve({a, true}, a.mT(), with_errors(o));
          }};
}

TEST_P(Routines, LayoutsInPlaceAndMasksChangeNoBit) {
  for (const std::int64_t n : {2, 3, 4, 5, 11}) {
    const Array a = definite(75, n);
    const Array mask = placed(random({75}) > 0);
    for (const Routine& routine : all_routines()) {
      const Array wanted = routine(a, {});
      for (const Array& layout : layouts_of(a)) EXPECT_IDENTICAL(routine(layout, {}), wanted);
      for (const Array& out : layouts_of(np::zeros_like(a)))
        EXPECT_IDENTICAL(routine(a, {.out = out}), wanted);
      const Array overwritten = a.copy();
      EXPECT_IDENTICAL(routine(overwritten, {.out = overwritten}), wanted);
      EXPECT_IDENTICAL(routine(a, {.out = a.copy(), .where = mask}),
                       np::where(mask[{ellipsis, newaxis, newaxis}], wanted, a));
    }
  }
}

TEST_P(Routines, BroadcastingChangesNoBit) {
  for (const std::int64_t n : {1, 2, 3, 4, 5}) {
    for (const std::int64_t m : {std::int64_t{1}, n, n + 1}) {
      const Array a = sample({75, n, n});
      const Array b = sample({75, n, m}, 2);
      const auto repeated = [](const Array& x) { return np::broadcast_to(x[0], x.shape()).copy(); };
      for (const np::BinaryUfunc& f : {linalg::solve, np::matmul}) {
        EXPECT_IDENTICAL(f(a, b[0]), f(a, repeated(b)));
        EXPECT_IDENTICAL(f(a[0], b), f(repeated(a), b));
        EXPECT_IDENTICAL(f(a[0], b[0], {.out = np::empty_like(b)}), f(repeated(a), repeated(b)));
      }
    }
  }
}

TEST_P(Routines, NeighboursPositionAndThreadsChangeNoBit) {
  for (const std::int64_t n : {2, 3, 4, 6, 22}) {
    const Array a = definite(n < 10 ? 3001 : 70, n);
    a[2] = placed(np::eye(n));
    const Array spoiled = a[Slice{.step = -1}].copy();
    spoiled[Slice{1, {}, 4}] = nan;
    spoiled[Slice{2, {}, 4}] = 0;
    spoiled[Slice{3, {}, 8}] = inf;
    for (const Routine& routine : all_routines()) {
      const ThreadCount one(1);
      const Array wanted = routine(a, {});
      const ThreadCount three(3);
      EXPECT_IDENTICAL(routine(a, {}), wanted);
      EXPECT_IDENTICAL(routine(spoiled, {})[Slice{.step = 4}], wanted[Slice{.step = -4}]);
    }
  }
}

TEST_P(Routines, FailuresAreListedAndFilledWithNaN) {
  for (const std::int64_t n : {1, 3, 6, 70}) {
    const Array a = definite(n < 70 ? 60 : 12, n).reshape({3, -1, n, n});
    a[{0, 3}] = 0;
    a[{2, 1}] = 0;
    a[{1, 2, -1, 0}] = nan;
    const auto failures = [&](const auto& routine, const np::Options& options = {}) {
      std::vector<Dims> found;
      for (const Array& layout : {a, a.copy(np::Order::F)}) {
        try {
          routine(layout, options);
        } catch (const np::LinAlgError& error) {
          EXPECT_TRUE(found.empty() || found == error.indices);
          found = error.indices;
        }
      }
      return found;
    };
    EXPECT_EQ(failures(linalg::inv), (std::vector<Dims>{{0, 3}, {2, 1}}));
    EXPECT_EQ(failures(linalg::cholesky), (std::vector<Dims>{{0, 3}, {1, 2}, {2, 1}}));
    EXPECT_EQ(failures(linalg::eigvalsh), (std::vector<Dims>{{1, 2}}));
    EXPECT_EQ(failures(linalg::det), std::vector<Dims>{});
    EXPECT_EQ(failures(linalg::inv, {.where = placed(np::arange(a.shape(1))) != 3}),
              (std::vector<Dims>{{2, 1}}));
    EXPECT_ERROR(LinAlgError, "matrices are singular, the first at (0, 3)", linalg::solve(a, a));

    const Array spoiled = np::isnan(linalg::inv(a, {.errors = np::Errors::nan}));
    EXPECT_TRUE(np::all(spoiled[{0, 3}]) && np::all(spoiled[{2, 1}]) && np::any(spoiled[{1, 2}]));
    EXPECT_EQ(np::sum(np::any(spoiled, {.axis = {2, 3}})).item<int>(), 3);
    EXPECT_TRUE(np::isnan(linalg::det(a)[{1, 2}]));
    EXPECT_TRUE(np::isnan(linalg::slogdet(a).logabsdet[{1, 2}]));
    EXPECT_EQ(linalg::det(a)[0][3].item<Complex>(), 0.0);
    EXPECT_EQ(linalg::slogdet(a).logabsdet[0][3].item<double>(), -inf);
    EXPECT_EQ(linalg::slogdet(a).sign[0][3].item<Complex>(), 0.0);
  }
}

TEST_P(Routines, EqualRowsAreSingularButNaNIsNot) {
  const Array a = sample({200, 2, 2});
  a[{Slice{}, 1}] = a[{Slice{}, 0}];
  EXPECT_TRUE(np::all(linalg::det(a) == 0));
  const Array beside_zero = placed(np::array({{0, 1}, {nan, 0}}, dtype));
  EXPECT_TRUE(np::any(np::isnan(linalg::inv(beside_zero))));
}

TEST_P(Routines, ExtremeScalesOnlyScaleTheResult) {
  const double large = single ? 0x1p100 : 0x1p900;
  for (const std::int64_t n : {2, 3, 7}) {
    for (const std::int64_t count : {1, 40}) {
      const Array a = definite(count, n);
      const Array b = sample({count, n, 1});
      for (const double scale : {large, 1 / large}) {
        const Array scaled = a * scale;
        EXPECT_LT(product_error(a, linalg::solve(scaled, b * scale), b), tolerance);
        EXPECT_LT(product_error(a, linalg::inv(scaled) * scale, identities(a)), tolerance);
        const auto [w, v] = linalg::eigh(scaled);
        expect_eigendecomposition(a, {w / scale, v});
        const Array l = linalg::cholesky(scaled) / std::sqrt(scale);
        EXPECT_LT(product_error(l, adjoint(l), a), tolerance);
        const Array shift = linalg::slogdet(scaled).logabsdet - linalg::slogdet(a).logabsdet;
        EXPECT_TRUE(np::all(np::abs((shift / (static_cast<double>(n) * std::log(scale))) - 1) <
                            8 * epsilon(dtype)));
      }
    }
  }
  const double subnormal = single ? 0x1p-140 : 0x1p-1060;
  for (const std::int64_t count : {1, 40}) {
    const auto diagonal = [&](const np::detail::Nested& entries) {
      const Array d = np::array(entries, dtype);
      return placed(
          np::broadcast_to(np::eye(d.size(), dtype) * d, {count, d.size(), d.size()}).copy());
    };
    EXPECT_TRUE(np::all(linalg::det(diagonal({large, large, 1 / large, 3 / large})) == 3));
    EXPECT_TRUE(np::all(np::real(linalg::det(diagonal({large, large, large}))) == inf));
    EXPECT_TRUE(np::all(linalg::det(diagonal({subnormal, 2})) == 2 * subnormal));
    const Array tiny = diagonal({subnormal, 3 * subnormal});
    EXPECT_TRUE(np::all(linalg::solve(tiny, tiny) == identities(tiny)));
    EXPECT_TRUE(np::all(linalg::eigvalsh(tiny)[{ellipsis, 1}] == 3 * subnormal));
  }
}

TEST_P(Routines, EighOfHardMatrices) {
  for (const std::int64_t n : {2, 3, 4, 9, 24}) {
    const Array q = linalg::eigh(definite(40, n)).eigenvectors;
    const Array steps = placed(np::arange(n)).astype(dtype);
    std::vector<double> powers(n);
    for (std::int64_t i = 0; i < n; ++i)
      powers[i] =
          std::pow(single ? 1e-18 : 1e-140, static_cast<double>(i) / static_cast<double>(n - 1));
    const Array graded = placed(np::array(powers)).astype(dtype);
    const Array distance = np::abs(steps[{ellipsis, newaxis}] - steps);
    const Array beside = (distance == 1).astype(dtype);
    const Array one = np::ones_like(q);
    const auto with_spectrum = [&](const Array& w) { return np::matmul(q * w, adjoint(q)); };
    const Array grading = graded[{ellipsis, newaxis}] * graded;
    const std::vector<Array> hard{
        one,
        one * 0,
        one * beside,
        one * (beside +
               ((distance == 0) * np::abs(steps - (n / 2)))),  // Wilkinson's, with close pairs
        one * ((distance == 0) + (beside * epsilon(dtype))),
        with_spectrum(graded),
        with_spectrum(1 + (steps * epsilon(dtype))),
        with_spectrum(np::real(steps) > 0),
        definite(40, n) * grading,
        definite(40, n) * grading[{Slice{.step = -1}, Slice{.step = -1}}],
        definite(40, n) * (distance != 1),
    };
    for (std::size_t i = 0; i < hard.size(); ++i) {
      SCOPED_TRACE("matrix " + std::to_string(i) + " of order " + std::to_string(n));
      const Array a = (hard[i] + adjoint(hard[i])) / 2;
      expect_eigendecomposition(a, linalg::eigh(a));
      expect_eigendecomposition(a[Slice{0, 1}], linalg::eigh(a[Slice{0, 1}]));
    }
  }
}

std::vector<std::string> available_backends() {
  std::vector<std::string> names;
  for (const auto& [name, info] : np::backends()) {
    // Every size and dtype would be a kernel for a device to compile.
    if (info.available && name != "opencl" && name != "cuda") names.push_back(name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(, Routines,
                         testing::Combine(testing::ValuesIn(available_backends()),
                                          testing::Values(np::float32, np::float64, np::complex64,
                                                          np::complex128)),
                         [](const auto& info) {
                           return std::get<0>(info.param) + '_' +
                                  std::string(np::name(std::get<1>(info.param)));
                         });

TEST(Products, IntegersAreExactAndHalvesAccumulateInFloat) {
  const std::uint64_t big = (std::uint64_t{1} << 63U) + 11;
  EXPECT_EQ(np::matmul(np::array({{big, 5}}, np::uint64), np::array({{3, 1}, {7, 1}}, np::uint64))
                .to_vector<std::uint64_t>(),
            (std::vector<std::uint64_t>{(big * 3) + 35, big + 5}));
  EXPECT_TRUE(np::all(np::matmul(np::ones({2, 512}, np::bool_), np::ones({512, 2}, np::bool_))));
  const Array halves = np::ones({2, 4400}, np::float16);
  EXPECT_IDENTICAL(np::matmul(halves, halves.mT()), np::full({2, 2}, 4400, np::float16));
  EXPECT_IDENTICAL(np::vecdot(halves, halves), np::full({2}, 4400, np::float16));
}

}  // namespace
}  // namespace test
