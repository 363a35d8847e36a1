"""A table of prompts in, and a table of answers out, which an interrupted run can go on from."""

import contextlib
import csv
import hashlib
import io
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numviz.analysis.distribution.distribution import Distribution
from numviz.errors import InputError, quoted
from numviz.files import is_stream
from numviz.outputs import write_output
from numviz.reading.tables import ReadOptions, read_numbers, read_table
from numviz.writing.numbers import decimal_text
from numviz.writing.tables import csv_table, spreadsheet_text

FORMAT = "numviz-inspect/1"
COLUMNS = (
    *("prompt", "target", "pred_greedy", "pred_mode", "pred_median"),
    *("number_probability", "exact_share", "made_with"),
)
_SECONDS_BETWEEN_SAVES = 2


class Question(NamedTuple):
    place: str
    """Such as "line 7"."""
    prompt: str
    target: str

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this row in a message from the block."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.place.capitalize()} of the prompts: {error}") from None


def read_questions(path: Path, options: ReadOptions) -> tuple[list[Question], list[str]]:
    """Return a table's rows, and notes on how it was read."""
    table = read_table(path, [["prompt"], ["target"]], options)
    if table.broken:
        row, cause = next(iter(table.broken.items()))
        raise InputError(f"Could not read {table.place(row)} of the prompts: {cause}.")
    prompts, targets, notes = table.texts(table.named("prompt")), [""] * len(table), table.notes
    if table.find(["target"]):
        name = table.named("target")
        column = read_numbers(table, [name])[name]
        # A target that is no number stays as it is, for `score` to deal with.
        cells = zip(column.decimals(), table.texts(name), strict=True)
        targets = [text if value is None else decimal_text(value) for value, text in cells]
        notes = [*notes, *column.notes]
    return list(map(Question, map(table.place, range(len(table))), prompts, targets)), notes


def stamp_of(model: Any, *settings: object) -> str:
    """Names the format and the run. A folder's name would not show that it was trained again."""
    digest = hashlib.sha256(repr(settings).encode())
    for weights in model.parameters():
        sample = weights.detach().flatten()[:: weights.numel() // 256 + 1]
        digest.update(sample.float().numpy(force=True).tobytes())
    return f"{FORMAT} run-{digest.hexdigest()[:12]}"


class AnswerFile:
    """The CSV of answers. It only ever grows by whole rows, in the order of the questions."""

    def __init__(self, path: Path, questions: Sequence[Question], stamp: str, force: bool) -> None:
        """Take over the rows that this same run has finished, unless `force` starts afresh."""
        self.path, self._stamp = path, stamp
        self._pieces = [csv_table([COLUMNS]).encode()]
        self.number_probabilities: list[float] = []
        """One for each finished row."""
        if not force and not is_stream(path) and path.is_file() and (old := path.read_bytes()):
            self._take_over(old, questions)

    def fill(self, questions: Iterable[Question], ask: Callable[[Question], Distribution]) -> None:
        """Answer these questions, and save them in batches and however the run ends."""
        saved, due = len(self._pieces), 0.0
        try:
            for question in questions:
                numbers = ask(question)
                self._pieces.append(self._row(question, numbers))
                self.number_probabilities.append(numbers.number_probability)
                if time.monotonic() >= due and not is_stream(self.path):
                    self._save()
                    saved, due = len(self._pieces), time.monotonic() + _SECONDS_BETWEEN_SAVES
        finally:
            if len(self._pieces) > saved:
                self._save()

    def _save(self) -> None:
        # What the file held at the start is either kept here byte for byte, or was given up.
        write_output(self.path, b"".join(self._pieces), force=True)

    def _row(self, question: Question, numbers: Distribution) -> bytes:
        answers = numbers.greedy, numbers.mode, numbers.median
        shares = float(numbers.number_probability), float(numbers.exact_share)
        return csv_table([[*question[1:], *answers, *shares, self._stamp]]).encode()

    def _take_over(self, old: bytes, questions: Sequence[Question]) -> None:
        if not old.startswith(self._pieces[0]):
            raise self._refusal("has contents that this command did not write")
        csv.field_size_limit(max(csv.field_size_limit(), len(old)))
        rows = list(csv.reader(io.StringIO(old.decode(errors="replace"), newline="")))[1:]
        try:
            self.number_probabilities = [float(row[-3]) for row in rows]
        except (IndexError, ValueError):
            raise self._refusal("has a row that is not whole") from None
        if not old.endswith(b"\n"):
            raise self._refusal("has a row that is not whole")
        if any(row[-1] != self._stamp for row in rows):
            raise self._refusal("has the answers of another model, or of other settings")
        asked = [list(map(spreadsheet_text, question[1:])) for question in questions[: len(rows)]]
        if [row[:2] for row in rows] != asked:
            raise self._refusal("has the answers to other prompts or targets")
        self._pieces = [old]

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"{quoted(self.path, 200)} {cause}. Move it, write somewhere else, or start afresh "
            "with --force."
        )
