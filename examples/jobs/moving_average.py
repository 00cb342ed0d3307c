"""An exponential moving average of each of many series, written one element at a time."""

from typing import Any

import corewise.native as np

WEIGHT = 0.1


@np.gufunc("(n)->(n)")
def average(x: np.ndarray) -> np.ndarray:
    def step(i: Any, y: np.ndarray) -> np.ndarray:
        y[i] = WEIGHT * x[i] + (1 - WEIGHT) * y[i - 1]
        return y

    return np.fori_loop(1, len(x), step, x.copy())


def sample(series: int, length: int = 512) -> list[np.ndarray]:
    return [np.random.default_rng(0).normal(size=(series, length))]


if __name__ == "__main__":
    print(f"noise of size 1 shrinks to {average(*sample(100))[:, 50:].std():.1f}")
