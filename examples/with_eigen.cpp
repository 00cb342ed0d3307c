// Eigen's matrices, and vectors of them, go in and come out without a copy.

#include <Eigen/Core>
#include <corewise/corewise.hpp>
#include <corewise/eigen.hpp>
#include <exception>
#include <iostream>
#include <vector>

namespace np = corewise::native;
using np::from_eigen;
using np::to_eigen;

int main() try {
  // A vector of fixed-size matrices is a stack.
  Eigen::Matrix3d one;
  one << 4, 1, 0, 2, 5, 1, 0, 3, 6;
  const std::vector<Eigen::Matrix3d> matrices(1000, one);
  std::vector<Eigen::Vector3d> solutions(matrices.size());
  const Eigen::Vector3d side = one * Eigen::Vector3d(1, 2, 3);
  np::linalg::solve(from_eigen(matrices), from_eigen(side), {.out = from_eigen(solutions)});

  // Into a block of a larger matrix, and back out of an array of our own.
  Eigen::MatrixXd large = Eigen::MatrixXd::Zero(5, 5);
  np::linalg::inv(from_eigen(one), {.out = from_eigen(large.block(1, 2, 3, 3))});
  const np::Array product = np::matmul(from_eigen(large.block(1, 2, 3, 3)), from_eigen(one));

  std::cout << "The last solution is " << solutions.back().transpose() << ", and the product is\n"
            << to_eigen(product) << '\n';
  return solutions.back().isApprox(Eigen::Vector3d(1, 2, 3)) && to_eigen(product).isIdentity() ? 0
                                                                                               : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
