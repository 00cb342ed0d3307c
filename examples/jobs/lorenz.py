"""An ensemble of the Lorenz system, by the classical Runge-Kutta method, with every step saved."""

from typing import Any

import corewise.native as np

DT, STEPS, NOISE = 0.01, 1000, 0.5
rng = np.random.default_rng(0)


def slope(state: np.ndarray) -> np.ndarray:
    x, y, z = state
    return np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])


def advance(state: np.ndarray) -> np.ndarray:
    k1 = slope(state)
    k2 = slope(state + DT / 2 * k1)
    k3 = slope(state + DT / 2 * k2)
    k4 = slope(state + DT * k3)
    return state + DT / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


@np.gufunc("(3)->(t,3)")
def path(start: np.ndarray) -> Any:
    def step(state: np.ndarray, _: None) -> Any:
        state = advance(state)
        return state, state

    return np.scan(step, start, length=STEPS)[1]


@np.gufunc("(3)->(t,3)")
def noisy_path(start: np.ndarray) -> Any:
    def step(state: np.ndarray, _: None) -> Any:
        state = advance(state) + NOISE * DT**0.5 * rng.normal(size=3)
        return state, state

    return np.scan(step, start, length=STEPS)[1]


def sample(members: int) -> list[np.ndarray]:
    return [np.array([-6, -6, 22]) + 3 * np.random.default_rng(1).normal(size=(members, 3))]


if __name__ == "__main__":
    for paths in (path(*sample(8)), noisy_path(*sample(8))):
        print(f"the mean height is near {5 * round(float(paths[..., 2].mean()) / 5)}")
