#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace corewise::detail {

struct RandomStream;

/// Gives the key of the first item in a call of a traced function that draws. Its argument takes
/// that key from the generator, and advances it even under `explain`.
using KeySource = std::function<std::uint64_t(const std::function<std::uint64_t()>&)>;

/// For a scheduler such as Dask, whose workers have copies of a generator, and must not draw alike.
COREWISE_API void with_key_source(const KeySource& source, const std::function<void()>& calls);

}  // namespace corewise::detail

namespace corewise::random {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Number i of a stream is a function of the
/// seed and i alone, so the stream is the same on every back end and any number of threads. It is
/// not NumPy's stream, and not fit for cryptography. One thread at a time may use a generator.
///
/// A traced body that captures one gets fresh draws for each item, round and call, and each call
/// advances the generator by its number of items. One that the body seeds or copies is a constant.
///
/// Without a `size`, a result has the shape that the parameters broadcast to.
class COREWISE_API Generator {
 public:
  Generator(Device device, std::uint64_t seed, std::uint64_t position = 0);
  /// A copy goes on by itself.
  Generator(const Generator& other);
  /// Traced functions that have captured this one go on with the new stream.
  Generator& operator=(const Generator& other);
  ~Generator() = default;

  Device device() const { return device_; }
  std::uint64_t seed() const;
  /// How many numbers it has used. A generator made with this position goes on from here.
  std::uint64_t position() const;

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
  friend COREWISE_API Generator default_rng(Device device, std::optional<std::uint64_t> seed);

  Device device_;
  std::shared_ptr<detail::RandomStream> stream_;  ///< Shared with the traces that draw from it.
};

/// Without a seed, the system supplies one.
COREWISE_API Generator default_rng(Device device, std::optional<std::uint64_t> seed = {});

}  // namespace corewise::random
