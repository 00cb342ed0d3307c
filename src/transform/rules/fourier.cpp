// The Fourier transform, which is linear. Its adjoint is the transform in the other direction.

#include <algorithm>
#include <cstdint>

#include "operation/families.hpp"
#include "transform/rules/rules.hpp"

namespace corewise::detail::transform {
namespace {

std::int64_t signal_length(const Site& site) {
  return std::max(site.x[0].shape(-1), site.y[0].shape(-1));
}

Array transformed(const Site& site, const Array& x, bool inverse) {
  const bool is_real = site.x[0].dtype() != site.y[0].dtype();
  const Variant variant{.inverse = inverse, .scaling = site.computation.variant.scaling};
  return execute(fourier_of("fft", variant, signal_of(is_real, signal_length(site))), {x});
}

Arrays push_transform(const Site& site, const Arrays& dx) {
  return {transformed(site, dx[0], site.computation.variant.inverse)};
}

Arrays pull_transform(const Site& site, const Arrays& dy, const Wanted& /*wanted*/) {
  const bool inverse = site.computation.variant.inverse;
  if (site.x[0].dtype() == site.y[0].dtype()) return {transformed(site, dy[0], !inverse)};
  // A term of a real signal's spectrum stands for itself and its conjugate, unless they are one.
  const std::int64_t n = signal_length(site);
  const Array k = backend("native").arange((n / 2) + 1);
  const Array copies = where((k == 0) | (2 * k == n), 1, 2).astype(real_dtype(dy[0].dtype()));
  return {inverse ? transformed(site, dy[0], false) * copies
                  : transformed(site, dy[0] / copies, true)};
}

}  // namespace

const Rule fourier_rule{.push = push_transform, .pull = pull_transform};

}  // namespace corewise::detail::transform
