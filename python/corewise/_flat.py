"""What `ndarray.flat` gives for a host array that no vector can be a view of."""

from collections.abc import Iterator
from typing import Any

import numpy
from numpy.lib.mixins import NDArrayOperatorsMixin

from corewise import _core


class Flat(NDArrayOperatorsMixin):
    """Indexing reaches the array's own elements. In all else it acts as a copy, made a vector."""

    def __init__(self, array: Any) -> None:
        self.base = array
        self._elements = numpy.asarray(array).flat

    def __len__(self) -> int:
        return len(self._elements)

    def __iter__(self) -> Iterator[Any]:
        yield from self.base.ravel()

    def __getitem__(self, key: Any) -> Any:
        return _core.adopt(self._elements[key], self.base.device, True)[()]

    def __setitem__(self, key: Any, values: Any) -> None:
        self._elements[key] = values

    def __getattr__(self, name: str) -> Any:
        return getattr(_core.broadcast_to(vars(self)["base"].ravel(), len(self)), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return numpy.asarray(self.base.ravel(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        operands = (x.base.ravel() if isinstance(x, Flat) else x for x in inputs)
        (out, *_) = keywords.get("out", [None])
        if not isinstance(out, Flat):
            return getattr(ufunc, method)(*operands, **keywords)
        out[:] = getattr(ufunc, method)(*operands, **keywords | {"out": out.base.flatten()})
        return out

    def __repr__(self) -> str:
        return repr(self.base.ravel())
