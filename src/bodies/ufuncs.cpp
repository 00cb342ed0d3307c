// The ufuncs that are too rare to be worth a precompiled loop for each dtype and instruction set.

#include <array>
#include <cmath>
#include <corewise/corewise.hpp>
#include <cstdint>
#include <numbers>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bodies/bodies.hpp"

namespace corewise::detail::bodies {
namespace {

/// As uint64, which also holds that of the most negative integer.
Array magnitude_of(const Array& x) {
  const Array wide = x.astype(uint64);
  return where(x < 0, 0 - wide, wide);
}

Array euclid(const Array& a, const Array& b) {
  constexpr std::int64_t most_steps = 94;  // For neighbouring Fibonacci numbers below 2^64.
  const auto goes_on = [](const std::array<Array, 2>& pair) { return pair[1] != 0; };
  const auto step = [](const std::array<Array, 2>& pair) {
    return std::array{pair[1], pair[0] % pair[1]};
  };
  return while_loop(goes_on, step, std::array{a, b}, most_steps)[0];
}

Arrays greatest_divisor(Span x) {
  return {euclid(magnitude_of(x[0]), magnitude_of(x[1])).astype(x[0].dtype())};
}

Arrays least_multiple(Span x) {
  const Array a = magnitude_of(x[0]);
  const Array b = magnitude_of(x[1]);
  return {(floor_divide(a, euclid(a, b)) * b).astype(x[0].dtype())};
}

/// Adds neighbouring fields of 1, 2 and 4 bits, and then all bytes.
Arrays count_bits(Span x) {
  Array bits = magnitude_of(x[0]);
  bits = bits - ((bits >> 1) & 0x5555555555555555U);
  bits = (bits & 0x3333333333333333U) + ((bits >> 2) & 0x3333333333333333U);
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU;
  return {((bits * 0x0101010101010101U) >> 56).astype(uint8)};
}

Arrays add_binary_logarithms(Span x) {
  const Array a = asarray(x[0], working_dtype(x[0].dtype()));
  const Array b = asarray(x[1], a.dtype());
  const Array rest = log1p(exp2(-abs(a - b))) * std::numbers::log2e;
  return {where(a == b, (a / 2) + (b / 2) + 1, maximum(a, b) + rest)};
}

/// x 2^n. Each half of n gives a normal factor, so that only the last product rounds.
Array times_power_of_two(const Array& x, const Array& n) {
  const Array half = floor(n / 2);
  return x * exp2(half) * exp2(n - half);
}

/// The exponent is a float.
std::pair<Array, Array> split_exponent(const Array& given) {
  const Array x = asarray(given, working_dtype(given.dtype()));
  const Array is_plain = isfinite(x) & (x != 0);
  // A first step toward 1 keeps the power of two below among the normal numbers.
  const Array is_small = abs(x) < 1;
  const Array nearer = where(is_small, x * 0x1p64, x * 0x1p-64);
  const Array guess = floor(log2(where(is_plain, abs(nearer), 0.5))) + 1;
  const Array scaled = nearer * exp2(-guess);
  // The logarithm may be off by one beside a power of two.
  const Array is_high = abs(scaled) >= 1;
  const Array is_low = abs(scaled) < 0.5;
  const Array exponent = where(is_small, guess - 64, guess + 64);
  return {where(is_high, scaled / 2, where(is_low, scaled * 2, scaled)),
          where(is_plain, where(is_high, exponent + 1, where(is_low, exponent - 1, exponent)), 0)};
}

Arrays scale_by_exponent(Span x) {
  const auto [mantissa, exponent] = split_exponent(x[0]);
  const double reach = 2 * (-std::log2(finfo(mantissa.dtype()).smallest_normal) - 2);
  return {
      times_power_of_two(mantissa, clip(exponent + x[1].astype(exponent.dtype()), -reach, reach))};
}

Arrays mantissa_and_exponent(Span x) {
  const auto [mantissa, exponent] = split_exponent(x[0]);
  return {mantissa, exponent};
}

Arrays fraction_and_whole(Span x) {
  const Array whole = trunc(x[0]);
  const Array rest = where(isinf(x[0]), 0, x[0] - whole);
  return {where((rest == 0) & signbit(x[0]), -(0 - rest), rest), whole};
}

Arrays gap_to_neighbour(Span x) {
  const Array outward = where(x[0] < 0, -inf, inf, {.dtype = x[0].dtype()});
  return {nextafter(x[0], outward) - x[0]};
}

Arrays quotient_and_remainder(Span x) { return {floor_divide(x[0], x[1]), remainder(x[0], x[1])}; }

Operation elementwise(std::string_view name, std::string_view summary, std::string_view signature,
                      std::vector<DTypes> loops, TracedBody body,
                      Reduces reduces = Reduces::unset) {
  Operation operation = *define_traced(signature, std::move(body), {.name = std::string(name)});
  operation.summary = summary;
  operation.loops = std::move(loops);
  operation.reduces = reduces;
  return operation;
}

}  // namespace

std::vector<Operation> ufunc_rows() {
  using kinds::floats, kinds::integers;
  const auto of_integers = [](std::string_view name, std::string_view summary, TracedBody body,
                              Reduces reduces) {
    Operation operation = elementwise(name, summary, "(),()->()", loops_for(integers, "TT->T"),
                                      std::move(body), reduces);
    operation.promotion = Promotion::no_bool;
    return operation;
  };
  return {
      of_integers("gcd", "The greatest common divisor.", greatest_divisor, Reduces::from_zero),
      of_integers("lcm", "The least common multiple.", least_multiple, Reduces::from_first),
      elementwise("bitwise_count", "How many bits the magnitude has set.", "()->()",
                  loops_for(integers, "T->B"), count_bits),
      elementwise("logaddexp2", "log2(2**a + 2**b), without needless overflow.", "(),()->()",
                  loops_for(floats, "TT->T"), add_binary_logarithms, Reduces::from_minus_infinity),
      elementwise("ldexp", "The first input times 2 to the power of the second.", "(),()->()",
                  loops_for(floats, "Ti->T"), scale_by_exponent),
      elementwise("frexp", "A mantissa from 0.5 to short of 1, and the exponent of 2.", "()->(),()",
                  loops_for(floats, "T->Tj"), mantissa_and_exponent),
      elementwise("modf", "The fractional and the whole part, each with the sign.", "()->(),()",
                  loops_for(floats, "T->TT"), fraction_and_whole),
      elementwise("spacing", "The step to the next number away from zero.", "()->()",
                  loops_for(floats, "T->T"), gap_to_neighbour),
      elementwise("divmod", "floor_divide and remainder.", "(),()->(),()",
                  loops_for(kinds::reals, "TT->TT"), quotient_and_remainder),
  };
}

}  // namespace corewise::detail::bodies
