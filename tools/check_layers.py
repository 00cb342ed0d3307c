"""Fails if a file includes a header from a layer above its own. See docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# From the bottom up, each with the public headers that it is the first to be allowed.
LAYERS = {
    "algorithm": {"dtype.hpp", "view.hpp", "primitive.hpp"},
    "core": {
        "array.hpp",
        "dims.hpp",
        "errors.hpp",
        "scalar.hpp",
        "detail/small_vector.hpp",
        "axes.hpp",
        "dtype_info.hpp",
        "detail/long_call.hpp",
        "extension.hpp",
    },
    "kernel": set(),
    "backend": {"backends.hpp", "detail/items.hpp"},
    "operation": {"gufunc.hpp", "define.hpp", "reduction.hpp"},
}
# These may include any public header.
ORDER = [*LAYERS, "api", "function", "disk", "gpu"]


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
    own = path.parts[1]
    if ORDER.index(layer) > ORDER.index(own):
        return f"{own} lies below {layer}"
    private_to = Path("src", header).parent
    is_private = header.startswith("backend/") and len(private_to.parts) > 2
    if path.is_relative_to("src/backend/blas") and private_to == Path("src/backend/native"):
        return None  # It is native with other kernels for large matrices.
    if own == "disk" and header == "backend/native/host_memory.hpp":
        return None  # Its budget is one of host memory.
    if is_private and not path.is_relative_to(private_to) and path.name != "registry.cpp":
        return f"only {private_to}/ may include it"
    return None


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
