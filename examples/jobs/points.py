"""Turns the points of twelve scans, each scan by its own matrix.

After pytorch/pytorch#113743. It also runs with `import numpy as np`.
"""

import corewise.native as np


def by_matvec(rotations: np.ndarray, points: np.ndarray) -> np.ndarray:
    turned: np.ndarray = np.matvec(rotations[:, None], points)
    return turned


def by_matmul(rotations: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ rotations.mT


def sample(points_in_scan: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [np.linalg.qr(rng.normal(size=(12, 3, 3))).Q, rng.normal(size=(12, points_in_scan, 3))]


if __name__ == "__main__":
    rotations, points = sample(100_000)
    stretch = np.linalg.norm(by_matvec(rotations, points)) / np.linalg.norm(points)
    print(f"lengths change by a factor of {stretch:.6f}")
