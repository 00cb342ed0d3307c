// Loops and branches from C++. tests/python/test_control.py has the breadth.

#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

TEST(Control, ScanTakesNestedStateAndNumbers) {
  using Carry = std::pair<Array, std::vector<Array>>;
  const auto step = [](const Carry& carry, const std::array<Array, 2>& x) {
    const auto& [total, last] = carry;
    return std::pair{Carry{total + (x[0] * x[1]), {last[1], x[0]}}, std::tuple{total, last[0]}};
  };
  const Array xs = np::array({1, 2, 3}, np::float32);
  const auto [carry, ys] = np::scan(step, std::pair{0, std::vector<Array>{xs[0], xs[0]}},
                                    std::array{xs, xs}, {.reverse = true});
  EXPECT_IDENTICAL(carry.first, np::full({}, 14, np::float32));
  EXPECT_IDENTICAL(std::get<0>(ys), np::array({13, 9, 0}, np::float32));
  EXPECT_IDENTICAL(std::get<1>(ys), np::array({3, 1, 1}, np::float32));

  const auto doubled = [](const Array& c, std::tuple<>) { return std::pair{2 * c, c}; };
  EXPECT_IDENTICAL(np::scan(doubled, 1, std::tuple{}, {.length = 3}).second, np::array({1, 2, 4}));
}

TEST(Control, EachItemHasItsOwnSideBoundAndLimit) {
  const auto body = np::gufunc("(n),()->(n),(),()", [](const Array& x, const Array& k) {
    const auto shifted = [&](const Array& y) {
      return np::dynamic_update_slice(y, np::dynamic_slice(y, {k}, {2}), {0});
    };
    const auto add = [&](const Array& i, const std::pair<Array, Array>& s) {
      return std::pair{s.first + x[i], s.second};
    };
    const auto [rest, finished] =
        np::while_loop([](const Array& s) { return s > 0; }, [](const Array& s) { return s - 1; },
                       k, 2, np::FullOutput{});
    return std::array{np::cond(
                          k > 0, shifted, [](const Array& y) { return -y; }, x),
                      np::fori_loop(0, k, add, std::pair{0, k}).first, finished};
  });
  const auto [sides, sums, finished] = body(np::array({1, 2, 3}), np::array({0, 3}));
  EXPECT_IDENTICAL(sides, np::array({{-1, -2, -3}, {2, 3, 3}}));
  EXPECT_IDENTICAL(sums, np::array({0, 6}));
  EXPECT_IDENTICAL(finished, np::array({true, false}));
}

}  // namespace
}  // namespace test
