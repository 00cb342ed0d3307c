#pragma once

// The stiffness matrix of each element of a mesh, as a finite element code wants them.

#include <cmath>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <utility>

namespace fem {

namespace np = corewise::native;
using np::Array;
using np::Slice;

/// A tetrahedron's volume, and the gradients of its shape functions as columns.
inline std::pair<Array, Array> geometry(const Array& corners) {
  const Array edges = corners[Slice{1}] - corners[0];
  const Array others = np::linalg::inv(edges);
  const Array first = -np::sum(others, {.axis = 1, .keepdims = true});
  return {np::abs(np::linalg::det(edges)) / 6, np::concat({first, others}, 1)};
}

/// From the nodes' displacements to the strains xx, yy, zz, xy, yz and zx.
inline Array strain_matrix(const Array& gradients) {
  Array strains = np::zeros({6, 3 * gradients.shape(1)});
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    strains[{axis, Slice{axis, {}, 3}}] = gradients[axis];
    strains[{3 + axis, Slice{axis, {}, 3}}] = gradients[next];
    strains[{3 + axis, Slice{next, {}, 3}}] = gradients[axis];
  }
  return strains;
}

/// Takes all the nodes, and the numbers of each tetrahedron's four.
inline auto conduction() {
  return np::gufunc("(v,3),(4)->(4,4)", [](const Array& nodes, const Array& numbers) {
    const auto [volume, gradients] = geometry(nodes[numbers]);
    return volume * np::matmul(gradients.T(), gradients);
  });
}

/// Takes each tetrahedron's corners, and the material's matrix from strains to stresses.
inline auto tetrahedron_stiffness() {
  return np::gufunc("(4,3),(6,6)->(12,12)", [](const Array& corners, const Array& material) {
    const auto [volume, gradients] = geometry(corners);
    const Array strains = strain_matrix(gradients);
    return np::matmul(strains.T(), volume * np::matmul(material, strains));
  });
}

/// The corners of the reference brick.
inline Array cube() {
  const Array bits = np::arange(8).reshape({8, 1}) >> np::arange(3);
  return (2.0 * (bits & 1)) - 1;
}

/// At each of its eight Gauss points, the gradients of its trilinear shape functions as columns.
inline Array cube_gradients() {
  const Array signs = cube().T();
  const Array factors = 1 + (signs * cube().reshape({8, 3, 1}) / std::sqrt(3));
  return signs * np::prod(factors, {.axis = 1, .keepdims = true}) / factors / 8;
}

/// The same for bricks, with their corners in the order of the cube's.
inline auto brick_stiffness() {
  const auto body = [reference = cube_gradients()](const Array& corners, const Array& material) {
    Array stiffness = np::zeros({24, 24});
    for (int point = 0; point < 8; ++point) {
      const Array jacobian = np::matmul(reference[point], corners);
      const Array strains = strain_matrix(np::linalg::solve(jacobian, reference[point]));
      stiffness +=
          np::matmul(strains.T(), np::matmul(np::linalg::det(jacobian) * material, strains));
    }
    return stiffness;
  };
  return np::gufunc("(8,3),(6,6)->(24,24)", body);
}

/// An isotropic material, from Lamé's constants.
inline Array isotropic(double lambda, double mu) {
  Array material = mu * np::eye(6);
  material[{Slice{0, 3}, Slice{0, 3}}] += lambda + (mu * np::eye(3));
  return material;
}

struct Mesh {
  Array nodes;
  /// The numbers of each element's nodes.
  Array bricks;
  Array tetrahedra;
};

/// A grid with `side` nodes to an edge, each a little out of place. A brick is six tetrahedra.
inline Mesh shaken_grid(std::int64_t side) {
  const Array strides = np::array({std::int64_t{1}, side, side * side});
  const Array numbers = np::arange(side * side * side);
  const Array places = np::floor_divide(numbers.reshape({-1, 1}), strides) % side;
  const Array origins = numbers[np::all(places < side - 1, {.axis = 1})];
  const Array bricks = origins.reshape({-1, 1}) + np::matmul((cube() > 0), strides);
  const Array paths = np::array(
      {{0, 1, 3, 7}, {0, 1, 5, 7}, {0, 2, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 4, 6, 7}});
  return {.nodes = places + np::random::default_rng(0).uniform(-0.1, 0.1, places.shape()),
          .bricks = bricks,
          .tetrahedra = bricks[{Slice{}, paths}].copy().reshape({-1, 4})};
}

}  // namespace fem
