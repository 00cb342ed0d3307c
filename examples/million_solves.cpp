// Solves a million 3×3 systems in one call.

#include <algorithm>
#include <chrono>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace np = corewise;  // COREWISE_BACKEND says where.

int main() try {
  constexpr std::int64_t count = 1'000'000;
  std::vector<double> numbers(count * 12);
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  std::ranges::generate(numbers, [&] { return normal(engine); });
  const np::Device device = np::empty({0}).device();
  const np::Array a = np::native::wrap(numbers.data(), {count, 3, 3}).to_device(device);
  const np::Array b = np::native::wrap(&numbers[count * 9], {count, 3, 1}).to_device(device);

  np::Array x;
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int attempt = 0; attempt < 5; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    x = np::linalg::solve(a, b);  // It waits for a device, to learn whether any failed.
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }

  const auto largest = [](const np::Array& stack) {
    return np::max(np::abs(stack), {.axis = {1, 2}});
  };
  const auto residual =
      np::max(largest(np::matmul(a, x) - b) / (largest(a) * largest(x))).item<double>();
  const std::string name(device.name());
  std::cout << std::setprecision(3) << "Solved " << count << " random 3x3 systems\n"
            << "  back end: " << name << "\n  on: " << np::backends()[name].details
            << "\n  threads: " << np::get_num_threads()
            << "\n  rate: " << count / best.count() / 1e6
            << " million a second (best of 5)\n  largest residual, |Ax - b| / (|A| |x|): "
            << residual << '\n';
  return residual < 1e-14 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
