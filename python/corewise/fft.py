"""Discrete Fourier transforms of any length, as in NumPy.

They compute in the precision of the input, and integers count as float64. Each takes the keywords
of a gufunc whose cores are the transformed axes, such as `where` and `dtype`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy

from corewise import _core
from corewise._support import written

if TYPE_CHECKING:
    from corewise._core import DeviceLike
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Axes, DTypeLike, Integer

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_Norm = Literal["backward", "ortho", "forward"] | None
_Integers = Sequence[int] | None


def _transform(
    name: str, a: Any, lengths: Any, axes: Any, norm: _Norm, out: Any, keywords: dict[str, Any]
) -> ndarray:
    if _core.overrides_ufuncs(a):  # Such as Dask's array, which has lazy transforms of its own.
        given = keywords if out is None else keywords | {"out": out}
        return cast("ndarray", getattr(numpy.fft, name)(a, lengths, axes, norm, **given))
    result: ndarray = getattr(_core, name)(a, lengths, axes, norm, keywords | {"out": out})
    return written(result, out)


def fft(
    a: ArrayLike,
    n: Integer | None = None,
    axis: Integer = -1,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The transform along one axis: term k is the sum of a[j] exp(-2j pi j k / n).

    `a` is cut to the length `n`, or padded with zeros. `norm` says which direction is divided by n,
    by default the inverse; with "ortho" both are, by its root.
    """
    return _transform("fft", a, n, axis, norm, out, keywords)


def ifft(
    a: ArrayLike,
    n: Integer | None = None,
    axis: Integer = -1,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The inverse of `fft`."""
    return _transform("ifft", a, n, axis, norm, out, keywords)


def rfft(
    a: ArrayLike,
    n: Integer | None = None,
    axis: Integer = -1,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """Of real numbers: the first n // 2 + 1 terms of `fft`, of which the others are conjugates."""
    return _transform("rfft", a, n, axis, norm, out, keywords)


def irfft(
    a: ArrayLike,
    n: Integer | None = None,
    axis: Integer = -1,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The inverse of `rfft`: from m terms to n real numbers, by default 2 (m - 1)."""
    return _transform("irfft", a, n, axis, norm, out, keywords)


def hfft(
    a: ArrayLike,
    n: Integer | None = None,
    axis: Integer = -1,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The real transform of a Hermitian signal of length n, from its first half."""
    return _transform("hfft", a, n, axis, norm, out, keywords)


def ihfft(
    a: ArrayLike,
    n: Integer | None = None,
    axis: Integer = -1,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The inverse of `hfft`."""
    return _transform("ihfft", a, n, axis, norm, out, keywords)


def fftn(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = None,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """`fft` along each of the axes, by default all, with the lengths `s`. None may be repeated."""
    return _transform("fftn", a, s, axes, norm, out, keywords)


def ifftn(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = None,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The inverse of `fftn`."""
    return _transform("ifftn", a, s, axes, norm, out, keywords)


def rfftn(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = None,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """`rfft` along the last of the axes, and `fft` along the others."""
    return _transform("rfftn", a, s, axes, norm, out, keywords)


def irfftn(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = None,
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """The inverse of `rfftn`."""
    return _transform("irfftn", a, s, axes, norm, out, keywords)


def fft2(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """`fftn`, by default along the last two axes."""
    return _transform("fft2", a, s, axes, norm, out, keywords)


def ifft2(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """`ifftn`, by default along the last two axes."""
    return _transform("ifft2", a, s, axes, norm, out, keywords)


def rfft2(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """`rfftn`, by default along the last two axes."""
    return _transform("rfft2", a, s, axes, norm, out, keywords)


def irfft2(
    a: ArrayLike,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: _Norm = None,
    out: ndarray | None = None,
    **keywords: Any,
) -> ndarray:
    """`irfftn`, by default along the last two axes."""
    return _transform("irfft2", a, s, axes, norm, out, keywords)


def fftshift(x: ArrayLike, axes: Axes = None) -> ndarray:
    """Rolls the axes, by default all, so that the term of frequency zero is in the middle."""
    return _core.fftshift(x, axes)


def ifftshift(x: ArrayLike, axes: Axes = None) -> ndarray:
    """The inverse of `fftshift`."""
    return _core.ifftshift(x, axes)


def _frequencies(function: str, n: Any, d: Any, device: DeviceLike, dtype: DTypeLike) -> ndarray:
    if not isinstance(n, int | numpy.integer):
        raise ValueError(f"{function}: wants an integer for n, got {n!r}")
    make = getattr(_core, function)
    if isinstance(d, int | float):
        return cast("ndarray", make(device, int(n), d, dtype))
    frequencies = make(device, int(n), 1, dtype) / d  # Such as an array, which may be traced.
    return cast("ndarray", frequencies if dtype is None else frequencies.astype(dtype))


def fftfreq(
    n: Integer, d: ArrayLike = 1.0, device: DeviceLike = None, *, dtype: DTypeLike = None
) -> ndarray:
    """The frequency of each term of `fft`, for n samples that are `d` apart."""
    return _frequencies("fftfreq", n, d, device, dtype)


def rfftfreq(
    n: Integer, d: ArrayLike = 1.0, device: DeviceLike = None, *, dtype: DTypeLike = None
) -> ndarray:
    """The frequency of each term of `rfft`, for n samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, device, dtype)


def __dir__() -> list[str]:
    return __all__
