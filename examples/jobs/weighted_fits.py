"""A time series for each pixel from a network of interferograms, each pixel with its own weights.

After insarlab/MintPy#420. It also runs with `import numpy as np`. `fit` serves for a stack or for
one pixel, so Corewise can make one kernel of it: `np.gufunc(SIGNATURE)(fit)`.
"""

import corewise.native as np

SIGNATURE = "(m,n),(m),(m)->(n)"


def fit(design: np.ndarray, weights: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """By the normal equations, since such a network is well conditioned."""
    weighted = design.mT * weights[..., None, :]
    series: np.ndarray = np.linalg.solve(weighted @ design, weighted @ observed[..., None])
    return series[..., 0]


def sample(pixels: int) -> list[np.ndarray]:
    """32 pairs of ten dates. The first date is the reference, and each later one adds 1."""
    pairs = [(first, first + gap) for gap in range(1, 6) for first in range(10 - gap)][:32]
    design = np.stack([np.eye(10)[last, 1:] - np.eye(10)[first, 1:] for first, last in pairs])
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 100, (pixels, 32))
    return [
        design,
        weights,
        design @ np.arange(1.0, 10) + rng.normal(size=(pixels, 32)) / weights**0.5,
    ]


if __name__ == "__main__":
    print(f"the last date has moved by {fit(*sample(20_000))[:, -1].mean():.1f}")
