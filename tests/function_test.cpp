// Traced functions from C++, on each instruction set. tests/python has the breadth.

#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

std::array<Array, 2> kalman(const Array& x, const Array& p, const Array& z, const Array& h,
                            const Array& r) {
  const Array hp = np::matmul(h, p);
  const Array gain = np::linalg::solve(np::matmul(hp, h.mT()) + r, hp).mT();
  return {x + np::matvec(gain, z - np::matvec(h, x)), p - np::matmul(gain, hp)};
}

void expect_close(const Array& got, const Array& wanted) {
  ASSERT_EQ(got.shape(), wanted.shape());
  ASSERT_EQ(got.dtype(), wanted.dtype());
  EXPECT_LT(np::max(np::abs(got - wanted)).item<double>(), 500 * epsilon(got.dtype()));
}

/// Calls until the kernel is compiled, which must change no bit of the result.
void expect_compiled_alike(const std::function<Array()>& call) {
  const Array interpreted = call();
  while (np::explain(call).find("until") != std::string::npos) {
    for (int i = 0; i < 20; ++i) call();
  }
  EXPECT_NE(np::explain(call).find("compiled"), std::string::npos) << np::explain(call);
  EXPECT_IDENTICAL(call(), interpreted);
}

TEST(Function, StackCodeIsWrappedUnchanged) {
  const auto update = np::gufunc("(n),(n,n),(m),(m,n),(m,m)->(n),(n,n)", kalman);
  for (const auto& [dtype, n] :
       {std::pair{np::float64, 6}, {np::float32, 4}, {np::complex128, 2}, {np::float64, 24}}) {
    const Array x = random({101, n}, dtype);
    const Array p = positive_definite(101, n, dtype) / n;
    const Array z = random({3}, dtype);
    const Array h = np::real(random({101, 3, n}, dtype, 2)).astype(dtype);
    const Array r = positive_definite(101, 3, dtype, 3);
    const auto [new_x, new_p] = update(x, p, z, h, r);
    expect_close(new_x, kalman(x, p, z, h, r)[0]);
    expect_close(new_p, kalman(x, p, z, h, r)[1]);
    if (n < 24) expect_compiled_alike([&] { return update(x, p, z, h, r)[1]; });
  }
}

TEST(Function, EachItemLeavesALoopOnItsOwn) {
  const auto steps = np::gufunc("()->()", [](const Array& start) {
    using State = std::array<Array, 2>;
    const auto next = [](const State& s) {
      return State{np::where(s[0] % 2 == 0, s[0] >> 1, (3 * s[0]) + 1), s[1] + 1};
    };
    return np::while_loop([](const State& s) { return s[0] != 1; }, next,
                          State{start, np::zeros_like(start)}, 100)[1];
  });
  EXPECT_IDENTICAL(steps(np::array({1, 6, 7, 27})), np::array({0, 8, 16, 100}));
  expect_compiled_alike([&] { return steps(np::arange(1, 300)); });
}

TEST(Function, ABuiltInBodyGivesThePolarFactors) {
  const Array a = random({20, 3, 2}, np::complex128);
  const auto [u, p] = np::linalg::polar(a);
  expect_close(np::matmul(u, p), a);
  expect_close(np::matmul(p, p), np::matmul(adjoint(a), a));
  const auto left = np::linalg::polar(a, np::Side::left);
  expect_close(np::matmul(left.p, left.u), a);
}

TEST(Function, IteratingRoutinesInABody) {
  const auto largest = np::gufunc("(n,n)->()", [](const Array& a) {
    return np::linalg::eigvalsh(a)[-1] + np::linalg::svdvals(a)[0];
  });
  const Array a = positive_definite(50, 3, np::float64);
  expect_close(largest(a), 2 * np::linalg::eigvalsh(a)[{ellipsis, -1}]);
  expect_compiled_alike([&] { return largest(a); });
}

TEST(Function, FuseAndEvaluateGiveWhatTheCallsDo) {
  const auto formula = [](const Array& a, const Array& b) {
    return np::where(a > b, np::exp(-a * a) * np::sin(b), np::sqrt(np::abs(b)) + 2);
  };
  const auto fused = np::fuse(formula);
  const Array a = random({300, 7}, np::float32);
  const Array b = random({7});
  EXPECT_IDENTICAL(fused(a, b), formula(a, b));
  expect_compiled_alike([&] { return fused(a, b); });
  expect_close(np::evaluate("sum(a*b + k, axis=0)", {{"a", a}, {"b", b}, {"k", 2}}) / 300,
               np::sum((a * b) + 2, {.axis = 0}) / 300);
}

TEST(Function, NumbersAndIndicesDoNotWrap) {
  const Array pixels = np::array({10, 100}, np::uint8);
  const auto above = np::gufunc("(),()->()", [](const Array& x, const Array& k) { return x > k; });
  EXPECT_IDENTICAL(above(pixels, 300), np::array({false, false}));
  EXPECT_IDENTICAL(above(pixels, 50), np::array({false, true}));
  const auto times = np::fuse([](const Array& x, const Array& k) { return x * (k + 1); });
  EXPECT_IDENTICAL(times(pixels, 1), pixels * 2);
  EXPECT_ERROR(OverflowError, "256 is out of bounds for uint8", times(pixels, 255));

  const auto total = [](const Array& x) {
    const auto step = [&](const Array& i, const Array& s) { return s + (x * i) + (x > i); };
    return np::fori_loop(0, 300, step, np::zeros_like(x, np::int64));
  };
  const Array wanted = np::array({(10 * 44850) + 10, (100 * 44850) + 100});
  EXPECT_IDENTICAL(total(pixels), wanted);
  EXPECT_IDENTICAL(np::gufunc("()->()", total)(pixels), wanted);
}

TEST(Function, WhatWouldHappenOnlyOnceIsRefused) {
  auto rng = np::random::default_rng(0);
  const Array x = np::ones({2});
  const auto seeded = [rng](const Array& a) { return a + np::random::Generator(rng).random(); };
  EXPECT_IDENTICAL(np::fuse(seeded)(x), seeded(x));

  std::vector<double> memory(2);
  const auto into_memory =
      np::fuse([&](const Array& a) { return np::wrap(memory.data(), 2) += a; });
  EXPECT_ERROR(ValueError, "did not make", into_memory(x));
  EXPECT_ERROR(ValueError, "did not make", np::fuse([&](const Array& a) { return x += a; })(x));
}

TEST(Function, MistakesSayWhatToWrite) {
  const auto branch = [](const Array& x) { return x > 0 ? x : -x; };
  EXPECT_ERROR(TypeError, "where(condition, a, b)", np::gufunc("()->()", branch)(np::ones({2})));
  EXPECT_ERROR(TypeError, "has 2 inputs", np::gufunc("(),()->()", branch));
  EXPECT_ERROR(ValueError, "column 4", np::evaluate("1 +"));
}

}  // namespace
}  // namespace test
