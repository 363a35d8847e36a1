"""A run as one safetensors file, with its description as JSON in the header. No pickle."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from numviz import __version__
from numviz.devices import choose_device
from numviz.errors import InputError, quoted
from numviz.files import write_atomically
from numviz.lab.decoders import decoder_name
from numviz.lab.encoders import PretrainedEncoder, SmallEncoder
from numviz.lab.model import Epoch, Run
from numviz.lab.recipe import SMALL, Recipe
from numviz.reading.text import read_bytes

FORMAT_VERSION = 1
MAX_BYTES = 8 * 10**9
_KEY = "numviz.run"


def save_run(run: Run, path: Path | str) -> None:
    """Write the run. A reader finds the old file or the new one, never a part."""
    write_atomically(path, run_to_bytes(run))


def load_run(path: Path | str, device: str | None = None) -> Run:
    """Reopen a saved run. One with a pretrained encoder loads that encoder by name."""
    if not Path(path).is_file():
        raise InputError(
            f"There is no file {quoted(path, 200)}. `numviz train --save FILE` writes a run."
        )
    return run_from_bytes(read_bytes(path, MAX_BYTES), quoted(path, 200), device)


def run_to_bytes(run: Run) -> bytes:
    description = {
        "version": FORMAT_VERSION,
        "numviz": __version__,
        "decoder": run.decoder_name,
        "seed": run.seed,
        "corpus": run.corpus_name,
        "recipe": asdict(run.recipe),
        "facts": run.facts,
        "curve": [epoch._asdict() for epoch in run.curve],
        "best_epoch": run.best_epoch,
    }
    # Copies, because safetensors refuses the tied weights of some pretrained models.
    tensors = {name: tensor.to("cpu", copy=True) for name, tensor in run.state_dict().items()}
    header = {_KEY: json.dumps(description, allow_nan=False)}
    return safetensors.torch.save(tensors, header)


def run_from_bytes(data: bytes, shown: str = "The file", device: str | None = None) -> Run:
    where = choose_device(device)
    try:
        tensors = safetensors.torch.load(data)
        # The library reads a header only from a path. Its length is in the first eight bytes.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        description = json.loads(header["__metadata__"][_KEY])
        if description["version"] != FORMAT_VERSION:
            raise InputError(
                f"{shown} has run format {quoted(description['version'])}, and this numviz "
                f"reads format {FORMAT_VERSION}. Update numviz, or train again."
            )
        with torch.random.fork_rng([]):
            run = _rebuild(description, tensors)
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
    return run.to(where).eval()


def _rebuild(description: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Run:
    recipe = Recipe(**description["recipe"])
    encoder = (
        SmallEncoder(tensors["encoder.keys"])
        if recipe.encoder == SMALL
        else PretrainedEncoder(recipe.encoder, recipe.fine_tune)
    )
    name = decoder_name(description["decoder"])
    run = Run(encoder, name, recipe, description["seed"], description["corpus"])
    run.build(description["facts"])
    run.load_state_dict(tensors)
    run.curve = [Epoch(**epoch) for epoch in description["curve"]]
    run.best_epoch = description["best_epoch"]
    return run
