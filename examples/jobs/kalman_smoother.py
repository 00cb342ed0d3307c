"""An extended Kalman filter and a Rauch-Tung-Striebel smoother, for each of many radar tracks.

A state is a position, a speed, a heading and a rate of turn. The radar gives range and bearing.
"""

from typing import Any

import corewise.native as np

DT = 0.1
PROCESS_NOISE = np.diag(np.array([1e-4, 1e-4, 1e-3, 1e-4, 1e-4]))
RADAR_NOISE = np.diag(np.array([0.25, 1e-4]))


def move(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The next state, and its Jacobian."""
    x, y, speed, heading, turn = state
    dx, dy = DT * np.cos(heading), DT * np.sin(heading)
    jacobian = [
        [1, 0, dx, -speed * dy, 0],
        [0, 1, dy, speed * dx, 0],
        [0, 0, 1, 0, 0],
        [0, 0, 0, 1, DT],
        [0, 0, 0, 0, 1],
    ]
    moved = [x + speed * dx, y + speed * dy, speed, heading + DT * turn, turn]
    return np.array(moved), np.array(jacobian)


def observe(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range and the bearing, and their Jacobian."""
    x, y = state[:2]
    r = np.sqrt(x * x + y * y)
    jacobian = [[x / r, y / r, 0, 0, 0], [-y / r**2, x / r**2, 0, 0, 0]]
    return np.array([r, np.arctan2(y, x)]), np.array(jacobian)


@np.gufunc("(n),(t,m)->(t,n),(t,n)")
def smooth(guess: np.ndarray, echoes: np.ndarray) -> Any:
    """The state before each echo, given all of them, and its variances."""

    def forward(estimate: Any, echo: np.ndarray) -> Any:
        x, P = estimate
        predicted, F = move(x)
        FP = F @ P
        spread = FP @ F.T + PROCESS_NOISE
        expected, H = observe(predicted)
        HP = H @ spread
        K = np.linalg.solve(HP @ H.T + RADAR_NOISE, HP).T
        updated = predicted + K @ (echo - expected), spread - K @ HP
        return updated, (x, P, FP, predicted, spread)

    def backward(later: Any, filtered: Any) -> Any:
        x, P, FP, predicted, spread = filtered
        gain = np.linalg.solve(spread, FP).T
        x, P = x + gain @ (later[0] - predicted), P + gain @ (later[1] - spread) @ gain.T
        return (x, P), (x, np.diagonal(P))

    last, history = np.scan(forward, (guess, 0.1 * np.eye(5)), echoes)
    return np.scan(backward, last, history, reverse=True)[1]


def sample(tracks: int, steps: int = 100) -> list[np.ndarray]:
    """Each target starts near (100, 0), and turns by 0.2 radians a second at a speed of 5."""
    rng = np.random.default_rng(0)
    start = np.array([100, 0, 5, 0, 0.2]) + rng.normal(size=(tracks, 5)) * np.array([9, 9, 0, 1, 0])
    heading = start[:, 3:4] + 0.2 * DT * np.arange(steps)
    x = start[:, 0:1] + 5 * DT * np.cumsum(np.cos(heading), axis=1)
    y = start[:, 1:2] + 5 * DT * np.cumsum(np.sin(heading), axis=1)
    noise = rng.normal(size=(tracks, steps, 2)) @ np.sqrt(RADAR_NOISE)
    echoes = np.stack([np.hypot(x, y), np.arctan2(y, x)], axis=-1) + noise
    return [start + 0.2 * rng.normal(size=(tracks, 5)), echoes]


if __name__ == "__main__":
    states, variances = smooth(*sample(20))
    print(f"the targets turn by {states[..., 4].mean():.1f} radians a second")
