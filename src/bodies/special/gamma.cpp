// The gamma function and its relatives. Large arguments take Stirling's series, small ones the
// recurrence Γ(x + 1) = x Γ(x) to a polynomial, and negative ones Γ(x) Γ(-x) = -π / (x sin πx).

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "bodies/special/special.hpp"

namespace corewise::detail::bodies {
namespace {

/// From here on, `stirling_rest` and `digamma_tail` hold.
constexpr double large = 4;

double log_root_two_pi() { return std::log(2 * pi) / 2; }

/// log Γ(x) less Stirling's formula.
Array stirling_rest(const Array& x) {
  const Array inverse = 1 / x;
  return inverse * polynomial(fits::stirling_rest, square(inverse));
}

/// Within ±1/2, exactly.
Array past_whole(const Array& x) { return x - rint(x); }

/// `reflect(x, y)` where x is negative, and otherwise y. It is a branch, since few are.
Array reflected_if_negative(const Array& x, const Array& y, const auto& reflect) {
  return corewise::cond(
      x < 0, reflect, [](const Array& /*x*/, const Array& same) { return same; }, x, y);
}

/// Γ(x) as Γ(2 + offset) times `factor` for x from 3/2, and below that over it.
struct NearTwo {
  /// For x from 0 to `limit`.
  NearTwo(const Array& x, double limit) : is_below(x < 1.5) {
    // The offset of a tie must be on the side where the factors put it.
    offset = where(x < 0.5, x, x - floor(x + 0.5));
    factor = where(x < 0.5, x * (x + 1), where(is_below, x, 1));
    for (int k = 1; k + 1.5 < limit; ++k) factor = where(x < k + 1.5, factor, factor * (x - k));
  }

  Array is_below;
  Array offset;
  Array factor;
};

Array log_gamma(const Array& given) {
  const Array x = abs(given);
  const NearTwo near(x, large);
  const Array logarithm = log(where(x < large, near.factor, x));
  const Array small = (near.offset * polynomial(fits::gammaln_near_two, near.offset)) +
                      where(near.is_below, -logarithm, logarithm);
  const Array stirling =
      ((x - 0.5) * (logarithm - 1)) + (stirling_rest(x) + (log_root_two_pi() - 0.5));
  return reflected_if_negative(
      given, where(x < large, small, stirling), [](const Array& z, const Array& y) {
        const Array sine = abs(sin(past_whole(z) * pi));
        // Near 0 the product of z and the sine would underflow.
        const Array mirrored = where(z > -1e-18, y, log(pi / (-z * sine)) - y);
        return where(z == -inf, z, where(sine == 0, inf, mirrored));
      });
}

Array gamma_function(const Array& given) {
  const bool is_single = given.dtype() == float32;
  // Up to here the recurrence serves, so that the factorials which a float can hold are exact.
  const double limit = is_single ? 14.5 : 23.5;
  const Array x = minimum(abs(given), is_single ? 50 : 200);
  // Γ(x) is first × second, which overflows later than either.
  const auto by_recurrence = [&] {
    const NearTwo near(x, limit);
    const Array base = 1 + (near.offset * polynomial(fits::gamma_near_two, near.offset));
    return std::pair{where(near.is_below, base / near.factor, base * near.factor), ones_like(x)};
  };
  const auto by_stirling = [&] {
    const Array power = pow(x, (x - 0.5) / 2);
    const Array half_decay = exp(x * -0.5);
    return std::pair{power * half_decay * half_decay * (exp(stirling_rest(x)) * std::sqrt(2 * pi)),
                     power};
  };
  const auto [first, second] = corewise::cond(x < limit, by_recurrence, by_stirling);
  const auto reflect = [](const Array& z, const Array& a, const Array& b) {
    const Array sine =
        sin(past_whole(z) * pi) * where(past_whole(rint(z) / 2) == 0, 1, -1, {.dtype = z.dtype()});
    return where(z == rint(z), nan, where(z > -1e-18, -a, pi / sine / (-z * a) / b));
  };
  const auto join = [](const Array& z, const Array& a, const Array& b) {
    return copysign(a * b, z);
  };
  return corewise::cond(given < 0, reflect, join, given, first, second);
}

Array digamma_function(const Array& given) {
  // Its positive root, in two parts of which the first is short.
  constexpr double root_high = 0x1.762d8p0;
  constexpr double root_low = 3.7006601859126265e-07;
  const Array x = where(given < 0, 1 - given, abs(given));
  const Array steps = floor(x) - 1;  // To the interval from 1 to 2.
  const Array inverse = 1 / x;
  Array small = ((x - (steps + root_high)) - root_low) *
                polynomial(fits::digamma_near_root, x - (steps + 1.5));
  small =
      small + where(x < 1, -inverse, where(x < 2, 0, 1 / (x - 1))) + where(x < 3, 0, 1 / (x - 2));
  const Array tail =
      log(x) - (inverse * (0.5 + (inverse * polynomial(fits::digamma_tail, square(inverse)))));
  const Array y = where(given == 0, -1 / given, where(x < large, small, tail));
  return reflected_if_negative(given, y, [](const Array& z, const Array& of_mirror) {
    return where(z == rint(z), nan, of_mirror - (pi / tan(past_whole(z) * pi)));
  });
}

/// The derivative of digamma. Every step is smooth, so its own derivatives are those of the steps.
Array trigamma(const Array& given, const Array& /*y*/) {
  constexpr int shift = 12;
  constexpr std::array bernoulli{7.0 / 6,  -691.0 / 2730, 5.0 / 66, -1.0 / 30,
                                 1.0 / 42, -1.0 / 30,     1.0 / 6};
  const Array x = where(given < 0, 1 - given, given);
  const Array inverse = 1 / (x + shift);
  Array sum = zeros_like(x);
  for (const double number : bernoulli) sum = (sum + number) * square(inverse);
  sum = inverse * (1 + (inverse / 2) + sum);
  for (int k = shift - 1; k >= 0; --k) sum = sum + (1 / square(x + k));
  return where(given < 0, square(pi / sin(past_whole(given) * pi)) - sum, sum);
}

/// Stirling's formula is taken apart where an argument is large, so that its large terms cancel
/// before they are rounded.
Array log_beta_of_sorted(const Array& p, const Array& q) {
  const Array sum = p + q;
  const Array rests = stirling_rest(q) - stirling_rest(sum);
  const Array shortfall = -log1p(p / q);  // log(q / sum)
  const Array of_p = special::gammaln(p);
  const Array both_large = (((p - 0.5) * log(p / sum)) + (q * shortfall) - (log(q) / 2)) +
                           (rests + stirling_rest(p) + log_root_two_pi());
  const Array one_large = of_p + (rests + (p + ((q - 0.5) * shortfall))) - (p * log(sum));
  const Array plain = of_p + (special::gammaln(q) - special::gammaln(sum));
  return where(p >= large, both_large, where((q >= large) & (sum >= large), one_large, plain));
}

/// At a pole of Γ(p) it is finite only if Γ(p + q) has one too and Γ(q) has none.
Array log_beta(const Array& a, const Array& b) {
  const Array p = minimum(a, b);
  const Array q = maximum(a, b);
  const auto is_pole = [](const Array& x) { return (x <= 0) & (x == rint(x)); };
  const Array cancels = is_pole(p) & is_pole(p + q) & (q > 0) & (q == rint(q)) & isfinite(p);
  const Array mirrored = where(cancels, 1 - p - q, p);
  const Array regular = log_beta_of_sorted(minimum(mirrored, q), maximum(mirrored, q));
  const Array at_infinity = where(p == inf, nan, where(p > 0, -q, q));
  return where((is_pole(a) | is_pole(b)) & ~cancels, inf, where(q == inf, at_infinity, regular));
}

Array gamma_slope(const Array& x, const Array& y) { return y * special::digamma(x); }
Array gammaln_slope(const Array& x, const Array& /*y*/) { return special::digamma(x); }

Arrays betaln_slopes(const Array& a, const Array& b) {
  const Array of_sum = special::digamma(a + b);
  return {special::digamma(a) - of_sum, special::digamma(b) - of_sum};
}

}  // namespace

std::vector<Operation> gamma_rows() {
  return {
      special_function("gamma", "The gamma function, which is (x - 1)! for whole numbers.",
                       gamma_function, gamma_slope),
      special_function("gammaln", "The logarithm of the gamma function's magnitude.", log_gamma,
                       gammaln_slope),
      special_function("digamma", "The derivative of gammaln.", digamma_function, trigamma),
      special_function("betaln",
                       "gammaln(a) + gammaln(b) - gammaln(a + b), accurate for large ones.",
                       log_beta, betaln_slopes),
  };
}

}  // namespace corewise::detail::bodies
