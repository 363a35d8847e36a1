"""The one place that loads tokenizers and models from the Hugging Face hub, or from a folder.

Only data files are fetched, no code from the hub is run, and weights come from safetensors alone.
"""

import contextlib
import functools
import importlib.util
import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from numviz import model_files
from numviz.errors import InputError, quoted

MODELS_VARIABLE = "NUMVIZ_MODELS"
DEFAULT_MODELS = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "HuggingFaceTB/SmolLM2-135M",
)
HOW_TO_INSTALL = 'Real models need the hf extra. In a clone of numviz, run: pip install ".[hf]"'
_ASK_VARIABLE = "NUMVIZ_ASK_BEFORE_DOWNLOADS"
_COMPILED = "_orig_mod."
# transformers' lazy imports and model loading are not safe across a server's threads.
_lock = threading.RLock()


class NeedsDownload(InputError):
    """A server met a model that it lacks. Nothing is fetched until a visitor says so."""

    def __init__(self, model: str, weights: bool) -> None:
        super().__init__(f"{quoted(model, 100)} is not on this server yet. Download it first.")
        self.model, self.weights = model, weights


def ask_before_downloads() -> None:
    """From here on, this process and its workers raise `NeedsDownload` instead of fetching."""
    os.environ[_ASK_VARIABLE] = "1"


def is_installed() -> bool:
    """Whether the `hf` extra is there, found out without importing it."""
    return importlib.util.find_spec("transformers") is not None


def listed_models() -> tuple[str, ...]:
    """The models that the app offers: `NUMVIZ_MODELS`, comma-separated. Set but empty, none."""
    names = os.environ.get(MODELS_VARIABLE)
    if names is None:
        return DEFAULT_MODELS
    return tuple(dict.fromkeys(filter(None, map(str.strip, names.split(",")))))


def require_listed(name: str) -> str:
    """Return a name that came from a browser, provided that the operator lists it."""
    if name not in listed_models():
        raise InputError(
            f"{quoted(name)} is not among this server's models. "
            f"Whoever runs it can add the name to {MODELS_VARIABLE}."
        )
    return name


def offered_models() -> tuple[str, ...]:
    """The listed models, or none if nothing could load them."""
    return listed_models() if is_installed() else ()


def has_weights(name: str) -> bool:
    """Whether a model's weights are on this computer, found out without the network."""
    return model_files.find(name, model_files.WEIGHTS) is not None


def is_here(name: str, weights: bool) -> bool:
    """Whether the tokenizer, and the weights if they are wanted, need no download."""
    parts = [model_files.TOKENIZER, model_files.WEIGHTS][: 1 + weights]
    return model_files.is_folder(name) or all(model_files.find(name, part) for part in parts)


def expect_weights(name: str) -> None:
    """Call this before loading a tokenizer and then its model, so that a server asks just once."""
    if _ASK_VARIABLE in os.environ and is_installed() and not is_here(name, weights=True):
        raise NeedsDownload(name, weights=True)


def import_transformers() -> ModuleType:
    if not is_installed():
        raise InputError(HOW_TO_INSTALL)
    with _lock:
        return importlib.import_module("transformers")


def load_tokenizer(name: str) -> Any:
    """Return a model's tokenizer. It is shared between callers, so copy it before changing it."""
    with _lock:
        return _cached_tokenizer(name)


def load_model(name: str, auto_class: str = "AutoModel", **options: Any) -> Any:
    """Return a new model in evaluation mode, from the `transformers` class of that name.

    transformers fills missing weights at random, so such a checkpoint is refused. A caller who
    passes `output_loading_info=True` gets the report too, and decides about a missing head.
    """
    reports = options.pop("output_loading_info", False)

    def read(folder: str) -> Any:
        load = functools.partial(
            getattr(import_transformers(), auto_class).from_pretrained,
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **options,
        )
        model, report = load()
        if any(_COMPILED in key for key in report["unexpected_keys"]):  # Saved by torch.compile
            model, report = load(key_mapping={re.escape(_COMPILED): ""})
        _refuse_random_weights(name, model, report["missing_keys"], with_head=not reports)
        return (model, report) if reports else model

    return _load(name, model_files.WEIGHTS, read)


def _refuse_random_weights(name: str, model: Any, missing: set[str], with_head: bool) -> None:
    body = {id(tensor) for tensor in model.base_model.state_dict(keep_vars=True).values()}
    needed = [
        key
        for key, tensor in model.state_dict(keep_vars=True).items()
        # Checkpoints of masked language models leave out the pooler, which nothing here reads.
        if key in missing
        and "pooler." not in key
        and (with_head or (id(tensor) in body and "lm_head." not in key))
    ]
    if needed:
        raise InputError(
            f"The checkpoint {quoted(name, 100)} lacks {len(needed)} of its model's tensors, such "
            f"as {needed[0]}. They would be random, so it is not used."
        )


def load_config(name: str) -> Any:
    """Return a model's configuration without fetching its weights."""

    def read(folder: str) -> Any:
        return import_transformers().AutoConfig.from_pretrained(folder, trust_remote_code=False)

    return _load(name, model_files.CONFIG, read)


@functools.lru_cache(maxsize=8)
def _cached_tokenizer(name: str) -> Any:
    def read(folder: str) -> Any:
        auto = import_transformers().AutoTokenizer
        tokenizer = auto.from_pretrained(folder, trust_remote_code=False)
        # From a configuration alone, transformers makes a tokenizer of special tokens.
        if tokenizer.vocab_size <= len(tokenizer.all_special_tokens) + 1:
            raise OSError("it has no tokenizer files")
        return tokenizer

    return _load(name, model_files.TOKENIZER, read)


def _load(name: str, part: model_files.Part, read: Callable[[str], Any]) -> Any:
    import_transformers()
    if not name.strip():
        raise InputError(f"Name a model, as in hf:{DEFAULT_MODELS[0]}.")
    # What is cached loads at once, with or without a network.
    folder = name if model_files.is_folder(name) else model_files.find(name, part)
    if folder is None and _ASK_VARIABLE in os.environ:
        raise NeedsDownload(name, weights=part is not model_files.TOKENIZER)
    return _read(name, folder or model_files.fetch(name, part.patterns), read)


def _read(name: str, folder: str, read: Callable[[str], Any]) -> Any:
    try:
        with _lock, _quietly():
            return read(folder)
    except InputError:
        raise
    except Exception as error:  # A stranger's files can fail in any library's own way.
        lines = str(error).replace(folder, Path(name).name).strip().splitlines()
        cause = lines[0][:200] if lines else type(error).__name__
        raise InputError(
            f"Could not load {quoted(name, 100)}: {cause.rstrip('.')}. "
            "numviz reads only safetensors weights, and runs no code from the hub."
        ) from error


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Keep transformers' table of unused weights and its bar out of the log."""
    logging = import_transformers().logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
