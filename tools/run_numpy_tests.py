"""Runs the tests that ship inside NumPy, with their imports redirected to Corewise.

`python run_numpy_tests.py [--wording] [PYTEST FLAGS]`. A test counts as numeric if it made NumPy
run no call in our place. An error must have NumPy's class, and with --wording its words too.
"""

import ast
import collections
import importlib
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy
import pytest

import corewise

TARGET = 0.9
FILES = {
    "linalg": ["linalg"],
    "_core": ["ufunc", "einsum", "indexing", "numeric", "shape_base", "multiarray"],
    "lib": [
        "shape_base",
        "function_base",
        "nanfunctions",
        "arraysetops",
        "twodim_base",
        "arraypad",
    ],
}
NUMERIC_CLASSES_OF_MULTIARRAY = """
    Attributes ArrayConstruction Assignment ZeroRank ScalarIndexing Creation Bool Methods
    Subscripting Binop Pickling FancyIndexing ArgmaxArgminCommon Argmax Argmin MinMax Newaxis Clip
    Compress Putmask Take Lexsort Flat Resize View Stats Vdot Dot Matmul MatmulOperator
    MatmulInplace Inner Choose Repeat Conversion Where Arange Format Device
"""


def is_public(source: str, name: str, module: Any) -> bool:
    """Whether `from source import name` gives what that module of NumPy offers under the name."""
    value = getattr(importlib.import_module(source), name, None)
    return name in module.__all__ and getattr(module, name) is value


class Redirect(ast.NodeTransformer):
    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            if alias.name == "numpy":
                alias.name, alias.asname = "corewise.native", alias.asname or "numpy"
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.AST]:
        imports: list[ast.AST] = []
        for alias in node.names:
            source = str(node.module)
            for module in (numpy, numpy.linalg, numpy.random):
                if source.startswith("numpy") and is_public(source, alias.name, module):
                    source = module.__name__.replace("numpy", "corewise.native")
            imports.append(ast.ImportFrom(source, [alias], 0))
        return imports


class AnyWording(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        callee = ast.unparse(node.func)
        if callee == "pytest.raises":
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "match"]
        elif callee == "assert_raises_regex" and len(node.args) > 1:
            node.args[1] = ast.Constant("")
        return self.generic_visit(node)


def is_check_on_import(node: ast.AST) -> bool:
    starts = "with assert_raises_regex(", "UNARY_OBJECT_UFUNCS.remove("
    return isinstance(node, ast.With | ast.Expr) and ast.unparse(node).startswith(starts)


def redirected(path: Path, checks_wording: bool) -> str:
    tree = Redirect().visit(ast.parse(path.read_text(encoding="utf-8")))
    # A check that runs on import would take all of the file's tests with it.
    for holder in [tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))]:
        holder.body = [node for node in holder.body if not is_check_on_import(node)]
    if path.stem == "test_multiarray":
        kept = {f"Test{name}" for name in NUMERIC_CLASSES_OF_MULTIARRAY.split()}
        tree.body = [
            node
            for node in tree.body
            if not getattr(node, "name", "").lower().startswith("test") or node.name in kept
        ]
    return ast.unparse(tree if checks_wording else AnyWording().visit(tree))


class Score:
    def __init__(self) -> None:
        self.passes: dict[tuple[str, bool], list[bool]] = collections.defaultdict(list)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        before = corewise.counters()["numpy_calls"]
        try:
            return (yield)
        finally:
            item.user_properties.append(("numeric", corewise.counters()["numpy_calls"] == before))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or (report.when == "call" and report.passed):
            is_numeric = bool(dict(report.user_properties).get("numeric", True))
            self.passes[Path(report.fspath).stem, is_numeric].append(report.passed)

    def show(self) -> float:
        """Prints the table, and gives the share of the numeric tests that pass."""
        print("| File | Numeric tests that pass | Others that pass |\n| --- | ---: | ---: |")
        files = sorted({file for file, _ in self.passes})
        for kind in (True, False):
            self.passes["all", kind] = [x for file in files for x in self.passes[file, kind]]
        for file in [*files, "all"]:
            cells = (f"{sum(x)} of {len(x)}" for x in (self.passes[file, k] for k in (True, False)))
            print(f"| {file.removeprefix('test_')} | {' | '.join(cells)} |")
        return sum(self.passes["all", True]) / len(self.passes["all", True])


def main(flags: list[str]) -> int:
    score, checks_wording = Score(), "--wording" in flags
    flags = [flag for flag in flags if flag != "--wording"]
    with tempfile.TemporaryDirectory() as folder:
        for package, names in FILES.items():
            for name in names:
                source = Path(numpy.__file__).parent / package / "tests" / f"test_{name}.py"
                copy = Path(folder) / f"test_{package.strip('_')}_{name}.py"
                copy.write_text(redirected(source, checks_wording), encoding="utf-8")
        quiet = ["-q", "--tb=no", "-W", "ignore", "-p", "no:cacheprovider", "-m", "not slow"]
        pytest.main([folder, f"--rootdir={folder}", "-c", "/dev/null", *quiet, *flags], [score])
    share = score.show()
    print(f"\n{share:.1%} of the numeric tests pass; the target is {TARGET:.0%}.")
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
