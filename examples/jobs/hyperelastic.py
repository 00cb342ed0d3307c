"""The stress and the tangent of a neo-Hookean solid at each quadrature point, from its energy."""

from typing import Any

import corewise.native as np

MU, LAMBDA = 1.0, 4.0


def energy(F: np.ndarray) -> Any:
    log_volume = np.log(np.linalg.det(F))
    return MU / 2 * (np.sum(F * F) - 3) - MU * log_volume + LAMBDA / 2 * log_volume**2


@np.gufunc("(3,3)->(3,3),(3,3,3,3)")
def stress_and_tangent(F: np.ndarray) -> Any:
    return np.grad(energy)(F), np.hessian(energy)(F)


def sample(points: int) -> list[np.ndarray]:
    return [np.eye(3) + np.random.default_rng(0).uniform(-0.2, 0.2, (points, 3, 3))]


if __name__ == "__main__":
    _, tangent = stress_and_tangent(np.eye(3))
    print(f"at rest, the moduli are {tangent[0, 0, 1, 1]:.2f} and {tangent[0, 1, 0, 1]:.2f}")
