"""What the worker process does: train an order, or fill a sentence with saved runs."""

import contextlib
import functools
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from numviz.errors import InputError
from numviz.lab.corpus import Corpus
from numviz.lab.corpus_files import load_corpus
from numviz.lab.decoders.names import recipes_for
from numviz.lab.jobs.order import MAX_ROWS, MAX_UPLOAD_BYTES, READING_CONTROLS
from numviz.lab.model import Epoch, TrainedRun
from numviz.lab.probe import probe_neurons
from numviz.lab.recipe import READOUTS, Recipe
from numviz.lab.results import Result, evaluate, held_out, score
from numviz.lab.runs import run_from_bytes, run_to_bytes
from numviz.lab.training import train
from numviz.processes import report
from numviz.reading.questions import for_page
from numviz.reading.tables import Limits, ReadOptions

_LIMITS = Limits(MAX_UPLOAD_BYTES, MAX_UPLOAD_BYTES, 10 * MAX_UPLOAD_BYTES, MAX_ROWS)
Filled = dict[str, Decimal | None]
"""A number for each read-out."""


class File(NamedTuple):
    name: str
    data: bytes
    reading: Mapping[str, Any]

    def read(self, for_testing: bool = False) -> Corpus:
        """Its errors and notes name the page's controls."""
        options = ReadOptions(**self.reading, limits=_LIMITS)
        try:
            corpus = load_corpus(
                self.data, name=self.name, options=options, for_testing=for_testing
            )
        except InputError as error:
            raise InputError(for_page(error, READING_CONTROLS)) from None
        return replace(corpus, notes=tuple(for_page(n, READING_CONTROLS) for n in corpus.notes))


def compare(
    decoders: Sequence[str], seeds: int, recipe: Recipe, file: File | None, test_file: File | None
) -> Iterator[tuple[Any, ...]]:
    """Train each decoder and seed, and yield messages for `Job.take`, each led by its kind."""
    corpus = file.read() if file else load_corpus("synthetic")
    test = test_file.read(for_testing=True) if test_file else corpus
    yield "read", corpus.report() + (test.report() if test_file else []), held_out(test)[0].text
    for decoder, own_recipe in recipes_for(decoders, recipe).items():
        results: dict[str, list[Result]] = {readout: [] for readout in READOUTS}
        for seed in range(seeds):
            progress = functools.partial(_report_epoch, decoder, seed)
            run = train(corpus, decoder, seed=seed, recipe=own_recipe, progress=progress)
            for readout, earlier in results.items():
                earlier.append(evaluate(run, corpus, test, readout=readout))
            if seed == 0:
                yield "file", "run", decoder, run_to_bytes(run)
                firsts = [each[0] for each in results.values()]
                yield "file", "arrays", decoder, _arrays(run, firsts, test)
            yield "scores", decoder, {readout: score(*r) for readout, r in results.items()}


def fill(sentence: str, saved: bytes) -> Filled:
    run = run_from_bytes(saved, device="cpu")
    return {readout: run.predict(sentence, readout)[0] for readout in READOUTS}


def _arrays(run: TrainedRun, results: Sequence[Result], test: Corpus) -> bytes:
    arrays: dict[str, Any] = {
        r.readout: np.where(r.valid(), r.floats()[0], np.nan) for r in results
    }
    arrays["targets"] = results[0].floats()[1]
    if run.curve:
        with contextlib.suppress(InputError):  # Not every pretrained model can be probed.
            arrays |= probe_neurons(run, test.test)._asdict()
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def _report_epoch(decoder: str, seed: int, curve: Sequence[Epoch], share: float) -> None:
    if share == 0:
        report(("curve", decoder, seed, curve))
