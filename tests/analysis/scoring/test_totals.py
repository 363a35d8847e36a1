"""A total is left out only if it says so and adds up. A doubtful row gets a question."""

import numpy as np
import pandas as pd
import pytest

from numviz.analysis.scoring import score_file, summary
from numviz.errors import InputError
from numviz.reading.questions import Question

HEADER, ROWS = "Laden;Actual;Forecast\n", "Graz;25;25\nLinz;600;618\nWels;9;9\n"
SHOPS = HEADER + ROWS  # The MAE is 6.


def report(text, **choices):
    return summary(score_file(text.encode(), **choices))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (SHOPS + "Insgesamt;634;652\n", [5]),
        (SHOPS + "Total sales;634;652\n", [5]),
        (SHOPS + "合計;634;652\n;;\nQuelle: Kasse;;\n", [5]),
        (SHOPS + "Yhteensä;634;\n", [5]),
        (SHOPS + "Gesamt;634;900\n", [5]),
        (SHOPS + "Summe:;635;651\n", [5]),
        (SHOPS + "Mittelwert;211,33;217,33\n", [5]),
        (SHOPS + "Total;634;652\nMax;600;618\n", [5, 6]),
        (SHOPS + "Total;634;652\nMean;211,33;217,33\n", [5, 6]),
        (SHOPS.replace("Wels", "Max") + "Total;634;652\n", [5]),
        (HEADER + "Total;634;652\n" + ROWS, [2]),
        ("Year,Actual,Forecast\n2030,25,25\n2031,600,612\nMean,312.5,318.5\n", [4]),
        (SHOPS + "Subtotal;634;652\nRied;1;7\nSubtotal;1;7\nTotal;635;659\n", [5, 7, 8]),
        (HEADER + "Total;634;652\n" + ROWS + "Total;5;17\nRied;1;3\nHall;4;14\n", [2, 6]),
    ],
)
def test_a_labelled_total_that_adds_up_is_left_out(text, lines):
    result = report(text)
    assert result["reading"]["totals"] == lines and result["metrics"]["mae"] == pytest.approx(6)
    kept = report(text, keep_totals=True)
    assert kept["rows_with_target"] == result["rows_with_target"] + len(lines)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (SHOPS + "Wien;634;652\n", "'Wien' in line 5 is the sum"),
        (
            SHOPS + "Kokku;634;900\n",
            "'Kokku' in line 5 is the sum of the rows above it in 'Actual'",
        ),
        (SHOPS + ";635;651\n", "'635' in line 5"),
        (SHOPS + "Keskiarvo;211,33;217,33\n", "'Keskiarvo' in line 5 is the mean"),
        (SHOPS + "Total;700;750\n", "'Total' in line 5 is called a total"),
        (SHOPS + "Average;100;100\n", "'Average' in line 5"),
        (SHOPS + "Max;600;618\n", "'Max' in line 5"),
        (SHOPS + "Total;634;652\nPlan;700;700\n", "'Plan' in line 6 stands below"),
        (SHOPS + "Alle;634;652\nPlan;700;700\n", "'Alle' in line 5"),
        (
            SHOPS + "Ost;634;652\nRied;100;102\nHall;413;423\nWest;513;525\nAlle;1147;1177\n",
            "'Ost'",
        ),
        (HEADER + "Welt;634;652\n" + ROWS, "'Welt' in line 2 is the sum of the rows below"),
        (HEADER + ";2031;2031\n" + ROWS, "second header"),
        ("target,pred\n25,25\n600,618\n9,9\n634,652\n", "'634' in line 5"),
        ("item,actual,forecast\nfig,12,18\npear,30,36\nplum,8,14\nmelon,50,68\n", "'melon'"),
    ],
)
def test_a_doubtful_row_gets_a_question_that_either_answer_settles(text, label):
    with pytest.raises(Question, match=label) as asked:
        report(text)
    without, kept = (report(text, **choice.settings) for choice in asked.value.choices)
    assert without["metrics"]["mae"] == 6
    assert kept["rows"] == text.count("\n") - 1 - text.count("Total;634")


@pytest.mark.parametrize(
    "text",
    [
        "target,pred\n10,11\n20,22\n30,33\n",
        "target,pred\n1,2\n5,6\n3,4\n3,4\n",
        "item,target,pred\na,10,11\nb,20,21\nc,30,32\n",
        "item,target,pred\nrun 1,1,1\nrun 2,2,2\nrun 3,4,4\nrun 4,7,7\n",
        "year,target,pred\n2030,1,1\n2031,2,2\n2032,4,4\n2033,7,7\n",
        "target,pred\n1,1\n2,2\n5000000,5000000\n5000000,5000000\n",
        "target,pred\n0,0\n0,0\n0,0\n0,0\n",
        "shop,target,pred\nGraz,1,1\nLinz,4,4\nWels,4,4\nWien,3,3\nEnns,4,4\n",
        "film,target,pred\nUp,70,60\nTotal Recall,26,30\nJaws,47,50\nAll Is Lost,13,20\n",
        "task,target,pred\nsum,7,7\nmax,3,3\nsum,12,11\nmean,4,4\nmax,9,9\nmean,5,5\nsum,8,8\n",
        "rating,target,pred\npoor,2,2\ngood,4,4\naverage,3,3\ngood,9,8\naverage,5,6\n",
    ],
)
def test_ordinary_rows_are_data(text):
    assert report(text)["rows"] == text.count("\n") - 1


@pytest.mark.slow
def test_random_small_integers_are_never_cut_and_rarely_questioned():
    rng, questions = np.random.default_rng(0), 0
    names = ["Graz", "Linz", "Wels", "Wien", "Enns", "Ried", "Hall", "Bruck", "Steyr"]
    for _ in range(200):
        targets = rng.integers(1, 20, rng.integers(3, 10))
        rows = zip(names, targets, targets + rng.integers(0, 3, len(targets)), strict=False)
        text = "shop,target,pred\n" + "".join(f"{n},{t},{v}\n" for n, t, v in rows)
        try:
            assert len(score_file(text.encode()).table.broken) == 0
        except Question:
            questions += 1
    assert questions <= 4


@pytest.mark.parametrize("count", [5, 30, 30_000])
def test_the_statistics_that_pandas_appends_are_left_out(count):
    rng = np.random.default_rng(count)
    frame = pd.DataFrame(rng.lognormal(5, 2, (count, 2)).round(2), columns=["y_true", "y_pred"])
    mae = (frame.y_true - frame.y_pred).abs().mean()
    for footer in (frame.describe(), frame.agg(["sum", "mean", "std"]), frame.agg(["var", "sum"])):
        for written in (footer, footer.round(2)):
            result = report(pd.concat([frame, written]).to_csv())
            assert (result["rows"], result["metrics"]["mae"]) == (count, pytest.approx(mae))


def test_subtotals_are_found_all_through_a_long_table():
    result = report(HEADER + (ROWS * 100 + "Subtotal;63400;65200\n") * 80)
    assert (result["rows"], result["metrics"]["mae"]) == (24_000, 6)


def test_many_doubtful_rows_are_named_by_their_label():
    text = HEADER + (ROWS + "Total;900;900\n") * 20
    with pytest.raises(Question, match="Give --leave-out Total to leave them out"):
        report(text)
    assert report(text, leave_out=["Total"])["rows"] == 60


def test_any_row_can_be_left_out():
    for row in (3, "3", "Linz"):
        result = report(SHOPS, leave_out=[row])
        assert (result["metrics"]["mae"], result["skipped"][0]["line"]) == (0, 3)
    for wrong in (["9"], ["Wien"], [2, 3, 4]):
        with pytest.raises(InputError, match=r"no row's line or label|Every row"):
            report(SHOPS, leave_out=wrong)


EUROPE = "Europe,675,670\nFrance,120,110\nGermany,340,360\nItaly,215,200\n"
ASIA = "Asia,382,392\nJapan,97,102\nIndia,130,140\nChina,155,150\n"


@pytest.mark.parametrize(
    ("rows", "mae"),
    [
        (EUROPE + ASIA, 65 / 6),
        (EUROPE + ASIA + "Grand Total,1057,1062\n", 65 / 6),
        ("Total,1057,1062\n" + EUROPE + ASIA, 65 / 6),
        ("World,1057,1062\n" + EUROPE + ASIA, 65 / 6),
        (EUROPE + "Africa,50,55\nKenya,50,55\n" + ASIA + "Grand Total,1107,1117\n", 10),
        (EUROPE + ASIA + "Other,50,55\n", 10),
        (EUROPE.replace("675", "676") + ASIA, 65 / 6),
    ],
)
def test_subtotals_above_their_rows_get_one_question(rows, mae):
    text = "Row Labels,Sum of Actual,Sum of Forecast\n" + rows
    with pytest.raises(Question, match="is the sum of the rows below") as asked:
        report(text)
    without = report(text, **asked.value.choices[0].settings)
    assert without["metrics"]["mae"] == pytest.approx(mae)


@pytest.mark.parametrize("mean", [0.2, 1, 3])
@pytest.mark.parametrize("count", [20, 200])
def test_small_counts_are_not_taken_for_subtotals(mean, count):
    rng = np.random.default_rng(0)
    for _ in range(10):
        rows = "".join(f"day {k},{t},{t}\n" for k, t in enumerate(rng.poisson(mean, count)))
        assert report("day,target,pred\n" + rows)["rows"] == count


def test_bold_cells_of_a_markdown_table_are_numbers():
    rows = "| a | 120 | **110** |\n| b | 340 | 360 |\n| **Total** | **460** | **470** |\n"
    result = report("| item | actual | predicted |\n|:--|--:|--:|\n" + rows)
    assert (result["reading"]["totals"], result["metrics"]["mae"]) == ([5], 15)
    assert "sentences" not in str(result)
