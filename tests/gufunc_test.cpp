// What numpy/ cannot compare: defining gufuncs, the parts beyond NumPy, and the messages.

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

using Vector = np::View<const double, 1>;

auto extremes() {
  return np::gufunc("(n)->(),()",
                    [](Vector x, double& least, std::int64_t& place) {
                      place = 0;
                      for (std::int64_t i = 1; i < x.size(); ++i)
                        place = x[i] < x[place] ? i : place;
                      least = x[place];
                    },
                    {.name = "extremes"});
}

TEST(Signature, OptionalFrozenAndRepeatedDimensions) {
  using Matrix = np::View<const double, 2>;
  const auto seen = np::gufunc(" ( m? , n_1 ) ,(n_1,03?)\t-> (2) ",
                               [](Matrix a, Matrix b, np::View<std::int64_t, 1> sizes) {
                                 sizes[0] = a.shape(0);
                                 sizes[1] = b.shape(1);
                               });
  EXPECT_EQ(seen.signature(), "(m?,n_1),(n_1,3?)->(2)");
  EXPECT_IDENTICAL(seen(np::ones({5, 4}), np::ones({4, 3})), np::array({5, 3}));
  EXPECT_IDENTICAL(seen(np::ones({4}), np::ones({4})), np::array({1, 1}));
  EXPECT_ERROR(ValueError, "core dimension 3 must be 3, got 2 in input 1 of shape (4, 2)",
               seen(np::ones({4}), np::ones({4, 2})));
  EXPECT_ERROR(LinAlgError, "inv: wants a square matrix or a stack of them, got shape",
               np::linalg::inv(np::ones({2, 3})));
  EXPECT_ERROR(ValueError, "input 0 needs at least 2 dimensions, got shape ()",
               np::matvec(2.0, np::ones(2)));
}

TEST(Signature, RefusesWhatNumPyRefuses) {
  const auto define = [](const std::string& signature) {
    np::gufunc(signature, [](Vector, double&) {});
  };
  for (const char* bad : {"", "(n)", "(n)->", "(n|1)->()", "(0)->()", "(n+1)->()", "(...)->()",
                          "(n,)->()", "(-1)->()", "(n)(n)->()", "(n)->(),", "(n ?)->()", "(2n)->()",
                          "n->()", "(n)- >()", "(n)->()->()", "(99999999999999999999)->()"}) {
    EXPECT_ERROR(ValueError, "at column", define(bad)) << bad;
  }
  EXPECT_ERROR(ValueError, "'?' on every use of n or on none at column 8", define("(n?)->(n)"));
  EXPECT_ERROR(ValueError, "at most 4096 characters", define(std::string(5000, ' ')));
  EXPECT_ERROR(TypeError, "has 3 operands, but the body takes 2", define("(n),(n)->()"));
  EXPECT_ERROR(TypeError, "input 0 has the core (m,n), but the body's parameter has rank 1",
               define("(m,n)->()"));
  EXPECT_ERROR(TypeError, "must take output 0", define("->(n),()"));
}

TEST(Define, SeveralOutputsWithEveryKeyword) {
  const auto f = extremes();
  EXPECT_EQ(f.nin(), 1);
  EXPECT_EQ(f.nout(), 2);
  EXPECT_EQ(f.types(), (std::vector<std::vector<DType>>{{np::float64, np::float64, np::int64}}));
  const Array x = np::array({{4, 1, 6}, {2, 5, 3}}, np::int8);
  const Array places = np::full({1, 3}, -1, np::int16);
  const auto [least, place] = f(
      x,
      {.out = {{}, places}, .where = np::array({true, false, true}), .axis = 0, .keepdims = true});
  EXPECT_IDENTICAL(least, np::array({{2.0, 0, 3}}));
  EXPECT_IDENTICAL(places, np::array({{1, -1, 1}}, np::int16));
  EXPECT_EQ(place.data<std::int16_t>(), places.data<std::int16_t>());
  EXPECT_ERROR(TypeError, "extremes: no loop takes (complex128)", f(np::ones({2}, np::complex128)));
  EXPECT_ERROR(ValueError, "out needs an entry for each of 2 outputs", f(x, {.out = places}));
  EXPECT_ERROR(TypeError, "where must be a bool array", f(x, {.where = np::ones({2})}));
  EXPECT_ERROR(ValueError, "of where does not broadcast",
               f(x, {.where = np::ones({5}, np::bool_)}));
}

TEST(Define, OutputSizesComeFromOutOrFromARule) {
  const auto count = [](np::View<std::int64_t, 1> out) {
    for (std::int64_t i = 0; i < out.size(); ++i) out[i] = i;
  };
  const auto unsized = np::gufunc("->(n)", count);
  EXPECT_IDENTICAL(unsized({.out = np::empty({2, 2})}), np::array({{0.0, 1}, {0, 1}}));
  EXPECT_ERROR(ValueError, "no input gives the size of core dimension n", unsized());
  const auto sized = [&](const char* name, std::int64_t size) {
    return np::gufunc("->(n)", count, {.sizes = [=](np::CoreSizes& sizes) { sizes[name] = size; }});
  };
  EXPECT_IDENTICAL(sized("n", 3)(), np::arange(3));
  EXPECT_ERROR(ValueError, "n must be 3, got 2", sized("n", 3)({.out = np::empty({2})}));
  EXPECT_ERROR(ValueError, "negative", sized("n", -1)());
  EXPECT_ERROR(ValueError, "no dimension", sized("k", 1)());
  EXPECT_ERROR(ValueError, "does not fit in 64 bits", sized("n", INT64_MAX)());
}

TEST(Define, ElementwiseBodiesTakeWeakNumbers) {
  const auto axpy = np::gufunc<float, double>(
      "(),(),()->()", []<class T>(T a, const T& x, T y, T& out) { out = (a * x) + y; });
  EXPECT_IDENTICAL(axpy(2, np::array({1, 2}, np::float32), 0.5),
                   np::array({2.5, 4.5}, np::float32));
  EXPECT_IDENTICAL(axpy(2, np::array({1, 2}), 0.5), np::array({2.5, 4.5}));
  EXPECT_IDENTICAL(axpy(2, 3, 4), np::array(10.0));
}

TEST(Define, TheBodyNeverSeesOverlap) {
  const auto reverse = np::gufunc("(n)->(n)", [](Vector x, np::View<double, 1> y) {
    for (std::int64_t i = 0; i < x.size(); ++i) y[i] = x[x.size() - 1 - i];
  });
  const Array original = random({3000, 5});
  const Array wanted = original[{ellipsis, Slice{.step = -1}}];
  Array x = original.copy();
  EXPECT_IDENTICAL(reverse(x, {.out = x}), wanted);
  x = original.copy();
  EXPECT_IDENTICAL(reverse(x[Slice{0, -1}], {.out = x[Slice{1}]}), wanted[Slice{0, -1}]);

  const Array flags = np::array({true, true, true, false});
  np::logical_not(true, {.out = flags[Slice{1}], .where = flags[Slice{0, -1}]});
  EXPECT_IDENTICAL(flags, np::array({true, false, false, false}));
}

TEST(Define, MaskedItemsAreNotComputed) {
  std::atomic<int> calls = 0;
  const auto first = np::gufunc("(n)->()", [&](Vector x, double& out) {
    ++calls;
    out = x[0];
  });
  const Array mask = random({50, 40}) > 0;
  const Array x = random({50, 40, 3}, np::float32);
  EXPECT_IDENTICAL(first(x, {.where = mask}),
                   np::where(mask, x[{ellipsis, 0}].astype(np::float64), 0));
  EXPECT_EQ(calls, np::sum(mask).item<int>());
}

TEST(Define, TheBodyMayCallCorewiseAndIsReleasedWithTheGufunc) {
  auto weights = std::make_shared<Array>(np::array({1.0, 10.0}));
  const std::weak_ptr<Array> alive = weights;
  {
    const auto weigh = np::gufunc("(2)->()", [owned = std::move(weights)](Vector x, double& out) {
      out = np::sum(np::array({x[0], x[1]}, np::float32) * *owned).item<double>();
    });
    const Array x = np::arange(600).reshape({-1, 2});
    EXPECT_IDENTICAL(weigh(x), np::vecdot(x, *alive.lock()));
  }
  EXPECT_TRUE(alive.expired());
}

TEST(Engine, WritesNothingWhenItRefuses) {
  const Array out = np::full({2, 2}, 7, np::int8);
  const Array a = np::ones({2, 2}, np::int8);
  EXPECT_ERROR(OverflowError, "add: 200 is out of bounds for int8", np::add(a, 200, {.out = out}));
  EXPECT_ERROR(TypeError, "cannot cast output 0", np::linalg::inv(a, {.out = out}));
  EXPECT_ERROR(AxisError, "axis 2 is out of bounds",
               np::matmul(a, a, {.out = out, .axes = {{0, 1}, {0, 2}, {0, 1}}}));
  EXPECT_ERROR(ValueError, "axes must be distinct",
               np::matmul(a, a, {.out = out, .axes = {{0, 1}, {0, 1}, {1, -1}}}));
  EXPECT_ERROR(TypeError, "elementwise", np::add(a, a, {.out = out, .axis = 0}));
  EXPECT_ERROR(ValueError, "UPLO must be", np::linalg::eigvalsh(a, {.UPLO = 'X'}, {.out = out}));
  EXPECT_ERROR(ValueError, "outputs must not overlap",
               np::linalg::slogdet(
                   np::eye(2), {.out = {out[0][0], out[0][0]}, .casting = np::Casting::unsafe}));
  EXPECT_IDENTICAL(out, np::full({2, 2}, 7, np::int8));
}

TEST(Engine, RememberedPlansTellCallsApart) {
  const Array a = np::arange(4).reshape({2, 2});
  const Array out = np::zeros({2});
  for (int round = 0; round < 2; ++round) {
    EXPECT_IDENTICAL(np::vecdot(a, a), np::array({1, 13}));
    EXPECT_IDENTICAL(np::vecdot(a.T(), a.T()), np::array({4, 10}));
    EXPECT_IDENTICAL(np::vecdot(a, a, {.axis = 0}), np::array({4, 10}));
    EXPECT_IDENTICAL(np::vecdot(a, a, {.axes = {0, 1}}), np::array({2, 11}));
    EXPECT_IDENTICAL(np::vecdot(a, a, {.out = out}), np::array({1.0, 13}));
    EXPECT_ERROR(TypeError, "casting no",
                 np::vecdot(a, a, {.out = out, .casting = np::Casting::no}));
    EXPECT_ERROR(ValueError, "read-only", np::vecdot(a, a, {.out = np::broadcast_to(out, {2})}));
    EXPECT_EQ((a + 1).dtype(), np::int64);
    EXPECT_EQ((a + 1.0).dtype(), np::float64);
  }
}

}  // namespace
}  // namespace test
