"""The likelihood of a Gaussian process, and its gradient for the kernel's three parameters."""

from typing import Any

import corewise.native as np


def surprise(log_parameters: np.ndarray, t: np.ndarray, y: np.ndarray) -> Any:
    """The negative logarithm of the likelihood, less a constant."""
    signal, length, noise = np.exp(log_parameters)
    K = signal * np.exp(-0.5 * ((t[:, None] - t) / length) ** 2) + noise * np.eye(len(t))
    L = np.linalg.cholesky(K)
    whitened = np.linalg.solve_triangular(L, y, lower=True)
    return whitened @ whitened / 2 + np.sum(np.log(np.diagonal(L)))


with_gradient = np.fuse(np.value_and_grad(surprise))


def sample(points: int) -> list[np.ndarray]:
    t = np.linspace(0, 10, points)
    return [np.zeros(3), t, np.sin(t) + 0.1 * np.random.default_rng(0).normal(size=points)]


if __name__ == "__main__":
    _, slopes = with_gradient(*sample(50))
    print(f"it asks for less noise: {bool(slopes[2] > 0)}")
