"""Runs the source of an example on any library."""

import __future__

from pathlib import Path
from typing import Any


def example(name: str, np: Any) -> dict[str, Any]:
    """The names that examples/jobs/NAME.py defines, with only its `np` replaced."""
    path = Path(__file__).parents[1] / "examples" / "jobs" / f"{name}.py"
    source = path.read_text().replace("import corewise.native as np", "")
    names = {"np": np, "__name__": name}
    exec(compile(source, path, "exec", flags=__future__.annotations.compiler_flag), names)
    return names
