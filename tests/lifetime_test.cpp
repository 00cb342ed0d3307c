// What is stored, or taken from a temporary, stays valid. The sanitizers' build is the sharp judge.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

/// Takes over freed memory, so that a dangling read shows without a sanitizer too.
std::vector<Array> litter() {
  std::vector<Array> arrays;
  for (int i = 0; i < 20; ++i) arrays.push_back(np::full({1 + (i % 4), 2}, -1.0));
  return arrays;
}

TEST(Lifetime, AStoredOptionOwnsItsArrays) {
  const Array a = np::diag(np::array({100.0, 2.0, 0.5}));
  const np::linalg::Cutoff cutoff{.atol = np::max(a) * 1e-2};
  const std::map<std::string, np::Input, std::less<>> names{{"x", a[0] + 1}, {"k", 2}};
  const std::optional<np::Input> bound = [] {
    const Array local = np::full(3, 7.0);
    return std::optional<np::Input>(local);
  }();
  const std::vector<Array> others = litter();
  EXPECT_IDENTICAL(np::linalg::matrix_rank(a, cutoff), np::array(2));
  EXPECT_IDENTICAL(np::evaluate("x * k", names), np::array({202.0, 2.0, 2.0}));
  EXPECT_IDENTICAL(np::clip(a[0], {}, bound), np::array({7.0, 0.0, 0.0}));
}

TEST(Lifetime, WhatIsTakenFromATemporaryStaysValid) {
  const np::View<const double, 2> view = (np::ones({3, 2}) * 5).view<const double, 2>();
  const Dims& shape = np::ones({7, 9}).shape();
  const Dims& strides = np::ones({7, 9}).T().strides();
  const std::string_view signature =
      np::gufunc("(some,long,names)->()", [](const Array& x) { return np::sum(x); }).signature();
  const std::vector<Array> others = litter();
  EXPECT_EQ(view(2, 1), 5);
  EXPECT_EQ(shape, (Dims{7, 9}));
  EXPECT_EQ(strides, (Dims{8, 72}));
  EXPECT_EQ(signature, "(some,long,names)->()");
}

TEST(Lifetime, ADeadGufuncFreesWhatItCaptured) {
  auto captured = std::make_shared<double>(2);
  const std::weak_ptr<double> watched = captured;
  {
    const auto plain = np::gufunc("()->()", [captured](double x, double& y) { y = x * *captured; });
    const auto traced = np::gufunc("()->()", [plain](const Array& x) { return plain(x) + 1; });
    for (const char* device : {"native", "disk"}) {
      EXPECT_EQ(traced(np::backend(device).ones(2)).to_vector<int>(), (std::vector{3, 3}));
    }
  }
  captured.reset();
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace test
