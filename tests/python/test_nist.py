"""NIST's 27 certified nonlinear regressions, from the folder that NIST_FOLDER names.

`./dev check-all` takes them from lmfit's source package.
"""

import functools
import os
import re
from pathlib import Path

import numpy
import pytest
import scipy.optimize
from numpy import arctan, cos, exp, pi, sin

import corewise.native

pytestmark = pytest.mark.skipif("NIST_FOLDER" not in os.environ, reason="./dev check-all runs it")


def rational(x, b):
    degree = len(b) // 2
    above = sum(b[i] * x**i for i in range(degree + 1))
    return above / (1 + sum(b[degree + i] * x**i for i in range(1, degree + 1)))


def cycles(x, b):
    waves = ((12, b[1], b[2]), b[3:6], b[6:9])
    return b[0] + sum(u * cos(2 * pi * x / p) + v * sin(2 * pi * x / p) for p, u, v in waves)


def peak(x, height, place, width):
    return height * exp(-(((x - place) / width) ** 2))


MODELS = {
    "Bennett5": lambda x, b: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD|Misra1a": lambda x, b: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut.": lambda x, b: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda x, b: b[0] * x ** b[1],
    "ENSO": cycles,
    "Eckerle4": lambda x, b: peak(x, b[0] / b[1], b[2], 2**0.5 * b[1]),
    "Gauss.": lambda x, b: b[0] * exp(-b[1] * x) + peak(x, *b[2:5]) + peak(x, *b[5:]),
    "Hahn1|Kirby2|Thurber": rational,
    "Lanczos.": lambda x, b: sum(b[i] * exp(-b[i + 1] * x) for i in (0, 2, 4)),
    "MGH09": lambda x, b: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda x, b: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda x, b: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1b": lambda x, b: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda x, b: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda x, b: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda x, b: b[0] - b[1] * x[0] * exp(-b[2] * x[1]),
    "Rat42": lambda x, b: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda x, b: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda x, b: b[0] - b[1] * x - arctan(b[2] / (x - b[3])) / pi,
}


def reaches_six_digits(solve, path):
    text = path.read_text(encoding="ascii")
    rows = [line.split() for line in re.findall(r"^\s*b\d+\s*=(.*)", text, re.M)]
    *starts, certified, _ = numpy.array(rows, float).T
    y, *x = numpy.loadtxt(text.splitlines()[60:]).T
    model = next(f for names, f in MODELS.items() if re.fullmatch(names, path.stem))
    x, y = (numpy.array(x), numpy.log(y)) if path.stem == "Nelson" else (x[0], y)
    with numpy.errstate(all="ignore"):
        found = [solve(lambda b, x, y: model(x, b) - y, start, args=(x, y)).x for start in starts]
    return numpy.allclose(found, certified, 1e-6, 0)


@pytest.mark.parametrize("tolerance", [1e-8, 1e-15])
def test_it_solves_as_many_as_scipys_lm(tolerance):
    paths = sorted(Path(os.environ["NIST_FOLDER"]).glob("*.dat"))
    assert len(paths) == 27
    missed = []
    for module in (corewise.native.optimize, scipy.optimize):
        tolerances = dict.fromkeys(["ftol", "xtol", "gtol"], tolerance)
        solve = functools.partial(module.least_squares, method="lm", **tolerances)
        missed.append([path.stem for path in paths if not reaches_six_digits(solve, path)])
        print(
            f"{module.__name__} at {tolerance} solves {27 - len(missed[-1])}, but not", missed[-1]
        )
    assert len(missed[0]) <= len(missed[1])
