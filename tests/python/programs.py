"""Seeded random programs for one item. `python programs.py SEED` prints one.

A program grows a statement at a time, and keeps those that NumPy accepts. It uses only operations
that round alike everywhere, so every way of running it must give the very same values.
"""

import random
import sys
import warnings

import numpy
from support import Plain

ITEMS = 21
DTYPES = ["int8", "uint8", "int16", "uint32", "int64", "uint64", "float32", "float64"]
INTEGERS = [0, 1, 2, 3, 7, -1, -3, 100, 127, 128, 255, 300, -200, 40_000]
FLOATS = [0.5, -1.5, 3.0, 0.1]
COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]
VIEWS = ["[::-1]", ".T", "[1]", "[..., 2]", "[1:]", "[:-1]", "[..., ::2]", "[None]", "[..., ::-1]"]


def first_if_equal(function):
    """Of two zeros we give the first, and NumPy whichever the CPU does. Dividing shows the sign."""

    def choose(x, y):
        chosen = function(x, y)
        return numpy.where(chosen == x, x, chosen)[()] if chosen.dtype.kind == "f" else chosen

    return staticmethod(choose)


class OneSide(Plain):
    minimum, maximum = first_if_equal(numpy.minimum), first_if_equal(numpy.maximum)


class BothSides(OneSide):
    """A side that no item takes is still traced, so it must make sense too."""

    def cond(self, pred, true_fun, false_fun, *operands):
        super().cond(not pred, true_fun, false_fun, *operands)
        return super().cond(pred, true_fun, false_fun, *operands)


class Program:
    """`body(np, a, b, m, k, f)` takes a matrix, a vector, a mask, an int and a float.

    A smooth one is in float64, at a point away from ties, so that differences give its derivative.
    """

    def __init__(self, seed, statements=10, is_smooth=False):
        self.dtypes = ["float64"] if is_smooth else DTYPES
        self.choose = random.Random(seed)
        rng = numpy.random.default_rng(seed)
        self.stacks = [
            rng.uniform(-3, 3, (ITEMS, *shape))
            if is_smooth
            else rng.integers(-130, 130, (ITEMS, *shape)).astype(self.choose.choice(DTYPES))
            for shape in [(3, 4), (4,)]
        ] + [rng.random((ITEMS, 4)) < 0.5]
        self.numbers = [self.choose.choice(INTEGERS), self.choose.choice(FLOATS)]
        self.arrays, self.own, self.lines, self.names = ["a", "b"], [], [], 0
        while len(self.arrays) < 3 or statements > 0:
            before = self.arrays[:], self.own[:], self.lines[:]
            self.lines += self.statement(["k"], depth=0)
            if isinstance(self.expected(), Exception):
                self.arrays, self.own, self.lines = before
            else:
                statements -= 1

    @property
    def source(self):
        results = f"return {''.join(f'{name}, ' for name in self.arrays[2:][-12:])}"
        return "\n    ".join(["def body(np, a, b, m, k, f):", *self.lines, results])

    @property
    def body(self):
        exec(self.source, scope := {})
        return scope["body"]

    def expected(self, numbers=None, namespace=BothSides):
        """NumPy's results as stacks, or what it raises."""
        body = self.body
        try:
            with warnings.catch_warnings(action="ignore"):
                items = [
                    body(namespace(), *item, *(numbers or self.numbers))
                    for item in zip(*self.stacks, strict=True)
                ]
            results = [numpy.stack(column) for column in zip(*items, strict=True)]
            if any(x.dtype.kind not in "biuf" or x.size > 100 * ITEMS for x in results):
                raise TypeError("no ordinary result")
        except (ArithmeticError, ValueError, TypeError, IndexError, AttributeError) as error:
            return error
        return results

    def pick(self, *choices):
        """One of the choices. A list is picked from in turn, and a function is called."""
        choice = self.choose.choice(choices)
        if isinstance(choice, list):
            return self.pick(*choice)
        return choice() if callable(choice) else choice

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def integer(self, known, depth=2):
        """An expression of Python's integers. `known` are the argument and the loops' indices."""
        if depth == 0 or self.choose.random() < 0.3:
            return self.pick(known, known, lambda: f"({self.pick(INTEGERS)})")
        x, y = (self.integer(known, depth - 1) for _ in range(2))
        return self.pick(
            f"({x} {self.pick('+', '-', '*', '&', '|', '^')} {y})",
            f"({x} {self.pick('//', '%')} {self.pick(3, -5, 128)})",
            f"({x} {self.pick('<<', '>>', '**')} ({y} % 3))",
            f"(({x} {self.pick(COMPARISONS)} {y}) + ({y} > 1))",
            f"{self.pick('-', '+', 'abs')}({x})",
        )

    def number(self, known):
        x = self.integer(known)
        return self.pick(x, x, x, "f", f"(f * {x})", f"({x} / 4)", f"(f * 2 ** ({x} % 90 - 20))")

    def mask(self, known):
        x, other = self.array(known, 0), self.pick(self.number(known), self.array(known, 0))
        return self.pick("m", "~m", *[f"({x} {self.pick(COMPARISONS)} {other})"] * 3)

    def array(self, known, depth=2):
        if depth == 0:
            return self.pick(self.arrays) + self.pick("", "", VIEWS)
        x, y = (self.array(known, self.choose.randrange(depth)) for _ in range(2))
        operator, n = self.pick("+", "-", "*", "&", "^", "/"), self.number(known)
        return self.pick(
            f"({x} {operator} {y})",
            f"({x} {operator} {n})",
            f"({n} {operator} {x})",
            f"np.{self.pick('maximum', 'minimum')}({x}, {self.pick(y, n)})",
            f"({x} * np.{self.pick('add', 'multiply')}({self.integer(known)}, {self.pick(known)}))",
            lambda: f"np.where({self.mask(known)}, {x}, {y})",
            lambda: f"({x} * {self.mask(known)})",
            f"np.clip({x}, {self.integer(known)}, {self.integer(known)})",
            f"({x} > 0).astype('{self.pick(self.dtypes)}')",
            f"np.atleast_1d({x} ^ 1).{self.pick('sum', 'cumsum', 'argmax')}({self.pick(0, -1)})",
            f"np.atleast_1d({x}).{self.pick('max', 'min')}({self.pick(0, -1)})",
            f"({x} | 0) ** ({y} & 3)",
            f"{x}[{self.integer(known)} % 3]",
            f"np.{self.pick('stack', 'concatenate')}([{x}, {y}])",
            f"np.dynamic_slice(np.ravel({x}), ({self.start(known)},), (3,))",
        ).join("()")

    def start(self, known):
        """An integer that may differ from item to item."""
        return self.pick("m.sum()", "m.argmax() - 2", f"{self.integer(known)} % 5")

    def flag(self, known):
        return self.pick("m[1]", "m.sum() > 1", f"{self.integer(known)} % 2")

    def statement(self, known, depth):
        nested = [self.loop, self.loop, self.branch] if depth < 2 else []
        kinds = [self.define, self.define, self.define, self.make_own, self.make_own, *nested]
        return self.choose.choice(kinds + [self.assign, self.view] * 3 * bool(self.own))(
            known, depth
        )

    def define(self, known, _):
        # The product makes it new elements, so that no result is a view of an argument.
        line = f"{(name := self.fresh())} = {self.array(known)} * True"
        self.arrays.append(name)
        return [line]

    def make_own(self, known, _):
        dtype = self.pick(self.dtypes)
        value = self.pick(f"np.array({self.array(known, 1)})", f"np.ones((3, 4), '{dtype}')")
        self.own.append(name := self.fresh())
        self.arrays.append(name)
        return [f"{name} = {value}"]

    def view(self, *_):
        line = f"{(name := self.fresh())} = {self.pick(self.own)}{self.pick(VIEWS)}[...]"
        self.own.append(name)
        self.arrays.append(name)
        return [line]

    def assign(self, known, _):
        target = self.pick(self.own) + self.pick("", VIEWS) + "[...]"
        value = self.pick(self.array(known, 1), self.array(known, 0), self.number(known))
        return [
            self.pick(
                f"np.copyto({target}, {value})",
                f"{target} {self.pick('+', '-', '*')}= {value}",
                f"np.add({target}, {value}, out={target}, where={self.mask(known)})",
                f"{self.pick(self.own)}[{self.integer(known)} % 3] = {self.pick(1, 100)}",
            )
        ]

    def changes(self, state, known, depth):
        """The lines of an inner function that changes a copy of `state`, and that copy's name."""
        new, outside = self.fresh(), (self.arrays, self.own)
        self.arrays, self.own = [*self.arrays, state, new, new], [new]
        lines = [f"{new} = np.array({state})", *self.assign(known, depth)]
        for _ in range(self.choose.randrange(2)):
            lines += self.statement(known, depth + 1) + self.assign(known, depth)
        if self.choose.random() < 0.3:
            starts = f"[{self.start(known)}] * {new}.ndim"
            lines += [f"{new} = np.dynamic_update_slice({new}, {state}[-1:], {starts})"]
        self.arrays, self.own = outside
        return lines, new

    @staticmethod
    def function(head, lines, result):
        return [f"def {head}:", *(f"    {line}" for line in [*lines, f"return {result}"])]

    def branch(self, known, depth):
        name, state, yes, no = (self.fresh() for _ in range(4))
        operand = self.pick(self.own or self.arrays)
        lines = self.function(f"{yes}({state})", *self.changes(state, known, depth))
        other = self.pick(([], state), lambda: self.changes(state, known, depth))
        lines += self.function(f"{no}({state})", *other)
        call = f"np.cond({self.flag(known)}, {yes}, {no}, np.array({operand}))"
        if operand in self.own and self.choose.random() < 0.5:
            return [*lines, f"{operand} = {call}"]
        self.arrays.append(name)
        return [*lines, f"{name} = {call}"]

    def loop(self, known, depth):
        name, index, state = (self.fresh() for _ in range(3))
        start = f"np.array({self.array(known, 1)})"
        kind = self.pick("counted", "counted", "while", "while", "own bounds", "scan")
        lines, new = self.changes(state, known + [index] * 2 * (kind == "counted"), depth)
        head, result = f"step({index}, {state})", new
        if kind == "counted":
            lower = self.pick(0, 0, -2, 125, 254)
            call = f"np.fori_loop({lower}, {lower + self.pick(1, 4, 6)}, step, {start})"
        elif kind == "own bounds":
            lines.append(f"{new}[{index} - 1] = 5")
            call = f"np.fori_loop({self.pick(0, 'm.argmax()')}, m.sum(), step, {start})"
        elif kind == "scan":
            head, result = f"step({state}, {index})", f"{new}, np.maximum({state}, {index})"
            call = f"np.scan(step, {start}, b, reverse={self.pick(False, True)})[{self.pick(0, 1)}]"
        else:
            # Each item takes from one to four rounds.
            head, result = f"step({index})", f"{new}, {index}[1] - 1"
            lines.insert(0, f"{state} = {index}[0]")
            call = f"np.while_loop(lambda s: s[1] >= 0, step, ({start}, m.sum()), 4)[0]"
        self.arrays.append(name)
        return [*self.function(head, lines, result), f"{name} = {call}"]


if __name__ == "__main__":
    program = Program(int(sys.argv[1]))
    print(program.source, [x.dtype for x in program.stacks], program.numbers, sep="\n")
