#include "bodies/samplers.hpp"

#include <array>
#include <cmath>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <numbers>
#include <string>
#include <utility>

#include "api/compose.hpp"
#include "api/float32_draws.hpp"
#include "bodies/bodies.hpp"
#include "transform/custom_rule.hpp"

namespace corewise::detail::bodies {
namespace {

using State = std::array<Array, 3>;
using Pair = std::pair<Array, Array>;

/// The numbers of one key. Counter 0 is for the draws that are made only once.
struct Source {
  Array key;
  DType dtype = float64;

  /// In (0, 1].
  Pair uniforms(const Input& counter) const {
    if (dtype == float32) return halves(float32_complement(bits_at(counter)));
    const auto [u, v] = pair_of(UfuncId::random_pair, counter);
    return {1 - u, 1 - v};
  }
  Pair normals(const Input& counter) const {
    return dtype == float32 ? halves(float32_normals(bits_at(counter)))
                            : pair_of(UfuncId::random_normal_pair, counter);
  }

 private:
  Pair pair_of(UfuncId formula, const Input& counter) const {
    const Array both = execute(builtin(formula), {counter, key});
    return {real(both), imag(both)};
  }
  Array bits_at(const Input& counter) const {
    return pair_bits({as_array(counter, key.device(), uint64), key});
  }
  static Pair halves(const Array& pair) { return {pair[0], pair[1]}; }
};

/// The first candidate that is accepted, or `otherwise` where none is `wanted`. `propose` gives a
/// candidate and the verdict, and may use its counter and the next.
Array first_accepted(const Source& source, const Array& wanted, const Array& otherwise,
                     const std::function<Pair(const Array& counter)>& propose) {
  // Every method accepts a fifth at least, so this many rejections do not happen.
  constexpr std::int64_t most_rounds = 1000;
  const auto is_open = [](const State& state) { return state[1]; };
  const auto step = [&](const State& state) {
    const auto [candidate, is_accepted] = propose(state[2]);
    return std::array{candidate, !is_accepted, state[2] + 2};
  };
  const std::array start{otherwise, wanted, ones_like(source.key)};
  return while_loop(is_open, step, start, most_rounds)[0];
}

/// log(a! / b!) by Stirling's series, 8 further on, and without the cancellation of two logarithms.
Array log_factorial_ratio(const Array& a, const Array& b) {
  const auto rising = [](const Array& x) {
    Array product = x + 1;
    for (int i = 2; i <= 8; ++i) product = product * (x + i);
    return product;
  };
  const auto series = [](const Array& x) {
    const Array r = 1 / x;
    return r * ((1.0 / 12) - (square(r) * ((1.0 / 360) - (square(r) * (1.0 / 1260)))));
  };
  const Array x = a + 9;
  const Array y = b + 9;
  const Array step = a - b;
  const Array log_quotient = where(step > -y / 2, log1p(step / y), log(x / y));
  return ((y - 0.5) * log_quotient) + (step * (log(x) - 1)) + (series(x) - series(y)) -
         log(rising(a) / rising(b));
}

/// A log-concave distribution of whole numbers from 0 to `most`.
struct Counts {
  Array mean;
  Array variance;
  Array most;
  /// The logarithm of a number's probability over that of the likeliest.
  std::function<Array(const Array&)> log_odds;
};

/// By the ratio of uniforms, with the bounds of Stadlober (1990).
Array by_ratio_of_uniforms(const Source& source, const Counts& counts, const Array& wanted,
                           const Array& otherwise) {
  const Array width = (std::sqrt(8 / std::numbers::e) * sqrt(counts.variance + 0.5)) +
                      (3 - std::sqrt(12 / std::numbers::e));
  return first_accepted(source, wanted, otherwise, [&](const Array& counter) {
    const auto [u, v] = source.uniforms(counter);
    const Array k = floor(counts.mean + 0.5 + (width * (v - 0.5) / u));
    return Pair{k, (k >= 0) & (k <= counts.most) & (2 * log(u) <= counts.log_odds(k))};
  });
}

/// A small mean is quicker by inversion, where P(k + 1) / P(k) = (a - b k) / (k + 1).
Array count_variate(const Source& source, const Counts& counts, const Array& chance_of_zero,
                    const Array& a, const Array& b) {
  const Array is_small = counts.mean < 24;
  const auto goes_on = [&](const State& state) {
    const auto& [k, chance, rest] = state;
    // Rounding may leave a rest that the tail never makes up.
    return is_small & (rest > chance) & (k < counts.most) & (chance > 1e-18);
  };
  const auto step = [&](const State& state) {
    const auto& [k, chance, rest] = state;
    return std::array{k + 1, chance * ((a - (b * k)) / (k + 1)), rest - chance};
  };
  const std::array start{zeros_like(a), chance_of_zero, source.uniforms(0).first};
  return by_ratio_of_uniforms(source, counts, !is_small, while_loop(goes_on, step, start, 200)[0]);
}

Arrays poisson(Span x) {
  const Array& mean = x[1];
  const Array mode = floor(mean);
  const Array log_mean = log(mean);
  const auto log_odds = [&](const Array& k) {
    return ((k - mode) * log_mean) - log_factorial_ratio(k, mode);
  };
  const Counts counts{mean, mean, full_like(mean, 0x1p63 - 1024), log_odds};
  return {count_variate({x[0]}, counts, exp(-mean), mean, zeros_like(mean)).astype(int64)};
}

Arrays binomial(Span x) {
  const Array& n = x[1];
  const Array p = minimum(x[2], 1 - x[2]);
  const Array odds = p / (1 - p);
  const Array mode = floor((n + 1) * p);
  const Array log_of_odds = log(odds);
  const auto log_odds = [&](const Array& k) {
    return ((k - mode) * log_of_odds) - log_factorial_ratio(k, mode) -
           log_factorial_ratio(n - k, n - mode);
  };
  const Counts counts{n * p, n * p * (1 - p), n, log_odds};
  const Array k = count_variate({x[0]}, counts, exp(n * log1p(-p)), n * odds, odds);
  return {where(x[2] > 0.5, n - k, k).astype(int64)};
}

Arrays hypergeometric(Span x) {
  // By symmetry, count the rarer kind in the smaller of the sample and the rest.
  const Array total = x[1] + x[2];
  const Array rare = minimum(x[1], x[2]);
  const Array n = minimum(x[3], total - x[3]);
  const Array spare = total - rare - n;
  const Array mode = floor((n + 1) * (rare + 1) / (total + 2));
  const auto log_odds = [&](const Array& k) {
    return -(log_factorial_ratio(k, mode) + log_factorial_ratio(rare - k, rare - mode) +
             log_factorial_ratio(n - k, n - mode) + log_factorial_ratio(spare + k, spare + mode));
  };
  const Array p = rare / total;
  const Counts counts{n * p, n * p * (1 - p) * (total - n) / (total - 1), minimum(n, rare),
                      log_odds};
  const Array k = by_ratio_of_uniforms({x[0]}, counts, counts.most > 0, zeros_like(n));
  const Array good = where(x[1] > x[2], n - k, k);
  return {where(n < x[3], x[1] - good, good).astype(int64)};
}

/// Devroye (1986), page 551, with candidates that int64 can hold.
Arrays zipf(Span x) {
  const Source source{x[0]};
  const Array a = minimum(x[1], 1000) - 1;
  const Array span = -expm1(a * -std::log(0x1p63 - 1024));
  const Array k = first_accepted(source, a > 0, ones_like(a), [&](const Array& counter) {
    const auto [u, v] = source.uniforms(counter);
    const Array candidate = floor(exp(log1p(-(1 - u) * span) / -a));
    const Array bound = v * candidate * -expm1(-a * log1p(1 / candidate));
    return Pair{candidate, (candidate < 0x1p63) & (bound <= -expm1(-a * std::numbers::ln2))};
  });
  return {k.astype(int64)};
}

/// Marsaglia and Tsang (2000). A shape below 1 is raised by 1, and a power of a uniform undoes
/// that.
Arrays log_gamma(Span x) {
  const Array& shape = x[1];
  const Source source{x[0], shape.dtype()};
  const Array d = where(shape < 1, shape + 1, shape) - (1.0 / 3);
  const Array c = 1 / sqrt(9 * d);
  const Array log_cube =
      first_accepted(source, isfinite(d), zeros_like(d), [&](const Array& counter) {
        const Array normal = source.normals(counter).first;
        const Array t = c * normal;
        const Array candidate = 3 * log1p(t);
        const Array bound = (square(normal) / 2) + (d * (candidate - (t * (3 + (t * (3 + t))))));
        return Pair{candidate, log(source.uniforms(counter + 1).first) < bound};
      });
  const Array lowering = where(shape == 0, -inf, log(source.uniforms(0).first) / shape);
  return {log(d) + log_cube + where(shape < 1, lowering, 0)};
}

/// Best and Fisher (1979). At the extremes it is uniform or normal, within rounding.
Arrays von_mises(Span x) {
  const Source source{x[0]};
  const Array& kappa = x[1];
  const Array tau = 1 + sqrt(1 + (4 * square(kappa)));
  const Array rho = (tau - sqrt(2 * tau)) / (2 * kappa);
  const Array s = where(kappa < 1e-5, (1 / kappa) + kappa, (1 + square(rho)) / (2 * rho));
  const auto [turn, side] = source.uniforms(0);
  const Array extreme = where(kappa < 1, pi * turn, abs(source.normals(1).first) / sqrt(kappa));
  const Array is_moderate = (kappa >= 1e-8) & (kappa <= 1e6);
  const Array angle = first_accepted(source, is_moderate, extreme, [&](const Array& counter) {
    const auto [u, v] = source.uniforms(counter);
    const Array z = cos(pi * u);
    const Array w = clip((1 + (s * z)) / (s + z), -1, 1);
    const Array y = kappa * (s - w);
    return Pair{acos(w), log(y / v) + 1 >= y};
  });
  return {where(side <= 0.5, -angle, angle)};
}

/// Michael, Schucany and Haas (1976): one of the two roots that a chi-square number stands for.
Arrays wald(Span x) {
  const Source source{x[0]};
  const Array y = square(source.normals(1).first) * x[1] / (2 * x[2]);
  const Array ratio = 1 + y + sqrt(y * (y + 2));
  return {where(source.uniforms(0).first * (1 + ratio) <= ratio, x[1] / ratio, x[1] * ratio)};
}

/// Differentiating the accepted candidate would miss how the parameters sway its acceptance.
Operation sampler(const std::string& name, const char* signature, TracedBody body) {
  Operation operation = *define_traced(signature, std::move(body), {.name = name});
  const auto refuse = [name](Span, Span, Span) -> Arrays {
    fail<TypeError>(name, "a draw by rejection has no derivative by this parameter; ",
                    "put stop_gradient around it");
  };
  operation.derivative = std::make_shared<const CustomRule>(
      CustomRule{.push = refuse, .arguments = operation.inputs()});
  return operation;
}

}  // namespace

Array log_gamma_variates(const Array& keys, const Array& shape) {
  static const Operation operation = sampler("gamma", "(),()->()", log_gamma);
  return execute(operation, {keys, shape});
}

Array von_mises_variates(const Array& keys, const Array& kappa) {
  static const Operation operation = sampler("vonmises", "(),()->()", von_mises);
  return execute(operation, {keys, kappa});
}

Array wald_variates(const Array& keys, const Array& mean, const Array& scale) {
  static const Operation operation = sampler("wald", "(),(),()->()", wald);
  return execute(operation, {keys, mean, scale});
}

Array poisson_variates(const Array& keys, const Array& mean) {
  static const Operation operation = sampler("poisson", "(),()->()", poisson);
  return execute(operation, {keys, mean});
}

Array binomial_variates(const Array& keys, const Array& trials, const Array& p) {
  static const Operation operation = sampler("binomial", "(),(),()->()", binomial);
  return execute(operation, {keys, trials, p});
}

Array hypergeometric_variates(const Array& keys, const Array& good, const Array& bad,
                              const Array& sample) {
  static const Operation operation = sampler("hypergeometric", "(),(),(),()->()", hypergeometric);
  return execute(operation, {keys, good, bad, sample});
}

Array zipf_variates(const Array& keys, const Array& exponent) {
  static const Operation operation = sampler("zipf", "(),()->()", zipf);
  return execute(operation, {keys, exponent});
}

}  // namespace corewise::detail::bodies
