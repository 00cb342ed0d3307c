"""An extended Kalman filter for each of many radar tracks, whose Jacobians nobody writes.

kalman_smoother.py has the same model, with those by hand.
"""

from typing import Any

import corewise.native as np

DT = 0.1
PROCESS_NOISE = np.diag(np.array([1e-4, 1e-4, 1e-3, 1e-4, 1e-4]))
RADAR_NOISE = np.diag(np.array([0.25, 1e-4]))


def move(state: np.ndarray) -> np.ndarray:
    x, y, speed, heading, turn = state
    dx, dy = DT * np.cos(heading), DT * np.sin(heading)
    return np.array([x + speed * dx, y + speed * dy, speed, heading + DT * turn, turn])


def observe(state: np.ndarray) -> np.ndarray:
    x, y = state[:2]
    return np.array([np.sqrt(x * x + y * y), np.arctan2(y, x)])


def filter_for(moved: Any, observed: Any) -> Any:
    """Each of the two gives a value and its Jacobian."""

    def step(estimate: Any, echo: np.ndarray) -> Any:
        x, F = moved(estimate[0])
        P = F @ estimate[1] @ F.T + PROCESS_NOISE
        expected, H = observed(x)
        HP = H @ P
        K = np.linalg.solve(HP @ H.T + RADAR_NOISE, HP).T
        x = x + K @ (echo - expected)
        return (x, P - K @ HP), x

    @np.gufunc("(n),(t,m)->(t,n)")
    def track(guess: np.ndarray, echoes: np.ndarray) -> Any:
        return np.scan(step, (guess, 0.1 * np.eye(5)), echoes)[1]

    return track


track = filter_for(
    lambda x: (move(x), np.jacfwd(move)(x)), lambda x: (observe(x), np.jacfwd(observe)(x))
)

if __name__ == "__main__":
    states = [np.array([100, 0, 5, 0, 0.2])]
    for _ in range(100):
        states.append(move(states[-1]))
    found = track(np.array([100, 0, 4, 0, 0.0]), np.stack([observe(x) for x in states[1:]]))
    print(f"the target turns by {found[-1, 4]:.1f} radians a second")
