// The distributions of a Generator, from uniform and normal numbers and the samplers.

#include <bit>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "api/checks.hpp"
#include "api/compose.hpp"
#include "api/draw_parameters.hpp"
#include "bodies/samplers.hpp"

namespace corewise::random {
namespace {

using detail::fail;
using detail::splice;
using detail::bodies::binomial_variates;
using detail::bodies::hypergeometric_variates;
using detail::bodies::log_gamma_variates;
using detail::bodies::poisson_variates;

/// Checks the parameters of one draw, and finds its shape. Each comes back in `precision`.
class Parameters {
 public:
  Parameters(std::string_view function, Device device, Generator::Size size,
             DType precision = float64)
      : function_(function), device_(device), size_(size), precision_(precision) {}

  Array any(const Input& given) {
    detail::check_real(function_, given);
    Array values = detail::as_array(given, device_, precision_);
    shape_ = broadcast_shapes(shape_, values.shape());
    return values;
  }

  // NaN passes these two, and gives NaN.
  Array positive(const Input& given) {
    return unless(any(given), less_equal, 0, "a parameter must be positive");
  }
  Array not_negative(const Input& given) {
    return unless(any(given), less, 0, "a parameter must not be negative");
  }

  Array within(const Input& given, double low, double high) {
    Array values = any(given);
    if (detail::fails_check(function_, !((values >= low) & (values <= high)),
                            "a parameter is out of range"))
      fail<ValueError>(function_, "wants a parameter from ", low, " to ", high, ", got ",
                       to_string(values));
    return values;
  }

  /// float64 holds these exactly.
  Array count(const Input& given) { return floor(within(given, 0, 0x1p53)); }

  /// `cause` is a literal.
  void require(const Array& holds, std::string_view cause) const {
    if (detail::fails_check(function_, !holds, cause)) fail<ValueError>(function_, cause);
  }

  Dims shape() const { return detail::shape_of_draws(function_, shape_, size_); }

 private:
  Array unless(const Array& values, const BinaryUfunc& is_wrong, double bound,
               std::string_view cause) const {
    if (detail::fails_check(function_, is_wrong(values, bound), cause))
      fail<ValueError>(function_, cause, ", got ", to_string(values));
    return values;
  }

  std::string_view function_;
  Device device_;
  std::optional<Dims> size_;
  DType precision_;
  Dims shape_;
};

constexpr double largest_mean = 9.2e18;  ///< Its counts still fit in int64.
constexpr double below_one = 1 - 0x1p-53;

/// Uniform in (0, 1), and symmetric about one half.
Array open_fractions(Generator& rng, const Dims& shape) {
  return (floor(rng.random(shape) *= 0x1p52) += 0.5) *= 0x1p-52;
}

/// Shares `total` among the categories along the last axis of `sizes`: between their two halves,
/// then between the halves of each, and so on. `first_share` draws what the first of two gets.
Array share_by_halving(
    const Array& total, const Array& sizes,
    const std::function<Array(const Array&, const Array&, const Array&)>& first_share) {
  const auto half = [](const Array& x, std::int64_t which) {
    return x[{ellipsis, Slice{which, {}, 2}}];
  };
  const std::int64_t categories = sizes.shape(-1);
  std::vector<Padding> margins(sizes.ndim());
  margins.back().after =
      static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(categories)) - categories;
  std::vector<Array> levels{pad(sizes, margins)};
  while (levels.back().shape(-1) > 1)
    levels.push_back(half(levels.back(), 0) + half(levels.back(), 1));
  Array counts = total[{ellipsis, newaxis}];
  for (levels.pop_back(); !levels.empty(); levels.pop_back()) {
    const Array first = first_share(counts, half(levels.back(), 0), half(levels.back(), 1));
    counts = stack({first, counts - first}, -1)
                 .reshape(splice(counts.shape(), counts.ndim() - 1, 1, levels.back().shape(-1)));
  }
  return counts[{ellipsis, Slice{0, categories}}].astype(int64);
}

void check_categories(std::string_view function, const Array& x) {
  if (x.ndim() == 0 || x.shape(-1) == 0)
    fail<ValueError>(function, "needs at least one category, got shape ", x.shape());
}

}  // namespace

Array Generator::standard_cauchy(const Dims& size) {
  return tan((open_fractions(*this, size) -= 0.5) *= pi);
}

Array Generator::exponential(const Input& scale, Size size) {
  Parameters given("exponential", device_, size);
  const Array width = given.not_negative(scale);
  return standard_exponential(given.shape()) *= width;
}

Array Generator::rayleigh(const Input& scale, Size size) {
  Parameters given("rayleigh", device_, size);
  const Array width = given.not_negative(scale);
  return sqrt(standard_exponential(given.shape()) *= 2) *= width;
}

Array Generator::pareto(const Input& a, Size size) {
  Parameters given("pareto", device_, size);
  const Array index = given.positive(a);
  return expm1(standard_exponential(given.shape()) /= index);
}

Array Generator::weibull(const Input& a, Size size) {
  Parameters given("weibull", device_, size);
  const Array k = given.not_negative(a);
  return where(k == 0, 0, pow(standard_exponential(given.shape()), 1 / k));
}

Array Generator::power(const Input& a, Size size) {
  Parameters given("power", device_, size);
  const Array k = given.positive(a);
  return pow(random(given.shape()), 1 / k);
}

Array Generator::gumbel(const Input& loc, const Input& scale, Size size) {
  Parameters given("gumbel", device_, size);
  const Array centre = given.any(loc);
  const Array width = given.not_negative(scale);
  return centre - (width * log(-log(open_fractions(*this, given.shape()))));
}

Array Generator::laplace(const Input& loc, const Input& scale, Size size) {
  Parameters given("laplace", device_, size);
  const Array centre = given.any(loc);
  const Array width = given.not_negative(scale);
  const Array u = open_fractions(*this, given.shape());
  return centre + (width * copysign(log(2 * minimum(u, 1 - u)), u - 0.5));
}

Array Generator::logistic(const Input& loc, const Input& scale, Size size) {
  Parameters given("logistic", device_, size);
  const Array centre = given.any(loc);
  const Array width = given.not_negative(scale);
  const Array u = open_fractions(*this, given.shape());
  return centre + (width * log(u / (1 - u)));
}

Array Generator::lognormal(const Input& mean, const Input& sigma, Size size) {
  Parameters given("lognormal", device_, size);
  const Array centre = given.any(mean);
  const Array width = given.not_negative(sigma);
  return exp((standard_normal(given.shape()) *= width) += centre);
}

Array Generator::triangular(const Input& left, const Input& mode, const Input& right, Size size) {
  Parameters given("triangular", device_, size);
  const Array low = given.any(left);
  const Array peak = given.any(mode);
  const Array high = given.any(right);
  given.require((low <= peak) & (peak <= high) & (low < high),
                "wants left <= mode <= right, and left < right");
  const Array span = high - low;
  const Array u = open_fractions(*this, given.shape());
  return where(u * span <= peak - low, low + sqrt(u * (span * (peak - low))),
               high - sqrt((1 - u) * (span * (high - peak))));
}

Array Generator::wald(const Input& mean, const Input& scale, Size size) {
  Parameters given("wald", device_, size);
  const Array mu = given.positive(mean);
  const Array lambda = given.positive(scale);
  return detail::bodies::wald_variates(keys(given.shape()), mu, lambda);
}

Array Generator::vonmises(const Input& mu, const Input& kappa, Size size) {
  Parameters given("vonmises", device_, size);
  const Array centre = given.any(mu);
  const Array concentration = given.not_negative(kappa);
  const Array angle =
      detail::bodies::von_mises_variates(keys(given.shape()), concentration) + centre;
  return angle - (2 * pi * rint(angle / (2 * pi)));
}

Array Generator::standard_gamma(const Input& shape, Size size, DType dtype) {
  detail::check_precision("standard_gamma", dtype);
  Parameters given("standard_gamma", device_, size,
                   detail::lacks_float64_for(device_, dtype) ? float32 : float64);
  const Array k = given.not_negative(shape);
  return asarray(exp(log_gamma_variates(keys(given.shape()), k)), dtype);
}

Array Generator::gamma(const Input& shape, const Input& scale, Size size) {
  Parameters given("gamma", device_, size);
  const Array k = given.not_negative(shape);
  const Array width = given.not_negative(scale);
  return exp(log_gamma_variates(keys(given.shape()), k)) *= width;
}

Array Generator::beta(const Input& a, const Input& b, Size size) {
  Parameters given("beta", device_, size);
  const Array first = given.positive(a);
  const Array second = given.positive(b);
  const Array log_first = log_gamma_variates(keys(given.shape()), first);
  return 1 / (1 + exp(log_gamma_variates(keys(given.shape()), second) - log_first));
}

Array Generator::chisquare(const Input& df, Size size) {
  return gamma(Parameters("chisquare", device_, size).positive(df) / 2, 2.0, size);
}

Array Generator::noncentral_chisquare(const Input& df, const Input& nonc, Size size) {
  Parameters given("noncentral_chisquare", device_, size);
  const Array freedom = given.positive(df);
  const Array shift = given.within(nonc, 0, largest_mean);
  return gamma((freedom / 2) + poisson_variates(keys(given.shape()), shift / 2), 2.0);
}

Array Generator::f(const Input& dfnum, const Input& dfden, Size size) {
  Parameters given("f", device_, size);
  const Array above = given.positive(dfnum);
  const Array below = given.positive(dfden);
  const Array log_above = log_gamma_variates(keys(given.shape()), above / 2);
  return exp(log_above - log_gamma_variates(keys(given.shape()), below / 2)) *= below / above;
}

Array Generator::noncentral_f(const Input& dfnum, const Input& dfden, const Input& nonc,
                              Size size) {
  Parameters given("noncentral_f", device_, size);
  const Array above = given.positive(dfnum);
  const Array below = given.positive(dfden);
  const Array shift = given.not_negative(nonc);
  const Array numerator = noncentral_chisquare(above, shift, given.shape());
  return (numerator / chisquare(below, given.shape())) *= below / above;
}

Array Generator::standard_t(const Input& df, Size size) {
  Parameters given("standard_t", device_, size);
  const Array half = given.positive(df) / 2;
  const Array normal = standard_normal(given.shape());
  return normal * exp((log(half) - log_gamma_variates(keys(given.shape()), half)) / 2);
}

Array Generator::poisson(const Input& lam, Size size) {
  Parameters given("poisson", device_, size);
  const Array mean = given.within(lam, 0, largest_mean);
  return poisson_variates(keys(given.shape()), mean);
}

Array Generator::binomial(const Input& n, const Input& p, Size size) {
  Parameters given("binomial", device_, size);
  const Array trials = given.count(n);
  const Array chance = given.within(p, 0, 1);
  return binomial_variates(keys(given.shape()), trials, chance);
}

Array Generator::negative_binomial(const Input& n, const Input& p, Size size) {
  Parameters given("negative_binomial", device_, size);
  const Array successes = stop_gradient(given.positive(n));
  const Array chance = given.within(p, 0x1p-1074, 1);
  return poisson(gamma(successes, (1 - chance) / chance, given.shape()));
}

Array Generator::geometric(const Input& p, Size size) {
  Parameters given("geometric", device_, size);
  const Array chance = given.within(p, 0x1p-1074, 1);
  const Array failures = floor(standard_exponential(given.shape()) /= -log1p(-chance));
  return minimum(failures, largest_mean).astype(int64) += 1;
}

Array Generator::hypergeometric(const Input& ngood, const Input& nbad, const Input& nsample,
                                Size size) {
  Parameters given("hypergeometric", device_, size);
  const Array good = given.count(ngood);
  const Array bad = given.count(nbad);
  const Array sample = given.count(nsample);
  given.require(sample <= good + bad, "nsample must not exceed ngood + nbad");
  return hypergeometric_variates(keys(given.shape()), good, bad, sample);
}

/// Kemp (1981): a geometric number whose own parameter is drawn.
Array Generator::logseries(const Input& p, Size size) {
  Parameters given("logseries", device_, size);
  const Array rate = log1p(-given.within(p, 0, below_one));
  const Array log_ratio = log1p(-exp(open_fractions(*this, given.shape()) *= rate));
  return floor(standard_exponential(given.shape()) /= -log_ratio).astype(int64) += 1;
}

Array Generator::zipf(const Input& a, Size size) {
  Parameters given("zipf", device_, size);
  const Array exponent = given.within(a, 1 + 0x1p-52, inf);
  return detail::bodies::zipf_variates(keys(given.shape()), exponent);
}

Array Generator::dirichlet(const Array& alpha, const Dims& size) {
  detail::check_vector("dirichlet", alpha);
  const Array shapes = Parameters("dirichlet", device_, {}).not_negative(alpha);
  const Array logs = log_gamma_variates(keys(splice(size, size.size(), 0, alpha.size())), shapes);
  const Array weights = exp(logs - max(logs, {.axis = -1, .keepdims = true, .initial = -inf}));
  return weights / sum(weights, {.axis = -1, .keepdims = true});
}

Array Generator::multinomial(const Input& n, const Array& pvals, Size size) {
  check_categories("multinomial", pvals);
  Parameters given("multinomial", device_, size);
  const Array trials = given.count(n);
  // As in NumPy, the last category has whatever probability the others leave.
  const Array p = Parameters("multinomial", device_, {}).within(pvals, 0, 1).copy();
  const Array rest = given.any(1 - sum(p[{ellipsis, Slice{0, -1}}], {.axis = -1}));
  given.require(rest >= -1e-12, "pvals must not sum to more than 1");
  p[{ellipsis, -1}] = maximum(rest, 0);
  return share_by_halving(broadcast_to(trials, given.shape()), p,
                          [&](const Array& count, const Array& first, const Array& second) {
                            const Array chance = where(first == 0, 0, first / (first + second));
                            return binomial_variates(keys(count.shape()), count, chance);
                          });
}

Array Generator::multivariate_hypergeometric(const Array& colors, const Input& nsample, Size size) {
  constexpr std::string_view function = "multivariate_hypergeometric";
  check_categories(function, colors);
  Parameters given(function, device_, size);
  const Array sample = given.count(nsample);
  const Array balls = Parameters(function, device_, {}).count(colors);
  given.require(sample <= given.any(sum(balls, {.axis = -1})),
                "nsample must not exceed sum(colors)");
  return share_by_halving(broadcast_to(sample, given.shape()), balls,
                          [&](const Array& count, const Array& first, const Array& second) {
                            return hypergeometric_variates(keys(count.shape()), first, second,
                                                           count);
                          });
}

Array Generator::multivariate_normal(const Array& mean, const Array& cov, const Dims& size,
                                     double tolerance) {
  constexpr std::string_view function = "multivariate_normal";
  if (mean.ndim() != 1 || cov.shape() != Dims{mean.size(), mean.size()}) {
    fail<ValueError>(function, "wants a vector and a square matrix of its length, got ",
                     mean.shape(), " and ", cov.shape());
  }
  Parameters given(function, device_, {});
  const Array matrix = given.any(cov);
  const auto [values, vectors] = linalg::eigh(matrix);
  const Array slack = tolerance * maximum(max(abs(values), {.initial = 0}), 1e-300);
  given.require(all(values >= -slack) & all(abs(matrix - matrix.T()) <= slack),
                "cov must be symmetric and positive semidefinite");
  // Cholesky's factor is the same on every back end, and has a derivative, if it exists.
  const Array triangle = linalg::cholesky(matrix, {.errors = Errors::nan});
  const Array factor = where(all(isfinite(triangle)), triangle, vectors * sqrt(maximum(values, 0)));
  return matmul(standard_normal(splice(size, size.size(), 0, mean.size())), factor.T()) +=
         given.any(mean);
}

}  // namespace corewise::random
