// Smooths a scatterplot and draws it.

#include <iostream>
#include <string>

#include "lowess.hpp"
#include "plot.hpp"

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::cerr << "usage: smooth POINTS.npy PLOT.svg [EXPECTED.npy]\n";
    return 2;
  }
  const np::Array table = np::load(argv[1]);
  const np::Array points = smoother::usable_points(table);
  const np::Array x = points.T()[0];
  const np::Array y = points.T()[1];
  const np::Array curve = smoother::lowess(x, y);
  plot::write_svg(argv[2], x.to_vector<double>(), y.to_vector<double>(), curve.to_vector<double>());
  std::cout << "Smoothed " << x.size() << " points of " << argv[1] << " ("
            << table.shape(0) - x.size() << " with missing values left out)\n  curve: " << curve
            << "\n  plot: " << argv[2] << '\n';
  if (argc == 3) return 0;

  const auto difference = np::max(np::abs(curve - np::load(argv[3]))).item<double>();
  std::cout << "  largest difference from " << argv[3] << ": " << difference << '\n';
  return difference <= 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
