"""What speaks for a row being a total: its label, and its likeness to a sum or a mean."""

import bisect
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numviz.errors import quoted
from numviz.reading.tables import NumberColumn
from numviz.reading.tables.cells import matches

TOTAL_WORDS = (
    r"(grand |sub-?|sous-)?(total[es]?|totaal|totalt|totaux)|(zwischen|gesamt)?summe"
    r"|(ins)?gesamt(ergebnis)?|zusammen|summa|suma|somme"
    r"|razem|celkem|yhteensä|toplam|итого|всего|合計|合计|总计|小計|합계"
)
# These may also name a class of rows, such as a rating or a task.
_SUMMARY = r"sum|all|overall|mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|平均"
_STATISTIC = re.compile(
    r"\W*(count|median|(min|max)(imum)?|std(ev)?|sd|var(iance)?|\d\d%)\W*", re.I
)
IS_CALLED = re.compile(rf"\W*(?:(?P<total>{TOTAL_WORDS})|{_SUMMARY})\W*", re.I)
_HAS_WORD = rf"(?i)^(.{{0,30}}\PL)?({TOTAL_WORDS}|{_SUMMARY})(\PL.{{0,30}})?$"
EDGE, SHORT, _LONG = 12, 1000, 20_000
_MANY_TOTALS = 200  # With more, only a total near an end is compared with the whole table.
UNLIKELY = 0.01


class Evidence:
    """The rows that have a target. `at` is a position among them."""

    def __init__(self, columns: Sequence[NumberColumn]) -> None:
        self.columns, self.table = columns, columns[0].table
        self.labels = label_columns(columns)
        self.rows = np.flatnonzero(~np.isnan(columns[0].floats))
        whole = len(self.rows) == len(self.table)
        self.values = [c.floats if whole else c.floats[self.rows] for c in columns]
        self.last = len(self.rows) - 1
        self.called = self.find_called()
        self.called_in_order = sorted(self.called)
        self.is_called, self.is_aside = np.zeros((2, len(self.rows)), dtype=bool)
        self.is_called[self.called_in_order] = True
        self.section_start = 0

    def set_aside(self, at: int) -> None:
        """A total is no part of any later one."""
        self.is_aside[at], self.section_start = True, at + 1

    def texts(self, at: int) -> list[str]:
        """The row's cells that are not scored."""
        return [cells[self.rows[at]].as_py()[:100].strip() for cells in self.labels]

    def sentence(self, at: int, why: str) -> str:
        texts = sorted(filter(None, self.texts(at)), key=lambda text: not _has_letters(text))
        label = texts[0] if texts else self.columns[0].cells[self.rows[at]].as_py()
        return f"The row {quoted(label)} in {self.table.place(self.rows[at])} {why}."

    def find_called(self) -> dict[int, str]:
        """The rows with a word such as "total" in a short cell, and that cell."""

        def among(places: np.ndarray) -> dict[int, str]:
            found: dict[int, str] = {}
            for cells in self.labels:
                texts = _take(cells, self.rows[places])
                hits = matches(texts, _HAS_WORD)
                found |= zip(places[hits].tolist(), texts.filter(hits).to_pylist(), strict=True)
            return found

        # A long table with totals has one at an end, or as its largest row.
        if self.last > _LONG:
            ends = np.r_[:EDGE, self.values[0].argmax(), self.last - EDGE : self.last + 1]
            if not any(map(IS_CALLED.fullmatch, among(ends).values())):
                return among(ends)
        found = among(np.arange(self.last + 1))
        uses = Counter(found.values())
        return {at: text for at, text in found.items() if 2 * uses[text] <= self.last + 1}

    def suspects(self) -> Iterator[int]:
        """Where a total with any other name is looked for."""
        yield from (0, *range(max(self.last - 3, 1), self.last + 1))
        section = 0.0
        for at, value in enumerate(self.values[0].tolist() if self.last < SHORT else ()):
            if at > 1 and value and abs(value - section) <= 0.01 * abs(value):
                yield at
                section = 0.0
            else:
                section += value

    def groups(self, at: int, statistics: list[int] | None = None) -> Iterator[list[np.ndarray]]:
        """The runs of rows that a row may sum up, each as one array for each column.

        A row that is called a total comes with the `statistics` beside it, and may head its rows.
        """
        after = bisect.bisect(self.called_in_order, at)
        section_stop = [*self.called_in_order[after : after + 1], self.last + 1][0]
        sections = [(self.section_start, at), (at + 1, section_stop)]
        sides = 2 if statistics is not None or at == 0 else 1
        is_inside = EDGE < at < self.last - EDGE and len(self.called) > _MANY_TOTALS
        wholes = [] if is_inside else [(0, at), (at + 1, self.last + 1)]
        for start, stop in dict.fromkeys(sections[:sides] + wholes[:sides]):
            skipped = self.is_aside[start:stop].copy()
            if statistics is not None:
                skipped |= self.is_called[start:stop]
                skipped[[k - start for k in statistics if start <= k < stop]] = True
            if not skipped.all():
                kept = ~skipped if skipped.any() else slice(None)
                yield [values[start:stop][kept] for values in self.values]

    def fits(self, at: int, column: int, group: np.ndarray, *, mean: bool) -> bool:
        """Whether a cell is the sum or the mean, as far as rounding lets one tell."""
        value, total = self.values[column][at], group.sum()
        count = len(group)
        if np.isnan(total):
            total, count = np.nansum(group), int(np.count_nonzero(~np.isnan(group)))
        gap = abs(value - (total / count if mean else total))
        if not gap <= 0.01 * abs(value):
            return False
        roundings = 1 if mean else (count + 1) / 2
        return bool(gap <= max(roundings * self.last_place(at, column), 1e-9 * abs(value)))

    def last_place(self, at: int, column: int) -> float:
        exponent = self.columns[column].exact(int(self.rows[at])).as_tuple().exponent
        return 10.0 ** min(int(exponent), 0)

    def adds_up(self, at: int, statistics: list[int]) -> bool:
        """Whether a row that has a total's word is the sum or the mean of the rows beside it."""
        called = self.called
        says_total = (word := IS_CALLED.fullmatch(called[at])) and word["total"]
        if not says_total and len(called) > SHORT:  # A label on so many rows is a category.
            return False
        # A word that may be a name or a class needs every column, and more than one row.
        columns = range(1 if says_total else len(self.columns))
        needed = [column for column in columns if not np.isnan(self.values[column][at])]
        return any(
            all(self.fits(at, column, group[column], mean=mean) for column in needed)
            for group in self.groups(at, statistics)
            for mean in (False, True)
            if len(group[0]) > 1 or (says_total and self.section_start and len(called) > 1)
        )

    def claims_to_be_total(self, at: int, statistics: list[int]) -> bool:
        """The label "Total" does so anywhere. "Average" or "Total sales" must stand at an end."""
        for cells, text in zip(self.labels, self.texts(at), strict=True):
            word = IS_CALLED.fullmatch(text)
            if word and word["total"]:
                return True
            if {at, *statistics} & {0, self.last} and matches(pa.array([text]), _HAS_WORD)[0]:
                is_largest = self.values[0][at] == self.values[0].max()
                if (word or is_largest) and pc.sum(pc.equal(cells, text)).as_py() <= 1:
                    return True
        return False

    def likeness(self, at: int) -> str | None:
        """What a row with any other name has in common with a total, beyond mere chance."""
        if at == self.last and self.is_called_statistic(at) and at > 2:
            usual = np.quantile(self.values[0][:at], [0, 0.5, 1])
            if np.isclose(self.values[0][at], [*usual, at], 1e-3, 0).any():
                return "is called a statistic, and may be one"
        at_an_end, stands_out = at in (0, self.last), self.stands_out(at)
        for group in self.groups(at):
            size, targets = len(group[0]), group[0]
            for kind in ("sum", "mean") if at >= self.last - 3 or not at else ("sum",):
                if size < 2 or not self.fits(at, 0, targets, mean=kind == "mean"):
                    continue
                fitting = [self.fits(at, *pair, mean=kind == "mean") for pair in enumerate(group)]
                # A row that comes again, or a sum of zeros, shows nothing.
                if (targets == self.values[0][at]).all():
                    continue
                if kind == "sum" and (targets == self.values[0][at]).any():
                    continue
                is_rare = self.chance(at, group, fitting) < UNLIKELY
                if all(fitting) and at_an_end and kind == "sum":
                    is_like = is_rare or stands_out or (size > 2 and not self.labels)
                elif all(fitting):
                    is_like = is_rare and (at_an_end or stands_out) and size > 2 - stands_out
                else:
                    is_like = is_rare and at_an_end and kind == "sum" and size > 2
                if is_like:
                    where = "" if all(fitting) else f" in {quoted(self.columns[0].name)}"
                    return f"is the {kind} of the rows {'above' if at else 'below'} it{where}"
        return None

    def chance(self, at: int, group: list[np.ndarray], fitting: list[bool]) -> float:
        """Roughly how often a row of data would fit so closely: its precision over the spread."""
        # A model follows its target, so only its errors are evidence of their own.
        spreads = [
            np.nanstd(values - group[0] * bool(k)) for k, values in enumerate(group) if fitting[k]
        ]
        places = [self.last_place(at, k) for k in range(len(group)) if fitting[k]]
        return float(np.prod(np.fmin(np.divide(places, spreads), 1)))

    def stands_out(self, at: int) -> bool:
        """Whether its label breaks a pattern such as a, b, c or run 1, run 2, or there is none."""

        def shape(text: str) -> str:
            return (
                "a"
                if len(text) == 1 and text.isascii() and text.isalpha()
                else re.sub(r"\d+", "1", text)
            )

        own, beside = self.texts(at), self.texts(at - 1 if at else 1)
        return [*map(shape, own)] != [*map(shape, beside)]

    def statistics_beside(self, total: int) -> list[int]:
        """The rows such as "max" or "25%" that form one block with a total, as in `describe()`."""
        sides = range(total - 1, -1, -1), range(total + 1, self.last + 1)
        return [at for side in sides for at in takewhile(self.is_called_statistic, side[:EDGE])]

    def is_called_statistic(self, at: int) -> bool:
        return any(map(_STATISTIC.fullmatch, self.texts(at)))

    def starts_with_years(self) -> bool:
        first, below = [values[0] for values in self.values], self.values[0][1:4]
        are_years = np.isin([*first, *below], np.arange(1900, 2101))
        is_unlabelled = not any(self.texts(0)) and len(set(first)) == 1
        return bool(
            is_unlabelled and are_years[0] and len(below) > 2 and are_years.sum() == len(first)
        )


def label_columns(columns: Sequence[NumberColumn]) -> list[pa.ChunkedArray]:
    """The first columns that are not scored. "Mean" may stand in a column of years."""
    scored = {column.name for column in columns}
    return [cells for name, cells in columns[0].table.columns.items() if name not in scored][:5]


def _take(cells: pa.ChunkedArray, rows: np.ndarray) -> pa.Array | pa.ChunkedArray:
    """Arrow's own `take` first copies the whole column, which a few cells do not need."""
    return (
        cells.take(rows)
        if len(rows) > 100
        else pa.array([cells[row] for row in rows.tolist()], pa.string())
    )


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
