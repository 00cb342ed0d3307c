"""Times traced gufuncs and fused expressions against NumPy, JAX, Numba and numexpr, on one thread.

Usage: functions.py [PATTERN]    Runs the rows whose "table: label" matches the pattern.

With COREWISE_COMPILER=none it times the interpreter.
"""

# ruff: noqa: E402

import os
import tempfile

# Before the libraries start their pools. JAX obeys only the affinity mask.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ.update(OPENBLAS_NUM_THREADS="1", COREWISE_NUM_THREADS="1", NUMEXPR_NUM_THREADS="1")
CACHE = tempfile.TemporaryDirectory()
os.environ.setdefault("COREWISE_CACHE_DIR", CACHE.name)

import importlib
import re
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy
from bodies import BODIES, Body
from tables import print_rows, speed_up
from timing import best_times

import corewise.native as corewise

PATTERN = sys.argv[1] if len(sys.argv) > 1 else ""
COMPILED = os.environ.get("COREWISE_COMPILER") != "none"
jax, numba, numexpr = map(importlib.import_module, ("jax", "numba", "numexpr"))
jax.config.update("jax_enable_x64", True)


def is_chosen(table: str, label: str) -> bool:
    return re.search(PATTERN, f"{table}: {label}") is not None


def measure(label: str, calls: list[Callable[[], Any]]) -> list[float]:
    """The second is NumPy's, whose results the others must have."""
    results = [result if isinstance(result := call(), tuple) else (result,) for call in calls]
    for result in results:
        for got, wanted in zip(result, results[1], strict=True):
            if not numpy.allclose(numpy.asarray(got), wanted, 1e-7, 1e-9):
                sys.exit(f"{label}: the results differ")
    return best_times([timeit.Timer(call) for call in calls])


def contenders(body: Body, count: int) -> list[Callable[[], Any]]:
    given = body.operands(numpy.random.default_rng(0), count)
    ours, on_jax = [corewise.array(x) for x in given], [jax.numpy.asarray(x) for x in given]
    traced = corewise.gufunc(body.signature)(body.for_item(corewise, corewise.while_loop))

    def jax_loop(condition: Any, step: Any, state: Any, max_iterations: int) -> Any:
        return jax.lax.while_loop(condition, step, state)

    item = body.for_item(jax.numpy, jax_loop)
    jitted = jax.jit(jax.numpy.vectorize(item, signature=body.signature))
    compiled = body.for_numba(numba)
    return [
        lambda: traced(*ours),
        lambda: body.for_stack(*given),
        lambda: jax.block_until_ready(jitted(*on_jax)),
        lambda: compiled(*given),
    ]


def gufuncs() -> Iterator[list[str]]:
    for name, count, target in [
        ("Kalman update", 200_000, 8 if COMPILED else 3),
        ("Kalman update", 40, None),
        ("Strain energy", 1_000_000, None),
        ("Kepler's equation", 1_000_000, None),
    ]:
        if is_chosen("Gufuncs", label := f"{name}, {count:,} items"):
            times = measure(label, contenders(BODIES[name], count))
            leads = (
                speed_up(times[1] / times[0], 4 if count == 40 else None),
                speed_up(min(times[1:]) / times[0], target),
            )
            yield [label, *(f"{t / count * 1e9:,.1f}" for t in times), *leads]


def expression_calls(text: str, given: dict[str, Any]) -> list[Callable[[], Any]]:
    def function(np: Any) -> Any:
        return eval(f"lambda a, b, d: {text}", dict(vars(np)))

    ours = {name: corewise.array(x) for name, x in given.items()}
    on_jax = [jax.numpy.asarray(x) for x in given.values()]
    plain, jitted = function(numpy), jax.jit(function(jax.numpy))
    if text.startswith("sum"):
        compiled = numba.njit(plain)
    else:
        compiled = numba.vectorize(["f8(f8,f8,f8)"])(plain)
    return [
        lambda: corewise.evaluate(text, **ours),
        lambda: plain(**given),
        lambda: jitted(*on_jax).block_until_ready(),
        lambda: compiled(*given.values()),
        lambda: numexpr.evaluate(text, given),
    ]


def expressions() -> Iterator[list[str]]:
    rng = numpy.random.default_rng(0)
    for text, target in [
        ("2*a+3*b*d-a*a", 0.95),
        ("exp(-a*a)*sin(b)+d", 3),
        ("sum((a-b)**2*d)", None),
    ]:
        if is_chosen("Expressions", label := f"`{text}`"):
            given = {name: rng.normal(size=10_000_000) for name in "abd"}
            times = measure(label, expression_calls(text, given))
            lead = speed_up(min(times[1:]) / times[0], target if COMPILED else None)
            yield [label, *(f"{t * 1e3:,.1f}" for t in times), lead]


FIRST_CALL = """
import sys, time, numpy, corewise.native as np
from bodies import BODIES
body = BODIES[sys.argv[1]]
operands = [np.array(x) for x in body.operands(numpy.random.default_rng(0), int(sys.argv[2]))]
start = time.perf_counter()
np.gufunc(body.signature)(body.for_item(np, np.while_loop))(*operands)
print(time.perf_counter() - start, np.counters()["compiles"])
"""


def first_calls() -> Iterator[list[str]]:
    """Each in a new process, which for the last has the cache of the one before."""
    for name, body in BODIES.items():
        if not (COMPILED and is_chosen("First call", name)):
            continue
        row = [name]
        with tempfile.TemporaryDirectory() as cache:
            for count, compiles in (("40", "0"), ("200000", "1"), ("200000", "0")):
                seconds, compiled = subprocess.check_output(
                    [sys.executable, "-B", "-c", FIRST_CALL, name, count],
                    cwd=Path(__file__).parent,
                    env=os.environ | {"COREWISE_CACHE_DIR": cache},
                    text=True,
                ).split()
                if compiled != compiles:
                    sys.exit(f"{name}: expected {compiles} compilations, got {compiled}")
                row.append(f"{float(seconds) * 1e3:,.0f}")
        start = time.perf_counter()
        body.for_numba(numba)
        yield [*row, f"{(time.perf_counter() - start) * 1e3:,.0f}"]


def main() -> None:
    versions = (
        f"{module.__name__} {module.__version__}" for module in (numpy, jax, numba, numexpr)
    )
    print("compiled" if COMPILED else "interpreted", *versions, sep=", ", end="\n\n")
    peers = ["Corewise", "NumPy", "JAX", "Numba"]
    print_rows(["Gufuncs, ns per item", *peers, "over NumPy", "over the best"], [*gufuncs()])
    print_rows(["Expressions, ms", *peers, "numexpr", "over the best"], [*expressions()])
    head = ["First call, ms", "40 items", "200,000 items", "from the cache", "Numba's compilation"]
    print_rows(head, [*first_calls()])


if __name__ == "__main__":
    main()
