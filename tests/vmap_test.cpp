// vmap, and generators that a body captures. tests/python has the breadth.

#include <array>
#include <optional>

#include "support.hpp"

namespace test {
namespace {

TEST(Vmap, MapsAxesAndNests) {
  const Array p = np::array({{0.0, 1.0}, {2.0, 3.0}, {4.0, 6.0}});
  const auto product = [](const Array& x, const Array& y) { return np::sum(x * y); };
  const auto row = np::vmap(product, {std::nullopt, 1});
  EXPECT_IDENTICAL(np::vmap(row, {0, std::nullopt}, -1)(p, p.mT() + 1),
                   np::array({{2.0, 8.0, 16.0}, {4.0, 18.0, 36.0}, {7.0, 31.0, 62.0}}));

  const auto scale = [](const Array& x, const Array& by) { return std::array{x * by, by + 1}; };
  const auto [scaled, shared] = np::vmap(scale, {0, std::nullopt}, {1, std::nullopt})(p, 2.0);
  EXPECT_IDENTICAL(scaled, np::array({{0.0, 4.0, 8.0}, {2.0, 6.0, 12.0}}));
  EXPECT_EQ(shared.item<double>(), 3);
  EXPECT_ERROR(ValueError, "an entry for each of 2 arguments", np::vmap(product, {0, 0, 0})(p, p));
}

TEST(Draws, ACapturedGeneratorMayBeReseededOrDestroyed) {
  std::optional rng = np::random::default_rng(1);
  const auto by_value = np::gufunc(
      "()->()", [own = *rng](const Array& x) mutable { return x + own.standard_normal(); });
  const auto by_reference =
      np::gufunc("()->()", [&rng](const Array& x) { return x + rng->standard_normal(); });

  const Array x = np::zeros({4});
  const Array first = by_reference(x);
  EXPECT_EQ(rng->position(), 4U);
  EXPECT_IDENTICAL(by_value(x), first);
  *rng = np::random::default_rng(1);
  EXPECT_IDENTICAL(by_reference(x), first);

  rng.reset();
  const Array second = by_reference(x);
  EXPECT_IDENTICAL(by_value(x), second);
  EXPECT_FALSE(np::any(first == second));
}

}  // namespace
}  // namespace test
