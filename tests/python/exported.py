"""Builds an exported gufunc into a program, which reads the operands and writes the results."""

import shutil
import subprocess

import numpy
import pytest

import corewise

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
TARGETS = {
    "gcc": (["gcc", "-march=native"], []),
    "clang": (["clang", "-march=native"], []),
    "oldest CPU": (["gcc"], []),
    "no vectors": (["gcc", "-DCOREWISE_NO_VECTORS"], []),
    "sanitizers": (["gcc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"], []),
    "aarch64": (["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"]),
}
MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include "tested.h"

static void* from_input(size_t bytes) {{
  void* data = malloc(bytes);
  if (fread(data, 1, bytes, stdin) != bytes) exit(1);
  return data;
}}

int main(void) {{
  {declarations}
  uint8_t status[{count}];
  char* workspace = malloc(TESTED_STACK_WORKSPACE_BYTES + 1);
  size_t failed = tested_stack({count}, {stacks}, status, workspace + 1);
  for (int i = 0; i < {count}; ++i) failed -= status[i] != 0;
  {report}
  workspace = realloc(workspace, TESTED_WORKSPACE_BYTES);
  for (int i = 0; i < {count}; ++i) status[i] = (uint8_t)tested({items}, workspace);
  {report}
  fflush(stdout);
  _Exit(failed != 0);
}}
"""


class Exported:
    """The first operand has the stack. `like` are arrays like the results."""

    def __init__(self, folder, function, operands, like, keys=()):
        self.folder, self.like = folder, [numpy.asarray(x) for x in like]
        self.files = corewise.export_c(function, *operands, name="tested", directory=folder)
        self.count = len(self.like[0])
        self.inputs = [numpy.asarray(x) for x in (*operands, *keys)]
        header = self.files.header.read_text()
        lines = [line for line in header.splitlines() if " of shape " in line]
        arrays = [*self.inputs, *self.like]
        makers = ["from_input"] * len(self.inputs) + ["malloc"] * len(self.like)
        steps = [
            0 if "one for all" in line else x.nbytes // self.count
            for x, line in zip(arrays, lines, strict=True)
        ]
        writes = [
            f"fwrite(p{i}, 1, {arrays[i].nbytes}, stdout);"
            for i in range(len(self.inputs), len(arrays))
        ]
        (folder / "main.c").write_text(
            MAIN.format(
                count=self.count,
                declarations=" ".join(
                    f"char* p{i} = {makers[i]}({x.nbytes});" for i, x in enumerate(arrays)
                ),
                stacks=", ".join(f"(void*)p{i}" for i in range(len(arrays))),
                items=", ".join(f"(void*)(p{i} + i * {step})" for i, step in enumerate(steps)),
                report=" ".join([*writes, "fwrite(status, 1, sizeof status, stdout);"]),
            )
        )

    def run(self, target="gcc", level="-O2"):
        """The results and then the statuses: of the entry for stacks, and of that for one item."""
        compiler, emulator = TARGETS[target]
        for program in (compiler[0], *emulator):
            if not shutil.which(program):
                pytest.skip(f"there is no {program}")
        command = [*compiler, level, *STRICT, "tested.c", "main.c", "-lm", "-o", "main"]
        subprocess.run(command, cwd=self.folder, check=True)
        given = b"".join(x.tobytes() for x in self.inputs)
        output = subprocess.check_output([*emulator, self.folder / "main"], input=given)
        arrays = []
        for x in [*self.like, numpy.zeros(self.count, numpy.uint8)] * 2:
            arrays.append(numpy.frombuffer(output, x.dtype, x.size).reshape(x.shape))
            output = output[x.nbytes :]
        return arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]
