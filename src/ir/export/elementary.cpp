#include "ir/export/elementary.hpp"

#include <array>
#include <numbers>
#include <span>
#include <utility>

#include "algorithm/reduction_constants.hpp"
#include "core/dtypes.hpp"
#include "ir/builder.hpp"
#include "ir/simplify.hpp"

namespace corewise::detail::ir {
namespace {

using algorithm::inverse_factorial;

/// A formula's value, and the lanes in which it is accurate.
struct Approximation {
  Value value;
  Value is_valid;
};

bool is_double(Value x) { return x.dtype == float64; }
Value either(Value x, double for_double, double for_float) {
  return like(x, is_double(x) ? for_double : for_float);
}
Value as_bits(Value x) { return bitcast(x, is_double(x) ? uint64 : uint32); }
int fraction_bits(Value x) { return is_double(x) ? 52 : 23; }
Value shifted_left(Value bits, int count) {
  return applied(UfuncId::bitwise_left_shift, {bits, like(bits, count)});
}
Value with_sign_of(Value size, Value x) { return applied(UfuncId::copysign, {size, x}); }

/// Adding this to a small number rounds it, and leaves the whole number in the low bits.
Value rounder_for(Value x) { return either(x, 0x1.8p52, 0x1.8p23); }
Value ln2_high_for(Value x) {
  return either(x, algorithm::ln2_high<double>, algorithm::ln2_high<float>);
}
Value ln2_low_for(Value x) {
  return either(x, algorithm::ln2_low<double>, algorithm::ln2_low<float>);
}

/// The sum of `term(i)` x^i over an even count of i. Even and odd terms go apart, which halves the
/// wait.
Value series(Value x, int for_double, int for_float, double (*term)(int)) {
  const int count = is_double(x) ? for_double : for_float;
  std::array sums{like(x, term(count - 2)), like(x, term(count - 1))};
  for (int i = count - 3; i >= 0; --i) sums[i % 2] = fma(sums[i % 2], x * x, like(x, term(i)));
  return fma(sums[1], x, sums[0]);
}

/// e^x as `scale * (1 + excess)`, for a result in the normal range.
struct ScaledExponential {
  explicit ScaledExponential(Value x) {
    const Value shifted = fma(x, like(x, std::numbers::log2e), rounder_for(x));
    const Value k = shifted - rounder_for(x);
    const Value r = fnma(k, ln2_low_for(x), fnma(k, ln2_high_for(x), x));
    scale =
        bitcast(shifted_left(as_bits(shifted), fraction_bits(x)) + as_bits(like(x, 1)), x.dtype);
    excess = fma(r * r, series(r, 12, 6, [](int i) { return inverse_factorial(i + 2); }), r);
  }

  Value scale;
  Value excess;
};

Approximation exponential_of(Value x) {
  const ScaledExponential e(x);
  const Value vanishes = x < either(x, -746, -104);
  return {select(vanishes, like(x, 0), fma(e.excess, e.scale, e.scale)),
          vanishes | (abs(x) < either(x, 707, 86))};
}

Approximation hyperbolic_tangent_of(Value x) {
  const ScaledExponential e(select(abs(x) > like(x, 20), like(x, 40), abs(x + x)));
  const Value t = fma(e.excess, e.scale, e.scale - like(x, 1));
  return {with_sign_of(t / (t + like(x, 2)), x), abs(x) <= abs(x)};
}

/// With x = 2^e m, m between √½ and √2, and s = (m - 1) / (m + 1), ln m is 2s + 2s³/3 + ...
Approximation logarithm_of(Value x) {
  const Value smallest = either(x, 0x1p-1022, 0x1p-126);
  const Value least = as_bits(like(x, std::numbers::sqrt2 / 2));
  const Value shifted = as_bits(x) + (as_bits(like(x, 1)) - least);  // Carries into e from √2 on.
  const Value biased =
      applied(UfuncId::bitwise_right_shift, {shifted, like(shifted, fraction_bits(x))});
  const Value e =
      (bitcast(biased | as_bits(rounder_for(x)), x.dtype) - rounder_for(x)) - either(x, 1023, 127);
  const Value fraction = shifted & (as_bits(smallest) - like(shifted, 1));
  const Value above_one = bitcast(fraction + least, x.dtype) - like(x, 1);
  const Value s = above_one / (above_one + like(x, 2));
  const Value tail = series(s * s, 10, 4, [](int i) { return 2.0 / ((2 * i) + 3); });
  const Value ln_m = fnma(s, fnma(s * s, tail, above_one), above_one);
  return {fma(e, ln2_high_for(x), fma(e, ln2_low_for(x), ln_m)),
          (smallest <= x) & (x < either(x, 0x1p1023, 0x1p127))};
}

/// The sine of |x| plus so many quarter turns.
Approximation turned_sine(Value x, int turns) {
  // Each part but the last is so short that its product with the count of turns is exact.
  constexpr std::array float_parts{0x1.92p0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68c234p-39};
  const Value shifted = fma(abs(x), like(x, 2 * std::numbers::inv_pi), rounder_for(x));
  Value rest = abs(x);
  for (const double part : is_double(x) ? algorithm::half_pi_parts : float_parts)
    rest = fnma(shifted - rounder_for(x), like(x, part), rest);
  const Value z = -(rest * rest);
  const Value sine =
      fma(rest * z, series(z, 8, 4, [](int i) { return inverse_factorial((2 * i) + 3); }), rest);
  const Value cosine =
      fma(z, series(z, 8, 4, [](int i) { return inverse_factorial((2 * i) + 2); }), like(x, 1));
  const Value quarters = as_bits(shifted) + like(as_bits(x), turns);
  const auto lacks = [&](int bit) { return (quarters & like(quarters, bit)) == like(quarters, 0); };
  const Value size = select(lacks(1), sine, cosine);
  return {select(lacks(2), size, -size), abs(x) < either(x, 1e6, 4096)};
}

Approximation sine_of(Value x) {
  const auto [value, is_valid] = turned_sine(x, 0);
  return {value * with_sign_of(like(x, 1), x), is_valid};
}

/// The smaller side over the larger gives an angle up to π/4, which is measured from the nearer of
/// 0 and π/4.
Approximation angle_of(Value y, Value x) {
  const Value is_steep = abs(x) < abs(y);
  const Value small = select(is_steep, abs(x), abs(y));
  const Value large = select(is_steep, abs(y), abs(x));
  const Value is_wide = small > large * like(x, std::numbers::sqrt2 - 1);
  const Value t = select(is_wide, small - large, small) / select(is_wide, small + large, large);
  const Value z = -(t * t);
  const Value near = fma(t * z, series(z, 20, 10, [](int i) { return 1.0 / ((2 * i) + 3); }), t);
  const auto turns = [&](double share) { return like(x, share * std::numbers::pi); };
  const Value in_octant = select(is_wide, near + turns(0.25), near);
  const Value in_quadrant = select(is_steep, turns(0.5) - in_octant, in_octant);
  return {with_sign_of(select(x < like(x, 0), turns(1) - in_quadrant, in_quadrant), y),
          (large > either(x, 1e-290, 1e-30)) & (abs(x) + abs(y) < either(x, 1e290, 1e30))};
}

Approximation approximation_of(UfuncId function, std::span<const Value> x) {
  switch (function) {
    case UfuncId::exp: return exponential_of(x[0]);
    case UfuncId::log: return logarithm_of(x[0]);
    case UfuncId::sin: return sine_of(x[0]);
    case UfuncId::cos: return turned_sine(x[0], 1);
    case UfuncId::tan: {
      const auto [cosine, is_valid] = turned_sine(x[0], 1);
      return {sine_of(x[0]).value / cosine, is_valid};
    }
    case UfuncId::tanh: return hyperbolic_tangent_of(x[0]);
    case UfuncId::atan: return angle_of(x[0], like(x[0], 1));
    default: return angle_of(x[0], x[1]);
  }
}

bool has_approximation(const Instruction& step) {
  using enum UfuncId;
  return is_one_of(step.result.dtype, float32, float64) &&
         is_one_of(step.function, exp, log, sin, cos, tan, tanh, atan, atan2);
}

/// A loop of at most one round is how a program branches.
Value mended(UfuncId function, std::span<const Value> arguments) {
  const Approximation near = approximation_of(function, arguments);
  const Id result = new_local(near.value.dtype, 1);
  write(result, 0, near.value);
  repeat(1, [&](Index /*round*/) {
    leave_unless_any(!near.is_valid);
    write(result, 0, select(near.is_valid, near.value, applied(function, arguments)));
  });
  return read(result, 0);
}

}  // namespace

Program with_elementary_formulas(Program program) {
  return expanded(std::move(program), has_approximation, mended);
}

}  // namespace corewise::detail::ir
