"""The training loop. It never sees the test split."""

import contextlib
import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import torch
from torch import Tensor

from numviz.devices import choose_device
from numviz.errors import InputError
from numviz.lab.corpus import Corpus, Example
from numviz.lab.decoders import TrainedDecoder, decoder_name
from numviz.lab.decoders.names import recipes_for
from numviz.lab.encoders import PretrainedEncoder, SmallEncoder
from numviz.lab.model import EVALUATION_BATCH, Epoch, TrainedRun
from numviz.lab.recipe import SMALL, Recipe, check_seed
from numviz.numerics import metrics

Progress = Callable[[Sequence[Epoch], float], None]
"""Called after each step with the curves so far, and the share of the next epoch that is done."""


class _Split(NamedTuple):
    inputs: Tensor
    targets: Tensor
    values: list[Decimal]


def train(
    corpus: Corpus,
    decoder: str = "vocab-gm",
    *,
    seed: int = 0,
    recipe: Recipe | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> TrainedRun:
    """Train a decoder on the training split, and keep the epoch that does best on the dev split.

    Args:
        corpus: What `load_corpus` gave. Its test split is never seen.
        decoder: A name such as "dexp" or "nst-mall", or one from `decoder_for`.
        seed: A whole number from 0 to 2³² − 1. The caller's random state is left as it was.
        recipe: The training settings. By default they are those of `Recipe()`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Called at each step with the finished epochs, and the share of the next one
            that is done.

    Returns:
        The trained model. Its `predict` fills the [MASK] of each sentence with a `Decimal`, or
        with None where its output is no positive number.

    Raises:
        InputError: If the decoder is unknown, a split is empty, or training diverges.

    Examples:
        >>> from numviz import lab
        >>> corpus = lab.load_corpus("synthetic")
        >>> run = lab.train(corpus, "median")
        >>> run.predict("A meal costs [MASK] cents.")[0] > 0
        True
    """
    name, where = decoder_name(decoder), choose_device(device)
    recipe = recipes_for([name], recipe or Recipe())[name]
    check_seed(seed)
    if not corpus.train:
        raise InputError(f"{corpus.name} has no training rows. It can serve as a test corpus.")
    if not corpus.dev:
        raise InputError(f"{corpus.name} has no dev rows, which early stopping needs.")
    started, cpu_started = time.perf_counter(), time.process_time()
    with _seeded(seed, where, one_thread=recipe.encoder == SMALL):
        encoder = (
            SmallEncoder.for_texts([example.text for example in corpus.train])
            if recipe.encoder == SMALL
            else PretrainedEncoder(recipe.encoder, recipe.fine_tune)
        )
        run = TrainedRun(encoder, name, recipe, seed, corpus.name)
        run.build(run.decoder.study([example.value for example in corpus.train]))
        run.to(where)
        if isinstance(run.decoder, TrainedDecoder):
            _fit(run, run.decoder, corpus, progress or (lambda curve, share: None))
    run.seconds = time.perf_counter() - started
    run.cpu_seconds = time.process_time() - cpu_started
    return run.eval()


@contextlib.contextmanager
def _seeded(seed: int, device: torch.device, one_thread: bool) -> Iterator[None]:
    """Leave the caller's random numbers and threads as they were.

    The small encoder's steps are too short to share out, and on one thread its result does not
    depend on the number of cores.
    """
    threads = torch.get_num_threads()
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        # Not `torch.manual_seed`, which would also reseed every accelerator that is not in use.
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        torch.set_num_threads(1 if one_thread else threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def _fit(run: TrainedRun, decoder: TrainedDecoder, corpus: Corpus, progress: Progress) -> None:
    recipe = run.recipe
    training, dev = (_prepare(run, decoder, part) for part in (corpus.train, corpus.dev))
    decoder.start_from(training.targets)
    optimizers, median = _optimizers(run), statistics.median(training.values)
    trained = {name: weights for name, weights in run.named_parameters() if weights.requires_grad}
    best_score, best_weights = math.inf, {}

    for number in range(1, recipe.epochs + 1):
        run.train()
        batches, total = torch.randperm(len(training.values)).split(recipe.batch_size), 0.0
        for done, rows in enumerate(batches):
            progress(run.curve, done / len(batches))
            loss = decoder.loss(run.encoder(training.inputs[rows]), training.targets[rows])
            total += loss.item() * len(rows)
            if not math.isfinite(total):
                raise InputError(f"Training diverged in epoch {number}. Lower the learning rate.")
            _step(loss, optimizers)
        epoch = Epoch(number, total / len(training.values), *_on_dev(run, decoder, dev, median))
        run.curve.append(epoch)
        score = epoch.dev_loss if recipe.stop_on == "loss" else epoch.dev_log_mae
        if score < best_score:
            best_score, run.best_epoch = score, number
            best_weights = {name: weights.detach().clone() for name, weights in trained.items()}
        elif number - run.best_epoch >= recipe.patience:
            break
    progress(run.curve, 0.0)
    run.zero_grad()
    run.load_state_dict(best_weights, strict=False)
    decoder.finish()


def _prepare(run: TrainedRun, decoder: TrainedDecoder, examples: Sequence[Example]) -> _Split:
    inputs = run.encoder.prepare([example.text for example in examples])
    values = [example.value for example in examples]
    return _Split(inputs, decoder.targets(values).to(inputs.device), values)


def _optimizers(run: TrainedRun) -> list[torch.optim.Optimizer]:
    own = run.encoder.optimizers(run.recipe)
    taken = {id(p) for each in own for group in each.param_groups for p in group["params"]}
    new = [p for p in run.parameters() if p.requires_grad and id(p) not in taken]
    return [*own, torch.optim.AdamW(new, lr=run.recipe.learning_rate, fused=True)]


def _step(loss: Tensor, optimizers: list[torch.optim.Optimizer]) -> None:
    loss.backward()
    # Saying so spares the warning that torch gives for sparse gradients otherwise.
    with torch.sparse.check_sparse_tensor_invariants(False):
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()


@torch.no_grad()
def _on_dev(
    run: TrainedRun, decoder: TrainedDecoder, dev: _Split, median: Decimal
) -> tuple[float, float, float]:
    hidden = run.encode(dev.inputs)
    batches = zip(hidden.split(EVALUATION_BATCH), dev.targets.split(EVALUATION_BATCH), strict=True)
    loss = sum(decoder.loss(rows, targets).item() * len(rows) for rows, targets in batches)
    if not math.isfinite(loss):
        raise InputError("Training diverged: the dev loss is not finite. Lower the learning rate.")
    outputs = run.decode(hidden)
    e_acc = metrics.e_acc([value or 0 for value in outputs], dev.values)
    log_mae = metrics.log_mae([float(v or median) for v in outputs], [*map(float, dev.values)])
    return loss / len(hidden), e_acc, log_mae
