"""Parquet files."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numviz.errors import InputError
from numviz.reading.tables.header import column_names
from numviz.reading.tables.options import ReadOptions
from numviz.reading.tables.table import Table
from numviz.reading.text import check_size

_TO_SECONDS = {"s": "", "ms": "e-3", "us": "e-6", "ns": "e-9"}


def read_parquet(data: bytes, options: ReadOptions) -> Table:
    """Read every column as text. A float counts as its shortest decimal text."""
    import pyarrow.parquet as pq

    limits, size = options.limits, 0
    try:
        meta = pq.read_metadata(pa.py_buffer(data))
        groups = map(meta.row_group, range(meta.num_row_groups))
        chunks = [group.column(at) for group in groups for at in range(meta.num_columns)]
        limits.check(meta.num_rows, meta.num_columns)
        unpacked = sum(chunk.total_uncompressed_size + chunk.num_values for chunk in chunks)
        check_size(unpacked, limits.unpacked_bytes, "The unpacked Parquet file")
        # Repeated text stays packed until its size is known.
        paths = list({chunk.path_in_schema for chunk in chunks})
        stored = pq.ParquetFile(pa.py_buffer(data), read_dictionary=paths).read()
        while any(map(pa.types.is_struct, stored.schema.types)):
            stored = stored.flatten()
        table = Table({}, np.arange(len(stored)) + 1, options, "row", format="Parquet")
        for name, cells in zip(column_names(stored.column_names), stored.columns, strict=True):
            if isinstance(cells.type, pa.BaseExtensionType):
                cells = _without_extension(cells)
            while hasattr(cells.type, "value_field"):  # A list is a cell if it holds one value.
                single = pc.equal(pc.list_value_length(cells), 1)
                cells = pc.list_element(pc.if_else(single, cells, pa.scalar(None, cells.type)), 0)
            if pa.types.is_dictionary(cells.type):
                for part in cells.chunks:
                    lengths = pc.binary_length(part.dictionary).take(part.indices)
                    size += pc.sum(lengths).as_py() or 0
            check_size(size, limits.unpacked_bytes, "The unpacked Parquet file")
            table.typed[name] = np.full(len(cells), "string" not in str(cells.type))
            table.columns[name] = _as_text(cells).fill_null("")
            if pa.types.is_duration(cells.type):
                table.durations.add(name)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError("The Parquet file is damaged, or holds data that is no table.") from error
    return table.finished()


def _without_extension(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A UUID becomes its usual text, so that it can join two files. Others keep their storage."""
    if cells.type.extension_name == "arrow.uuid":
        return pa.chunked_array([[str(value or "") for value in cells.to_pylist()]], pa.string())
    return pa.chunked_array([part.storage for part in cells.chunks], cells.type.storage_type)


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column that has no text, such as one of images, is empty."""
    if pa.types.is_duration(cells.type):  # Each column counts ticks of its own length.
        ticks = cells.cast(pa.int64()).cast(pa.string())
        return pc.binary_join_element_wise(ticks, _TO_SECONDS[cells.type.unit], "")
    if "binary" not in str(cells.type):
        with contextlib.suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            return cells.cast(pa.string())
    return pa.chunked_array([pa.nulls(len(cells), pa.string())])
