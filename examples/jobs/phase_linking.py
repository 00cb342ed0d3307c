"""Radar phase linking: one phase for each date, from the coherence of all pairs of dates.

After isce-framework/dolphin#317. It also runs with `import numpy as np`.
"""

import corewise.native as np


def linked(coherence: np.ndarray) -> np.ndarray:
    """For each pixel, the phasors of the leading eigenvector, relative to the first date."""
    leading = np.linalg.eigh(coherence * abs(coherence))[1][..., -1]
    relative = leading * leading[..., :1].conj()
    phasors: np.ndarray = relative / abs(relative)
    return phasors


def sample(pixels: int, dates: int = 15, looks: int = 40) -> list[np.ndarray]:
    """The ground sinks by 0.1 radians between dates."""
    real, imaginary = np.random.default_rng(0).normal(size=(2, pixels, dates + 1, looks))
    speckle = (real + 1j * imaginary) / 2**0.5
    echoes = (0.8 * speckle[:, :1] + 0.6 * speckle[:, 1:]) * np.exp(0.1j * np.arange(dates))[
        :, None
    ]
    return [(echoes @ echoes.conj().mT / looks).astype(np.complex64)]


if __name__ == "__main__":
    last = linked(*sample(5000))[:, -1].mean()
    print(f"the ground has sunk by {np.atan2(last.imag, last.real):.1f} radians")
