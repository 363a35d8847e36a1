import runpy
from pathlib import Path

import pytest
import torch

import numviz
from numviz.nn import CrossEntropyWithNumberLoss, NumberLoss

transformers = pytest.importorskip("transformers")

TEXTS = ["no number here", "words", "12 + 30 = 42", "a 7"]


def trainer_for(model, tokenizer, folder, weight=0.3, collator=None, rows=None, **arguments):
    arguments = {"max_steps": 1, "optim": "sgd", "learning_rate": 1, "max_grad_norm": 0} | arguments
    rows = rows or [tokenizer(text) for text in TEXTS]
    return numviz.hf.NumberLossTrainer(
        model,
        transformers.TrainingArguments(folder, save_strategy="no", use_cpu=True, **arguments),
        data_collator=collator
        or transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        train_dataset=rows,
        eval_dataset=rows,
        criterion=CrossEntropyWithNumberLoss(numviz.hf.token_values(tokenizer), weight=weight),
    )


@pytest.mark.parametrize(("batch", "accumulate"), [(4, 1), (1, 4), (3, 2), (2, 3)])
def test_a_step_follows_the_models_own_loss_plus_the_shifted_number_loss(
    small_model, small_tokenizer, tmp_path, batch, accumulate
):
    trained, reference = small_model(), small_model()
    sizes = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": accumulate}
    trainer = trainer_for(trained, small_tokenizer, tmp_path, **sizes)
    evaluated = trainer.evaluate()["eval_loss"]
    reported = trainer.train().training_loss

    inputs = trainer.data_collator(trainer.train_dataset)
    outputs = reference(**inputs)
    number = NumberLoss(numviz.hf.token_values(small_tokenizer))
    loss = outputs.loss + 0.3 * number(outputs.logits[:, :-1], inputs["labels"][:, 1:])
    loss.backward()
    assert [evaluated, reported] == pytest.approx([loss.item()] * 2, rel=1e-5)
    for after, before in zip(trained.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(after, before - before.grad)


@pytest.mark.parametrize("kind", ["masked", "encoder-decoder"])
def test_labels_of_other_models_are_not_shifted(small_tokenizer, tmp_path, kind):
    vocabulary = {"vocab_size": len(small_tokenizer)}
    if kind == "masked":
        sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        model = transformers.BertForMaskedLM(transformers.BertConfig(**vocabulary, **sizes))
    else:
        sizes = {"d_model": 8, "d_ff": 8, "num_layers": 1, "decoder_start_token_id": 0}
        model = transformers.T5ForConditionalGeneration(
            transformers.T5Config(**vocabulary, **sizes)
        )
    rows = [
        {"input_ids": small_tokenizer.encode("a + b"), "labels": small_tokenizer.encode("12 34")}
    ]
    collator = transformers.default_data_collator
    trainer = trainer_for(model, small_tokenizer, tmp_path, 0, collator, rows)
    own = model.eval()(**collator(rows)).loss.item()
    assert trainer.evaluate()["eval_loss"] == pytest.approx(own, rel=1e-5)


@pytest.mark.models
@pytest.mark.parametrize("options", [[], ["--nst"]])
def test_the_example_lowers_the_held_out_loss(model_name, tmp_path, options):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "finetune.py")
    short = ["--steps", "3", "--batch-size", "4", "--held-out", "8", "--out", str(tmp_path)]
    before, after = example["main"](["--model", model_name("gpt2", weights=True), *short, *options])
    assert after["cross-entropy"] < before["cross-entropy"]
    assert (tmp_path / "model.safetensors").exists()
