#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <optional>
#include <string_view>

namespace corewise::random {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Number i of a stream is a function of the
/// seed and i alone, so the stream is the same on every back end and any number of threads. It is
/// not NumPy's stream, and not fit for cryptography. One thread at a time may use a generator.
///
/// A traced body can draw only from a generator that it has made itself, from a seed.
///
/// Without a `size`, a result has the shape that the parameters broadcast to.
class COREWISE_API Generator {
 public:
  Generator(Device device, std::uint64_t seed, std::uint64_t position = 0)
      : device_(device), seed_(seed), position_(position) {}

  Device device() const { return device_; }
  std::uint64_t seed() const { return seed_; }
  /// How many numbers it has used. A generator made with this position goes on from here.
  std::uint64_t position() const { return position_; }

  /// Uniform in [0, 1), in float64 or float32.
  Array random(const Dims& size = {}, DType dtype = float64);
  Array uniform(const Input& low = 0.0, const Input& high = 1.0,
                const std::optional<Dims>& size = {});

  /// By the Box-Muller transform, so back ends agree within rounding.
  Array standard_normal(const Dims& size = {}, DType dtype = float64);
  Array normal(const Input& loc = 0.0, const Input& scale = 1.0,
               const std::optional<Dims>& size = {});

  /// Uniform in [low, high), or with `endpoint` in [low, high].
  Array integers(const Input& low, const Input& high, const std::optional<Dims>& size = {},
                 DType dtype = int64, bool endpoint = false);

  /// 0 to `count - 1` in random order.
  Array permutation(std::int64_t count);

 private:
  Array next_counters(std::string_view function, const Dims& size);

  Device device_;
  std::uint64_t seed_;
  std::uint64_t position_;
  detail::Birthplace birthplace_;
};

/// Without a seed, the system supplies one.
COREWISE_API Generator default_rng(Device device, std::optional<std::uint64_t> seed = {});

}  // namespace corewise::random
