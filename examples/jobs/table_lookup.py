"""Calibrates a sensor's readings through a table that all items share."""

from typing import Any

import corewise.native as np


@np.gufunc("(n),()->()")
def calibrate(table: np.ndarray, reading: np.ndarray) -> Any:
    return table[reading]


def sample(readings: int, entries: int) -> list[np.ndarray]:
    table = np.linspace(0, 1, entries) ** 2.2
    return [table, np.random.default_rng(0).integers(0, entries, readings)]


if __name__ == "__main__":
    print(f"the mean brightness is {calibrate(*sample(10_000, 500)).mean():.1f}")
