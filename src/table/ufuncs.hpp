#pragma once

// The table of elementwise functions. Code asks a row for a trait, or compares ids.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace corewise::detail {

// clang-format off
enum class UfuncId : std::uint8_t {
  none,  ///< The identity: what a copy or a plain scatter applies.
  add, subtract, multiply, divide, floor_divide, remainder, fmod, pow, maximum, minimum, fmax,
  fmin, copysign, nextafter, positive, negative, abs, sign, square, reciprocal, conj, ceil, floor,
  trunc, rint, heaviside, deg2rad, rad2deg,
  sqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, sinh,
  cosh, tanh, asinh, acosh, atanh, atan2, hypot, logaddexp,
  equal, not_equal, less, less_equal, greater, greater_equal, isnan, isinf, isfinite, signbit,
  logical_and, logical_or, logical_xor, logical_not, bitwise_and, bitwise_or, bitwise_xor,
  bitwise_invert, bitwise_left_shift, bitwise_right_shift,
  random_fraction, random_up_to, random_pair, random_normal_pair, random_last_bits,
  where, fma, fnma, chain_product, absorbing_product,
  from_parts, real_part, imaginary_part,
};
// clang-format on

/// How input dtypes are adjusted before the first loop that they cast to safely is taken.
enum class Promotion : std::uint8_t {
  unset,
  plain,
  no_bool,     ///< All-bool inputs are refused.
  division,    ///< Integers alone are divided as float64.
  comparison,  ///< A number outside the other operand's range compares by its value.
  logical,     ///< Any input is taken for its truth.
  selection,   ///< The first input is taken for its truth; the others promote together.
  linalg,      ///< Integers count as float64; float16 is refused.
  exact,       ///< There is one loop, made for these inputs.
};

/// How a ufunc reduces. But for `in_order` it is associative and commutative, rounding aside, so
/// elements may combine in any order; the name says what a reduction starts from.
enum class Reduces : std::uint8_t {
  unset,
  in_order,
  from_first,
  from_zero,
  from_one,
  from_all_bits,
  from_false,
  from_true,
  from_minus_infinity,
};

/// Whether the first two inputs may be exchanged.
enum class Commutes : std::uint8_t { unset, no, yes };

/// What it takes to compute one real element.
enum class Cost : std::uint8_t {
  unset,
  single,   ///< An instruction or two.
  several,  ///< A few comparisons and selections.
  divides,  ///< A division or a square root.
  heavy,    ///< Dozens of instructions, or a call into the C library.
};

// Sets of dtypes, as the letters of their kinds.
namespace kinds {
inline constexpr std::string_view anything = "biufc";
inline constexpr std::string_view no_complex = "biuf";
inline constexpr std::string_view numbers = "iufc";
inline constexpr std::string_view reals = "iuf";
inline constexpr std::string_view inexact = "fc";
inline constexpr std::string_view floats = "f";
inline constexpr std::string_view bits = "biu";
inline constexpr std::string_view integers = "iu";
inline constexpr std::string_view bools = "b";
}  // namespace kinds

struct UfuncRow {
  UfuncId id;
  std::string_view name;
  std::string_view kinds = {};    ///< It has a loop for each dtype of these.
  std::string_view pattern = {};  ///< The operands of a loop, as letters for `dtype_for`.
  Promotion promotion = Promotion::unset;
  Reduces reduces = Reduces::unset;
  Commutes commutes = Commutes::unset;
  Cost cost = Cost::unset;
  std::string_view summary = {};  ///< Empty if it is not public.

  constexpr std::size_t inputs() const { return pattern.find('-'); }
};

inline constexpr auto ufunc_rows = [] {
  using enum UfuncId;
  using namespace kinds;  // NOLINT(google-build-using-namespace)
  using Promotion::plain, Promotion::no_bool, Promotion::division, Promotion::comparison,
      Promotion::logical, Promotion::selection;
  using enum Reduces;
  using Cost::single, Cost::several, Cost::divides, Cost::heavy;
  constexpr Commutes commutes = Commutes::yes;
  constexpr Commutes ordered = Commutes::no;
  return std::to_array<UfuncRow>({
      {none, "", anything, "T->T", plain, in_order, ordered, single, ""},

      {add, "add", anything, "TT->T", plain, from_zero, commutes, single,
       "The sum; for bool, either."},
      {subtract, "subtract", numbers, "TT->T", no_bool, in_order, ordered, single,
       "The difference."},
      {multiply, "multiply", anything, "TT->T", plain, from_one, commutes, single,
       "The product; for bool, both."},
      {divide, "divide", inexact, "TT->T", division, in_order, ordered, divides,
       "The quotient; of integers, as float64."},
      {floor_divide, "floor_divide", reals, "TT->T", plain, in_order, ordered, divides,
       "The quotient, rounded down."},
      {remainder, "remainder", reals, "TT->T", plain, in_order, ordered, divides,
       "The remainder, with the sign of the divisor."},
      {fmod, "fmod", reals, "TT->T", plain, in_order, ordered, heavy,
       "The remainder, with the sign of the dividend."},
      {pow, "pow", numbers, "TT->T", plain, in_order, ordered, heavy,
       "The first input to the power of the second."},
      {maximum, "maximum", anything, "TT->T", plain, from_first, ordered, several,
       "The larger; NaN wins."},
      {minimum, "minimum", anything, "TT->T", plain, from_first, ordered, several,
       "The smaller; NaN wins."},
      {fmax, "fmax", anything, "TT->T", plain, from_first, ordered, several,
       "The larger; NaN loses."},
      {fmin, "fmin", anything, "TT->T", plain, from_first, ordered, several,
       "The smaller; NaN loses."},
      {copysign, "copysign", floats, "TT->T", plain, in_order, ordered, single,
       "The first input with the sign of the second."},
      {nextafter, "nextafter", floats, "TT->T", plain, in_order, ordered, heavy,
       "The first input's neighbour toward the second."},
      {positive, "positive", numbers, "T->T", no_bool, in_order, ordered, single,
       "The same value."},
      {negative, "negative", numbers, "T->T", no_bool, in_order, ordered, single,
       "The opposite value."},
      {abs, "abs", anything, "T->R", plain, in_order, ordered, several, "The magnitude."},
      {sign, "sign", numbers, "T->T", no_bool, in_order, ordered, several, "x / |x|, or 0 for 0."},
      {square, "square", numbers, "T->T", plain, in_order, ordered, single, "x * x."},
      {reciprocal, "reciprocal", numbers, "T->T", plain, in_order, ordered, divides,
       "1 / x, in the dtype of x."},
      {conj, "conj", numbers, "T->T", plain, in_order, ordered, single, "The complex conjugate."},
      {ceil, "ceil", no_complex, "T->T", plain, in_order, ordered, single, "Rounds up."},
      {floor, "floor", no_complex, "T->T", plain, in_order, ordered, single, "Rounds down."},
      {trunc, "trunc", no_complex, "T->T", plain, in_order, ordered, single, "Rounds toward zero."},
      {rint, "rint", inexact, "T->T", plain, in_order, ordered, single,
       "Rounds to the nearest whole number, ties to even."},
      {heaviside, "heaviside", floats, "TT->T", plain, in_order, ordered, several,
       "0 below zero, 1 above it, and the second input at zero."},
      {deg2rad, "deg2rad", floats, "T->T", plain, in_order, ordered, single, "Degrees to radians."},
      {rad2deg, "rad2deg", floats, "T->T", plain, in_order, ordered, single, "Radians to degrees."},

      {sqrt, "sqrt", inexact, "T->T", plain, in_order, ordered, divides,
       "The principal square root."},
      {cbrt, "cbrt", floats, "T->T", plain, in_order, ordered, heavy, "The real cube root."},
      {exp, "exp", inexact, "T->T", plain, in_order, ordered, heavy, "e to the power of x."},
      {exp2, "exp2", inexact, "T->T", plain, in_order, ordered, heavy, "2 to the power of x."},
      {expm1, "expm1", inexact, "T->T", plain, in_order, ordered, heavy,
       "exp(x) - 1, accurate near 0."},
      {log, "log", inexact, "T->T", plain, in_order, ordered, heavy, "The natural logarithm."},
      {log2, "log2", inexact, "T->T", plain, in_order, ordered, heavy, "The logarithm to base 2."},
      {log10, "log10", inexact, "T->T", plain, in_order, ordered, heavy,
       "The logarithm to base 10."},
      {log1p, "log1p", inexact, "T->T", plain, in_order, ordered, heavy,
       "log(1 + x), accurate near 0."},
      {sin, "sin", inexact, "T->T", plain, in_order, ordered, heavy,
       "The sine of an angle in radians."},
      {cos, "cos", inexact, "T->T", plain, in_order, ordered, heavy,
       "The cosine of an angle in radians."},
      {tan, "tan", inexact, "T->T", plain, in_order, ordered, heavy,
       "The tangent of an angle in radians."},
      {asin, "asin", inexact, "T->T", plain, in_order, ordered, heavy, "The inverse sine."},
      {acos, "acos", inexact, "T->T", plain, in_order, ordered, heavy, "The inverse cosine."},
      {atan, "atan", inexact, "T->T", plain, in_order, ordered, heavy, "The inverse tangent."},
      {sinh, "sinh", inexact, "T->T", plain, in_order, ordered, heavy, "The hyperbolic sine."},
      {cosh, "cosh", inexact, "T->T", plain, in_order, ordered, heavy, "The hyperbolic cosine."},
      {tanh, "tanh", inexact, "T->T", plain, in_order, ordered, heavy, "The hyperbolic tangent."},
      {asinh, "asinh", inexact, "T->T", plain, in_order, ordered, heavy,
       "The inverse hyperbolic sine."},
      {acosh, "acosh", inexact, "T->T", plain, in_order, ordered, heavy,
       "The inverse hyperbolic cosine."},
      {atanh, "atanh", inexact, "T->T", plain, in_order, ordered, heavy,
       "The inverse hyperbolic tangent."},
      {atan2, "atan2", floats, "TT->T", plain, in_order, ordered, heavy,
       "The angle of the point (x, y), given y and x."},
      {hypot, "hypot", floats, "TT->T", plain, from_zero, ordered, divides,
       "sqrt(a * a + b * b), without needless overflow."},
      {logaddexp, "logaddexp", floats, "TT->T", plain, from_minus_infinity, ordered, heavy,
       "log(exp(a) + exp(b)), without needless overflow."},

      {equal, "equal", anything, "TT->?", comparison, in_order, commutes, single, "a == b."},
      {not_equal, "not_equal", anything, "TT->?", comparison, in_order, commutes, single,
       "a != b."},
      {less, "less", anything, "TT->?", comparison, in_order, ordered, single, "a < b."},
      {less_equal, "less_equal", anything, "TT->?", comparison, in_order, ordered, single,
       "a <= b."},
      {greater, "greater", anything, "TT->?", comparison, in_order, ordered, single, "a > b."},
      {greater_equal, "greater_equal", anything, "TT->?", comparison, in_order, ordered, single,
       "a >= b."},
      {isnan, "isnan", anything, "T->?", plain, in_order, ordered, single,
       "Whether any part is NaN."},
      {isinf, "isinf", anything, "T->?", plain, in_order, ordered, single,
       "Whether any part is infinite."},
      {isfinite, "isfinite", anything, "T->?", plain, in_order, ordered, single,
       "Whether no part is infinite or NaN."},
      {signbit, "signbit", floats, "T->?", plain, in_order, ordered, single,
       "Whether the sign is negative, as that of -0 is."},
      {logical_and, "logical_and", bools, "TT->T", logical, from_true, commutes, single,
       "Whether both are true."},
      {logical_or, "logical_or", bools, "TT->T", logical, from_false, commutes, single,
       "Whether either is true."},
      {logical_xor, "logical_xor", bools, "TT->T", logical, from_false, commutes, single,
       "Whether just one is true."},
      {logical_not, "logical_not", bools, "T->T", logical, in_order, ordered, single,
       "Whether x is false."},
      {bitwise_and, "bitwise_and", bits, "TT->T", plain, from_all_bits, commutes, single,
       "The bits that both have."},
      {bitwise_or, "bitwise_or", bits, "TT->T", plain, from_zero, commutes, single,
       "The bits that either has."},
      {bitwise_xor, "bitwise_xor", bits, "TT->T", plain, from_zero, commutes, single,
       "The bits that just one has."},
      {bitwise_invert, "bitwise_invert", bits, "T->T", plain, in_order, ordered, single,
       "Every bit flipped."},
      {bitwise_left_shift, "bitwise_left_shift", integers, "TT->T", plain, in_order, ordered,
       single, "a << b."},
      {bitwise_right_shift, "bitwise_right_shift", integers, "TT->T", plain, in_order, ordered,
       single, "a >> b, keeping the sign."},

      {random_fraction, "random_fraction", "u", "UU->D", plain, in_order, ordered, heavy, ""},
      {random_up_to, "random_up_to", "u", "UUU->U", plain, in_order, ordered, heavy, ""},
      {random_pair, "random_pair", "u", "UU->Z", plain, in_order, ordered, heavy, ""},
      {random_normal_pair, "random_normal_pair", "u", "UU->Z", plain, in_order, ordered, heavy, ""},
      {random_last_bits, "random_last_bits", "u", "UU->U", plain, in_order, ordered, heavy, ""},

      {where, "where", anything, "?TT->T", selection, in_order, ordered, single, ""},
      {fma, "fma", floats, "TTT->T", plain, in_order, commutes, single, ""},
      {fnma, "fnma", floats, "TTT->T", plain, in_order, commutes, single, ""},
      {chain_product, "chain_product", inexact, "TT->T", plain, in_order, ordered, several, ""},
      {absorbing_product, "absorbing_product", inexact, "TT->T", plain, in_order, commutes, several,
       ""},
      {from_parts, "from_parts", floats, "TT->C", plain, in_order, ordered, single, ""},
      {real_part, "real_part", "c", "T->R", plain, in_order, ordered, single, ""},
      {imaginary_part, "imaginary_part", "c", "T->R", plain, in_order, ordered, single, ""},
  });
}();

constexpr const UfuncRow& row_of(UfuncId id) { return ufunc_rows[static_cast<std::size_t>(id)]; }

template <class Id, class... Ids>
constexpr bool is_one_of(Id id, Ids... candidates) {
  return ((id == candidates) || ...);
}

constexpr bool is_reorderable(UfuncId id) { return row_of(id).reduces != Reduces::in_order; }

}  // namespace corewise::detail
