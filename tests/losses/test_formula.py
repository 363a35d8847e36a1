import contextlib
import math
import pickle
from xml.etree import ElementTree

import mpmath
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from latex2mathml.converter import convert
from sklearn import metrics

import numviz
from numviz import InputError
from numviz.losses import find_loss, get_loss, split_losses
from numviz.losses.declaration import slope_by_autograd
from numviz.losses.formula import Formula
from numviz.losses.formula.operations import FUNCTIONS
from numviz.losses.formula.writers import as_text, latex_terms
from numviz.losses.own import STARTERS

V, T = torch.tensor(10 ** np.random.default_rng(0).uniform(-2, 3, (2, 200)))
MALL = "log10(1 + abs(v-t)^1.2/(min(v,t) + 0.001*max(v,t))) + 0.01*abs(log10(v)-log10(t))^3"


def starter(label):
    formula, constants = STARTERS[label]
    return get_loss(f"formula:{formula}", **constants)(V, T)


def test_the_starters_equal_scikit_learn_and_mpmath():
    assert starter("Pinball").mean() == pytest.approx(metrics.mean_pinball_loss(T, V, alpha=0.9))
    assert starter("Poisson deviance").mean() == pytest.approx(metrics.mean_poisson_deviance(T, V))
    tweedie = metrics.mean_tweedie_deviance(T, V, power=1.5)
    assert starter("Tweedie deviance").mean() == pytest.approx(tweedie)
    log_cosh = [float(mpmath.log(mpmath.cosh(gap))) for gap in (V - T).tolist()]
    assert starter("Log-cosh").tolist() == pytest.approx(log_cosh)
    assert starter("sMAPE").tolist() == pytest.approx((abs(V - T) / ((V + T) / 2)).tolist())


def test_mall_typed_equals_the_built_in_one():
    v, t = torch.tensor(10 ** np.random.default_rng(1).uniform(-15, 18, (2, 5000)))
    typed, built_in = find_loss(f"formula:{MALL}").bind(), find_loss("mall").bind()
    torch.testing.assert_close(typed(v, t), built_in(v, t), rtol=1e-9, atol=0)
    torch.testing.assert_close(typed.slopes(v, t), built_in.slopes(v, t), rtol=1e-9, atol=0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("v+t^2", 7), ("-v^2", -9), ("t^v^t", 512), ("v**2", 9), ("v-t-1", 0), ("v/t/t", 0.75)],
        *[("2^-v", 0.125), ("log(v)", math.log(3)), ("ln(v)", math.log(3)), ("λ*v", 3)],
        *[("v − t × 2", -1), ("1e-3*v", 0.003), ("floor*e*v", 3), ("where(v<=t, 1, v)", 3)],
        *[("9^9^9^v", math.inf), ("v/(p-1)", math.inf), ("\n v \n", 3)],
    ],
)
def test_what_a_formula_means(text, expected):
    assert float(get_loss(f"formula:{text} + 0*t")(3, 2)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("abs(v-t", "abs▸(v-t: '(' was never closed"),
        ("v^2 + 2t", "v^2 + ▸2t: Write * for a product"),
        ("λ^2 + lgo(v)", "character 7 of the formula, λ^2 + ▸lgo(v): There is no function 'lgo'"),
        ("|v-t|", "Write abs(x)"),
        ("v +", "v +▸: Something is missing"),
        ("0,5*v", "0▸,5*v: A comma only separates"),
        ("abs(v-t)^0,5", "abs(v-t)^0▸,5: A comma only separates"),
        ("abs(v-t*0,5)", "t*0▸,5): A comma only separates"),
        ("mean(abs(v-t)^0,5)", "^0▸,5): A comma only separates"),
        ("e^(v-t)", "Write exp(x)"),
        ("lambda*v", "reserved"),
        ("max(v)", "takes 2 arguments"),
        ("where(v, t, 1)", "where needs a comparison"),
        ("abs*v", "abs is a function"),
        ("1e999*v", "too large"),
        ("t", "needs the prediction"),
        ("abs(v-goal)", "needs the target"),
        ("", "empty"),
        ("v+" * 200 + "v", "the limit is 400"),
        ("-" * 60 + "v", "nested more than 40"),
        ("v+t+a+b+c+d+f+g+h+i+j", "the limit is 8"),
        ("__import__('os').getcwd()", "no function 'getcwd'"),
        ("v.__class__", "only numbers, names"),
        ("v.real(t)", "no function 'real'"),
        ("abs(*v)", "only numbers, names"),
        ("abs(x=v)", "no meaning here"),
    ],
)
def test_a_mistake_is_pointed_at(text, message):
    with pytest.raises(InputError) as caught:
        find_loss(f"formula:{text}")
    assert message in str(caught.value)


PIECES = [
    *"vtk()+-*/^,.<>=!_ 0129eλ²½٣[]'\\\0\n#:",
    "**",
    "abs(",
    "where(",
    "max(",
    "if",
    "1e",
    "0x",
    *(";", "&", "|", "~", "%", "np.", ".mean(", "clip(", "def f(", "return ", "lambda ", "v-t"),
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_loss_or_a_message(text):
    with contextlib.suppress(InputError):
        loss = find_loss(f"formula:{text}")
        assert loss.bind().values(V, T).shape == loss.bind().slopes(V, T).shape == V.shape
        assert ElementTree.fromstring(convert(loss.latex)) is not None


def grown(parts):
    calls = [
        st.lists(parts, min_size=len(op.slopes), max_size=len(op.slopes)).map(
            lambda arguments, name=name: f"{name}({', '.join(arguments)})"
        )
        for name, op in FUNCTIONS.items()
        if name != "where"
    ]
    signs = st.tuples(parts, st.sampled_from("+-*/^%"), parts).map("".join)
    choices = st.tuples(parts, parts, parts, parts).map(lambda p: "where({}<{},{},{})".format(*p))
    choices |= st.tuples(parts, parts, parts).map(lambda p: "(({}<{}) & ~(2>{}))".format(*p))
    return signs | signs.map("({})".format) | parts.map("-{}".format) | choices | st.one_of(calls)


FORMULAS = st.recursive(st.sampled_from(["v", "v", "t", "k", "2", "0.5"]), grown, max_leaves=7)


@pytest.mark.slow
@settings(max_examples=400)
@given(FORMULAS.filter(lambda text: "v" in text).map("{} + t".format))
def test_the_copied_function_and_the_slope_agree_with_the_formula(text):
    formula, scope = Formula(text), {"torch": torch}
    constants = dict.fromkeys(formula.defaults, 1.3)
    exec(formula.python("copied", constants), scope)
    v, t = torch.tensor([[0.3, 1.7, 2.9], [1.1, 0.6, 2.3]], dtype=torch.float64)
    values = formula(v, t, **constants)
    torch.testing.assert_close(scope["copied"](v, t).double().expand(3), values, equal_nan=True)
    expected = slope_by_autograd(lambda v, t: formula(v, t, **constants), v, t)
    slopes = formula.slope(v, t, **constants)
    known = expected.isfinite() & values.isfinite() & slopes.isfinite()
    torch.testing.assert_close(slopes[known], expected[known], rtol=1e-6, atol=1e-9)
    assert ElementTree.fromstring(convert(formula.latex)) is not None
    assert Formula(as_text(formula.tree)).tree == formula.tree


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_its_slope(name):
    arguments = ["v*t", "v+t", "v^t"][: len(FUNCTIONS[name].slopes)]
    formula = Formula(f"{name}({', '.join(arguments)})".replace("where(v*t", "where(v<t"))
    v, t = V / 500, T / 500
    torch.testing.assert_close(formula.slope(v, t), slope_by_autograd(formula, v, t))


def test_the_deepest_formula_has_a_slope_of_modest_size():
    formula = Formula("sigmoid(" * 39 + "v-t" + ")" * 39)
    assert formula.slope(V, T).isfinite().all() and len(formula._slope.steps) < 400


def test_brackets_survive_typesetting():
    assert Formula("(v-(t+1))^2/-k").latex == r"\frac{{\left(v-\left(t+1\right)\right)}^{2}}{-k}"


def test_a_list_of_losses_keeps_a_formulas_commas():
    assert split_losses("mall, formula:max(v,t),ntl") == ["mall", "formula:max(v,t)", "ntl"]
    assert split_losses("formula:v-t,formula:abs(v-t)^0,5") == [
        "formula:v-t",
        "formula:abs(v-t)^0,5",
    ]
    assert split_losses("formula:lambda v, t, k=2: k*v-t,mall,") == [
        "formula:lambda v, t, k=2: k*v-t",
        "mall",
    ]


def test_a_formula_pickles_and_trains():
    loss = pickle.loads(pickle.dumps(get_loss("formula:k*abs(v-t)^p", p=2)))
    v = torch.tensor([5.0], requires_grad=True)
    loss(v, torch.tensor([2.0])).backward()
    assert v.grad.tolist() == [6.0]
    with pytest.raises(numviz.InputError, match="no constant 'q', only k, p"):
        get_loss("formula:k*abs(v-t)^p", q=2)


@pytest.mark.parametrize(
    "text",
    [
        "where(v*t > 0, abs(log(v/t)), abs(v-t))",
        "where(v > 0, where(t > 0, abs(log(v/t)), abs(v-t)), abs(v-t))",
    ],
)
def test_a_branch_that_is_not_taken_stays_out_of_the_gradient(text):
    scope = {"torch": torch}
    exec(Formula(text).python("copied", {}), scope)
    t = torch.tensor([1.0, 0, 0, 2, -3])
    for loss in (get_loss(f"formula:{text}"), scope["copied"]):
        v = torch.tensor([0.0, 2, 0, 4, 1], requires_grad=True)
        loss(v, t).sum().backward()
        assert v.grad.tolist() == [-1, 1, 0, 0.25, 1]


def test_a_sum_is_typeset_term_by_term():
    assert latex_terms(Formula("v - (t+1) + k").tree) == ["v", r"{}-\left(t+1\right)", "{}+k"]
