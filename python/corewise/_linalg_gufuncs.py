"""The routines of linalg that are gufuncs, or that choose one by their arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast, overload

from corewise._errors import LinAlgError
from corewise._ndarray import as_array, ndarray
from corewise._ufunc import builtin, registered, ufunc

if TYPE_CHECKING:
    from corewise._typing import ArrayLike

_Function = TypeVar("_Function", bound=Callable[..., Any])
Trans = Literal[0, 1, 2, "N", "T", "C"]

gufuncs = registered("linalg", "corewise.linalg")

# What each argument adds to the name of the gufunc.
_UPLO = {"L": "", "U": "_upper", "l": "", "u": "_upper"}
_TRANS = dict(zip((0, 1, 2, *"NTC"), ("", "_transposed", "_adjoint") * 2, strict=True))
_MODES = {"reduced": "", "complete": "_complete", "r": "_r", "raw": "_raw"}
_OUTPUTS = {"real": "", "complex": "_complex", "r": "", "c": "_complex"}


def form(name: str) -> ufunc:
    """The gufunc of that name, which may be one that only a function here calls."""
    return gufuncs.get(name) or builtin(name)


def fronts_gufunc(function: _Function) -> _Function:
    """Gives the function the attributes of the gufunc of its name."""
    for attribute in ("signature", "nin", "nout", "nargs", "types", "ntypes"):
        setattr(function, attribute, getattr(gufuncs[function.__name__], attribute))
    return function


def suffix_for(function: str, parameter: str, value: Any, suffixes: dict[Any, str]) -> str:
    if not isinstance(value, str | int) or value not in suffixes:
        choices = ", ".join(map(repr, suffixes))
        raise ValueError(f"{function}: {parameter} must be one of {choices}, got {value!r}")
    return suffixes[value]


def _hermitian_problem(name: str, a: Any, triangle: Any, b: Any, keywords: dict[str, Any]) -> Any:
    if b is None and (isinstance(triangle, list) or getattr(triangle, "ndim", 0) > 1):
        triangle, b = "L", triangle  # Where SciPy has it.
    suffix = suffix_for(name, "UPLO", triangle, _UPLO)
    if b is None:
        return form(name + suffix)(a, **keywords)
    return form(f"{name}_generalized{suffix}")(a, b, **keywords)


def _pair(function: str, names: str, value: Any) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise TypeError(f"{function}: wants the pair {names} first, got {type(value).__name__}")
    return value[0], value[1]


class SlogdetResult(NamedTuple):
    sign: ndarray
    logabsdet: ndarray


class EighResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class EigResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    Q: ndarray
    R: ndarray


class SVDResult(NamedTuple):
    U: ndarray
    S: ndarray
    Vh: ndarray


class LstsqResult(NamedTuple):
    x: ndarray
    residuals: ndarray
    rank: ndarray
    s: ndarray


class LuFactorResult(NamedTuple):
    lu: ndarray
    piv: ndarray


# Pickles name a class by its module, which must be the public one.
for _result in (
    SlogdetResult,
    EighResult,
    EigResult,
    QRResult,
    SVDResult,
    LstsqResult,
    LuFactorResult,
):
    _result.__module__ = "corewise.linalg"


@fronts_gufunc
def slogdet(a: ArrayLike, **keywords: Any) -> SlogdetResult:
    """The sign of the determinant and the logarithm of its magnitude; 0 and -inf if singular."""
    return SlogdetResult(*gufuncs["slogdet"](a, **keywords))


@fronts_gufunc
def lu_factor(a: ArrayLike, **keywords: Any) -> LuFactorResult:
    """L and U in one square matrix, and the row exchanges, as SciPy has them."""
    return LuFactorResult(*gufuncs["lu_factor"](a, **keywords))


@fronts_gufunc
def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike], b: ArrayLike, trans: Trans = 0, **keywords: Any
) -> ndarray:
    """Solves with the result of `lu_factor`; with `trans`, with its transpose or its adjoint."""
    lu, piv = _pair("lu_solve", "(lu, piv)", lu_and_piv)
    gufunc = form("lu_solve" + suffix_for("lu_solve", "trans", trans, _TRANS))
    return cast("ndarray", gufunc(lu, piv, b, **keywords))


@fronts_gufunc
def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    **keywords: Any,
) -> ndarray:
    """Solves with one triangle of `a`; with `trans`, with its transpose or its adjoint."""
    name = "solve_triangular" if lower else "solve_triangular_upper"
    name += suffix_for("solve_triangular", "trans", trans, _TRANS) + (
        "_unit" if unit_diagonal else ""
    )
    return cast("ndarray", form(name)(a, b, **keywords))


@fronts_gufunc
def cholesky(a: ArrayLike, /, *, upper: bool = False, **keywords: Any) -> ndarray:
    """The factor of a Hermitian, positive definite matrix, from and in one triangle."""
    return cast("ndarray", form("cholesky_upper" if upper else "cholesky")(a, **keywords))


@fronts_gufunc
def cho_solve(c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, **keywords: Any) -> ndarray:
    """Solves with a Cholesky factor: `cho_solve((cholesky(a), True), b)`."""
    c, lower = _pair("cho_solve", "(c, lower)", c_and_lower)
    return cast("ndarray", form("cho_solve" if lower else "cho_solve_upper")(c, b, **keywords))


@overload
def qr(
    a: ArrayLike, mode: Literal["reduced", "complete"] = "reduced", **keywords: Any
) -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"], **keywords: Any) -> ndarray: ...
@overload
def qr(a: ArrayLike, mode: Literal["raw"], **keywords: Any) -> tuple[ndarray, ndarray]: ...
@fronts_gufunc
def qr(a: ArrayLike, mode: str = "reduced", **keywords: Any) -> Any:
    """Orthonormal columns Q and a triangle R. Mode "complete" makes Q square, "r" gives only R."""
    result = form("qr" + suffix_for("qr", "mode", mode, _MODES))(a, **keywords)
    return result if mode in ("r", "raw") else QRResult(*result)


@fronts_gufunc
def eigh(
    a: ArrayLike, UPLO: str = "L", *, b: ArrayLike | None = None, **keywords: Any
) -> EighResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    With a positive definite `b` they solve a @ v = w * b @ v, and are orthonormal under b.
    """
    return EighResult(*_hermitian_problem("eigh", a, UPLO, b, keywords))


@fronts_gufunc
def eigvalsh(
    a: ArrayLike, UPLO: str = "L", *, b: ArrayLike | None = None, **keywords: Any
) -> ndarray:
    """The ascending eigenvalues of a Hermitian matrix, or with `b` those of `eigh`."""
    return cast("ndarray", _hermitian_problem("eigvalsh", a, UPLO, b, keywords))


@fronts_gufunc
def schur(a: ArrayLike, output: str = "real", **keywords: Any) -> tuple[ndarray, ndarray]:
    """An upper triangle T and a unitary Z with a = Z @ T @ Z.conj().T.

    Unless `output` is "complex", a real matrix gets a real T, with a block of order 2 for each pair
    of conjugate eigenvalues.
    """
    t, z = form("schur" + suffix_for("schur", "output", output, _OUTPUTS))(a, **keywords)
    return t, z


@fronts_gufunc
def eig(a: ArrayLike, **keywords: Any) -> EigResult:
    """The eigenvalues of any square matrix, and its eigenvectors as columns. Always complex."""
    return EigResult(*gufuncs["eig"](a, **keywords))


@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    **keywords: Any,
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    **keywords: Any,
) -> ndarray: ...
@fronts_gufunc
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    **keywords: Any,
) -> Any:
    """U, the descending singular values S, and Vh. `hermitian` is accepted, and changes nothing."""
    if not compute_uv:
        return gufuncs["svdvals"](a, **keywords)
    return SVDResult(*form("svd" if full_matrices else "svd_reduced")(a, **keywords))


@fronts_gufunc
def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: ArrayLike | None = None, **keywords: Any
) -> LstsqResult:
    """The shortest x that minimises |a @ x - b|, the squared residuals, the rank and S.

    Singular values up to `rcond` times the largest count as zero; by default that is max(m, n)
    times the epsilon. A stack, or a traced matrix, has residuals whatever its rank. For a single
    matrix they are as in NumPy: empty unless it is tall and of full rank.
    """
    cutoff = math.nan if rcond is None else rcond
    try:
        x, residuals, rank, s = gufuncs["lstsq"](a, b, cutoff, **keywords)
    except ValueError as error:
        if type(error) is ValueError and "core dimension" in str(error):
            raise LinAlgError(str(error)) from None  # As in NumPy. It is a ValueError too.
        raise
    if rank.ndim == 0 and not keywords.keys() & {"out", "axes"}:
        rows, columns = a.shape if hasattr(a, "shape") else as_array(a).shape
        is_kept = getattr(rank, "_is_traced", False) or rows > columns == rank
        residuals = residuals.reshape(-1)[: None if is_kept else 0]
    return LstsqResult(x, residuals, rank, s)
