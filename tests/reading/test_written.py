import random
from decimal import Decimal

import pyarrow as pa
import pytest

from numviz.reading import written
from numviz.reading.written import boxed_answer, first_answer, last_answer, plain_last_numbers


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r"\boxed{1} is wrong, so \boxed{\text{about }\frac{3}{4}}. 9", 0.75),
        (r"\boxed{x = 3 + 4 = 7}", 7),
        (r"\boxed{18 \text{ eggs in 3 days}}", 18),
        (r"\fbox{- 4} of 9", -4),
        (r"$\boxed 18$ of 9", 18),
        (r"$\frac{1}{4}$", 0.25),
        *[(text, None) for text in (r"\boxed{}", r"\boxed{3, 4}", r"\boxed{18", "It is 18")],
    ],
)
def test_boxes(text, value):
    answer = boxed_answer(text)
    assert (answer and answer.value) == value


@pytest.mark.parametrize(
    "text",
    [
        r"2\sqrt{3}",
        r"\frac{\pi}{2}",
        r"3\pi",
        "π/2",
        r"\frac{1}{x}",
        r"\frac{x}{2}",
        r"\frac{1}{0}",
    ],
)
def test_a_part_of_an_expression_is_not_its_value(text):
    assert last_answer(text) is first_answer(text) is boxed_answer(rf"\boxed{{{text}}}") is None


def test_a_value_beyond_a_float_is_no_answer():
    assert last_answer("It is 1e308T") is last_answer(r"\frac{1e300}{1e-300}") is None


def test_fractions_under_a_decimal_comma():
    assert last_answer(r"Also \frac{5}{8}", ",").value == Decimal("0.625")


def random_texts(count, longest):
    pieces = [
        *"0123456789" * 2,
        *"    ,.-/()$%^*}:\n",
        "18",
        "1,000",
        " is ",
        "#### ",
        "= ",
        "=",
        ">",
        "**",
    ]
    pieces += [
        " minus ",
        "negative ",
        " million",
        "k",
        "M",
        " to ",
        r"\boxed{",
        r"\frac{1}{4}",
        "½",
    ]
    pieces += [r"\pi", r"\text{ m}", " x ", "10", " eggs", "USD ", r"\$", r"\times ", "percent"]
    rng = random.Random(0)
    return ["".join(rng.choices(pieces, k=rng.randint(1, longest))) for _ in range(count)]


def test_the_quick_path_agrees_with_the_full_one():
    texts = random_texts(40_000, 7)
    quick = plain_last_numbers(pa.chunked_array([texts])).to_pylist()
    taken = [(text, number) for text, number in zip(texts, quick, strict=True) if number]
    assert len(taken) > 2000
    assert [text for text, number in taken if last_answer(text) != (Decimal(number), None)] == []


def test_a_window_gives_the_answer_of_the_whole_text(monkeypatch):
    texts = random_texts(500, 120)
    windowed = [(first_answer(text), last_answer(text)) for text in texts]
    monkeypatch.setattr(written, "_WINDOW", 10_000)
    assert windowed == [(first_answer(text), last_answer(text)) for text in texts]
