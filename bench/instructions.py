"""Compares the instructions that some kernels take with a baseline, which noise cannot disturb.

Usage: instructions.py PROGRAM [--record]    PROGRAM is built from instructions.cpp.

The baseline is for AVX2, with Debian 12's GCC. --record replaces it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_rows

BASELINE = Path(__file__).with_suffix(".json")
# Kernels that are compiled at run time are tuned for the CPU at hand, and so differ a little.
TOLERANCE = 0.05


def counts_of(program: str) -> dict[str, float]:
    """Instructions for one item, by title."""
    with tempfile.TemporaryDirectory() as folder:
        callgrind = [
            "valgrind",
            "--quiet",
            "--tool=callgrind",
            "--skip-plt=no",  # Skipped calls from before a kernel would be counted with it.
            f"--callgrind-out-file={folder}/out",
        ]
        listing = subprocess.check_output(
            [*callgrind, "--zero-before=counted", "--dump-after=counted", program],
            env=os.environ | {"COREWISE_ISA": "avx2", "COREWISE_CACHE_DIR": folder},
            text=True,
        )
        counts = {}
        for number, line in enumerate(listing.splitlines(), 1):
            title, items = line.split("\t")
            (total,) = re.findall(r"(?m)^totals: (\d+)", Path(folder, f"out.{number}").read_text())
            counts[title] = round(int(total) / int(items), 1)
    return counts


def main(program: str, flag: str = "") -> None:
    counts = counts_of(program)
    if flag == "--record":
        BASELINE.write_text(json.dumps(counts, indent=2) + "\n")
    baseline = json.loads(BASELINE.read_text())
    changes = {title: counts[title] / before - 1 for title, before in baseline.items()}
    print_rows(
        ["Instructions for an item", "Baseline", "Now", "Change"],
        [[t, f"{baseline[t]:,}", f"{counts[t]:,}", f"{changes[t]:+.1%}"] for t in baseline],
    )
    if worse := [title for title, change in changes.items() if change > TOLERANCE]:
        sys.exit(f"More than {TOLERANCE:.0%} above the baseline: {', '.join(worse)}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--record"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
