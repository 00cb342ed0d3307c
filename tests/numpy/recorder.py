"""Runs calls under NumPy and writes each with its outcome, for replay_test.cpp to repeat.

A case is two lines: a description, then tokens.

    case    = name count operand* count (keyword value)* outcome
    outcome = "error" type | "text" hex | "values" tolerance same_strides count operand*
    operand = "none" | "bool" 0/1 | "int" n | "uint" n | "float" x | "complex" x y
            | "array" dtype memory offset dims dims       (shape, then strides)
    memory  = "new" hex | "same" index                    (of an earlier "new" in this case)
    dims    = count n*
"""

import numpy as np

DTYPES = [np.dtype(code) for code in "?bBhHiIlLefdFD"]
ERRORS = (
    np.linalg.LinAlgError,
    np.exceptions.AxisError,
    IndexError,
    OverflowError,
    TypeError,
    ValueError,
)


def address(array):
    return array.__array_interface__["data"][0]


def dims(values):
    values = np.atleast_1d(np.asarray(values, dtype=np.int64)).tolist()
    return [len(values), *values]


def hexadecimal(data):
    return "x" + data.hex()


def describe(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}@{value.strides}"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(describe, value)) + ")"
    return repr(value)


class Encoder:
    """Keeps arrays that share memory sharing it."""

    def __init__(self):
        self.owners = []

    def operand(self, value):
        if value is None:
            return ["none"]
        if isinstance(value, np.ndarray | np.generic):
            return self.array(np.asarray(value))
        if isinstance(value, bool):
            return ["bool", int(value)]
        if isinstance(value, int):
            return ["uint" if value >= 2**63 else "int", value]
        if isinstance(value, float):
            return ["float", value]
        return ["complex", value.real, value.imag]

    def array(self, array):
        owner = array
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        known = [index for index, other in enumerate(self.owners) if other is owner]
        memory = ["same", known[0]] if known else ["new", hexadecimal(owner.ravel("K").tobytes())]
        if not known:
            self.owners.append(owner)
        offset = address(array) - address(owner) if array.size else 0
        return ["array", array.dtype, *memory, offset, *dims(array.shape), *dims(array.strides)]

    def operands(self, values):
        values = values if isinstance(values, tuple | list) else [values]
        return [len(values), *(token for value in values for token in self.operand(value))]

    def keyword(self, key, value):
        if key in ("out", "where"):
            return self.operands(value)
        if key == "axes":
            return [len(value), *(token for entry in value for token in dims(entry))]
        if key == "signature":
            return [len(value), *(dtype or "none" for dtype in value)]
        if key in ("dtype", "casting", "order"):
            return [value]
        return dims(value)


class Recorder:
    def __init__(self, file):
        self.file = file

    def record(self, name, function, inputs, keywords=None, ulps=0, same_strides=False):
        """`ulps` is the allowed error in units of the result's eps; 0 demands equal bits."""
        keywords = keywords or {}
        encoder = Encoder()
        tokens = [name, *encoder.operands(inputs), len(keywords)]
        for key, value in keywords.items():
            tokens += [key, *encoder.keyword(key, value)]
        arguments = [*map(describe, inputs), *(f"{k}={describe(v)}" for k, v in keywords.items())]
        try:
            with np.errstate(all="ignore"):
                result = function(*inputs, **keywords)
        except ERRORS as error:
            tokens += ["error", next(kind.__name__ for kind in ERRORS if isinstance(error, kind))]
        else:
            if isinstance(result, str | bytes):
                data = result.encode() if isinstance(result, str) else result
                tokens += ["text", hexadecimal(data)]
            else:
                tokens += ["values", ulps, int(same_strides), *Encoder().operands(result)]
        print(f"{name}({', '.join(arguments)})", file=self.file)
        print(*tokens, file=self.file)
