"""A made-up corpus, so that the lab works with no file."""

import random
from decimal import Context, Decimal

from numviz.lab.corpus import SPLITS, Corpus, Example, split_examples
from numviz.lab.text import MASK

NAME = "synthetic"

# Each thing's rough size as log10, in the first unit of its quantity.
_LENGTHS = {
    "atom": -9.8, "virus": -7, "bacterium": -5.7, "ant": -2.3, "mouse": -1.1, "horse": 0.4,
    "whale": 1.4, "bridge": 2.7, "river": 5.5, "planet": 7.3, "star": 9.2, "orbit": 11.4,
}  # fmt: skip
_MASSES = {
    "spore": -12.4, "seed": -5.4, "bee": -3.9, "apple": -0.8, "dog": 1.3, "lorry": 4.2,
    "ship": 7.6, "iceberg": 10.3,
}  # fmt: skip
_DURATIONS = {
    "spark": -5.5, "blink": -0.7, "song": 2.3, "flight": 4.3, "winter": 6.9, "dynasty": 9.8,
}  # fmt: skip
_PRICES = {"stamp": -0.2, "meal": 1.4, "bicycle": 2.7, "house": 5.5, "airport": 9.4}
_QUANTITIES = (
    (_LENGTHS, {"metres": 0, "millimetres": 3, "kilometres": -3}, ("measures", "spans")),
    (_MASSES, {"kilograms": 0, "grams": 3}, ("weighs", "has a mass of")),
    (_DURATIONS, {"seconds": 0, "milliseconds": 3}, ("lasts", "goes on for")),
    (_PRICES, {"dollars": 0, "cents": 2}, ("costs", "is worth")),
)
_SIZES = {"tiny": -0.7, "small": -0.3, "typical": 0.0, "large": 0.3, "huge": 0.7}
_OPENINGS = ("", "We think ", "By one estimate ", "The survey says ", "In this story ", "Today ")
_HEDGES = ("", "about ", "roughly ", "close to ")
_GOODS = ("Sales", "Exports", "Costs", "Savings", "Visits", "Orders")
_CHANGES = {"rose": 0.15, "doubled": 0.301, "fell": -0.15, "halved": -0.301, "soared": 1.0}
_EVENTS = ("opened", "closed", "was rebuilt", "was sold", "was first described")
_PLACES = ("library", "harbour", "museum", "mill", "station", "school", "theatre", "mine")


def synthetic_corpus(seed: int = 0, size: int = 3000) -> Corpus:
    """Sentences whose value follows from a thing, its size and a unit, or from another number.

    The values are invented, and span about 27 decades.
    """
    chance = random.Random(seed)
    makers = chance.choices((_measurement, _change, _year), weights=(7, 2, 1), k=size)
    splits = split_examples([make(chance) for make in makers])
    note = f"Synthetic sentences generated from seed {seed}. Their values are not facts."
    train, dev, test = (splits[split] for split in SPLITS)
    return Corpus(f"{NAME}:{seed}" if seed else NAME, train, dev, test, notes=(note,))


def _measurement(chance: random.Random) -> Example:
    things, units, verbs = chance.choices(_QUANTITIES, [len(q[0]) for q in _QUANTITIES])[0]
    thing, unit, size = (chance.choice(list(table)) for table in (things, units, _SIZES))
    opening, verb, hedge = map(chance.choice, (_OPENINGS, verbs, _HEDGES))
    text = f"{opening}a {size} {thing} {verb} {hedge}{MASK} {unit}."
    log = things[thing] + _SIZES[size] + units[unit] + chance.gauss(0, 0.12)
    return Example(text[0].upper() + text[1:], _rounded(log, 2))


def _change(chance: random.Random) -> Example:
    goods, change, log = chance.choice(_GOODS), chance.choice(list(_CHANGES)), chance.uniform(1, 9)
    text = f"{goods} {change} from {_rounded(log, 2):,f} to {MASK} in {chance.randint(1990, 2024)}."
    return Example(text, _rounded(log + _CHANGES[change], 2))


def _year(chance: random.Random) -> Example:
    opening, place, event = map(chance.choice, (_OPENINGS, _PLACES, _EVENTS))
    text = f"{opening}the {place} {event} in {MASK}."
    return Example(text[0].upper() + text[1:], Decimal(chance.randint(1995, 2004)))


def _rounded(log: float, digits: int) -> Decimal:
    return Context(digits).create_decimal(10**log)
