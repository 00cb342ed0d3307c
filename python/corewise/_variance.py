"""What `var`, `std`, `nanvar` and `nanstd` share, as functions and as methods."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

from corewise import _core
from corewise._support import as_array, deliver, written

if TYPE_CHECKING:
    from corewise._core import ndarray
    from corewise._typing import ArrayLike


def spread(
    function: Literal["var", "std", "nanvar", "nanstd"],
    a: ArrayLike,
    options: tuple[Any, ...],
    ddof: float,
    correction: float | None,
    mean: ArrayLike | None,
) -> ndarray:
    """The result of that function. The options are those of any reduction."""
    leaves_out_nan = function.startswith("nan")
    if correction is None:
        correction = ddof
    elif ddof != 0 and (leaves_out_nan or ddof != correction):
        raise ValueError(f"{function}: takes ddof or correction, got {ddof} and {correction}")
    axis, dtype, out, keepdims, _, where = options
    if mean is None:
        found: ndarray = getattr(_core, function)(a, options, correction)
        return written(found, out)

    # The given mean need not be the sample's: it may be that of the whole population.
    x = as_array(a)
    deviations = x - mean
    squares = (deviations * deviations.conj()).real
    counted = (x == x) & where if leaves_out_nan else where
    result = _core.mean(squares, (axis, dtype, None, keepdims, None, counted))
    if correction != 0:
        every = _core.broadcast_to(_core.call_on(x.device, as_array, (counted,), {}), x.shape)
        count = every.sum(axis, keepdims=keepdims)
        factor = _core.where(count > correction, count / (count - correction), math.nan)
        result = (result * factor).astype(result.dtype)
    return deliver(function, result**0.5 if function.endswith("std") else result, out, "unsafe")
