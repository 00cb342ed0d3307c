"""Every gufunc in the library's registry. The build writes this module's stub."""

from corewise._ufunc import registered

_named = registered("", "corewise")
globals().update(_named)
__all__ = list(_named)
