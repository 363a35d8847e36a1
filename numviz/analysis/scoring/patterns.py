"""A user's regular expression over a column of answers, in bounded time."""

import math
import re
import time
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numviz.errors import InputError, quoted

# RE2 takes time in proportion to the text and to the pattern with its repeats written out.
MOST_PATTERN, MOST_UNFOLDED, MOST_SEARCHED = 200, 2000, 200_000
_SECONDS, _SECONDS_PER_BYTE = 5, 0.3e-6
_BATCH_BYTES = 1 << 16


def pattern_matches(cells: pa.ChunkedArray, pattern: str) -> Iterator[str]:
    """For each cell, what the pattern's first match holds in its groups, or the whole match."""
    whole, groups = _compiled(pattern)
    sizes = pc.binary_length(cells).to_numpy()
    if sizes.max() > MOST_SEARCHED:
        raise InputError(f"A pattern can search answers of at most {MOST_SEARCHED:,} bytes.")
    deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * sizes.sum()
    starts = np.unique(np.cumsum(sizes + 1) // _BATCH_BYTES, return_index=True)[1].tolist()
    for start, stop in zip(starts, [*starts[1:], len(cells)], strict=True):
        part = cells[start:stop].combine_chunks()
        held = pc.replace_substring_regex(part, whole, groups, max_replacements=1)
        texts = pc.if_else(pc.match_substring_regex(part, pattern), held, "").to_pylist()
        if (paused := time.thread_time()) > deadline:
            raise InputError("The pattern of --extract takes too long. Make it simpler.")
        yield from texts
        deadline += time.thread_time() - paused


def _compiled(pattern: str) -> tuple[str, str]:
    """A pattern for the whole cell, and the replacement that keeps the answer."""
    repeats = re.findall(r"(\)?)\{(?:\d*,)?(\d{1,4}),?\}", pattern[: MOST_PATTERN + 1])
    nested = math.prod(max(int(count), 1) for group, count in repeats if group)
    unfolded = (len(pattern) + sum(int(count) for group, count in repeats if not group)) * nested
    if len(pattern) > MOST_PATTERN or unfolded > MOST_UNFOLDED:
        raise InputError(
            f"The pattern of --extract may have {MOST_PATTERN} characters, and {MOST_UNFOLDED:,} "
            "with its counted repeats written out."
        )
    whole, probe = f"^(?s:.*?)({pattern})(?s:.*)$", pa.array([""])
    try:
        for each in (pattern, whole):
            pc.match_substring_regex(probe, each)
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise InputError(
            f"--extract takes last, first, boxed or a regular expression, and {quoted(pattern)} "
            f"is none ({str(error).rpartition('expression: ')[2][:100]}). There is no looking "
            r"ahead or behind: put the number in a group, as in '#### (\S+)'."
        ) from None
    for last in range(9, 1, -1):
        try:
            pc.replace_substring_regex(probe, whole, f"\\{last}")
        except pa.ArrowInvalid:  # It has fewer groups.
            continue
        return whole, "\n".join(f"\\{group}" for group in range(2, last + 1))
    return whole, r"\1"
