#include "lowess.hpp"

#include "support.hpp"

namespace test {
namespace {

Array smoothed(const Array& table, double fraction = 0.1) {
  const Array points = smoother::usable_points(table).T();
  return smoother::lowess(points[0], points[1], fraction);
}

double distance(const Array& a, const Array& b) { return np::max(np::abs(a - b)).item<double>(); }

TEST(Lowess, AgreesWithStatsmodelsWhenShuffledAndIncomplete) {
  const Array co2 = np::load(EXAMPLE_DATA "/co2.npy");
  const Array table =
      np::concat({co2, np::array({{nan, 320}, {1970, nan}, {inf, 320}, {1980, -inf}})});
  const Array shuffled = np::take(table, np::argsort(random({table.shape(0)})), 0);
  EXPECT_LT(distance(smoothed(shuffled), np::load(EXAMPLE_DATA "/co2-lowess.npy")), 1e-6);
}

TEST(Lowess, TiedPointsShareOneValueOnTheLine) {
  const Array x = np::floor_divide(np::arange(200), 20);
  for (const double fraction : {0.02, 0.1, 0.15, 0.5, 1.0}) {
    EXPECT_LT(distance(smoothed(np::stack({x, (3 * x) + 1}, 1), fraction), (3 * x) + 1), 1e-9);
    const Array noisy = smoothed(np::stack({x, x + random({200})}, 1), fraction).reshape({10, 20});
    EXPECT_EQ(distance(noisy, noisy[{ellipsis, Slice{0, 1}}]), 0);
  }
}

TEST(Lowess, IgnoresAnOutlier) {
  const Array x = np::linspace(0, 1, 200);
  const Array y = x + (random({200}) / 100);
  y[100] = 5;
  EXPECT_LT(distance(smoothed(np::stack({x, y}, 1), 0.3), x), 0.01);
}

TEST(Lowess, TinyAndWrongInput) {
  EXPECT_IDENTICAL(smoothed(np::array({{1, 5}})), np::array({5.0}));
  EXPECT_IDENTICAL(smoothed(np::array({{2, 7}, {1, 5}})), np::array({5.0, 7.0}));
  EXPECT_IDENTICAL(smoothed(np::zeros({30, 2})), np::zeros({30}));
  EXPECT_ERROR(ValueError, "wants two columns", smoothed(np::ones({5, 3})));
  EXPECT_ERROR(ValueError, "at least one row", smoothed(np::full({5, 2}, nan)));
}

}  // namespace
}  // namespace test
