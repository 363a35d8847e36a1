import csv
import io
import json

import pytest

from numviz.analysis.scoring import answers, per_row_csv, score_file, summary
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
    rows = list(csv.DictReader(io.StringIO(per_row_csv(scores).decode("utf-8-sig"))))
    assert (rows[8]["chatty:accuracy"], rows[0]["chatty:prediction_read"]) == ("0", "2400")
    assert rows[8]["problem"] == "chatty: no answer was found in 'I cannot tell'"
    assert scores.comparison["metric"] == "accuracy"


def test_without_the_option_sentences_are_named():
    result = report(WRITTEN)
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
    with pytest.raises(InputError, match=r"'target' holds sentences: --extract last"):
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


def test_each_of_several_samples_is_a_model_and_a_longer_list_is_noted():
    lines = [json.dumps({"answer": 4, "output": ["It is 4", "It is 1"]})] * 2
    assert accuracy("\n".join(lines), extract="last") == {"output.0": 1, "output.1": 0}
    lines = [json.dumps({"answer": 4, "output": ["It is 4"] * 30})] * 2
    assert "a list in 2 rows" in report("\n".join(lines), extract="last")["notes"][0]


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
    monkeypatch.setattr(answers, "_SECONDS", -1)
    with pytest.raises(InputError, match="takes too long"):
        report("target,output\n4,It is 4\n", extract=r"\d")
