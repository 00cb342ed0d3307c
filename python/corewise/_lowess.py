"""Cleveland's robust locally weighted regression (1979), for `python -m corewise demo`.

Each point gets its own straight line, fitted to its nearest neighbours. It names no back end, and
so runs wherever its data are.
"""

import corewise as np


@np.gufunc("(w),(w),(w)->()")
def _level(u: np.ndarray, y: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """At u = 0, the weighted line through one window. NaN if all of it is distrusted."""
    radius = abs(u).max()
    u = u / np.where(radius > 0, radius, 1)
    weight: np.ndarray = (1 - abs(u) ** 3).clip(0) ** 3 * trust
    weight = weight / weight.sum()
    centre = (weight * u).sum()
    spread = (weight * (u - centre) ** 2).sum() + 1e-13  # Where all x are tied, lie flat.
    return (weight * (1 - centre * (u - centre) / spread) * y).sum()


def lowess(x: np.ndarray, y: np.ndarray, fraction: float = 0.1, refits: int = 3) -> np.ndarray:
    """The smoothed y at each x, which must be sorted."""
    n = len(x)
    width = min(n, max(int(fraction * n + 1e-10), 2))
    # A window moves on once x passes the midpoint of the points that it would lose and gain.
    first = np.searchsorted((x[: n - width] + x[width:]) / 2, x)

    def windows(values: np.ndarray) -> np.ndarray:
        return np.sliding_window_view(values, width)[first]

    offsets, observed, trust = windows(x) - x[:, None], windows(y), np.ones_like(y)
    for _ in range(refits + 1):
        level = _level(offsets, observed, windows(trust))
        fit = np.where(level == level, level, y)
        miss = abs(y - fit)
        scale = (6 * np.median(miss)).clip(1e-9 * abs(y).max() + 1e-300)
        trust = (1 - (miss / scale) ** 2).clip(0) ** 2
    return fit
