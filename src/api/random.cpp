#include <cstdint>
#include <optional>
#include <random>
#include <string_view>
#include <utility>

#include "api/compose.hpp"
#include "operation/engine.hpp"

namespace corewise::random {
namespace {

using detail::as_array;
using detail::builtin;
using detail::execute;
using detail::fail;
using detail::UfuncId;

void check_precision(std::string_view function, DType dtype) {
  if (dtype != float32 && dtype != float64)
    fail<TypeError>(function, "gives float32 or float64, got ", dtype);
}

[[noreturn]] void refuse_in_trace(std::string_view function) {
  fail<TypeError>(function, "a traced body runs once, so every item, round and call would get the ",
                  "same random numbers; draw them outside, and pass them in as an argument");
}

Array real_parameter(std::string_view function, const Input& parameter, Device device) {
  const Array values = as_array(parameter, device);
  if (detail::is_complex(values.dtype())) {
    fail<TypeError>(function, "wants real parameters, got ", values.dtype());
  }
  return values;
}

Dims shape_for(std::string_view function, const Array& a, const Array& b,
               const std::optional<Dims>& size) {
  const Dims own = broadcast_shapes(a.shape(), b.shape());
  if (size && detail::try_broadcast(own, *size) != size) {
    fail<ValueError>(function, "parameters of shape ", own, " do not broadcast to size ", *size);
  }
  return size.value_or(own);
}

/// The leading bits of each `random_fraction`, as an integer, which takes no float64.
Array leading_bits(const Array& counters, std::uint64_t seed, int bits) {
  return execute(builtin(UfuncId::random_up_to), {counters, seed, (std::uint64_t{1} << bits) - 1});
}

/// Box and Muller's -2 log(1 - u) in float32, from the 53 bits of u, so that both tails keep their
/// precision.
Array float32_squared_radius(const Array& bits) {
  const Array u = bits.astype(float32) *= 0x1p-53;
  const Array rest = ((std::uint64_t{1} << 53) - bits).astype(float32) *= 0x1p-53;
  return where(u < 0.5, log1p(-u), log(rest)) *= -2;
}

}  // namespace

Generator default_rng(Device device, std::optional<std::uint64_t> seed) {
  if (seed) return {device, *seed};
  if (detail::current_scope() != 0) refuse_in_trace("default_rng");
  std::random_device entropy;
  return {device, std::uniform_int_distribution<std::uint64_t>()(entropy)};
}

Array Generator::next_counters(std::string_view function, const Dims& size) {
  const std::uint32_t scope = detail::current_scope();
  if (scope != 0 && scope != birthplace_.scope) refuse_in_trace(function);
  detail::check_shape(function, size, uint64);
  const std::int64_t count = detail::element_count(size);
  // Reserved first: a binding lets other threads in while a kernel runs.
  const std::uint64_t first = std::exchange(position_, position_ + count);
  return view_as(backend(device_).arange(count), uint64).reshape(size) += first;
}

Array Generator::random(const Dims& size, DType dtype) {
  check_precision("random", dtype);
  const Array counters = next_counters("random", size);
  if (dtype == float32 && !device_.backend().has_float64)
    return leading_bits(counters, seed_, 24).astype(float32) *= 0x1p-24;
  const Array fractions = execute(builtin(UfuncId::random_fraction), {counters, seed_});
  // Rounding to nearest could give 1.
  return dtype == float64 ? fractions : floor(fractions *= 0x1p24).astype(float32) *= 0x1p-24;
}

Array Generator::uniform(const Input& low, const Input& high, const std::optional<Dims>& size) {
  const Array start = real_parameter("uniform", low, device_).astype(float64);
  const Array width = real_parameter("uniform", high, device_) - start;
  if (!all(isfinite(width)))
    fail<OverflowError>("uniform", "high - low must be finite, got ", to_string(width));
  if (any(width < 0))
    fail<ValueError>("uniform", "high - low must not be negative, got ", to_string(width));
  return (random(shape_for("uniform", start, width, size)) *= width) += start;
}

Array Generator::standard_normal(const Dims& size, DType dtype) {
  check_precision("standard_normal", dtype);
  detail::check_shape("standard_normal", size, float64);
  const std::int64_t count = detail::element_count(size);
  const Dims shape{detail::ceil_div(count, 2), 2};
  const bool in_float32 = dtype == float32 && !device_.backend().has_float64;
  const Array bits = in_float32 ? leading_bits(next_counters("random", shape), seed_, 53) : Array{};
  const Array pairs = in_float32 ? bits.astype(float32) *= 0x1p-53 : random(shape);
  const Array first = pairs[{Slice{}, 0}];
  const Array second = pairs[{Slice{}, 1}];
  const Array radius = in_float32 ? float32_squared_radius(bits[{Slice{}, 0}]) : 1 - first;
  if (!in_float32) log(radius, {.out = radius}) *= -2;
  sqrt(radius, {.out = radius});
  const Array angle = second * (2 * pi);
  multiply(radius, cos(angle), {.out = first});
  multiply(radius, sin(angle, {.out = angle}), {.out = second});
  return asarray(pairs.reshape(-1)[Slice{0, count}].reshape(size), dtype);
}

Array Generator::normal(const Input& loc, const Input& scale, const std::optional<Dims>& size) {
  const Array centre = real_parameter("normal", loc, device_);
  const Array width = real_parameter("normal", scale, device_);
  if (any(width < 0))
    fail<ValueError>("normal", "scale must not be negative, got ", to_string(width));
  return (standard_normal(shape_for("normal", centre, width, size)) *= width) += centre;
}

Array Generator::integers(const Input& low, const Input& high, const std::optional<Dims>& size,
                          DType dtype, bool endpoint) {
  if (detail::is_inexact(dtype)) fail<TypeError>("integers", "gives integers or bool, got ", dtype);
  const auto whole = [&](const Input& bound) {
    const Array values = real_parameter("integers", bound, device_);
    return values.astype(values.dtype() == uint64 ? uint64 : int64);
  };
  const Array first = whole(low);
  const Array end = whole(high);
  const Dims shape = shape_for("integers", first, end, size);
  const std::uint64_t excluded = endpoint ? 0 : 1;
  const IntegerInfo range = dtype == bool_ ? IntegerInfo{1, 1, 0, bool_} : iinfo(dtype);
  if (any((endpoint ? less : less_equal)(end, first) | (first < range.min)) ||
      (dtype != uint64 && any(end > range.max + excluded))) {
    fail<ValueError>("integers", "wants a range of ", dtype, " that is not empty, got ",
                     to_string(first), " to ", to_string(end));
  }
  const Array offset = view_as(first, uint64);
  const Array last = view_as(end, uint64) - offset - excluded;
  const Array draws =
      execute(builtin(UfuncId::random_up_to), {next_counters("integers", shape), seed_, last});
  return asarray(view_as(draws += offset, int64), dtype);
}

Array Generator::permutation(std::int64_t count) {
  if (device_.backend().has_float64) return argsort(random(count));
  return argsort(leading_bits(next_counters("random", count), seed_, 53));
}

}  // namespace corewise::random
