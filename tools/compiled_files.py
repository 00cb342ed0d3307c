"""Prints the project's own files in a build folder's compilation database, one to a line."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    for entry in json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text()):
        if "nanobind" not in Path(entry["file"]).parts:
            print(entry["file"])
