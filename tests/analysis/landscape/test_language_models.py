"""Hugging Face models, their batches, `number_loss` and the Trainer."""

import copy
import functools

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils.data import DataLoader

import numviz
from numviz import loss_landscape
from numviz.nn import CrossEntropyWithNumberLoss, NumberVocabulary
from tests.analysis.landscape.models import assert_agrees, entropy

transformers = pytest.importorskip("transformers")
SMALL = {"vocab_size": 13, "bos_token_id": 12, "eos_token_id": 12}
CRITERION = CrossEntropyWithNumberLoss(
    NumberVocabulary.from_texts([*"0123456789", " a", " b", " c"])
)


def gpt():
    torch.manual_seed(0)
    shape = {"n_layer": 1, "n_head": 2, "n_embd": 8, "n_positions": 8, "initializer_range": 0.3}
    return transformers.GPT2LMHeadModel(transformers.GPT2Config(**shape, **SMALL))


def texts():
    """Padded, and with a different count of labels and of numbers in each row."""
    ids = torch.randint(13, (9, 8), generator=torch.Generator().manual_seed(0))
    ids[:, 0] = 10
    mask = torch.arange(8) < torch.tensor([8, 3, 5, 8, 2, 7, 8, 4, 6])[:, None]
    ids[torch.arange(9), mask.sum(1) - 1] = 11
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.masked_fill(~mask, -100)}


def rows_of(batch):
    return [{key: value[row] for key, value in batch.items()} for row in range(9)]


def shifted(output, labels):
    return functional.cross_entropy(output.logits[:, :-1].mT, labels[:, 1:])


def test_batches_with_labels_are_scored_as_the_model_scores_them():
    model, batch = gpt(), texts()
    losses = {"name": "cross-entropy", "function": shifted, "number": CRITERION}
    surface = loss_landscape(model, DataLoader(rows_of(batch), 4), losses, size=3)
    for name in ("name", "function"):
        assert_agrees(surface, name, model, lambda m: m(**batch).loss)
    number = functools.partial(CRITERION, labels=batch["labels"][:, 1:], context=batch["labels"])
    assert_agrees(surface, "number", model, lambda m: number(m(**batch).logits[:, :-1]))


def test_a_pair_is_scored_as_it_is_given():
    model, ids = gpt(), texts()["input_ids"]
    inputs, labels = transformers.BatchEncoding({"input_ids": ids[:, :-1]}), ids[:, 1:]
    surface = loss_landscape(model, (inputs, labels), {"a": entropy, "b": CRITERION}, size=3)
    assert_agrees(surface, "a", model, lambda m: entropy(m(**inputs).logits, labels))
    assert_agrees(surface, "b", model, lambda m: CRITERION(m(**inputs).logits, labels))


def test_the_number_loss_bends_by_its_eigenvalues():
    model, batch = gpt().double(), texts()
    surface = loss_landscape(model, batch, {"a": CRITERION}, plane="hessian", size=3, span=1e-3)
    z = surface.values["a"]
    bends = np.array([z[1, 0] + z[1, 2], z[0, 1] + z[2, 1]]) - 2 * z[1, 1]
    np.testing.assert_allclose(bends / 1e-6, surface.eigenvalues, rtol=1e-3)


def test_the_fused_loss_inside_a_function_bends_as_the_module_does():
    model, ids = gpt(), texts()["input_ids"]
    module, function = (
        loss_landscape(model, (ids[:, :-1], ids[:, 1:]), [loss], plane="hessian", size=2)
        for loss in (CRITERION, lambda output, labels: CRITERION(output.logits, labels))
    )
    np.testing.assert_allclose(function.eigenvalues, module.eigenvalues, rtol=1e-4)


def test_an_encoder_decoder():
    shape = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=13, decoder_start_token_id=0, **shape)
    model, batch = transformers.T5ForConditionalGeneration(config), texts()
    surface = loss_landscape(model, batch, ["cross-entropy"], size=2)
    assert_agrees(surface, "cross-entropy", model, lambda m: m(**batch).loss)


def test_the_trainers_path_of_an_adapter_from_the_callback_and_from_its_folders(tmp_path):
    peft = pytest.importorskip("peft")
    model, batch = peft.get_peft_model(gpt(), peft.LoraConfig(r=2, fan_in_fan_out=True)), texts()
    start, recording = copy.deepcopy(model).eval(), numviz.hf.PathCallback(every=2)
    options = {"max_steps": 5, "save_steps": 2, "learning_rate": 0.05, "use_cpu": True}
    args = transformers.TrainingArguments(tmp_path, report_to=[], **options)
    transformers.Trainer(model, args, train_dataset=rows_of(batch), callbacks=[recording]).train()
    paths = {"recorded": recording.path, "saved": sorted(tmp_path.glob("checkpoint-*"))}
    surface = loss_landscape(model, batch, ["cross-entropy"], plane="paths", paths=paths, size=3)
    assert list(surface.paths["recorded"].steps) == [0, 2, 4, 5]
    recorded, saved = (path.values["cross-entropy"] for path in surface.paths.values())
    ends = [one(**batch).loss.item() for one in (start, model.eval())]
    np.testing.assert_allclose(recorded[[0, -1]], ends, rtol=1e-5)
    np.testing.assert_allclose(saved, recorded[1:], rtol=1e-6)
    assert_agrees(surface, "cross-entropy", model, lambda m: m(**batch).loss)
