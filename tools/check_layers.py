"""Fails if a file includes a header from a layer above its own. See docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# From the bottom up, each with the public headers that it is the first to be allowed.
LAYERS = {
    "platform": set(),
    "table": {"dtype.hpp", "primitive.hpp"},
    "algorithm": {"view.hpp"},
    "core": {
        "array.hpp",
        "dims.hpp",
        "errors.hpp",
        "scalar.hpp",
        "detail/small_vector.hpp",
        "axes.hpp",
        "dtype_info.hpp",
        "detail/host_views.hpp",
        "detail/line_hook.hpp",
        "detail/long_call.hpp",
        "detail/mistake_hook.hpp",
        "extension.hpp",
    },
    "ir": set(),
    "dispatch": {"backends.hpp", "detail/items.hpp", "detail/short_calls.hpp"},
    "operation": {"gufunc.hpp", "define.hpp", "reduction.hpp"},
}
# These may include any public header.
ORDER = [*LAYERS, "api", "function", "transform", "bodies", "optimize", "backends"]

# For each folder of backends/: the highest layer that it may include, and what else of backends/.
BACKENDS = {
    "common": ("function", ()),
    "native": ("dispatch", ("common/",)),
    "blas": ("dispatch", ("native/",)),  # It is native with other kernels for large matrices.
    "disk": ("function", ("common/", "native/runtime/host_memory.hpp")),  # For its budget.
    "gpu": ("function", ("common/",)),
    "builtin.cpp": ("dispatch", ("",)),
}


def layer_of(header: str) -> str | None:
    """None for a header from outside the project."""
    folder, _, rest = header.partition("/")
    if folder == "corewise":
        return next((layer for layer, public in LAYERS.items() if rest in public), "api")
    return folder if rest and folder in ORDER else None


def fault(path: Path, header: str) -> str | None:
    """Why the file at `path`, relative to the root, may not include `header`."""
    layer = layer_of(header)
    if ".." in header.split("/"):
        return "includes are spelled from src/ or include/"
    if layer is None:
        return None
    if path.parts[0] != "src":
        return None if header.startswith("corewise/") else "only src/ may include from src/"
    own = highest = path.parts[1]
    if own == "backends":
        own = path.parts[2]
        highest, siblings = BACKENDS[own]
        if layer == "backends":
            is_allowed = header.removeprefix("backends/").startswith((f"{own}/", *siblings))
            return None if is_allowed else "that is another back end's"
    return f"{own} may not see {layer}" if ORDER.index(layer) > ORDER.index(highest) else None


def faults() -> Iterator[str]:
    for folder in ("include", "src", "python", "examples", "bench"):
        for file in sorted((ROOT / folder).rglob("*")):
            if file.suffix not in (".hpp", ".cpp", ".inc"):
                continue
            path = file.relative_to(ROOT)
            for header in re.findall(
                r'^\s*#\s*include\s*[<"](.+?)[>"]', file.read_text(), re.MULTILINE
            ):
                if reason := fault(path, header):
                    yield f"{path}: includes {header}, but {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
