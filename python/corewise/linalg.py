"""Linear algebra on stacks of matrices.

The routines compute in float32, float64, complex64 or complex128, and integers count as float64.
Those that are gufuncs take every gufunc keyword, `errors="nan"` among them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from corewise import _core, _ufuncs
from corewise._errors import LinAlgError
from corewise._manipulation import matrix_transpose
from corewise._math import tensordot
from corewise._ufunc import registered, ufunc

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import (
        ArrayLike,
    )

__all__ = [
    "LinAlgError",
    "cholesky",
    "det",
    "eigh",
    "inv",
    "solve",
    "eigvalsh",
    "matmul",
    "matrix_transpose",
    "slogdet",
    "tensordot",
    "vecdot",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_gufuncs = registered("linalg", __name__)
_upper = {
    name: ufunc(_core.operation(f"{name}_upper")) for name in ("cholesky", "eigh", "eigvalsh")
}

# A routine that needs nothing of its own is the registry's gufunc itself.
globals().update(_gufuncs)
__all__ += [name for name in _gufuncs if name not in __all__]

det: ufunc
inv: ufunc
solve: ufunc
matmul = _ufuncs._named["matmul"]
vecdot = _ufuncs._named["vecdot"]


def _fronts_gufunc(function: _Function) -> _Function:
    """Gives the function the attributes of the gufunc of its name."""
    for attribute in ("signature", "nin", "nout", "nargs", "types", "ntypes"):
        setattr(function, attribute, getattr(_gufuncs[function.__name__], attribute))
    return function


def _for_triangle(name: str, letter: str) -> ufunc:
    if letter not in ("L", "l", "U", "u"):
        raise ValueError(f"{name}: UPLO must be 'L' or 'U', got {letter!r}")
    return (_upper if letter in "Uu" else _gufuncs)[name]


class SlogdetResult(NamedTuple):
    sign: ndarray
    logabsdet: ndarray


class EighResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


@_fronts_gufunc
def slogdet(a: ArrayLike, **keywords: Any) -> SlogdetResult:
    """The sign of the determinant and the logarithm of its magnitude; 0 and -inf if singular."""
    return SlogdetResult(*_gufuncs["slogdet"](a, **keywords))


@_fronts_gufunc
def cholesky(a: ArrayLike, /, *, upper: bool = False, **keywords: Any) -> ndarray:
    """The factor of a Hermitian, positive definite matrix, from and in one triangle."""
    return cast("ndarray", _for_triangle("cholesky", "U" if upper else "L")(a, **keywords))


@_fronts_gufunc
def eigh(a: ArrayLike, UPLO: str = "L", **keywords: Any) -> EighResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns."""
    return EighResult(*_for_triangle("eigh", UPLO)(a, **keywords))


@_fronts_gufunc
def eigvalsh(a: ArrayLike, UPLO: str = "L", **keywords: Any) -> ndarray:
    """The ascending eigenvalues of a Hermitian matrix."""
    return cast("ndarray", _for_triangle("eigvalsh", UPLO)(a, **keywords))
