"""Random numbers from a counter-based generator, Philox4x32-10.

A seed gives the same stream on every back end and any number of threads. It is not NumPy's stream.
"""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, MutableSequence
from typing import TYPE_CHECKING, Any

import numpy

from corewise import _core, _numpy_fallback
from corewise._distributions import Distributions, shape_for
from corewise._errors import NotNumeric
from corewise._ndarray import as_array, ndarray
from corewise._support import deliver

if TYPE_CHECKING:
    from corewise._typing import (
        ArrayLike,
        DeviceLike,
        DTypeLike,
        Shape,
    )

__all__ = ["Generator", "default_rng"]

# Other libraries take a generator only if it is one of NumPy's.
_NUMPYS_BASE: tuple[type] = (numpy.random.Generator,)


class _Bits(numpy.random.Philox):
    """What compiled code of other libraries draws from. Its state includes the generator's own."""

    owner: Generator

    @property
    def state(self) -> Any:
        own = self.owner._state
        return dict(super().state, corewise=(own.seed, own.position))

    @state.setter
    def state(self, value: Any) -> None:
        vars(numpy.random.Philox)["state"].__set__(self, value)
        self.owner._state.restore(*value["corewise"])


class Generator(Distributions, *_NUMPYS_BASE):  # type: ignore[misc]
    """A stream of random numbers. Make one with `default_rng`.

    A traced body that captures one gets fresh draws for each item, round and call, and each call
    advances the generator by its number of items. One that the body seeds itself is a constant.

    Without a `size`, a result has the shape that the parameters broadcast to.
    """

    def __init__(self, seed: Any, position: int = 0, device: DeviceLike = None) -> None:
        self._adopt(_core.generator(device, _key_from(seed), position))

    def _adopt(self, state: _core.Generator) -> Generator:
        self._state = state
        bits = _Bits(key=state.seed, counter=state.position << 128)
        bits.owner = self
        numpy.random.Generator.__init__(self, bits)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        return Generator, (state.seed, state.position, state.device.name), state.spawned or None

    def __setstate__(self, spawned: int) -> None:
        self._state.spawn(spawned)

    def __repr__(self) -> str:
        return f"Generator({self._state.seed}, {self._state.position}, {self._state.device.name!r})"

    __str__ = __repr__

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators with unrelated streams. This one's stream is not advanced."""
        return [Generator.__new__(Generator)._adopt(x) for x in self._state.spawn(n_children)]

    def random(
        self, size: Shape | None = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """Uniform in [0, 1), in float64 or float32."""
        return deliver("random", _core.draws.random(self._state, shape_for(size, out), dtype), out)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Uniform from `low` to `high`."""
        return self._draw(_core.draws.uniform, low, high, size)

    def standard_normal(
        self, size: Shape | None = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """Normal with mean 0 and standard deviation 1, in float64 or float32."""
        x = _core.draws.standard_normal(self._state, shape_for(size, out), dtype)
        return deliver("standard_normal", x, out)

    def normal(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape | None = None
    ) -> ndarray:
        """Normal with mean `loc` and standard deviation `scale`."""
        return self._draw(_core.draws.normal, loc, scale, size)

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
        return self._draw(_core.draws.integers, low, high, size, dtype, endpoint)

    def bytes(self, length: int) -> builtins.bytes:
        """So many random bytes."""
        return self.integers(256, size=length, dtype="uint8").tobytes()

    def choice(
        self,
        a: ArrayLike,
        size: Shape | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Slices of `a`, with the probabilities `p`. An integer stands for its range."""
        try:
            return self._draw(_core.draws.choice, a, shape_for(size), replace, p, axis)
        except NotNumeric:
            return _picked(a, axis, lambda n: self.choice(n, size, replace, p))

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A copy with the slices along `axis` in random order. An integer stands for its range."""
        try:
            x = _core.call_on(self._state.device, as_array, (x,), {})
        except NotNumeric:
            return _picked(x, axis, self.permutation)
        if x.ndim == 0:
            return _core.draws.permutation(self._state, x)
        return x.take(_core.draws.permutation(self._state, x.swapaxes(0, axis).shape[0]), axis)

    def permuted(
        self, x: ArrayLike, *, axis: int | None = None, out: ndarray | None = None
    ) -> ndarray:
        """A copy with each line along `axis`, or else all elements, in its own random order."""
        return deliver("permuted", self._draw(_core.draws.permuted, x, axis), out)

    def shuffle(self, x: ndarray | MutableSequence[Any], axis: int = 0) -> None:
        """As `permutation`, in place. It also takes a list of anything."""
        if not isinstance(x, MutableSequence):
            if not isinstance(x, _core.Array | numpy.ndarray) or x.ndim == 0:
                raise TypeError(f"shuffle: wants a list or an array with an axis, got {x!r}")
            x[...] = self.permutation(x, axis)
        elif axis != 0:
            raise ValueError(f"shuffle: a {type(x).__name__} has only axis 0, got {axis}")
        else:
            for place, entry in enumerate([x[i] for i in self.permutation(len(x)).tolist()]):
                x[place] = entry


def _picked(items: Any, axis: int, positions: Callable[[int], ndarray]) -> Any:
    """For strings, objects and the like: we draw the positions, and NumPy takes the items."""
    items = numpy.asanyarray(items)
    if items.ndim == 0:
        raise TypeError(f"wants an integer or a sequence to draw from, got {items.item()!r}")
    return _numpy_fallback.run(
        numpy.take, items, positions(items.shape[axis]).to_device("native"), axis
    )


def _key_from(seed: Any) -> int:
    if isinstance(
        seed, numpy.random.BitGenerator | numpy.random.Generator | numpy.random.RandomState
    ):
        if _core.is_tracing():
            raise TypeError(
                "default_rng: a traced body runs once, so every item, round and call would get the"
                " same random numbers from NumPy's bit generator; call default_rng outside the body"
            )
        return int(numpy.random.default_rng(seed).bit_generator.random_raw())
    if not isinstance(seed, numpy.random.SeedSequence):
        if numpy.ndim(seed) == 0 and 0 <= (key := operator.index(seed)) < 2**64:
            return key
        seed = numpy.random.SeedSequence(seed.tolist() if hasattr(seed, "tolist") else seed)
    return int(seed.generate_state(1, numpy.uint64)[0])


def default_rng(seed: Any = None, *, device: DeviceLike = None) -> Generator:
    """A generator from a seed, by default one that the system supplies.

    A seed below 2**64 gives the stream that it gives in C++. A larger one, a list or a
    `SeedSequence` is hashed. One of NumPy's generators is asked for a seed.
    """
    if isinstance(seed, Generator):
        return seed
    if seed is None:
        return Generator.__new__(Generator)._adopt(_core.unseeded_generator(device))
    return Generator(seed, 0, device)


def __dir__() -> list[str]:
    return __all__
