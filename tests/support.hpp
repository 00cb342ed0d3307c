#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <limits>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace np = corewise::native;

namespace test {

using Complex = std::complex<double>;
using np::Array;
using np::Dims;
using np::DType;
using np::ellipsis;
using np::newaxis;
using np::Slice;

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

inline double epsilon(DType dtype) {
  if (dtype == np::float16) return 0x1p-10;
  return dtype == np::float32 || dtype == np::complex64 ? 0x1p-23 : 0x1p-52;
}

/// Uniform in (-1, 1), and the same for the same arguments.
inline Array random(const Dims& shape, DType dtype = np::float64, std::uint64_t seed = 1) {
  const Array values = np::empty(shape, np::complex128);
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::generate_n(values.data<Complex>(), values.size(),
                  [&] { return Complex{uniform(engine), uniform(engine)}; });
  return values.astype(dtype);
}

inline Array adjoint(const Array& a) { return np::conj(a.mT()); }

inline Array positive_definite(std::int64_t count, std::int64_t n, DType dtype,
                               std::uint64_t seed = 1) {
  const Array a = random({count, n, n}, dtype, seed);
  return np::matmul(a, adjoint(a)) + np::eye(n, dtype);
}

/// The same dtype, shape and bits.
inline testing::AssertionResult identical(const Array& got, const Array& wanted) {
  const auto bytes = [](const Array& x) {
    const std::vector<Complex> values = x.to_vector<Complex>();
    const auto* first = reinterpret_cast<const char*>(values.data());
    return std::string(first, first + (values.size() * sizeof(Complex)));
  };
  if (got.dtype() == wanted.dtype() && got.shape() == wanted.shape() &&
      bytes(got) == bytes(wanted)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got\n"
                                     << np::repr(got) << "\nwanted\n"
                                     << np::repr(wanted);
}

/// That `call` throws `Exception` with `part` in its message.
template <class Exception>
testing::AssertionResult throws(const std::string& part, const std::function<void()>& call) {
  try {
    call();
  } catch (const Exception& error) {
    if (std::string(error.what()).find(part) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

class ThreadCount {
 public:
  explicit ThreadCount(int count) { np::set_num_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { np::set_num_threads(before_); }

 private:
  int before_ = np::get_num_threads();
};

class TemporaryFolder {
 public:
  TemporaryFolder() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  std::string path(const std::string& name = "") const { return path_ + '/' + name; }

  std::string write(const std::string& name, const std::string& content) const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(path(name), std::ios::binary).rdbuf();
    return content.str();
  }

 private:
  std::string path_ = testing::TempDir() + "corewise-XXXXXX";
};

}  // namespace test

#define EXPECT_IDENTICAL(...) EXPECT_TRUE(test::identical(__VA_ARGS__))
#define EXPECT_ERROR(Exception, part, ...) \
  EXPECT_TRUE(test::throws<np::Exception>(part, [&] { __VA_ARGS__; }))
