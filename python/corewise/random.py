"""Random numbers from a counter-based generator, Philox4x32-10.

A seed gives the same stream on every back end and any number of threads. It is not NumPy's stream.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, MutableSequence, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy

from corewise import _core
from corewise._ndarray import as_array, ndarray

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        DeviceLike,
        DTypeLike,
        Integer,
        Shape,
    )

__all__ = ["Generator", "default_rng"]


class Generator:
    """A stream of random numbers. Make one with `default_rng`.

    A traced body that captures one gets fresh draws for each item, round and call, and each call
    advances the generator by its number of items. One that the body seeds itself is a constant.

    Without a `size`, a result has the shape that the parameters broadcast to.
    """

    def __init__(self, seed: int, position: int = 0, device: DeviceLike = None) -> None:
        self._state = _core.generator(device, seed, position)

    def __reduce__(self) -> tuple[type[Generator], tuple[int, int, str]]:
        return Generator, (self._state.seed, self._state.position, self._state.device.name)

    def random(self, size: Shape | None = None, dtype: DTypeLike = None) -> ndarray:
        """Uniform in [0, 1), in float64 or float32."""
        return _core.random(self._state, () if size is None else size, dtype)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Uniform from `low` to `high`."""
        return self._draw(_core.uniform, low, high, size)

    def standard_normal(self, size: Shape | None = None, dtype: DTypeLike = None) -> ndarray:
        """Normal with mean 0 and standard deviation 1, in float64 or float32."""
        return _core.standard_normal(self._state, () if size is None else size, dtype)

    def normal(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Normal with mean `loc` and standard deviation `scale`."""
        return self._draw(_core.normal, loc, scale, size)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape | None = None,
        dtype: DTypeLike = int,
        endpoint: bool = False,
    ) -> ndarray:
        """Uniform in [low, high), or with `endpoint` in [low, high]. A lone bound is `high`."""
        if high is None:
            low, high = 0, low
        if isinstance(high, int) and high == 2**64 and not endpoint:
            high, endpoint = high - 1, True
        return self._draw(_core.integers, low, high, size, dtype, endpoint)

    def permutation(self, x: ArrayLike, axis: int = 0) -> ndarray:
        """A copy with the slices along `axis` in random order. An integer stands for its range."""
        x = _core.call_on(self._state.device, as_array, (x,), {})
        if x.ndim == 0:
            return _core.permutation(self._state, x)
        return x.take(_core.permutation(self._state, x.swapaxes(0, axis).shape[0]), axis)

    def shuffle(self, x: ndarray | MutableSequence[Any], axis: int = 0) -> None:
        """As `permutation`, in place. It also takes a list of anything."""
        if not isinstance(x, MutableSequence):
            if getattr(x, "ndim", None) == 0:
                raise TypeError("shuffle: wants an array with an axis, got shape ()")
            _core.copyto(x, self.permutation(x, axis), "no")
        elif axis != 0:
            raise ValueError(f"shuffle: a {type(x).__name__} has only axis 0, got {axis}")
        else:
            for place, entry in enumerate([x[i] for i in self.permutation(len(x)).tolist()]):
                x[place] = entry

    def _draw(self, function: Callable[..., ndarray], *parameters: Any) -> ndarray:
        """Lists among the parameters become arrays where the generator is."""
        return _core.call_on(self._state.device, function, (self._state, *parameters), {})


def default_rng(
    seed: Integer | Sequence[int] | Generator | numpy.random.BitGenerator | None = None,
    *,
    device: DeviceLike = None,
) -> Generator:
    """A generator from a seed, by default one that the system supplies.

    A seed below 2**64 gives the stream that it gives in C++. A larger one, or a list, is hashed.
    One of NumPy's bit generators is asked for a seed.
    """
    if isinstance(seed, Generator):
        return seed
    if seed is None:
        made = Generator.__new__(Generator)
        made._state = _core.unseeded_generator(device)
        return made
    if isinstance(seed, numpy.random.BitGenerator):
        if _core.is_tracing():
            raise TypeError(
                "default_rng: a traced body runs once, so every item, round and call would get the"
                " same random numbers from NumPy's bit generator; call default_rng outside the body"
            )
        key = seed.random_raw()
    elif isinstance(seed, Sequence) or not 0 <= (key := operator.index(seed)) < 2**64:
        key = int(numpy.random.SeedSequence(cast("Any", seed)).generate_state(1, numpy.uint64)[0])
    return Generator(key, 0, device)


def __dir__() -> list[str]:
    return __all__
