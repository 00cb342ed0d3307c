"""NumPy's place for `sliding_window_view`."""

from corewise._manipulation import sliding_window_view

__all__ = ["sliding_window_view"]
