import gzip
import json
import runpy
from pathlib import Path

STUDY = Path(__file__).parents[3] / "scripts" / "fermi_study.py"


def test_answers_are_read_with_their_units_and_compared_in_pairs(tmp_path):
    study = runpy.run_path(str(STUDY))
    answers = ["3.20E+13", "1.5e+3 kg*m**2", "$40", "0", "many"]
    rows = [{"question": "How much?", "answer": answer} for answer in answers]
    (path := tmp_path / "fermi.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode()))
    found = [question[1:] for question in study["read_questions"](path)]
    assert found == [("", 3.2e13), ("kg*m**2", 1500), ("$", 40)]

    def row(target, greedy):
        guesses = dict.fromkeys(study["GUESSES"], 10.0 * target) | {"greedy": greedy}
        return guesses | {"target": target, "a number comes next": 1 / target}

    report = study["report"]([row(1, 1000.0), row(10, 1e5), row(100, None)])
    assert "2 of 3 questions" in report and "-2.50 (-3.00 to -2.00)" in report
