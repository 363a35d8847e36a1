"""What a column's name and cells say about it, before any role is given."""

import functools
import re
from dataclasses import dataclass

import numpy as np

from numviz.reading import find_numbers
from numviz.reading.numbers import is_number, nearest_float
from numviz.reading.tables import Table
from numviz.reading.tables.numeric import sample_cells

_TARGET = re.compile(r"\b(target|(ground )?truth|true|actual|label|gold)\b")
_PREDICTION = re.compile(r"\b(y?pred(s|ict|icted|ictions?)?|y ?hat|forecast|estimate)\b")
_LOW = re.compile(r"\b(lo|low|lower|min|lb|lwr|lcl)(?=( \d+)*$)")
_HIGH = re.compile(r"\b(hi|high|upper|max|ub|upr|ucl)(?=( \d+)*$)")
_QUANTILE = re.compile(r"(.*?)(?:(?:^|[\W_])(?:q|p|quantile)[\W_]?(?:0?\.)?|(?<!\d)0\.)(\d{1,3})")
_MONTH, _YEAR = "(0[1-9]|1[0-2])", r"(19|20)\d\d"
_DATE = re.compile(rf"({_MONTH}|[1-9])\.{_YEAR}|{_YEAR}\.?{_MONTH}([0-3]\d)?")
_FIRST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Profile:
    table: Table
    name: str

    @functools.cached_property
    def words(self) -> str:
        """The name "modelA_pred2" as "model a pred 2"."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", self.name[:200])
        return " ".join(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))

    @property
    def is_unnamed(self) -> bool:
        """As pandas leaves its index."""
        return bool(re.fullmatch(r"(column|unnamed) \d+", self.words))

    @property
    def unit(self) -> str:
        """What stands in brackets at the end of the name."""
        found = re.search(r"[(\[]([^()\[\]]*)[)\]]$", self.name[-200:])
        return found[1].strip() if found else ""

    @property
    def says_prediction(self) -> bool:
        return bool(_PREDICTION.search(self.words))

    @property
    def says_target(self) -> bool:
        return bool(_TARGET.search(self.words)) and not self.says_prediction

    @functools.cached_property
    def quantity(self) -> frozenset[str]:
        """The words that say what is measured: "wait" and "time" in actual_wait_time."""
        return frozenset(_TARGET.sub("", _PREDICTION.sub("", self.words)).split()) - {"y", "value"}

    @functools.cached_property
    def sample(self) -> list[str]:
        return sample_cells(self.table, self.name)

    @functools.cached_property
    def others(self) -> list[str]:
        """The cells of the sample that are no numbers."""
        return [text for text in self.sample if not is_number(text)]

    @property
    def is_numeric(self) -> bool:
        return bool(self.sample) and 2 * len(self.others) <= len(self.sample)

    @functools.cached_property
    def has_numbers(self) -> bool:
        """Numeric, or numbers among a few marks for a gap, such as N/A."""
        gaps = len(set(self.others)) <= 3 and not self.written
        return self.is_numeric or (gaps and len(self.others) < len(self.sample))

    @functools.cached_property
    def written(self) -> list[str]:
        """Some cells that are text with a number in it. A date is none."""
        texts = (text for text in self.others[:30] if not re.match(r"\d+[-/.]\d+[-/.]\d", text))
        return [text for text in texts if find_numbers(f"{text[:500]}\n{text[-500:]}")]

    @property
    def has_answers(self) -> bool:
        """Whether --extract would find numbers in much of it."""
        return 4 * len(self.written) >= min(len(self.others), 30) > 0

    @property
    def has_sentences(self) -> bool:
        """Unlike a label such as "shop 12", answers are long, or stand among plain numbers."""
        long = any(len(text[:500].split()) > 3 for text in self.written)
        mixed = len(self.others) < len(self.sample)
        return self.has_answers and (
            long or mixed or self.says_prediction or self.words == "output"
        )

    @functools.cached_property
    def floats(self) -> np.ndarray:
        """The first rows, with NaN where there is no number."""
        cells = self.table.columns[self.name][:_FIRST_ROWS].to_pylist()
        return np.array([nearest_float(text, self.table.options.decimal) for text in cells])

    @property
    def values(self) -> np.ndarray:
        return self.floats[~np.isnan(self.floats)]

    @property
    def decade(self) -> float:
        """That of a typical cell, or NaN."""
        sizes = np.abs(self.values[self.values != 0])
        return float(np.median(np.log10(sizes))) if sizes.size else np.nan

    @property
    def counts(self) -> bool:
        """Whether it holds whole numbers without a gap between them."""
        distinct = np.unique(self.values)
        is_whole = distinct.size and (distinct == np.round(distinct)).all()
        return bool(is_whole and distinct[-1] == distinct[0] + distinct.size - 1)

    @property
    def holds_years(self) -> bool:
        values = self.values
        return bool(values.size and np.isin(values, np.arange(1900, 2101)).all())

    @property
    def holds_dates(self) -> bool:
        """Such as 03.2031, 2031.03 and 20310314, which are numbers too."""
        return all(_DATE.fullmatch(text) for text in self.sample if text not in self.others)

    def never_above(self, other: "Profile") -> bool:
        return not (self.floats > other.floats).any() and (self.floats < other.floats).any().item()


def is_key(column: Profile, target: Profile) -> bool:
    """Whether a column counts, dates or flags the rows, where the target does no such thing."""
    values, truth = column.values, target.values
    if not values.any() or not truth.size:
        return False
    if column.holds_dates and not target.holds_dates:
        return True
    if column.holds_years:
        return bool(np.mean((truth > 1500) & (truth < 2500)) < 0.5)
    if values.size < 3 or not column.counts or target.counts:
        return False
    apart = values.max() < truth.min() or values.min() > truth.max()
    return bool(apart or set(values) == {0, 1} or (np.diff(values) == 1).all())


def find_bounds(columns: list[Profile]) -> set[str]:
    """The columns that bound an interval: they come in pairs, and one is never above the other."""
    bounds = set()
    highs = {_HIGH.sub("", c.words): c for c in columns if _HIGH.search(c.words)}
    for low in (c for c in columns if _LOW.search(c.words)):
        if (high := highs.get(_LOW.sub("", low.words))) and low.never_above(high):
            bounds |= {low.name, high.name}
    levels = {
        (found[1], float(f"0.{found[2]:0>{1 + ('.' not in c.name)}}")): c
        for c in columns
        if (found := _QUANTILE.fullmatch(c.name[:200].casefold()))
    }
    for (stem, level), low in levels.items():
        if level < 0.5 and (high := levels.get((stem, round(1 - level, 3)))):
            bounds |= {low.name, high.name} if low.never_above(high) else set()
    # In any language, their names extend the model's, and it lies between them in every row.
    for model in columns[:50] if columns and len(columns[0].floats) >= 8 else ():
        family = [c for c in columns if c.words.startswith(f"{model.words} ")]
        below = {c.name for c in family if c.never_above(model)}
        above = {c.name for c in family if model.never_above(c)}
        bounds |= below | above if len(below) == len(above) else set()
    return bounds
