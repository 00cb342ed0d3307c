// How the NumPy surface is spelled in C++. Its values are compared with NumPy's from Python.

#include <corewise/detail/long_call.hpp>
#include <cstdint>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

TEST(Surface, ArraysIndexAndAreAssignedThrough) {
  const Array a = np::arange(12).reshape({3, 4});
  const Array rows = np::array({2, 0, 2});
  EXPECT_IDENTICAL(a[{rows, Slice{2}}], np::array({{10, 11}, {2, 3}, {10, 11}}));
  EXPECT_IDENTICAL(a[a % 5 == 0], np::array({0, 5, 10}));

  auto copy = a[rows];
  copy += 100;
  copy = np::zeros(1);
  EXPECT_IDENTICAL(a, np::arange(12).reshape({3, 4}));

  a[a > 9] = -1;
  a[{rows, 0}] += 100;
  a[{1, np::array({0, 1})}] = a[{0, np::array({3, 2})}];
  np::add.at(a, {rows, 1}, 1000);
  EXPECT_IDENTICAL(a, np::array({{100, 1001, 2, 3}, {3, 2, 6, 7}, {108, 2009, -1, -1}}));
  EXPECT_ERROR(IndexError, "3 is out of bounds for axis 0", a[rows + 1] = 0);
}

TEST(Surface, UfuncsFold) {
  const Array a = np::array({{8, 1, 2}, {9, 3, 4}});
  EXPECT_IDENTICAL(np::subtract.reduce(a, {.axis = 1}), np::array({5, 2}));
  EXPECT_IDENTICAL(np::bitwise_or.reduce(a), np::array(15));
  EXPECT_IDENTICAL(np::maximum.accumulate(a.T()), np::array({{8, 9}, {8, 9}, {8, 9}}));
  EXPECT_IDENTICAL(np::multiply.outer(a[0], a[1])[1], a[1]);
  EXPECT_IDENTICAL(np::max(a, {.axis = 0, .initial = 2, .where = a < 5}), np::array({2, 3, 4}));
  EXPECT_IDENTICAL(np::cumulative_sum(a[0], {.include_initial = true}), np::array({0, 8, 9, 11}));
  EXPECT_ERROR(ValueError, "reduce needs the signature (),()->()", np::matmul.reduce(a));
}

TEST(Surface, Compositions) {
  const Array v = np::array({3.0, 1.0, 3.0, 5.0});
  EXPECT_IDENTICAL(np::std(v), np::sqrt(2.0));
  EXPECT_IDENTICAL(np::quantile(v, 0.25), np::array(2.5));
  EXPECT_IDENTICAL(np::nanmedian(np::array({4.0, nan, inf})), np::array(inf));
  EXPECT_IDENTICAL(np::nanquantile(np::array({4.0, nan, 2.0}), 0.25), np::array(2.5));
  EXPECT_IDENTICAL(np::argsort(v, -1, true), np::array({3, 0, 2, 1}));
  EXPECT_IDENTICAL(np::argmax(v), np::array(3));
  EXPECT_IDENTICAL(np::unique_all(v).inverse_indices, np::array({1, 0, 1, 2}));
  EXPECT_IDENTICAL(np::nonzero(np::isin(v, 3))[0], np::array({0, 2}));
  EXPECT_IDENTICAL(np::clip(v, {}, 2), np::array({2.0, 1.0, 2.0, 2.0}));
  EXPECT_IDENTICAL(np::pad(v, {{.before = 1, .after = 0}}, np::PadMode::wrap),
                   np::hstack({v[-1], v}));
  EXPECT_IDENTICAL(np::diff(np::roll(v, 1)), np::array({-2.0, -2.0, 2.0}));
  EXPECT_IDENTICAL(np::einsum("i,j,j", {v, v, v}), v * np::dot(v, v));
  EXPECT_IDENTICAL(np::trace(np::tril(np::outer(v, v))), np::array(44.0));
  EXPECT_TRUE(np::allclose(np::arcsin(np::sin(v / np::pi / 2)), v / np::pi / 2));
  EXPECT_EQ(np::iinfo(np::int8).min, -128);
}

TEST(Surface, BracesMakeACutAnIndex) {
  const Array v = np::arange(6);
  EXPECT_IDENTICAL(np::split(v, 2).at(1), np::arange(3, 6));
  EXPECT_IDENTICAL(np::split(v, {2}).at(1), np::arange(2, 6));
  EXPECT_EQ(np::split(v, {}).size(), 1);
  np::array_split(v, 4).at(2) += 10;
  EXPECT_IDENTICAL(v, np::array({0, 1, 2, 3, 14, 5}));
  EXPECT_ERROR(ValueError, "6 elements do not make 4 equal pieces", np::split(v, 4));
  EXPECT_ERROR(ValueError, "wants a positive number of pieces, got 0", np::array_split(v, 0));
}

TEST(Surface, NanFunctionsTakeEveryOption) {
  const Array v = np::array({1.0, nan, 3.0, 8.0});
  EXPECT_IDENTICAL(np::nanmean(v, {.where = v != 8}), np::array(2.0));
  EXPECT_IDENTICAL(np::nansum(v, {.initial = 100}), np::array(112.0));
  EXPECT_IDENTICAL(np::nanmax(v, {.initial = 0, .where = v != 8}), np::array(3.0));
  EXPECT_IDENTICAL(np::nancumprod(v, {.include_initial = true}),
                   np::array({1.0, 1.0, 1.0, 3.0, 24.0}));
  EXPECT_ERROR(ValueError, "wants q from 0 to 100, got 150", np::nanpercentile(v, 150));
  np::nan_to_num(v, {.copy = false, .nan = -1});
  EXPECT_IDENTICAL(v, np::array({1.0, -1.0, 3.0, 8.0}));
}

TEST(Surface, NumbersStandForArrays) {
  EXPECT_IDENTICAL(np::interp(0.5, np::array({0, 2}), np::array({1, 5})), np::array(2.0));
  EXPECT_IDENTICAL(np::unravel_index(7, {2, 5}).at(1), np::array(2));
  const Array square = np::zeros({2, 2});
  np::fill_diagonal(square, 1);
  EXPECT_IDENTICAL(square, np::eye(2));
}

TEST(Surface, ASeedGivesPhiloxsStream) {
  EXPECT_EQ(np::random::default_rng(0).random().item<double>(),
            (0xe169c58d6627e8d5 >> 11) * 0x1p-53);
  auto rng = corewise::random::default_rng(1);
  EXPECT_NEAR(np::std(rng.normal(0, 2, Dims{100, 1000})).item<double>(), 2, 0.02);
  EXPECT_IDENTICAL(np::unique_values(rng.integers(-1, 2, 99)), np::arange(-1, 2));
}

TEST(Surface, DrawsInVectorsAreThoseMadeSingly) {
  constexpr std::uint64_t seed = 0xfedcba9876543210;
  const np::Array together = np::random::default_rng(seed).random({67});
  auto singly = np::random::default_rng(seed);
  for (std::int64_t i = 0; i < together.size(); ++i) {
    EXPECT_EQ(together[i].item<double>(), singly.random().item<double>()) << i;
  }
}

/// Every length of a tail, on every instruction set and under the sanitizers.
TEST(Surface, ElementwiseResultsIgnoreTheirPlace) {
  for (const auto& [name, ufunc] : np::builtin_gufuncs()) {
    if (ufunc.signature().find_first_not_of("(),->") != std::string::npos) continue;
    for (const std::vector<DType>& loop : ufunc.types()) {
      const auto apply = [&, &function = ufunc](const Array& x) {
        std::vector<np::Input> inputs(function.nin(), x);
        if (function.name() == "ldexp") inputs[1] = x.astype(loop[1]);
        std::vector<Array> results(function.nout());
        function.call(inputs, {}, results);
        return results[0];
      };
      const Array x = np::abs(random(150) * 9).astype(loop[0]);
      const Array whole = apply(x);
      for (const int start : {1, 131, 149}) {
        EXPECT_TRUE(np::array_equal(apply(x[Slice{start}]), whole[Slice{start}], true))
            << name << ' ' << loop[0];
      }
      const Array turned = apply(x.reshape({50, 3})[{Slice{}, Slice{.step = -1}}]);
      EXPECT_TRUE(np::array_equal(np::ravel(np::flip(turned, 1)), whole, true))
          << name << ' ' << loop[0];
    }
  }
}

TEST(Surface, AHookEndsALongCallOnEveryThread) {
  static int depth = 0;
  static int polls = 0;
  static constexpr corewise::detail::LongCallHooks hooks{
      .begin = []() -> void* { return &++depth; },
      .poll =
          [](void*) {
            if (++polls == 3) throw np::Error("enough");
          },
      .end = [](void*) { --depth; }};
  const Array endless = np::broadcast_to(np::ones(1 << 20), {1 << 24, 1 << 20});
  const ThreadCount threads(3);
  corewise::detail::set_long_call_hooks(&hooks);
  EXPECT_ERROR(Error, "enough", np::sum(endless));
  corewise::detail::set_long_call_hooks(nullptr);
  EXPECT_EQ(depth, 0);
}

}  // namespace
}  // namespace test
