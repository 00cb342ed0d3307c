"""Exported C compiles without a warning, and gives NumPy's results. SLOW=1 tries much more."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from cases import CASES, operands_for, sample
from exported import STRICT, TARGETS, Exported
from programs import Program
from support import as_tuple, assert_same
from test_random_programs import gufuncs_of

import corewise.native as np

SLOW = "SLOW" in os.environ
COUNT = 37  # More than a block of any vectors, and no multiple of one.
ROOT = Path(__file__).parents[2]
uniform = numpy.random.default_rng(0).uniform


def check(folder, function, operands, wanted, ulps=0, **how):
    for *results, statuses in Exported(folder, function, operands, wanted).run(**how):
        assert_same([np.asarray(x) for x in results], wanted, ulps)
        assert not statuses.any()


@np.gufunc("(n,n),(t,n),(k),(k),()->(t,n),(n),(),()")
def mixed(a, forces, table, signal, power):
    def step(x, force):
        x = np.linalg.solve(a, np.sin(x) + force)
        return x, x

    path = np.scan(step, np.zeros(len(a)), forces)[1]
    slope = np.grad(lambda x: np.log(np.sum(np.exp(x))))(path[-1])
    root = np.while_loop(
        lambda r: abs(r * r - power) > 1e-15,
        lambda r: (r + power / r) / 2,
        power,
        max_iterations=50,
    )
    return path, slope, root, np.sqrt(table[np.argmax(signal)])


@pytest.mark.parametrize("target", TARGETS)
def test_loops_solves_derivatives_and_lookups(tmp_path, target):
    a, forces = uniform(-1, 1, (COUNT, 3, 3)) + 4 * numpy.eye(3), uniform(-9, 9, (COUNT, 30, 3))
    table, signal = uniform(size=5).astype("f"), uniform(size=(COUNT, 5)).astype("f")
    power, path = uniform(1, 2, COUNT), [numpy.zeros((COUNT, 3))]
    for force in forces.swapaxes(0, 1):
        path.append(numpy.linalg.solve(a, (numpy.sin(path[-1]) + force)[..., None])[..., 0])
    weights = numpy.exp(path[-1])
    wanted = [
        numpy.stack(path[1:], 1),
        weights / weights.sum(1, keepdims=True),
        power**0.5,
        table[signal.argmax(1)] ** 0.5,
    ]
    check(tmp_path, mixed, [a, forces, table, signal, power], wanted, 16, target=target)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("target", TARGETS if SLOW else ["gcc", "oldest CPU"])
def test_elementary_functions_are_within_4_ulp_with_the_special_values(tmp_path, dtype, target):
    def body(np, x, y):
        names = "exp", "log", "sin", "cos", "tan", "tanh", "arctan"
        return *(getattr(np, name)(x) for name in names), np.arctan2(x, y)

    limits = numpy.finfo(dtype)
    edges = [0, 1, 20, 86, 104, 707, 746, 4096, 1e6, limits.tiny, limits.max, numpy.inf, numpy.nan]
    sizes = [
        *edges,
        *numpy.arange(300) * numpy.pi / 2,
        *uniform(0, 2, 3000),
        *10 ** uniform(-9, 7, 3000),
        *uniform(0, 760, 1000),
    ]
    x = numpy.array(sizes, dtype)
    x = numpy.concatenate([x, numpy.nextafter(x, 0), -x])
    y = numpy.concatenate([x[::-1][: len(x) // 2], x[len(x) // 2 :]])
    with numpy.errstate(all="ignore"):
        wanted = [z.astype(dtype) for z in body(numpy, x.astype("g"), y.astype("g"))]
    f = np.gufunc("(),()->" + ",".join(["()"] * 8))(lambda x, y: body(np, x, y))
    for *results, _ in Exported(tmp_path, f, [x, y], wanted).run(target):
        for got, right in zip(results, wanted, strict=True):
            is_number = ~numpy.isnan(right)
            assert (numpy.isnan(got) != is_number).all()
            assert (numpy.signbit(got) == numpy.signbit(right))[is_number].all()
            numpy.testing.assert_array_max_ulp(got[is_number], right[is_number], 4)


@pytest.mark.parametrize("seed", range(150 if SLOW else 4))
def test_a_random_program(tmp_path, seed):
    program = Program(seed)
    if "| 0) ** " in program.source:
        pytest.skip("an integer exponent that may be negative is refused")
    wanted = program.expected()
    whole = gufuncs_of(np, program, wanted)[0]
    signature = whole.signature.replace(",(),()->", "->")
    f = np.gufunc(signature)(lambda *item: whole(*item, *program.numbers))
    stacks, wanted = ([numpy.concatenate([x] * 3) for x in xs] for xs in (program.stacks, wanted))
    check(
        tmp_path,
        f,
        stacks,
        wanted,
        target=["gcc", "clang", "aarch64"][seed % 3],
        level="-O2" if SLOW else "-O1",
    )


@pytest.mark.parametrize(
    ("case", "n", "dtype"),
    [
        pytest.param(case, n, dtype, id=f"{case.name}-{n}-{dtype}")
        for case in CASES
        for n, dtype in [(3, "d"), (2, "F"), (18, "f")]
        if SLOW or (case.name, n) in [("eigh", 2), ("solve", 18)]
    ],
)
def test_linear_algebra(tmp_path, case, n, dtype):
    rng = numpy.random.default_rng(0)
    operands = operands_for(case, sample(rng, (COUNT, n, n), dtype), rng, [2])
    like = as_tuple(case.call(np.linalg, *map(np.asarray, operands)))
    cores = lambda arrays, letter: ",".join(  # noqa: E731
        f"({','.join(f'{letter}{i}_{k}' for k in range(1, x.ndim))})" for i, x in enumerate(arrays)
    )
    f = np.gufunc(f"{cores(operands, 'i')}->{cores(like, 'o')}")(
        lambda *x: tuple(as_tuple(case.call(np.linalg, *x)))
    )
    for *results, statuses in Exported(tmp_path, f, operands, like).run(level="-O1"):
        wide = [x.astype(numpy.result_type(x, float)) for x in (*results, *operands)]
        assert numpy.max(case.check(*wide)) < 12 * numpy.finfo(dtype).eps
        assert not statuses.any()


@pytest.mark.parametrize("dtype", "?bBhHiIlLefdFD" if SLOW else "bf")
def test_every_ufunc(tmp_path, dtype):
    """Against the library's own, which other tests compare with NumPy's."""
    x, y = sample(numpy.random.default_rng(0), (2, COUNT), "D" if dtype in "FD" else "d") * 9
    x, y = np.asarray(x).astype(dtype), np.asarray(y).astype(dtype)
    chosen = {
        f.__name__: f for f in vars(np).values() if isinstance(f, np.ufunc) and not f.signature
    }
    chosen = [
        f
        for name, f in chosen.items()
        if any(loop.startswith(dtype * f.nin + "->") for loop in f.types)
        and not (name == "power" and dtype in "bhil")
    ]

    def body(x, y):
        results = [z for f in chosen for z in as_tuple(f(*(x, y, x)[: f.nin]))]
        kinds = sorted({z.dtype.char for z in results})
        return tuple(np.stack([z for z in results if z.dtype.char == kind], -1) for kind in kinds)

    wanted = [numpy.asarray(z) for z in body(x, y)]
    f = np.gufunc("(),()->" + ",".join(f"(n{i})" for i in range(len(wanted))))(body)
    exported = Exported(tmp_path, f, [x, y], wanted)
    for target in TARGETS if SLOW else ["clang"]:
        for *results, _ in exported.run(target, "-O1"):
            for got, right in zip(results, wanted, strict=True):
                if right.dtype.kind in "fc":
                    error = 64 * float(numpy.finfo(right.dtype).eps)
                    numpy.testing.assert_allclose(got, right, rtol=error, atol=error)
                else:
                    numpy.testing.assert_array_equal(got, right)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the compilers are for another CPU")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_it_compiles_for_avx512(tmp_path, compiler):
    for dtype in "fd":
        np.export_c(np.linalg.eigvalsh, np.eye(2, dtype=dtype), name="f", directory=tmp_path)
        command = [compiler, "-O1", "-march=skylake-avx512", *STRICT, "-c", "f.c"]
        subprocess.run(command, cwd=tmp_path, check=True)
        assert "zmm" in subprocess.check_output(["objdump", "-d", tmp_path / "f.o"], text=True)


def test_a_fit(tmp_path):
    t, wanted = numpy.linspace(0, 2, 9), uniform(0.5, 2, (COUNT, 2))
    fit = np.gufunc("(t),(t)->(2)")(
        lambda y, t: np.optimize.curve_fit(lambda t, a, k: a * np.exp(-k * t), t, y, p0=(1, 1)).x
    )
    check(
        tmp_path,
        fit,
        [wanted[:, :1] * numpy.exp(-wanted[:, 1:] * t), t],
        [wanted],
        1e8,
        level="-O1",
    )


def test_halves_integers_and_numbers(tmp_path):
    def body(np, h, x, k, scale):
        return h.astype("f") * scale, x.astype("e"), k // 7 + k % 5 * k, (x * 99).astype("i") << 3

    h = numpy.arange(0, 65536, 13, "H").view("e")
    with numpy.errstate(invalid="ignore"):
        x = numpy.concatenate([(h[:-1].astype("d") + h[1:]) / 2, [65519.9]])
    x[~(abs(x) < 1e6)] = 65520
    operands = [h, x, h.view("h"), numpy.float32(0.5)]
    with numpy.errstate(all="ignore"):
        wanted = body(numpy, *operands)
    check(
        tmp_path,
        np.gufunc("(),(),(),()->(),(),(),()")(lambda *x: body(np, *x)),
        operands,
        wanted,
        target="sanitizers",
        level="-O0",
    )
    files = np.export_c(np.multiply, np.ones(3, "f"), 0.5, name="scale", directory=tmp_path)
    assert "in1: float32 of shape (); a stack has one for all" in files.header.read_text()


def test_each_item_has_a_status_that_the_header_explains(tmp_path):
    f = np.gufunc("(n,n),()->(n)")(lambda a, i: np.linalg.inv(a)[i])
    a, i = numpy.tile(2 * numpy.eye(2), (COUNT, 1, 1)), numpy.ones(COUNT, int)
    a[[3, 36]], i[30] = 0, 10**9
    exported = Exported(tmp_path, f, [a, i], [a[:, 0]])
    meanings = dict(re.findall(r"\* +(\d+) +(.*)", exported.files.header.read_text()))
    for rows, statuses in exported.run("sanitizers", "-O0"):
        found = {k: meanings[str(status)] for k, status in enumerate(statuses) if status}
        singular = "a matrix is singular"
        assert found == {3: singular, 30: "an index is out of bounds", 36: singular}
        assert (rows[statuses == 0] == [0, 0.5]).all() and numpy.isnan(rows[3]).all()


def test_draws_follow_their_keys(tmp_path):
    rng = np.random.default_rng(0)
    f = np.gufunc("()->(2)")(lambda mean: rng.normal(mean, 1, 2))
    keys = numpy.arange(4000, dtype="Q") // 2
    exported = Exported(tmp_path, f, [numpy.full(4000, 5.0)], [numpy.zeros((4000, 2))], [keys])
    (stacked, _), (single, _) = exported.run(level="-O1")
    numpy.testing.assert_allclose(stacked, single, atol=1e-14)
    assert (stacked[::2] == stacked[1::2]).all() and len(numpy.unique(stacked)) == 4000
    assert abs(stacked.mean() - 5) < 0.06 and abs(stacked.std() - 1) < 0.05


def test_it_needs_only_libm_and_has_no_state_or_text_of_the_users(tmp_path):
    table = np.arange(2000.0)

    @np.gufunc("(secret,secret)->()")
    def secret(a):
        return np.linalg.inv(a).sum() + np.interp(np.cbrt(a[0, 0]), table, table)

    files = np.export_c(secret, np.eye(2), name="step", directory=tmp_path)
    assert not re.search("secret|test_export", files.source.read_text() + files.header.read_text())
    subprocess.run(["gcc", "-O2", "-c", "step.c"], cwd=tmp_path, check=True)
    subprocess.run(["g++", "-Wall", "-Werror", "-fsyntax-only", files.header], check=True)
    listed = subprocess.check_output(["nm", "step.o"], cwd=tmp_path, text=True)
    symbols = [tuple(line.split()[-2:]) for line in listed.splitlines()]
    assert {x for x in symbols if x[0] not in "rt" and not x[1].startswith(("mem", "_"))} == {
        ("T", "step"),
        ("T", "step_stack"),
        ("U", "cbrt"),
    }


@pytest.mark.parametrize(
    "name",
    [
        "",
        "2d",
        "a-b",
        "../up",
        "a;b",
        "é",
        "_x",
        "x" * 201,
        "int",
        "class",
        "sinf",
        "f64",
        "main",
        "a\0",
    ],
)
def test_a_bad_name_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="export_c: the name must be .*identifier"):
        np.export_c(np.linalg.inv, np.eye(2), name=name, directory=tmp_path)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_exported_says_why_and_leaves_the_old_files(tmp_path):
    old = np.export_c(np.sqrt, np.ones(3), name="f", directory=tmp_path).source.read_text()
    with pytest.raises(ValueError, match=r"sort at test_export.py:\d+ has no form .*\(33,\)"):
        np.export_c(lambda x: np.sort(x), np.ones(33), name="f", directory=tmp_path)
    with pytest.raises(ValueError, match="sign of an integer's exponent"):
        np.export_c(np.power, np.arange(2), np.arange(2), name="f", directory=tmp_path)
    with pytest.raises(OSError, match="export_c: .*cannot create"):
        np.export_c(np.sqrt, np.ones(3), name="f", directory=tmp_path / "f.c")
    assert (tmp_path / "f.c").read_text() == old


def test_the_example_builds_into_a_c_program(tmp_path):
    example = ROOT / "examples/export"
    subprocess.run([sys.executable, "-B", example / "radar.py"], cwd=tmp_path, check=True)
    command = [
        "gcc",
        "-O1",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-I.",
        example / "main.c",
        "radar.c",
        "-lm",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "turns by 0.20 radians" in subprocess.check_output(tmp_path / "a.out", text=True)
