// Eigen's matrices and a std::vector go in and come out without a copy.

#include <Eigen/Core>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <vector>

namespace np = corewise::native;

namespace {

/// An array over a matrix, or a block of one, in either storage order.
np::Array wrapped(auto&& matrix) {
  constexpr std::int64_t size = sizeof(*matrix.data());
  return np::wrap(matrix.data(), {matrix.rows(), matrix.cols()},
                  {.strides = {matrix.rowStride() * size, matrix.colStride() * size}});
}

/// Eigen's view of an array, which must outlive it.
auto mapped(const np::Array& x) {
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  constexpr std::int64_t size = sizeof(double);
  return Eigen::Map<Eigen::MatrixXd, 0, Strides>(
      x.data<double>(), x.shape(0), x.shape(1),
      Strides(x.strides()[1] / size, x.strides()[0] / size));
}

}  // namespace

int main() try {
  // A vector of fixed-size matrices is a stack, with each matrix in column-major order.
  Eigen::Matrix3d one;
  one << 4, 1, 0, 2, 5, 1, 0, 3, 6;
  const std::vector<Eigen::Matrix3d> matrices(1000, one);
  std::vector<double> solutions(3 * matrices.size());
  const Eigen::Vector3d side = one * Eigen::Vector3d(1, 2, 3);
  np::linalg::solve(np::wrap(matrices[0].data(), {1000, 3, 3}).mT(), np::wrap(side.data(), 3),
                    {.out = np::wrap(solutions.data(), {1000, 3})});

  // Into a block of a larger matrix, and back out of an array of our own.
  Eigen::MatrixXd large = Eigen::MatrixXd::Zero(5, 5);
  np::linalg::inv(wrapped(one), {.out = wrapped(large.block(1, 2, 3, 3))});
  const np::Array product = np::matmul(wrapped(large.block(1, 2, 3, 3)), wrapped(one));

  std::cout << "The last solution ends in " << solutions.back() << ", and the product is\n"
            << mapped(product) << '\n';
  return std::abs(solutions.back() - 3) < 1e-12 && mapped(product).isIdentity() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
