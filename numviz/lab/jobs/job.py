"""One order on its way through the worker, and what has come of it so far."""

import enum
import io
import tempfile
import threading
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.errors import InputError
from numviz.lab.jobs.order import Order, time_limit
from numviz.lab.jobs.process import Worker
from numviz.lab.model import Epoch
from numviz.lab.probe import Probe
from numviz.lab.recipe import SMALL
from numviz.lab.results import Score
from numviz.lab.runs import run_from_bytes
from numviz.lab.text import masked_sentence

_FILL_SECONDS = 120
_one_pretrained_model = threading.Lock()


class State(enum.Enum):
    WAITING = enum.auto()
    RUNNING = enum.auto()
    DONE = enum.auto()
    STOPPED = enum.auto()
    FAILED = enum.auto()


class Outcome(NamedTuple):
    """What a decoder's first seed did on the test sentences."""

    predictions: NDArray[np.float64]
    """NaN where the output was no number."""
    targets: NDArray[np.float64]
    probe: Probe | None


class Job:
    """Only those who hold a job can see it: it has no address, and its file has no name.

    The queue's thread replaces `curves` and `scores` as a whole, so pages read them unlocked.
    """

    def __init__(self, order: Order) -> None:
        self.order, self.state, self.message = order, State.WAITING, ""
        self.notes: list[str] = []
        self.example = ""
        self.curves: dict[tuple[str, int], list[Epoch]] = {}
        self.scores: dict[str, Score] = {}
        self._seconds = time_limit()
        self._worker: Worker | None = None
        self._lock = threading.Lock()
        # Weights wait on disk. The system removes the file with the job, or with the server.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[tuple[str, str], tuple[int, int]] = {}

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    @property
    def is_active(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    @property
    def runs_done(self) -> int:
        return sum(len(score.seeds) for score in self.scores.values())

    def work(self) -> None:
        """Train, and return once the worker process is gone."""
        with self._lock:
            if self.state is not State.WAITING:
                return
            self.state, self._worker = State.RUNNING, Worker(self._seconds)
        for fields, payload in self._worker.ask({"order": self.order.to_json()}):
            self._take(fields, payload)
        if self._worker.timed_out:
            self.end(State.STOPPED, f"Stopped at this server's limit of {self._seconds} seconds.")
        self.end(State.FAILED, "The training process ended early. It may have run out of memory.")

    def end(self, state: State, message: str = "") -> None:
        """Finish the job, unless it is over already. Finished runs are kept."""
        with self._lock:
            if self.is_active:
                self.message, self.state = message, state
                if self._worker:
                    self._worker.stop()

    def outcome(self, decoder: str) -> Outcome:
        with np.load(io.BytesIO(self._stored("arrays", decoder))) as arrays:
            probe = Probe(arrays["fired"], arrays["sentences"]) if "fired" in arrays else None
            return Outcome(arrays["predictions"], arrays["targets"], probe)

    def saved_run(self, decoder: str) -> bytes:
        """The first seed's run, as `numviz predict` reads it."""
        return self._stored("run", decoder)

    def fill(self, sentence: str) -> dict[str, Decimal | None]:
        """What each finished decoder puts in place of the sentence's mask."""
        text, decoders = masked_sentence(sentence), list(self.scores)
        if self.order.recipe.encoder == SMALL:
            runs = (run_from_bytes(self.saved_run(name), device="cpu") for name in decoders)
            return {run.decoder_name: run.predict(text)[0] for run in runs}
        values = _fill_in_a_worker(text, [self.saved_run(name) for name in decoders])
        return dict(zip(decoders, values, strict=True))

    def _take(self, fields: dict[str, Any], payload: bytes) -> None:
        match fields["kind"]:
            case "read":
                self.notes, self.example = fields["notes"], fields["example"]
            case "curve":
                curve = [Epoch(*epoch) for epoch in fields["curve"]]
                self.curves = self.curves | {(fields["decoder"], fields["seed"]): curve}
            case "score":
                score = Score(**fields["score"])
                self.scores = self.scores | {score.decoder: score}
            case "run" | "arrays":
                with self._lock:
                    place = self._file.seek(0, io.SEEK_END), self._file.write(payload)
                    self._file.flush()
                    self._places[fields["kind"], fields["decoder"]] = place
            case "done":
                self.end(State.DONE)
            case "failed":
                self.end(State.FAILED, fields["message"])

    def _stored(self, kind: str, decoder: str) -> bytes:
        with self._lock:
            start, size = self._places[kind, decoder]
            self._file.seek(start)
            return self._file.read(size)


def _fill_in_a_worker(text: str, runs: list[bytes]) -> list[Decimal | None]:
    """Keeps a pretrained model's weights out of the server's memory."""
    if not _one_pretrained_model.acquire(blocking=False):
        raise InputError("Another sentence is being read by a pretrained model. Try again shortly.")
    try:
        task = {"sentence": text, "sizes": [len(run) for run in runs]}
        answers = [fields for fields, _ in Worker(_FILL_SECONDS).ask(task, b"".join(runs))]
    finally:
        _one_pretrained_model.release()
    if not answers or answers[0]["kind"] == "failed":
        raise InputError(answers[0]["message"] if answers else "The model did not answer in time.")
    return [text and Decimal(text) for text in answers[0]["values"]]
