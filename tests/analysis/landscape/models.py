"""Small models with their data, and the plain loop that a surface is held against."""

import copy

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel


class Exp(nn.Module):
    def forward(self, x):
        return x.exp()


def table_model(rows=60):
    """Batch norm, dropout, an output (N, 1), and targets (N,) over five decades."""
    torch.manual_seed(0)
    x = torch.randn(rows, 4)
    layers = nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Tanh(), nn.Dropout(0.3), nn.Linear(6, 1), Exp()
    model = nn.Sequential(*layers)
    model(x)
    return model, x, 10 ** x[:, 0]


def cnn(rows=24):
    torch.manual_seed(1)
    x = torch.randn(rows, 1, 6, 6)
    body = nn.Conv2d(1, 3, 3), nn.BatchNorm2d(3), nn.ReLU(inplace=True), nn.MaxPool2d(2)
    model = nn.Sequential(*body, nn.Flatten(), nn.Linear(12, 3))
    model(x)
    return model, x, torch.randint(3, (rows,))


class TiedTransformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(7, 4), nn.Linear(4, 7, bias=False)
        self.layer = nn.TransformerEncoderLayer(4, 2, 6, batch_first=True)
        self.head.weight = self.embedding.weight

    def forward(self, ids):
        return self.head(self.layer(self.embedding(ids)))


def transformer(rows=12):
    torch.manual_seed(2)
    ids = torch.randint(7, (rows, 6))
    return TiedTransformer(), ids[:, :-1], ids[:, 1:]


def entropy(logits, labels):
    return nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten())


def batches(x, y, size):
    return list(zip(x.split(size), y.split(size), strict=True))


def plain_loop(surface, model, loss_of):
    """`loss_of(model)` at every point, by way of `weights_at`."""
    model, values = copy.deepcopy(model).eval(), np.zeros((len(surface.y), len(surface.x)))
    for row, column in np.ndindex(values.shape):
        model.load_state_dict(surface.weights_at(surface.x[column], surface.y[row]))
        with torch.no_grad():
            values[row, column] = loss_of(model)
    return values


def assert_agrees(surface, name, model, loss_of, rtol=3e-5):
    expected = plain_loop(surface, model, loss_of)
    assert np.nanmax(expected) > np.nanmin(expected)
    np.testing.assert_allclose(surface.values[name], expected, rtol=rtol)


def flat(state, model):
    return torch.cat([state[name].flatten() for name, _ in model.named_parameters()]).double()


def directions(surface, model):
    centre, *ends = (flat(surface.weights_at(*at), model) for at in ((0, 0), (1, 0), (0, 1)))
    return torch.stack(ends) - centre


def dense_hessian(model, x, y, loss):
    """In float64, one row at a time."""
    twin = copy.deepcopy(model).double().eval()
    weights = list(twin.parameters())
    with sdpa_kernel(SDPBackend.MATH):
        value = loss(twin(x.double() if x.is_floating_point() else x), y)
    slopes = torch.autograd.grad(value, weights, create_graph=True)
    gradient = torch.cat([slope.flatten() for slope in slopes])
    rows = (torch.autograd.grad(slope, weights, retain_graph=True) for slope in gradient)
    return torch.stack([torch.cat([part.flatten() for part in row]) for row in rows])
