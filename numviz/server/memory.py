"""Measuring what is kept, and running large work so that its memory comes back."""

import contextlib
import ctypes
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType

_turn = threading.RLock()
before_large_work: list[Callable[[], None]] = []
"""Each of these makes room."""
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_is_glibc = hasattr(_libc, "malloc_trim")
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def reuse_freed() -> None:
    """A sweep's arrays take a few MB, and fresh pages for them cost as much as the arithmetic."""
    if _libc and _is_glibc:
        _libc.mallopt(_MMAP_THRESHOLD, 8 << 20)
        _libc.mallopt(_TRIM_THRESHOLD, 64 << 20)


@contextlib.contextmanager
def heavy(is_large: bool = True) -> Iterator[None]:
    """Run one large job at a time: a file needs many times its size while it is read."""
    if not is_large:
        yield
        return
    with _turn:
        for make_room in before_large_work:
            make_room()
        try:
            yield
        finally:
            give_back()


def is_in_use() -> bool:
    """Whether another thread is at large work."""
    if is_free := _turn.acquire(blocking=False):
        _turn.release()
    return not is_free


def give_back() -> None:
    """Arrow and glibc keep freed memory unless asked."""
    gc.collect()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if _libc and _is_glibc:
        _libc.malloc_trim(0)


def footprint(value: object) -> int:
    """About how many bytes `value` holds, with all that it refers to."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | ModuleType | FunctionType):
            continue
        seen.add(id(part))
        if hasattr(type(part), "nbytes"):  # NumPy, torch and Arrow
            total += part.nbytes  # type: ignore[attr-defined]
        else:
            total += sys.getsizeof(part)
            waiting += gc.get_referents(part)
    return total
