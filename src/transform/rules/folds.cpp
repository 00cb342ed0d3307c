// Reductions, running results and sorting.

#include <cstddef>
#include <cstdint>

#include "api/array_call.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

/// The last axes, counted from the end.
Dims core_axes(const Site& site) {
  Dims axes;
  for (auto axis = static_cast<std::int64_t>(site.loop_rank()) - site.x[0].ndim(); axis < 0; ++axis)
    axes.push_back(axis);
  return axes;
}

/// For each element, the product of the others. Dividing by it would fail for a zero.
Array products_of_others(const Array& x, std::size_t loop_rank) {
  const Array rows = x.reshape(splice(x.shape(), loop_rank, x.shape().size() - loop_rank, -1));
  const auto before = [](const Array& row) {
    return cumulative_prod(row[{ellipsis, Slice{0, -1}}], {.axis = -1, .include_initial = true});
  };
  return (before(rows) * flip(before(flip(rows, -1)), -1)).reshape(x.shape());
}

/// `t` times the derivative of the result with respect to each element.
Array weighted(const Site& site, const Array& t) {
  const Array& x = site.x[0];
  const Array y = spread_over_cores(site.y[0], x);
  switch (site.computation.ufunc) {
    case UfuncId::add: return t;
    case UfuncId::multiply: {
      const Array others = products_of_others(x, site.loop_rank());
      return chained(t, site.is_pulling ? conj(others) : others);
    }
    case UfuncId::hypot: return chained(t, absorbed(x, 1 / y));
    case UfuncId::logaddexp: return chained(t, exp(where(isinf(y) & (x == y), 0, x - y)));
    default: {  // An extreme, which equals share.
      const Array wins = (x == y) | (isnan(x) & isnan(y));
      const Array count =
          sum(wins, {.axis = core_axes(site), .dtype = real_dtype(x.dtype()), .keepdims = true});
      return where(wins, t / count, 0);
    }
  }
}

Arrays push_reduction(const Site& site, const Arrays& dx) {
  return {sum(weighted(site, dx[0]), {.axis = core_axes(site)})};
}

Arrays pull_reduction(const Site& site, const Arrays& dy, const Wanted& /*wanted*/) {
  const Array g = with_unit_axes(dy[0], 0, core_axes(site).size());
  return {broadcast_to(weighted(site, g),
                       joined(dy[0].shape(), site.step.places[0].layout.core_shape))};
}

Array from(const Array& x, std::int64_t first) { return x[{ellipsis, Slice{first}}]; }
Array short_of(const Array& x, std::int64_t end) { return x[{ellipsis, Slice{0, end}}]; }

/// y(i) = f(y(i - 1), x(i)) gives dy(i) = a(i) dy(i - 1) + b(i). Each pass doubles how far back the
/// sums reach (Hillis and Steele, 1986), and none divides.
Arrays push_scan(const Site& site, const Arrays& dx) {
  if (site.computation.ufunc == UfuncId::add) return {cumulative_sum(dx[0], {.axis = -1})};
  const std::int64_t n = site.x[0].shape(-1);
  if (n == 1) return dx;
  Site pairs = site;
  pairs.x = {short_of(site.y[0], -1), from(site.x[0], 1)};
  pairs.y = {from(site.y[0], 1)};
  const auto through = [&](std::size_t input, const Array& t) {
    return or_zeros(through_ufunc(pairs, input, t), t.shape(), t.dtype());
  };
  Array a = through(0, traced_full(pairs.y[0].shape(), 1, dx[0].dtype()));
  const Array later = through(1, from(dx[0], 1));
  Array b = concat(
      {broadcast_to(short_of(dx[0], 1), splice(later.shape(), later.ndim() - 1, 1, 1)), later}, -1);
  for (std::int64_t gap = 1; gap < n; gap *= 2) {
    b = concat({short_of(b, gap), from(b, gap) + absorbed(short_of(b, -gap), a)}, -1);
    if (2 * gap < n) a = absorbed(from(a, gap), short_of(a, -gap));
  }
  return {b};
}

Arrays pull_scan(const Site& site, const Arrays& dy, const Wanted& /*wanted*/) {
  if (site.computation.ufunc != UfuncId::add) return {};
  return {flip(cumulative_sum(flip(dy[0], -1), {.axis = -1}), -1)};
}

Arrays push_sort(const Site& site, const Arrays& dx) {
  return {take_along_axis(dx[0], argsort(site.x[0])[newaxis], -1)};
}

}  // namespace

const Rule reduce_rule{.push = push_reduction, .pull = pull_reduction};
const Rule scan_rule{.push = push_scan, .pull = pull_scan};
const Rule sort_rule{.push = push_sort};

}  // namespace corewise::detail::transform
