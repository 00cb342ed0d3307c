"""The error of each observation in a bundle adjustment, and its Jacobian.

A camera is a rotation vector, a translation, a focal length and two coefficients of distortion, as
in "Bundle Adjustment in the Large" (Agarwal, Snavely, Seitz and Szeliski, 2010).
"""

from typing import Any

import corewise.native as np


def rotated(rotation: np.ndarray, point: np.ndarray) -> Any:
    angle = np.sqrt(rotation @ rotation)
    axis, cos = rotation / angle, np.cos(angle)
    across = np.linalg.cross(axis, point)
    return cos * point + np.sin(angle) * across + (1 - cos) * (axis @ point) * axis


def pixel_of(unknowns: np.ndarray) -> Any:
    """From the camera's nine numbers and the point's three."""
    seen = rotated(unknowns[:3], unknowns[9:]) + unknowns[3:6]
    flat = -seen[:2] / seen[2]
    focal, k1, k2 = unknowns[6:9]
    radius = flat @ flat
    return focal * (1 + radius * (k1 + k2 * radius)) * flat


@np.gufunc("(9),(3),(2)->(2),(2,12)")
def linearized(camera: np.ndarray, point: np.ndarray, observed: np.ndarray) -> Any:
    unknowns = np.concatenate([camera, point])
    return pixel_of(unknowns) - observed, np.jacrev(pixel_of)(unknowns)


def sample(observations: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    usual = np.array([0.2, 0.1, 0.3, 0, 0, -9, 500, 0, 0])
    cameras = usual + 0.05 * rng.normal(size=(observations, 9))
    return [cameras, rng.normal(size=(observations, 3)), rng.normal(size=(observations, 2))]


if __name__ == "__main__":
    _, jacobians = linearized(*sample(200))
    print(
        f"a pixel moves by about {round(float(jacobians[:, 0, 3].mean()), -1)} for a unit of shift"
    )
