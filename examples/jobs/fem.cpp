// The patch test: under a uniform field, the elements' energies must add up to the whole body's.

#include "fem.hpp"

#include <cmath>
#include <corewise/corewise.hpp>
#include <exception>
#include <iostream>

namespace np = corewise::native;

namespace {

/// The sum of uᵀKu over the elements, given each one's values at its nodes.
double energy(const np::Array& matrices, const np::Array& values) {
  const np::Array u = values.reshape({matrices.shape(0), -1});
  return np::sum(u * np::matvec(matrices, u)).item<double>();
}

}  // namespace

int main() try {
  const auto [nodes, bricks, tetrahedra] = fem::shaken_grid(5);
  const np::Array material = fem::isotropic(0.5, 0.25);
  // A stretch along x, whose energy is lambda + 2 mu = 1 for each unit of volume.
  const np::Array stretch = nodes * np::array({1, 0, 0});
  const np::Array temperature = nodes[{np::Slice{}, 0}];

  const double volume = energy(fem::conduction()(nodes, tetrahedra), temperature[tetrahedra]);
  const double in_tetrahedra =
      energy(fem::tetrahedron_stiffness()(nodes[tetrahedra], material), stretch[tetrahedra]);
  const double in_bricks = energy(fem::brick_stiffness()(nodes[bricks], material), stretch[bricks]);
  std::cout << "A body of volume " << volume << " stores " << in_tetrahedra
            << " as tetrahedra, and " << in_bricks << " as bricks\n";
  // The bricks' outer faces are curved, so they enclose a slightly different volume.
  return std::abs(in_tetrahedra - volume) < 1e-9 && std::abs((in_bricks / volume) - 1) < 0.02 ? 0
                                                                                              : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
