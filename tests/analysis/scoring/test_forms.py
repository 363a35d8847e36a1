"""A known table in random ordinary forms gives the clean result or a question, never another."""

import csv
import io
import json
import random
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from numviz.analysis.scoring import score_file
from numviz.reading.questions import Question
from numviz.reading.tables import ReadOptions

NAMES = [
    ("target", "prediction"),
    ("Y_TRUE", "y_pred"),
    ("Actual (€)", "Forecast (€)"),
    ("actual_wait_time", "predicted_wait_time"),
    ("true price", "pred_epoch10"),
    ("Ist", "Modell A"),
    ("price", "predicted_price_rf"),
    ("y", "VAR"),
    ("Actual (kEUR)", "Forecast (EUR)"),
    ("Réel", "Prévu"),
]
EXTRAS = {
    "Ort": lambda row: ["Graz", "St. Pölten, Nord", "Linz", 'Bad "Hall"', "Wels"][row % 5],
    "Monat": lambda row: f"{row % 12 + 1:02}.2031",
    "year": lambda row: str(2020 + row),
    "id": lambda row: str(7 * row + 3),
    "shots": lambda row: str([0, 5, 5, 8][row % 4]),
    "Datum": lambda row: f"{row + 1}.3.2031",
}
ABOVE = [["Forecast 2031"], ["Stand:", "4.5.2031"], [], ["Team", "Sales"], ["seed", "42"]]


def known_rows(rng):
    places = rng.choice([0, 0, 1, 2, 3])
    most = 10 ** rng.choice([3, 4, 5, 6, 8])
    signs = rng.choice([[1], [1, 1, 1, -1]])

    def number():
        return rng.choice(signs) * Decimal(rng.randrange(most // 50, most)).scaleb(-places)

    return [(number(), number()) for _ in range(rng.randint(3, 12))]


def spelling(rng, mark, separator):
    grouper = rng.choice(["", "", "," if mark == "." else ".", "\xa0", "'"])
    forms = ["{}", "{}", "{}", "{} €", "${}"]
    if mark == "." and not grouper:
        forms += ["tensor({})", "[{}]", "np.float64({})"]
    form, accounts = rng.choice(forms), rng.random() < 0.2

    def spell(value):
        text = f"{abs(value):,f}".translate({ord(","): grouper, ord("."): mark})
        if value >= 0:
            return form.format(text)
        return form.format(f"({text})" if accounts and form[0] in "{$" else f"-{text}")

    return spell


def written(rng, pairs):
    """The file, and the truth about it: each setting that a question may ask for."""
    kind = rng.choice(["text"] * 6 + ["xlsx", "jsonl", "parquet", "aligned"])
    separator = rng.choice(",;;\t|")
    mark = rng.choice(".,") if kind == "text" and separator != "," else "."
    spell = spelling(rng, mark, separator) if kind == "text" else float
    names = rng.choice(NAMES)
    extras = rng.sample(sorted(EXTRAS), rng.randint(0, 2))
    rows = [[*(EXTRAS[e](at) for e in extras), *map(spell, pair)] for at, pair in enumerate(pairs)]
    header, file = [*extras, *names], io.BytesIO()
    truth = {"target": names[0], "prediction": [names[1]], "decimal": mark, "encoding": "cp1252"}
    truth |= {"same_unit": True, "keep_totals": True}
    has_total = kind in ("text", "xlsx") and rng.random() < 0.4
    if not has_total and kind != "aligned" and rng.random() < 0.3:
        header = [rng.choice(["model", "Variante"]), *header]
        rows = [[name, *row] for name in ("small", "large") for row in rows]
        rng.shuffle(rows)
        truth["model_column"] = header[0]
    frame = pd.DataFrame(rows, columns=header)
    if kind == "jsonl":
        return "\n".join(map(json.dumps, frame.to_dict("records"))).encode(), truth
    if kind == "aligned":
        return frame.to_string(index=rng.random() < 0.7).encode(), truth
    if kind == "parquet":
        return frame.to_parquet(), truth

    if has_total:
        label = [rng.choice(["Total", "Gesamt", "Ensemble"]), ""][: len(extras)]
        total = [*label, *(spell(sum(column)) for column in zip(*pairs, strict=True))]
        rows.insert(rng.choice([0, len(rows), len(rows)]), total)
        del truth["keep_totals"]
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), [])
    above = rng.sample(ABOVE, rng.choice([0, 0, 1, 2, 3]))
    rows = [*above, header, *rows, *rng.choice([[], [], [[], ["Source: our own books"]]])]
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(file)
        return file.getvalue(), truth
    if rng.random() < 0.5:
        rows = [row + [""] * (len(header) - len(row)) for row in rows]
    text = io.StringIO()
    ends, quoting = rng.choice(["\n", "\r\n"]), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, lineterminator=ends, quoting=quoting).writerows(rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.getvalue().encode(encoding), truth


def answering_questions(data, truth):
    """The scores, and the settings that were asked for."""
    given = {}
    while True:
        choices = {name.replace("prediction", "predictions"): v for name, v in given.items()}
        options = ReadOptions(choices.pop("decimal", None), encoding=choices.pop("encoding", None))
        try:
            return score_file(data, options=options, **choices), given
        except Question as question:
            offered = {}
            for choice in reversed(question.choices):
                offered |= choice.settings
            answer = {name: truth[name] for name in offered.keys() & truth.keys()}
            answer = answer or {"leave_out": offered["leave_out"]}
            assert not answer.keys() & given.keys(), f"{question}\n{data!r}"
            given |= answer


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_ordinary_forms(seed):
    rng, unasked = random.Random(seed), 0
    for _ in range(100):
        pairs = known_rows(rng)
        data, truth = written(rng, pairs)
        scores, given = answering_questions(data, truth)
        mae = float(sum(abs(v - t) for t, v in pairs) / len(pairs))
        expected = [(len(pairs), pytest.approx(mae))] * (1 + ("model_column" in truth))
        assert [(m.used["mae"], m.means["mae"]) for m in scores.models] == expected, data
        unasked += not given
    assert unasked > 30
