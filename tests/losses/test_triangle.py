import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar

from numviz import InputError
from numviz.losses.triangle import project, repair, triangle_loss, violations

POINTS = torch.tensor(np.random.default_rng(0).normal(size=(3, 12, 5)))


def test_violations_equal_a_numerical_search_along_the_segment():
    for a, x, b, found in zip(
        *(POINTS[0, i:] for i in range(3)), violations(POINTS)[0], strict=False
    ):

        def distance(s, a=a, x=x, b=b):
            return float((x - a - s * (b - a)).square().sum())

        best = minimize_scalar(distance, bounds=(0, 1), options={"xatol": 1e-10}).fun
        assert float(found) == pytest.approx(min(best, distance(0), distance(1)))


def test_equal_neighbours_project_to_a_with_finite_gradients():
    points = torch.tensor([[1.0, 1], [4, 5], [1, 1]], requires_grad=True)
    assert project(*points).tolist() == [1, 1]
    triangle_loss(points).backward()
    assert points.grad.isfinite().all()


def test_gradcheck():
    assert torch.autograd.gradcheck(triangle_loss, POINTS.clone().requires_grad_())


def test_repair_moves_all_interior_points_at_once():
    points = torch.tensor([[0.0, 0], [1, 1], [2, 0], [3, 1]], dtype=torch.float64)
    assert repair(points).numpy() == pytest.approx(np.array([[0, 0], [1, 0.9], [2, 0.1], [3, 1]]))
    assert points[1, 1] == 1


def test_batches_equal_single_curves():
    alphas = torch.tensor([0.1, 0.5, 1.0], dtype=torch.float64)
    singly = [repair(one, float(alpha), 4) for one, alpha in zip(POINTS, alphas, strict=True)]
    torch.testing.assert_close(repair(POINTS, alphas[:, None, None], 4), torch.stack(singly))


def test_collapse_scores_zero_and_bad_alpha_is_refused():
    assert triangle_loss(torch.ones(9, 4)) == 0
    with pytest.raises(InputError, match="between 0 and 1"):
        repair(POINTS, 1.5)
