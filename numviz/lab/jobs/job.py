"""The training job of the lab's page: one order, and its results so far."""

import io
import tempfile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz import jobs
from numviz.errors import InputError
from numviz.lab.jobs import worker
from numviz.lab.jobs.order import Order
from numviz.lab.model import Epoch
from numviz.lab.probe import Probe
from numviz.lab.results import Score


class FirstSeed(NamedTuple):
    """What a decoder's first seed did on the test sentences."""

    predictions: NDArray[np.float64]
    """NaN where the output was no number."""
    targets: NDArray[np.float64]
    probe: Probe | None


class Job(jobs.Job):
    """A job is private to the visitors who hold it, since no URL or file name leads to it.

    The queue's thread replaces `curves` and `scores` as a whole, so pages need no lock.
    """

    def __init__(self, order: Order) -> None:
        order.check()
        super().__init__()
        self.order = order
        self.notes: list[str] = []
        self.example = ""
        self.payer = ""
        """The visitor whose share of the server it counts against: the first to keep it."""
        self.curves: dict[tuple[str, int], list[Epoch]] = {}
        self.scores: dict[str, dict[str, Score]] = {}
        """Each finished decoder's scores, by read-out."""
        # Trained weights stay on disk. The system removes the file when the job or server ends.
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        except OSError:
            raise InputError("Training needs a temporary folder that can be written.") from None
        self._places: dict[tuple[str, str], tuple[int, int]] = {}

    @property
    def shared_as(self) -> Order | None:
        return self.order if self.order.is_public else None

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    @property
    def runs_done(self) -> int:
        return sum(len(each[self.order.recipe.readout].seeds) for each in self.scores.values())

    @property
    def disk(self) -> int:
        """The bytes that its runs and its corpora take."""
        uploads = filter(None, (self.order.corpus, self.order.test))
        with self._lock:
            return sum(size for _, size in self._places.values()) + sum(u.size for u in uploads)

    def first_seed(self, decoder: str, readout: str) -> FirstSeed:
        with np.load(io.BytesIO(self._stored("arrays", decoder))) as arrays:
            probe = Probe(arrays["fired"], arrays["sentences"]) if "fired" in arrays else None
            return FirstSeed(arrays[readout], arrays["targets"], probe)

    def saved_run(self, decoder: str) -> bytes:
        """The first seed's run, as `numviz predict` reads it."""
        return self._stored("run", decoder)

    def task(self) -> tuple[Any, ...]:
        order = self.order
        files = (
            upload and worker.File(upload.name, upload.read(), reading)
            for upload, reading in zip((order.corpus, order.test), order.readings, strict=True)
        )
        return worker.compare, order.decoders, order.seeds, order.recipe, *files

    def take(self, news: tuple[Any, ...]) -> None:
        match news:
            case "read", notes, example:
                self.notes, self.example = notes, example
            case "curve", decoder, seed, curve:
                self.curves = self.curves | {(decoder, seed): curve}
            case "scores", decoder, scores:
                self.scores = self.scores | {decoder: scores}
            case "file", kind, decoder, data:
                with self._lock:
                    place = self._file.seek(0, io.SEEK_END), self._file.write(data)
                    self._file.flush()
                    self._places[kind, decoder] = place

    def _stored(self, kind: str, decoder: str) -> bytes:
        with self._lock:
            start, size = self._places[kind, decoder]
            self._file.seek(start)
            return self._file.read(size)
