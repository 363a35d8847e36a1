"""Reading an embedding table from .npy or .safetensors bytes, with nothing unpickled."""

import io
import math
from dataclasses import dataclass

import numpy as np
import safetensors
from safetensors.numpy import save

from numviz.errors import InputError, quoted

MOST_BYTES = 50_000_000
MOST_ROWS = 20_000
MOST_ENTRIES = 12_000_000
# Squared distances are summed in float32.
LARGEST_ENTRY = 1e12
VALUES_TENSOR = "values"

_SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)
}
_HOW_TO_SAVE = "Save the table with numpy.save or safetensors' save_file."


@dataclass(frozen=True)
class EmbeddingTable:
    """One row for each value, in increasing order."""

    values: np.ndarray
    vectors: np.ndarray
    note: str
    """How the file was read, and which rows were left out."""
    rows: np.ndarray
    """Where each row stands in the file."""


def read_embeddings(data: bytes) -> EmbeddingTable:
    """Read a (tokens, features) table. Row i stands for the number i.

    A .safetensors file may also hold `values`, with each row's number and NaN for a word. Of rows
    that share a value the first is kept.
    """
    if len(data) > MOST_BYTES:
        raise InputError(f"The file is over the limit of {MOST_BYTES // 10**6} MB.")
    if is_npy(data):
        vectors, values = _read_npy(data), None
    elif data[8:9] == b"{":
        _, vectors, values = _read_safetensors(data)
    elif data.startswith((b"PK", b"\x80")):
        raise InputError(f"Archives and pickles (.npz, .pt, .pkl) are not read. {_HOW_TO_SAVE}")
    else:
        raise InputError(f"This is neither a .npy nor a .safetensors file. {_HOW_TO_SAVE}")
    if vectors.ndim != 2 or not vectors.size:
        raise InputError(f"The table must be (tokens, features), not of shape {vectors.shape}.")

    if values is None:
        _check_size(*vectors.shape)
        rows = np.arange(len(vectors))
        values, note = rows.astype(np.float64), "Row i is read as the number i."
    else:
        values, rows, note = _rows_by_value(values, len(vectors))
        _check_size(len(rows), vectors.shape[1])
    vectors = vectors[rows]
    with np.errstate(invalid="ignore", over="ignore"):
        vectors = np.ascontiguousarray(vectors, dtype=np.float32)
        usable = np.maximum(vectors.max(1), -vectors.min(1)) <= LARGEST_ENTRY
    if not usable.all():
        raise InputError(
            f"Row {rows[~usable][0]} holds NaN, infinity or an entry beyond {LARGEST_ENTRY:.0e}."
        )
    return EmbeddingTable(values, vectors, note, rows)


def is_npy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY")


def with_rows_moved(data: bytes, rows: np.ndarray, moves: np.ndarray) -> bytes:
    """The file again, with `moves` added to those rows. Narrow types widen to float32."""
    name, table, values = ("", _read_npy(data), None) if is_npy(data) else _read_safetensors(data)
    table = table.astype(np.promote_types(table.dtype, np.float32), order="C")
    for row, move in zip(rows, moves, strict=True):
        table[row] += move
    if not is_npy(data):
        return save({name: table} | ({} if values is None else {VALUES_TENSOR: values}))
    file = io.BytesIO()
    np.save(file, table)
    return file.getvalue()


def _read_npy(data: bytes) -> np.ndarray:
    """By the header, not with `np.load`, which allocates whatever size a file claims."""
    stream = io.BytesIO(data)
    try:
        major, _ = np.lib.format.read_magic(stream)
        formats = np.lib.format
        read_header = formats.read_array_header_1_0 if major == 1 else formats.read_array_header_2_0
        shape, by_column, dtype = read_header(stream)
    except Exception as error:  # The header is Python syntax, and fails in the parser's many ways.
        raise InputError("The .npy file's header is damaged.") from error
    if dtype.kind not in "fiu":
        raise InputError(f"The array must hold real numbers, not {quoted(dtype)}.")
    if min(shape, default=1) < 1 or len(shape) > 2:
        raise InputError(f"The table must be (tokens, features), not of shape {quoted(shape)}.")
    if math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise InputError(
            f"The .npy file is cut short or damaged: it does not hold {shape} entries."
        )
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if by_column else "C")


def _read_safetensors(data: bytes) -> tuple[str, np.ndarray, np.ndarray | None]:
    try:
        tensors = dict(safetensors.deserialize(data))
    except safetensors.SafetensorError as error:
        raise InputError("The .safetensors file is cut short or damaged.") from error
    tables = sorted(name for name, tensor in tensors.items() if len(tensor["shape"]) == 2)
    if len(tables) != 1:
        found = ", ".join(map(quoted, tables[:3])) + (", …" if len(tables) > 3 else "")
        raise InputError(
            f"The file must hold one two-dimensional tensor, but has {len(tables)}"
            + (f": {found}. Save the embedding table by itself." if tables else ".")
        )

    def array(name: str) -> np.ndarray:
        kind, shape = tensors[name]["dtype"], tensors[name]["shape"]
        if kind not in _SAFETENSORS_TYPES or 0 in shape or len(shape) > 2:
            raise InputError(
                f"{quoted(name)} is {kind} of shape {quoted(shape)}: no table to read."
            )
        flat = np.frombuffer(tensors[name]["data"], _SAFETENSORS_TYPES[kind])
        if kind == "BF16":  # NumPy lacks it. It is the upper half of a float32.
            flat = (flat.astype(np.uint32) << 16).view(np.float32)
        return flat.reshape(shape)

    others = [name for name in tensors if name != tables[0]]
    if others and VALUES_TENSOR not in others:
        raise InputError(
            f"The file also holds {quoted(min(others))}. If those are the rows' numbers, "
            f"name them '{VALUES_TENSOR}'; if not, leave them out."
        )
    return tables[0], array(tables[0]), array(VALUES_TENSOR) if others else None


def _rows_by_value(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, str]:
    if values.shape != (count,):
        raise InputError(f"The table has {count:,} rows, but values has the shape {values.shape}.")
    with np.errstate(invalid="ignore"):
        values = values.astype(np.float64)
    if (np.abs(values) > 1e100).any():
        raise InputError("values holds infinity or a number beyond 1e100. Mark a word with NaN.")
    numeric = np.flatnonzero(~np.isnan(values))
    distinct, first = np.unique(values[numeric], return_index=True)
    words, repeats = count - len(numeric), len(numeric) - len(distinct)
    note = "Rows are ordered by the file's values."
    if words or repeats:
        note += f" Left out: {words:,} for being words and {repeats:,} for repeating a value."
    return distinct, numeric[first], note


def _check_size(rows: int, features: int) -> None:
    if rows < 3:
        raise InputError(f"A triangle needs three numbers, but the table has {rows}.")
    if rows > MOST_ROWS or rows * features > MOST_ENTRIES:
        raise InputError(
            f"The table has {rows:,} numbers of {features:,} features. The limits are "
            f"{MOST_ROWS:,} numbers and {MOST_ENTRIES:,} entries; save the numeric rows alone."
        )
