import pytest
import torch

from numviz import InputError
from numviz.figures.evidence.embeddings import rare_figure, table_figure
from numviz.figures.evidence.embeddings_source import from_model
from numviz.hf import next_token_numbers, number_embeddings
from numviz.render.data import to_csv


@pytest.fixture
def saved(small_model, small_tokenizer, tmp_path):
    model = small_model(n_positions=64).eval()
    model.save_pretrained(tmp_path)
    small_tokenizer.save_pretrained(tmp_path)
    return model, str(tmp_path)


def test_the_distribution_is_the_models_own(saved, small_tokenizer):
    model, folder = saved
    p = model(torch.tensor([small_tokenizer.encode("x = ")])).logits[0, -1].double().softmax(0)
    digits = p[small_tokenizer.encode("0123456789")]
    found = next_token_numbers(folder, "x = ")
    assert found.texts == tuple("0123456789")
    assert found.values.tolist() == list(range(10))
    assert found.word_mass == pytest.approx(1 - digits.sum().item())
    torch.testing.assert_close(found.probabilities, digits / digits.sum())


def test_the_embeddings_are_the_models_own(saved, small_tokenizer):
    model, folder = saved
    rows = model.get_input_embeddings().weight[small_tokenizer.encode("01234")]
    assert torch.equal(number_embeddings(folder, below=5).vectors, rows)


@pytest.mark.parametrize(
    ("prompt", "message"),
    [(" ", "Type a prompt"), ("a" * 501, "at most 500"), ("a" * 99, "tokens")],
)
def test_prompts_have_limits(saved, prompt, message):
    with pytest.raises(InputError, match=message):
        next_token_numbers(saved[1], prompt)


def test_a_model_without_a_head_has_embeddings_but_no_prediction(
    small_model, small_tokenizer, tmp_path
):
    small_model(tie_word_embeddings=False).transformer.save_pretrained(tmp_path)
    small_tokenizer.save_pretrained(tmp_path)
    assert len(number_embeddings(str(tmp_path)).texts) == 10
    with pytest.raises(InputError, match="no language head"):
        next_token_numbers(str(tmp_path), "x = ")


@pytest.mark.models
@pytest.mark.parametrize("family", ["gpt2", "bert", "t5"])
def test_real_models_expect_a_year(model_name, family):
    name = model_name(family)
    found = next_token_numbers(name, "The Second World War ended in")
    assert 1900 < found.values[found.logits.argmax()] < 2000
    embeddings = number_embeddings(name)
    assert embeddings.values[:100].tolist() == list(range(100))
    assert len({text.rstrip("0123456789") for text in embeddings.texts}) == 1


@pytest.mark.parametrize("figure", [table_figure, rare_figure])
def test_a_copied_script_gives_the_charts_numbers(saved, capsys, figure):
    shown = figure(from_model(saved[1]))
    settings = shown.read({"steps": "6", "alpha": "0.3"})
    expected = to_csv(shown.build(settings))
    from_model.cache_clear()
    exec(shown.python(settings), {})
    assert capsys.readouterr().out == expected
