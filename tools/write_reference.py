"""Prints docs/reference.md, from the installed package's docstrings and the public headers."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import corewise
import corewise.disk
import corewise.native
from corewise._namespace import NUMPYS, OURS

HEADERS = Path(__file__).resolve().parents[1] / "include" / "corewise"
PREFACE = """# Reference

`./dev reference` writes this page from the source. What it lists is public, and keeps working in
later releases, as does all that the headers declare outside `detail`. `help` and the linked header
have each whole contract. The last column says where C++ declares a function, if it has it. Gufuncs
take [every keyword](gufuncs.md#keywords). Other names [are NumPy's own](#numpys-own).
"""
BORROWED = """These are [one call of NumPy's](numpy.md#what-numpy-runs), or its classes and values.
So are the names of `numpy.random` and `numpy.lib`, and the members of a host array, that are not
listed above."""
TOPICS = {
    "_creation": "Making arrays",
    "_progressions": "Making arrays",
    "_grids": "Making arrays",
    "_files": "Making arrays",
    "_indices": "Arrays of positions",
    "_dtypes": "Dtypes",
    "_manipulation": "Shapes and joining",
    "_joining": "Shapes and joining",
    "_editing": "Choosing and changing elements",
    "_ufunc": "Ufuncs and products",
    "_math": "Other mathematics",
    "_statistics": "Reductions and statistics",
    "_histograms": "Reductions and statistics",
    "_nans": "Leaving out NaN",
    "_searching": "Searching, sorting and sets",
    "_sampled": "Sampled functions and filters",
    "_polynomials": "Polynomials",
    "_everyday": "Short compositions",
    "_applying": "Short compositions",
    "_functions": "Traced functions",
    "_ahead": "Traced functions",
    "_control": "Loops and branches",
    "_derivatives": "Derivatives",
    "_custom_rules": "Derivatives of one's own",
    "_backends": "Back ends",
}


class Declared(NamedTuple):
    header: str
    comment: str


def python_name(name: str) -> str:
    return "delete" if name == "delete_" else name


def declarations() -> dict[str, Declared]:
    """The functions and ufuncs of C++, by their names below `corewise`."""
    found: dict[str, Declared] = {}
    for path in [*sorted(HEADERS.glob("*.hpp")), HEADERS / "detail" / "creation.inc"]:
        scopes, comment = ["corewise"] if path.suffix == ".inc" else [], ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if opened := re.match(r"namespace (\S+) \{", line):
                scopes.append(opened[1])
            elif line.startswith("}  // namespace"):
                scopes.pop()
            elif named := re.match(
                r"(?!template|class|struct|enum|using)[\w\[][^=(]*?(?<!:|\w)([a-z]\w*)[({]", line
            ):
                name = ".".join([*"::".join(scopes).split("::")[1:], python_name(named[1])])
                header = "creation.hpp" if path.suffix == ".inc" else path.name
                if "detail" not in name and "operator" not in name:
                    found.setdefault(name, Declared(header, comment))
            elif borrowed := re.match(r"using corewise::(\w+);", line):
                found["::".join([*scopes, borrowed[1]]).partition("::")[2].replace("::", ".")] = (
                    Declared(path.name, "")
                )
            if not line.startswith("template"):
                comment = f"{comment} {line[4:]}".strip() if line.startswith("///") else ""
    return found


DECLARED = declarations()


def call_of(name: str, value: Any) -> str:
    if isinstance(value, corewise.ufunc):
        return f"{name}({', '.join('xyz'[: value.nin])})"
    if not inspect.isfunction(value):
        return name
    parameters = inspect.signature(value).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return name + re.sub(r"<[^>]*>", "...", str(inspect.Signature(bare))).replace("(/, ", "(")


def link(name: str) -> str:
    return (
        f"[{DECLARED[name].header}](../include/corewise/{DECLARED[name].header})"
        if name in DECLARED
        else ""
    )


def table(title: str, rows: list[tuple[str, str, str]]) -> Iterator[str]:
    yield from (f"## {title}", "", "| Name | Meaning | C++ |", "| --- | --- | --- |")
    for call, meaning, header in rows:
        cells = (f"`{call}`", " ".join(meaning.split()), header)
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
    yield ""


def section(title: str, members: dict[str, Any], prefix: str = "") -> Iterator[str]:
    rows = []
    for name, value in sorted(members.items()):
        paragraphs = (inspect.getdoc(value) or "").split("\n\n")
        meaning = paragraphs[1 if isinstance(value, corewise.ufunc) else 0]
        rows.append((call_of(name, value), meaning, link(prefix + name)))
    return table(title, rows)


def offered(owner: Any, names: list[str]) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names if not name.startswith("_")}


def own_members(kind: type) -> list[str]:
    """For `ndarray`, those that it has on any back end."""
    bases = [*kind.__mro__, *([corewise.disk.ndarray] if kind is corewise.ndarray else [])]
    return [name for base in bases if "corewise" in base.__module__ for name in vars(base)]


def lines() -> Iterator[str]:
    yield PREFACE
    names = list(OURS)
    topics: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, value in offered(corewise, names).items():
        is_ufunc = isinstance(value, corewise.ufunc)
        home = "_ufunc" if is_ufunc else getattr(inspect.unwrap(value), "__module__", "")
        module = home.removeprefix("corewise.")
        topic = (
            TOPICS.get(module) if not inspect.isclass(value) or module == "_custom_rules" else None
        )
        topics[topic or ""][name] = value
    for title in dict.fromkeys(TOPICS.values()):
        yield from section(title, topics[title])
    others = " ".join(f"`{name}`" for name in sorted(topics[""]))
    yield from ("## Types, errors, constants and modules", "", others, "")

    on_disk = [name for name in corewise.disk.__all__ if name not in corewise.native.__all__]
    for module in ("linalg", "fft", "special", "optimize", "random", "disk"):
        owner, own = getattr(corewise, module), on_disk if module == "disk" else None
        yield from section(f"`{module}`", offered(owner, own or owner.__all__), f"{module}.")
        names = [*names, *(f"{module}.{name}" for name in owner.__all__)]
    for kind in (corewise.ndarray, corewise.ufunc, corewise.random.Generator):
        yield from section(f"`{kind.__name__}`", offered(kind, own_members(kind)), "member.")
    yield from ("## NumPy's own", "", BORROWED, "", " ".join(f"`{name}`" for name in NUMPYS), "")
    in_python = {name.rpartition(".")[2] for name in names}
    own_to_cpp = sorted(name for name in DECLARED if name.rpartition(".")[2] not in in_python)
    yield from table(
        "Only in C++", [(n.replace(".", "::"), DECLARED[n].comment, link(n)) for n in own_to_cpp]
    )


if __name__ == "__main__":
    print("\n".join(lines()), end="")
