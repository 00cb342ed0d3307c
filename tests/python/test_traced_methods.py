"""A gufunc as a method."""

import collections
import copy
import dataclasses
import functools
import gc
import operator
import pickle
import types
import typing
import weakref

import numpy
import pytest
from numpy.testing import assert_allclose
from support import assert_same

import corewise

X = numpy.arange(12.0).reshape(4, 3)
runs = []


class Model:
    offset = 1.0

    def __init__(self, gain):
        self.gain, self.state = gain, X

    @corewise.gufunc("(n)->(n)")
    def step(self, x, dt=1):
        """One step."""
        runs.append(None)
        return self.gain * x * dt

    @classmethod
    @corewise.gufunc("(n)->(n)")
    def shift(cls, x):
        return x + cls.offset

    @corewise.gufunc("(n)->(n)")
    @classmethod
    def unshift(cls, x):
        return x - cls.offset

    @staticmethod
    @corewise.gufunc("(n)->()")
    def total(x):
        return x.sum()

    @corewise.gufunc("(n)->(n)")
    def double(x, by=2):
        return by * x

    def __call__(self):
        self.state = self.step(self.state)


class Derived(Model):
    offset = 2.0

    @corewise.gufunc("(n)->(n)")
    def step(this, x):
        return super().step(x, dt=2) + this.shift(x)


def test_each_instance_has_its_own_trace(xp):
    first, second = Model(2.0), Model(3.0)
    runs.clear()
    for model in (first, second, first, second):
        assert_same(model.step(xp.asarray(X)), model.gain * X)
    assert len(runs) == 2
    out = xp.empty((3, 4))
    assert Model.step(first, xp.asarray(X), dt=0.5, axes=[1, 0], out=out) is out
    assert_same(out, X.T)
    assert (first.step.nin, first.step.signature, first.step.__doc__) == (
        1,
        "(n)->(n)",
        "One step.",
    )
    assert vars(first).keys() == {"gain", "state"}


def test_attributes_that_the_body_does_not_read_may_change_freely():
    model = Model(2.0)
    runs.clear()
    for _ in range(3):
        model()
    assert_same(model.state, 8 * X)
    assert len(runs) == 1


def gain_of(model):
    return model.gain


READERS = {"gain": gain_of}


@pytest.mark.parametrize(
    "read",
    [
        lambda self: self.gain,
        lambda self: self.computed,
        lambda self: self.helper(),
        lambda self: self.parts[0]["inner"].level,
        lambda self: self.closure(),
        lambda self: self.numpys[0],
        lambda self: self.ours[0],
        lambda self: {"a": 2.0, "b": 3.0}[self.mode],
        lambda self: self[0],
        lambda self: gain_of(self),
        lambda self: READERS["gain"](self),
        lambda self: getattr(self, "GAIN".lower()),
        operator.attrgetter("gain"),
    ],
)
def test_a_changed_attribute_is_never_stale(read):
    class Reader:
        def __init__(self):
            self.numpys, self.ours = numpy.zeros(2), corewise.zeros(2)
            self.parts = [{"inner": types.SimpleNamespace(owner=self)}]
            self.closure = lambda: self.gain

        @property
        def computed(self):
            return self.helper()

        def helper(self):
            return self.gain

        def __getitem__(self, _):
            return self.gain

        reading = read if isinstance(read, types.FunctionType) else lambda self: read(self)

        @corewise.gufunc("()->()")
        def scale(self, x):
            return x * self.reading()

    reader = Reader()
    for reader.mode, reader.gain in (("a", 2.0), ("b", 3.0)):
        reader.numpys[0] = reader.ours[0] = reader.parts[0]["inner"].level = reader.gain
        assert corewise.explain(reader.scale, X)
        assert_same(reader.scale(X), reader.gain * X)


def test_nor_is_one_that_a_librarys_method_reads():
    class Settings(collections.UserDict):
        @corewise.gufunc("()->()")
        def scale(self, x):
            return x * self.get("gain")

    settings = Settings()
    for settings["gain"] in (2.0, 3.0):
        assert_same(settings.scale(X), settings["gain"] * X)


def test_a_body_may_fill_a_cache():
    class Cached:
        runs = 0

        @functools.cached_property
        def table(self):
            return numpy.arange(3.0)

        @corewise.gufunc("(n)->(n)")
        def scale(self, x):
            self.runs += 1
            return x * self.table

    cached = Cached()
    for _ in range(3):
        assert_same(cached.scale(X), X * [0, 1, 2])
    assert cached.runs == 1


def test_instances_of_every_kind():
    @corewise.gufunc("()->()")
    def scale(self, x):
        return self.gain * x

    record = dataclasses.make_dataclass
    for base in (
        record("Plain", ["gain"]),
        record("Frozen", ["gain"], frozen=True, slots=True),
        typing.NamedTuple("Tuple", [("gain", float)]),
        type("Slots", (), {"__slots__": "gain", "__init__": lambda s, g: setattr(s, "gain", g)}),
    ):
        kind = type("Kind", (base,), {"scale": scale, "__slots__": ()})
        for gain in (2.0, 3.0):
            assert_same(kind(gain).scale(X), gain * X)


def test_an_instance_is_freed_at_once():
    model = Model(numpy.ones(3))
    model.step(X, dt=2.0)
    reference = weakref.ref(model)
    gc.disable()
    try:
        del model
        assert reference() is None
    finally:
        gc.enable()


def test_class_methods_static_methods_and_inheritance(monkeypatch):
    for owner in (Model, Model(0), Derived, Derived(0)):
        assert_same(owner.shift(X), X + owner.offset)
        assert_same(owner.unshift(X), X - owner.offset)
        assert_same(owner.total(X), X.sum(1))
        assert_same(owner.double(X), 2 * X)
    derived = Derived(3.0)
    assert_same(derived.step(X), 7 * X + 2)
    monkeypatch.setattr(Derived, "offset", 5.0)
    assert_same(derived.step(X), 7 * X + 5)


def test_pickles_copies_and_dask():
    model = Model(2.0)
    model.step(X)
    twin = copy.copy(model)
    twin.gain = 3.0
    assert_same(twin.step(X), 3 * X)
    assert_same(pickle.loads(pickle.dumps(model.step))(X), 2 * X)
    assert_same(pickle.loads(pickle.dumps(Derived.shift))(X), X + 2)
    assert pickle.loads(pickle.dumps(Model.step)) is Model.step
    assert pickle.loads(pickle.dumps(Model.total)) is Model.total

    da = pytest.importorskip("dask.array")
    lazy = da.from_array(X, chunks=(2, 3))
    total = model.step(lazy, dt=2.0) + twin.step(lazy, dt=2.0)
    assert_allclose(pickle.loads(pickle.dumps(total)).compute(), 10 * X)


def test_in_another_body_a_changed_number_warns():
    model = Model(2.0)
    outer = corewise.gufunc("(n)->()")(lambda x: model.step(x).sum())
    assert_same(outer(X), 2 * X.sum(1))
    model.gain = 3.0
    with pytest.warns(RuntimeWarning, match="gain"):
        outer(X)


def test_mistakes():
    class Noisy:
        rng = numpy.random.default_rng(0)

        @corewise.gufunc("()->()")
        def shake(self, x):
            return x + self.rng.normal()

    with pytest.raises(TypeError, match="self.rng"):
        Noisy().shake(X)
    with pytest.raises(TypeError, match="step: is a method"):
        Model.step(X)
    with pytest.raises(TypeError, match="has 2 inputs"):
        corewise.gufunc("(),()->()")(lambda self: self)
