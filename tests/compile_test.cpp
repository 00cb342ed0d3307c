// `compile` and `export_c` from C++. Their results are compared with NumPy's from Python.

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include "support.hpp"

namespace test {
namespace {

TEST(Compile, GivesTheGufuncsBitsForAnyLengthAndLayout) {
  const auto general =
      np::gufunc("(n,n),(n),()->(n),(n,n)", [](const Array& a, const Array& x, const Array& k) {
        return std::pair{np::linalg::solve(a, x) * k, np::exp(a.T())};
      });
  const Array a = positive_definite(300, 3, np::float64);
  const Array x = random({300, 3});
  const auto compiled = np::compile(general, a[0], x[0], 2.0);
  const std::int64_t compiles = np::counters()["compiles"];
  const auto [solved, raised] = general(a, x, 0.5);
  for (const std::int64_t count : {0, 1, 2, 9, 47, 48, 300}) {
    const Slice first{0, count};
    Array y = x[first].copy();
    Array b = a[first].mT().copy().mT();
    std::tie(y, b) = compiled(b, y, 0.5, {.out = {y, b}});
    EXPECT_IDENTICAL(y, solved[first]);
    EXPECT_IDENTICAL(b, raised[first]);
  }
  EXPECT_IDENTICAL(compiled(a.reshape({2, -1, 3, 3}), x.reshape({2, -1, 3}), 0.5)[0],
                   solved.reshape({2, -1, 3}));
  EXPECT_EQ(np::counters()["compiles"], compiles);

  EXPECT_ERROR(ValueError, "with the core (3, 3) as input 0, got float64 of shape (2, 2)",
               compiled(np::eye(2), np::ones(2), 1));
  EXPECT_ERROR(TypeError, "got float32", compiled(a, x.astype(np::float32), 1));
  a[7] = 0;
  EXPECT_ERROR(LinAlgError, "solve: 1 of 300 matrices is singular, the first at (7,)",
               compiled(a, x, 1));
}

TEST(Compile, TakesBuiltInsAndPlainFunctions) {
  const Array a = np::diag(np::array({4.0, 1.0}));
  EXPECT_IDENTICAL(np::compile(np::linalg::eigh, a)(np::stack({a, 2 * a})).eigenvalues,
                   np::array({{1.0, 4.0}, {2.0, 8.0}}));
  const auto slope = np::compile(np::grad([](auto x) { return np::sum(x * x); }), a[0]);
  EXPECT_IDENTICAL(slope(a), 2 * a);
  const auto plain = np::gufunc("()->()", [](double x) { return x + 1; });
  EXPECT_IDENTICAL(np::compile(plain, a)(a), a + 1);
  EXPECT_ERROR(TypeError, "each of the 2 inputs of solve, got 1",
               np::compile(np::linalg::solve, a));
}

TEST(ExportC, WritesTwoFiles) {
  const TemporaryFolder folder;
  const Array a = np::ones({5, 2, 2});
  const np::ExportedFiles files =
      np::export_c(np::linalg::solve, a, np::ones(2), np::ExportOptions{"fit", folder.path("c")});
  EXPECT_EQ(files.source, folder.path("c/fit.c"));
  EXPECT_NE(folder.read("c/fit.h").find("size_t fit_stack("), std::string::npos);
  EXPECT_NE(folder.read("c/fit.c").find("#include \"fit.h\""), std::string::npos);
  EXPECT_ERROR(ValueError, "must be a C identifier", np::export_c(np::linalg::inv, a, "../fit"));
  const auto plain = np::gufunc("()->()", [](double x) { return x + 1; });
  EXPECT_ERROR(ValueError, "can be one kernel", np::export_c(plain, a, std::string("plain")));
}

}  // namespace
}  // namespace test
