import functools
import math

import mpmath
import pytest
import torch
from torch.nn.functional import cross_entropy, smooth_l1_loss

import numviz
from numviz import InputError
from numviz.nn import CrossEntropyWithNumberLoss, NumberLoss, fused, suggest_weight

BOTH = pytest.mark.parametrize("module", [NumberLoss, CrossEntropyWithNumberLoss])
WORD = math.nan


def exact_mall(v, t):
    if v == t:
        return mpmath.mpf(0)
    low, high = min(v, t), max(v, t)
    t1 = mpmath.log10(1 + (high - low) ** mpmath.mpf("1.2") / (low + high / 1000))
    return t1 + (mpmath.log10(high / low) ** 3 / 100 if low else 0)


EXACT = {
    "mall": exact_mall,
    "ntl": lambda v, t: abs(v - t),
    "mse": lambda v, t: (v - t) ** 2,
    "msle": lambda v, t: mpmath.log10((1 + v) / (1 + t)) ** 2,
}


def gradient(loss, logits):
    return torch.autograd.grad(loss, logits, retain_graph=True)[0]


@pytest.mark.parametrize("name", EXACT)
@mpmath.workdps(60)
def test_value_and_gradient_equal_an_mpmath_sum(values, batch, name):
    logits, labels = batch
    numbers = {i: mpmath.mpf(v) for i, v in enumerate(values.tolist()) if not math.isnan(v)}
    rows = [(at, label) for at, label in enumerate(labels.flatten().tolist()) if label in numbers]
    total, slopes = 0, torch.zeros(labels.numel(), len(values), dtype=torch.float64)
    for at, label in rows:
        odds = {i: mpmath.exp(logits.flatten(0, 1)[at, i].item()) for i in numbers}
        p = {i: odd / mpmath.fsum(odds.values()) for i, odd in odds.items()}
        cost = {i: EXACT[name](v, numbers[label]) for i, v in numbers.items()}
        mean = mpmath.fsum(p[i] * cost[i] for i in numbers)
        total += mean / len(rows)
        for i in numbers:
            slopes[at, i] = float(p[i] * (cost[i] - mean) / len(rows))

    loss = NumberLoss(values, name)(logits, labels)
    assert loss.item() == pytest.approx(float(total), rel=1e-12)
    torch.testing.assert_close(gradient(loss, logits).flatten(0, 1), slopes, rtol=1e-10, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("word_penalty", [0, 0.7])
@pytest.mark.parametrize(
    "module",
    [
        NumberLoss,
        CrossEntropyWithNumberLoss,
        functools.partial(CrossEntropyWithNumberLoss, alpha=0.4),
    ],
)
def test_gradcheck(values, batch, module, word_penalty, reduction):
    logits, labels = batch
    criterion = module(values, word_penalty=word_penalty, reduction=reduction)
    weights = torch.rand(labels.shape, dtype=torch.float64)
    assert torch.autograd.gradcheck(lambda x: criterion(x, labels, weights), logits)


def test_lambda_form_is_cross_entropy_plus_the_weighted_number_loss(values, batch):
    logits, labels = batch
    apart = cross_entropy(logits.flatten(0, 1), labels.flatten())
    apart = apart + 0.3 * NumberLoss(values)(logits, labels)
    together = CrossEntropyWithNumberLoss(values)(logits, labels)
    torch.testing.assert_close(together, apart)
    torch.testing.assert_close(gradient(together, logits), gradient(apart, logits))


@pytest.mark.parametrize("alpha", [0, 0.25, 1])
def test_alpha_form_leaves_word_positions_alone(values, batch, alpha):
    logits, labels = batch
    each = cross_entropy(logits.transpose(1, 2), labels, reduction="none")
    numeric = (labels >= 0) & ~values[labels.clamp_min(0)].isnan()
    entropy = (each[~numeric].sum() + (1 - alpha) * each[numeric].sum()) / (labels >= 0).sum()
    expected = entropy + alpha * 2 * NumberLoss(values)(logits, labels)
    criterion = CrossEntropyWithNumberLoss(values, weight=2, alpha=alpha)
    torch.testing.assert_close(criterion(logits, labels), expected)


def test_reductions_and_weights():
    logits, labels = torch.zeros(4, 3), torch.tensor([1, 2, 0, -100])
    weights = torch.tensor([3.0, 1, 5, 5])

    def loss(reduction):
        one_sided = lambda v, t: (v - t).clamp_min(0)  # noqa: E731
        return NumberLoss([WORD, 1, 5], one_sided, reduction=reduction)(logits, labels, weights)

    assert loss("none").tolist() == [6, 0, 0, 0]
    assert loss("sum") == 6
    assert loss("mean") == 6 / 4


def test_ignore_index_may_be_a_numeric_token():
    criterion = CrossEntropyWithNumberLoss([0, 4], "ntl", ignore_index=0, reduction="none")
    losses = criterion(torch.zeros(2, 2), torch.tensor([0, 1]))
    assert losses.tolist() == pytest.approx([0, math.log(2) + 0.3 * 2])


def test_only_the_word_penalty_pushes_words_down():
    logits = torch.tensor([[3.0, 1, 1]]).log().requires_grad_()
    plain, strict = (NumberLoss([WORD, 1, 3], "ntl", word_penalty=w) for w in (0, 2))
    labels = torch.tensor([1])
    assert strict(logits, labels).item() == pytest.approx(1 - 2 * math.log(2 / 5))
    assert gradient(plain(logits, labels), logits)[0, 0] == 0
    assert gradient(strict(logits, labels), logits)[0, 0].item() == pytest.approx(2 * 3 / 5)


@pytest.mark.parametrize("labels", [[0, 3, 8], [-100, -100, -100], []])
@pytest.mark.parametrize("word_penalty", [0, 1])
def test_no_numeric_label_gives_zero_and_finite_gradients(values, labels, word_penalty):
    labels = torch.tensor(labels, dtype=torch.long)
    logits = torch.randn(len(labels), len(values), requires_grad=True)
    loss = NumberLoss(values, word_penalty=word_penalty)(logits, labels)
    assert loss == 0
    assert not gradient(loss, logits).any()
    total = CrossEntropyWithNumberLoss(values, word_penalty=word_penalty)(logits, labels)
    torch.testing.assert_close(total, cross_entropy(logits, labels).nan_to_num())
    assert gradient(total, logits).isfinite().all()


def test_vocabulary_of_numbers_only_whose_first_id_is_a_number():
    loss = NumberLoss([5, 0, 2], "ntl")(torch.zeros(3, 3), torch.tensor([0, -100, 1]))
    assert loss.item() == pytest.approx((8 / 3 + 7 / 3) / 2)


@BOTH
def test_ids_of_a_padded_vocabulary_are_words(module):
    logits, labels = torch.randn(4, 6), torch.tensor([5, 1, 2, 3])
    padded = module([WORD, 1, 2, WORD, WORD, WORD])(logits, labels)
    assert module([WORD, 1, 2])(logits, labels) == padded


@pytest.mark.parametrize(
    "row",
    [
        [1e5, 0, 0, 0],
        [0, 1e5, 0, 0],
        [1e30, -1e30, 0, 1e30],
        [0, -90, 0, 0],
        [-1e4, -1e4 - 1, -1e4, -1e4],
        [-math.inf, 0, -math.inf, 1],
        [0, -math.inf, 1, 2],
        [0, -math.inf, -math.inf, -math.inf],
    ],
)
def test_extreme_logits_behave_as_in_torch(row):
    logits, labels = torch.tensor([row], dtype=torch.float32, requires_grad=True), torch.tensor([1])
    entropy, number = CrossEntropyWithNumberLoss([WORD, 1, 2, 1e17]).terms(logits, labels)
    reference = cross_entropy(logits, labels)
    torch.testing.assert_close(entropy, reference)
    torch.testing.assert_close(gradient(entropy, logits), gradient(reference, logits))
    assert number.isfinite()
    assert gradient(number, logits).isfinite().all()


@BOTH
def test_an_ignored_row_may_be_all_minus_infinity(module):
    logits = torch.tensor([[0, 1.0], [-math.inf, -math.inf]], requires_grad=True)
    loss = module([1, 2], word_penalty=1)(logits, torch.tensor([0, -100]))
    assert loss.isfinite()
    assert gradient(loss, logits)[1].tolist() == [0, 0]


def test_a_large_cost_does_not_poison_a_token_without_probability():
    logits = torch.tensor([[0, 0, -math.inf]])
    assert NumberLoss([1, 3, 1e19], "mse")(logits, torch.tensor([0])) == 2


@BOTH
def test_logits_are_not_changed_and_backward_can_run_twice(values, batch, module):
    logits, labels = batch
    before = logits.detach().clone()
    loss = module(values, word_penalty=0.5)(logits, labels)
    assert torch.equal(gradient(loss, logits), gradient(loss, logits))
    assert torch.equal(logits, before)


@BOTH
def test_any_leading_shape_and_memory_layout(values, batch, module):
    logits, labels = batch
    criterion = module(values, reduction="none")
    whole = criterion(logits, labels)
    torch.testing.assert_close(criterion(logits[:, 1:], labels[:, 1:].int()), whole[:, 1:])
    torch.testing.assert_close(criterion(logits[0, 2], labels[0, 2]), whole[0, 2])
    by_column = logits[0].T.contiguous().T
    torch.testing.assert_close(
        gradient(criterion(by_column, labels[0]).sum(), logits), gradient(whole[0].sum(), logits)
    )


@pytest.mark.parametrize("scattered", [False, True])
def test_blocks_agree_with_the_plain_definition(nst3, monkeypatch, scattered):
    values = nst3.values[torch.randperm(len(nst3))] if scattered else nst3.values
    logits = torch.randn(100, len(values), dtype=torch.float64, requires_grad=True)
    labels = torch.randint(len(values), (50,)).repeat(2)
    criterion = CrossEntropyWithNumberLoss(values, word_penalty=0.5)
    fast = criterion(logits, labels)
    monkeypatch.setattr(fused._Fused, "apply", fused._plain)
    plain = criterion(logits, labels)
    torch.testing.assert_close(fast, plain, rtol=1e-11, atol=0)
    torch.testing.assert_close(gradient(fast, logits), gradient(plain, logits), rtol=0, atol=1e-13)


@pytest.mark.parametrize("extra", [[], [1e-20, 1e20, 2**53 - 1, 2**53], [1e-40, 1e200]])
def test_float32_costs_are_as_good_as_rounded_float64_ones(nst3, extra):
    values = torch.cat([nst3.values[2:], torch.tensor(extra, dtype=torch.float64)])
    places = torch.cat([torch.arange(0, len(values), 125), torch.arange(len(values))[-4:]])
    costs, _ = NumberLoss(values).tokens.costs(places[:, None], torch.float32)
    exact = numviz.mall(values[None], values[places, None])
    torch.testing.assert_close(costs.double(), exact, rtol=2e-5, atol=0)


def test_constants_reach_mall():
    criterion = NumberLoss([1, 20], functools.partial(numviz.mall, gain=0, exponent=1))
    loss = criterion(torch.zeros(2), torch.tensor(0))
    assert loss.item() == pytest.approx(math.log10(1 + 19 / 1.02) / 2)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: NumberLoss([1, -2]), "-2"),
        (lambda: NumberLoss([1, math.inf], "ntl"), r"values\[1\] is inf"),
        (lambda: NumberLoss([0, 1, 2, 3], "log-ratio"), "no finite value for the prediction 0 "),
        (lambda: NumberLoss([1, 3, 1e30], "mse"), "MSE is beyond float32"),
        (lambda: NumberLoss([0, 1], lambda v, t: v / t), "no finite value"),
        (lambda: NumberLoss([1], "huber", constants={"q": 1}), "no constant 'q'"),
        (lambda: NumberLoss([1], form="median"), "Unknown form"),
        (lambda: NumberLoss([1], form="soft", temperature=0), "above 0"),
        (lambda: NumberLoss([1], temperature=2), "belongs to"),
        (lambda: NumberLoss([WORD]), "no number"),
        (lambda: NumberLoss([[1, 2]]), "one dimension"),
        (lambda: NumberLoss(["a"]), "token_values"),
        (lambda: NumberLoss([1], "mal"), "Unknown loss"),
        (lambda: NumberLoss([1, 2], smooth_l1_loss), 'reduction="none"'),
        (lambda: NumberLoss([1], reduction="avg"), "Unknown reduction"),
        (lambda: CrossEntropyWithNumberLoss([1], alpha=2), "alpha must be from 0 to 1"),
        (lambda: CrossEntropyWithNumberLoss([1], weight=WORD), "weight must be finite"),
        (lambda: NumberLoss([1, 2, 3])(torch.zeros(1, 2), torch.tensor([0])), "resize"),
        (lambda: NumberLoss([1, 2])(torch.zeros(3, 2), torch.tensor([0, 1])), "labels' shape"),
        (lambda: NumberLoss([1, 2])(torch.zeros(1, 2), torch.tensor([2])), "label 2 "),
        (lambda: NumberLoss([1, 2])(torch.zeros(1, 2), torch.tensor([-1])), "label -1 "),
        (lambda: NumberLoss([1, 2])(torch.zeros(1, 2), torch.zeros(1)), "token ids"),
        (lambda: NumberLoss([1])(torch.zeros(1), torch.tensor(0), torch.tensor(-1.0)), "negative"),
        (lambda: suggest_weight([WORD, 1, 2], torch.zeros(3), torch.tensor(0)), "numeric labels"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize("on_parameters", [False, True])
def test_suggested_weight_gives_the_asked_ratio_of_gradient_norms(values, batch, on_parameters):
    model, labels = torch.nn.Linear(4, len(values), bias=False), batch[1]
    logits = model(torch.randn(*labels.shape, 4))
    parameters = model.parameters() if on_parameters else None
    weight = suggest_weight(values, logits, labels, parameters=parameters, ratio=0.5)
    where = model.weight if on_parameters else logits
    entropy = gradient(cross_entropy(logits.transpose(1, 2), labels), where).norm()
    number = gradient(weight * NumberLoss(values)(logits, labels), where).norm()
    assert (number / entropy).item() == pytest.approx(0.5, rel=1e-5)
    assert model.weight.grad is None


def test_suggested_weight_takes_one_norm_over_all_parameters():
    # At even odds and label 0, cross-entropy's gradient is (−2, 1, 1)/3. That of the expected
    # distance is (value − mean value)/3.
    parts = [torch.zeros(1, size, requires_grad=True) for size in (1, 2)]
    logits, labels = torch.cat(parts, 1), torch.tensor([0])
    weight = suggest_weight([0, 3, 12], logits, labels, loss="ntl", parameters=parts)
    assert weight == pytest.approx(math.hypot(-2, 1, 1) / math.hypot(-5, -2, 7))
