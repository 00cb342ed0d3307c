"""A fit for every voxel of an MRI scan, and for every spot under a microscope."""

from typing import Any

import corewise.native as np

ECHO_TIMES = np.linspace(0.01, 0.16, 16)
PIXELS = np.stack([np.arange(49) // 7, np.arange(49) % 7]) - 3.0


def decay(t: np.ndarray, amplitude: Any, rate: Any, floor: Any) -> Any:
    return amplitude * np.exp(-rate * t) + floor


def spot(pixels: np.ndarray, height: Any, y: Any, x: Any, width: Any, background: Any) -> Any:
    distances = (pixels[0] - y) ** 2 + (pixels[1] - x) ** 2
    return height * np.exp(distances * (-0.5 / width**2)) + background


FITS: dict[str, Any] = {
    "decay": (decay, ECHO_TIMES, (100, 20, 5), (30, 8, 3)),
    "spot": (spot, PIXELS, (100, 0, 0, 1.2, 10), (30, 0.5, 0.5, 0.2, 3)),
}
"""The model, its points, a guess, and how far the truth may lie from that."""


def sample(name: str, items: int) -> np.ndarray:
    model, points, guess, spread = FITS[name]
    rng = np.random.default_rng(0)
    true = np.array(guess) + np.array(spread) * rng.uniform(-1, 1, (items, len(guess)))
    clean = model(points, *true.T[..., None])
    return clean + rng.normal(size=clean.shape)  # type: ignore[no-any-return]


def fit(name: str, observed: np.ndarray) -> Any:
    model, points, guess, _ = FITS[name]
    return np.optimize.curve_fit(model, points, observed, guess)


if __name__ == "__main__":
    for name in FITS:
        found, _ = fit(name, sample(name, 500))
        print(f"the mean {name} is {round(float(found[:, 0].mean()), -1)} high")
