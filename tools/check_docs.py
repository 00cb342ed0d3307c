"""Builds and runs the C++ examples in the README and docs/.

Usage: check_docs.py COMPILER LIBRARY_FOLDER
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def program() -> str:
    """The README's program, with each fragment of the other pages run before its main."""

    def examples(page: Path) -> list[str]:
        return re.findall(r"```cpp\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)

    fragments = [code for page in sorted((ROOT / "docs").glob("*.md")) for code in examples(page)]
    calls = [
        f"const int ran_{i} = [] {{\n{code}return 0;\n}}();" for i, code in enumerate(fragments)
    ]
    return "\n".join(
        [
            '#include "lowess.hpp"\n#include <corewise/extension.hpp>',
            *examples(ROOT / "README.md"),
            *calls,
        ]
    )


def main(compiler: str, library_folder: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "docs.cpp")
        source.write_text(program(), encoding="utf-8")
        binary = str(source.with_suffix(""))
        link = [
            f"-L{library_folder}",
            "-lcorewise",
            "-pthread",
            "-ldl",
            f"-Wl,-rpath,{library_folder}",
        ]
        flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
        flags.append(f"-I{ROOT / 'examples'}")
        subprocess.run([compiler, *flags, str(source), "-o", binary, *link], check=True)
        subprocess.run([binary], check=True, cwd=ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
