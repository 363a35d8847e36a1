"""A visitor's own sentence, read by saved runs: a job's, or one that they have uploaded."""

import threading
from collections.abc import Iterable

from numviz.errors import InputError
from numviz.lab.jobs import worker
from numviz.lab.jobs.order import check_encoder
from numviz.lab.recipe import SMALL, Recipe
from numviz.lab.runs import Description, describe_run
from numviz.lab.text import MASK, masked_sentence
from numviz.processes import Worker, WorkerEnded

MAX_RUN_BYTES = 50 * 10**6
_SECONDS = 120
_one_pretrained_model = threading.Lock()


def open_run(data: bytes) -> Description:
    """Check that an uploaded run is whole, and that it needs only a model on the server's list."""
    about = describe_run(data)
    check_encoder(about.recipe)
    if about.recipe.encoder == SMALL:
        worker.fill(MASK, data)
    return about


def fill(sentence: str, recipe: Recipe, runs: Iterable[bytes]) -> list[worker.Filled]:
    """What each run puts in place of the mask. A pretrained model stays out of this process."""
    text = masked_sentence(sentence)
    if recipe.encoder == SMALL:
        return [worker.fill(text, run) for run in runs]
    if not _one_pretrained_model.acquire(blocking=False):
        raise InputError("Another sentence is being read by a pretrained model. Try again shortly.")
    try:
        with Worker() as process:
            return [process.call(worker.fill, text, run, seconds=_SECONDS) for run in runs]
    except WorkerEnded:
        raise InputError("The model gave no answer. The server may be short of memory.") from None
    finally:
        _one_pretrained_model.release()
