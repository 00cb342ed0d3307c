"""Records a release: `python record_release.py COMMIT`, with that release installed.

test_released.py holds every later version to the record, so a record is never written again.
"""

import base64
import inspect
import json
import pickle
import sys
from pathlib import Path

import numpy

import corewise
import corewise.disk
import corewise.native

RECORDS = Path(__file__).parents[1] / "released"


def parameters_of(function):
    """As `name:kind` or `name:kind=default`. None if it has no signature."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        f"{p.name}:{p.kind.name}" + ("" if p.default is p.empty else f"={p.default!r}")
        for p in parameters
    ]


def members_of(owner):
    """The public names. Of a class they include the special methods that it adds to `object`."""
    if inspect.ismodule(owner):
        return getattr(owner, "__all__", None) or [x for x in dir(owner) if x[0] != "_"]
    special = [x for x in dir(owner) if x.endswith("__") and x not in dir(object)]
    methods = [x for x in special if callable(getattr(owner, x, None))]
    return [x for x in dir(owner) if x[0] != "_"] + methods


def surface(owner, prefix="", names=()):
    """The parameters of everything public below `owner`, by its dotted name."""
    found = {}
    for name in names or members_of(owner):
        value = getattr(owner, name)
        home = getattr(value, "__module__", None) or getattr(value, "__name__", "")
        is_ours = home.startswith("corewise")
        has_parameters = isinstance(value, corewise.ufunc) or inspect.isfunction(value)
        found[prefix + name] = parameters_of(value) if has_parameters and is_ours else None
        if is_ours and (inspect.ismodule(value) or inspect.isclass(value)):
            found |= surface(value, f"{prefix}{name}.")
    return found


def stored_values():
    """One of each thing that users can pickle."""
    np = corewise.native
    grid = np.arange(6).reshape(2, 3)
    generator = np.random.default_rng(7)
    generator.random(5)
    return {
        **{f"array of {x}": grid.astype(x) for x in "?bBhHiIlLefdFD"},
        "column-major": grid.T,
        "strided": grid[::-1, ::2],
        "empty": grid[:0],
        "scalar": grid.sum(),
        "no dimensions": np.asarray(2.5),
        "on blas": grid.to_device("blas"),
        "on disk": grid.to_device("disk"),
        "device": corewise.Device("disk"),
        "generator": generator,
        "ufunc": np.add,
        "gufunc": corewise.linalg.det,
        "function": np.linalg.norm,
        "traced gufunc": np.gufunc("(n)->()")(numpy.sum),
        "result": np.linalg.slogdet(np.eye(2)),
        "error": np.linalg.LinAlgError("singular", [(1,)]),
    }


def streams():
    """What one seed gives, draw after draw."""
    rng = corewise.native.random.default_rng(2026)
    draws = [
        rng.random(3),
        rng.random(3, "float32"),
        rng.uniform(-1, 3, 3),
        rng.integers(-5, 1000, 4),
        rng.permutation(6),
        rng.standard_normal(3),
        rng.normal(1, 2, 3),
        corewise.native.random.default_rng([1, 2**70]).random(2),
    ]
    return [draw.tolist() for draw in draws]


if __name__ == "__main__":
    import corewise.dask

    common = surface(corewise.native)
    record = {
        "common": common,
        "corewise.disk": {k: v for k, v in surface(corewise.disk).items() if k not in common},
        "corewise.dask": dict.fromkeys(corewise.dask.__all__),
        "pickles": {
            f"{name}, protocol {protocol}": base64.b64encode(pickle.dumps(x, protocol)).decode()
            for name, x in stored_values().items()
            for protocol in (2, 5)
        },
        "streams": {"2026": streams()},
    }
    sections = (
        f'"{title}": {{\n'
        + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        + "\n}"
        for title, entries in record.items()
    )
    text = "{\n" + ",\n".join(sections) + "\n}\n"
    (RECORDS / f"{sys.argv[1]}.json").write_text(text, encoding="utf-8")
