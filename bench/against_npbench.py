"""NPBench's NumPy programs with the import changed, against NumPy, on one thread.

`python against_npbench.py FOLDER [ROWS [BACKEND]]`, where FOLDER is a clone of spcl/npbench. Both
sides get the same inputs at preset S, and results are compared by NPBench's own criterion.
"""

import builtins
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy
import threadpoolctl

import corewise

SECONDS_FOR_EACH = 1.0


def load(path: Path, name: str, np: ModuleType) -> Callable[..., Any]:
    """A function of that file, in which `import numpy` gives `np`."""

    def importing(module: str, *rest: Any) -> ModuleType:
        return np if module == "numpy" else builtins.__import__(module, *rest)

    scope: dict[str, Any] = {"__builtins__": vars(builtins) | {"__import__": importing}}
    exec(compile(path.read_text(encoding="utf-8"), path, "exec"), scope)
    return scope[name]  # type: ignore[no-any-return]


def inputs_of(info: dict[str, Any], folder: Path) -> dict[str, Any]:
    values = dict(info["parameters"]["S"])
    if init := info.get("init"):
        make = load(folder / f"{info['module_name']}.py", init["func_name"], numpy)
        made = make(*(values[name] for name in init["input_args"]))
        values |= zip(init["output_args"], made if type(made) is tuple else [made], strict=True)
    return {name: values[name] for name in info["input_args"]}


def run(kernel: Callable[..., Any], inputs: dict[str, Any], np: Any) -> tuple[float, list[Any]]:
    """The seconds, and the results followed by the arrays that it may have changed."""
    given = [np.array(x) if isinstance(x, numpy.ndarray) else x for x in inputs.values()]
    start = time.perf_counter()
    results = kernel(*given)
    seconds = time.perf_counter() - start
    results = results if type(results) is tuple else [] if results is None else [results]
    return seconds, [*results, *(x for x in given if isinstance(x, numpy.ndarray))]


def agree(got: Any, wanted: Any) -> bool:
    got = numpy.asarray(got)
    if numpy.allclose(got, wanted, rtol=1e-5, atol=1e-8, equal_nan=True):
        return True
    return bool(numpy.linalg.norm(got - wanted) <= 1e-5 * numpy.linalg.norm(wanted))


def main(root: Path, rows: str = "", backend: str = "native") -> int:
    sides = numpy, corewise.backend(backend)
    ratios, wrong = {}, []
    print("| Program | NumPy, ms | Ours, ms | Ratio |\n| --- | ---: | ---: | ---: |")
    for path in sorted((root / "bench_info").glob("*.json")):
        if not re.search(rows, path.stem):
            continue
        info = json.loads(path.read_text(encoding="utf-8"))["benchmark"]
        folder = root / "npbench" / "benchmarks" / info["relative_path"]
        inputs = inputs_of(info, folder)
        source = folder / f"{info['module_name']}_numpy.py"
        kernels = [load(source, info["func_name"], np) for np in sides]
        times: list[list[float]] = []
        while len(times) < 3 or (sum(map(sum, times)) < SECONDS_FOR_EACH and len(times) < 50):
            (theirs, wanted), (ours, got) = map(run, kernels, [inputs] * 2, sides)
            times.append([theirs, ours])
        if not all(map(agree, got, wanted)):
            wrong.append(path.stem)
        theirs, ours = map(min, zip(*times, strict=True))
        ratios[path.stem] = theirs / ours
        print(f"| {path.stem} | {theirs * 1e3:.2f} | {ours * 1e3:.2f} | {theirs / ours:.2f} |")
    worst = min(ratios, key=ratios.__getitem__)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios.values()):.2f}, target 1.15.")
    print(f"Worst {worst} at {ratios[worst]:.2f}, target 0.7. Results that differ: {wrong}")
    return 1 if wrong else 0


if __name__ == "__main__":
    with threadpoolctl.threadpool_limits(1):
        sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
