"""Fails if modules of the Python package import each other in a circle.

Every import counts: those in functions, under TYPE_CHECKING and in stubs, and `import_module`.
"""

import ast
import fnmatch
import graphlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent / "python" / "corewise"

# The extension is handed the class `ndarray` at start-up, and its stub names it as a return type.
ALLOWED = {("corewise._core", "corewise._ndarray")}
# Its computed imports are of NumPy's modules, and of the stand-ins that it makes for those.
LENDER = "corewise._plumbing"


def modules_in(package: Path) -> dict[str, Path]:
    found = {}
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.pyi")]):
        name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        found[name.removesuffix(".__init__")] = path
    return found


def pattern_of(name: ast.expr) -> str:
    """The modules that an argument of `import_module` may name: any public one, if computed."""
    if isinstance(name, ast.JoinedStr):
        return "".join(map(pattern_of, name.values))
    return str(name.value) if isinstance(name, ast.Constant) else "[a-z]*"


def imports_of(module: str, modules: dict[str, Path]) -> Iterator[str]:
    path = modules[module]
    parent = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
            for alias in node.names:
                member = f"{source}.{alias.name}"
                yield member if member in modules else source
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield from fnmatch.filter([] if module == LENDER else modules, pattern_of(node.args[0]))


def circle_in(package: Path) -> list[str]:
    """Modules of which each imports the next, ending with the first. Empty if there are none."""
    modules = modules_in(package)
    graph = {
        module: [x for x in imports_of(module, modules) if (module, x) not in ALLOWED]
        for module in modules
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


if __name__ == "__main__":
    circle = circle_in(PACKAGE)
    sys.exit(f"a circle of imports: {' -> '.join(circle)}" if circle else None)
