// Random selections and orders.

#include <cmath>
#include <cstdint>
#include <optional>

#include "api/checks.hpp"
#include "api/compose.hpp"

namespace corewise::random {
namespace {

using detail::fail;
using detail::fails_check;

/// In float64.
Array checked_probabilities(const Array& p, std::int64_t count) {
  if (p.shape() != Dims{count})
    fail<ValueError>("choice", "p needs shape ", Dims{count}, ", got ", p.shape());
  Array wide = p.astype(float64, Casting::same_kind);
  const double slack = std::sqrt(finfo(detail::as_inexact(p.dtype())).eps);
  if (fails_check("choice", !(all(wide >= 0) & (abs(sum(wide) - 1) <= slack)),
                  "p is no set of probabilities")) {
    fail<ValueError>("choice", "p must not be negative and must sum to 1, got ", to_string(p));
  }
  return wide;
}

/// For few of many: draws with repeats, and keeps the first of each.
Array few_distinct(Generator& rng, std::int64_t population, std::int64_t count) {
  Array kept = rng.integers(0, population, count);
  while (true) {
    kept = take(kept, sort(unique(kept, {.return_index = true}).indices));
    if (kept.size() >= count) return kept[Slice{0, count}];
    kept = concat({kept, rng.integers(0, population, 2 * (count - kept.size()))});
  }
}

Array without_replacement(Generator& rng, std::int64_t population, std::int64_t count,
                          const Array& p) {
  if (count > population)
    fail<ValueError>("choice", "cannot take ", count, " of ", population, " without replacement");
  if (!p.defined()) {
    const bool is_few = detail::current_scope() == 0 && population > 1024 && count < population / 8;
    return is_few ? few_distinct(rng, population, count)
                  : rng.permutation(population)[Slice{0, count}];
  }
  if (fails_check("choice", count_nonzero(p) < count, "p has too few entries that are not zero"))
    fail<ValueError>("choice", "p needs ", count, " entries that are not zero");
  // The order in which exponential clocks with these rates ring (Efraimidis and Spirakis, 2006).
  return argsort(-log1p(-rng.random(population)) / p)[Slice{0, count}];
}

}  // namespace

Array Generator::permuted(const Array& x, std::optional<std::int64_t> axis) {
  if (!axis) return permuted(x.reshape(-1), 0).reshape(x.shape());
  return take_along_axis(x, argsort(keys(x.shape()), *axis), *axis);
}

Array Generator::choice(const Input& population, const Dims& size, const ChoiceOptions& options) {
  const Array slices = detail::as_array(population, device_);
  const bool is_range = slices.ndim() == 0;
  if (is_range && !detail::is_integer(slices.dtype()))
    fail<ValueError>("choice", "wants an array or an integer, got ", slices.dtype());
  if (is_range && options.replace && !options.p.defined() && detail::is_traced(slices))
    return integers(0, slices, size);
  const std::int64_t n = is_range ? slices.item<std::int64_t>()
                                  : slices.shape(detail::axis_of("choice", slices, options.axis));
  detail::check_shape("choice", size, int64);
  const std::int64_t count = detail::element_count(size);
  if (n <= 0 && count != 0) fail<ValueError>("choice", "needs something to choose from, got ", n);
  const Array p = options.p.defined() ? checked_probabilities(options.p, n) : Array{};

  Array places;
  if (count == 0) {
    places = backend(device_).empty(size, int64);
  } else if (!options.replace) {
    places = without_replacement(*this, n, count, p).copy().reshape(size);
  } else if (p.defined()) {
    const Array running = cumsum(p);
    places = searchsorted(running / running[-1], random(size), Side::right);
  } else {
    places = integers(0, n, size);
  }
  return is_range ? places : take(slices, places, options.axis);
}

}  // namespace corewise::random
