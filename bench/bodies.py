"""The gufuncs that functions.py times, each as its user would write it for each library."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.random import Generator


@dataclass
class Body:
    signature: str
    operands: Callable[[Generator, int], list[Any]]
    for_item: Callable[[Any, Any], Callable[..., Any]]
    """Takes a namespace and its while_loop."""
    for_stack: Callable[..., Any]
    for_numba: Callable[[Any], Callable[..., Any]]


KALMAN = "(n),(n,n),(m),(m,n),(m,m)->(n),(n,n)"


def tracks(rng: Generator, count: int, n: int = 6, m: int = 3) -> list[Any]:
    def covariances(order: int) -> Any:
        root = rng.normal(size=(count, order, order))
        return root @ root.mT + numpy.eye(order)

    x, z, H = (rng.normal(size=(count, *core)) for core in ((n,), (m,), (m, n)))
    return [x, covariances(n), z, H, covariances(m)]


def kalman(np: Any, _: Any) -> Callable[..., Any]:
    def update(x: Any, P: Any, z: Any, H: Any, R: Any) -> Any:
        HP = H @ P
        K = np.linalg.solve(HP @ H.T + R, HP).T
        return x + K @ (z - H @ x), P - K @ HP

    return update


def kalman_stack(x: Any, P: Any, z: Any, H: Any, R: Any) -> Any:
    HP = H @ P
    K = numpy.linalg.solve(HP @ H.mT + R, HP).mT
    return x + numpy.matvec(K, z - numpy.matvec(H, x)), P - K @ HP


def kalman_numba(numba: Any) -> Any:
    def update(x: Any, P: Any, z: Any, H: Any, R: Any, new_x: Any, new_P: Any) -> None:
        HP = H @ P
        K = numpy.linalg.solve(HP @ H.T + R, HP).T
        new_x[:] = x + K @ (z - H @ x)
        new_P[:] = P - K @ HP

    types = "f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1]"
    return numba.guvectorize([f"void({types})"], KALMAN)(update)


def strain(np: Any, _: Any = None) -> Callable[..., Any]:
    """The energy and the stress of a neo-Hookean solid, from its deformation gradient."""

    def response(F: Any) -> Any:
        log_volume = np.log(np.linalg.det(F))
        energy = ((F * F).sum((-2, -1)) - 3) / 2 - log_volume + log_volume**2
        return energy, F + (2 * log_volume - 1)[..., None, None] * np.linalg.inv(F).mT

    return response


def strain_numba(numba: Any) -> Any:
    """By cofactors, which is many times faster in Numba than its inv and det."""

    def response(F: Any, energy: Any, stress: Any) -> None:
        squares = 0.0
        for i in range(3):
            for j in range(3):
                p, q, r, s = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                stress[i, j] = F[p, r] * F[q, s] - F[p, s] * F[q, r]
                squares += F[i, j] * F[i, j]
        volume = F[0, 0] * stress[0, 0] + F[0, 1] * stress[0, 1] + F[0, 2] * stress[0, 2]
        log_volume = math.log(volume)
        energy[0] = (squares - 3) / 2 - log_volume + log_volume**2
        factor = (2 * log_volume - 1) / volume
        for i in range(3):
            for j in range(3):
                stress[i, j] = F[i, j] + factor * stress[i, j]

    return numba.guvectorize(["void(f8[:, ::1], f8[::1], f8[:, ::1])"], "(n,n)->(),(n,n)")(response)


def kepler(np: Any, while_loop: Any) -> Callable[..., Any]:
    """The eccentric anomaly, by Newton's method."""

    def anomaly(mean: Any, e: Any) -> Any:
        def improve(state: Any) -> Any:
            x, _ = state
            step = (x - e * np.sin(x) - mean) / (1 - e * np.cos(x))
            return x - step, step

        start = (mean, np.ones_like(mean))
        return while_loop(lambda state: abs(state[1]) > 1e-12, improve, start, 50)[0]

    return anomaly


def kepler_stack(mean: Any, e: Any) -> Any:
    x = mean.copy()
    active = numpy.arange(len(x))
    while len(active):
        y, eccentricity = x[active], e[active]
        step = (y - eccentricity * numpy.sin(y) - mean[active]) / (1 - eccentricity * numpy.cos(y))
        x[active] = y - step
        active = active[abs(step) > 1e-12]
    return x


def kepler_numba(numba: Any) -> Any:
    def anomaly(mean: float, e: float) -> float:
        x, step = mean, 1.0
        while abs(step) > 1e-12:
            step = (x - e * math.sin(x) - mean) / (1 - e * math.cos(x))
            x -= step
        return x

    return numba.vectorize(["f8(f8,f8)"])(anomaly)


BODIES = {
    "Kalman update": Body(KALMAN, tracks, kalman, kalman_stack, kalman_numba),
    "Strain energy": Body(
        "(n,n)->(),(n,n)",
        lambda rng, count: [numpy.eye(3) + rng.uniform(-0.2, 0.2, (count, 3, 3))],
        strain,
        strain(numpy),
        strain_numba,
    ),
    "Kepler's equation": Body(
        "(),()->()",
        lambda rng, count: [rng.uniform(0, 2 * math.pi, count), rng.uniform(0, 0.8, count)],
        kepler,
        kepler_stack,
        kepler_numba,
    ),
}
