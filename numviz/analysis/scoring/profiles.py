"""What a column's name and cells say about it, before any role is given."""

import functools
import re
from dataclasses import dataclass

import numpy as np

from numviz.reading import find_numbers
from numviz.reading.numbers import CURRENCY, is_number, nearest_float
from numviz.reading.tables import Table
from numviz.reading.tables.numeric import sample_cells

_TARGET = re.compile(r"\b(target|(ground )?truth|true|actual|label|gold)\b")
_PREDICTION = re.compile(r"\b(y?pred(s|ict|icted|ictions?)?|y ?hat|forecast|estimate)\b")
_ID = re.compile(r"\b(id|idx|index|key|uid|uuid)\b|^(no|nr|row|line|)$")
_LOW = re.compile(r"\b(lo|low|lower|min|lb|lwr|lcl)(?=( \d+)*$)")
_HIGH = re.compile(r"\b(hi|high|upper|max|ub|upr|ucl)(?=( \d+)*$)")
_QUANTILE = re.compile(r"(.*?)(?:(?:^|[\W_])(?:q|p|quantile)[\W_]?(?:0?\.)?|(?<!\d)0\.)(\d{1,3})")
_MONTH, _YEAR = "(0[1-9]|1[0-2])", r"(19|20)\d\d"
_DATE = re.compile(rf"({_MONTH}|[1-9])\.{_YEAR}|{_YEAR}\.?{_MONTH}([0-3]\d)?")
UNIT = re.compile(
    rf"[kmt]?{CURRENCY}|[mk]?g|t|lbs?|[mck]?m|[nuµm]?s|sec|min|h|days|[kmg]?wh?|[kmg]b|pct|%", re.I
)
"""The units that are known without brackets around them."""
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
    def says_id(self) -> bool:
        return bool(_ID.search(self.words))

    @property
    def unit(self) -> str:
        """What stands in brackets at the end of the name, or an ending such as that of true_kg."""
        found = re.search(r"[(\[](?:in )?([^()\[\]]*)[)\]]$", self.name[-200:])
        if found and not found[1].isdecimal():
            return found[1].strip()
        return next(filter(UNIT.fullmatch, re.split(r"[\s_.]", self.name[-40:])[1:][-1:]), "")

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
    def is_whole(self) -> bool:
        return bool(self.values.size and (self.values == np.round(self.values)).all())

    @property
    def counts(self) -> bool:
        """Whether it holds whole numbers without a gap between them."""
        distinct = np.unique(self.values)
        return bool(self.is_whole and distinct[-1] == distinct[0] + distinct.size - 1)

    @property
    def holds_years(self) -> bool:
        values = self.values
        return bool(values.size and np.isin(values, np.arange(1900, 2101)).all())

    @property
    def holds_dates(self) -> bool:
        """Such as 03.2031, 2031.03 and 20310314, which are numbers too."""
        return all(_DATE.fullmatch(text) for text in self.sample if text not in self.others)

    @np.errstate(all="ignore")
    def is_close_to(self, target: "Profile") -> bool:
        """Whether it is typically much nearer to the target than the target's own median is."""
        v, t = self._beside(target)
        if not t.size:
            return False
        errors, spread = abs(v - t), abs(t - np.median(t))
        return all(typical(errors) <= typical(spread) / 2 for typical in (np.median, np.mean))

    @np.errstate(all="ignore")
    def follows(self, target: "Profile") -> bool:
        """Whether it is of the target's size and rises with it, as even a poor model does."""
        v, t = self._beside(target)
        if not t.size or self.is_close_to(target):
            return bool(t.size)
        is_of_its_size = np.median(abs(v - t) / np.fmin(abs(v), abs(t)).clip(1e-300)) <= 2
        if t.size < 3 or not np.ptp(t):
            return bool(is_of_its_size)
        ranks = np.array([np.searchsorted(np.sort(values), values) for values in (v, t)], float)
        return bool(is_of_its_size and np.corrcoef(ranks)[0, 1] > 0.6)

    def _beside(self, other: "Profile") -> tuple[np.ndarray, np.ndarray]:
        both = ~np.isnan(self.floats) & ~np.isnan(other.floats)
        return self.floats[both], other.floats[both]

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
    return bool(set(values) == {0, 1} or (np.diff(values) == 1).all())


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
        high = levels.get((stem, round(1 - level, 3)))
        if level < 0.5 and high and low.never_above(high):
            bounds |= {low.name, high.name}
    if not columns or len(columns[0].table) < 8:  # In so few rows, the order may be chance.
        return bounds
    # In any language, the bounds' names begin with the model's, which lies between them.
    for model in columns[:50]:
        family = [c for c in columns if c.words.startswith(f"{model.words} ")]
        below = {c.name for c in family if c.never_above(model)}
        above = {c.name for c in family if model.never_above(c)}
        if len(below) == len(above):
            bounds |= below | above
    return bounds
