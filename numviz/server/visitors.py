"""What visitors keep on the server: uploads on disk and results in memory, both within bounds."""

import os
import secrets
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from numviz.errors import InputError, quoted

LIMIT_VARIABLE, DEFAULT_MEGABYTES = "NUMVIZ_KEPT_MB", 120
DISK_PER_MEMORY = 5
ABANDONED_SECONDS = 600
"""How long things outlast their tab. When room is short, they go after as long without a click."""


class Upload:
    """A visitor's file. It waits on disk without a name, so it goes with this object."""

    def __init__(self, name: str, data: bytes | None) -> None:
        self.name, self.id, self.size = name[-100:], secrets.token_hex(8), len(data or b"")
        self.settings: dict[str, Any] = {}
        """Choices that are about this file, such as its decimal mark."""
        self._lock = threading.Lock()
        self._file = None if data is None else _spooled(data)
        if self._file:
            weakref.finalize(self, self._file.close)

    @property
    def is_lost(self) -> bool:
        return self._file is None

    def read(self) -> bytes:
        if self._file is None:
            raise InputError(f"Your upload {quoted(self.name, 100)} was lost. Upload it again.")
        with self._lock:
            self._file.seek(0)
            return self._file.read()


def _spooled(data: bytes) -> IO[bytes]:
    try:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.write(data)
        file.flush()
    except OSError as error:
        raise InputError(f"The server could not store the file: {error.strerror}.") from None
    return file


@dataclass(frozen=True, eq=False)
class Item:
    value: Any
    memory: int = 0
    disk: int = 0
    on_drop: Callable[[], object] | None = None
    """Called if the store drops it, but not when its owner replaces or removes it."""
    is_spare: bool = False
    """It can be computed again, so it gives way to anything newer."""


@dataclass(eq=False)
class Visitor:
    id: str
    items: dict[str, Item] = field(default_factory=dict)
    seen: float = field(default_factory=time.monotonic)
    visits: "weakref.WeakSet[Visit]" = field(default_factory=weakref.WeakSet)


class _Held(NamedTuple):
    visitor: Visitor
    slot: str
    item: Item


class Visit:
    """A Streamlit session holds one, and the visitor is present while it lives."""

    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor
        visitor.visits.add(self)
        weakref.finalize(self, lambda: setattr(visitor, "seen", time.monotonic()))


class Store:
    def __init__(self, megabytes: int) -> None:
        self._most_memory = megabytes * 10**6
        self._known: weakref.WeakValueDictionary[str, Visitor] = weakref.WeakValueDictionary()
        self._keeping: set[Visitor] = set()
        self._lock = threading.RLock()

    def visit(self, id: str | None = None) -> Visit:
        """Meet a new visitor, or one who comes back with their id."""
        id = id or secrets.token_hex(16)
        with self._lock:
            return Visit(self._known.setdefault(id, Visitor(id)))

    def put(self, visitor: Visitor, slot: str, item: Item) -> None:
        """Replace what is in the slot. If there is no room, refuse and leave it as it is."""
        with self._lock:
            others = self._all_but(visitor, slot)
            yielding = [
                one for one in others if one.item.is_spare or _has_left(one.visitor, visitor)
            ]
            if not self._fits(item, set(others) - set(yielding)):
                if item.is_spare:
                    return self.remove(visitor, slot)
                raise InputError(
                    f"The server has no room for {max(item.memory, item.disk) / 1e6:,.1f} MB more. "
                    "Remove an upload, try again when others have left, or use the command line. "
                    f"Whoever runs the server can raise {LIMIT_VARIABLE}."
                )
            yielding.sort(key=lambda one: (one.item.is_spare, -one.visitor.seen))
            while not self._fits(item, self._all_but(visitor, slot)):
                if (next_out := yielding.pop()).item.is_spare:
                    self.remove(next_out.visitor, next_out.slot)
                else:
                    self._drop(next_out.visitor)
            visitor.items = visitor.items | {slot: item}
            self._keeping.add(visitor)

    def remove(self, visitor: Visitor, slot: str) -> None:
        with self._lock:
            visitor.items = {name: item for name, item in visitor.items.items() if name != slot}

    def drop_abandoned(self) -> None:
        with self._lock:
            for visitor in list(self._keeping):
                if not visitor.visits and _is_idle(visitor):
                    self._drop(visitor)

    def _all_but(self, visitor: Visitor, slot: str) -> list[_Held]:
        return [
            _Held(other, name, item)
            for other in self._keeping
            for name, item in other.items.items()
            if (other, name) != (visitor, slot)
        ]

    def _fits(self, item: Item, beside: Iterable[_Held]) -> bool:
        items = [item, *(held.item for held in beside)]
        return (
            sum(held.memory for held in items) <= self._most_memory
            and sum(held.disk for held in items) <= self._most_memory * DISK_PER_MEMORY
        )

    def _drop(self, visitor: Visitor) -> None:
        dropped, visitor.items = visitor.items, {}
        self._keeping.discard(visitor)
        for item in dropped.values():
            if item.on_drop:
                item.on_drop()


def _is_idle(visitor: Visitor) -> bool:
    return time.monotonic() - visitor.seen > ABANDONED_SECONDS


def _has_left(other: Visitor, asker: Visitor) -> bool:
    return other is not asker and (not other.visits or _is_idle(other))


def _megabytes() -> int:
    text = os.environ.get(LIMIT_VARIABLE, "").strip() or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise InputError(f"{LIMIT_VARIABLE} must be a whole number of megabytes.")
    return int(text)


STORE = Store(_megabytes())
