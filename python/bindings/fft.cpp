// The functions of `fft`.

#include <optional>

#include "binder.hpp"

namespace corewise::python {
namespace {

template <auto Transform>
Array along_one_axis(const Array& x, MaybeInteger n, Integer axis, fft::Norm norm,
                     const Options& options) {
  return Transform(x, {n, axis, norm}, options);
}

template <auto Transform>
Array along_axes(const Array& x, const std::optional<Dims>& s, const Axes& axes, fft::Norm norm,
                 const Options& options) {
  return Transform(x, {s, axes, norm}, options);
}

}  // namespace

void bind_fft(nb::module_& module) {
  const Binder def(module, Binder::Results::arrays);
  def("fft", along_one_axis<fft::fft>);
  def("ifft", along_one_axis<fft::ifft>);
  def("rfft", along_one_axis<fft::rfft>);
  def("irfft", along_one_axis<fft::irfft>);
  def("hfft", along_one_axis<fft::hfft>);
  def("ihfft", along_one_axis<fft::ihfft>);
  def("fftn", along_axes<fft::fftn>);
  def("ifftn", along_axes<fft::ifftn>);
  def("rfftn", along_axes<fft::rfftn>);
  def("irfftn", along_axes<fft::irfftn>);
  def("fft2", along_axes<fft::fft2>);
  def("ifft2", along_axes<fft::ifft2>);
  def("rfft2", along_axes<fft::rfft2>);
  def("irfft2", along_axes<fft::irfft2>);
  def("fftshift", fft::fftshift);
  def("ifftshift", fft::ifftshift);
  // clang-format off
  def("fftfreq", +[](Namespace on, Integer n, double d, DType dtype) { return on.fftfreq(n, d, dtype); });
  def("rfftfreq", +[](Namespace on, Integer n, double d, DType dtype) { return on.rfftfreq(n, d, dtype); });
  // clang-format on
}

}  // namespace corewise::python
