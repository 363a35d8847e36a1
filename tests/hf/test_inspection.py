import pytest
import torch

from numviz import InputError
from numviz.analysis.embeddings.real_figures import rare_figure, table_figure
from numviz.analysis.embeddings.sources import from_model
from numviz.hf import number_embeddings, number_steps
from numviz.render.data import to_csv


@pytest.fixture
def saved(small_model, small_tokenizer, tmp_path):
    model = small_model(n_positions=64).eval()
    model.save_pretrained(tmp_path)
    small_tokenizer.save_pretrained(tmp_path)
    return model, str(tmp_path)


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
        number_steps(saved[1], prompt, "7")


def test_a_model_without_a_head_has_embeddings_but_no_prediction(
    small_model, small_tokenizer, tmp_path
):
    small_model(tie_word_embeddings=False).transformer.save_pretrained(tmp_path)
    small_tokenizer.save_pretrained(tmp_path)
    assert len(number_embeddings(str(tmp_path)).texts) == 10
    with pytest.raises(InputError, match="no language head"):
        number_steps(str(tmp_path), "x = ", "7")


@pytest.mark.models
@pytest.mark.parametrize("family", ["gpt2", "bert", "t5"])
def test_real_models_expect_a_year(model_name, family):
    name = model_name(family)
    found = number_steps(name, "The Second World War ended in", "1945")[0]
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
