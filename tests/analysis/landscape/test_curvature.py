"""Eigenvalues where float32 or autograd alone would give wrong ones."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.autograd.function import once_differentiable
from torch.nn.utils.parametrizations import weight_norm
from torch.utils.checkpoint import CheckpointFunction, checkpoint

import numviz
from numviz import InputError, loss_landscape
from numviz.analysis.landscape import hessian, rounding
from tests.analysis.landscape.models import batches, dense_hessian, entropy, table_model


def mall(v, t):
    return numviz.mall(v.flatten(), t).mean()


@pytest.mark.parametrize("kept", [0, 10**9])
@pytest.mark.parametrize("loss", ["mall", "abs(v-t)^1.5", mall])
def test_closely_fitted_targets_bend_as_they_do_in_float64(loss, kept, monkeypatch):
    """There these losses' curvature turns on digits that a float32 output does not have."""
    monkeypatch.setattr(hessian, "_KEPT_ACTIVATIONS", kept)
    monkeypatch.setattr(rounding, "_KEPT_ERRORS", 30)
    model, x, _ = table_model()
    y = model.eval()(x).detach().flatten() * (1 + 1e-5 * torch.randn(len(x)))
    y[0] = model(x)[0].item()
    surface = loss_landscape(model, batches(x, y, 20), [loss], plane="hessian", size=2)
    plain = (lambda v, t: (v[:, 0] - t).abs().pow(1.5).mean()) if "^" in str(loss) else mall
    values = torch.linalg.eigvalsh(dense_hessian(model, x, y.double(), plain))
    np.testing.assert_allclose(surface.eigenvalues, values[[-1, -2]], rtol=1e-4)


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
def test_a_recurrent_models_eigenvalues_agree_with_a_dense_hessian(kind):
    class Stacking(kind):
        def forward(self, x):
            states = super().forward(x)[0]
            return torch.stack([states[:, -1].sin(), states.mean(1), x[:, 0]], -1).flatten(1)

    torch.manual_seed(0)
    model, x, y = Stacking(2, 2, batch_first=True), torch.randn(12, 7, 2), torch.randint(6, (12,))
    found = loss_landscape(model, (x, y), [entropy], plane="hessian", size=2).eigenvalues
    values = torch.linalg.eigvalsh(dense_hessian(model, x, y, entropy))
    np.testing.assert_allclose(found, values[[-1, -2]], rtol=1e-4)


def test_a_model_that_takes_only_float32_still_has_a_hessian():
    model, x, y = table_model()
    expected = torch.linalg.eigvalsh(dense_hessian(model, x, y, mall))[[-1, -2]]
    model.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    surface = loss_landscape(model, (x, y), ["mall"], plane="hessian", size=2)
    np.testing.assert_allclose(surface.eigenvalues, expected, rtol=1e-4)


def by_differences(model, loss_of):
    """The two largest eigenvalues, from second differences of the loss's own values."""
    model, step = copy.deepcopy(model).double().eval(), 1e-4
    centre = nn.utils.parameters_to_vector(model.parameters()).detach()

    def at(move):
        nn.utils.vector_to_parameters(centre + step * move, model.parameters())
        with torch.no_grad():
            return loss_of(model).item()

    axes = torch.eye(len(centre)).double()
    rows = [[at(a + b) - at(a - b) - at(b - a) + at(-a - b) for a in axes] for b in axes]
    return np.linalg.eigvalsh(np.array(rows) / (4 * step**2))[[-1, -2]]


class Applying(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x, gate := x.sigmoid())
        return x * gate

    @staticmethod
    def backward(ctx, slope):
        x, gate = ctx.saved_tensors
        return slope * gate * (1 + x * (1 - gate))


class OnceSwish(Swish):
    backward = staticmethod(once_differentiable(Swish.backward))


class Reentrant(nn.Linear):
    def forward(self, x):
        return checkpoint(super().forward, x, use_reentrant=True)


LAYERS = {
    "weight norm": lambda: [weight_norm(nn.Linear(2, 3)), nn.ReLU(), weight_norm(nn.Linear(3, 1))],
    "a saved gate": lambda: [nn.Linear(2, 3), Applying(Swish.apply), nn.Linear(3, 1)],
    "once differentiable": lambda: [nn.Linear(2, 3), Applying(OnceSwish.apply), nn.Linear(3, 1)],
    "a bag": lambda: [nn.EmbeddingBag(4, 2), nn.Tanh(), nn.Linear(2, 1)],
    "reentrant first": lambda: [Reentrant(2, 3), nn.Tanh(), nn.Linear(3, 1)],
    "reentrant last": lambda: [nn.Linear(2, 3), nn.Tanh(), Reentrant(3, 1)],
}


def penalised(model, output, target):
    return (output - target).square().mean() + sum(w.square().sum() for w in model.parameters())


@pytest.mark.filterwarnings("ignore:None of the inputs have requires_grad")
@pytest.mark.parametrize("kind", LAYERS)
def test_a_step_with_no_sound_second_derivative_still_gives_the_true_eigenvalues(kind):
    torch.manual_seed(0)
    model, y = nn.Sequential(*LAYERS[kind]()), 10 ** torch.randn(20, 1).clamp(-1, 1)
    x = torch.randint(4, (20, 3)) if kind == "a bag" else torch.randn(20, 2)
    losses = [lambda v, t: penalised(model, v, t), "mse"]
    surface = loss_landscape(model, batches(x, y, 8), losses, plane="hessian", size=2)
    wide = x.double() if x.is_floating_point() else x
    expected = by_differences(model, lambda m: penalised(m, m(wide), y))
    np.testing.assert_allclose(surface.eigenvalues, expected, rtol=1e-4)
    assert surface.pulls.shares["mse"].sum() == pytest.approx(1)
    assert "apply" not in vars(CheckpointFunction)


def test_differences_that_cannot_be_trusted_are_refused():
    class Reversing(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        backward = staticmethod(lambda ctx, slope: -slope)

    def refused(function, loss, cause):
        model[1].function = function
        with pytest.raises(InputError, match=f"no second derivative.*{cause}"):
            loss_landscape(model, (x, y), [loss], plane="hessian")

    torch.manual_seed(0)
    model, x, y = nn.Sequential(*LAYERS["a saved gate"]()), torch.randn(20, 2), torch.randn(20, 1)
    held = model[0].weight
    refused(Reversing.apply, "mse", "Reversing.*(one smooth loss|not settled)")
    refused(lambda h: Swish.apply(h + torch.randn_like(h)), "mse", "other noise")
    refused(
        Swish.apply, lambda v, t: (v - t).square().mean() + held.square().sum(), "holds weights"
    )


def test_a_penalty_that_the_model_keeps_is_in_the_hessian():
    class Keeping(nn.Linear):
        def forward(self, x):
            outputs = super().forward(x)
            self.penalty = outputs.tanh().square().mean()
            return outputs.exp()

    torch.manual_seed(0)
    model, x, y = Keeping(3, 1), torch.randn(20, 3), 10 ** torch.randn(20)
    expected = by_differences(model, lambda m: mall(m(x.double()), y.double()) + 9 * m.penalty)
    losses = [lambda v, t: mall(v, t) + 9 * model.penalty]
    surface = loss_landscape(model, (x, y), losses, plane="hessian", size=2)
    np.testing.assert_allclose(surface.eigenvalues, expected, rtol=1e-4)


@pytest.mark.parametrize("step", [lambda x: x.float(), lambda x: x + torch.randn_like(x)])
def test_a_model_with_no_float64_twin_bends_at_the_outputs_that_it_gives(step):
    """Its outputs are e^(w·h + b), so the Hessian has a closed form in the loss's derivatives."""
    torch.manual_seed(0)
    model = nn.Sequential(Applying(step), nn.Linear(3, 1), Applying(torch.exp))
    x, gaps = torch.randn(32, 3), 1e-5 * (1 + torch.rand(32))
    torch.manual_seed(0)
    ones = torch.column_stack([hidden := step(x), torch.ones(32)]).double()
    v = model[1:](hidden).detach().flatten()
    y = v * (1 + gaps)
    surface = loss_landscape(model, (x, y), ["mall"], plane="hessian", size=2)
    v = v.double().requires_grad_()
    (slopes,) = torch.autograd.grad(mall(v, y.double()), v, create_graph=True)
    factors = (torch.autograd.grad(slopes.sum(), v)[0] * v * v + slopes * v).detach()
    values = torch.linalg.eigvalsh(ones.T @ (factors[:, None] * ones))
    np.testing.assert_allclose(surface.eigenvalues, values[[-1, -2]], rtol=1e-4)
