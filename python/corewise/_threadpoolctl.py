"""Lets threadpoolctl see and limit our threads."""

import threadpoolctl

from corewise import _core


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "corewise"
    filename_prefixes = ("libcorewise.so",)

    def get_num_threads(self) -> int:
        return _core.get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        _core.set_num_threads(min(num_threads, 1024))

    def get_version(self) -> str:
        return _core.__version__


threadpoolctl.register(_Controller)
