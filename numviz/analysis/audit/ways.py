"""Which spellings, and which shapes, a tokenizer cuts in more than one way."""

import heapq
import itertools
import re
import sqlite3
from collections import Counter
from operator import itemgetter
from typing import Literal

from numviz.analysis.audit.result import Inconsistency, Variation, Way

MOST_IN_MEMORY = 50_000
_CUT = "\x1f"
_DIGIT = re.compile(r"\d")
# With MAX, SQLite takes `cut` from the row that has the maximum.
_VARIED = """
    WITH totals AS (
        SELECT {way} AS way, cut, SUM(count) AS count FROM cuts GROUP BY cut
    ), ways AS (
        SELECT REPLACE(way, :mark, '') AS text, cut, SUM(count) AS count, MAX(count)
        FROM totals GROUP BY way
    )
    SELECT text, cut, count FROM ways
    WHERE text IN (SELECT text FROM ways GROUP BY text HAVING COUNT(*) > 1)
    ORDER BY text, count DESC, cut
"""


class Ways:
    """Counts every cut of every spelling. A corpus has no end of them, so they go to disk."""

    def __init__(self) -> None:
        self._recent: Counter[tuple[str, tuple[int, ...]]] = Counter()
        # Without a name it is a temporary file, which goes with the connection.
        self._store = sqlite3.connect("", check_same_thread=False)
        self._store.execute("CREATE TABLE cuts (cut TEXT, pattern TEXT, count INTEGER)")

    def add(self, ways: Counter[tuple[str, tuple[int, ...]]]) -> None:
        self._recent.update(ways)
        if len(self._recent) > MOST_IN_MEMORY:
            self._store_recent()

    def inconsistency(self, way: Literal["cut", "pattern"], listed: int) -> Inconsistency:
        """Compare the cuts of each spelling (20|19), or the patterns of each shape (##|##)."""
        self._store_recent()
        rows = self._store.execute(_VARIED.format(way=way), {"mark": _CUT})
        count = exceptions = 0
        worst: list[tuple[int, int, Variation]] = []
        for text, own in itertools.groupby(rows, itemgetter(0)):
            varied = Variation(text, [Way(cut.split(_CUT), times) for _, cut, times in own])
            count, exceptions = count + 1, exceptions + varied.exceptions
            keep = heapq.heappush if len(worst) < listed else heapq.heappushpop
            keep(worst, (varied.exceptions, -count, varied))
        ranked = tuple(varied for *_, varied in sorted(worst, reverse=True))
        return Inconsistency(count, exceptions, ranked)

    def close(self) -> None:
        self._store.close()

    def _store_recent(self) -> None:
        cuts = ((_marked(*way), count) for way, count in self._recent.items())
        rows = ((cut, _DIGIT.sub("#", cut), count) for cut, count in cuts)
        self._store.executemany("INSERT INTO cuts VALUES (?, ?, ?)", rows)
        self._recent.clear()


def _marked(spelling: str, starts: tuple[int, ...]) -> str:
    # The tokens for the bytes of one character all start at that character.
    bounds = itertools.pairwise((0, *dict.fromkeys(starts), len(spelling)))
    return _CUT.join([spelling[start:end] for start, end in bounds])
