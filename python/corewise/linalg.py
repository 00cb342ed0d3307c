"""Linear algebra on stacks of matrices.

The factorisations compute in float32, float64, complex64 or complex128, and integers count as
float64. Those that are gufuncs take every gufunc keyword, `errors="nan"` among them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from corewise import _core, _linalg_gufuncs, _ufuncs
from corewise._errors import LinAlgError
from corewise._linalg_gufuncs import (
    EighResult as EighResult,
    EigResult as EigResult,
    LstsqResult as LstsqResult,
    LuFactorResult as LuFactorResult,
    QRResult as QRResult,
    SlogdetResult as SlogdetResult,
    SVDResult as SVDResult,
    cho_solve,
    cholesky,
    eig,
    eigh,
    eigvalsh,
    lstsq,
    lu_factor,
    lu_solve,
    qr,
    schur,
    slogdet,
    solve_triangular,
    svd,
)
from corewise._manipulation import matrix_transpose
from corewise._math import tensordot
from corewise._support import deliver, diagonal_offset, written

if TYPE_CHECKING:
    from corewise._ndarray import ndarray
    from corewise._typing import ArrayLike, Axes, DTypeLike, Integer
    from corewise._ufunc import ufunc

__all__ = [
    "LinAlgError",
    "cho_solve",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "hermitian_function",
    "inv",
    "logm",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "schur",
    "slogdet",
    "solve",
    "solve_triangular",
    "sqrtm",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

# A routine that needs nothing of its own is the registry's gufunc itself.
globals().update({name: f for name, f in _linalg_gufuncs.gufuncs.items() if name not in globals()})
__all__ += [name for name in _linalg_gufuncs.gufuncs if name not in __all__]

det: ufunc
eigvals: ufunc
expm: ufunc
inv: ufunc
logm: ufunc
solve: ufunc
sqrtm: ufunc
svdvals: ufunc
matmul = _ufuncs._named["matmul"]
vecdot = _ufuncs._named["vecdot"]


@_linalg_gufuncs.fronts_gufunc
def polar(a: ArrayLike, side: str = "right", **keywords: Any) -> tuple[ndarray, ndarray]:
    """A unitary u and a positive semidefinite p with a = u @ p, or on the "left" side p @ u."""
    suffix = _linalg_gufuncs.suffix_for("polar", "side", side, {"right": "", "left": "_left"})
    u, p = _linalg_gufuncs.form("polar" + suffix)(a, **keywords)
    return u, p


def hermitian_function(f: Callable[[Any], Any], a: ArrayLike, **keywords: Any) -> ndarray:
    """V @ diag(f(w)) @ V.conj().T, for the `eigh` of the lower triangle of `a`.

    `f` is traced, at each call, for one eigenvalue. The first and second derivatives are right at
    repeated eigenvalues too. It takes the keywords of a gufunc.
    """
    if not callable(f):
        raise TypeError(f"hermitian_function: wants a function first, got {type(f).__name__}")
    return written(_core.hermitian_function(a, f, keywords), keywords.get("out"))


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> ndarray:
    """The pseudo-inverse. Singular values up to `rtol` times the largest count as zero.

    `rcond` is another name for it. The default is max(m, n) times the epsilon.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: takes rcond or rtol, got both")
    return _core.pinv(a, rtol if rcond is None else rcond, hermitian)


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> ndarray:
    """How many singular values are above `tol`, or above `rtol` times the largest, as in `pinv`."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: takes tol or rtol, got both")
    return _core.matrix_rank(A, tol, rtol, hermitian)


def matrix_power(a: ArrayLike, n: Integer) -> ndarray:
    """By repeated squaring, of the inverse if `n` is negative."""
    if type(n) is int and n.bit_length() > 62:
        high, low = divmod(abs(n), 2**61)
        base = _core.matrix_power(a, 1 if n > 0 else -1)
        return matrix_power(_core.matrix_power(base, 2**61), high) @ _core.matrix_power(base, low)
    return _core.matrix_power(a, n)


def norm(
    x: ArrayLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> ndarray:
    """A vector or matrix norm, by the number of axes. By default the root of the sum of squares."""
    return _core.norm(x, (ord, axis, keepdims))


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> ndarray:
    """Over those axes, or all, as one vector. It overflows only if the result does."""
    return _core.vector_norm(x, (ord, axis, keepdims))


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> ndarray:
    """Of each matrix. The orders are "fro", "nuc", ±1, ±2 and ±inf."""
    return _core.matrix_norm(x, (ord, None, keepdims))


def cond(x: ArrayLike, p: float | str | None = None) -> ndarray:
    """The norm times that of the inverse, by default in the 2-norm. Infinite if singular."""
    return _core.cond(x, p)


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[Integer] | None = None) -> ndarray:
    """The x with `tensordot(a, x, x.ndim) == b`, after moving `axes` of `a` to its end."""
    return _core.tensorsolve(a, b, () if axes is None else axes)


def tensorinv(a: ArrayLike, ind: Integer = 2) -> ndarray:
    """The inverse under `tensordot` over `ind` axes."""
    return _core.tensorinv(a, ind)


def multi_dot(arrays: Sequence[ArrayLike], *, out: ndarray | None = None) -> ndarray:
    """The product of matrices, in the cheapest order. The first and the last may be vectors."""
    return deliver("multi_dot", _core.multi_dot(arrays), out)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: Integer = -1) -> ndarray:
    """The cross product of the vectors of length 3 along `axis`."""
    return _core.cross(x1, x2, axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """The product of each element of one vector with each of another."""
    return _core.vector_outer(x1, x2)


def diagonal(x: ArrayLike, /, *, offset: Integer = 0) -> ndarray:
    """A read-only view of a diagonal of each matrix."""
    return _core.diagonal(x, diagonal_offset(offset), -2, -1)


def trace(x: ArrayLike, /, *, offset: Integer = 0, dtype: DTypeLike = None) -> ndarray:
    """The sum of a diagonal of each matrix."""
    return _core.trace(x, diagonal_offset(offset), -2, -1, dtype)


def __dir__() -> list[str]:
    return __all__
