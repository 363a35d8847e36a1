import numpy as np
import pandas as pd
import pytest

from numviz.analysis.scoring import score_file, summary

# How the truth and the predictions each write an id.
SPELLINGS = {
    "counting": ("{}", "{}"),
    "scattered": ("1{}00000007", "1{}00000007"),
    "beyond int64": ("9{:022}", "9{:022}"),
    "negative": ("-{}", "-{}"),
    "text": ("item-{}", " item-{} "),
    "floats": ("{}", "{}.0"),
    "padded": ("{:05}", "{}"),
    "padded unevenly": ("{}", "00{}"),
}


def as_csv(frame, spelling):
    return frame.assign(id=frame["id"].map(spelling.format)).to_csv(index=False).encode()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", SPELLINGS)
def test_the_join_agrees_with_pandas(kind, seed):
    random = np.random.default_rng(seed)

    def drawn(column):
        ids = np.append(random.permutation(60)[:50], random.integers(60, size=3 * seed))
        values = random.uniform(1, 1000, len(ids)).round(2)
        return pd.DataFrame({"id": random.permutation(ids), column: values})

    truth, ours = drawn("target"), drawn("prediction")
    there, here = SPELLINGS[kind]
    scores = score_file(as_csv(ours, here), truth=as_csv(truth, there))

    merged = ours.drop_duplicates("id", keep=False).merge(truth.drop_duplicates("id", keep=False))
    [model] = scores.models
    assert model.used["mae"] == len(merged)
    assert model.used["accuracy"] == truth["id"].nunique()
    assert model.means["mae"] == pytest.approx((merged.prediction - merged.target).abs().mean())
    expected = {
        "missing": truth["id"][~truth["id"].isin(ours["id"])],
        "unknown": ours["id"][~ours["id"].isin(truth["id"])],
        "repeated": pd.concat(x["id"][x["id"].duplicated(keep=False)] for x in (ours, truth)),
    }
    plain = "{}" if "padded" in kind else there
    for key, ids in expected.items():
        assert scores.reading["truth"][key] == [*map(plain.format, ids.unique())]


def test_leading_zeros_count_where_they_tell_ids_apart():
    ours, truth = b"id,prediction\n07,20\n7,10\n", b"id,target\n7,10\n07,20\n"
    assert score_file(ours, truth=truth).models[0].means["accuracy"] == 1


def test_rows_without_an_id_are_not_joined():
    truth = b"id,target\na,10\n,5000\nb,20\n"
    report = summary(score_file(b"id,prediction\n,7\nb,21\na,11\n", truth=truth))
    assert (report["rows"], report["metrics"]["mae"]) == (2, 1)
