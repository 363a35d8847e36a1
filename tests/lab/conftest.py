import json
import random
from decimal import Decimal

import pytest

from numviz import lab, register_loss
from numviz.losses import LOSSES

SIZES = {"ant": "0.004", "dog": "25", "house": "7300", "moon": "1200000"}


def toy_rows(count=240):
    """Each thing has one value. No constant is right about more than a quarter of the rows."""
    chance = random.Random(0)
    for row in range(count):
        thing = list(SIZES)[row % len(SIZES)]
        filler = "".join(chance.choices("abcdefghij", k=6))
        yield f"As {filler} says, the {thing} is [MASK] units.", SIZES[thing]


@pytest.fixture(scope="session")
def toy():
    rows = [lab.Example(text, Decimal(value)) for text, value in toy_rows()]
    return lab.Corpus("toy", tuple(rows[:160]), tuple(rows[160:200]), tuple(rows[200:]))


@pytest.fixture(scope="session")
def quick():
    return lab.Recipe(epochs=12, batch_size=32, learning_rate=1e-2)


@pytest.fixture
def own_loss():
    """`register_loss`, for the length of one test."""
    before = set(LOSSES)
    yield register_loss
    for name in set(LOSSES) - before:
        del LOSSES[name]


@pytest.fixture
def toy_file(tmp_path):
    path = tmp_path / "toy.jsonl"
    path.write_text("".join(json.dumps({"text": t, "value": v}) + "\n" for t, v in toy_rows()))
    return path
