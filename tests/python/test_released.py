"""What was released keeps working: its names, parameters, pickles and random streams."""

import base64
import importlib
import json
import pickle

import numpy
import pytest
from record_release import RECORDS, stored_values, streams, surface
from support import assert_same, on_host

import corewise


@pytest.fixture(params=sorted(RECORDS.glob("*.json")), ids=lambda path: path.stem)
def release(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def takes_every_old_call(old, new):
    """Old parameters keep their places, kinds and defaults, and new ones are optional."""
    by_position = [p for p in old if "POSITIONAL" in p]
    added = [p for p in new if p not in old]
    return (
        new[: len(by_position)] == by_position
        and set(old) <= set(new)
        and all("=" in p or ":VAR_" in p for p in added)
    )


@pytest.mark.parametrize("backend", ["", ".native", ".blas", ".disk", ".opencl", ".cuda", ".dask"])
def test_names_and_parameters_stay(release, backend):
    name = "corewise" + backend
    released = ({} if backend == ".dask" else release["common"]) | release.get(name, {})
    now = surface(importlib.import_module(name), names={x for x in released if "." not in x})
    assert released.keys() <= now.keys()
    # Python itself calls the special methods, some of which are slots with no signature.
    kept = {x: old for x, old in released.items() if old and (now[x] or not x.endswith("__"))}
    changed = [x for x, old in kept.items() if not takes_every_old_call(old, now[x])]
    # Its defaults of None made where(mask, None, None) mean nonzero(mask), which was wrong.
    assert set(changed) <= {"where"}


def test_the_check_of_parameters_tells_a_break_from_an_addition():
    a, b, c = "a:POSITIONAL_OR_KEYWORD", "b:POSITIONAL_OR_KEYWORD=1", "c:KEYWORD_ONLY=2"
    assert takes_every_old_call([a, c], [a, b, c])
    for broken in ([a], [b, a], [a, b.replace("1", "0")], [a, b, "c:KEYWORD_ONLY"]):
        assert not takes_every_old_call([a, b], broken)


def test_pickles_open(release):
    if not corewise.backends()["blas"].available:
        pytest.skip("no BLAS here")
    values = stored_values()
    for title, text in release["pickles"].items():
        got, wanted = pickle.loads(base64.b64decode(text)), values[title.partition(",")[0]]
        assert type(got) is type(wanted), title
        if isinstance(wanted, corewise.ndarray):
            assert_same(got, on_host(wanted))
            assert (got.device, corewise.isscalar(got)) == (wanted.device, "scalar" in title)
        elif isinstance(wanted, corewise.random.Generator):
            assert_same(got.random(2), on_host(corewise.random.default_rng(7).random(7)[5:]))
        elif isinstance(wanted, Exception):
            assert (str(got), got.indices) == ("singular", [(1,)])
        elif title.startswith("traced"):
            assert got(numpy.ones((2, 3))).tolist() == [3, 3]
        elif callable(wanted):
            operands = [numpy.eye(2) * 3] * getattr(wanted, "nin", 1)
            assert_same(got(*operands), on_host(wanted(*operands)))
        else:
            assert got == wanted, title


def test_a_seed_keeps_its_stream(release):
    for got, wanted in zip(streams(), release["streams"]["2026"], strict=True):
        # Normal draws pass through elementary functions, whose last bits differ by CPU.
        numpy.testing.assert_allclose(got, wanted, rtol=1e-14)
