"""A landscape as a JSON file. It holds numbers and names only, and is checked on opening."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from numviz.analysis.landscape.results import (
    LONGEST_NAME,
    MOST_CHECKPOINTS,
    MOST_LOSSES,
    MOST_PATHS,
    MOST_SIZE,
    PLANES,
    Floats,
    Heights,
    Pulls,
    TrainingPath,
)
from numviz.errors import InputError, quoted
from numviz.files import is_stream

FORMAT, VERSION = "numviz-landscape", 1
MOST_BYTES = 20 * 10**6
_MOST_DECADES = 700
_START = re.compile(rb"\W*format\W+" + FORMAT.encode())
_OTHER_FORMATS = re.compile(
    r"\.(jpe?g|gif|webp|avif|tiff?|bmp|e?ps|pgf|svgz|mp4|htm|tex|pth?|ckpt|bin|safetensors|onnx|gguf"
    r"|np[yz]|pkl|pickle|joblib|h5|hdf5|mat|tsv|xlsx?|parquet|ya?ml|py|ipynb|zip|tar|gz|bz2|xz)"
)


def require_place(path: Path) -> None:
    """Refuse a name that promises another format, and a file that holds something else."""
    if _OTHER_FORMATS.fullmatch(path.suffix.lower()):
        raise InputError(
            f"A landscape cannot be saved as {path.suffix}. End the name in .json for the "
            "landscape itself, or in .png, .svg, .pdf, .csv or .html for its figure."
        )
    if path.exists() and not is_stream(path):
        with path.open("rb") as file:
            head = file.read(100)
        if head and not _START.match(head):
            raise InputError(
                f"{quoted(path, 200)} holds something other than a landscape, so nothing was "
                "written. Choose another name."
            )


def to_bytes(heights: Heights) -> bytes:
    """NaN is written as null."""
    fields = {field.name: getattr(heights, field.name) for field in dataclasses.fields(Heights)}
    contents = {"format": FORMAT, "version": VERSION} | fields
    return orjson.dumps(contents, default=np.ndarray.tolist, option=orjson.OPT_APPEND_NEWLINE)


def from_bytes(data: bytes) -> dict[str, Any]:
    """Return the fields of `Heights`."""
    if len(data) > MOST_BYTES:
        raise InputError(
            f"A saved landscape has {MOST_BYTES // 10**6} MB at most, and this has more."
        )
    try:
        contents = orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        if FORMAT.encode() in data[:100]:
            raise InputError("This saved landscape is cut short or damaged.") from None
        contents = None
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise InputError('This is no saved landscape. surface.save("a.json") writes one.')
    if contents.get("version") != VERSION:
        raise InputError(
            f"This landscape has version {quoted(contents.get('version'))}, and this numviz reads "
            f"version {VERSION}. Upgrade numviz to open it."
        )
    try:
        return _fields(contents)
    except KeyError as error:
        raise InputError(
            f"This saved landscape is damaged: it lacks {quoted(error.args[0])}."
        ) from None


def _fields(contents: dict[str, Any]) -> dict[str, Any]:
    x, y = (_axis(contents[name], name) for name in "xy")
    names = list(_named(contents["values"], "values", MOST_LOSSES))
    labels, centre = (_named(contents[key], key, len(names)) for key in ("labels", "centre"))
    paths = _named(contents["paths"], "paths", MOST_PATHS)
    eigenvalues, plane, seed = contents["eigenvalues"], contents["plane"], contents["seed"]
    notes = _named(contents.get("notes", {}), "notes", len(names))
    _require(all(map(_is_name, notes.values())), "a note is no short text")
    _require(bool(names), "it has no loss")
    _require(plane in PLANES and type(seed) is int, "its plane or seed is unknown")
    _require(all(_is_name(labels[name]) for name in names), "a label is no short text")
    traced = {name: _path(path, names) for name, path in paths.items()}
    count = sum(len(path.x) for path in traced.values())
    _require(count <= MOST_CHECKPOINTS, f"it has over {MOST_CHECKPOINTS:,} checkpoints")
    return {
        "x": x,
        "y": y,
        "values": {
            name: _array(contents["values"][name], "values", len(y), len(x)) for name in names
        },
        "centre": {name: float(_array(centre[name], "centre")) for name in names},
        "labels": labels,
        "notes": {name: notes[name] for name in names if name in notes},
        "plane": plane,
        "seed": seed,
        "eigenvalues": None if eigenvalues is None else _array(eigenvalues, "eigenvalues", 2),
        "paths": traced,
        "pulls": None if contents["pulls"] is None else _pulls(contents["pulls"], names),
    }


def _axis(value: Any, name: str) -> Floats:
    axis = _array(value, name, _length(value, name, MOST_SIZE))
    steps = np.diff(axis)
    is_even = len(axis) > 1 and 0 < steps[0] < np.inf and np.allclose(steps, steps[0], 1e-6, 0)
    _require(is_even, f"{name} does not rise in even steps")
    return axis


def _path(value: Any, names: list[str]) -> TrainingPath:
    path = _named(value, "a path", 5)
    count = _length(path["x"], "a path", MOST_CHECKPOINTS)
    x, y, steps = (_array(path[key], f"a path's {key}", count) for key in ("x", "y", "steps"))
    losses = _named(path["values"], "a path's values", len(names))
    values = {name: _array(losses[name], "a path's values", count) for name in names}
    held = float(_array(path["held"], "a path's share"))
    _require(
        0 <= held <= 1 and bool((abs(steps) < 1e15).all()), "a path's share or steps are wrong"
    )
    return TrainingPath(x, y, values, held, steps)


def _pulls(value: Any, names: list[str]) -> Pulls:
    pulls = _named(value, "pulls", 3)
    count = _length(pulls["decades"], "decades", _MOST_DECADES)
    decades, counts = (_array(pulls[key], key, count) for key in ("decades", "counts"))
    shares = _named(pulls["shares"], "shares", len(names))
    is_sound = not (abs(decades) > 400).any() and ((counts >= 1) & (counts < 1e15)).all()
    _require(bool(is_sound) and shares.keys() <= set(names), "its pulls are out of range")
    return Pulls(
        tuple(None if np.isnan(decade) else int(decade) for decade in decades),
        counts.astype(np.int64),
        {name: _array(share, "shares", count) for name, share in shares.items()},
    )


def _array(value: Any, what: str, *shape: int) -> Floats:
    def fits(part: Any, rest: tuple[int, ...]) -> bool:
        if not rest:
            return part is None or type(part) in (int, float)
        return (
            isinstance(part, list) and len(part) == rest[0] and all(fits(x, rest[1:]) for x in part)
        )

    _require(fits(value, shape), f"{what} must be numbers of the shape {shape}")
    return np.array(value, dtype=np.float64)


def _length(value: Any, what: str, most: int) -> int:
    _require(
        isinstance(value, list) and 0 < len(value) <= most, f"{what} needs 1 to {most:,} numbers"
    )
    return len(value)


def _named(value: Any, what: str, most: int) -> dict[str, Any]:
    is_sound = isinstance(value, dict) and len(value) <= most and all(map(_is_name, value))
    _require(is_sound, f"{what} must have at most {most} entries, with short names")
    return dict(value)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= LONGEST_NAME


def _require(is_true: bool, fault: str) -> None:
    if not is_true:
        raise InputError(f"This saved landscape is damaged: {fault}.")
