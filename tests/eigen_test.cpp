#if __has_include(<Eigen/Core>)

#include <Eigen/Core>
#include <array>
#include <corewise/eigen.hpp>
#include <vector>

#include "support.hpp"

namespace test {
namespace {

TEST(Eigen, MatricesBecomeArrays) {
  Eigen::Matrix<double, 2, 3> m;
  m << 1, 2, 3, 4, 5, 6;
  EXPECT_IDENTICAL(np::from_eigen(m), np::array({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}}));
  EXPECT_IDENTICAL(np::from_eigen(m.transpose()), np::from_eigen(m).T());
  EXPECT_IDENTICAL(np::from_eigen(m.row(1)), np::array({4.0, 5.0, 6.0}));
  np::from_eigen(m.block(0, 1, 2, 2)) *= -1;
  EXPECT_EQ(m(1, 2), -6);
  const Eigen::VectorXcf constant = Eigen::VectorXcf::Ones(2);
  EXPECT_IDENTICAL(np::from_eigen(constant), np::ones(2, np::complex64));
  EXPECT_FALSE(np::from_eigen(constant).writeable());

  std::vector stack(4, m);
  np::from_eigen(stack)(3, 0, 1) = 9;
  EXPECT_EQ(stack[3](0, 1), 9);
  EXPECT_IDENTICAL(np::from_eigen(stack)[0], np::from_eigen(m));
  const std::array points{Eigen::Vector2i(1, 2), Eigen::Vector2i(3, 4)};
  EXPECT_IDENTICAL(np::from_eigen(points), np::array({{1, 2}, {3, 4}}, np::int32));
  stack.clear();
  EXPECT_EQ(np::from_eigen(stack).shape(), (Dims{0, 2, 3}));
}

TEST(Eigen, ArraysBecomeMaps) {
  const Array a = np::arange(12.0).reshape({2, 2, 3});
  EXPECT_EQ(np::to_eigen(a[1])(1, 0), 9);
  EXPECT_EQ(np::to_eigen(np::flip(a[1]).T())(2, 0), 9);
  EXPECT_EQ(np::to_eigen<Eigen::Vector2d>(a(0, Slice{}, 2)), Eigen::Vector2d(2, 5));
  EXPECT_EQ(np::to_eigen<Eigen::RowVector2d>(a(0, Slice{}, 2)), Eigen::RowVector2d(2, 5));
  using Rows = Eigen::Matrix<double, 2, 3, Eigen::RowMajor>;
  EXPECT_EQ(np::to_eigen<const Rows>(np::broadcast_to(a(0, 1), {2, 3})).sum(), 24);
  for (auto matrix : np::to_eigen_stack<Rows>(a)) matrix.col(0).setZero();
  EXPECT_IDENTICAL(a.sum({.axis = {0, 1}}), np::array({0.0, 22.0, 26.0}));

  EXPECT_ERROR(ValueError, "wants 3 rows by 3 columns, got shape (2, 3)",
               np::to_eigen<Eigen::Matrix3d>(a[0]));
  EXPECT_ERROR(ValueError, "wants a stack of any rows", np::to_eigen_stack(a[0]));
  EXPECT_ERROR(TypeError, "float32", np::to_eigen<Eigen::MatrixXf>(a[0]));
}

}  // namespace
}  // namespace test

#endif
