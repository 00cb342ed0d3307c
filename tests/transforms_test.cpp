// Fourier transforms and special functions, from C++ and on every instruction set. Their errors
// and edges are in python/test_fft.py and python/test_special.py.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "support.hpp"

namespace test {
namespace {

using np::fft::Norm;

bool near(const Array& got, const Array& wanted, double error) {
  return got.shape() == wanted.shape() && np::allclose(got, wanted, {.rtol = 0, .atol = error});
}

TEST(Fourier, EachMethodGivesTheSumsOfTheDefinition) {
  for (const std::int64_t n : {1, 8, 15, 64, 77, 131, 512, 1024}) {
    const Array k = np::arange(n);
    const Array turns = np::outer(k, k) % n / static_cast<double>(n);
    const Array roots = np::exp(turns * Complex(0, -2 * std::numbers::pi));
    for (const DType dtype : {np::complex64, np::complex128}) {
      SCOPED_TRACE(n);
      const double error = 60 * epsilon(dtype) * std::sqrt(static_cast<double>(n));
      const Array z = random({19, n}, dtype);
      const Array x = np::real(z);
      EXPECT_EQ(np::fft::fft(z).dtype(), dtype);
      EXPECT_TRUE(near(np::fft::fft(z), np::matmul(z, roots), error));
      EXPECT_TRUE(near(np::fft::ifft(z.mT().copy(), {.axis = 0, .norm = Norm::forward}),
                       np::matmul(np::conj(roots), z.mT()), error));
      EXPECT_TRUE(near(np::fft::rfft(x), np::matmul(x, roots[Slice{0, (n / 2) + 1}].mT()), error));
      EXPECT_TRUE(near(np::fft::irfft(np::fft::rfft(x), {.n = n}), x, error));
    }
  }
}

TEST(Fourier, SeveralAxesAndFrequencies) {
  const Array x = random({3, 4, 5});
  EXPECT_TRUE(near(np::fft::rfftn(x, {.s = Dims{6, 2}, .axes = {2, 0}}),
                   np::fft::fft(np::fft::rfft(x, {.n = 2, .axis = 0}), {.n = 6}), 1e-14));
  EXPECT_TRUE(near(np::fft::fftshift(np::fft::fftfreq(4, 0.25)), np::arange(-2, 2), 0));
  EXPECT_TRUE(throws<np::ValueError>("fft", [&] { np::fft::fft(x, {.n = 0}); }));
}

TEST(Special, AgreesWithTheStandardLibrary) {
  for (const double x : {-2.5, -0.3, 0.1, 1.7, 4.2, 25.5}) {
    const Array given = np::full({9}, x);
    const auto expect = [](const Array& got, double wanted) {
      EXPECT_TRUE(np::allclose(got, np::full({}, wanted), {.rtol = 2e-14, .atol = 0})) << wanted;
    };
    expect(np::special::erf(given), std::erf(x));
    expect(np::special::erfc(given), std::erfc(x));
    expect(np::special::gamma(given), std::tgamma(x));
    expect(np::special::gammaln(given), std::log(std::abs(std::tgamma(x))));
    expect(np::special::logsumexp(given * 100), (100 * x) + std::log(9));
    expect(np::special::softmax(given), 1.0 / 9);
  }
}

}  // namespace
}  // namespace test
