// Smooths a scatterplot, on the back end that the command line names, and draws it.

#include <exception>
#include <iostream>
#include <string>

#include "lowess.hpp"
#include "plot.hpp"

namespace np = corewise;

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 5) {
    std::cerr << "usage: smooth BACKEND POINTS.npy PLOT.svg [EXPECTED.npy]\n";
    return 2;
  }
  const np::Namespace xp = np::backend(argv[1]);
  const np::Array table = xp.load(argv[2]);
  const np::Array points = smoother::usable_points(table);
  const np::Array x = points.T()[0];
  const np::Array y = points.T()[1];
  const np::Array curve = smoother::lowess(x, y);
  plot::write_svg(argv[3], x.to_vector<double>(), y.to_vector<double>(), curve.to_vector<double>());
  std::cout << "Smoothed " << x.size() << " points of " << argv[2] << " ("
            << table.shape(0) - x.size()
            << " with missing values left out)\n  back end: " << curve.device()
            << "\n  curve: " << curve << "\n  plot: " << argv[3] << '\n';
  if (argc == 4) return 0;

  const auto difference = np::max(np::abs(curve - xp.load(argv[4]))).item<double>();
  std::cout << "  largest difference from " << argv[4] << ": " << difference << '\n';
  return difference <= 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
