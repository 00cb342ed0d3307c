"""Corewise as Dask's chunk type, and its gufuncs on Dask's arrays.

It is imported when the two first meet, so a program need not name it.
"""

from __future__ import annotations

import math
import operator
import re
import sys
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from corewise import _core
from corewise._backends import explain
from corewise._creation import asarray, empty, zeros
from corewise._manipulation import atleast_1d, broadcast_to
from corewise._ndarray import ndarray
from corewise._ufunc import ufunc

try:
    import dask
    import dask.array
    from dask.array.backends import ArrayBackendEntrypoint
    from dask.array.dispatch import percentile_lookup, to_numpy_dispatch
    from dask.sizeof import sizeof
    from dask.tokenize import normalize_token, tokenize
except ImportError as error:
    raise ImportError("corewise.dask needs Dask: pip install 'corewise[dask]'") from error

__all__ = ["Backend"]

_da: Any = dask.array

_LARGEST_JOINED_CORE = 1 << 30  # In bytes.


def _to_numpy(x: ndarray, **_: Any) -> Any:
    return numpy.asarray(x.to_device("native"))


def _percentile(x: ndarray, *rest: Any) -> Any:
    return percentile_lookup(_to_numpy(x), *rest)


def has_all(kinds: Iterable[type]) -> bool:
    return all(issubclass(kind, _da.Array) for kind in kinds)


def has_any(kinds: Iterable[type]) -> bool:
    return any(issubclass(kind, _da.Array) for kind in kinds)


def array_function(
    function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Dask's answer, now that it knows our type."""
    return _da.empty(0).__array_function__(function, types, args, kwargs)


def token_of(x: ndarray) -> object:
    """By value, and a slab at a time, since the array may be larger than memory."""
    rows = atleast_1d(x)
    step = max(1, (64 << 20) * len(rows) // max(rows.nbytes, 1))
    slabs = (_to_numpy(rows[i : i + step]) for i in range(0, len(rows), step))
    values = [tokenize(numpy.ascontiguousarray(slab)) for slab in slabs]
    return "corewise", x.device.name, x.dtype.str, x.shape, values


_da.register_chunk_type(ndarray)
# Dask would find what it has for NumPy's arrays first, and so lose the back end.
for _kind in (_core.Array, ndarray):
    to_numpy_dispatch.register(_kind, _to_numpy)
    percentile_lookup.register(_kind, _percentile)
    normalize_token.register(_kind, token_of)
    sizeof.register(_kind, sys.getsizeof)


class _Call:
    """A gufunc on Dask's arrays: where each operand has its core, and the lazy outputs."""

    def __init__(self, gufunc: ufunc, inputs: Iterable[Any], keywords: dict[str, Any]):
        self.gufunc, self.keywords = gufunc, dict(keywords)
        self.keys: list[int] = []  # One from each generator that the body draws from.
        # Python's numbers stay as they are, and so stay weak.
        self.operands = [x if type(x) in (bool, int, float, complex) else _lazy(x) for x in inputs]
        cores = [
            re.findall(r"[\w?]+", core) for core in re.findall(r"\((.*?)\)", gufunc._signature)
        ]
        absent: set[str] = set()
        for x, core in zip(self.operands, cores, strict=False):
            for name in core:
                if name.endswith("?") and numpy.ndim(x) < sum(n not in absent for n in core):
                    absent.add(name)
        self.cores = [
            self._core_axes(i, numpy.ndim(x), sum(name not in absent for name in cores[i]))
            for i, x in enumerate(self.operands)
        ]
        if keywords.get("where", True) is not True:
            self.operands.append(_lazy(self.keywords.pop("where")))
            self.cores.append(())

    def _core_axes(self, operand: int, ndim: int, count: int) -> tuple[int, ...]:
        axes, axis = self.keywords.get("axes"), self.keywords.get("axis")
        if count > ndim:
            return tuple(range(ndim))  # The gufunc itself will refuse it.
        if isinstance(axes, list) and operand < len(axes):
            return normalize_axis_tuple(axes[operand], ndim)
        listed = axis if axis is not None and count == 1 else range(-count, 0)
        return normalize_axis_tuple(listed, ndim)

    def has_chunked_core(self, operand: int) -> bool:
        return any(self.operands[operand].numblocks[axis] > 1 for axis in self.cores[operand])

    def _with_whole_core(self, operand: int) -> Any:
        x, core = self.operands[operand], self.cores[operand]
        size = math.prod(x.shape[axis] for axis in core) * x.itemsize
        name = f"{self.gufunc.__name__}: the core of input {operand}"
        if math.isnan(size):
            raise ValueError(f"{name} has no known size; call compute_chunk_sizes() on it")
        if not self.has_chunked_core(operand):
            return x
        if size > _LARGEST_JOINED_CORE:
            raise ValueError(
                f"{name} is in several chunks, and takes {size} bytes; if a worker can hold that,"
                f" rechunk({dict.fromkeys(core, -1)}) first, and else use corewise.disk"
            )
        loop = "auto" if size * math.prod(x.chunksize) > _LARGEST_JOINED_CORE else None
        return x.rechunk({axis: -1 if axis in core else loop for axis in range(x.ndim)})

    def _samples(self) -> tuple[ndarray, ...]:
        """Outputs for one item, of which only the shapes and dtypes hold. Nothing is computed.

        The generators advance here, once for the whole graph.
        """
        arrays = [x._meta for x in self.operands if isinstance(x, _da.Array)]
        device = next((x.device for x in arrays if isinstance(x, _core.Array)), None)

        def sample(x: Any, core: tuple[int, ...]) -> Any:
            if not isinstance(x, _da.Array):
                return x
            shape = [n if axis in core else 1 for axis, n in enumerate(x.shape)]
            return broadcast_to(zeros((), x.dtype, device=device), shape)

        def noting_keys(take: Callable[[], int]) -> int:
            self.keys.append(take())
            return 0

        def call() -> None:
            results.extend(_on_chunks(self.gufunc, self.keywords, *operands))

        operands = list(map(sample, self.operands, self.cores))
        results: list[Any] = []
        _core.with_key_source(noting_keys, lambda: explain(call))
        return tuple(results)

    def outputs(self) -> list[Any]:
        arrays = [i for i, x in enumerate(self.operands) if isinstance(x, _da.Array)]
        for i in arrays:
            self.operands[i] = self._with_whole_core(i)
        samples = self._samples()

        rank = max(self.operands[i].ndim - len(self.cores[i]) for i in arrays)
        labelled: list[Any] = [self.gufunc, None, self.keywords, None]
        for i, (x, core) in enumerate(zip(self.operands, self.cores, strict=True)):
            labelled += [x, _labels(x.ndim, core, rank, f"in{i}") if i in arrays else None]
        loop = _labels(rank, (), rank, "")
        name = self.gufunc.__name__
        # Each block of this is a tuple, with a chunk of each output.
        meta = numpy.empty((0,) * rank)
        joint = _da.blockwise(_on_chunks, loop, *labelled, meta=meta, token=name)
        if self.keys:
            first = (_numbers_of_blocks(joint), loop, tuple(self.keys), None)
            joint = _da.blockwise(_drawing, loop, *first, *labelled, meta=meta, token=name)

        outputs = []
        for i, sample in enumerate(samples):
            core = self._core_axes(self.gufunc.nin + i, sample.ndim, sample.ndim - rank)
            labels = _labels(sample.ndim, core, rank, "out")
            outputs.append(
                _da.blockwise(
                    *(operator.getitem, labels, joint, loop, i, None),
                    new_axes={labels[axis]: sample.shape[axis] for axis in core},
                    meta=empty((0,) * sample.ndim, sample.dtype, device=sample.device),
                    token=f"{name}-output",
                )
            )
        return outputs


def _lazy(x: Any) -> Any:
    if isinstance(x, _da.Array):
        return x
    return _da.from_array(x if isinstance(x, _core.Array) else numpy.asarray(x), chunks=-1)


def _labels(ndim: int, core: tuple[int, ...], rank: int, prefix: str) -> tuple[str, ...]:
    """For blockwise: the loop's axes share their labels, counted from the last of `rank`."""
    loop = iter(range(rank - ndim + len(core), rank))
    return tuple(f"{prefix}.{axis}" if axis in core else str(next(loop)) for axis in range(ndim))


def _on_chunks(gufunc: ufunc, keywords: dict[str, Any], *chunks: Any) -> tuple[Any, ...]:
    """After the inputs comes the mask, if there is one."""

    def bare(chunk: Any) -> Any:  # Dask puts a chunk in a list for each axis of its core.
        return bare(chunk[0]) if isinstance(chunk, list) else chunk

    operands = list(map(bare, chunks))
    mask = {"where": operands.pop()} if len(operands) > gufunc.nin else {}
    results = gufunc(*operands, **keywords, **mask)
    return results if isinstance(results, tuple) else (results,)


def _numbers_of_blocks(x: Any) -> Any:
    """An array that is chunked as `x` is, and whose blocks are plain integers that count them."""
    name = f"block-number-{tokenize(x.chunks)}"
    graph = {(name, *index): number for number, index in enumerate(numpy.ndindex(x.numblocks))}
    return _da.Array(graph, name, x.chunks, meta=x._meta)


def _drawing(block: int, keys: tuple[int, ...], *call: Any) -> tuple[Any, ...]:
    """As `_on_chunks`. The draws follow from the graph alone, not from a worker's generators."""
    remaining = iter(keys)

    def own_key(_: Callable[[], int]) -> int:
        seeds = numpy.random.SeedSequence(next(remaining), spawn_key=(block,))
        return int(seeds.generate_state(1, numpy.uint64)[0])

    return _core.with_key_source(own_key, lambda: _on_chunks(*call))


def apply(gufunc: ufunc, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The lazy outputs of a call."""
    if "out" in keywords:
        raise TypeError(f"{gufunc.__name__}: on Dask's arrays it is lazy, and so takes no out")
    if len(inputs) != gufunc.nin:
        raise TypeError(f"{gufunc.__name__}: takes {gufunc.nin} inputs, got {len(inputs)}")
    call = _Call(gufunc, inputs, keywords)
    is_product = type(gufunc) is ufunc and gufunc.__name__ == "matmul" and not keywords
    if is_product and any(map(call.has_chunked_core, (0, 1))):
        return _da.matmul(*map(Backend.to_backend, map(_lazy, call.operands)))
    outputs = call.outputs()
    return outputs[0] if gufunc.nout == 1 else tuple(outputs)


def _adopt(x: Any, **_: Any) -> ndarray:
    return asarray(x)


class _RandomState:
    """NumPy's legacy generator, giving our arrays."""

    def __init__(self, seed: Any = None) -> None:
        self._state = numpy.random.RandomState(seed)

    def __getattr__(self, name: str) -> Callable[..., ndarray]:
        draw = getattr(self._state, name)
        return lambda *args, **kwargs: asarray(draw(*args, **kwargs))


class _Seeds(numpy.random.PCG64):
    """Dask takes the `default_rng` of the package that a bit generator's class belongs to."""


def _creating(name: str, keyword: str) -> Any:
    def create(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get(keyword) is None:
            kwargs[keyword] = empty(0)  # Of one without an axis, Dask would make NumPy's.
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(_da, name)(*args, **kwargs)

    return staticmethod(create)


class Backend(ArrayBackendEntrypoint):  # type: ignore[misc]
    """What `dask.config.set({"array.backend": "corewise"})` selects."""

    RandomState = _RandomState
    default_bit_generator = _Seeds
    ones = _creating("ones", "meta")
    zeros = _creating("zeros", "meta")
    empty = _creating("empty", "meta")
    full = _creating("full", "meta")
    arange = _creating("arange", "like")

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., ndarray]:
        return _adopt

    @classmethod
    def to_backend(cls, data: Any, **kwargs: Any) -> Any:
        if isinstance(data._meta, _core.Array):
            return data
        return data.map_blocks(_adopt, meta=_adopt(data._meta), **kwargs)


def __dir__() -> list[str]:
    return __all__
