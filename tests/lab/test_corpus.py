import json
import math
import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numviz import lab
from numviz.errors import InputError
from numviz.lab.corpus import SPLITS
from numviz.lab.encoders.context import features
from numviz.lab.text import MASK, MAX_NUMBERS, is_calendar
from numviz.reading.tables import Limits, ReadOptions

ROWS = [
    ("Tea costs [MASK] €, they say.", "0.5", "train"),
    ("The café has [MASK] bricks.", "9007199254740993", "train"),
    ("It is [MASK] m high.", "1234.5", "dev"),
    ("We saw [MASK] birds.", "12", "test"),
]


def as_csv(separator=",", mark=".", header=("text", "value", "split")):
    rows = [(f'"{text}"', value.replace(".", mark), split) for text, value, split in ROWS]
    return "".join(separator.join(row) + "\r\n" for row in (header, *rows))


def as_jsonl(rows):
    return "\n".join(
        json.dumps(dict(zip(("text", "value", "split"), r, strict=False))) for r in rows
    )


def everything(corpus):
    return sorted(example for split in SPLITS for example in getattr(corpus, split))


@pytest.mark.parametrize(
    "data",
    [
        as_jsonl(ROWS).encode(),
        as_csv().encode("utf-8-sig"),
        as_csv(";", ",").encode("cp1252"),
        as_csv().replace("é", "e\u0301").replace("train", "Train.").encode(),
        as_csv("\t").encode("utf-16"),
        ("My corpus\n\n" + as_csv(header=("Sentence", "TARGET", "Set"))).encode(),
        as_csv().replace("[MASK]", "<mask>").replace("dev", "Validation").encode(),
    ],
)
def test_every_way_of_saving_gives_the_same_corpus(data):
    corpus = lab.load_corpus(data)
    for split in SPLITS:
        assert list(getattr(corpus, split)) == [(t, Decimal(v)) for t, v, s in ROWS if s == split]


def test_unusable_rows_are_counted_and_explained():
    bad = [
        ("No mask here.", "1", "train"),
        ("[MASK] and [MASK]", "1", "train"),
        ("[MASK]", "n/a", "train"),
        ("[MASK]", "0", "train"),
        ("[MASK]", "-3", "train"),
        ("[MASK]", "1e18", "train"),
        ("[MASK]", "1", "holdout"),
        ("[MASK]" + "x" * 5000, "1", "train"),
    ]
    corpus = lab.load_corpus((as_jsonl(ROWS + bad) + "\n{broken").encode())
    assert len(everything(corpus)) == 4
    assert [row.place.split(":")[0] for row in corpus.skipped] == [
        f"line {n}" for n in range(5, 14)
    ]
    report = " ".join(corpus.report())
    for cause in ("no [MASK]", "more than one", "no number", "outside", "split", "longer"):
        assert cause in report
    assert "Skipped 2: the value is zero or negative" in report


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no usable row"),
        (b"Only words here.", "has no number"),
        (b"text,colour\nA [MASK],red\nB [MASK],blue\n", "column called value"),
        (b"It weighs 5 kg.", "at least 3"),
        (b"%PDF-1.7", "PDF"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        lab.load_corpus(data)


def test_plain_text_past_the_row_limit_is_refused():
    with pytest.raises(InputError, match="limit of 10 rows"):
        lab.load_corpus(b"It was 1, 2 or 3. " * 5, options=ReadOptions(limits=Limits(rows=10)))


def test_plain_text_is_read_by_the_one_reader_of_numbers():
    text = b"It cost $5bn. We are 650 000 people. It holds 6 to 8 billion cells."
    assert lab.load_corpus(text, for_testing=True).test == (
        ("It cost $[MASK].", 5 * 10**9),
        ("We are [MASK] people.", 650_000),
        ("It holds [MASK] to 8 billion cells.", 6 * 10**9),
        ("It holds 6 to [MASK] cells.", 8 * 10**9),
    )


def test_both_ends_of_a_range_stay_in_one_split():
    text = " ".join(f"Pond {chr(65 + k)} holds 6 to 8 billion cells." for k in range(20))
    corpus = lab.load_corpus(text.encode())
    ponds = [{example.text[:6] for example in getattr(corpus, split)} for split in SPLITS]
    assert [len(names) for names in ponds] == [14, 2, 4]


def test_a_sentence_of_too_many_numbers_is_skipped_with_the_limit():
    crowded = f"We saw {' and '.join(['7'] * (MAX_NUMBERS + 1))}."
    corpus = lab.load_corpus(f"{crowded} A is 1.".encode(), for_testing=True)
    assert (len(corpus.test), corpus.skipped[0].reason) == (
        1,
        "the sentence has more than 50 numbers",
    )


def test_a_month_column_does_not_settle_the_decimal_mark():
    rows = [f"0{k}.2024;Thing {'x' * k} is [MASK].;{k}.250" for k in range(1, 5)]
    data = "\n".join(["month;text;value", *rows]).encode()
    with pytest.raises(InputError, match="decimal"):
        lab.load_corpus(data, for_testing=True)
    corpus = lab.load_corpus(data, options=ReadOptions(decimal=","), for_testing=True)
    assert corpus.test[0].value == 1250


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Sales rose in fiscal [MASK].", "2019", True),
        ("As of December [MASK], 2019.", "31", True),
        ("As of 31 March, [MASK] it was.", "2019", True),
        ("On [MASK] June it rained.", "30", True),
        ("In [MASK] it opened.", "2000", True),
        ("The peak is [MASK] m high.", "2000", False),
        ("It cost $[MASK] in 2019.", "2019", False),
        ("It has [MASK] rooms.", "31", False),
        ("It has [MASK] Marchers.", "12", False),
        ("It weighs [MASK] g.", "2019.5", False),
    ],
)
def test_years_and_days_are_told_from_quantities(text, value, expected):
    assert is_calendar(text, Decimal(value)) is expected


def test_plain_text_masks_each_number_in_turn():
    corpus = lab.load_corpus(b"It rose from 3 to 4 million. No number.\nA has 7. B has 8.")
    assert everything(corpus) == [
        ("A has [MASK].", 7),
        ("B has [MASK].", 8),
        ("It rose from 3 to [MASK].", 4_000_000),
        ("It rose from [MASK] to 4 million.", 3_000_000),
    ]
    assert corpus.skipped == (("line 1", "the sentence has no number"),)


def test_fermi_problems_give_their_facts():
    problems = [
        {
            "question": "How many 5 cm balls fit in a bus?",
            "program": "PROGRAM:=Q1: What is the volume of a bus?=A1: 60 m**3",
            "answer": "9e5",
            "context": "CONTEXT:=F1: A bus holds 60 m**3=F2: A ball is 6.5e-5 m**3",
        },
        {"question": "Why?", "program": "", "answer": "1", "context": "CONTEXT:"},
    ]
    corpus = lab.load_corpus(json.dumps(problems).encode(), for_testing=True)
    assert corpus.test == (
        ("A bus holds [MASK] m**3", 60),
        ("A ball is [MASK] m**3", Decimal("6.5e-5")),
    )
    assert [row.reason for row in corpus.skipped] == ["the problem has no facts"]


def test_no_sentence_stands_in_two_splits_whatever_the_order():
    rows = []
    for k in range(100):
        name = f"Firm {chr(65 + k % 26)}{chr(97 + k // 26)}"
        rows += [
            (f"{name} made $[MASK] in 2019.", "1500000"),
            (f"{name} made $1.5 million in [MASK].", "2019"),
            (f"{name} made $[MASK] in 2019.", "1500000"),
        ]
    corpus = lab.load_corpus(as_jsonl(rows).encode())
    firms = [{example.text[:7] for example in getattr(corpus, split)} for split in SPLITS]
    assert [len(names) for names in firms] == [70, 10, 20]
    assert len(set.union(*firms)) == 100
    random.Random(0).shuffle(rows)
    assert lab.load_corpus(as_jsonl(rows).encode()).fingerprint == corpus.fingerprint


def test_a_missing_dev_split_comes_from_training_and_a_leak_is_reported():
    rows = [(f"Thing {c} is [MASK].", "1", "train") for c in "abcdefgh"] * 2
    rows += [(text, value, "test") for text, value, _ in rows[:8]]
    corpus = lab.load_corpus(as_jsonl(rows).encode())
    assert [len(getattr(corpus, split)) for split in SPLITS] == [14, 2, 8]
    assert "7 test rows that are also training rows" in " ".join(corpus.notes)


def test_the_synthetic_corpus_is_seeded_labelled_and_wide():
    corpus = lab.load_corpus("synthetic")
    assert corpus == lab.load_corpus("synthetic:0")
    assert corpus.fingerprint != lab.load_corpus("synthetic:1").fingerprint
    assert "Synthetic" in corpus.notes[0]
    values = [example.value for example in corpus.train]
    assert math.log10(max(values) / min(values)) >= 20
    assert not {e.text for e in corpus.train} & {e.text for e in corpus.test}


def test_a_context_number_is_seen_by_its_exponent_alone():
    def seen(number):
        return list(features(f"It rose from {number} to {MASK} tons."))

    assert seen("310") == seen("999") != seen("1,000")


@given(st.text('01,.e-x^ \n[]MASKmillion{}":;é', max_size=80))
def test_any_text_is_read_or_refused(text):
    try:
        corpus = lab.load_corpus(f"A is 1. B is 2. C is 3. {text}".encode())
    except InputError:
        return
    assert all(e.text.count(MASK) == 1 and list(features(e.text)) for e in everything(corpus))
