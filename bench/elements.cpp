// Times the finite elements of examples/jobs/fem.hpp against Eigen, on one thread.
//
// Usage: elements [TEXT]    Runs the rows whose titles have that text.

#include <algorithm>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <ctime>
#include <exception>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "eigen_fem.hpp"
#include "fem.hpp"

namespace np = corewise::native;

namespace {

constexpr double target = 1.5;

struct Row {
  std::string title;
  np::Array numbers;
  std::int64_t order;
  std::function<void(const np::Array& numbers, const np::Array& out)> ours;
  void (*eigen)(const bench::Elements&);
};

double seconds_of(const auto& run) {
  const std::clock_t start = std::clock();
  run();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Both sides start from the nodes and their numbers, and write into memory that they are given.
void measure(const Row& row, const np::Array& nodes, const np::Array& material) {
  const std::int64_t count = row.numbers.shape(0);
  const np::Array numbers = row.numbers.astype(np::int32).copy();
  const np::Array gradients = fem::cube_gradients().copy();
  const np::Array got = np::zeros({count, row.order, row.order});
  const np::Array wanted = got.copy();
  const bench::Elements mesh{.count = count,
                             .nodes = nodes.data<double>(),
                             .numbers = numbers.data<std::int32_t>(),
                             .material = material.data<double>(),
                             .cube_gradients = gradients.data<double>(),
                             .matrices = wanted.data<double>()};
  double ours = std::numeric_limits<double>::infinity();
  double eigen = ours;
  // Two seconds of turns leave the time to compile a kernel in the background.
  for (double spent = 0; spent < 2;) {
    const double our_turn = seconds_of([&] { row.ours(numbers, got); });
    const double eigens_turn = seconds_of([&] { row.eigen(mesh); });
    ours = std::min(ours, our_turn);
    eigen = std::min(eigen, eigens_turn);
    spent += ours + eigen;
  }
  if (!np::allclose(got, wanted, {.rtol = 0, .atol = 1e-10}))
    throw std::runtime_error(row.title + ": the results differ");

  const double scale = 1e9 / static_cast<double>(count);
  std::cout << std::fixed << std::setprecision(1) << "| " << row.title << " | " << ours * scale
            << " | " << eigen * scale << " | **" << std::setprecision(2) << eigen / ours << "×** ("
            << std::setprecision(1) << target << (eigen / ours < target ? "×, missed" : "×")
            << ") |\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view text = argc > 1 ? argv[1] : "";
  np::set_num_threads(1);
  const fem::Mesh mesh = fem::shaken_grid(16);
  const np::Array nodes = mesh.nodes.copy();
  const np::Array material = fem::isotropic(0.5, 0.25);
  const auto on_corners = [&](const auto& stiffness) {
    return [&, stiffness](const np::Array& numbers, const np::Array& out) {
      stiffness(nodes[numbers], material, {.out = out});
    };
  };
  const auto gathering = [&, conduction = fem::conduction()](const np::Array& numbers,
                                                             const np::Array& out) {
    conduction(nodes, numbers, {.out = out});
  };
  const std::vector<Row> rows{
      {"Tetrahedra, 12×12", mesh.tetrahedra, 12, on_corners(fem::tetrahedron_stiffness()),
       bench::eigen_tetrahedron_stiffness},
      {"Bricks, 24×24", mesh.bricks, 24, on_corners(fem::brick_stiffness()),
       bench::eigen_brick_stiffness},
      {"Conduction, 4×4, gathering in the body", mesh.tetrahedra, 4, gathering,
       bench::eigen_conduction}};

  std::cout << "| Finite elements, ns each | Corewise | Eigen | speed-up (target) |\n"
            << "| --- | ---: | ---: | ---: |\n";
  for (const Row& row : rows) {
    if (row.title.find(text) != std::string::npos) measure(row, nodes, material);
  }
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
