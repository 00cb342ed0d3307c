"""Every gufunc in the library's registry. The build writes this module's stub."""

from typing import TYPE_CHECKING

from corewise._ufunc import registered, ufunc

_named = registered("", "corewise")
globals().update(_named)
__all__ = list(_named)

if TYPE_CHECKING:

    def __getattr__(name: str) -> ufunc: ...
