// The C++ forms of the derivatives and the solvers. tests/python has the breadth.

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

Array neo_hookean(const Array& f, const Array& mu) {
  return (mu / 2 * np::sum(f * f)) - (mu * np::log(np::linalg::det(f)));
}

double distance(const Array& a, const Array& b) { return np::max(np::abs(a - b)).item<double>(); }

TEST(Derivatives, BecomeGufuncsAndMap) {
  const Array f = np::eye(3) + (random({40, 3, 3}) / 5);
  const Array stress = 2 * (f - np::linalg::inv(f).mT());
  EXPECT_LT(distance(np::gufunc("(3,3),()->(3,3)", np::grad(neo_hookean))(f, 2.0), stress), 1e-14);
  EXPECT_LT(distance(np::vmap(np::grad(neo_hookean), {0, std::nullopt})(f, 2.0), stress), 1e-14);
  const auto total = [](const Array& all) {
    return np::sum(np::vmap(neo_hookean, {0, std::nullopt})(all, 2.0));
  };
  EXPECT_LT(distance(np::fuse(np::grad(total))(f), stress), 1e-14);

  const Array tangent =
      np::gufunc("(3,3),()->(3,3,3,3)", np::hessian(neo_hookean))(np::eye(3), 1.0);
  EXPECT_IDENTICAL((tangent[{0, 1}]),
                   np::array({{0.0, 1.0, 0.0}, {1.0, 0.0, 0.0}, {0.0, 0.0, 0.0}}));
}

TEST(Derivatives, TakeTreesAndChosenArguments) {
  const auto f = [](const std::vector<Array>& layers, int power, const auto& scale) {
    return std::pair{scale * np::sum(np::pow(layers[0], power) * layers[1]),
                     std::tuple{layers[0] + 1}};
  };
  const std::vector layers{np::array({1.0, 2.0}), np::array({3.0, 4.0})};
  const auto [both, slopes] = np::value_and_grad<0, 2>(f, np::HasAux{})(layers, 2, 0.5);
  EXPECT_EQ(both.first.item<double>(), 9.5);
  EXPECT_IDENTICAL(std::get<0>(both.second), np::array({2.0, 3.0}));
  EXPECT_IDENTICAL(std::get<0>(slopes)[0], np::array({3.0, 8.0}));
  EXPECT_EQ(std::get<1>(slopes).item<double>(), 19);

  const auto pair = [](const Array& x) { return std::array{x * x, np::cumsum(x)}; };
  for (const auto& blocks : {np::jacfwd(pair)(layers[0]), np::jacobian(pair)(layers[0])}) {
    EXPECT_IDENTICAL(blocks[0], np::array({{2.0, 0.0}, {0.0, 4.0}}));
    EXPECT_IDENTICAL(blocks[1], np::array({{1.0, 0.0}, {1.0, 1.0}}));
  }
}

TEST(Derivatives, GoAlongOneDirection) {
  const auto f = [](const Array& x, const Array& y) { return x * np::stop_gradient(x) * y; };
  const auto [value, change] = np::jvp(f, std::tuple{3.0, 2.0}, std::tuple{1.0, 0.5});
  EXPECT_EQ(value.item<double>(), 18);
  EXPECT_EQ(change.item<double>(), 10.5);
  const auto [of_x, of_y] = np::vjp(f, 3.0, 2.0).second(2.0);
  EXPECT_EQ(of_x.item<double>(), 12);
  EXPECT_EQ(of_y.item<double>(), 18);
  const auto cube = [](const auto& z) { return z * z * z; };
  EXPECT_EQ(np::grad(cube, {.holomorphic = true})(Complex(0, 1)).item<Complex>(), Complex(-3));
  EXPECT_ERROR(TypeError, "grad: wants floats", np::grad(cube)(2));
}

TEST(Derivatives, OfPlainCppNeedARule) {
  const auto compiled =
      np::gufunc("()->()", [](double x, double& y) { y = std::erf(x); }, {.name = "erf"});
  const auto erf = [&](const Array& x) { return compiled(x); };
  const Array zero = np::zeros({});
  EXPECT_ERROR(TypeError, "erf has no derivative", np::grad(erf)(zero));
  EXPECT_ERROR(TypeError, "custom_jvp", np::jacfwd(erf)(zero));

  const auto slope = [](const Array& x) { return 2 / std::sqrt(np::pi) * np::exp(-x * x); };
  const auto forward = np::custom_jvp(erf, [&](std::array<Array, 1> x, std::array<Array, 1> dx) {
    return std::pair{erf(x[0]), slope(x[0]) * dx[0]};
  });
  const auto reverse = np::custom_vjp(
      erf, [&](const Array& x) { return std::pair{erf(x), std::vector{slope(x)}}; },
      [](const std::vector<Array>& kept, const Array& g) { return kept[0] * g; });
  const Array x = np::array({0.5, 1.0});
  EXPECT_IDENTICAL(np::vmap(np::jacfwd(forward))(x), slope(x));
  EXPECT_IDENTICAL(np::vmap(np::grad(forward))(x), slope(x));
  EXPECT_IDENTICAL(np::vmap(np::grad(reverse))(x), slope(x));
  EXPECT_LT(distance(np::vmap(np::hessian(reverse))(x), -2 * x * slope(x)), 1e-15);
}

TEST(Derivatives, PassThroughLoopsAndBranches) {
  const auto f = [](const Array& x) {
    const auto step = [&](const Array& total, const Array& y) {
      const auto next = np::cond(y > 0, [&] { return total * y; }, [&] { return total + x[0]; });
      return std::pair{next, next};
    };
    const Array sum = np::sum(np::scan(step, 1.0, x).second);
    return np::while_loop([](const Array& y) { return y > 10; },
                          [](const Array& y) { return y / 2; }, sum, 1 << 30);
  };
  const Array x = np::array({2.0, -1.0, 4.0});
  EXPECT_IDENTICAL(np::grad(f)(x), np::array({2.75, 0.0, 1.0}));
  EXPECT_IDENTICAL(np::jacfwd(f)(x), np::array({2.75, 0.0, 1.0}));
}

TEST(Optimize, SolvesEachItem) {
  const Array t = np::linspace(0, 2, 12);
  const Array truth = 2 + random({20, 2});
  const auto decay = [](const Array& at, const Array& p) {
    return p[{ellipsis, Slice{0, 1}}] * np::exp(-p[{ellipsis, Slice{1}}] * at);
  };
  const Array y = decay(t, truth);
  const auto fit = np::optimize::curve_fit(decay, t, y, np::ones(2));
  EXPECT_LT(distance(fit.x, truth), 1e-10);
  EXPECT_TRUE(np::all(fit.success));
  EXPECT_EQ(fit.pcov.shape(), (Dims{20, 2, 2}));

  const auto misfit = [&](const Array& p, std::span<const Array> data) {
    return decay(t, p) - data[0];
  };
  const auto bounded =
      np::optimize::least_squares(misfit, np::ones(2), {y}, {.upper = np::array({0.5, inf})});
  EXPECT_IDENTICAL((bounded.x[{Slice{}, 0}]), np::full(20, 0.5));
  EXPECT_TRUE(np::all(bounded.active_mask == np::array({1, 0})));

  const auto roots = [](const Array& c) {
    const auto f = [](const Array& x, std::span<const Array> args) { return (x * x) - args[0]; };
    return np::optimize::root(f, np::ones(1), {{c, 0}}).x[{ellipsis, 0}];
  };
  const Array c = np::array({4.0, 16.0});
  EXPECT_LT(distance(np::jacrev(roots)(c), np::diag(np::array({0.25, 0.125}))), 1e-15);
}

}  // namespace
}  // namespace test
