// How NumPy's everyday functions are spelled in C++. Python's tests compare them with NumPy.

#include "support.hpp"

namespace test {
namespace {

class Everyday : public testing::TestWithParam<const char*> {
  np::DeviceScope scope_{GetParam()};
};

using corewise::arange;
using corewise::array;

INSTANTIATE_TEST_SUITE_P(, Everyday, testing::Values("native", "disk"));

TEST_P(Everyday, Editing) {
  const Array v = array({10, 20, 30, 40});
  EXPECT_IDENTICAL(np::insert(v, 1, 7), array({10, 7, 20, 30, 40}));
  EXPECT_IDENTICAL(np::delete_(v, array({0, -1})), array({20, 30}));
  EXPECT_IDENTICAL(np::select({v < 15, v < 35}, {v, -v}, 1), array({10, -20, -30, 1}));
  EXPECT_IDENTICAL(np::take(v, array({-5, 9}), 0, np::IndexMode::clip), array({10, 40}));
  EXPECT_IDENTICAL(np::add.reduceat(v, array({0, 3})), array({60, 40}));
  const Array one = corewise::eye(1);
  EXPECT_IDENTICAL(np::block({{one, 2 * one}, {3 * one, one}}), array({{1.0, 2.0}, {3.0, 1.0}}));
  np::put(v, array({5}), 0, np::IndexMode::wrap);
  EXPECT_IDENTICAL(v, array({10, 0, 30, 40}));
  EXPECT_ERROR(IndexError, "out of bounds", np::delete_(v, 4));
}

TEST_P(Everyday, Statistics) {
  const Array v = array({1.0, 2.0, 4.0, 9.0});
  const auto [counts, edges] = np::histogram(v, {.bins = 2});
  EXPECT_IDENTICAL(counts, array({3, 1}));
  EXPECT_IDENTICAL(edges, array({1.0, 5.0, 9.0}));
  EXPECT_IDENTICAL(np::digitize(v, edges), array({1, 1, 1, 3}));
  EXPECT_IDENTICAL(np::average(v, {.weights = array({2, 1, 1, 0})}), array(2.0));
  EXPECT_IDENTICAL(np::cov(v, {.ddof = 0}), array(9.5));
  EXPECT_IDENTICAL(np::quantile(v, 0.5, {}, false, np::QuantileMethod::lower), array(2.0));
  EXPECT_IDENTICAL(np::partition(np::flip(v), {1})[1], array(2.0));
  EXPECT_IDENTICAL(np::setdiff1d(v, array({4.0, 1.0})), array({2.0, 9.0}));
}

TEST_P(Everyday, SampledFunctions) {
  const Array x = arange(4.0);
  const Array p = array({1.0, 0.0, -1.0});
  EXPECT_IDENTICAL(np::polyval(p, x), (x * x) - 1);
  EXPECT_TRUE(np::allclose(np::polyfit(x, (x * x) - 1, 2).coefficients, p));
  EXPECT_IDENTICAL(np::gradient(x * x, {.edge_order = 2})[0], 2 * x);
  EXPECT_IDENTICAL(np::trapezoid(x, {.dx = 2}), array(9.0));
  EXPECT_IDENTICAL(np::convolve(x, p, np::Overlap::valid), array({2.0, 2.0}));
  EXPECT_IDENTICAL(np::kron(p, array({1, 2})), array({1.0, 2.0, 0.0, 0.0, -1.0, -2.0}));
}

TEST_P(Everyday, Distributions) {
  auto rng = corewise::random::default_rng(3);
  const Dims size{4000};
  EXPECT_NEAR(np::mean(rng.gamma(3.0, 2.0, size)).item<double>(), 6, 0.3);
  EXPECT_NEAR(np::mean(rng.poisson(40.0, size)).item<double>(), 40, 0.5);
  EXPECT_IDENTICAL(np::sort(rng.choice(5, {5}, {.replace = false})), arange(5));
  auto children = rng.spawn(2);
  EXPECT_FALSE(np::array_equal(children[0].random(size), children[1].random(size)));
  EXPECT_ERROR(ValueError, "gamma", rng.gamma(-1.0));
}

}  // namespace
}  // namespace test
