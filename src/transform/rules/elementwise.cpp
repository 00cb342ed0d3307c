// The ufuncs. Each partial derivative is its own transpose, but for a conjugate.

#include <cstddef>
#include <numbers>
#include <optional>

#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

Array scaled(const Site& site, const Array& t, const Array& partial) {
  const Array factor = site.is_pulling ? conjugated(partial) : partial;
  // Our rules put NaN where there is no derivative, and zeros must not hide that.
  return site.purpose == Purpose::own_rule ? t * factor : chained(t, factor);
}

Array partial_of_power(const Array& base, const Array& exponent) {
  if (is_traced(exponent) || is_complex(exponent.dtype()))
    return absorbed(exponent, pow(base, exponent - 1));
  const auto n = exponent.item<double>();
  return n == 0 ? zeros_like(exponent) : n == 2 ? 2 * base : n * pow(base, n - 1);
}

/// Where the result is smooth in that input: the factor. Otherwise nothing.
std::optional<Array> partial(const Site& site, std::size_t input) {
  using std::numbers::ln10, std::numbers::ln2, std::numbers::pi;
  using Id = UfuncId;
  const Array& x = site.x[input];
  const Array& other = site.x[site.x.size() - 1 - input];
  const Array& y = site.y[0];
  const bool is_first = input == 0;
  const bool is_real = !is_complex(x.dtype());
  const auto constant = [&](double value) { return backend("native").full({}, value, x.dtype()); };
  switch (site.computation.ufunc) {
    case Id::multiply: return other;
    case Id::divide: return is_first ? 1 / other : -y * (1 / x);
    case Id::remainder: return is_first ? constant(1) : -floor_divide(other, x);
    case Id::fmod: return is_first ? constant(1) : rint((y - other) / x);
    case Id::pow: return is_first ? partial_of_power(x, other) : absorbed(y, log(other));
    case Id::square: return 2 * x;
    case Id::reciprocal: return -(y * y);
    case Id::deg2rad: return constant(pi / 180);
    case Id::rad2deg: return constant(180 / pi);
    case Id::sqrt: return 0.5 / y;
    case Id::cbrt: return 1 / (3 * y * y);
    case Id::exp: return y;
    case Id::exp2: return ln2 * y;
    case Id::expm1: return exp(x);
    case Id::log: return 1 / x;
    case Id::log2: return (1 / ln2) / x;
    case Id::log10: return (1 / ln10) / x;
    case Id::log1p: return 1 / (1 + x);
    case Id::sin: return cos(x);
    case Id::cos: return -sin(x);
    case Id::tan: return 1 + (y * y);
    case Id::asin: return 1 / sqrt((1 - x) * (1 + x));
    case Id::acos: return -1 / sqrt((1 - x) * (1 + x));
    case Id::atan: return 1 / (1 + (x * x));
    case Id::sinh: return cosh(x);
    case Id::cosh: return sinh(x);
    case Id::tanh: return (1 - y) * (1 + y);
    case Id::asinh: return 1 / (is_real ? hypot(x, 1) : sqrt(1 + (x * x)));
    case Id::acosh: return 1 / (sqrt(x - 1) * sqrt(x + 1));
    case Id::atanh: return 1 / ((1 - x) * (1 + x));
    case Id::atan2: {
      const Array length = hypot(site.x[0], site.x[1]);
      return (is_first ? other : -other) / length / length;
    }
    case Id::hypot: return absorbed(x, 1 / y);
    case Id::logaddexp: return 1 / (1 + exp(where(isinf(x) & (x == other), 0, other - x)));
    default: return std::nullopt;
  }
}

/// Equals share it.
Array to_winner(const Array& t, const Array& loses, const Array& ties) {
  return where(loses, 0, where(ties, t * 0.5, t));
}

/// A zero that cancels anything must cancel the derivative of that thing too.
Array through_zeros(const Site& site, std::size_t input, const Array& t) {
  const Array& other = site.x[1 - input];
  const bool is_of_derivative = site.computation.ufunc == UfuncId::chain_product && input == 0;
  const Array factor = site.is_pulling ? conjugated(other) : other;
  return is_of_derivative ? chained(t, factor) : absorbed(t, factor);
}

Arrays push_map(const Site& site, const Arrays& dx) {
  Array dy;
  for (std::size_t i = 0; i < dx.size(); ++i) {
    if (!dx[i].defined()) continue;
    const bool subtracts = site.computation.ufunc == UfuncId::subtract && i == 1;
    dy = subtracts ? minus(dy, dx[i]) : plus(dy, through_ufunc(site, i, dx[i]));
  }
  return {dy};
}

Arrays pull_map(const Site& site, const Arrays& dy, const Wanted& wanted) {
  Arrays dx;
  for (std::size_t i = 0; i < wanted.size(); ++i)
    dx.push_back(wanted[i] ? through_ufunc(site, i, dy[0]) : Array{});
  return dx;
}

}  // namespace

Array through_ufunc(const Site& site, std::size_t input, const Array& t) {
  using Id = UfuncId;
  const Array& x = site.x[input];
  const Array& other = site.x[site.x.size() - 1 - input];
  const bool is_real = !is_complex(x.dtype());
  switch (site.computation.ufunc) {
    case Id::none:
    case Id::positive:
    case Id::add: return t;
    case Id::subtract: return input == 0 ? t : -t;
    case Id::negative: return -t;
    case Id::conj: return conj(t);
    case Id::where: return input == 1 ? where(site.x[0], t, 0) : where(site.x[0], 0, t);
    case Id::maximum: return to_winner(t, x < other, x == other);
    case Id::minimum: return to_winner(t, x > other, x == other);
    case Id::fmax: return to_winner(t, (x < other) | isnan(x), x == other);
    case Id::fmin: return to_winner(t, (x > other) | isnan(x), x == other);
    case Id::heaviside: return input == 1 ? where(other == 0, t, 0) : Array{};
    case Id::nextafter: return input == 0 ? t : Array{};
    case Id::copysign: return input == 0 ? scaled(site, t, sign(x) * sign(site.y[0])) : Array{};
    case Id::abs:
      if (is_real) return scaled(site, t, sign(x));
      return site.is_pulling ? chained(t, sign(x)) : real(chained(t, conj(sign(x))));
    case Id::sign:
      if (is_real) return {};
      return chained(t - (site.y[0] * real(conj(site.y[0]) * t)), 1 / abs(x));
    case Id::chain_product:
    case Id::absorbing_product: return through_zeros(site, input, t);
    case Id::floor_divide:
    case Id::ceil:
    case Id::floor:
    case Id::trunc:
    case Id::rint: return {};
    default: break;
  }
  const std::optional<Array> factor = partial(site, input);
  if (!factor) fail<TypeError>(tracer().name(), site.step.operation->name, " has no derivative");
  return scaled(site, t, *factor);
}

const Rule map_rule{.push = push_map, .pull = pull_map};

}  // namespace corewise::detail::transform
