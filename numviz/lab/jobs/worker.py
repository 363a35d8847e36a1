"""What the worker process does: train an `Order`, or fill a sentence with saved runs."""

import contextlib
import functools
import io
import itertools
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numviz.errors import InputError
from numviz.lab.corpus import Corpus
from numviz.lab.corpus_files import load_corpus
from numviz.lab.jobs import process
from numviz.lab.jobs.order import MAX_ROWS, MAX_UPLOAD_BYTES, Order, Upload
from numviz.lab.model import Epoch, Run
from numviz.lab.probe import probe_neurons
from numviz.lab.results import Result, evaluate, held_out, score
from numviz.lab.runs import run_from_bytes, run_to_bytes
from numviz.lab.training import train
from numviz.reading.tables import Limits, ReadOptions

Send = Callable[..., None]
_LIMITS = Limits(MAX_UPLOAD_BYTES, MAX_UPLOAD_BYTES, 10 * MAX_UPLOAD_BYTES, MAX_ROWS)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this.
    # Whatever a library prints must not get between the messages.
    send = functools.partial(process.send, os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    task = process.receive(sys.stdin.buffer)
    if task is None:
        return
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        try:
            _work(*task, send)
            send({"kind": "done"})
        except InputError as error:
            send({"kind": "failed", "message": str(error)})
    os._exit(0)  # Unloading torch would keep the next job waiting.


def _end_with_the_server() -> None:
    os.read(0, 1)
    os._exit(1)


def _work(fields: dict[str, Any], payload: bytes, send: Send) -> None:
    if "order" in fields:
        _compare(Order.from_json(fields["order"]), send)
        return
    cuts = itertools.pairwise([0, *itertools.accumulate(fields["sizes"])])
    values = [run_from_bytes(payload[a:b]).predict(fields["sentence"])[0] for a, b in cuts]
    send({"kind": "filled", "values": [value and str(value) for value in values]})


def _compare(order: Order, send: Send) -> None:
    corpus = _read(order.corpus, order) if order.corpus else load_corpus("synthetic")
    test = _read(order.test, order, for_testing=True) if order.test else corpus
    notes = corpus.report() + (test.report() if order.test else [])
    send({"kind": "read", "notes": notes, "example": held_out(test)[0].text})
    for decoder in order.decoders:
        results = []
        for seed in range(order.seeds):
            progress = functools.partial(_report, send, decoder, seed)
            run = train(corpus, decoder, seed=seed, recipe=order.recipe, progress=progress)
            results.append(evaluate(run, corpus, test))
            if seed == 0:
                send({"kind": "run", "decoder": decoder}, run_to_bytes(run))
                send({"kind": "arrays", "decoder": decoder}, _arrays(run, results[0], test))
            send({"kind": "score", "score": score(*results).to_json()})


def _read(upload: Upload, order: Order, for_testing: bool = False) -> Corpus:
    options = ReadOptions(decimal=order.decimal, limits=_LIMITS)
    return load_corpus(upload.data, name=upload.name, options=options, for_testing=for_testing)


def _arrays(run: Run, result: Result, test: Corpus) -> bytes:
    predictions, targets = result.floats()
    arrays: dict[str, Any] = {
        "predictions": np.where(result.valid(), predictions, np.nan),
        "targets": targets,
    }
    if run.curve:
        with contextlib.suppress(InputError):  # Not every pretrained model can be probed.
            arrays |= probe_neurons(run, test.test)._asdict()
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def _report(send: Send, decoder: str, seed: int, curve: Sequence[Epoch], share: float) -> None:
    if share == 0:
        send({"kind": "curve", "decoder": decoder, "seed": seed, "curve": curve})


if __name__ == "__main__":
    main()
