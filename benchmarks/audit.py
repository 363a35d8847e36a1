"""The audit of a text against the tokenizer's own time, and the memory that the audit adds.

python -m benchmarks.audit --megabytes 50 [--text FILE] [--scheme S]...

A real tokenizer's own time is that of encoding the text's lines in batches. An idealised scheme
takes no text, so its own time is that of splitting each number, found beforehand.
"""

import argparse
import io
import itertools
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from numviz import InputError, find_numbers, get_tokenizer
from numviz.analysis.audit import audit_file
from numviz.tokenizers import hub

SENTENCES = (
    "Revenue for the year ended December {day}, {year} was ${amount} million, up {share}%.",
    "The company had {count:,} employees, of whom most worked outside its home country.",
    "Management believes that these measures help investors to compare results between periods.",
    "Each sample was dried, weighed and then heated to {day} degrees for {count} seconds.",
    "Further details of the method, and the reasons for choosing it, are given in the appendix.",
    "The balance changed by -{amount}, which is less than had been expected at the time.",
)


def made_up_lines() -> Iterator[str]:
    rng = random.Random(0)
    while True:
        paragraph = " ".join(rng.choices(SENTENCES, k=4)) + "\n"
        yield paragraph.format(
            day=rng.randint(1, 31),
            year=rng.randint(1950, 2030),
            amount=round(10 ** rng.uniform(0, 4), 1),
            share=round(rng.uniform(0, 40), 1),
            count=int(10 ** rng.uniform(1, 6)),
        )


def seconds(work: Callable[..., object], *args: object) -> np.ndarray:
    """CPU time and wall time."""
    cpu, wall = time.process_time(), time.perf_counter()
    work(*args)
    return np.array([time.process_time() - cpu, time.perf_counter() - wall])


def own_seconds(path: Path, scheme: str) -> np.ndarray:
    tokenizer, total = get_tokenizer(scheme), np.zeros(2)

    def encode(lines: list[str]) -> None:
        real = hub.load_tokenizer(scheme.removeprefix("hf:"))
        real(lines, add_special_tokens=False, return_attention_mask=False, verbose=False)

    def split(numbers: list) -> None:
        for number in numbers:
            try:
                tokenizer.tokenize(number.value)
            except InputError:
                continue

    with path.open(encoding="utf-8") as file:
        while lines := file.readlines(1 << 18):
            if scheme.startswith("hf:"):
                total += seconds(encode, lines)
            else:
                total += seconds(split, find_numbers("".join(lines)))
    return total


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--text", type=Path, help="UTF-8, repeated or cut to size")
    parser.add_argument("--scheme", action="append")
    args = parser.parse_args()
    schemes = args.scheme or ["hf:openai-community/gpt2", "nst3"]
    own_lines = args.text and args.text.read_text("utf-8").splitlines(keepends=True)
    lines = itertools.cycle(own_lines) if own_lines else made_up_lines()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "corpus.txt"
        with path.open("wb") as file:
            while file.tell() < args.megabytes * 1e6:
                file.write(next(lines).encode())
        for scheme in schemes:
            audit_file(io.BytesIO(b"Loaded in 1 step."), [scheme])
            before = peak_megabytes()
            with path.open("rb") as file:
                audit = seconds(audit_file, file, [scheme])
            after = peak_megabytes()
            own = own_seconds(path, scheme)
            cpu, wall = audit / own
            print(
                f"{scheme}, {args.megabytes:g} MB: the audit takes {cpu:.2f}× the "
                f"tokenizer's CPU time ({audit[0]:.1f} s to {own[0]:.1f} s) and "
                f"{wall:.2f}× its wall time; "
                f"peak memory goes from {before:.0f} to {after:.0f} MB"
            )


if __name__ == "__main__":
    main()
