"""A table as a network's inputs and targets, split into training, validation and held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from numviz.analysis.comparison.features import Features, from_categories, from_numbers, from_texts
from numviz.analysis.comparison.rows import Indices, holds_numbers, read_rows
from numviz.errors import InputError, quoted
from numviz.numerics.search import Floats
from numviz.reading.tables import ReadOptions, Table, read_table
from numviz.reading.text import Source

FEWEST_ROWS, MOST_ROWS = 20, 5_000_000
MOST_INPUTS, MOST_VALUES = 2_000, 500_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table that is ready for a network.

    Attributes:
        x: (N, inputs), in float32.
        y: (N,), the targets as the table has them.
        lines: (N,), where each row stands in the file, from 1.
        training: The indices of the 60% of the rows that a network learns from.
        validation: Those of the 20% that choose its learning rate.
        held_out: Those of the 20% that judge it.
        target: The name of the target's column.
        columns: Each input column's `name`, its `kind`, and how many inputs it makes, as `width`.
        left_out: The lines of the rows that have no target, or are totals.
        notes: Sentences on anything unusual in the table.
    """

    x: NDArray[np.float32]
    y: Floats
    lines: NDArray[np.int64]
    training: Indices
    validation: Indices
    held_out: Indices
    target: str
    columns: list[dict[str, Any]]
    left_out: list[int]
    notes: list[str]


def prepare_table(
    table: Source | pd.DataFrame,
    target: str,
    *,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categories: Sequence[str] = (),
    seed: int = 0,
    options: ReadOptions | None = None,
    leave_out: Sequence[str | int] = (),
    keep_totals: bool = False,
    same_unit: bool = False,
) -> Dataset:
    """Read a table, split its rows at random, and turn its columns into a network's inputs.

    Args:
        table: A DataFrame, or the path or the bytes of any file that `numviz score` reads.
        target: The column to learn, by name or by position from 1.
        inputs: The columns to learn from. By default, all others.
        ignore: Columns not to learn from.
        categories: Columns whose numbers are only labels, such as postcodes.
        seed: Fixes the split.
        options: Settles what the file leaves open, such as its decimal mark.
        leave_out: Rows that are no data, by line or by label.
        keep_totals: Whether rows that seem to be totals are data.
        same_unit: Whether to take as they stand the numbers of a column whose units differ.

    Returns:
        A `Dataset`, whose scales and categories come from its training rows alone.

    Raises:
        InputError: If the table is too small or too large, has nothing to learn from, or can be
            read in several ways. The message names the cause.

    Examples:
        >>> import numviz
        >>> rows = "".join(f"{n},{'ab'[n % 2]},{3**n}\\n" for n in range(30))
        >>> data = numviz.prepare_table(f"day,dish,cells\\n{rows}".encode(), "cells")
        >>> data.x.shape, len(data.held_out)
        ((30, 3), 6)
    """
    if not (isinstance(seed, int | np.integer) and 0 <= seed <= 10**9):
        raise InputError(f"The seed must be a whole number from 0 to 1e9, not {seed!r}.")
    read = _read(table, str(target), options or ReadOptions())
    target = read.named(str(target))
    wanted, unwanted, labels = (_named(read, names) for names in (inputs, ignore, categories))
    if target in wanted:
        raise InputError(f"Column {quoted(target)} is both an input and the target.")
    names = [name for name in wanted or read.columns if name not in (target, *unwanted)]
    numeric = [name for name in names if name not in labels and holds_numbers(read, name)]
    numbers, rows, notes = read_rows(
        read, [target], numeric, leave_out=leave_out, keep_totals=keep_totals, same_unit=same_unit
    )
    if len(rows) < FEWEST_ROWS:
        raise InputError(
            f"A comparison needs {FEWEST_ROWS} rows with a number in column {quoted(target)}, and "
            f"this table has {len(rows)}."
        )

    fifth, y = len(rows) // 5, numbers[target].floats[rows]
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    held_out, validation, training = map(np.sort, np.split(shuffled, [fifth, 2 * fifth]))
    if not np.ptp(y[training]):
        raise InputError(f"Column {quoted(target)} has the same number in every training row.")

    features = {}
    for name in names:
        if name in numeric:
            features[name] = from_numbers(numbers[name], rows, training)
        else:
            encode = from_categories if name in labels else from_texts
            features[name] = encode(name, read.columns[name].take(rows), training)
    notes += [one.note for one in features.values() if one.note]
    if unused := [quoted(name) for name, one in features.items() if not one.width]:
        notes.append(f"Not used, as no value repeats or all are the same: {', '.join(unused)}.")
    columns = [{"name": name, "kind": f.kind, "width": f.width} for name, f in features.items()]
    left_out = np.delete(read.lines, rows).tolist()
    x = _joined(features, len(rows))
    return Dataset(
        x, y, read.lines[rows], training, validation, held_out, target, columns, left_out, notes
    )


def _read(table: Source | pd.DataFrame, target: str, options: ReadOptions) -> Table:
    if isinstance(table, pd.DataFrame):
        table = table.to_csv(index=False).encode()
        options = replace(options, separator=",", header=1, encoding="utf-8")
    elif not (isinstance(table, str | bytes | Path) or hasattr(table, "read")):
        raise InputError(f"The table is a DataFrame, a path or bytes, not {type(table).__name__}.")
    limits = replace(options.limits, rows=min(options.limits.rows, MOST_ROWS))
    return read_table(table, [[target]] * (not target.isdecimal()), replace(options, limits=limits))


def _named(table: Table, names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(table.named(str(name)) for name in listed))


def _joined(features: dict[str, Features], rows: int) -> NDArray[np.float32]:
    width, most = sum(one.width for one in features.values()), min(MOST_INPUTS, MOST_VALUES // rows)
    if not width:
        raise InputError("There is nothing to learn from: no input column has values that differ.")
    if width > most:
        widest = max(features, key=lambda name: features[name].width)
        raise InputError(
            f"With their categories the columns make {width:,} inputs, and the limit for "
            f"{rows:,} rows is {most:,}. Leave some out: {quoted(widest)} makes the most."
        )
    return np.hstack([one.values().astype(np.float32) for one in features.values() if one.width])
