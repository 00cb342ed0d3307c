"""Elementwise functions that are composed from ufuncs, and sums of products."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from corewise import _core, _ufuncs
from corewise._ndarray import as_array, ndarray
from corewise._support import clip_bounds, clipped, deliver, diagonal_offset

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        Casting,
        DTypeLike,
        Integer,
        Order,
        Shape,
    )

__all__ = [
    "allclose",
    "around",
    "array_equal",
    "array_equiv",
    "clip",
    "cross",
    "dot",
    "einsum",
    "fix",
    "imag",
    "isclose",
    "kron",
    "outer",
    "real",
    "round",
    "tensordot",
    "trace",
]


def real(val: ArrayLike) -> ndarray:
    """A view of the real parts."""
    return as_array(val).real


def imag(val: ArrayLike) -> ndarray:
    """A view of the imaginary parts, or zeros for a real array."""
    return as_array(val).imag


def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: ndarray | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    **kwargs: Any,
) -> ndarray:
    """The elements held within the bounds. NaN stays, and a bound may be None."""
    return clipped(a, *clip_bounds(min, max, a_min, a_max), out, kwargs)


def round(a: ArrayLike, decimals: Integer = 0, out: ndarray | None = None) -> ndarray:
    """To so many decimal places, with ties to even. It keeps the dtype."""
    return deliver("round", _core.round(a, decimals), out)


around = round


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> ndarray:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    return _core.isclose(a, b, rtol, atol, equal_nan)


def _as_bool(answer: ndarray) -> bool:
    return cast(bool, answer) if answer._is_traced else bool(answer)


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether `isclose` holds everywhere. Of traced arrays, that is a traced bool."""
    return _as_bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether both have the same shape and values. Of traced arrays, that is a traced bool."""
    if not _core.is_tracing():
        return _core.array_equal(a1, a2, equal_nan)
    a, b = as_array(a1), as_array(a2)
    if a.shape != b.shape:
        return False
    are_equal = (a == b) | ((a != a) & (b != b)) if equal_nan else a == b
    return _as_bool(as_array(are_equal).all())


def dot(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Sums products over the last axis of `a` and the last but one, or only, axis of `b`."""
    return deliver("dot", _core.dot(a, b), out)


def outer(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """The product of each element of `a` with each of `b`, as a matrix."""
    return deliver("outer", _core.outer(a, b), out)


def tensordot(a: ArrayLike, b: ArrayLike, axes: Integer | Sequence[Shape] = 2) -> ndarray:
    """Sums products over the last `axes` axes of `a` and the first of `b`, or over listed pairs."""
    if isinstance(axes, Sequence):
        a_axes, b_axes = axes
        return _core.tensordot_axes(a, b, a_axes, b_axes)
    return _core.tensordot(a, b, axes)


def trace(
    a: ArrayLike,
    offset: Integer = 0,
    axis1: Integer = 0,
    axis2: Integer = 1,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """The sum of `diagonal(a, offset, axis1, axis2)`."""
    return deliver("trace", _core.trace(a, diagonal_offset(offset), axis1, axis2, dtype), out)


def _spelled(labels: Sequence[Any]) -> str:
    """A list of numbered axes in letters."""
    letters = dict(enumerate(string.ascii_uppercase + string.ascii_lowercase))
    if any(label is not ... and label not in letters for label in labels):
        raise ValueError(f"einsum: wants labels from 0 to {len(letters) - 1} or ..., got {labels}")
    return "".join(letters.get(label, "...") for label in labels)


def einsum(
    subscripts: Any,
    /,
    *operands: Any,
    out: ndarray | None = None,
    dtype: DTypeLike = None,
    order: Order = "K",
    casting: Casting = "unsafe",
    optimize: object = True,
) -> ndarray:
    """A sum of products in Einstein's notation: `einsum("...ij,...j->...i", a, b)`.

    Whatever `optimize` says, it runs as batched `matmul` on one well-chosen pair after another.
    Operands may also alternate with lists of numbered axes.
    """
    if not isinstance(subscripts, str):
        given = (subscripts, *operands)
        operands = given[:-1:2]
        subscripts = ",".join(map(_spelled, given[1::2]))
        subscripts += f"->{_spelled(given[-1])}" if len(given) % 2 else ""
    if dtype is not None and casting != "unsafe":
        operands = tuple(as_array(x).astype(dtype, casting=casting, copy=False) for x in operands)
    result = _core.einsum(subscripts, operands, dtype)
    return deliver("einsum", result.astype(result.dtype, order, copy=False), out, casting)


def fix(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Rounded toward zero."""
    return cast("ndarray", _ufuncs._named["trunc"](x, out=out))


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether both have the same values, once they are broadcast."""
    return _core.array_equiv(a1, a2)


def kron(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The Kronecker product: a block `a[i, j] * b` for each element of `a`."""
    return _core.kron(a, b)


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: Integer = -1,
    axisb: Integer = -1,
    axisc: Integer = -1,
    axis: Integer | None = None,
) -> ndarray:
    """The cross product. Of two vectors of length 2, it is only the third component."""
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = _core.moveaxis(a, axisa, -1), _core.moveaxis(b, axisb, -1)
    result = _core.cross_product(x, y, -1)
    return result if x.shape[-1] == y.shape[-1] == 2 else _core.moveaxis(result, -1, axisc)
