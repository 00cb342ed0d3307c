// Interval arithmetic for Python's operators.

#include "function/tracing/intervals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace corewise::detail::function {
namespace {

using Bound = Range::Bound;

bool holds_zero(Range x) { return x.low <= 0 && 0 <= x.high; }
Bound magnitude_of(Range x) { return std::max(-x.low, x.high); }

/// For a function that is monotonic in each argument.
Range at_corners(Range a, Range b, const auto& f) {
  const std::array<Bound, 4> values{f(a.low, b.low), f(a.low, b.high), f(a.high, b.low),
                                    f(a.high, b.high)};
  if (std::ranges::any_of(values, [](Bound x) { return std::isnan(x); })) return {};
  return {std::ranges::min(values), std::ranges::max(values)};
}

Bound modulo(Bound a, Bound b) {
  const Bound rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Range floored_quotient(Range a, Range b) {
  if (holds_zero(b)) return {};
  return at_corners(a, b, [](Bound x, Bound y) { return std::round((x - modulo(x, y)) / y); });
}

Range remainder_of(Range a, Range b, bool is_whole) {
  if (b.is_point() && floored_quotient(a, b).widened().is_point()) return at_corners(a, b, modulo);
  const Bound gap = is_whole ? 1 : 0;
  return {std::min<Bound>(b.low + gap, 0), std::max<Bound>(b.high - gap, 0)};
}

/// By squaring, which unlike `pow` is sure to be exact while the result is.
Bound whole_power(Bound base, Bound exponent) {
  if (std::isinf(exponent)) return std::pow(base, exponent);
  Bound result = 1;
  while (exponent >= 1) {
    if (std::fmod(exponent, 2) == 1) result *= base;
    exponent = std::floor(exponent / 2);
    base *= base;
  }
  return result;
}

Range power_of(Range base, Range exponent, bool is_whole) {
  const auto raised = [&](Bound x, Bound y) {
    return is_whole ? whole_power(x, y) : std::pow(x, y);
  };
  if (base.low >= 0 || (base.is_point() && exponent.is_point()))
    return at_corners(base, exponent, raised);
  const Bound most = at_corners({0, magnitude_of(base)}, exponent, raised).high;
  return {-most, most};
}

Range bits_of(Arithmetic arithmetic, Range a, Range b) {
  const Bound widest = std::max(magnitude_of(a), magnitude_of(b));
  if (a.is_point() && b.is_point() && widest <= Range::largest_exact) {
    const auto x = static_cast<__int128_t>(a.low);
    const auto y = static_cast<__int128_t>(b.low);
    const auto result = static_cast<Bound>(arithmetic == Arithmetic::bit_and  ? x & y
                                           : arithmetic == Arithmetic::bit_or ? x | y
                                                                              : x ^ y);
    return {result, result};
  }
  if (arithmetic == Arithmetic::bit_and && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
  const Bound next_power = std::exp2(std::logb(std::max<Bound>(widest, 1)) + 1);
  return {a.low >= 0 && b.low >= 0 ? 0 : -next_power, next_power - 1};
}

/// For a comparison that holds in the cases that are true here.
Range truth_of(Range a, Range b, bool if_less, bool if_equal, bool if_greater) {
  const auto can_give = [&](bool answer) {
    return (if_less == answer && !(a.low >= b.high)) ||
           (if_greater == answer && !(a.high <= b.low)) ||
           (if_equal == answer && !(a.low > b.high) && !(b.low > a.high));
  };
  return {can_give(false) ? Bound{0} : 1, can_give(true) ? Bound{1} : 0};
}

Range unrounded_interval(Arithmetic arithmetic, Range a, Range b, bool is_whole) {
  using enum Arithmetic;
  switch (arithmetic) {
    case add: return at_corners(a, b, std::plus{});
    case subtract: return at_corners(a, b, std::minus{});
    case multiply: return at_corners(a, b, std::multiplies{});
    case divide: return holds_zero(b) ? Range{} : at_corners(a, b, std::divides{});
    case floor_divide: return floored_quotient(a, b);
    case remainder: return remainder_of(a, b, is_whole);
    case power: return power_of(a, b, is_whole);
    case negative: return {-a.high, -a.low};
    case positive: return a;
    case absolute: return {std::max<Bound>({a.low, -a.high, 0}), magnitude_of(a)};
    case bit_and:
    case bit_or:
    case bit_xor: return bits_of(arithmetic, a, b);
    case invert: return {-a.high - 1, -a.low - 1};
    case shift_left: return at_corners(a, power_of({2, 2}, b, true), std::multiplies{});
    case shift_right: {
      const Range count{std::min<Bound>(b.low, 65), std::min<Bound>(b.high, 65)};
      return floored_quotient(a, power_of({2, 2}, count, true));
    }
    case equal: return truth_of(a, b, false, true, false);
    case not_equal: return truth_of(a, b, true, false, true);
    case less: return truth_of(a, b, true, false, false);
    case less_equal: return truth_of(a, b, true, true, false);
    case greater: return truth_of(a, b, false, false, true);
    case greater_equal: return truth_of(a, b, false, true, true);
  }
  __builtin_unreachable();
}

}  // namespace

Range interval_of(Arithmetic arithmetic, Range a, Range b, bool is_whole) {
  return unrounded_interval(arithmetic, a, b, is_whole).widened();
}

}  // namespace corewise::detail::function
