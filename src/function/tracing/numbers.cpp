#include "function/tracing/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "operation/promotion.hpp"
#include "table/primitives.hpp"

namespace corewise::detail::function {
namespace {

constexpr Range not_negative{.low = 0};

bool is_weak(const Input& input) { return typed(input).weak; }

Array traced_as(const Array& array, Traced kind) {
  ArrayState state = array.state();
  state.traced = kind;
  return make_array(std::move(state));
}

/// As an operator makes it. With a keyword it is a call of the ufunc, which follows NumPy.
bool is_bare(const Options& options) {
  return options.out.empty() && !options.where.defined() && !options.dtype &&
         options.signature.empty();
}

/// A unary ufunc ignores `b`.
Array computed_in(std::optional<DType> dtype, const Operation& ufunc, const Input& a,
                  const Input& b) {
  Options options{.casting = Casting::unsafe};
  options.signature.assign(ufunc.inputs(), dtype);
  options.signature.emplace_back();
  return ufunc.inputs() == 1 ? execute(ufunc, {a}, options) : execute(ufunc, {a, b}, options);
}

Input as_unsigned(const Input& bits) {
  if (bits.array() != nullptr) return bits.array()->astype(uint64);
  return static_cast<std::uint64_t>(bits.scalar().as<std::int64_t>());
}

/// Where an integer's low 64 bits are all of it.
Array is_small(const Input& low_bits, const Input& rounded) {
  return abs(subtract(low_bits, rounded)) < 0x1p62;
}

std::string described(Range range) {
  const auto shown = [](Range::Bound x) {
    if (x != std::trunc(x) || std::abs(x) >= 0x1p64L) return text(static_cast<double>(x));
    return text(x < 0 ? "-" : "", static_cast<std::uint64_t>(std::abs(x)));
  };
  return range.is_point() ? shown(range.low)
                          : text("a number from ", shown(range.low), " to ", shown(range.high));
}

}  // namespace

bool Numbers::Number::is_whole() const { return !is_inexact(typed(value).dtype); }

Array Numbers::enter(const Number& number) {
  const Array& traced = *number.value.array();
  known_.insert_or_assign(traced.state().buffer.get(), number);
  return traced_as(traced, Traced::number);
}

Array Numbers::argument(const Array& traced, std::size_t position, std::optional<Range> range) {
  if (!range) return traced_as(traced, Traced::number);
  return enter({traced, ranges_.add_argument(position, *range, !is_inexact(traced.dtype()))});
}

Array Numbers::fixed(const Array& traced, std::optional<Range> range) {
  if (!range) return traced_as(traced, Traced::number);
  return enter({traced, ranges_.add_fixed(*range, !is_inexact(traced.dtype()))});
}

Numbers::Number Numbers::literal(const Scalar& value) {
  const Ranges::Id range = ranges_.add_fixed(Range::of(value), !is_inexact(value.dtype()));
  if (value.dtype() != uint64) return {value, range};
  return {static_cast<std::int64_t>(value.as<std::uint64_t>()), range, value.as<double>()};
}

std::optional<Numbers::Number> Numbers::find(const Input& input) {
  if (input.array() == nullptr) return literal(input.scalar());
  if (!range_of(input)) return std::nullopt;
  const Number& number = known_.at(input.array()->state().buffer.get());
  const Array own = traced_as(*input.array(), Traced::array);
  if (own.dtype() == uint64) return Number{own.astype(int64), number.range, own.astype(float64)};
  return Number{own, number.range, number.rounded};
}

/// A number of the enclosing function is like an argument: its range holds for this call only.
const Numbers::Number* Numbers::known(const void* buffer) {
  if (const auto found = known_.find(buffer); found != known_.end()) return &found->second;
  const Number* const outside = enclosing_ != nullptr ? enclosing_->known(buffer) : nullptr;
  if (outside == nullptr) return nullptr;
  captured_.push_back(outside->range);
  Number own = *outside;
  own.range = ranges_.add_argument(0, enclosing_->ranges_[outside->range], outside->is_whole());
  return &known_.emplace(buffer, own).first->second;
}

Ranges Numbers::finish() && {
  for (const Ranges::Id number : captured_) {
    if (ranges_.has_guards()) enclosing_->ranges_.lies_within(number, enclosing_->ranges_[number]);
  }
  return std::move(ranges_);
}

std::optional<Range> Numbers::range_of(const Input& input) {
  if (input.array() == nullptr) return Range::of(input.scalar());
  const Number* const number =
      is_weak(input) ? known(input.array()->state().buffer.get()) : nullptr;
  return number != nullptr ? std::optional(ranges_[number->range]) : std::nullopt;
}

void Numbers::rely_on_range(const Input& input) {
  if (const std::optional<Number> number = find(input))
    ranges_.lies_within(number->range, ranges_[number->range]);
}

void Numbers::assuming(const Array& condition, bool holds, const std::function<void()>& side) {
  if (!range_of(condition)) return side();
  ranges_.assume(known_.at(condition.state().buffer.get()).range, holds);
  try {
    side();
  } catch (...) {
    ranges_.drop_assumption();
    throw;
  }
  ranges_.drop_assumption();
}

Ranges::Id Numbers::formula(Arithmetic arithmetic, Ranges::Id a, Ranges::Id b) {
  return ranges_.add_formula(arithmetic, a, b, true);
}

bool Numbers::fits(const Number& number, DType dtype) {
  if (dtype == int64 && number.is_whole() && !number.rounded) return true;
  Range held = Range::of(dtype);
  if (!number.is_whole()) {  // A float loses its fraction.
    held = {std::nextafter(held.low - 1, Range::Bound{0}),
            std::nextafter(held.high + 1, Range::Bound{0})};
  }
  return ranges_.lies_within(number.range, held);
}

Input Numbers::as_float(const Number& number) {
  if (!number.rounded) return number.value;
  constexpr double largest = std::numeric_limits<double>::max();
  if (!ranges_.lies_within(number.range, {-largest, largest}))
    fail<OverflowError>(function_, "an integer is too large to convert to a float");
  return *number.rounded;
}

void Numbers::refuse_large(const Operation& ufunc) const {
  fail<OverflowError>(function_, ufunc.name, " cannot be exact on these traced integers, which ",
                      "go past 64 bits; make one of them a float, or keep them smaller");
}

Array Numbers::operate(const Arguments& call) {
  const Operation& ufunc = call.operation;
  if (ufunc.computation.id != PrimitiveId::map || !is_bare(call.options) ||
      !std::ranges::all_of(call.inputs, is_weak)) {
    return {};
  }
  const std::optional<Arithmetic> known = arithmetic_of(ufunc.computation.ufunc);
  if (!known) return {};
  const Arithmetic arithmetic = *known;
  const std::optional<Number> a = find(call.inputs.front());
  const std::optional<Number> b = call.inputs.size() == 1 ? a : find(call.inputs.back());
  if (!a || !b) {
    if (arithmetic > Arithmetic::absolute) return {};
    return fixed(computed_in({}, ufunc, call.inputs.front(), call.inputs.back()), std::nullopt);
  }
  if (!a->is_whole() || !b->is_whole()) return enter(on_floats(ufunc, arithmetic, *a, *b));

  using enum Arithmetic;
  const bool divides =
      arithmetic == divide || arithmetic == floor_divide || arithmetic == remainder;
  if (divides && !ranges_.lies_within(formula(absolute, b->range, b->range), {.low = 1})) {
    fail<ValueError>(function_, "an integer is divided by zero: the divisor is ",
                     described(ranges_[b->range]));
  }
  const bool gives_fraction =
      arithmetic == divide || (arithmetic == power && !ranges_.lies_within(b->range, not_negative));
  return enter(gives_fraction ? on_floats(ufunc, arithmetic, *a, *b)
                              : on_integers(ufunc, arithmetic, *a, *b));
}

Numbers::Number Numbers::on_floats(const Operation& ufunc, Arithmetic arithmetic, const Number& a,
                                   const Number& b) {
  const DType dtype = result_type({a.value, b.value, 1.0});
  const Array result = computed_in(dtype, ufunc, as_float(a), as_float(b));
  if (is_complex(dtype))
    return {result, ranges_.add_fixed(result.dtype() == bool_ ? Range{0, 1} : Range{}, false)};
  return {result, ranges_.add_formula(arithmetic, a.range, b.range, false)};
}

Numbers::Number Numbers::on_integers(const Operation& ufunc, Arithmetic arithmetic, const Number& a,
                                     const Number& b) {
  using enum Arithmetic;
  if (arithmetic >= equal) {
    if (a.rounded && b.rounded && !fits(a, uint64) && !fits(b, uint64)) refuse_large(ufunc);
    std::array sides{a.value, b.value};
    if (a.rounded && fits(a, uint64)) sides[0] = as_unsigned(a.value);
    if (b.rounded) make_comparable(ufunc, b, sides[1], sides[0]);
    if (a.rounded && !fits(a, uint64)) make_comparable(ufunc, a, sides[0], sides[1]);
    return {computed_in({}, ufunc, sides[0], sides[1]), formula(arithmetic, a.range, b.range)};
  }
  const bool is_logic = arithmetic >= bit_and && arithmetic <= invert;
  if (is_logic && result_type({a.value, b.value}) == bool_) {
    return {computed_in(bool_, ufunc, a.value, b.value),
            arithmetic == invert ? formula(subtract, literal(1).range, a.range)
                                 : formula(arithmetic, a.range, b.range)};
  }
  if ((arithmetic == shift_left || arithmetic == shift_right) &&
      !ranges_.lies_within(b.range, not_negative)) {
    fail<ValueError>(function_, "a shift needs a count of at least 0, got ",
                     described(ranges_[b.range]));
  }
  Number result{low_bits(ufunc, arithmetic, a, b), formula(arithmetic, a.range, b.range)};
  if (!ranges_.lies_within(result.range, Range::of(int64)))
    result.rounded = rounded(ufunc, arithmetic, a, b, result);
  return result;
}

Array Numbers::low_bits(const Operation& ufunc, Arithmetic arithmetic, const Number& a,
                        const Number& b) {
  using enum Arithmetic;
  const auto in_uint64 = [&] {
    return computed_in(uint64, ufunc, as_unsigned(a.value), as_unsigned(b.value)).astype(int64);
  };
  if (b.rounded && (arithmetic == power || arithmetic == shift_left)) refuse_large(ufunc);
  if (arithmetic == power) return in_uint64();  // Which needs no check of the exponent's sign.
  // For the other operators the result's low bits depend only on those of the operands.
  const bool needs_all_bits = arithmetic == floor_divide || arithmetic == remainder ||
                              arithmetic == shift_right || arithmetic == absolute;
  if (!needs_all_bits || !(a.rounded || b.rounded))
    return computed_in(int64, ufunc, a.value, b.value);
  if (!fits(a, uint64) || !fits(b, uint64)) refuse_large(ufunc);
  return in_uint64();
}

Array Numbers::rounded(const Operation& ufunc, Arithmetic arithmetic, const Number& a,
                       const Number& b, const Number& result) {
  using enum Arithmetic;
  if (ranges_.lies_within(result.range, Range::of(uint64)))
    return result.value.array()->astype(uint64).astype(float64);
  if (arithmetic >= bit_and && arithmetic <= bit_xor) refuse_large(ufunc);
  // Only a use as a float checks that these are finite, since the low bits may be all that count.
  const Input x = a.rounded.value_or(a.value);
  const Input y = b.rounded.value_or(b.value);
  if (arithmetic == invert) return computed_in(float64, builtin(UfuncId::subtract), -1, x);
  if (arithmetic == shift_left)
    return computed_in(float64, builtin(UfuncId::multiply), x,
                       computed_in(float64, builtin(UfuncId::pow), 2, y));
  Array close = computed_in(float64, ufunc, x, y);
  if (arithmetic != add && arithmetic != subtract) return close;

  // A difference must keep most of its digits, or be so small that the low bits mend it.
  const auto size = [&](Ranges::Id of) { return formula(absolute, of, of); };
  const Ranges::Id kept = formula(multiply, size(result.range), literal(1024).range);
  if (!ranges_.lies_within(formula(subtract, size(a.range), kept), {.high = 0x1p70L}))
    refuse_large(ufunc);
  return where(is_small(result.value, close), result.value, close);
}

/// For an integer that `other` cannot hold. Both are replaced by arrays that compare as they do.
void Numbers::make_comparable(const Operation& ufunc, const Number& number, Input& own,
                              Input& other) {
  if (!number.rounded) {
    own = number.value;
  } else if (fits(number, uint64)) {
    own = as_unsigned(number.value);
  } else {
    if (typed(other).dtype == uint64) refuse_large(ufunc);
    // Past int64 its sign alone decides.
    const Array is_comparable = is_small(number.value, *number.rounded);
    own = where(is_comparable, number.value, where(greater(*number.rounded, 0), 1, -1));
    other = where(is_comparable, other, 0);
  }
}

std::vector<Input> Numbers::adapted(const Arguments& call) {
  std::vector<Input> inputs(call.inputs.begin(), call.inputs.end());
  const auto is_traced_number = [](const Input& x) { return x.array() != nullptr && is_weak(x); };
  if (std::ranges::none_of(inputs, is_traced_number)) return inputs;
  const Operation& operation = call.operation;
  const DTypes& loop = operation.loops[choose_loop(operation, inputs, call.options)];
  const bool compares = operation.promotion == Promotion::comparison;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_traced_number(inputs[i])) continue;
    const std::optional<Number> number = find(inputs[i]);
    if (!number) {
      const bool gives_way = loop[i] == uint64 || !call.options.out.empty();
      if (is_integer(loop[i]) && (compares || !gives_way)) inputs[i] = as_array(*inputs[i].array());
    } else if (!is_integer(loop[i])) {
      if (number->rounded) inputs[i] = as_float(*number).array()->astype(loop[i]);
    } else if (!fits(*number, loop[i])) {
      if (!compares) {
        fail<OverflowError>(operation.name, described(ranges_[number->range]),
                            " is out of bounds for ", loop[i]);
      }
      Input& other = inputs[1 - i];
      if (is_traced_number(other)) other = as_array(*other.array());
      make_comparable(operation, *number, inputs[i], other);
    }
  }
  return inputs;
}

bool Numbers::fits_a_dtype(const Array& number) {
  const std::optional<Number> found = find(number);
  return !found || !found->rounded || fits(*found, uint64);
}

Array Numbers::as_array(const Array& number) {
  if (!fits_a_dtype(number)) {
    fail<OverflowError>(function_, described(range_of(number).value_or(Range{})),
                        " does not fit in 64 bits, so it cannot be an array; make it a float");
  }
  const Array own = traced_as(number, Traced::array);
  const std::optional<Number> found = find(number);
  return found && found->rounded ? asarray(own, uint64) : own;
}

Array Numbers::limited(const Array& number, DType dtype, bool upward) {
  const std::optional<Number> found = find(number);
  if (!found || fits(*found, dtype)) return number;
  const IntegerInfo held = iinfo(dtype);
  const Scalar limit = upward ? Scalar(held.max) : Scalar(held.min);
  const Range allowed = Range::of(dtype);
  const Range inward = upward ? Range{.low = allowed.low} : Range{.high = allowed.high};
  if (!ranges_.lies_within(found->range, inward)) return number;  // Using it will be refused.
  const Array is_beyond = upward ? number > limit : number < limit;
  return where(as_array(is_beyond), literal(limit).value, found->value).astype(dtype);
}

}  // namespace corewise::detail::function
