"""Corpora from files: tables of masked sentences, plain text, and Fermi Problems."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from numviz.errors import InputError, quoted
from numviz.lab import synthetic
from numviz.lab.bins import in_range
from numviz.lab.corpus import (
    SPLITS,
    Corpus,
    Example,
    Skipped,
    count_shared,
    explain_skipped,
    split_examples,
)
from numviz.lab.text import (
    MASK,
    MAX_NUMBERS,
    MAX_TEXT,
    mask_fault,
    mask_numbers,
    normalise_mask,
    sentences,
)
from numviz.reading import find_numbers
from numviz.reading.questions import Choice, Question
from numviz.reading.tables import Limits, ReadOptions, Table, name_key, read_numbers, read_table
from numviz.reading.text import read_bytes, read_text
from numviz.writing.numbers import plain_text

LIMITS = Limits(file_bytes=200 * 10**6, rows=500_000)

_TEXT = ("text", "sentence", "masked_text", "masked_sentence", "input", "context", "prompt")
_VALUE = ("value", "number", "target", "label", "answer", "y", "y_true")
_SPLIT = ("split", "set", "subset", "partition")
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
_SURE_DECIMAL = r"(?<![\d.,])\d+{}\d{{1,2}}(?![.,]?\d)"
_OPEN_NUMBER = r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)"
FERMI_FACT = re.compile(r"(?:^CONTEXT:)?=\s*F\d+\s*:")


class _Row(NamedTuple):
    place: str
    text: str
    value: Decimal
    split: str | None = None
    source: str | None = None
    """The sentence before it was masked."""


def load_corpus(
    source: Path | str | bytes,
    *,
    name: str | None = None,
    options: ReadOptions | None = None,
    for_testing: bool = False,
) -> Corpus:
    """Read a corpus of masked sentences, and split it into training, dev and test rows.

    Args:
        source: A path, a file's contents, or "synthetic" or "synthetic:SEED" for a generated
            corpus. A file is a table with a text and a value, plain text, or Fermi JSON.
        name: What to call the corpus. By default it is the file's name.
        options: How to read a table, where the file leaves that in doubt.
        for_testing: Whether a corpus that names no splits is all test rows. Otherwise it is
            split 70 : 10 : 20, so that no sentence stands in two splits.

    Returns:
        The corpus, with its `train`, `dev` and `test` examples and the rows that were `skipped`.

    Raises:
        InputError: If the file cannot be read, is too large, or has too few usable rows.

    Examples:
        >>> len(load_corpus("synthetic").test)
        600
    """
    if isinstance(source, str) and (made := re.fullmatch(r"synthetic(?::(\d{1,9}))?", source)):
        return synthetic.synthetic_corpus(int(made[1] or 0))
    options = options or ReadOptions(limits=LIMITS)
    name = name or ("corpus" if isinstance(source, bytes) else Path(source).name)
    data = read_bytes(source, options.limits.file_bytes)
    rows, notes = _read(data, name, options)
    named, skipped, sources = _sort_out(rows, options.limits)
    if not named:
        raise InputError(" ".join([f"{name} has no usable row.", *explain_skipped(skipped)[:5]]))
    splits = _splits(named, sources, for_testing, notes)
    train, dev, test = (splits.get(split, ()) for split in SPLITS)
    if shared := count_shared(train, test):
        notes.append(f"The file's own split has {shared:,} test rows that are also training rows.")
    return Corpus(name, train, dev, test, tuple(skipped), tuple(notes))


def mask_sentences(texts: Iterable[str]) -> dict[Example, str]:
    """Mask each usable number in turn. Each example maps to the sentence that it came from."""
    return _sort_out(_masked(("", text) for text in texts), LIMITS)[2]


def _read(
    data: bytes, name: str, options: ReadOptions
) -> tuple[Iterable[_Row | Skipped], list[str]]:
    if not name.lower().endswith(_TABLE_SUFFIXES) and not data.startswith((b"PK\x03\x04", b"PAR1")):
        text, note = read_text(data, encoding=options.encoding)
        opening = text[:100_000].lstrip()
        if MASK not in normalise_mask(opening) and not re.match(r'\[?\s*\{\s*"', opening):
            mark = options.decimal or _usual_mark(text)
            found = ((f"line {line}", _with_points(s, mark)) for line, s in sentences(text))
            notes = ["Read as plain text: each number is masked in turn."]
            return _masked(found), [*notes, note] if note else notes
    table = read_table(data, (_TEXT, _VALUE, _SPLIT), options)
    if table.find(["program"]) and table.find(["context"]):
        table.notes.append("Read as Fermi Problems: each number of each fact is masked in turn.")
        return _fermi_rows(table), table.notes
    return list(_table_rows(table)), table.notes


def _usual_mark(text: str) -> str:
    """The point, unless the text has a number such as 3,250 and mostly writes as in 3,5."""
    commas, points = (len(re.findall(_SURE_DECIMAL.format(mark), text)) for mark in (",", r"\."))
    if commas > points and (open_number := re.search(_OPEN_NUMBER, text)):
        line = text.count("\n", 0, open_number.start()) + 1
        raise Question(
            f"{quoted(open_number[0])} in line {line} depends on the decimal mark, and other "
            "numbers seem to have a decimal comma.",
            Choice("read 1,250 as 1.25", decimal="comma"),
            Choice("read it as 1250", decimal="point"),
        )
    return "."


def _with_points(text: str, mark: str | None) -> str:
    """Respell numbers that have a decimal comma, since the encoders read them from the text."""
    if mark != "," or len(text) > MAX_TEXT:
        return text
    for number in reversed(find_numbers(text, decimal=",")):
        if re.search("[.,]", text[number.start : number.end]):
            text = text[: number.start] + plain_text(number.value) + text[number.end :]
    return text


def _masked(found: Iterable[tuple[str, str]]) -> Iterator[_Row | Skipped]:
    for place, sentence in found:
        if len(sentence) > MAX_TEXT:
            yield Skipped(place, f"the text is longer than {MAX_TEXT:,} characters")
        elif (
            len(masked := [*itertools.islice(mask_numbers(sentence), MAX_NUMBERS + 1)])
            > MAX_NUMBERS
        ):
            yield Skipped(place, f"the sentence has more than {MAX_NUMBERS} numbers")
        elif masked:
            yield from (_Row(place, text, value, source=sentence) for text, value in masked)
        else:
            yield Skipped(place, "the sentence has no number")


def _fermi_rows(table: Table) -> Iterator[_Row | Skipped]:
    for row, context in enumerate(table.texts(table.find(["context"])[0])):
        place = table.place(row)
        texts = (" ".join(fact.split()) for fact in FERMI_FACT.split(context)[1:])
        facts = [(place, _with_points(text, table.options.decimal)) for text in texts]
        yield from _masked(facts) if facts else [Skipped(place, "the problem has no facts")]


def _table_rows(table: Table) -> Iterator[_Row | Skipped]:
    value_column = _column(table, _VALUE)
    texts, numbers = table.texts(_column(table, _TEXT)), read_numbers(table, [value_column])
    splits = [cell.strip() for name in table.find(_SPLIT)[:1] for cell in table.texts(name)]
    has_splits, mark = any(splits), table.options.decimal or numbers[value_column].mark
    for row, value in enumerate(numbers[value_column].decimals()):
        place = table.place(row)
        if row in table.broken:
            yield Skipped(place, table.broken[row])
        elif value is None:
            problem = numbers[value_column].problem(row)
            yield Skipped(f"{place}: {problem}", "the value is no number")
        elif has_splits and name_key(splits[row]) not in _SPLIT_NAMES:
            yield Skipped(f"{place}: {quoted(splits[row])}", "the split is not train, dev or test")
        else:
            split = _SPLIT_NAMES[name_key(splits[row])] if has_splits else None
            yield _Row(place, _with_points(texts[row], mark), value, split)


def _column(table: Table, names: tuple[str, ...]) -> str:
    if found := table.find(names):
        return found[0]
    raise InputError(
        f"A corpus needs a column called {names[0]} (or {', '.join(names[1:])}). "
        f"{table.list_columns()}"
    )


def _sort_out(
    rows: Iterable[_Row | Skipped], limits: Limits
) -> tuple[dict[str | None, list[Example]], list[Skipped], dict[Example, str]]:
    """The usable examples by the split that they name, the rest, and the examples' sources."""
    named, skipped, sources = defaultdict(list), [], {}
    for count, row in enumerate(rows, start=1):
        if count > limits.rows:
            raise InputError(f"The corpus has more than the limit of {limits.rows:,} rows.")
        if isinstance(row, Skipped):
            skipped.append(row)
        elif fault := mask_fault(text := normalise_mask(row.text)):
            skipped.append(Skipped(row.place, f"the text {fault}"))
        elif row.value <= 0:
            skipped.append(Skipped(row.place, "the value is zero or negative, so it has no decade"))
        elif not in_range(row.value):
            skipped.append(Skipped(row.place, "the value lies outside 1e-15 to 1e18"))
        else:
            named[row.split].append(Example(text, row.value))
            if row.source:
                sources[Example(text, row.value)] = row.source
    return named, skipped, sources


def _splits(
    named: dict[str | None, list[Example]],
    sources: dict[Example, str],
    for_testing: bool,
    notes: list[str],
) -> dict[str, tuple[Example, ...]]:
    if None in named and for_testing:
        return {"test": tuple(named[None])}
    if None in named:
        notes.append("No split column: split 70 : 10 : 20, with no sentence in two splits.")
        return split_examples(named[None], sources=sources)
    splits = {split: tuple(named[split]) for split in SPLITS if split in named}
    missing = [split for split in SPLITS if split not in named]
    if missing and "train" in splits and not for_testing:
        notes.append(f"No {' or '.join(missing)} rows: took them from the training rows.")
        splits.update(split_examples(splits["train"], ["train", *missing]))
    return splits
