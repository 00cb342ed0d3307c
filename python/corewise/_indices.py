"""Arrays of positions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._ndarray import ndarray
from corewise._support import diagonal_offset

if TYPE_CHECKING:
    from corewise._typing import ArrayLike, DTypeLike, IndexMode, Integer, Order, Shape

__all__ = [
    "diag_indices",
    "diag_indices_from",
    "indices",
    "ix_",
    "mask_indices",
    "ravel_multi_index",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "unravel_index",
]


def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """For each axis, the position of each element along it. `sparse` leaves them unbroadcast."""
    if sparse:
        return _core.ix_([_core.arange(None, 0, n, 1, dtype) for n in dimensions])
    return _core.indices(None, tuple(dimensions), dtype)


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Vectors of positions or of bool, shaped so that together they index a block."""
    return _core.ix_(args)


def _in_order(function: str, order: Order) -> slice:
    if order not in ("C", "F"):
        raise ValueError(f"{function}: order must be C or F, got {order!r}")
    return slice(None, None, 1 if order == "C" else -1)


def unravel_index(
    indices: ArrayLike, shape: Sequence[int] | int, order: Order = "C"
) -> tuple[ndarray, ...]:
    """For each axis, the positions that places in the flattened `shape` stand for."""
    turn = _in_order("unravel_index", order)
    return _core.unravel_index(indices, _core.broadcast_shapes(shape, ())[turn])[turn]


def ravel_multi_index(
    multi_index: Any,
    dims: Shape,
    mode: IndexMode | Sequence[IndexMode] = "raise",
    order: Order = "C",
) -> ndarray:
    """The places in the flattened `dims` of the positions along each axis."""
    turn = _in_order("ravel_multi_index", order)
    modes = [mode] if isinstance(mode, str) else mode
    shape = _core.broadcast_shapes(dims, ())
    return _core.ravel_multi_index(multi_index[turn], shape[turn], modes[turn])


def tril_indices(n: Integer, k: Integer = 0, m: Integer | None = None) -> tuple[ndarray, ...]:
    """The rows and the columns of the elements that `tril` keeps."""
    return _core.tril_indices(None, n, diagonal_offset(k), m)


def triu_indices(n: Integer, k: Integer = 0, m: Integer | None = None) -> tuple[ndarray, ...]:
    """The rows and the columns of the elements that `triu` keeps."""
    return _core.triu_indices(None, n, diagonal_offset(k), m)


def diag_indices(n: Integer, ndim: Integer = 2) -> tuple[ndarray, ...]:
    """The positions of the main diagonal, once for each axis."""
    return _core.diag_indices(None, n, ndim)


def _matrix_shape(function: str, arr: ndarray) -> tuple[int, ...]:
    if arr.ndim != 2:
        raise ValueError(f"{function}: wants a matrix, got shape {arr.shape}")
    return arr.shape


def tril_indices_from(arr: ndarray, k: Integer = 0) -> tuple[ndarray, ...]:
    """`tril_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("tril_indices_from", arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ndarray, k: Integer = 0) -> tuple[ndarray, ...]:
    """`triu_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("triu_indices_from", arr)
    return triu_indices(rows, k, columns)


def diag_indices_from(arr: ndarray) -> tuple[ndarray, ...]:
    """`diag_indices` for the shape of a square matrix or a cube."""
    if arr.ndim < 2 or len(set(arr.shape)) != 1:
        raise ValueError(f"diag_indices_from: wants a square or a cube, got shape {arr.shape}")
    return diag_indices(arr.shape[0], arr.ndim)


def mask_indices(
    n: int, mask_func: Callable[[ndarray, Any], ArrayLike], k: Any = 0
) -> tuple[ndarray, ...]:
    """The positions in an n by n matrix that a function such as `triu` keeps."""
    return _core.nonzero(mask_func(_core.ones(None, (n, n), int, "C"), k))
