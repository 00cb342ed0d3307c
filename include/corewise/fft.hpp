#pragma once

#include <corewise/axes.hpp>
#include <corewise/gufunc.hpp>
#include <cstdint>
#include <optional>

/// Discrete Fourier transforms of any length, as in NumPy. They compute in the precision of the
/// input, and integers count as float64. `Options` are those of a gufunc whose cores are the
/// transformed axes, without `axis`, `axes` and `keepdims`. `fftfreq` and `rfftfreq` make arrays,
/// and so are in creation.hpp.
namespace corewise::fft {

/// Which direction is divided by the length. With `ortho` both are, by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct OneAxis {
  /// The length of the signal, by default the input's. The input is cut, or padded with zeros.
  std::optional<std::int64_t> n = {};
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
};

struct SeveralAxes {
  /// The length along each axis, as `n` is. -1 stands for the input's.
  std::optional<Dims> s = {};
  /// None may be repeated. By default the last ones, as many as `s` has; or all, or the last two.
  Axes axes = {};
  Norm norm = Norm::backward;
};

/// Term k is the sum of x[j] e^(-2πi j k / n).
COREWISE_API Array fft(const Array& x, const OneAxis& along = {}, const Options& options = {});
COREWISE_API Array ifft(const Array& x, const OneAxis& along = {}, const Options& options = {});
/// Of real numbers: the first n / 2 + 1 terms, of which the others are conjugates.
COREWISE_API Array rfft(const Array& x, const OneAxis& along = {}, const Options& options = {});
/// From m such terms to n real numbers, by default 2 (m - 1). The imaginary part of the first
/// term does not count, nor that of the last if n is even.
COREWISE_API Array irfft(const Array& x, const OneAxis& along = {}, const Options& options = {});
/// The real transform of a Hermitian signal, from its first half.
COREWISE_API Array hfft(const Array& x, const OneAxis& along = {}, const Options& options = {});
COREWISE_API Array ihfft(const Array& x, const OneAxis& along = {}, const Options& options = {});

// Along each of several axes. The real transform is along the last that is listed.

COREWISE_API Array fftn(const Array& x, const SeveralAxes& along = {}, const Options& options = {});
COREWISE_API Array ifftn(const Array& x, const SeveralAxes& along = {},
                         const Options& options = {});
COREWISE_API Array rfftn(const Array& x, const SeveralAxes& along = {},
                         const Options& options = {});
COREWISE_API Array irfftn(const Array& x, const SeveralAxes& along = {},
                          const Options& options = {});
COREWISE_API Array fft2(const Array& x, const SeveralAxes& along = {}, const Options& options = {});
COREWISE_API Array ifft2(const Array& x, const SeveralAxes& along = {},
                         const Options& options = {});
COREWISE_API Array rfft2(const Array& x, const SeveralAxes& along = {},
                         const Options& options = {});
COREWISE_API Array irfft2(const Array& x, const SeveralAxes& along = {},
                          const Options& options = {});

/// Rolls the axes, by default all, so that the term of frequency zero is in the middle.
COREWISE_API Array fftshift(const Array& x, const Axes& axes = {});
COREWISE_API Array ifftshift(const Array& x, const Axes& axes = {});

}  // namespace corewise::fft
