import math

import numpy as np
import pytest
import torch
from safetensors.torch import load, save
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from numviz import InputError
from numviz.analysis.embeddings.real_figures import rare_figure, table_figure
from numviz.analysis.embeddings.sources import Source, from_file
from numviz.analysis.embeddings.study import EmbeddingStudy, Treatment
from numviz.losses import triangle
from numviz.render.data import to_csv
from numviz.tokenizers import NSTTokenizer


def wandering(count, features=32):
    """A random walk with jitter: near numbers are alike, and no row lies on its segment."""
    return torch.randn(count, features).cumsum(0) + 0.5 * torch.randn(count, features) + 3


def tables(study, treatments):
    return [points for _, points in filter(None, study.treated(treatments))]


def test_measurements_agree_with_scipy_and_scikit_learn():
    vectors = wandering(60)
    study = EmbeddingStudy(vectors)
    (points,) = tables(study, [Treatment(alpha=0.2, steps=3)])
    found = study.geometry(points)

    start, repaired = vectors.numpy(), triangle.repair(vectors, 0.2, 3).numpy()
    unit = math.sqrt(start.var(0).sum())
    pca = PCA(2).fit(start)
    distances = squareform(pdist(repaired)) / unit
    assert abs(found.projection) == pytest.approx(abs(pca.transform(repaired)) / unit, abs=1e-4)
    assert study.explained == pytest.approx(pca.explained_variance_ratio_, rel=1e-4)
    assert found.variance == pytest.approx(repaired.var(0).sum() / unit**2, rel=1e-5)
    assert found.drift * unit == pytest.approx(
        np.linalg.norm(repaired - start, axis=1).mean(), 1e-4
    )
    rho = spearmanr(pdist(repaired), pdist(np.arange(60.0)[:, None]))[0]
    assert found.correlation == pytest.approx(rho, abs=1e-4)
    assert found.gap_distances[0] == pytest.approx(np.diag(distances, 1).mean(), rel=0.02)
    nearest = distances.argsort(1)[:, 1]
    assert found.adjacent == np.mean(abs(nearest - np.arange(60)) == 1)


def test_a_number_line_scores_perfectly():
    study = EmbeddingStudy(torch.arange(3000.0)[:, None] * torch.tensor([3.0, 4]))
    found = study.geometry(study.points)
    assert (found.correlation, found.adjacent) == pytest.approx((1, 1), abs=1e-4)
    assert found.gap_distances / found.gap_distances[0] == pytest.approx(study.gaps, rel=1e-3)
    assert found.violations.max() < 1e-5


def test_a_sweep_gives_what_each_treatment_gives_alone():
    study = EmbeddingStudy(wandering(40))
    untouched = study.points.clone()
    treatments = [
        *(Treatment(steps=steps) for steps in (2, 5, 0, 1)),
        Treatment(alpha=0.5, steps=3),
        Treatment(0.2, steps=3),
        Treatment(0.2, seed=1, steps=3),
        Treatment(0.2, seed=1, only_scrambled=True, steps=4),
    ]
    for treatment, points in zip(treatments, tables(study, treatments), strict=True):
        assert torch.equal(points, tables(study, [treatment])[0])
    assert torch.equal(study.points, untouched)


@pytest.mark.parametrize("only", [False, True])
def test_repair_brings_scrambled_rows_back(only):
    study = EmbeddingStudy(wandering(202))
    treatments = [Treatment(0.05), Treatment(0.05, only_scrambled=only, steps=40)]
    before, after = map(study.recovery, tables(study, treatments), treatments)
    assert len(before.rows) == 10
    assert before.others_drift == 0
    assert np.median(abs(before.nearest - before.rows)) > 10
    assert np.median(abs(after.nearest - after.rows)) <= 2
    assert after.error < after.error_of_mean / 2 < before.error
    assert (after.others_drift == 0) == only


def test_a_table_of_equal_rows_is_refused():
    with pytest.raises(InputError, match="same"):
        EmbeddingStudy(torch.full((7, 4), 0.1))


@pytest.mark.parametrize("figure", [table_figure, rare_figure])
@pytest.mark.parametrize(
    ("count", "features", "scale"), [(3, 1, 1), (4, 900, 1e11), (5, 2, 1e-12), (10_990, 4, 1)]
)
def test_figures_cope_with_any_shape_and_scale(figure, count, features, scale):
    values = NSTTokenizer(3).token_values().unique()[:count].numpy()
    shown = figure(Source(values, scale * torch.randn(count, features), ""))
    for texts in ({}, {"alpha": "1"}, {"steps": "0"}, *shown.presets.values()):
        chart = shown.chart(**texts)
        drawn = [xy for panel in chart.panels for one in panel.series for xy in (one.x, one.y)]
        assert all(np.isfinite(xy).all() for xy in drawn)
        assert "nan" not in str(chart.readouts)


def test_the_csv_has_each_tokens_violation():
    source = Source(np.array([0.0, 5, 9]), torch.tensor([[0.0, 0], [1, 3], [2, 0]]), "")
    text = to_csv(table_figure(source).chart(steps=1, alpha=0.5))
    assert text == "value,violation_before,violation_after\n5.0,9.0,2.25\n"


@pytest.mark.parametrize("only", [False, True])
def test_blocks_change_no_result(only, monkeypatch):
    vectors, treatment = wandering(99), Treatment(0.5, only_scrambled=only, alpha=0.4, steps=3)

    def measured():
        study = EmbeddingStudy(vectors)
        (points,) = tables(study, [treatment])
        return points, vars(study.geometry(points)), vars(study.recovery(points, treatment))

    whole = measured()
    monkeypatch.setattr("numviz.analysis.embeddings.study.BLOCK_ENTRIES", 1)
    torch.testing.assert_close(measured(), whole, rtol=1e-4, atol=1e-4)


def test_a_repaired_file_keeps_its_names_order_and_words():
    table, values = wandering(6).half(), torch.tensor([3, math.nan, 1, 4, 2, 1])
    data = save({"wte": table, "values": values})
    repaired = load(from_file("mine", data).repaired_file(data, Treatment(alpha=0.5, steps=2)))
    expected, numbers = table.float(), [2, 4, 0, 3]
    expected[numbers] = triangle.repair(expected[numbers], 0.5, 2)
    torch.testing.assert_close(repaired, {"wte": expected, "values": values}, equal_nan=True)


def test_the_nearest_row_is_found_among_rows_that_float32_cannot_tell_apart():
    far = torch.randn(3, 256).repeat_interleave(200, 0)
    study = EmbeddingStudy(far + 1e-4 * torch.randn_like(far))
    found = study.recovery(study.points, Treatment(0.2))
    assert found.nearest.tolist() == found.rows.tolist()
