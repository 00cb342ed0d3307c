"""Sorting, searching and sets. The order is ascending, with NaN last."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from corewise import _core
from corewise._ndarray import ndarray
from corewise._support import check_sort_kind, deliver, ranks_from

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        Integer,
    )

__all__ = [
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "argwhere",
    "flatnonzero",
    "intersect1d",
    "isin",
    "lexsort",
    "nonzero",
    "partition",
    "searchsorted",
    "setdiff1d",
    "setxor1d",
    "sort",
    "sort_complex",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "where",
]


def sort(
    a: ArrayLike,
    axis: Integer | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> ndarray:
    """A sorted copy. Every sort is stable, whatever `kind` and `stable` say."""
    check_sort_kind("sort", kind, stable, order)
    if axis is None:
        a, axis = _core.ravel(a), 0
    return _core.sort(a, axis, descending)


def argsort(
    a: ArrayLike,
    axis: Integer | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> ndarray:
    """The positions that would sort `a`, equal elements keeping their order."""
    check_sort_kind("argsort", kind, stable, order)
    if axis is None:
        a, axis = _core.ravel(a), 0
    return _core.argsort(a, axis, descending)


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> ndarray:
    """Where each value belongs in a vector that is sorted, or that `sorter` would sort."""
    return _core.searchsorted(a, v, side, sorter)


def argmax(
    a: ArrayLike, axis: Integer | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The first position of the largest element or of a NaN, by default in the flattened array."""
    return deliver("argmax", _core.argmax(a, axis, keepdims), out)


def argmin(
    a: ArrayLike, axis: Integer | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The first position of the smallest element or of a NaN, by default in the flattened array."""
    return deliver("argmin", _core.argmin(a, axis, keepdims), out)


def nonzero(a: ArrayLike) -> tuple[ndarray, ...]:
    """For each axis, the positions of the elements that are not zero."""
    return _core.nonzero(a)


def flatnonzero(a: ArrayLike) -> ndarray:
    """The positions in the flattened array of the elements that are not zero."""
    return _core.flatnonzero(a)


def argwhere(a: ArrayLike) -> ndarray:
    """As `nonzero`, with a row for each element."""
    return _core.argwhere(a)


@overload
def where(condition: ArrayLike, /) -> tuple[ndarray, ...]: ...
@overload
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /) -> ndarray: ...
def where(condition: ArrayLike, x: Any = ..., y: Any = ..., /) -> ndarray | tuple[ndarray, ...]:
    """`x` where the condition holds and `y` elsewhere; without them, `nonzero(condition)`."""
    if x is ... and y is ...:
        return nonzero(condition)
    if x is ... or y is ...:
        raise ValueError("where: wants both x and y or neither, got one")
    return _core.where(condition, x, y)


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    """Whether each element equals any of `test_elements`, or with `invert` none."""
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be sort, table or None, got {kind!r}")
    return _core.isin(element, test_elements, invert)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Integer | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`, sorted; in a tuple if more is asked for."""
    found = _core.unique(ar, return_index, return_inverse, return_counts, axis, equal_nan)
    asked = tuple(part for part in found if part is not None)
    return asked if len(asked) > 1 else asked[0]


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """As `unique` with every result. To these four functions every NaN is distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct elements, and the place of each element among them."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike, /) -> ndarray:
    """The distinct elements, sorted."""
    return _core.unique(x, False, False, False, None, False)[0]


def lexsort(keys: Any, axis: Integer = -1) -> ndarray:
    """The positions that would sort by the last key, ties by the one before, and so on."""
    return _core.lexsort(keys, axis)


def sort_complex(a: ArrayLike) -> ndarray:
    """A sorted copy, as complex numbers."""
    return _core.sort_complex(a)


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: Integer | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> ndarray:
    """A copy with the ranks `kth` in place: none larger before each, and none smaller after."""
    if axis is None:
        a, axis = _core.ravel(a), 0
    return _core.partition(a, ranks_from("partition", kth, kind, order), axis)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: Integer | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> ndarray:
    """The positions that would arrange `a` as `partition` does."""
    if axis is None:
        a, axis = _core.ravel(a), 0
    return _core.argpartition(a, ranks_from("argpartition", kth, kind, order), axis)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements that both have, sorted; if asked, with their first place in each."""
    found = _core.intersect1d(ar1, ar2, assume_unique)
    return found if return_indices else found[0]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> ndarray:
    """The distinct elements that either has, sorted."""
    return _core.union1d(ar1, ar2)


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The distinct elements that just one has, sorted."""
    return _core.setxor1d(ar1, ar2, assume_unique)


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The distinct elements of the first that the second lacks."""
    return _core.setdiff1d(ar1, ar2, assume_unique)
