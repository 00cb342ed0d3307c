"""Special functions, with SciPy's names and its values at poles and infinities.

They compute in float32 or float64, and integers count as float64. `xlogy` and the three sums of
exponentials take complex numbers too. All take the keywords of a gufunc.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from corewise import _core
from corewise._support import written
from corewise._ufunc import registered

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Axes

_named = registered("special", __name__)
__all__ = sorted([*_named, "log_softmax", "logsumexp", "softmax"])

betaln = _named["betaln"]
digamma = _named["digamma"]
erf = _named["erf"]
erfc = _named["erfc"]
erfinv = _named["erfinv"]
expit = _named["expit"]
gamma = _named["gamma"]
gammaln = _named["gammaln"]
i0e = _named["i0e"]
i1e = _named["i1e"]
log_ndtr = _named["log_ndtr"]
logit = _named["logit"]
ndtr = _named["ndtr"]
ndtri = _named["ndtri"]
xlogy = _named["xlogy"]


def logsumexp(
    a: ArrayLike,
    axis: Axes = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
    **keywords: Any,
) -> Any:
    """log(sum(b * exp(a))) over the axes, by default all, without needless overflow.

    With `return_sign` it gives the logarithm of the sum's magnitude, and its sign.
    """
    function = _core.signed_logsumexp if return_sign else _core.logsumexp
    return written(function(a, axis, b, keepdims, keywords), keywords.get("out"))


def softmax(x: ArrayLike, axis: Axes = None, **keywords: Any) -> ndarray:
    """exp(x) over its sum along the axes, by default all."""
    return written(_core.softmax(x, axis, keywords), keywords.get("out"))


def log_softmax(x: ArrayLike, axis: Axes = None, **keywords: Any) -> ndarray:
    """The logarithm of `softmax`, without needless overflow."""
    return written(_core.log_softmax(x, axis, keywords), keywords.get("out"))


def __dir__() -> list[str]:
    return __all__
