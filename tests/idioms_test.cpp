// What a C++ programmer types first.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>
#include <version>

#ifdef __cpp_lib_format
#include <format>
#endif
#ifdef __cpp_lib_mdspan
#include <mdspan>
#endif

#include "support.hpp"

namespace test {
namespace {

Array table() { return np::array({{3.0, 1.0, 2.0}, {4.0, 6.0, 5.0}}); }

TEST(Idioms, ParenthesesIndex) {
  const Array a = table();
  const double corner = a(1, -1);
  EXPECT_EQ(corner, 5);
  const double mixed = (-a(0, 0) * 2) + (a(1, 0) / a(0, 2)) + std::sqrt(a(1, 0));
  EXPECT_EQ(mixed, -2);
  EXPECT_TRUE(a(0, 0) > a(0, 1) && a(0, 1) == 1);
  a(0, 0) = 7;
  a(0, 1) += 0.5;
  a(1, 2) = a(0, 2);
  a(Slice{}, std::size_t{2}) *= a(1, 0);
  EXPECT_IDENTICAL(a, np::array({{7.0, 1.5, 8.0}, {4.0, 6.0, 8.0}}));
  EXPECT_IDENTICAL(a(np::array({1, 0}), 0), np::array({4.0, 7.0}));
  EXPECT_IDENTICAL(a(1) + a(0, 0), np::array({11.0, 13.0, 15.0}));
  EXPECT_ERROR(IndexError, "out of bounds", a(2, 0));
}

TEST(Idioms, AnElementBecomesADoubleOnlyIfThatHoldsIt) {
  const Array whole = np::array({(std::int64_t{1} << 53) - 1, (std::int64_t{1} << 53) + 1});
  EXPECT_EQ(static_cast<double>(whole(0)), 0x1p53 - 1);
  EXPECT_ERROR(OverflowError, "9007199254740993", static_cast<void>(static_cast<double>(whole(1))));
  const Array z = np::array({Complex(1, 2)});
  const Complex read = z(0);
  EXPECT_EQ(read, Complex(1, 2));
  EXPECT_ERROR(TypeError, "got complex128", static_cast<void>(static_cast<double>(z(0))));
  EXPECT_ERROR(ValueError, "got shape (3,)", static_cast<void>(static_cast<double>(table()(0))));
}

TEST(Idioms, RangeForGoesAlongTheFirstAxis) {
  std::vector<double> seen;
  for (const auto& row : table().T()) {
    for (const double x : row) seen.push_back(x);
  }
  EXPECT_EQ(seen, (std::vector{3.0, 4.0, 1.0, 6.0, 2.0, 5.0}));
  for (const Array& row : np::zeros({0, 3})) ADD_FAILURE() << row;
  EXPECT_ERROR(TypeError, "wants an axis", np::zeros({}).end());

  const Array a = table();
  for (const auto& column : a.T()[Slice{.step = -2}].view<double, 2>()) {
    for (double& x : column) x = -x;
  }
  const auto row = a[1].view<double, 1>();
  static_assert(std::random_access_iterator<decltype(row.begin())>);
  std::sort(row.begin(), row.end());
  EXPECT_IDENTICAL(a, np::array({{-3.0, 1.0, -2.0}, {-5.0, -4.0, 6.0}}));
}

TEST(Idioms, AViewHasStridesAndBecomesConst) {
  const np::View<const double, 2> view = table().T().view<double, 2>();
  EXPECT_EQ(view.shape(), (std::array<std::int64_t, 2>{3, 2}));
  EXPECT_EQ(view.strides(), (std::array<std::int64_t, 2>{8, 24}));
  EXPECT_EQ(view[2][1], 5);
  static_assert(!std::is_convertible_v<np::View<const double, 2>, np::View<double, 2>>);
}

TEST(Idioms, Methods) {
  const Array a = table();
  const auto are = [](const Array& got, const np::detail::Nested& wanted) {
    return identical(got, np::array(wanted));
  };
  EXPECT_TRUE(are(a.sum(), 21.0));
  EXPECT_TRUE(are(a.sum(1), {6.0, 15.0}));
  EXPECT_TRUE(are(a.prod({.axis = 1, .keepdims = true}), {{6.0}, {120.0}}));
  EXPECT_TRUE(are(a.max(0) - a.min(), {3.0, 5.0, 4.0}));
  EXPECT_TRUE(are((a > 3).all(1) | (a > 6).any(), {false, true}));
  EXPECT_TRUE(are(a.mean(1), {2.0, 5.0}));
  EXPECT_TRUE(are(a.var(0) + a.std(0), {0.75, 8.75, 3.75}));
  EXPECT_TRUE(are(a.var({.axis = 1}, 1) + a.std({.axis = 1}, 1), {2.0, 2.0}));
  EXPECT_TRUE(are(a.cumsum()[-1] + a.cumprod(0)[1], {33.0, 27.0, 31.0}));
  EXPECT_TRUE(are(a.argmax() + a.argmin({.axis = 1}), {5, 4}));
  EXPECT_TRUE(are(a.argsort()[0], {1, 2, 0}));
  EXPECT_TRUE(are(a.argpartition({0}, {.axis = 0})[0], {0, 0, 0}));
  EXPECT_TRUE(are(np::arange(4).searchsorted(2, np::Side::right), 3));
  EXPECT_TRUE(are((a > 4).nonzero()[1], {1, 2}));
  EXPECT_TRUE(are(a.take(np::array({2}), {.axis = 1}).squeeze().repeat(2), {2.0, 2.0, 5.0, 5.0}));
  EXPECT_TRUE(are(a.compress(np::array({false, true}), {.axis = 0}).ravel(), {4.0, 6.0, 5.0}));
  EXPECT_TRUE(are(np::array({1, 0}).choose({5, 7}), {7, 5}));
  EXPECT_TRUE(are(a.transpose().swapaxes(0, 1).diagonal(1) + a.trace(), {10.0, 14.0}));
  EXPECT_TRUE(are(a.dot(a[0]).clip(15, {}), {15.0, 28.0}));
  EXPECT_TRUE(are((a[0] / 3).round(1), {1.0, 0.3, 0.7}));
  EXPECT_TRUE(are(np::array(Complex(1, 2)).conj().imag() + a.real()(0, 0), 1.0));
  EXPECT_EQ(a.itemsize(), 8);

  a.flatten().fill(0);
  a.sort({.axis = 1, .descending = true});
  a.put(np::array({0}), 9);
  a[1].partition({0, 1});
  a[0][Slice{2}].fill(-1);
  EXPECT_TRUE(are(a, {{9.0, 2.0, -1.0}, {4.0, 5.0, 6.0}}));
}

TEST(Idioms, ShapesPrintAndTakeAnyInteger) {
  const std::size_t n = 2;
  const Array a = np::zeros({n, 3, n + 2});
  std::ostringstream text;
  text << a.shape() << a.reshape(std::array{n, 12 * n / 2}).shape() << np::ones(n).shape()
       << np::ones(std::vector{1, 2}).shape()
       << np::ones(table().view<double, 2>().shape()).shape();
  EXPECT_EQ(text.str(), "(2, 3, 4)(2, 12)(2,)(1, 2)(2, 3)");
#ifdef __cpp_lib_format
  EXPECT_EQ(std::format("{:>10} {} {} {}", a.shape(), a.dtype(), a.device(), table()(0)),
            " (2, 3, 4) float64 native [3. 1. 2.]");
#endif
  EXPECT_ERROR(ValueError, "negative", np::zeros({n - 3}));
  EXPECT_EQ(std::string(COREWISE_VERSION), std::to_string(COREWISE_VERSION_NUMBER / 10000) + '.' +
                                               std::to_string(COREWISE_VERSION_MINOR) + '.' +
                                               std::to_string(COREWISE_VERSION_PATCH));
}

/// The part of std::mdspan that `wrap` uses, for libraries that lack it.
struct ColumnMajor {
  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  float* data_handle() const { return data; }
  static std::size_t extent(std::size_t axis) { return 2 + axis; }
  static std::size_t stride(std::size_t axis) { return 1 + axis; }

  float* data;
};

template <class T>
concept Wraps = requires(T&& memory) { np::wrap(std::forward<T>(memory)); };

TEST(Idioms, WrapTakesRanges) {
  std::vector<float> values(6);
  np::wrap(values) = np::arange(6);
  np::wrap(std::span(values).last(2)) *= 2;
  EXPECT_EQ(values, (std::vector<float>{0, 1, 2, 3, 8, 10}));
  EXPECT_EQ(np::wrap(values, {3, 2})(2, 0).item<float>(), 8);
  EXPECT_FALSE(np::wrap(std::as_const(values)).writeable());
  EXPECT_ERROR(ValueError, "wants 8 elements, got 6", np::wrap(values, {2, 4}));
  static_assert(Wraps<std::array<int, 3>&> && !Wraps<std::vector<int>>);

  const Array by_columns = np::array({{0, 2, 8}, {1, 3, 10}}, np::float32);
  EXPECT_IDENTICAL(np::wrap(ColumnMajor{values.data()}), by_columns);
#ifdef __cpp_lib_mdspan
  EXPECT_IDENTICAL(
      np::wrap(std::mdspan<float, std::extents<int, 2, 3>, std::layout_left>(values.data())),
      by_columns);
#endif
}

TEST(Idioms, TieTakesSeveralResults) {
  const Array a = np::diag(np::array({4.0, 1.0}));
  Array first;
  Array second;
  std::tie(first, second) = np::linalg::eigh(a);
  EXPECT_IDENTICAL(first, np::array({1.0, 4.0}));
  std::tie(std::ignore, second, std::ignore) = np::linalg::svd(a);
  EXPECT_IDENTICAL(second, np::array({4.0, 1.0}));

  const auto body = [](const Array& x, const Array& y) { return std::pair{y, x + y}; };
  const auto step = np::gufunc("(),()->(),()", body);
  std::tie(first, second) = step(first, second);
  std::tie(first, second) = np::vmap(body)(first, second);
  EXPECT_IDENTICAL(second, np::array({9.0, 6.0}));

  // The results are still a std::array.
  auto results = step(first, second);
  const std::array<Array, 2> plain = results;
  results = {second, first};
  results = plain;
  EXPECT_IDENTICAL(std::apply(np::subtract, results), -first);
}

TEST(Idioms, AnAxisCanBeNamed) {
  const Array a = table();
  const Array places = np::array({{0}, {2}});
  const auto shape_of = [](const Array& x) { return np::to_string(x.shape()); };
  EXPECT_IDENTICAL(np::argmax(a, {.axis = 1}), np::array({0, 1}));
  EXPECT_IDENTICAL(np::nanargmin(a, {.axis = 1, .keepdims = true}), np::array({{1}, {0}}));
  EXPECT_IDENTICAL(np::median(a, {.axis = 1}) + np::ptp(a, {.axis = {0, 1}}),
                   np::array({7.0, 10.0}));
  EXPECT_IDENTICAL(np::quantile(a, 0.3, {.axis = 1}, np::QuantileMethod::higher),
                   np::array({2.0, 5.0}));
  EXPECT_IDENTICAL(np::sort(a, {.axis = 0, .descending = true}), np::flip(a, {.axis = 0}));
  EXPECT_IDENTICAL(np::roll(a, 1, {.axis = 1})[0], np::array({2.0, 3.0, 1.0}));
  EXPECT_IDENTICAL(np::take_along_axis(a, places, {.axis = 1}), np::array({{3.0}, {5.0}}));
  EXPECT_IDENTICAL(np::partition(a, {0}, {.axis = 0}), a);
  EXPECT_IDENTICAL(np::special::softmax(a * 0, {.axis = 0}), np::full({2, 3}, 0.5));
  EXPECT_EQ(shape_of(np::concat({a, a}, {.axis = 1})), "(2, 6)");
  EXPECT_EQ(shape_of(np::stack({a, a}, {.axis = 1})), "(2, 2, 3)");
  EXPECT_EQ(shape_of(np::squeeze(np::expand_dims(places, {.axis = 0}), {.axis = 2})), "(1, 2)");
  EXPECT_EQ(shape_of(np::insert(np::repeat(a, 2, {.axis = 1}), 0, 9, {.axis = 0})), "(3, 6)");
  EXPECT_EQ(shape_of(np::split(a, 3, {.axis = 1})[0]), "(2, 1)");
  EXPECT_EQ(shape_of(np::linalg::cross(a.T(), a.T(), {.axis = 0})), "(3, 2)");
  np::put_along_axis(a, places, 0, {.axis = 1});
  EXPECT_IDENTICAL(a.sum(1), np::array({3.0, 10.0}));

  // Braces without a name mean what they always did.
  EXPECT_IDENTICAL(np::argmax(a, {}), np::array(4));
  EXPECT_IDENTICAL(np::median(a, {0, 1}), np::array(1.5));
  EXPECT_EQ(shape_of(np::concat({a, a}, {})), "(12,)");
  EXPECT_IDENTICAL(np::sort(a, {}), np::sort(a, 0));
}

TEST(Idioms, ASizeOfDrawsIsABracedList) {
  auto rng = np::random::default_rng(1);
  const std::size_t n = 4;
  EXPECT_EQ(rng.normal(0, 1, {n, 3}).shape(), (Dims{4, 3}));
  EXPECT_EQ(rng.poisson(2, {{4, 3}}).shape(), (Dims{4, 3}));
  EXPECT_EQ(rng.integers(0, 9, 5).shape(), Dims{5});
  EXPECT_EQ(rng.uniform(0, np::ones(2), {}).shape(), Dims{2});
  EXPECT_EQ(rng.uniform(0, np::ones(2), std::nullopt).shape(), Dims{2});
  EXPECT_EQ(rng.gamma(1, 1, std::optional(Dims{7})).shape(), Dims{7});
}

double cube(double x) { return x * x * x; }

TEST(Idioms, BodiesOfEveryKind) {
  const Array a = table();
  const auto dot = [](auto x, const auto& y) { return np::sum(x * y); };
  EXPECT_IDENTICAL(np::gufunc("(n),(n)->()", dot)(a, a), np::array({14.0, 77.0}));
  EXPECT_IDENTICAL(np::gufunc("(n),(n)->(n)", np::grad(dot))(a, a[0])[1], a[0]);
  EXPECT_IDENTICAL(np::gufunc("(n)->()", [](const Array& x) { return x(0) * x(1); })(a),
                   np::array({3.0, 24.0}));

  EXPECT_IDENTICAL(np::gufunc("(),()->()", [](double x, double y) { return x > y; })(a, 3), a > 3);
  EXPECT_IDENTICAL(np::gufunc("()->()", cube)(a), a * a * a);
  const auto half = np::gufunc<float, double>("(),()->()", [](auto x, auto y) { return x / y; });
  EXPECT_IDENTICAL(half(a.astype(np::float32), 2), (a / 2).astype(np::float32));
  const auto [total, first] = np::gufunc("(n)->(),()", [](const np::View<const double, 1>& x) {
    return std::pair{std::accumulate(x.begin(), x.end(), 0.0), static_cast<int>(x[0])};
  })(a);
  EXPECT_IDENTICAL(total, np::array({6.0, 15.0}));
  EXPECT_IDENTICAL(first, np::array({3, 4}, np::int32));

  const auto spectrum =
      np::gufunc("(n)->(n),(n,n)", [](const Array& x) { return np::linalg::eigh(np::diag(x)); });
  EXPECT_IDENTICAL(spectrum(a).eigenvalues, np::sort(a));
}

}  // namespace
}  // namespace test
