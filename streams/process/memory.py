"""This process's memory: a cap on its growth, and the return of what is free. Linux only."""

import ctypes
import resource
import sys

import psutil


def give_back_free_memory() -> None:
    """glibc keeps what each thread has ever used, so a process would stay at its peak."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class MemoryCap:
    """Counts from the size that the process has when this is made."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._start = self._process.memory_info()
        self._soft, self._hard = resource.getrlimit(resource.RLIMIT_DATA)

    def allow(self, more: int | None) -> None:
        """Beyond so many bytes more, allocations fail. None lifts the cap."""
        if sys.platform != "linux":
            return
        limit = self._soft
        if more is not None and limit == resource.RLIM_INFINITY:
            limit = self._start.data + more
        resource.setrlimit(resource.RLIMIT_DATA, (limit, self._hard))

    def grown(self) -> int:
        """Resident bytes."""
        return int(self._process.memory_info().rss - self._start.rss)
