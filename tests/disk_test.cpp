// The disk back end from C++, with tiles large enough to be read on a second thread. tests/python
// has the breadth.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

namespace disk = corewise::disk;

class Disk : public testing::Test {
 protected:
  void SetUp() override { disk::set_memory_limit(1 << 20); }
  void TearDown() override {
    disk::set_memory_limit(limit_);
    disk::set_progress({});
  }

  static double distance(const Array& on_disk, const Array& wanted) {
    return np::max(np::abs(on_disk.to_device("native") - wanted)).item<double>();
  }

 private:
  std::int64_t limit_ = disk::get_memory_limit();
};

TEST_F(Disk, FilesInAndOut) {
  const TemporaryFolder folder;
  const Array a = random({330, 330});
  const Array definite = np::matmul(a, a.T()) + np::eye(330);
  np::save(folder.path("a.npy"), a.T());
  const Array x = disk::open(folder.path("a.npy")).T();
  disk::save(folder.path("l.npy"), disk::linalg::cholesky(disk::matmul(x, x.T()) + disk::eye(330)));
  EXPECT_LT(distance(np::load(folder.path("l.npy")), np::linalg::cholesky(definite)), 1e-11);
  EXPECT_LT(distance(disk::matvec(x, disk::linalg::solve(x, x[0])), a[0]), 1e-10);
  EXPECT_LT(distance(disk::linalg::svdvals(x.reshape({-1, 10})),
                     np::linalg::svdvals(a.reshape({-1, 10}))),
            1e-11);
  EXPECT_IDENTICAL(disk::argsort(x.reshape(-1)), np::argsort(a.reshape(-1)));
  EXPECT_IDENTICAL(x[x > 0.5], a[a > 0.5]);
  EXPECT_LT(distance(disk::cumsum(x.T()), np::cumsum(a.T())), 1e-9);
  EXPECT_ERROR(ValueError, "read-only", x[0] = 1);
  EXPECT_ERROR(ValueError, "to_device", x + a);
}

TEST_F(Disk, AGufuncOfOnesOwnStreamsAndReportsProgress) {
  const auto spread = np::gufunc(
      "(n)->()", [](np::View<const double, 1> x, double& out) { out = x[x.size() - 1] - x[0]; });
  const Array x = disk::arange(600'000.0).reshape({-1, 3});
  std::vector<double> done;
  disk::set_progress([&](const disk::Progress& progress) { done.push_back(progress.done); });
  const Array spreads = spread(x);
  EXPECT_GT(done.size(), 4U);
  EXPECT_TRUE(std::ranges::is_sorted(done) && done.back() == 1);
  EXPECT_TRUE(np::all(spreads == 2));

  disk::set_progress([](const disk::Progress&) { throw np::ValueError("enough"); });
  EXPECT_ERROR(ValueError, "enough", spread(x));
}

}  // namespace
}  // namespace test
