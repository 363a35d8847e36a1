import csv
import io
import json

import pytest

from numviz.analysis.scoring import patterns, per_row_pieces, score_file, summary, tables
from numviz.errors import InputError

WRITTEN = r"""target,chatty,terse
2400,"So the total is 2,400 euros.",2400
15,He saves $15 each week.,150
8,#### 8,8
90000,"\boxed{90{,}000}",9000
-6,The change is −6.,6
0.75,3/4,0.75
3000000,About $3 million,3000000
60,It is 60%.,60%
31,I cannot tell,30
12,After 5 days there are 12,12
"""


def report(text, **choices):
    return summary(score_file(text.encode(), **choices))


def accuracy(text, **choices):
    return {m["column"]: m["metrics"]["accuracy"] for m in report(text, **choices)["predictions"]}


def test_accuracy_is_over_all_rows():
    assert accuracy(WRITTEN, extract="last") == {"chatty": 0.9, "terse": 0.6}
    assert accuracy(WRITTEN, extract="first") == {"chatty": 0.8, "terse": 0.6}
    scores = score_file(WRITTEN.encode(), extract="last")
    rows = list(csv.DictReader(io.StringIO(b"".join(per_row_pieces(scores)).decode("utf-8-sig"))))
    assert (rows[8]["chatty:accuracy"], rows[0]["chatty:prediction_read"]) == ("0", "2400")
    assert rows[8]["problem"] == "chatty: no answer was found in 'I cannot tell'"
    assert scores.comparison["metric"] == "accuracy"


def one_row(target, output, extract="last"):
    """Beside a second row that is right, so that there is always something to score."""
    rows = [{"target": target, "output": output}, {"target": 1, "output": 1}]
    return report("\n".join(map(json.dumps, rows)), extract=extract, predictions=["output"])


@pytest.mark.parametrize(
    ("target", "output"),
    [
        *[(0.05, "The rate is 5%"), (5, "The rate is 5%"), (0.05, "5%"), (0.07, r"$7\,\%$")],
        *[("5%", "It is 0.05"), ("5%", "It is 5"), ("5%", "5 per cent"), (-0.011, "So -1.1%.")],
        *[(2500000, "About 2.5M"), (2500000, "2.5M people"), (0.5, "in 0.5M acid")],
        *[(300, "It boils at 300K"), (300000, "It sold 300K"), (5, "It is 5 m"), (5, "It is 5m")],
        *[(0.3, "0.30000000000000004"), (0.3, 0.1 + 0.2), (18, "It prints 17.999999999999996")],
        *[(0, "5.551115123125783e-17"), ("1/3", 1 / 3), (11e9, "11000000000.000002")],
        (0.3, "30.000000000000004%"),
    ],
)
def test_a_right_answer_has_no_error(target, output):
    metrics = one_row(target, output)["metrics"]
    assert (metrics["accuracy"], metrics["mae"], metrics["e_acc"]) == (1, 0, 1)


@pytest.mark.parametrize(
    ("target", "output", "error"),
    [
        *[(0.05, "It is 6%", 0.01), (5, "It is 6%", 1), ("5%", "500%", 495), (0.05, "5", 4.95)],
        *[(500, "It is 5%", 495), (2.5, "About 2.5M", 2499997.5), (5e6, "It is 5 m", 4999995)],
        *[(9007199254740992, "9007199254740993", 1), (9007199254740992, "A: 9007199254740993", 1)],
        *[("123456789012345.6", "A: 123456789012345.7", 0.1), (0, "It is 1e-17", 1e-17)],
        *[(0.3, "0.3000001", 1e-7), (1e-20, "2.0000000000000004e-20", 1e-20)],
    ],
)
def test_a_wrong_answer_stays_wrong(target, output, error):
    metrics = one_row(target, output)["metrics"]
    assert metrics["accuracy"] == 0.5
    assert metrics["mae"] == pytest.approx(error / 2, rel=1e-6, abs=0)


def test_a_box_decides_and_a_target_needs_none():
    assert one_row(18, r"So \boxed{18}, after 3 steps.", "boxed")["metrics"]["accuracy"] == 1
    assert one_row(18, "The answer is 18.", "boxed")["metrics"]["accuracy"] == 0.5
    solution = "Take 2 x 9.\n#### 18"
    assert one_row(solution, r"\boxed{18} in 3", "boxed")["metrics"]["accuracy"] == 1


@pytest.mark.parametrize("output", ["I cannot tell", "", None])
def test_no_answer_is_listed_as_wrong(output):
    result = one_row(7, output)
    assert result["metrics"]["accuracy"] == 0.5 and result["skipped"][0]["counts_as_wrong"]
    assert tables.problem_rows(result)[1][-1] == "counts as wrong"
    assert tables.problem_rows(one_row("unknown", "7"))[1][-1] == "left out of every metric"


def test_without_the_option_sentences_are_named():
    result = report(WRITTEN, same_unit=True)
    assert [model["column"] for model in result["predictions"]] == ["terse"]
    assert any("'chatty'" in note and "--extract" in note for note in result["notes"])
    mixed = report("target,a\n1,1\n2,It is 2\n3,It is 3\n4,It is 4\n", predictions=["a"])
    assert mixed["metrics"]["accuracy"] == 0.25 and "--extract" in mixed["notes"][0]
    for text in ("target,output\n2,It is 2\n", "target,a\n2,So it must be 2\n"):
        with pytest.raises(InputError, match=r"sentences in.*--extract last"):
            report(text)


def log(*filters):
    problems = [("Six boxes of 4.\n#### 24", "24"), ("#### 1,200", "1,200"), ("#### 5", "7")]
    return "\n".join(
        json.dumps(
            {
                "doc_id": number,
                "doc": {"question": f"What is left of {number + 3} pies?", "answer": target},
                "target": target,
                "arguments": {"gen_args_0": {"arg_0": "Q: 3?", "arg_1": {"until": ["Q:", "A:"]}}},
                "resps": [[f"First 3, and so it is {answer}."]],
                "filtered_resps": ["[invalid]" if name == "strict" and number else answer],
                "filter": name,
                "metrics": ["exact_match"],
                "doc_hash": f"{number}f09",
                "exact_match": 1.0,
            }
        )
        for name in filters
        for number, (target, answer) in enumerate(problems)
    )


def test_an_evaluation_log_is_scored_for_each_filter():
    assert accuracy(log("flexible"), extract="last") == {"filtered_resps": 2 / 3}
    assert accuracy(log("strict", "flexible"), extract="last") == {
        "filtered_resps (strict)": 1 / 3,
        "filtered_resps (flexible)": 2 / 3,
    }
    assert accuracy(log("strict"), extract="last", predictions=["resps"]) == {"resps": 2 / 3}
    assert accuracy(log("flexible").partition("\n")[0], extract="last") == {"filtered_resps": 1}
    with pytest.raises(InputError, match=r"'target' holds sentences.*--extract last"):
        report(log("flexible"))


def test_nested_answers_are_models_and_the_question_is_none():
    record = {"question": "Add 2 to 3.", "ground_truth": "2 + 3 = 5\nA: 5"}
    record |= {"small": {"ok": False, "text": "A: 6"}, "large": {"ok": True, "text": "A: 5"}}
    assert accuracy(json.dumps(record), extract="last") == {"small.text": 0, "large.text": 1}


@pytest.mark.parametrize("end", ["first", "last"])
def test_a_chat_log_gives_its_message_and_not_its_bookkeeping(end):
    choice = {"index": 0, "message": {"role": "assistant", "content": "I think that it is\n14"}}
    body = {"created": 1_900_000_000, "model": "small-2", "choices": [choice], "usage": {"n": 50}}
    record = {"answer": "14", "latency": 2.5, "response": {"status_code": 200, "body": body}}
    name = "response.body.choices.0.message.content"
    assert accuracy(json.dumps(record) + "\n" + json.dumps(record), extract=end) == {name: 1}


def test_each_of_several_samples_is_a_model_and_a_longer_list_is_refused():
    lines = [json.dumps({"answer": 4, "output": ["It is 4", "It is 1"]})] * 2
    assert accuracy("\n".join(lines), extract="last") == {"output.0": 1, "output.1": 0}
    lines = [json.dumps({"answer": 4, "output": ["It is 4"] * 30})] * 2
    with pytest.raises(InputError, match="a list of texts in every row"):
        report("\n".join(lines), extract="last")


def test_written_answers_follow_the_files_decimal_mark():
    text = "target;output\n1250;Es sind 1.250 Stück\n2,5;Etwa 2,500 Liter\n"
    assert accuracy(text, extract="last") == {"output": 1}


def test_an_answer_far_from_either_end_is_found():
    text = f"target,output\n6000000,{'word ' * 9000}6 to 8 million{' word' * 9000}\n"
    assert accuracy(text, extract="first") == {"output": 1}
    assert report(text, extract="last")["metrics"]["mae"] == 2e6


@pytest.mark.parametrize(
    ("pattern", "share"),
    [(r"is (\S+)", 2 / 3), (r"is \d+", 2 / 3), (r"is (\d+)|(?i)ANSWER: (\d+)", 1), (r"x(\d)", 0.0)],
)
def test_a_pattern_picks_the_answer(pattern, share):
    text = "target,output\n4,It is 4 of 9\n5,1 answer: 5 of 9\n6,6\n"
    assert accuracy(text, extract=pattern) == {"output": max(share, 1 / 3)}


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)+b", "(.*a){20}b"])
def test_a_pattern_cannot_backtrack_for_ever(pattern):
    text = f"target,output\n4,{'a' * 20_000}!\n5,5\n"
    assert accuracy(text, extract=pattern) == {"output": 0.5}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(", "is none"),
        (r"(?<=is )\d", "put the number in a group"),
        ("((a{30}){30}){30}", "repeats written out"),
        ("a" * 201, "200 characters"),
    ],
)
def test_a_bad_pattern_is_explained(pattern, cause):
    with pytest.raises(InputError, match=cause):
        report("target,output\n4,It is 4\n", extract=pattern)


def test_a_slow_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", -1)
    with pytest.raises(InputError, match="takes too long"):
        report("target,output\n4,It is 4\n", extract=r"\d")


def test_a_factor_holds_for_every_written_answer():
    rows = b"target,output\n300,It is 0.30000000000000004\n2000,It is 2\n5000,Say 4\n"
    metrics = summary(score_file(rows, extract="last", multiply={"output": 1000}))["metrics"]
    assert (metrics["accuracy"], metrics["mae"]) == pytest.approx((2 / 3, 1000 / 3))
