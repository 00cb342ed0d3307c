#pragma once

#include <corewise/array.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace corewise::detail {

struct RandomStream;

/// Gives the key of the first item in a call of a traced function that draws. Its argument takes
/// that key from the generator, and advances it even under `explain`.
using KeySource = std::function<std::uint64_t(const std::function<std::uint64_t()>&)>;

/// For a scheduler such as Dask, whose workers have copies of a generator, and must not draw alike.
COREWISE_API void with_key_source(const KeySource& source, const std::function<void()>& calls);

}  // namespace corewise::detail

namespace corewise::random {

struct ChoiceOptions {
  bool replace = true;
  /// The probability of each slice. By default they are equal.
  Array p = {};
  std::int64_t axis = 0;
};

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
  using Size = const detail::OptionalDims&;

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
  Array uniform(const Input& low = 0.0, const Input& high = 1.0, Size size = {});

  /// By the Box-Muller transform, so back ends agree within rounding.
  Array standard_normal(const Dims& size = {}, DType dtype = float64);
  Array normal(const Input& loc = 0.0, const Input& scale = 1.0, Size size = {});

  /// Uniform in [low, high), or with `endpoint` in [low, high].
  Array integers(const Input& low, const Input& high, Size size = {}, DType dtype = int64,
                 bool endpoint = false);

  /// 0 to `count - 1` in random order.
  Array permutation(std::int64_t count);
  /// A copy with each line along `axis`, or else all elements, in a random order of its own.
  Array permuted(const Array& x, std::optional<std::int64_t> axis = {});
#ifndef COREWISE_NO_NAMED_AXIS
  template <class = void>  // As in detail/named_axis.hpp.
  Array permuted(const Array& x, OptionalAxis along) {
    return permuted(x, along.axis);
  }
#endif
  /// Slices of `population`. A number stands for its range.
  Array choice(const Input& population, const Dims& size = {}, const ChoiceOptions& options = {});

  /// Generators with unrelated streams. This one's stream is not advanced, and a later call gives
  /// others again.
  std::vector<Generator> spawn(std::int64_t count);
  std::uint64_t spawned() const;

  // NumPy's distributions, with its parameters. Results are float64 by default, and counts int64.

  Array beta(const Input& a, const Input& b, Size size = {});
  Array chisquare(const Input& df, Size size = {});
  Array exponential(const Input& scale = 1.0, Size size = {});
  Array f(const Input& dfnum, const Input& dfden, Size size = {});
  Array gamma(const Input& shape, const Input& scale = 1.0, Size size = {});
  Array gumbel(const Input& loc = 0.0, const Input& scale = 1.0, Size size = {});
  Array laplace(const Input& loc = 0.0, const Input& scale = 1.0, Size size = {});
  Array logistic(const Input& loc = 0.0, const Input& scale = 1.0, Size size = {});
  Array lognormal(const Input& mean = 0.0, const Input& sigma = 1.0, Size size = {});
  Array noncentral_chisquare(const Input& df, const Input& nonc, Size size = {});
  Array noncentral_f(const Input& dfnum, const Input& dfden, const Input& nonc, Size size = {});
  Array pareto(const Input& a, Size size = {});
  Array power(const Input& a, Size size = {});
  Array rayleigh(const Input& scale = 1.0, Size size = {});
  Array standard_cauchy(const Dims& size = {});
  Array standard_exponential(const Dims& size = {}, DType dtype = float64);
  Array standard_gamma(const Input& shape, Size size = {}, DType dtype = float64);
  Array standard_t(const Input& df, Size size = {});
  Array triangular(const Input& left, const Input& mode, const Input& right, Size size = {});
  Array vonmises(const Input& mu, const Input& kappa, Size size = {});
  Array wald(const Input& mean, const Input& scale, Size size = {});
  Array weibull(const Input& a, Size size = {});

  Array binomial(const Input& n, const Input& p, Size size = {});
  Array geometric(const Input& p, Size size = {});
  Array hypergeometric(const Input& ngood, const Input& nbad, const Input& nsample, Size size = {});
  Array logseries(const Input& p, Size size = {});
  Array negative_binomial(const Input& n, const Input& p, Size size = {});
  Array poisson(const Input& lam = 1.0, Size size = {});
  Array zipf(const Input& a, Size size = {});

  // Each draw is a vector, along one more axis.

  Array dirichlet(const Array& alpha, const Dims& size = {});
  Array multinomial(const Input& n, const Array& pvals, Size size = {});
  Array multivariate_hypergeometric(const Array& colors, const Input& nsample, Size size = {});
  /// `cov` must be symmetric, and positive semidefinite within `tolerance` times its norm.
  Array multivariate_normal(const Array& mean, const Array& cov, const Dims& size = {},
                            double tolerance = 1e-8);

 private:
  friend COREWISE_API Generator default_rng(Device device, std::optional<std::uint64_t> seed);

  /// A new key of Philox for each element of a result, for a method that needs several blocks.
  Array keys(const Dims& shape);

  Device device_;
  std::shared_ptr<detail::RandomStream> stream_;  ///< Shared with the traces that draw from it.
};

/// Without a seed, the system supplies one.
COREWISE_API Generator default_rng(Device device, std::optional<std::uint64_t> seed = {});

}  // namespace corewise::random
