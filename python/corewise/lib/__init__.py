"""NumPy's path to `sliding_window_view`."""

from corewise.lib import stride_tricks

__all__ = ["stride_tricks"]
