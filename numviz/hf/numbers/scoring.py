"""A model's probability for given values, which the search may never have reached."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numviz.hf.numbers.branches import Branches, evaluating
from numviz.hf.numbers.prompts import Prompt
from numviz.hf.numbers.speller import Speller, speller_of
from numviz.reading.numbers import SCALE_WORDS
from numviz.reading.opening import read_opening
from numviz.writing.numbers import plain_text

Path = tuple[int, ...]
_SCALES = ("thousand", "million", "billion", "trillion")
_USUAL_LEAD_SHARE = 0.05
_CONTEXT_CHARACTERS = 40


def score_values(
    model: Any,
    tokenizer: Any,
    prompt: Prompt,
    values: Sequence[Decimal],
    leads: Mapping[bytes, float],
    negligible: Sequence[float],
) -> NDArray[np.float64]:
    """Add up each value's usual spellings, after the usual `leads`, as the tokenizer cuts them.

    A spelling is given up once its probability is under the value's `negligible`.
    """
    totals = np.zeros(len(values))
    with evaluating(model):
        rows = Branches(model, prompt.ids)
        speller = speller_of(tokenizer, rows.probabilities.shape[1])
        wanted = [
            (path, index)
            for index, value in enumerate(values)
            for path in _paths(value, leads, prompt, speller)
        ]
        is_mark = np.array([text in (b",", b".") for text in speller.texts])
        live: dict[Path, tuple[int, float]] = {(): (0, 1.0)}  # Each path's row and probability
        for depth in range(max((len(path) for path, _ in wanted), default=0) + 1):
            children: dict[Path, tuple[int, float]] = {}
            for path, index in wanted:
                if len(path) < depth or path[:depth] not in live:
                    continue
                row, weight = live[path[:depth]]
                if len(path) == depth:
                    # A comma or a point counts as an end. That can only make a value likelier.
                    changing = speller.changing(speller.read(path))
                    ending = np.delete(rows.probabilities[row], changing[~is_mark[changing]])
                    totals[index] += weight * float(ending.sum())
                    continue
                weight *= float(rows.probabilities[row, path[depth]])
                if weight > negligible[index]:
                    children[path[: depth + 1]] = row, weight
            if not children:
                break
            rows.grow([row for row, _ in children.values()], [path[-1] for path in children])
            live = {path: (row, children[path][1]) for row, path in enumerate(children)}
    return totals


def _paths(
    value: Decimal, leads: Mapping[bytes, float], prompt: Prompt, speller: Speller
) -> set[Path]:
    def encode(text: str) -> Path:
        return tuple(speller.tokenizer.encode(text, add_special_tokens=False))

    # The words before a number can change how it is cut.
    context = prompt.text[-_CONTEXT_CHARACTERS:]
    before, paths = encode(context), set()
    for lead in _usual_leads(leads, is_negative=value < 0):
        for text in (lead + spelling for spelling in _spellings(value.copy_abs())):
            joined = encode(context + text)
            paths.add(joined[len(before) :] if joined[: len(before)] == before else encode(text))
    size = len(speller.texts)
    return {path for path in paths if len(path) <= prompt.room and max(path, default=size) < size}


def _usual_leads(leads: Mapping[bytes, float], is_negative: bool) -> list[str]:
    shares: dict[str, float] = defaultdict(float)
    for lead, mass in leads.items():
        if read_opening(lead + b"1").number.startswith("-") == is_negative:
            shares[lead.decode()] += mass
    return [lead for lead in shares if shares[lead] >= _USUAL_LEAD_SHARE * max(shares.values())]


def _spellings(size: Decimal) -> Iterator[str]:
    """Such as 2500000, 2,500,000, 2.5 million and 2.50 million."""
    forms = [(size, "")] + [
        (size.scaleb(-SCALE_WORDS[word]), f" {word}")
        for word in _SCALES
        if 0 <= size.adjusted() - SCALE_WORDS[word] < 4
    ]
    for figure, word in forms:
        whole, point, fraction = plain_text(figure).partition(".")
        for digits in {whole, f"{int(whole):,}"}:
            yield f"{digits}{point}{fraction}{word}"
            if fraction:
                yield f"{digits}.{fraction}0{word}"
