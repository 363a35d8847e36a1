"""The three planes and who pulls, against closed forms and dense linear algebra."""

import copy
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file, save_model
from torch import nn

import numviz
from numviz import InputError, PathRecorder, loss_landscape
from numviz.analysis.landscape import hessian, lanczos, pulls
from tests.analysis.landscape.models import (
    assert_agrees,
    batches,
    cnn,
    dense_hessian,
    directions,
    entropy,
    flat,
    table_model,
    transformer,
)


def test_each_filter_of_a_random_direction_has_the_norm_of_the_models_own():
    model, x, y = cnn()
    model[0].weight.data[1] = 0
    surface = loss_landscape(model, (x, y), [entropy], size=2)
    for point in ((1, 0), (0, 1)):
        moved = surface.weights_at(*point)
        for name, weight in model.state_dict().items():
            step = moved[name] - weight
            if weight.ndim < 2:
                assert not step.any()
            else:
                torch.testing.assert_close(*(t.flatten(1).norm(dim=1) for t in (step, weight)))


def test_a_seed_fixes_the_plane_and_is_not_the_stream_that_drew_the_weights():
    torch.manual_seed(0)
    model, data = nn.Embedding(40, 40), (torch.arange(40), torch.zeros(40, 40))
    one, same, other = (loss_landscape(model, data, ["mse"], size=3, seed=s) for s in (0, 0, 1))
    assert (one.values["mse"] == same.values["mse"]).all()
    vectors = [model.weight.detach().flatten(), *directions(one, model), *directions(other, model)]
    assert (torch.corrcoef(torch.stack(vectors)) - torch.eye(5)).abs().max() < 0.15


@pytest.mark.parametrize("plane", ["random", "hessian"])
@pytest.mark.parametrize(
    "choose", [lambda m: "4", lambda m: ["4.*"], lambda m: m[4], lambda m: m[4].parameters(), None]
)
def test_only_the_chosen_parameters_move(choose, plane):
    model, x, y = table_model()
    if not choose:
        model[:4].requires_grad_(False)
    parameters = choose and choose(model)
    surface = loss_landscape(model, (x, y), ["mse"], size=2, plane=plane, parameters=parameters)
    state = model.state_dict()
    moved = {k for k, v in surface.weights_at(1, 1).items() if not torch.equal(v, state[k])}
    assert moved == ({"4.weight"} if plane == "random" else {"4.weight", "4.bias"})


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("columns", [1, 2, 30])
def test_a_linear_models_eigenvalues_have_a_closed_form(columns, outputs):
    """With several outputs the largest is repeated."""
    torch.manual_seed(0)
    x, y = torch.randn(200, columns) * torch.logspace(0, 1, columns), torch.randn(200, outputs)
    model = nn.Linear(columns, outputs).requires_grad_(False)
    surface = loss_landscape(model, batches(x, y, 70), ["mse"], plane="hessian", size=3)
    ones = np.column_stack([x.double(), np.ones(200)])
    every = np.linalg.eigvalsh(2 * ones.T @ ones / 200 / outputs).repeat(outputs)
    np.testing.assert_allclose(surface.eigenvalues, every[::-1][:2], rtol=1e-4)
    z = surface.values["mse"]
    bends = z[1, 0] + z[1, 2] - 2 * z[1, 1], z[0, 1] + z[2, 1] - 2 * z[1, 1]
    np.testing.assert_allclose(bends, surface.eigenvalues, rtol=1e-3)


def test_an_embedding_bends_most_in_its_commonest_rows():
    ids = torch.tensor([700] * 5 + [30] * 3 + [999, 4])
    model = nn.Embedding(1000, 1)
    surface = loss_landscape(model, (ids, torch.ones(10)), ["mse"], plane="hessian", size=2)
    np.testing.assert_allclose(surface.eigenvalues, [2 * 5 / 10, 2 * 3 / 10], rtol=1e-5)
    np.testing.assert_allclose(directions(surface, model), np.eye(1000)[[700, 30]], atol=1e-5)


def mall(v, t):
    return numviz.mall(v.flatten(), t).mean()


@pytest.mark.parametrize("kept", [0, 10**9])
@pytest.mark.parametrize(
    ("make", "loss", "plain"),
    [(table_model, "mall", mall), (cnn, entropy, entropy), (transformer, "cross-entropy", entropy)],
)
def test_eigenpairs_agree_with_a_dense_hessian(make, loss, plain, kept, monkeypatch):
    monkeypatch.setattr(hessian, "_KEPT_ACTIVATIONS", kept)
    model, x, y = make()
    surface = loss_landscape(model, batches(x, y, 7), [loss], plane="hessian", size=2)
    values, vectors = torch.linalg.eigh(dense_hessian(model, x, y, plain))
    np.testing.assert_allclose(surface.eigenvalues, values[[-1, -2]], rtol=1e-4)
    overlaps = (directions(surface, model) @ vectors[:, [-1, -2]]).abs()
    np.testing.assert_allclose(overlaps, np.eye(2), atol=0.02)


@settings(max_examples=25)
@given(st.integers(2, 150), st.integers(0, 99), st.floats(-2, 2), st.booleans())
def test_the_two_largest_of_any_symmetric_matrix(size, seed, shift, is_low_rank):
    generator = torch.Generator().manual_seed(seed)
    half = torch.randn(size, size, generator=generator, dtype=torch.float64) / math.sqrt(size)
    matrix = half[:1].T @ half[:1] if is_low_rank else half + half.T + shift * torch.eye(size)
    values, vectors = lanczos.top_two(lambda rows: rows @ matrix, size, matrix, generator)
    np.testing.assert_allclose(values, torch.linalg.eigvalsh(matrix)[[-1, -2]], atol=1e-8)
    np.testing.assert_allclose(vectors @ matrix @ vectors.T, values.diag(), atol=1e-8)


def test_a_loss_with_no_hessian_says_why():
    model, x, y = table_model()
    for loss, targets, message in [
        ("mall", -y, "no finite value"),
        (lambda v, t: (v > t).float(), y, "no gradient"),
    ]:
        with pytest.raises(InputError, match=message):
            loss_landscape(model, (x, targets), [loss], plane="hessian")


@pytest.fixture(scope="module")
def runs():
    start, x, y = table_model()
    paths = {}
    for name, optimiser in {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}.items():
        model = copy.deepcopy(start)
        steps, paths[name] = optimiser(model.parameters(), 0.05), PathRecorder(model, every=2)
        for _ in range(12):
            steps.zero_grad()
            mall(model(x), y).backward()
            steps.step()
            paths[name].step()
    return model, x, y, paths


@pytest.mark.parametrize("plane", ["paths", "random", "hessian"])
def test_a_path_has_its_shadow_its_true_loss_and_its_share(runs, plane):
    model, x, y, paths = runs
    surface = loss_landscape(model, (x, y), ["mall"], plane=plane, paths=paths, size=5)
    assert_agrees(surface, "mall", model, lambda m: mall(m(x), y))
    pair, twin = directions(surface, model), copy.deepcopy(model).eval()
    for name, path in paths.items():
        moves = torch.stack([flat(one, model) for one in path]) - flat(model.state_dict(), model)
        places, found = torch.linalg.lstsq(pair.T, moves.T).solution, surface.paths[name]
        np.testing.assert_allclose([found.x, found.y], places, atol=1e-5)
        held = (places.T @ pair).square().sum() / moves.square().sum()
        assert found.held == pytest.approx(held.item(), 1e-4)
        assert list(found.steps) == list(range(0, 13, 2))
        for state, value in zip(path, found.values["mall"], strict=True):
            twin.load_state_dict(state)
            assert value == pytest.approx(mall(twin(x), y).item(), 1e-5)


def test_the_plane_of_paths_is_principal_and_its_grid_holds_them(runs):
    model, x, y, paths = runs
    surface = loss_landscape(model, (x, y), ["mall"], plane="paths", paths=paths, size=6)
    every = torch.stack([flat(one, model) for path in paths.values() for one in path])
    principal = torch.linalg.svd(every - flat(model.state_dict(), model)).Vh[:2]
    overlaps = (directions(surface, model) @ principal.T).abs()
    np.testing.assert_allclose(overlaps, np.eye(2), atol=1e-5)
    for path in surface.paths.values():
        for steps, places in ((surface.x, path.x), (surface.y, path.y)):
            assert 0 in steps and steps[0] < places.min() and places.max() < steps[-1]


def test_a_straight_path_and_one_that_diverges(runs):
    model, x, y, paths = runs
    first = paths["adam"][0]
    broken = first | {"0.weight": first["0.weight"] * math.nan}
    surface = loss_landscape(model, (x, y), ["mall"], plane="paths", paths=[first, broken], size=3)
    pair, path = directions(surface, model), surface.paths["training"]
    np.testing.assert_allclose(pair @ pair.T, np.eye(2), atol=1e-5)
    assert path.held == pytest.approx(1)
    assert np.isnan([path.x, path.values["mall"]]).tolist() == [[False, True]] * 2


def test_checkpoints_in_files_as_people_save_them(tmp_path):
    model, x, y = transformer()
    other = copy.deepcopy(model)
    other.embedding.weight.data *= 2
    state = other.state_dict()
    (tmp_path / "checkpoint-5").mkdir()
    save_model(other, tmp_path / "checkpoint-5/model.safetensors")
    save_file({f"module.{k}": v.double() for k, v in state.items()}, tmp_path / "ddp.safetensors")
    torch.save({"epoch": 3, "state_dict": state}, tmp_path / "last.pt")
    files = [state, *tmp_path.iterdir(), str(tmp_path / "checkpoint-5/model.safetensors")]
    path = loss_landscape(model, (x, y), [entropy], paths={"a": files}, size=2).paths["a"]
    np.testing.assert_allclose(path.values["entropy"], entropy(other.eval()(x), y).item(), 1e-5)


def test_bad_paths_get_a_message_that_names_the_cause(runs, tmp_path):
    model, x, y, paths = runs
    first = paths["adam"][0]
    (tmp_path / "text.safetensors").write_text("no")
    torch.save(model, tmp_path / "whole.pt")
    for path, message in [
        ([first, nn.Linear(4, 1).state_dict()], "Checkpoint 1 of 'a' belongs to another model"),
        ([first | {"0.weight": torch.ones(7, 4)}], r"'0.weight' has the shape \(7, 4\)"),
        ([{"0.weight": first["0.weight"]}], "lacks '0.bias'"),
        ([model.state_dict(), model.state_dict()], "makes no copy"),
        ([model.state_dict()], "no plane"),
        (first, "must be a list"),
        ([], "no checkpoints"),
        ([3], "not a state dict"),
        ([tmp_path / "missing.safetensors"], "cannot be read"),
        ([tmp_path / "text.safetensors"], "cannot be read"),
        ([tmp_path / "whole.pt"], "cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            loss_landscape(model, (x, y), ["mall"], plane="paths", paths={"a": path})


@given(st.integers(1, 4), st.integers(3, 9), st.integers(0, 90))
def test_the_recorder_covers_a_run_evenly_within_its_limit(every, most, count):
    model = nn.Linear(1, 1)
    model.weight.data.zero_()
    path = PathRecorder(model, every, most)
    for _ in range(count):
        model.weight.data += 1
        path.step()
    path.record()
    assert [state["weight"].item() for state in path] == path.steps
    assert (path.steps[0], path.steps[-1]) == (0, count)
    assert min(most // 2, count // every) < len(path) <= most
    assert len(set(np.diff(path.steps[:-1]))) <= 1
    assert all(state["bias"] is path[0]["bias"] for state in path)


@pytest.mark.parametrize("room", [0, 10**6])
@pytest.mark.parametrize("outputs", [1, 2])
def test_who_pulls_is_each_decades_share_of_the_gradient(outputs, room, monkeypatch):
    monkeypatch.setattr(pulls, "_ELEMENTS_AT_ONCE", room)
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, outputs)), torch.randn(12, 3)
    y = torch.tensor([0, 0.01, 0.099, 1, -9.99, 10, 12, 99, 1000, 0, 5, -20] * outputs)
    decades = torch.tensor([9, -2, -2, 0, 0, 1, 1, 1, 3, 9, 0, 1] * outputs).view(12, outputs)
    y = y.view(12, outputs)
    losses = {"mse": "mse", "l1": nn.L1Loss(), "step": lambda v, t: (v > t).float()}
    found = loss_landscape(model, batches(x, y, 7), losses, size=2).pulls
    assert found.decades == (None, -2, 0, 1, 3)
    assert list(found.counts) == [outputs * count for count in (2, 2, 3, 4, 1)]
    for name, power in (("mse", 2), ("l1", 1)):
        lengths = []
        for decade in (9, -2, 0, 1, 3):
            loss = ((model(x) - y).abs() ** power)[decades == decade].sum()
            gradient = torch.autograd.grad(loss, list(model.parameters()))
            lengths.append(nn.utils.parameters_to_vector(gradient).norm().item())
        np.testing.assert_allclose(found.shares[name], np.array(lengths) / sum(lengths), rtol=1e-4)
    assert np.isnan(found.shares["step"]).all()


def test_classes_have_no_decades():
    model, x, y = cnn()
    assert loss_landscape(model, (x, y), [entropy], size=2).pulls is None
