#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

TEST(Array, CreationFunctions) {
  EXPECT_IDENTICAL(np::zeros({2, 1}, np::int8), np::array({{0}, {0}}, np::int8));
  EXPECT_IDENTICAL(np::ones(2), np::array({1.0, 1.0}));
  EXPECT_IDENTICAL(np::full({}, Complex(1, 2)), np::array(Complex(1, 2)));
  EXPECT_IDENTICAL(np::eye(2, np::bool_), np::array({{true, false}, {false, true}}));
  EXPECT_IDENTICAL(np::arange(7, 0, -3), np::array({7, 4, 1}));
  EXPECT_IDENTICAL(np::arange(0, 1, 0.25, np::float32),
                   np::array({0, 0.25, 0.5, 0.75}, np::float32));
  EXPECT_EQ(np::arange(3, 3).shape(), Dims{0});
  EXPECT_EQ(np::arange(INT64_MAX - 2, INT64_MAX).to_vector<std::int64_t>(),
            (std::vector<std::int64_t>{INT64_MAX - 2, INT64_MAX - 1}));
  EXPECT_IDENTICAL(np::linspace(1, 2, 3), np::array({1, 1.5, 2}));
  EXPECT_IDENTICAL(np::array(std::vector<float>{1, 2}), np::array({1, 2}, np::float32));
  EXPECT_IDENTICAL(np::array(std::vector<bool>{true, false}), np::array({true, false}));
  EXPECT_TRUE(np::ones_like(np::zeros({2, 3}, np::float32, np::Order::F)).f_contiguous());
  EXPECT_EQ(np::zeros(Dims::filled(64, 1)).ndim(), 64);
}

TEST(Array, RefusesImpossibleShapes) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  EXPECT_ERROR(ValueError, "zeros: extents must not be negative", np::zeros({2, -1}));
  EXPECT_ERROR(ValueError, "at most 64 dimensions", np::zeros(Dims::filled(65, 1)));
  EXPECT_ERROR(ValueError, "at most 64 dimensions", np::zeros(Dims::filled(64, 1))[newaxis]);
  EXPECT_ERROR(ValueError, "does not fit in 64 bits", np::empty({huge, huge}));
  EXPECT_ERROR(ValueError, "does not fit in 64 bits", np::empty({0, huge, huge}));
  EXPECT_ERROR(ValueError, "does not fit in 64 bits", np::ones({4}).reshape({huge, huge, -1}));
  EXPECT_ERROR(MemoryError, "cannot allocate", np::empty({huge, 1 << 16}));
  const Array tall = np::broadcast_to(np::ones({}), {huge, 1});
  EXPECT_ERROR(ValueError, "does not fit in 64 bits", tall + tall.T());
  EXPECT_ERROR(ValueError, "does not fit in 64 bits", np::matmul(tall, tall.T()));
  EXPECT_ERROR(ValueError, "equal lengths", np::array({{1, 2}, {3}}));
  EXPECT_ERROR(ValueError, "step must not be zero", np::arange(0, 1, 0));
  EXPECT_ERROR(ValueError, "must be finite", np::arange(inf));
  EXPECT_ERROR(OverflowError, "300 is out of bounds for int8", np::full({1}, 300, np::int8));
  EXPECT_ERROR(ValueError, "never assigned", Array{} + 1);
}

TEST(Array, SizesAndOffsetsPass32Bits) {
  const Array a =
      np::broadcast_to(np::array({{1, 2}, {3, 4}}), {(std::int64_t{1} << 32) + 5, 2, 2});
  EXPECT_EQ(a.size(), (std::int64_t{1} << 34) + 20);
  EXPECT_IDENTICAL(np::matmul(a[Slice{-1}], a[(std::int64_t{1} << 31) + 1]),
                   np::array({{{7, 10}, {15, 22}}}));
  EXPECT_NE(np::to_string(a).find("..."), std::string::npos);
  // Only the touched pages of this are ever backed by memory.
  const Array sparse =
      np::empty({5, std::int64_t{1} << 27})[{Slice{}, Slice{0, 4}}].reshape({5, 2, 2});
  np::copyto(sparse, 2 * np::eye(2));
  EXPECT_IDENTICAL(np::linalg::det(sparse), np::full({5}, 4.0));
}

TEST(Array, ViewsShareElementsAndAssignmentWritesThrough) {
  const Array a = np::arange(6).reshape({2, 3});
  Array row = a[0];
  a[{0, Slice{.step = -2}}] = np::array({10, 20});
  a.T()[1] = 7.9;
  a[1] += 1;
  EXPECT_IDENTICAL(a, np::array({{20, 7, 10}, {4, 8, 6}}));
  EXPECT_IDENTICAL(row, np::array({20, 7, 10}));
  row = a[1];
  EXPECT_EQ(a[0][0].item<int>(), 20);
  a[{0, Slice{1}}] = a[{0, Slice{0, -1}}];
  EXPECT_IDENTICAL(a[0], np::array({20, 20, 7}));
  EXPECT_IDENTICAL((a[{0, Slice{.step = INT64_MIN}}]), np::array({7}));
  EXPECT_IDENTICAL(np::squeeze(np::moveaxis(a[newaxis], 0, -1), -1), a);
  EXPECT_IDENTICAL(np::permute_dims(a, {1, 0}), a.mT());

  const Array z = np::array({Complex(1, 2), Complex(3, 4)});
  np::imag(z) = 0;
  EXPECT_IDENTICAL(z, np::array({1, 3}, np::complex128));
  EXPECT_ERROR(ValueError, "read-only", np::broadcast_to(a, {2, 2, 3})[0] = 1);
  EXPECT_ERROR(ValueError, "shape (2,) does not broadcast to (3,)", a[0] = z);
  EXPECT_ERROR(TypeError, "cannot cast from float64 to int64", np::copyto(a, 0.5));
  EXPECT_ERROR(TypeError, "cannot cast output 0 from float64 to int64", a /= 2);
}

TEST(Array, Operators) {
  const Array a = np::array({6, -3}, np::int16);
  const auto shorts = [](int x, int y) { return np::array({x, y}, np::int16); };
  EXPECT_IDENTICAL(1 - (a * a) + -a, shorts(-41, -5));
  EXPECT_IDENTICAL(a / 4, np::array({1.5, -0.75}));
  EXPECT_IDENTICAL(a % 4, shorts(2, 1));
  EXPECT_IDENTICAL(((a & 3) | 8) ^ ~a, shorts(-13, 11));
  EXPECT_IDENTICAL((a << 2) >> 1, shorts(12, -6));
  EXPECT_IDENTICAL(np::stack({a<6, a <= 6, a> - 3, a >= -3, a == 6, a != 6, !a})[{ellipsis, 0}],
                   np::array({false, true, true, true, true, false, false}));
  EXPECT_IDENTICAL(np::clip(a, 0, 5), shorts(5, 0));
  EXPECT_EQ(np::result_type({a, 1.5F}), np::float64);
  EXPECT_EQ((np::ones({}, np::float32) * Complex(0, 1)).dtype(), np::complex64);
  EXPECT_ERROR(ValueError, "any() or all()", static_cast<void>(static_cast<bool>(a == a)));
  EXPECT_IDENTICAL(np::floor_divide(np::array({inf, 1.0}), np::array({2.0, -inf})),
                   np::array({inf, -0.0}));
}

TEST(Array, WrapsMemoryWithoutCopying) {
  auto owner = std::make_shared<std::vector<double>>(std::vector<double>{1, 2, 3, 4, 5, 6});
  const std::weak_ptr<std::vector<double>> alive = owner;
  double* data = owner->data();
  Array columns = np::wrap(data, {2, 3}, {.strides = {8, 16}, .owner = owner});
  owner.reset();
  columns[{1, 2}] = 60;
  EXPECT_EQ(data[5], 60);
  EXPECT_EQ(columns.data<double>(), data);
  EXPECT_EQ((columns.T().view<const double, 2>()(2, 0)), 5);
  EXPECT_EQ(columns.to_vector<int>(), (std::vector{1, 3, 5, 2, 4, 60}));
  EXPECT_ERROR(TypeError, "asked for float32, but the array holds float64", columns.data<float>());
  EXPECT_ERROR(ValueError, "asked for 1 dimensions", columns.view<double, 1>());

  // Two wrappings of the same memory overlap as two views would.
  np::add(np::wrap(data, {5}), 0, {.out = np::wrap(data + 1, {5})});
  EXPECT_IDENTICAL(np::wrap(data, {6}), np::array({1.0, 1, 2, 3, 4, 5}));

  const Array frozen = np::wrap(static_cast<const double*>(data), {6});
  EXPECT_ERROR(ValueError, "read-only", frozen.data<double>());
  EXPECT_ERROR(ValueError, "read-only", frozen += 1);
  EXPECT_ERROR(ValueError, "multiples of 8", np::wrap(data, {2}, {.strides = {12}}));
  EXPECT_ERROR(ValueError, "aligned", np::wrap(static_cast<double*>(nullptr), {2}));
  EXPECT_ERROR(ValueError, "must be distinct", np::wrap(data, {2}, {.strides = {0}}) += 1);
  EXPECT_FALSE(alive.expired());
  columns = Array{};
  EXPECT_TRUE(alive.expired());
}

TEST(Reductions, SumsArePairwiseAlongEveryAxis) {
  constexpr std::int64_t count = 1 << 19;
  const Array tenths = np::full({count, 9}, 0.1, np::float32);
  const auto worst = [](const Array& sums, double terms) {
    return np::max(np::abs((sums.astype(np::float64) / (terms * 0.1F)) - 1)).item<double>();
  };
  EXPECT_LT(worst(np::sum(tenths), 9.0 * count), 1e-6);
  EXPECT_LT(worst(np::sum(tenths, {.axis = 0}), count), 1e-6);
  EXPECT_LT(worst(np::sum(tenths[{ellipsis, Slice{0, 3}}]), 3.0 * count), 1e-6);
  EXPECT_EQ(np::sum(np::ones({5000, 8}, np::float16), {.axis = 0})[0].item<int>(), 5000);
}

TEST(Reductions, WriteIntoOut) {
  const Array a = np::arange(6).reshape({2, 3});
  const Array out = np::zeros({2}, np::float32);
  np::sum(a, {.axis = 1, .out = out});
  EXPECT_IDENTICAL(out, np::array({3, 12}, np::float32));
  np::mean(a, {.axis = 1, .out = out});
  EXPECT_IDENTICAL(out, np::array({1, 4}, np::float32));
  np::max(a, {.axis = 0, .out = a[0]});
  EXPECT_IDENTICAL(a[0], np::array({3, 4, 5}));
  EXPECT_ERROR(ValueError, "sum: out needs shape (), got (2,)", np::sum(a, {.out = out}));
}

TEST(Elementwise, LargeOperandsOfEveryLayoutMatchAPlainLoop) {
  const ThreadCount three(3);
  for (const Dims& shape : {Dims{700, 301}, Dims{70001, 3}, Dims{3, 70001}}) {
    const Array a = random(shape, np::float32).copy(np::Order::F);
    const Array b = random(shape, np::float64, 2)[Slice{.step = -1}];
    const Array mask = random(shape, np::float64, 3) > -0.5;
    const Array got = np::subtract(a, b, {.where = mask});
    std::vector<double> wanted = a.to_vector<double>();
    const std::vector<double> subtracted = b.to_vector<double>();
    const std::vector<bool> selected = mask.to_vector<bool>();
    for (std::size_t i = 0; i < wanted.size(); ++i)
      wanted[i] = selected[i] ? wanted[i] - subtracted[i] : 0;
    EXPECT_IDENTICAL(got, np::array(wanted).reshape(shape));
    EXPECT_EQ(a.copy().to_vector<float>()[1], a[0][1].item<float>());
  }
}

}  // namespace
}  // namespace test
