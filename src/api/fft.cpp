// The functions of `fft`: each cuts or pads its input, and calls one gufunc for each axis.

#include <algorithm>
#include <corewise/fft.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "api/compose.hpp"
#include "operation/families.hpp"

namespace corewise {
namespace detail {
namespace {

/// Of one transform in one direction.
struct Direction {
  bool inverse;
  bool is_real;
};

Scaling scaling_for(fft::Norm norm, bool inverse) {
  if (norm == fft::Norm::ortho) return Scaling::root;
  return (norm == fft::Norm::backward) == inverse ? Scaling::length : Scaling::none;
}

Array with_length(const Array& x, std::int64_t axis, std::int64_t length) {
  if (length == x.shape(axis)) return x;
  if (length < x.shape(axis)) return along(x, axis, Slice{0, length});
  std::vector<Padding> padding(x.ndim());
  padding[axis].after = length - x.shape(axis);
  return pad(x, padding);
}

/// The length of the signal.
std::int64_t length_of(std::string_view name, Direction direction, const Array& x,
                       std::int64_t axis, std::optional<std::int64_t> given) {
  const bool is_half = direction.is_real && direction.inverse;
  const std::int64_t n = given.value_or(is_half ? 2 * (x.shape(axis) - 1) : x.shape(axis));
  if (n < 1) fail<ValueError>(name, "wants a length of at least 1, got ", n);
  check_shape(name, splice(x.shape(), axis, 1, n), complex128);
  return n;
}

Array transform_axis(std::string_view name, Direction direction, const Array& x,
                     const fft::OneAxis& form, Options options) {
  check_no_axes(name, options);
  const std::int64_t axis = axis_of(name, x, form.axis);
  const std::int64_t n = length_of(name, direction, x, axis, form.n);
  const bool is_half = direction.is_real && direction.inverse;
  const Operation& operation = fourier_of(
      name, {.inverse = direction.inverse, .scaling = scaling_for(form.norm, direction.inverse)},
      signal_of(direction.is_real, n));
  if (axis + 1 != x.ndim()) options.axes = {axis - x.ndim(), axis - x.ndim()};
  return execute(operation, {with_length(x, axis, is_half ? (n / 2) + 1 : n)}, options);
}

/// `hfft` and `ihfft` are named for the opposite direction to that of the transform that they use.
fft::OneAxis with_opposite_norm(fft::OneAxis form) {
  if (form.norm != fft::Norm::ortho)
    form.norm = form.norm == fft::Norm::forward ? fft::Norm::backward : fft::Norm::forward;
  return form;
}

/// A mask over the axes that are not transformed, made one over all but `last`.
Array mask_for_last_axis(const Array& mask, std::int64_t ndim, const Dims& axes,
                         std::int64_t last) {
  if (!mask.defined()) return mask;
  Dims others;
  for (const std::int64_t axis : axes) {
    if (axis != last) others.push_back(axis - ndim + (axis < last ? 1 : 0));
  }
  const std::int64_t missing = std::max<std::int64_t>(ndim - std::ssize(axes) - mask.ndim(), 0);
  return expand_dims(with_unit_axes(mask, missing, 0), others);
}

/// Whether the output has the shape and dtype of every step's result, so that none needs an array.
bool can_work_in_output(Direction direction, const Array& x, const fft::SeveralAxes& form,
                        const Options& options) {
  if (form.s || (direction.is_real && direction.inverse) || options.out.size() != 1) return false;
  const Array& out = options.out[0];
  return out.defined() && out.ndim() == x.ndim() && !options.where.defined() && !options.dtype &&
         options.signature.empty() && is_inexact(x.dtype()) &&
         out.dtype() == promote_types(x.dtype(), complex64) && !is_traced(out);
}

/// By default along the last `usual` axes.
Array transform_axes(std::string_view name, Direction direction, const Array& x,
                     const fft::SeveralAxes& form, const Options& options, std::int64_t usual) {
  Dims listed;
  for (auto axis = form.s ? -std::ssize(*form.s) : -usual; axis < 0; ++axis) listed.push_back(axis);
  const Dims axes = normalize_axes(name, form.axes.listed.value_or(listed), x.shape().size());
  if (form.s && form.s->size() != axes.size())
    fail<ValueError>(name, "wants a length for each of the axes ", axes, ", got ", *form.s);
  if (axes.empty() && direction.is_real)
    fail<IndexError>(name, "wants at least one axis, got none");
  if (axes.empty()) return delivered(x, options.out.empty() ? Array{} : options.out[0]);

  // The real transform is the first to run, or the last of an inverse.
  const Dims forward = axis_range(axes.size());
  const Dims order = direction.is_real && direction.inverse ? forward : reversed(forward);
  const bool works_in_output = can_work_in_output(direction, x, form, options);
  Array result = x;
  for (const std::int64_t i : order) {
    fft::OneAxis step{.axis = axes[i], .norm = form.norm};
    if (form.s) step.n = (*form.s)[i] == -1 ? x.shape(axes[i]) : (*form.s)[i];
    const Direction own{direction.inverse, direction.is_real && i + 1 == std::ssize(axes)};
    Options own_options =
        i == order.back() || works_in_output ? options : Options{.casting = options.casting};
    if (i != order.back() && options.dtype)
      own_options.dtype = promote_types(*options.dtype, complex64);
    own_options.where = mask_for_last_axis(own_options.where, x.ndim(), axes, axes[i]);
    const bool may_overwrite = i != order[0] && !own.is_real && !is_traced(result) &&
                               step.n.value_or(result.shape(axes[i])) == result.shape(axes[i]) &&
                               !own_options.where.defined() && own_options.signature.empty() &&
                               own_options.order == Order::K;
    if (may_overwrite && own_options.out.empty()) own_options.out = result;
    result = transform_axis(name, own, result, step, std::move(own_options));
  }
  return result;
}

constexpr Direction complex_forward{.inverse = false, .is_real = false};
constexpr Direction complex_inverse{.inverse = true, .is_real = false};
constexpr Direction real_forward{.inverse = false, .is_real = true};
constexpr Direction real_inverse{.inverse = true, .is_real = true};

Array rolled_by_half(std::string_view name, const Array& x, const Axes& axes, std::int64_t sign) {
  Dims shifts;
  const Dims listed = axes.listed.value_or(axis_range(x.shape().size()));
  for (const std::int64_t axis : listed)
    shifts.push_back(sign * (x.shape(axis_of(name, x, axis)) / 2));
  return listed.empty() ? x.copy() : roll(x, shifts, listed);
}

/// `steps` over n d, as NumPy rounds it.
Array as_frequencies(std::string_view name, const Array& steps, std::int64_t n, double d,
                     DType dtype) {
  if (n < 1 || d == 0)
    fail<ValueError>(name, "wants a length of at least 1 and a spacing that is not 0, got ", n,
                     " and ", d);
  if (kind(dtype) != 'f') fail<TypeError>(name, "wants a dtype of floats, got ", dtype);
  const Array wide = asarray(steps, widest_real(steps.device()));
  return asarray(wide * (1 / (static_cast<double>(n) * d)), dtype);
}

}  // namespace
}  // namespace detail

Array Namespace::fftfreq(std::int64_t n, double d, DType dtype) const {
  const Array steps = arange(std::max<std::int64_t>(n, 0));
  return detail::as_frequencies("fftfreq", where(2 * steps < n, steps, steps - n), n, d, dtype);
}

Array Namespace::rfftfreq(std::int64_t n, double d, DType dtype) const {
  return detail::as_frequencies("rfftfreq", arange((n / 2) + 1), n, d, dtype);
}

namespace fft {

using detail::complex_forward, detail::complex_inverse, detail::real_forward, detail::real_inverse;
using detail::transform_axes, detail::transform_axis;

Array fft(const Array& x, const OneAxis& along, const Options& options) {
  return transform_axis("fft", complex_forward, x, along, options);
}

Array ifft(const Array& x, const OneAxis& along, const Options& options) {
  return transform_axis("ifft", complex_inverse, x, along, options);
}

Array rfft(const Array& x, const OneAxis& along, const Options& options) {
  return transform_axis("rfft", real_forward, x, along, options);
}

Array irfft(const Array& x, const OneAxis& along, const Options& options) {
  return transform_axis("irfft", real_inverse, x, along, options);
}

Array hfft(const Array& x, const OneAxis& along, const Options& options) {
  return transform_axis("hfft", real_inverse, detail::conjugated(x),
                        detail::with_opposite_norm(along), options);
}

/// Reversing a real signal about its first element conjugates its transform.
Array ihfft(const Array& x, const OneAxis& along, const Options& options) {
  const std::int64_t axis = detail::axis_of("ihfft", x, along.axis);
  const std::int64_t n = detail::length_of("ihfft", real_forward, x, axis, along.n);
  return transform_axis("ihfft", real_forward,
                        roll(flip(detail::with_length(x, axis, n), axis), 1, axis),
                        detail::with_opposite_norm(along), options);
}

Array fftn(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("fftn", complex_forward, x, along, options, x.ndim());
}

Array ifftn(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("ifftn", complex_inverse, x, along, options, x.ndim());
}

Array rfftn(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("rfftn", real_forward, x, along, options, x.ndim());
}

Array irfftn(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("irfftn", real_inverse, x, along, options, x.ndim());
}

Array fft2(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("fft2", complex_forward, x, along, options, 2);
}

Array ifft2(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("ifft2", complex_inverse, x, along, options, 2);
}

Array rfft2(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("rfft2", real_forward, x, along, options, 2);
}

Array irfft2(const Array& x, const SeveralAxes& along, const Options& options) {
  return transform_axes("irfft2", real_inverse, x, along, options, 2);
}

Array fftshift(const Array& x, const Axes& axes) {
  return detail::rolled_by_half("fftshift", x, axes, 1);
}

Array ifftshift(const Array& x, const Axes& axes) {
  return detail::rolled_by_half("ifftshift", x, axes, -1);
}

}  // namespace fft
}  // namespace corewise
