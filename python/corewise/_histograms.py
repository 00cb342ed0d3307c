"""Counting the values in bins. A bin holds its lower edge, and the last its upper one too."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._ndarray import ndarray

if TYPE_CHECKING:
    from corewise._typing import ArrayLike

__all__ = ["bincount", "digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


def histogram(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray]:
    """The counts and the edges. `bins` is a number, the edges, or a rule such as auto or fd."""
    counts, edges = _core.histogram(a, bins, range, density, weights)
    return counts, edges


def histogram_bin_edges(
    a: ArrayLike, bins: ArrayLike | str = 10, range: Any = None, weights: ArrayLike | None = None
) -> ndarray:
    """The edges that `histogram` would use."""
    return _core.histogram_bin_edges(a, bins, range, weights)


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, list[ndarray]]:
    """For points that are the rows of a matrix, or given as a list of their coordinates."""
    is_matrix = getattr(sample, "ndim", None) == 2
    coordinates = _core.unstack(sample if is_matrix else _core.atleast_2d(sample), int(is_matrix))
    bins = list(bins) if _length(bins) else [bins] * len(coordinates)
    ranges = [None] * len(coordinates) if range is None else range
    if not len(bins) == len(ranges) == len(coordinates):
        raise ValueError(
            f"histogramdd: wants bins and a range for each of {len(coordinates)} coordinates,"
            f" got {len(bins)} and {len(ranges)}"
        )
    *edges, counts = _core.histogramdd(coordinates, bins, ranges, density, weights)
    return counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """The counts of points in the plane, and the edges along x and along y."""
    each = bins if _length(bins) == 2 else [bins, bins]
    ranges = [None] if range is None else range
    x_edges, y_edges, counts = _core.histogramdd([x, y], each, ranges, density, weights)
    return counts, x_edges, y_edges


def _length(bins: Any) -> int:
    return len(bins) if hasattr(bins, "__len__") and getattr(bins, "ndim", 1) != 0 else 0


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> ndarray:
    """For each value, how many of the ascending or descending edges come before it."""
    return _core.digitize(x, bins, right)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> ndarray:
    """How often each of 0, 1, 2 and so on occurs in a vector, or the sum of its weights."""
    return _core.bincount(x, weights, minlength)
