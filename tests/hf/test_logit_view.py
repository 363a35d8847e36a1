import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import torch

import numviz
from numviz import InputError
from numviz.figures import get_figure
from numviz.hf import number_loss, number_steps
from numviz.render.image import to_image
from numviz.tokenizers import hub

FIGURE = get_figure("logits")


@pytest.fixture
def folder(small_model, small_tokenizer, tmp_path, monkeypatch):
    small_model().to(torch.bfloat16).save_pretrained(tmp_path)
    small_tokenizer.save_pretrained(tmp_path)
    monkeypatch.setenv(hub.MODELS_VARIABLE, str(tmp_path))
    return str(tmp_path)


def test_the_table_has_both_costs_of_each_digit():
    first, last = (FIGURE.chart(source="places", target=1000, step=step).table for step in (1, 8))
    assert first.columns[2:4] == ["MALL, face value", "MALL, place-aware"]
    assert first.rows[9] == ["9", "9000", "1.123", "1.697", "8", "8000"]
    assert last.rows[1][:3] == ["1", "1001", "3.000"]
    assert float(last.rows[1][3]) == pytest.approx(0.00043364, rel=1e-3)


def test_the_walk_shows_what_training_would_charge(folder, small_tokenizer):
    chart = FIGURE.chart(source="model", model=folder, prompt="a", target="1,250.5", losses="mall")
    ids = torch.tensor([small_tokenizer.encode("a 1,250.5 a")])
    model = hub.load_model(folder, "AutoModelForCausalLM", dtype=torch.float32)
    criterion = number_loss(small_tokenizer, reduction="none")
    charged = criterion.terms(model(ids).logits[:, :-1], ids[:, 1:])[1].detach()
    np.testing.assert_allclose(chart.panels[0].series[1].y, charged[charged > 0], rtol=1e-5)
    assert chart.readouts[0] == ("Token 1 of 5", "[1] , 2 5 0 . 5")


def test_a_control_character_in_the_prompt_leaves_an_export_valid(folder):
    settings = FIGURE.read({"source": "model", "model": folder, "prompt": "a\x1bb"})
    image = to_image(FIGURE.for_print(settings), FIGURE.title, format="svg")
    assert ElementTree.fromstring(image).tag.endswith("svg")


@pytest.mark.parametrize("target", ["seven", "1e30", "1" * 19, "1e-999"])
def test_a_target_that_cannot_be_walked_is_refused_at_its_field(target):
    with pytest.raises(InputError) as refusal:
        FIGURE.chart(source="places", target=target)
    assert refusal.value.setting == "target"


@pytest.mark.parametrize(("target", "spelled"), [("-2.50", "- [2] . 5 0"), ("1e3", "[1] 0 0 0")])
def test_signs_last_zeros_and_exponents(target, spelled):
    assert FIGURE.chart(source="places", target=target).readouts[0][1] == spelled


def test_a_typed_loss_takes_its_constant():
    typed = FIGURE.chart(losses="formula:abs(v-t)^p", p=2).panels[-1].series[0].y
    np.testing.assert_allclose(typed, FIGURE.chart(losses=numviz.mse).panels[-1].series[0].y)


@pytest.mark.models
def test_with_the_bar_for_other_tokens_each_gradient_sums_to_zero(model_name, monkeypatch):
    name = model_name("gpt2")
    monkeypatch.setenv(hub.MODELS_VARIABLE, name)
    chart = FIGURE.chart(source="model", model=name)
    names = [name for _, name in chart.panels[1].x.ticks]
    assert "␣7" in names and names[-2:] == ["others", "words"]
    assert "␣ marks a token that starts with a space." in chart.notes
    assert sum(chart.panels[-2].series[0].y) == pytest.approx(1)
    gradients = [panel for panel in chart.panels if panel.y.label == "Logit gradient"]
    assert len(gradients) == 5
    for panel in gradients:
        bars = panel.series[0].y
        assert abs(bars.sum()) < 1e-9 * abs(bars).max()


@pytest.mark.models
@pytest.mark.parametrize("family", ["smollm2", "bert", "t5"])
def test_real_models_know_a_year_token_by_token(model_name, family):
    steps = number_steps(model_name(family), "The Second World War ended in", "1945")
    assert len(steps) == (4 if family == "smollm2" else 1)
    for step in steps:
        assert 1900 < step.numbers[step.logits.argmax()] < 2000
        assert step.word_mass < 0.99
        assert len(step.logits.unique()) > 0.99 * len(step.logits), "half precision would tie"


@pytest.mark.parametrize("temperature", [1, 0.3])
def test_cross_entropy_is_the_models_own(folder, small_tokenizer, temperature):
    chart = FIGURE.chart(source="model", model=folder, prompt="a", temperature=temperature)
    ids = torch.tensor([small_tokenizer.encode("a 7")])
    model = hub.load_model(folder, "AutoModelForCausalLM", dtype=torch.float32)
    logits = (model(ids).logits[0, -2].detach() / temperature).requires_grad_()
    entropy = torch.nn.functional.cross_entropy(logits, ids[0, -1])
    entropy.backward()
    assert float(dict(chart.readouts)["Cross-entropy"]) == pytest.approx(entropy.item(), rel=1e-3)
    bars = chart.panels[-1].series[0].y
    assert bars.min() == pytest.approx(logits.grad.min().item(), rel=1e-4)
    assert bars.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("source", ["digits", "places"])
@pytest.mark.parametrize("odd", ["formula:abs(log(v/t))", "formula:abs(v-t)/v", "log-ratio"])
def test_a_loss_with_no_value_at_zero_leaves_the_others(source, odd):
    alone, beside = (
        FIGURE.chart(source=source, losses=losses, same_scale=True)
        for losses in ("mall", f"mall,{odd}")
    )
    assert set(alone.readouts) < set(beside.readouts)
    assert alone.to_frame().mall.equals(beside.to_frame().mall)
    assert beside.to_frame()[odd].isna().all() and "for the token 0" in beside.notes[0]
    assert to_image(beside, dpi=30)
