"""Fits a Gaussian peak on a sloping baseline to each of many spectra, by Levenberg-Marquardt."""

from typing import Any

import corewise.native as np


def model(p: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, and their Jacobian with a row for each parameter."""
    height, centre, width, level, tilt = p
    u = (t - centre) / width
    bell = np.exp(-u * u / 2)
    shift = height / width * bell * u
    return height * bell + level + tilt * t, np.stack([bell, shift, shift * u, np.ones_like(t), t])


@np.gufunc("(p),(m),(m)->(p)")
def fit(guess: np.ndarray, t: np.ndarray, observed: np.ndarray) -> Any:
    def cost(p: np.ndarray) -> Any:
        return np.sum((observed - model(p, t)[0]) ** 2)

    def improve(state: Any) -> Any:
        p, best, damping, _ = state
        values, J = model(p, t)
        normal = J @ J.T
        step = np.linalg.solve(normal * (1 + damping * np.eye(5)), J @ (observed - values))
        tried = cost(p + step)
        better = tried < best
        damping = np.where(better, damping / 10, damping * 10)
        return np.where(better, p + step, p), np.minimum(tried, best), damping, abs(step).max()

    start = guess, cost(guess), 1e-3, np.inf
    return np.while_loop(lambda state: state[3] > 1e-6, improve, start, max_iterations=50)[0]


def sample(spectra: int, samples: int = 256) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    guess, t = np.array([2, 0, 0.2, 0.5, 0]), np.linspace(-1, 1, samples)
    true = guess + rng.uniform(-1, 1, (spectra, 5)) * np.array([0.5, 0.15, 0.05, 0.3, 0.3])
    height, centre, width, level, tilt = true.T[..., None]
    clean = height * np.exp(-(((t - centre) / width) ** 2) / 2) + level + tilt * t
    return [guess, t, clean + 0.05 * rng.normal(size=clean.shape)]


if __name__ == "__main__":
    print(f"the peaks are {fit(*sample(100))[:, 2].mean():.1f} wide")
