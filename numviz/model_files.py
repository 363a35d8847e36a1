"""A model's files in the Hugging Face cache: finding, measuring and fetching them.

It imports no torch, so that a process which only downloads stays small.
"""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from numviz.errors import InputError, quoted

_FULL = (errno.ENOSPC, errno.EDQUOT)
_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


class Part(NamedTuple):
    patterns: tuple[str, ...]
    """What is fetched."""
    signs: tuple[str, ...]
    """A folder that has the part holds one of these."""


CONFIG = Part(("config.json",), ("config.json",))
TOKENIZER = Part(
    ("*.json", "*.txt", "*.model", "*.codes", "*.spm"),
    ("tokenizer.json", "tekken.json", "vocab.*", "*.model", "*.spm", "tokenizer_config.json"),
)
WEIGHTS = Part(("*.json", "model*.safetensors"), ("model*.safetensors",))


def is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises on a very long name)


def find(name: str, part: Part) -> str | None:
    """The folder that has this part of a model, found out without the network."""
    try:
        folder = name if is_folder(name) else _snapshot(name, part.patterns, cached=True)
    except Exception:  # Fetching it will name the cause.
        return None
    return folder if any(any(Path(folder).glob(sign)) for sign in part.signs) else None


def fetch(name: str, patterns: Sequence[str]) -> str:
    with _explained(name):
        return _snapshot(name, patterns, cached=False)


def size_to_fetch(name: str, patterns: Sequence[str]) -> int:
    """Ask the hub for its list of files, and add up those that the cache lacks."""
    from huggingface_hub import list_repo_tree, try_to_load_from_cache

    with _explained(name):
        sizes = {
            entry.path: getattr(entry, "size", 0)
            for entry in list_repo_tree(name)
            if "/" not in entry.path and any(fnmatch(entry.path, one) for one in patterns)
        }
    if WEIGHTS.signs[0] in patterns and not any(fnmatch(f, WEIGHTS.signs[0]) for f in sizes):
        raise InputError(f"{quoted(name, 100)} has no safetensors weights, which numviz needs.")
    return sum(
        size
        for file, size in sizes.items()
        if not isinstance(try_to_load_from_cache(name, file), str)
    )


def fetch_in_steps(name: str, patterns: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the bytes fetched and the bytes wanted, whenever more have come. Run it in a worker."""
    from huggingface_hub import constants

    constants.DOWNLOAD_CHUNK_SIZE = 1 << 16  # At the usual 10 MB a slow link looks like a dead one.
    wanted, before = size_to_fetch(name, patterns), _cached_bytes(name)
    with _explained(name):
        _cache().mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(_cache()).free < wanted:
            raise OSError(errno.ENOSPC, f"{wanted / 1e6:,.0f} MB are needed")
    fetching = ThreadPoolExecutor(1).submit(fetch, name, patterns)
    fetched = -1
    while not wait([fetching], 0.3).done:
        if (now := min(max(_cached_bytes(name) - before, 0), wanted)) > fetched:
            yield (fetched := now), wanted
    fetching.result()


def unfinished_files(name: str) -> set[Path]:
    return set(_blobs(name).glob("*.incomplete"))


def _cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _blobs(name: str) -> Path:
    return _cache() / f"models--{name.replace('/', '--')}" / "blobs"


def _cached_bytes(name: str) -> int:
    """Where there are no links, as on Windows, a finished file moves from blobs to snapshots."""
    total = 0
    for file in _blobs(name).parent.rglob("*"):
        with contextlib.suppress(OSError):  # It was finished, and renamed.
            if file.is_file() and not file.is_symlink():
                total += file.stat().st_size
    return total


def _snapshot(name: str, patterns: Sequence[str], cached: bool) -> str:
    from huggingface_hub import snapshot_download

    options = {"allow_patterns": list(patterns), "ignore_patterns": "*/*"}
    return str(snapshot_download(name, local_files_only=cached, **options))  # type: ignore[call-overload]


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    model = quoted(name, 100)
    try:
        yield
    except errors.HFValidationError as error:
        raise InputError(
            f"{model} is neither a folder nor a model name like openai-community/gpt2."
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            f"The Hugging Face hub has no public model {model}. "
            "Check the name; a private or gated model needs HF_TOKEN."
        ) from error
    except Exception as error:  # Which errors get through depends on the hub's version.
        raise InputError(_cause(model, error)) from error


def _cause(model: str, error: BaseException) -> str:
    code = getattr(error, "errno", None)
    if code in _FULL + _UNWRITABLE:
        trouble = "is full" if code in _FULL else "cannot be written"
        return (
            f"The model cache {_cache()} {trouble} ({getattr(error, 'strerror', '')}), so {model} "
            "was not fetched. HF_HOME can name another folder."
        )
    for link in (error, error.__cause__):
        if (status := getattr(getattr(link, "response", None), "status_code", 0)) >= 400:
            return (
                f"{model} could not be fetched: the Hugging Face hub refused, with HTTP {status}."
            )
    return (
        f"{model} is not on this computer and could not be fetched from the Hugging Face hub. "
        "Check the name and the network; once fetched, it works offline."
    )
