#include "ir/builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <corewise/scalar.hpp>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"

namespace corewise::detail::ir {
namespace {

thread_local Builder* innermost_builder = nullptr;

/// A smaller local may end up in registers, which sharing it would prevent.
constexpr std::int64_t largest_unshared = 64;

bool equals(Value value, double constant) {
  const std::optional<std::int64_t> bits = Builder::current().bits_of(value);
  return bits && bits == Builder::current().bits_of(number(value.dtype, constant));
}

/// Small powers as products, which are within 2 ULP and many times faster.
std::optional<Value> simplified_power(Value x, Value exponent) {
  if (equals(exponent, 1)) return x;
  if (equals(exponent, 2)) return x * x;
  if (equals(exponent, 3)) return x * x * x;
  if (equals(exponent, 4)) return (x * x) * (x * x);
  if (kind(x.dtype) == 'f' && equals(exponent, -1)) return number(x.dtype, 1) / x;
  return std::nullopt;
}

/// A division by a power of two as a product, which is the same to the last bit.
std::optional<Value> simplified_quotient(Value x, Value divisor) {
  const double value = known_value(divisor);
  int exponent = 0;
  if (std::abs(std::frexp(value, &exponent)) != 0.5 || std::abs(exponent) > 100)
    return std::nullopt;
  return x * number(x.dtype, 1 / value);
}

/// Drops the terms of a derivative that are known to be zero. Only the sign of a zero can change.
std::optional<Value> without_zero_terms(UfuncId function, std::span<const Value> x) {
  using enum UfuncId;
  const auto is_term = [&](std::size_t i) { return !Builder::current().is_zero_term(x[i]); };
  if (function == negative && !is_term(0)) return x[0];
  if (is_one_of(function, add, subtract) && !is_term(1)) return x[0];
  if (is_one_of(function, add, subtract) && !is_term(0)) return function == add ? x[1] : -x[1];
  if (!is_one_of(function, chain_product, absorbing_product)) return std::nullopt;
  const std::array known{known_value(x[0]), known_value(x[1])};
  if (known[0] == 0 ||
      (known[1] == 0 && (function == absorbing_product || std::isfinite(known[0]))))
    return zero_term(x[0].dtype);
  const auto is_plain = [](double factor) { return std::isfinite(factor) && factor != 0; };
  return std::ranges::any_of(known, is_plain) ? std::optional(x[0] * x[1]) : std::nullopt;
}

/// What the bounds of int64 arguments settle.
std::optional<Value> settled(UfuncId function, std::span<const Value> x) {
  std::array<Bounds, 3> known;
  for (std::size_t i = 0; i < x.size(); ++i) known[i] = Builder::current().bounds_of(x[i]);
  if (const std::optional<bool> outcome = compared(function, known[0], known[1]))
    return number(bool_, *outcome ? 1 : 0);
  const Bounds result = bounds_of(function, std::span(known).first(x.size()));
  if (result.low == result.high) return from_bits(int64, result.low);
  if (is_one_of(function, UfuncId::minimum, UfuncId::maximum)) {
    const std::size_t lower = known[0].low < known[1].high ? 0 : 1;
    if (known[lower].high <= known[1 - lower].low)
      return x[function == UfuncId::minimum ? lower : 1 - lower];
  }
  for (std::size_t i = 0; function == UfuncId::add && i < 2; ++i) {
    if (known[i].low == 0 && known[i].high == 0) return x[1 - i];
  }
  return std::nullopt;
}

/// What constants settle, whatever the other arguments hold: so x * 0 stays, since x may be NaN.
std::optional<Value> simplified(UfuncId function, std::span<const Value> x) {
  const auto bits = [&](std::size_t i) { return Builder::current().bits_of(x[i]); };
  if (function == UfuncId::where && bits(0)) return x[bits(0) != 0 ? 1 : 2];
  if (function == UfuncId::where && x[1].id == x[2].id) return x[1];
  if (x.back().dtype == int64) {
    if (const std::optional<Value> known = settled(function, x)) return known;
  }
  if (is_one_of(x[0].dtype, float32, float64)) {
    if (const std::optional<Value> rest = without_zero_terms(function, x)) return rest;
  }
  if (is_one_of(function, UfuncId::real_part, UfuncId::imaginary_part)) {
    const Value part = Builder::current().part_of(x[0], function == UfuncId::real_part ? 0 : 1);
    if (part.defined()) return part;
  }
  if (function == UfuncId::pow && !is_complex(x[0].dtype)) return simplified_power(x[0], x[1]);
  if (function == UfuncId::divide && is_one_of(x[0].dtype, float32, float64))
    return simplified_quotient(x[0], x[1]);
  if (function == UfuncId::equal && kind(x[0].dtype) != 'f' && bits(0) && bits(1)) {
    return number(bool_, bits(0) == bits(1) ? 1 : 0);
  }
  if (function == UfuncId::less && x[0].dtype == uint8 && bits(0) && bits(1))
    return number(bool_, bits(0) < bits(1) ? 1 : 0);
  const bool is_logic = x[0].dtype == bool_;
  if (function == UfuncId::bitwise_invert && is_logic && bits(0))
    return number(bool_, bits(0) == 0 ? 1 : 0);
  for (std::size_t i = 0; x.size() > 1 && i < 2; ++i) {
    if (!bits(i)) continue;
    const Value other = x[1 - i];
    if (function == UfuncId::multiply && equals(x[i], 1)) return other;
    if (function == UfuncId::fma && equals(x[i], 1)) return x[2] + other;
    if (function == UfuncId::bitwise_and && is_logic) return bits(i) != 0 ? other : x[i];
    if (function == UfuncId::bitwise_or && is_logic) return bits(i) != 0 ? x[i] : other;
  }
  return std::nullopt;
}

}  // namespace

Builder::Builder(Program start)
    : program_(std::move(start)), outer_(std::exchange(innermost_builder, this)) {}

Builder::~Builder() { innermost_builder = outer_; }

Builder& Builder::current() { return *innermost_builder; }

std::optional<std::int64_t> Builder::bits_of(Value value) const { return origins_[value.id].bits; }

Bounds Builder::bounds_of(Index index) const {
  const Bounds constant{index.constant, index.constant};
  if (index.is_constant()) return constant;
  return ir::bounds_of(UfuncId::add, {{origins_[index.id].bounds, constant}});
}

Builder::Origin Builder::origin_of(const Instruction& instruction) const {
  const std::vector<Value>& arguments = instruction.arguments;
  const Bounds immediate{instruction.immediate, instruction.immediate};
  Origin origin;
  origin.function = instruction.function;
  std::copy_n(arguments.begin(), std::min<std::size_t>(arguments.size(), 2),
              origin.arguments.begin());
  origin.is_uniform =
      (instruction.op != Op::read || program_.locals[instruction.local].table) &&
      std::ranges::all_of(arguments, [&](Value x) { return origins_[x.id].is_uniform; });
  if (instruction.op == Op::constant) origin.bits = instruction.immediate;
  if (instruction.op == Op::cast) origin.cast_from = arguments[0];
  if (instruction.is_loop()) {
    const std::int64_t low = bounds_of(instruction.first).low;
    origin.bounds = {low, std::max(low + 1, bounds_of(instruction.second).high) - 1};
  } else if (instruction.op == Op::offset) {
    const Bounds scaled =
        ir::bounds_of(UfuncId::multiply, {{immediate, bounds_of(instruction.second)}});
    origin.bounds = ir::bounds_of(UfuncId::add, {{bounds_of(instruction.first), scaled}});
  } else if (instruction.result.dtype != int64) {
    return origin;
  } else if (instruction.op == Op::constant) {
    origin.bounds = immediate;
  } else if (instruction.op == Op::count) {
    origin.counted = instruction.first;
    origin.bounds = bounds_of(instruction.first);
  } else if (instruction.op == Op::apply) {
    std::array<Bounds, 3> known;
    std::ranges::transform(arguments, known.begin(), [&](Value x) { return bounds_of(x); });
    origin.bounds = ir::bounds_of(instruction.function, std::span(known).first(arguments.size()));
  }
  return origin;
}

std::optional<Index> Builder::index_of(Value value) {
  const Origin origin = origins_[value.id];  // A copy, since this adds instructions.
  if (!origin.is_uniform) return std::nullopt;
  if (origin.bits) return *origin.bits;
  if (origin.counted) return origin.counted;
  const auto argument = [&](std::size_t i) { return index_of(origin.arguments[i]).value_or(0); };
  if (origin.bounds.is_known()) {  // So nothing wraps.
    if (origin.function == UfuncId::add) return argument(0) + argument(1);
    if (origin.function == UfuncId::subtract) return argument(0) - argument(1);
    for (std::size_t i = 0; origin.function == UfuncId::multiply && i < 2; ++i) {
      if (const auto scale = bits_of(origin.arguments[i]))
        return offset(0, *scale, argument(1 - i));
    }
  }
  return as_index(value);
}

Id Builder::acquire(DType dtype, std::int64_t size) {
  std::vector<Local>& locals = program_.locals;
  const auto fitting = std::ranges::find_if(released_, [&](Id other) {
    return locals[other].dtype == dtype && size <= locals[other].size &&
           locals[other].size <= 2 * size;
  });
  auto local = static_cast<Id>(locals.size());
  if (size <= largest_unshared || fitting == released_.end()) {
    locals.push_back({dtype, size});
  } else {
    local = *fitting;
    released_.erase(fitting);
  }
  if (size > largest_unshared) acquired_.push_back(local);
  return local;
}

void Builder::release(Id local) {
  if (program_.is_external(local) || program_.locals[local].table) return;
  // The latest comes first, as it is likeliest to be in the cache.
  if (program_.locals[local].size > largest_unshared) released_.insert(released_.begin(), local);
}

Value Builder::add(Instruction instruction) {
  if (instruction.op != Op::write && instruction.op != Op::leave) {
    instruction.result.id = program_.ids++;
    origins_.push_back(origin_of(instruction));
  }
  return block_->emplace_back(std::move(instruction)).result;
}

Value Builder::compute(Instruction instruction) {
  std::array<Id, 3> ids{none, none, none};
  std::ranges::transform(instruction.arguments, ids.begin(), &Value::id);
  if (row_of(instruction.function).commutes == Commutes::yes && ids[0] > ids[1])
    std::swap(ids[0], ids[1]);
  const auto [entry, is_new] = computed_.try_emplace(
      {instruction.op, instruction.result.dtype, ids[0], ids[1], ids[2], instruction.first,
       instruction.second, instruction.immediate, instruction.function});
  if (is_new) {
    entry->second = add(std::move(instruction));
    history_.push_back(entry);
  }
  return entry->second;
}

void Builder::add_loop(Op op, Index begin, Index end, LoopBody body) {
  const Id counter = add({.op = op, .first = begin, .second = end}).id;
  Block* const outer = std::exchange(block_, &block_->back().body);
  const std::size_t known = history_.size();
  const bool was_spreading = std::exchange(is_spreading_, is_spreading_ || op == Op::spread);
  body(Index(0, counter));
  is_spreading_ = was_spreading;
  for (; history_.size() > known; history_.pop_back()) computed_.erase(history_.back());
  block_ = outer;
}

Id new_local(DType dtype, std::int64_t size) { return Builder::current().acquire(dtype, size); }

Id new_table(DType dtype, std::shared_ptr<const std::vector<std::byte>> bytes) {
  std::vector<Local>& locals = Builder::current().program().locals;
  const std::int64_t size = std::ssize(*bytes) / itemsize(dtype);
  locals.push_back({dtype, size, std::move(bytes)});
  return static_cast<Id>(locals.size() - 1);
}

void settle(Index& at, Value& displacement) {
  if (!displacement.defined()) return;
  if (const std::optional<Index> same = Builder::current().index_of(displacement)) {
    at = at + *same;
    displacement = {};
  }
}

Value read(Id local, Index at, Value displacement) {
  const Local& source = Builder::current().program().locals[local];
  settle(at, displacement);
  Instruction step{.op = Op::read, .result = {.dtype = source.dtype}, .local = local, .first = at};
  if (displacement.defined()) step.arguments = {displacement};
  if (source.table && step.is_fixed()) return from_bits(source.dtype, source.bits_at(at.constant));
  return Builder::current().add(std::move(step));
}

void write(Id local, Index at, Value value, Value displacement) {
  settle(at, displacement);
  Instruction step{.op = Op::write, .arguments = {value}, .local = local, .first = at};
  if (displacement.defined()) step.arguments.push_back(displacement);
  Builder::current().add(std::move(step));
}

void loop(Index begin, Index end, LoopBody body) {
  if (begin.id != end.id || end.constant - begin.constant > 1) {
    Builder::current().add_loop(Op::loop, begin, end, body);
  } else if (end.constant > begin.constant) {
    body(begin);
  }
}

void spread(Index begin, Index end, LoopBody body) {
  Builder& builder = Builder::current();
  builder.can_spread() ? builder.add_loop(Op::spread, begin, end, body) : loop(begin, end, body);
}

void repeat(Index limit, LoopBody body) { Builder::current().add_loop(Op::repeat, 0, limit, body); }

void leave_unless_any(Value condition) {
  if (const Value wanted = Builder::current().wanted; wanted.defined())
    condition = condition & wanted;
  Builder::current().add({.op = Op::leave, .arguments = {condition}});
}

Index offset(Index base, std::int64_t scale, Index index) {
  const std::int64_t constant = base.constant + (scale * index.constant);
  if (index.is_constant() || scale == 0) return {constant, base.id};
  if (base.is_constant() && scale == 1) return {constant, index.id};
  if (base.id == index.id && scale == -1) return constant;
  const Instruction sum{
      .op = Op::offset, .first = {0, base.id}, .second = {0, index.id}, .immediate = scale};
  return {constant, Builder::current().compute(sum).id};
}

Index as_index(Value whole) {
  return {0, Builder::current().compute({.op = Op::index, .arguments = {whole}}).id};
}

Value from_bits(DType dtype, std::int64_t bits) {
  const std::int64_t spare = 64 - (8 * itemsize(dtype));
  // Signed integers are kept extended, so that a cast between integers only has to cut.
  const std::uint64_t top = static_cast<std::uint64_t>(bits) << spare;
  bits = kind(dtype) == 'i' ? static_cast<std::int64_t>(top) >> spare
                            : static_cast<std::int64_t>(top >> spare);
  return Builder::current().compute(
      {.op = Op::constant, .result = {.dtype = dtype}, .immediate = bits});
}

Value zero_term(DType dtype) {
  return Builder::current().compute(
      {.op = Op::constant, .result = {.dtype = dtype}, .function = UfuncId::chain_product});
}

double known_value(Value x) {
  const std::optional<std::int64_t> bits = Builder::current().bits_of(x);
  if (!bits) return std::numeric_limits<double>::quiet_NaN();
  return x.dtype == float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(*bits))
                            : std::bit_cast<double>(*bits);
}

Value number(DType dtype, double value) {
  if (is_integer(dtype)) return from_bits(dtype, static_cast<std::int64_t>(value));
  std::int64_t bits = 0;
  Scalar(value).store(dtype, &bits);
  return from_bits(dtype, bits);
}

Value count(Index index, DType dtype) {
  if (index.is_constant()) return number(dtype, static_cast<double>(index.constant));
  return Builder::current().compute({.op = Op::count, .result = {.dtype = dtype}, .first = index});
}

Value cast(Value value, DType dtype) {
  if (value.dtype == dtype) return value;
  Builder& builder = Builder::current();
  if (const std::optional<std::int64_t> bits = builder.bits_of(value)) {
    if (kind(value.dtype) != 'f' && kind(dtype) != 'f') {
      return from_bits(dtype, dtype == bool_ ? std::int64_t{*bits != 0} : *bits);
    }
    if (value.dtype == bool_) return number(dtype, static_cast<double>(*bits));
    if (value.dtype == float16 && dtype == float32) {
      return number(dtype, std::bit_cast<Half>(static_cast<std::uint16_t>(*bits)));
    }
  }
  // Back ends convert float16 only from floats, and only to float32.
  if (value.dtype == float16 && dtype != float32) return cast(cast(value, float32), dtype);
  if (dtype == float16 && kind(value.dtype) != 'f') return cast(cast(value, float64), dtype);
  const Value source = builder.source_of(value);
  if (source.defined() && source.dtype == bool_ && dtype == bool_) return source;
  return builder.compute({.op = Op::cast, .result = {.dtype = dtype}, .arguments = {value}});
}

Value bitcast(Value value, DType dtype) {
  if (value.dtype == dtype) return value;
  if (const auto bits = Builder::current().bits_of(value)) return from_bits(dtype, *bits);
  return Builder::current().compute(
      {.op = Op::bitcast, .result = {.dtype = dtype}, .arguments = {value}});
}

Value applied(UfuncId function, std::span<const Value> arguments) {
  if (const std::optional<Value> known = simplified(function, arguments)) return *known;
  Builder& builder = Builder::current();
  std::vector<Value> given(arguments.begin(), arguments.end());
  // Of all functions only this one raises an error, which it does for a negative exponent.
  if (function == UfuncId::pow && kind(given[1].dtype) == 'i' && builder.wanted.defined() &&
      builder.bits_of(given[1]).value_or(-1) < 0) {
    given[1] = select(builder.wanted, given[1], like(given[1], 0));
  }
  return builder.compute({.op = Op::apply,
                          .result = {.dtype = result_dtype(function, arguments)},
                          .function = function,
                          .arguments = std::move(given)});
}

}  // namespace corewise::detail::ir
