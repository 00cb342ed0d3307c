"""What NVIDIA's assembler says that the kernels of the case table use on sm_90.

Usage: kernel_resources.py CASES ORDERS DTYPES    As in: 'svd|inv' 4,32 float64,complex128

It wants the driver's double with the real NVRTC, where kernels are compiled and then do nothing.
"""

import contextlib
import ctypes
import importlib.util
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy
from cases import CASES

import corewise

WHEELS = Path(importlib.util.find_spec("nvidia.cu13").submodule_search_locations[0])


def compile_with_nvrtc(source, architecture):
    """What the assembler says of the CUBIN."""
    nvrtc, program = ctypes.CDLL(WHEELS / "lib/libnvrtc.so.13"), ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None)
    options = [b"-arch=sm_%d" % architecture, b"--fmad=false", b"-w", b"-Xptxas=-v", b"--no-cache"]
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * 5)(*options))
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0, log.value.decode()
    return log.value.decode()


def resources(source):
    log = compile_with_nvrtc(source, 90)
    used = {
        name: max(map(int, re.findall(rf"(\d+) {words}", log)), default=0)
        for name, words in [
            ("registers", "registers"),
            ("stack", "bytes (?:stack frame|cumulative stack)"),
            ("spills", "bytes spill"),
            ("shared", "bytes smem"),
        ]
    }
    # A multiprocessor has 228 KiB, of which it sets 1 aside for each group, and 65,536 registers.
    warps = int(re.search(rb"#define GROUP_SIZE (\d+)", source)[1]) // 32
    groups = min(32, (228 << 10) // (used["shared"] + 1024))
    used["warps"] = min(groups * warps, 65536 // (32 * 8 * -(-used["registers"] // 8)), 64)
    return used | {"teams": b"void ROOM_FOR" in source}


def kernels_of_items(cache, call, *operands):
    """The sources that the call has compiled for its matrices."""
    with contextlib.suppress(numpy.linalg.LinAlgError):
        call(*operands)
    for entry in cache.glob("*.kernel"):
        source = entry.read_bytes().split(b"\n", 2)[2].partition(b"\x7fELF")[0]
        entry.unlink()
        if b"define WANTED" in source and b"fetched" not in source:
            yield source


def main(cache, chosen, orders, dtypes):
    np = corewise.backend("cuda")
    for dtype in dtypes.split(","):
        for n in map(int, orders.split(",")):
            for case in filter(lambda case: re.search(chosen, case.name), CASES):
                shapes = [(64, n, 2 if letter == "b" else n) for letter in case.operands]
                operands = [np.empty(shape, dtype) for shape in shapes]
                for source in kernels_of_items(cache, case.call, np.linalg, *operands):
                    named = {"case": case.name, "order": n, "dtype": dtype}
                    print(json.dumps(named | resources(source)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COREWISE_CACHE_DIR"] = folder
        main(Path(folder), *sys.argv[1:])
