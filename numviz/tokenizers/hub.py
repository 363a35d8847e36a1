"""The one place that loads tokenizers and models from the Hugging Face hub, or from a folder.

Only data files are fetched, no code from the hub is run, and weights come from safetensors alone.
"""

import contextlib
import functools
import importlib.util
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from numviz.errors import InputError, quoted

MODELS_VARIABLE = "NUMVIZ_MODELS"
DEFAULT_MODELS = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "HuggingFaceTB/SmolLM2-135M",
)
HOW_TO_INSTALL = 'Real models need the hf extra. In a clone of numviz, run: pip install ".[hf]"'
_TOKENIZER_FILES = ["*.json", "*.txt", "*.model", "*.codes", "*.spm"]
_MODEL_FILES = ["*.json", "model*.safetensors"]
# transformers' lazy imports and model loading are not safe across a server's threads.
_lock = threading.RLock()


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


def has_weights(name: str) -> bool:
    """Whether a model's weights are on this computer, found out without the network."""
    try:
        folder = name if _is_folder(name) else _fetch(name, _MODEL_FILES, cached=True)
    except InputError:
        return False
    return any(Path(folder).glob(_MODEL_FILES[-1]))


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
    """Return a new model in evaluation mode, from the `transformers` class of that name."""

    def read(folder: str) -> Any:
        return getattr(import_transformers(), auto_class).from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, **options
        )

    return _load(name, _MODEL_FILES, read)


def load_config(name: str) -> Any:
    """Return a model's configuration without fetching its weights."""

    def read(folder: str) -> Any:
        return import_transformers().AutoConfig.from_pretrained(folder, trust_remote_code=False)

    return _load(name, ["config.json"], read)


@functools.lru_cache(maxsize=8)
def _cached_tokenizer(name: str) -> Any:
    def read(folder: str) -> Any:
        auto = import_transformers().AutoTokenizer
        tokenizer = auto.from_pretrained(folder, trust_remote_code=False)
        # From a configuration alone, transformers makes a tokenizer of special tokens.
        if tokenizer.vocab_size <= len(tokenizer.all_special_tokens) + 1:
            raise OSError("it has no tokenizer files")
        return tokenizer

    return _load(name, _TOKENIZER_FILES, read)


def _load(name: str, files: list[str], read: Callable[[str], Any]) -> Any:
    import_transformers()
    if not name.strip():
        raise InputError(f"Name a model, as in hf:{DEFAULT_MODELS[0]}.")
    if _is_folder(name):
        return _read(name, name, read)
    try:
        # What is cached loads at once, with or without a network.
        return _read(name, _fetch(name, files, cached=True), read)
    except InputError:
        return _read(name, _fetch(name, files, cached=False), read)


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises on a very long name)


def _read(name: str, folder: str, read: Callable[[str], Any]) -> Any:
    try:
        with _lock, _quietly():
            return read(folder)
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


def _fetch(name: str, files: list[str], cached: bool) -> str:
    from huggingface_hub import errors, snapshot_download

    try:
        folder = snapshot_download(
            name, allow_patterns=files, ignore_patterns="*/*", local_files_only=cached
        )
    except errors.HFValidationError as error:
        raise InputError(
            f"{quoted(name, 100)} is neither a folder nor a model name like {DEFAULT_MODELS[0]}."
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            f"The Hugging Face hub has no public model {quoted(name, 100)}. "
            "Check the name; a private or gated model needs HF_TOKEN."
        ) from error
    except Exception as error:  # Which network errors get through depends on the hub's version.
        raise InputError(
            f"{quoted(name, 100)} is not on this computer and could not be fetched from the "
            "Hugging Face hub. Check the name and the network; once fetched, it works offline."
        ) from error
    return str(folder)
