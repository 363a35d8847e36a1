import dataclasses

import pytest
import torch

from numviz import lab
from numviz.lab.encoders import PretrainedEncoder, pretrained
from numviz.lab.jobs.filling import fill
from numviz.lab.jobs.job import Job
from numviz.lab.jobs.order import Order
from numviz.server.visitors import Upload
from tests.hub import require_hub

transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] as says , the ant dog house moon is units ."
    tokens = [*words.split(), *"0123456789", *(f"##{digit}" for digit in range(10))]
    transformers.BertTokenizer({token: k for k, token in enumerate(tokens)}).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.2,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def test_the_paper_preset_is_the_papers_recipe():
    paper = lab.PRESETS["paper"]
    assert (paper.encoder, paper.fine_tune) == ("google-bert/bert-base-uncased", True)
    assert (paper.batch_size, paper.epochs, paper.patience, paper.stop_on) == (32, 10, 3, "loss")
    assert (paper.pretrained_learning_rate, paper.learning_rate) == (3e-5, 1e-2)


def test_fine_tuning_learns_and_reopens(tiny_bert, toy, tmp_path):
    recipe = dataclasses.replace(
        lab.PRESETS["paper"], encoder=tiny_bert, pretrained_learning_rate=3e-3
    )
    run = lab.train(toy, "dexp", recipe=recipe)
    result = lab.evaluate(run, toy)
    assert lab.score(result).e_acc > 0.9
    lab.save_run(run, tmp_path / "run")
    assert lab.evaluate(lab.load_run(tmp_path / "run"), toy).predictions == result.predictions
    assert lab.probe_neurons(run, toy.test).fired.shape[1:] == (2, 64)


def test_a_frozen_encoder_reads_each_sentence_once(tiny_bert, toy):
    recipe, read = lab.Recipe(encoder=tiny_bert, epochs=3), []
    hook = pretrained._frozen(tiny_bert).register_forward_hook(
        lambda *call: read.append(len(call[2]))
    )
    first, again = (lab.train(toy, "subword", recipe=recipe) for _ in range(2))
    hook.remove()
    assert sum(read) == len(toy.train) + len(toy.dev)
    assert first.curve == again.curve
    assert all(name.startswith("decoder.") for name in first.state_dict())


@pytest.mark.slow
def test_the_app_keeps_a_listed_model_out_of_the_server(tiny_bert, toy_file, monkeypatch):
    monkeypatch.setenv("NUMVIZ_MODELS", tiny_bert)
    recipe, upload = lab.Recipe(encoder=tiny_bert, epochs=2), Upload("toy", toy_file.read_bytes())
    order, sentence = Order(decoders=("dexp",), recipe=recipe, corpus=upload), "the dog is [MASK]"
    expected = lab.train(lab.load_corpus(toy_file), "dexp", recipe=recipe).predict(sentence)[0]
    monkeypatch.delattr(pretrained, "_frozen")
    order.check()
    job = Job(order)
    job.work()
    (filled,) = fill(sentence, recipe, [job.saved_run("dexp")])
    assert float(filled["own"]) == pytest.approx(float(expected), rel=1e-4)


def test_context_numbers_get_exponent_embeddings(tiny_bert):
    encoder = PretrainedEncoder(tiny_bert, fine_tune=True).eval()
    inputs = encoder.prepare(["the 25 is [MASK] 7300"])
    encoder(inputs)[0, 0].backward()
    used = encoder.backbone.exponents.weight.grad.any(1).nonzero()[:, 0]
    assert (used - pretrained._FIRST_DECADE - 15).tolist() == [1, 3]


def test_a_long_sentence_keeps_its_mask(tiny_bert):
    encoder = PretrainedEncoder(tiny_bert, fine_tune=False)
    assert encoder.prepare(["the " * 600 + "[MASK]" + " ant" * 600, "[MASK]"]).shape == (2, 32)


def causal_config(kind, tokens):
    layers = {"vocab_size": tokens, "num_hidden_layers": 2, "num_attention_heads": 2}
    gemma = {"hidden_size": 16, "intermediate_size": 48, "head_dim": 16, "num_key_value_heads": 1}
    if kind == "gemma":
        return transformers.GemmaConfig(**layers, **gemma)
    if kind == "opt":
        sizes = {"hidden_size": 32, "word_embed_proj_dim": 16, "ffn_dim": 48}
        return transformers.OPTConfig(**layers, **sizes, init_std=0.2, do_layer_norm_before=False)
    vision = {"hidden_size": 8, "intermediate_size": 96, "num_hidden_layers": 1}
    vision |= {"num_attention_heads": 1, "image_size": 28, "patch_size": 14}
    return transformers.Gemma3Config(
        text_config=layers | gemma, vision_config=vision, mm_tokens_per_image=4
    )


@pytest.mark.parametrize("kind", ["gemma", "gemma3", "opt"])
def test_a_causal_model_with_a_mask_token_reads_the_whole_sentence(kind, tiny_bert, toy, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    tokenizer.save_pretrained(tmp_path)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(causal_config(kind, len(tokenizer))).save_pretrained(
        tmp_path
    )
    run = lab.train(toy, recipe=lab.Recipe(encoder=str(tmp_path), epochs=1))
    texts = ["the dog is [MASK] units", "the dog is [MASK] moon"]
    assert not torch.allclose(*run.encoder.prepare(texts), atol=1e-4)
    assert lab.probe_neurons(run, toy.test).fired.shape[1:] == (2, 48)
    as_in_format_1 = PretrainedEncoder(str(tmp_path), fine_tune=False, always_at_mask=True)
    assert torch.allclose(*as_in_format_1.prepare(texts), atol=1e-6)


@pytest.mark.models
@pytest.mark.parametrize(
    ("name", "read_at"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", "[MASK]"),
        ("google-t5/t5-small", "<extra_id_0>"),
        ("distilbert/distilgpt2", "."),
    ],
)
def test_real_models_of_each_kind(name, read_at, toy):
    require_hub(name)
    run = lab.train(toy, recipe=lab.Recipe(encoder=name, learning_rate=1e-2, batch_size=16))
    assert lab.score(lab.evaluate(run, toy)).e_acc > 0.7
    backbone = pretrained._frozen(name)
    ids, roles = backbone.tokenize(["It is [MASK] m long."])[0].T
    assert backbone.tokenizer.decode(ids[roles == pretrained._MASK]) == read_at
