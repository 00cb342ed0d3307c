"""Writes one step of an extended Kalman filter as radar.c and radar.h. Nobody writes its Jacobians.

python examples/export/radar.py
cc -O2 -I. examples/export/main.c radar.c -lm && ./a.out
"""

from typing import Any

import corewise.native as np

PROCESS_NOISE = np.diag(np.array([1e-4, 1e-4, 1e-3, 1e-4, 1e-4]))
RADAR_NOISE = np.diag(np.array([0.25, 1e-4]))


def move(state: np.ndarray, dt: np.ndarray) -> np.ndarray:
    x, y, speed, heading, turn = state
    distance = dt * speed
    x, y = x + distance * np.cos(heading), y + distance * np.sin(heading)
    return np.array([x, y, speed, heading + dt * turn, turn])


def range_and_bearing(state: np.ndarray) -> np.ndarray:
    x, y = state[:2]
    return np.array([np.sqrt(x * x + y * y), np.arctan2(y, x)])


@np.gufunc("(n),(n,n),(m),()->(n),(n,n)")
def radar(x: np.ndarray, P: np.ndarray, echo: np.ndarray, dt: np.ndarray) -> Any:
    x, F = move(x, dt), np.jacfwd(move)(x, dt)
    P = F @ P @ F.T + PROCESS_NOISE
    H = np.jacfwd(range_and_bearing)(x)
    K = np.linalg.solve(H @ P @ H.T + RADAR_NOISE, H @ P).T
    return x + K @ (echo - range_and_bearing(x)), P - K @ (H @ P)


if __name__ == "__main__":
    # Only the dtypes and shapes count. These say that a stack of tracks shares one time step.
    examples = np.zeros((1, 5)), np.zeros((1, 5, 5)), np.zeros((1, 2)), 0.1
    print("wrote", *np.export_c(radar, *examples, name="radar"))
