"""A run as one safetensors file, with its description as JSON in the header. No pickle."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from numviz import __version__
from numviz.devices import choose_device
from numviz.errors import InputError, quoted
from numviz.files import write_atomically
from numviz.lab.decoders import DECODERS, Design
from numviz.lab.decoders.names import REPRESENTATIONS
from numviz.lab.encoders import PretrainedEncoder, SmallEncoder
from numviz.lab.model import Epoch, TrainedRun
from numviz.lab.recipe import SMALL, Recipe
from numviz.reading.text import read_bytes

FORMAT_VERSION = 2
MAX_BYTES = 8 * 10**9
_KEY, _CHECKSUM = "numviz.run", "numviz.sha256"
_FEWEST_WEIGHTS_A_TOKEN = 8


class Description(NamedTuple):
    """What a saved run says of itself."""

    decoder: str
    corpus: str
    seed: int
    recipe: Recipe
    curve: list[Epoch]
    best_epoch: int


def save_run(run: TrainedRun, path: Path | str) -> None:
    """Write a trained model as one safetensors file, which holds no code.

    Args:
        run: What `train` gave.
        path: The file. One that exists is replaced in a single step, so that a reader never
            finds a part of it.

    Raises:
        InputError: If the file cannot be written.

    Examples:
        >>> import tempfile
        >>> from numviz import lab
        >>> run = lab.train(lab.load_corpus("synthetic"), "median")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     lab.save_run(run, f"{folder}/run.safetensors")
        ...     lab.load_run(f"{folder}/run.safetensors").decoder_name
        'median'
    """
    write_atomically(path, run_to_bytes(run))


def load_run(path: Path | str, device: str | None = None) -> TrainedRun:
    """Reopen a saved run. One with a pretrained encoder loads that encoder by name.

    Args:
        path: A file that `save_run` or `numviz train --save` wrote, in this or an older release.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Returns:
        The trained model, as `train` gave it.

    Raises:
        InputError: If the file is missing or damaged, or needs a newer numviz.

    Examples:
        >>> import tempfile
        >>> from numviz import lab
        >>> run = lab.train(lab.load_corpus("synthetic"), "median")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     lab.save_run(run, f"{folder}/run.safetensors")
        ...     lab.load_run(f"{folder}/run.safetensors").decoder_name
        'median'
    """
    if not Path(path).is_file():
        raise InputError(
            f"There is no file {quoted(path, 200)}. `numviz train --save FILE` writes a run."
        )
    return run_from_bytes(read_bytes(path, MAX_BYTES), quoted(path, 200), device)


def run_to_bytes(run: TrainedRun) -> bytes:
    stored = {
        "version": FORMAT_VERSION,
        "numviz": __version__,
        "decoder": run.decoder_name,
        "seed": run.seed,
        "corpus": run.corpus_name,
        "recipe": asdict(run.recipe),
        "facts": run.facts,
        "curve": [epoch._asdict() for epoch in run.curve],
        "best_epoch": run.best_epoch,
        "always_at_mask": getattr(run.encoder, "always_at_mask", False),
    }
    # Copies, because safetensors refuses the tied weights of some pretrained models.
    tensors = {name: tensor.to("cpu", copy=True) for name, tensor in run.state_dict().items()}
    text = json.dumps(stored, allow_nan=False)
    return safetensors.torch.save(tensors, {_KEY: text, _CHECKSUM: _checksum(text, tensors)})


def run_from_bytes(data: bytes, shown: str = "The file", device: str | None = None) -> TrainedRun:
    where = choose_device(device)
    with _as_damage(shown), torch.random.fork_rng([]):
        stored, tensors = _open(data, shown)
        about = _describe(stored)
        encoder = (
            SmallEncoder(tensors["encoder.keys"])
            if about.recipe.encoder == SMALL
            else PretrainedEncoder(
                about.recipe.encoder, about.recipe.fine_tune, stored["always_at_mask"]
            )
        )
        run = TrainedRun(encoder, about.decoder, about.recipe, about.seed, about.corpus)
        run.build(stored["facts"])
        run.load_state_dict(tensors)
    run.curve, run.best_epoch = about.curve, about.best_epoch
    return run.to(where).eval()


def describe_run(data: bytes, shown: str = "The file") -> Description:
    """Check a saved run and read its description, without loading any pretrained model."""
    with _as_damage(shown):
        return _describe(_open(data, shown)[0])


def _open(data: bytes, shown: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    tensors = safetensors.torch.load(data)
    # The library reads a header only from a path. Its length is in the first eight bytes.
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
    stored = json.loads(header[_KEY])
    if stored["version"] not in (1, FORMAT_VERSION):
        raise InputError(
            f"{shown} has run format {quoted(stored['version'])}, and this numviz reads formats "
            f"up to {FORMAT_VERSION}. Update numviz, or train again."
        )
    if stored["version"] > 1 or _CHECKSUM in header:
        is_whole = header[_CHECKSUM] == _checksum(header[_KEY], tensors)
    else:
        is_whole = not any(_has_blank_row(*named) for named in tensors.items())
    # The lists in `facts` set a decoder's size, so check them before its weights are allocated.
    listed = max([0, *(len(fact) for fact in stored["facts"].values() if isinstance(fact, list))])
    if not is_whole or _FEWEST_WEIGHTS_A_TOKEN * listed > len(data):
        raise InputError(f"{shown} is damaged: its contents are not those that were saved.")
    stored.setdefault("always_at_mask", True)  # Format 1 had no other way to read a sentence.
    return stored, tensors


def _describe(stored: dict[str, Any]) -> Description:
    name = stored["decoder"]
    if name not in DECODERS and Design.of(name).representation not in REPRESENTATIONS:
        raise InputError(f"This numviz has no decoder {quoted(name)}, which the run needs.")
    curve = [Epoch(**epoch) for epoch in stored["curve"]]
    recipe = Recipe(**stored["recipe"])
    return Description(name, stored["corpus"], stored["seed"], recipe, curve, stored["best_epoch"])


def _checksum(description: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(description.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {[*tensor.shape]}".encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _has_blank_row(name: str, tensor: Tensor) -> bool:
    """Format 1 has no checksum, but weights that start at random never train to a row of zeros."""
    starts_at_random = name.endswith(".weight") and tensor.ndim == 2 and "backbone" not in name
    return starts_at_random and not tensor.any(1).all()


@contextlib.contextmanager
def _as_damage(shown: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        safetensors.SafetensorError,
        ArithmeticError,
        LookupError,
        AttributeError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        raise InputError(f"{shown} is not a numviz run, or it is damaged.") from None
