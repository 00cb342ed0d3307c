// Times one call of a compiled Kalman step on a few tracks against a loop of Eigen, on one thread.

#include <algorithm>
#include <chrono>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <ratio>
#include <stdexcept>
#include <utility>
#include <vector>

#include "eigen_kalman.hpp"

namespace np = corewise::native;
using np::Array;

namespace {

std::pair<Array, Array> kalman_step(const Array& state, const Array& covariance, const Array& z,
                                    const Array& f, const Array& q, const Array& h,
                                    const Array& r) {
  const Array x = np::matmul(f, state);
  const Array p = np::matmul(np::matmul(f, covariance), f.T()) + q;
  const Array seen = np::matmul(h, p);
  const Array gain = np::linalg::solve(np::matmul(seen, h.T()) + r, seen).T();
  return {x + np::matmul(gain, z - np::matmul(h, x)), p - np::matmul(gain, seen)};
}

double nanoseconds_of(const auto& call) {
  constexpr int repeats = 100;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) call();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         repeats;
}

}  // namespace

int main() try {
  np::set_num_threads(1);
  auto rng = np::random::default_rng(1);
  const Array f = np::eye(6) + 0.1 * np::eye(6, 6, 3);
  const Array q = 0.01 * np::eye(6);
  const Array h = np::eye(3, 6);
  const Array r = 0.5 * np::eye(3);
  const auto general = np::gufunc("(n),(n,n),(m),(n,n),(n,n),(m,n),(m,m)->(n),(n,n)", kalman_step);
  const auto compiled =
      np::compile(general, np::zeros({1, 6}), np::zeros({1, 6, 6}), np::zeros({1, 3}), f, q, h, r);

  std::cout << "| Tracks | Compiled, ns a call | Not compiled | Eigen | speed-up (target) |\n"
            << "| ---: | ---: | ---: | ---: | ---: |\n"
            << std::fixed;
  const std::vector<std::pair<std::int64_t, double>> targets{
      {1, 0.4}, {2, 0}, {3, 0}, {4, 0}, {6, 0}, {8, 1}, {16, 0}, {64, 2}, {1024, 0}};
  for (const auto& [count, target] : targets) {
    const Array x = rng.standard_normal({count, 6});
    const Array root = rng.standard_normal({count, 6, 6});
    const Array p = np::matmul(root, root.mT()) + np::eye(6);
    const Array z = rng.standard_normal({count, 3});
    const np::Options ours{.out = {x.copy(), p.copy()}};
    const np::Options wanted{.out = {x.copy(), p.copy()}};
    const auto data = [](const Array& a) { return a.data<double>(); };
    const bench::Tracks tracks{count,
                               data(x),
                               data(p),
                               data(z),
                               data(f),
                               data(q),
                               data(h),
                               data(r),
                               data(wanted.out[0]),
                               data(wanted.out[1])};
    std::vector best(3, 1e9);
    for (int round = 0; round < (count == 1 ? 3000 : 3000 / count + 10); ++round) {
      best[1] = std::min(best[1], nanoseconds_of([&] { general(x, p, z, f, q, h, r, wanted); }));
      best[0] = std::min(best[0], nanoseconds_of([&] { compiled(x, p, z, f, q, h, r, ours); }));
      best[2] = std::min(best[2], nanoseconds_of([&] { bench::eigen_kalman_step(tracks); }));
    }
    if (!np::allclose(ours.out[0], wanted.out[0]) || !np::allclose(ours.out[1], wanted.out[1]))
      throw std::runtime_error("the results differ");
    const double ratio = best[2] / best[0];
    std::cout << std::setprecision(0) << "| " << count << " | " << best[0] << " | " << best[1]
              << " | " << best[2] << " | **" << std::setprecision(2) << ratio << "×**";
    if (target != 0)
      std::cout << std::setprecision(1) << " (" << target << (ratio < target ? "×, missed)" : "×)");
    std::cout << " |\n";
  }
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
