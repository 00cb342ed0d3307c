"""The likelihood of each track under a linear Kalman filter, and its gradient for the noises."""

from typing import Any

import corewise.native as np

MOVE = np.eye(4) + 0.1 * np.eye(4, k=2)
OBSERVE = np.eye(2, 4)


def log_likelihood(log_variances: np.ndarray, positions: np.ndarray) -> Any:
    """The variances are those of the four states' changes, and of the two measurements."""
    variances = np.exp(log_variances)
    Q, R = variances[:4] * np.eye(4), variances[4:] * np.eye(2)

    def step(state: Any, position: np.ndarray) -> Any:
        x, P, total = state
        x, P = MOVE @ x, MOVE @ P @ MOVE.T + Q
        error, HP = position - OBSERVE @ x, OBSERVE @ P
        S = HP @ OBSERVE.T + R
        weights = np.linalg.inv(S)
        K = HP.T @ weights
        surprise = error @ weights @ error + np.log(np.linalg.det(S))
        return (x + K @ error, P - K @ HP, total - surprise / 2), None

    return np.scan(step, (np.zeros(4), np.eye(4), 0.0), positions)[0][2]


likelihood = np.gufunc("(6),(t,2)->()")(log_likelihood)
with_gradient = np.gufunc("(6),(t,2)->(),(6)")(np.value_and_grad(log_likelihood))


def sample(tracks: int, steps: int = 100) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    positions = 0.1 * np.arange(steps)[:, None] + rng.normal(size=(tracks, steps, 2))
    return [rng.uniform(-4, -2, (tracks, 6)), positions]


if __name__ == "__main__":
    _, slopes = with_gradient(*sample(3))
    print(f"all ask for noisier measurements: {bool((slopes[:, 4:] > 0).all())}")
