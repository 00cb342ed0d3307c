// The matrix product.

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

/// Up to so many terms, a product is spelled out so that a kernel can drop those known to be zero.
constexpr std::int64_t most_spelled_terms = 128;

/// `a @ b`, of which one is a derivative.
Array derived_product(const Site& site, const Array& a, const Array& b, bool is_a_derivative) {
  const std::int64_t terms =
      element_count(site.step.loop_shape) * a.shape(-2) * a.shape(-1) * b.shape(-1);
  const bool is_outer = a.shape(-1) == 1;
  if (site.purpose == Purpose::own_rule || a.shape(-1) == 0 ||
      !(is_outer || (site.has_zeros && terms <= most_spelled_terms)))
    return matmul(a, b);
  const Array rows = is_outer ? a : expand_dims(a, -1);
  const Array columns = is_outer ? b : expand_dims(b, -3);
  const Array all = is_a_derivative ? chained(rows, columns) : chained(columns, rows);
  return is_outer ? all : sum(all, {.axis = -2});
}

Array conjugated_if(bool conjugates, const Array& x) { return conjugates ? conjugated(x) : x; }

Arrays push_product(const Site& site, const Arrays& dx) {
  const bool conjugates = site.computation.variant.conjugate;
  Array dy;
  if (dx[0].defined())
    dy = derived_product(site, conjugated_if(conjugates, dx[0]), site.x[1], true);
  if (dx[1].defined())
    dy = plus(dy, derived_product(site, conjugated_if(conjugates, site.x[0]), dx[1], false));
  return {dy};
}

/// NaN in a row of `a` spoils that row of the product, which may go unused. Then `g` is zero there.
Array without_unused_nans(const Array& a, const Array& g) {
  Dims axes{0, -1};
  for (std::int64_t axis = 0; axis < a.ndim() - 2; ++axis) {
    if (a.shape(axis) == 1) axes.push_back(axis + 1);
  }
  return where(isfinite(a) | any(g != 0, {.axis = axes, .keepdims = true})[0], a, 0);
}

/// Makes the rows of the items along those axes of the loop the rows of one matrix.
Array with_rows_joined(const Array& x, const Dims& axes, const Dims& loop) {
  const std::int64_t before = x.ndim() - 2 - std::ssize(loop);
  Dims whole = x.shape();
  Dims kept = x.shape();
  Dims sources;
  Dims targets;
  for (const std::int64_t axis : axes) {
    whole[before + axis] = loop[axis];
    kept[before + axis] = 1;
    kept[kept.size() - 2] *= loop[axis];
    targets.push_back(x.ndim() - 2 - std::ssize(axes) + std::ssize(sources));
    sources.push_back(before + axis);
  }
  return moveaxis(broadcast_to(x, whole), sources, targets).reshape(kept);
}

/// aᵀ g, or with `transposes` its transpose. It is summed over the items that share `wanted`,
/// within the product, since a matrix for each of them might not fit in memory.
Array summed_product(const Site& site, Array a, Array g, const Array& wanted, bool transposes) {
  const Dims& loop = site.step.loop_shape;
  Dims shared;
  for (std::int64_t axis = 0; axis < std::ssize(loop); ++axis) {
    if (wanted.shape(axis) == 1 && loop[axis] != 1) shared.push_back(axis);
  }
  if (!shared.empty()) {
    a = with_rows_joined(a, shared, loop);
    g = with_rows_joined(g, shared, loop);
  }
  const std::int64_t terms =
      element_count(loop) * site.x[0].shape(-2) * site.x[0].shape(-1) * site.x[1].shape(-1);
  const bool is_spelled =
      site.purpose != Purpose::own_rule && (a.shape(-2) == 1 || terms <= most_spelled_terms);
  if (site.has_zeros && !is_spelled) a = without_unused_nans(a, g);
  return transposes ? derived_product(site, g.mT(), a, true)
                    : derived_product(site, a.mT(), g, false);
}

Arrays pull_product(const Site& site, const Arrays& dy, const Wanted& wanted) {
  const bool conjugates = site.computation.variant.conjugate;
  const Array& a = site.x[0];
  const Array& b = site.x[1];
  Arrays dx(2);
  if (wanted[0]) {
    dx[0] =
        conjugated_if(conjugates, summed_product(site, conjugated(b).mT(), dy[0].mT(), a, true));
  }
  if (wanted[1]) dx[1] = summed_product(site, conjugated_if(!conjugates, a), dy[0], b, false);
  return dx;
}

}  // namespace

const Rule product_rule{.push = push_product, .pull = pull_product};

}  // namespace corewise::detail::transform
