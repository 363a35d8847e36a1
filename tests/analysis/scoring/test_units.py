"""Columns that may be in different units get a question, and a model that is just bad does not."""

import pytest

from numviz.analysis.scoring import score_file
from numviz.reading.questions import Question

THOUSANDS = "1200,1.1\n3400,3.6\n2150,2.0\n"  # In one unit, the MAE is 150.


def mae(text, **choices):
    return pytest.approx(score_file(text.encode(), **choices).models[0].means["mae"])


@pytest.mark.parametrize(
    ("text", "factor", "expected"),
    [
        ("actual,forecast (thousands)\n" + THOUSANDS, 1000, 150),
        ("actual,pred_k\n" + THOUSANDS, 1000, 150),
        ("true_grams,pred\n" + THOUSANDS, 1000, 150),
        ("actual,pred\nug/L,mg/L\n" + THOUSANDS, 1000, 150),
        ("actual,pred\nStück,Tsd.\n" + THOUSANDS, 1000, 150),
        ("actual (%),predicted\n12,0.13\n34,0.36\n21,0.24\n", 100, 2),
        ("actual,pred\nkm/h,m/s\n37,10\n71,20\n", 3.6, 1),
    ],
)
def test_a_unit_that_is_named_anywhere_is_asked_about(text, factor, expected):
    with pytest.raises(Question, match=r"different units.*--multiply.*--same-unit"):
        mae(text)
    assert mae(text, multiply={"2": factor}) == expected
    assert mae(text, same_unit=True) != expected


@pytest.mark.parametrize(
    "text",
    [
        "actual,predicted\n1.2 kg,1100 g\n3.4 kg,3600 g\n",
        "actual,predicted\n1.2 kilos,1100 grams\n3.4 kilos,3600 grams\n",
        "actual (kg),predicted\n1.2,1100 g\n3.4,3600 g\n",
    ],
)
def test_units_in_cells_are_asked_about(text):
    with pytest.raises(Question, match="in line 2 seem to be in different units"):
        mae(text, extract="last")
    assert mae(text, extract="last", multiply={"predicted": 0.001}) == 0.15


@pytest.mark.parametrize(
    "text",
    [
        "actual (°C),forecast (°F)\n12,54\n20,67\n",
        "actual,forecast\n°C,°F\n12,54\n20,67\n",
        "true_price,pred_log_price\n120,4.8\n34000,10.4\n900,6.8\n",
    ],
)
def test_no_factor_is_offered_where_none_can_be_right(text):
    with pytest.raises(Question, match="must be converted in the file") as asked:
        mae(text)
    assert "--multiply" not in str(asked.value)


@pytest.mark.parametrize(
    ("text", "extract", "expected"),
    [
        *[
            (f"{header}\n1000,1\n3000,3\n", None, 1998)
            for header in ("y_test,y_pred", "target,gpt", "price,predicted_price", "y,y_hat")
        ],
        ("actual,pred_log\n1000,1100\n3000,2900\n", None, 100),
        ("actual,pred\nn/a,kg\n1,2\n5,6\n", None, 1),
        ("actual,pred\n1 kg,2 kg\n500 g,501 g\n", "last", 1),
        ("actual,pred\n5 apples,8 fruits\n3 cats,3 cats\n2 days,2 days\n", "last", 1),
    ],
)
def test_other_files_need_no_question(text, extract, expected):
    assert mae(text, extract=extract) == expected


def test_the_question_gives_the_factor():
    with pytest.raises(Question, match="'pred_k' is about 100 times smaller than 'actual'"):
        mae("actual,pred_k\n100,1\n300,3\n")
