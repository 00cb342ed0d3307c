"""The host compiler and the cache. Whatever goes wrong with them costs speed, never the result."""

import shutil
import stat

import pytest
from support import FREEING_AT_ONCE, UNDER_ASAN, child

import corewise

PRELUDE = """
        import os, corewise.native as np
        f = np.gufunc("(n,n)->(n,n)")(lambda a: np.linalg.inv(a @ a) + {constant})
        def run(count=300_000):
            a = np.broadcast_to(np.eye(4) * 2, (count, 4, 4))
            assert (f(a) == np.eye(4) / 4 + {constant}).all()
            return f"{{np.counters()['compiles']}} " + np.explain(f, a)
"""


def plan(cache, script="print(run())", constant=1, **variables):
    """By default, the number of compilations and the explanation after one large call."""
    lines = "".join(f"        {line}\n" for line in script.splitlines())
    return child(PRELUDE.format(constant=constant) + lines, COREWISE_CACHE_DIR=cache, **variables)


def fake_compiler(folder, commands):
    path = folder / "a compiler; true"
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o700)
    return path


def test_a_new_process_finds_the_kernel_and_survives_its_corruption(tmp_path):
    cache = tmp_path / "new" / "cache"
    assert plan(cache).startswith("1 ")
    (entry,) = cache.glob("*.kernel")
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert (again := plan(cache)).startswith("0 ") and "from the cache" in again
    whole = entry.read_bytes()
    for damaged in (whole[:-100], whole[:-3000] + b"x" + whole[-2999:]):
        entry.write_bytes(damaged)
        assert (mended := plan(cache)).startswith("1 ") and "corrupt" in mended
    assert plan(cache).startswith("0 ")
    assert plan(cache, constant=2, COREWISE_CACHE_SIZE=len(whole) * 3 // 2).startswith("1 ")
    assert len(list(cache.glob("*.kernel"))) == 1 and not entry.exists()


@pytest.mark.parametrize("isa", ["avx2", "sse2"])
def test_each_instruction_set_has_its_own_entry(tmp_path, isa):
    probe = "import corewise; print(corewise.backends()['native'].available)"
    if child(" " + probe, COREWISE_ISA=isa) != "True\n":
        pytest.skip(f"there is no {isa} here")
    assert f"{isa} lanes, compiled" in plan(tmp_path, COREWISE_ISA=isa)
    assert isa.encode() in next(tmp_path.glob("*.kernel")).read_bytes()[:500]


@pytest.mark.skipif(not shutil.which("clang"), reason="there is no clang")
def test_clang_serves_too(tmp_path):
    assert plan(tmp_path, COREWISE_COMPILER="clang").startswith("1 ")


def test_a_cache_that_cannot_be_used_is_explained(tmp_path):
    (tmp_path / "file").touch()
    assert "compiled; the cache" in plan(tmp_path / "file" / "cache")
    tmp_path.chmod(0o777)
    assert "others can write" in plan(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("echo out of luck >&2; exit 1", "the compiler failed: out of luck"),
        ('echo rubbish > "$3"', "cannot be loaded"),
        ("kill -9 $$", "the compiler failed"),
    ],
)
def test_a_failing_compiler_leaves_the_interpreter(tmp_path, commands, cause):
    compiler = fake_compiler(tmp_path, commands)
    shown = plan(tmp_path / "cache", COREWISE_COMPILER=compiler, TMPDIR=tmp_path)
    assert shown.startswith("0 ") and "interpreted, since" in shown and cause in shown
    assert {path.name for path in tmp_path.rglob("*")} == {compiler.name, "cache", ".claims"}


def test_no_compiler_is_needed(tmp_path):
    assert "COREWISE_COMPILER is none" in plan(tmp_path, COREWISE_COMPILER="none")
    without_extra = "import sys; sys.modules['ziglang'] = None"
    script = f"        {without_extra}{PRELUDE.format(constant=1)}        print(run())"
    assert "no C compiler" in child(script, COREWISE_CACHE_DIR=tmp_path, PATH=tmp_path)


def test_small_jobs_never_wait_and_leave_nothing_behind(tmp_path):
    compiler = fake_compiler(tmp_path, "exec sleep 25")
    script = "while 'compiler has finished' not in run(500): pass\nprint(run(500))"
    shown = plan(tmp_path / "cache", script, COREWISE_COMPILER=compiler, TMPDIR=tmp_path)
    assert "until the compiler has finished" in shown
    assert {path.name for path in tmp_path.iterdir()} == {compiler.name, "cache"}


def test_a_fork_during_compilation(tmp_path):
    script = """while "until it is hot" in run(500): pass
if (pid := os.fork()) == 0:
    os._exit(0 if "lanes, compiled" in run() else 1)
print(run(), os.waitpid(pid, 0)[1], sep="")"""
    shown = plan(tmp_path, script)
    assert "lanes, compiled" in shown and shown.endswith("\n0\n")


def test_ctrl_c_ends_an_endless_loop(tmp_path):
    script = """import signal
spin = np.gufunc("()->()")(lambda x: np.while_loop(lambda y: y > 0, lambda y: y + 1, x, 2**62))
signal.signal(signal.SIGALRM, signal.default_int_handler)
for count in (1, 10_000_000):
    signal.setitimer(signal.ITIMER_REAL, 0.8)
    try:
        spin(np.ones(count))
    except KeyboardInterrupt:
        print("stopped")"""
    assert plan(tmp_path, script) == "stopped\nstopped\n"


def test_a_fused_expression_makes_no_temporaries(tmp_path):
    script = """a = np.ones(10_000_000)
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before = peak()
np.evaluate("sum(exp(-a*a)*sin(a)+a)", a=a), np.evaluate("2*a+3*a*sin(a)-a*a", a=a)
print((peak() - before) * 1024 / a.nbytes)"""
    shadow = 1 / 8 if UNDER_ASAN else 0
    assert float(plan(tmp_path, script, **FREEING_AT_ONCE)) < 1.2 + shadow


def test_calls_set_the_compiler_and_the_cache(tmp_path):
    script = f"""print(run())
np.set_cache_dir({str(tmp_path / "chosen")!r})
np.set_compiler("gcc")
print(run())"""
    without, with_gcc = plan(tmp_path / "usual", script, COREWISE_COMPILER="none").split("\n\n")[:2]
    assert without.startswith("0 ") and with_gcc.startswith("1 ")
    assert [entry.parent.name for entry in tmp_path.glob("*/*.kernel")] == ["chosen"]
    assert plan(tmp_path / "small", "np.set_cache_size(0)\nprint(run())").startswith("1 ")
    assert not list(tmp_path.glob("small/*.kernel"))
    with pytest.raises(ValueError, match="set_compiler: wants the name or path of a program"):
        corewise.set_compiler(tmp_path / "missing")
    with pytest.raises(ValueError, match="set_cache_size: wants at least 0 bytes, got -1"):
        corewise.set_cache_size(-1)


def test_the_compiler_of_the_extra_serves_a_machine_with_none(tmp_path):
    pytest.importorskip("ziglang")
    script = """print(run())
import signal, pytest
body = lambda x: np.while_loop(lambda y: y > 0, lambda y: np.exp(-y), x, max_iterations=2**62)
endless = np.compile(body, np.ones(()))
assert "interpreted" not in np.explain(endless, np.ones(8))
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.05)
pytest.raises(KeyboardInterrupt, endless, np.ones(8))"""
    found = plan(tmp_path, script, PATH="", ZIG_GLOBAL_CACHE_DIR=tmp_path / "zig")
    assert found.startswith("1 ") and "interpreted" not in found
