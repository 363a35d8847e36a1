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


@pytest.mark.slow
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


@pytest.mark.parametrize("size", [1, 3, 8])
def test_evaluation_does_not_depend_on_the_batch_size(small_model, small_tokenizer, tmp_path, size):
    model = small_model()
    trainer = trainer_for(model, small_tokenizer, tmp_path, per_device_eval_batch_size=size)
    batch = trainer.data_collator(trainer.eval_dataset)
    logits = model(batch["input_ids"]).logits
    entropy, number = trainer.criterion.terms(logits[:, :-1], batch["labels"][:, 1:]).tolist()
    expected = {"loss": entropy + 0.3 * number, "cross_entropy": entropy, "number_loss": number}
    for prefix, found in [
        ("eval", trainer.evaluate()),
        ("test", trainer.predict(trainer.eval_dataset).metrics),
    ]:
        assert {name: found[f"{prefix}_{name}"] for name in expected} == pytest.approx(expected)


def test_both_terms_and_the_unread_numbers_are_logged(small_model, small_tokenizer, tmp_path):
    rows = [small_tokenizer(text) for text in ("x1000 of 1.2.3", "a 7 b 1e-5 c 2.5 m")]
    sizes = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 2}
    model = small_model()
    trainer = trainer_for(model, small_tokenizer, tmp_path, rows=rows, logging_steps=1, **sizes)
    trainer.criterion = numviz.hf.number_loss(small_tokenizer)
    batch = trainer.data_collator(rows)
    ids = batch["input_ids"]
    terms = trainer.criterion.terms(model(ids).logits[:, :-1], batch["labels"][:, 1:], context=ids)
    evaluated = trainer.evaluate()
    trainer.train()
    logged = trainer.state.log_history[0]
    assert [logged["cross_entropy"], logged["number_loss"]] == pytest.approx(terms.tolist())
    assert logged["loss"] == pytest.approx(logged["cross_entropy"] + 0.3 * logged["number_loss"])
    assert (logged["numbers_read"], logged["numbers_unread"]) == (3, 2)
    assert (evaluated["eval_numbers_read"], evaluated["eval_numbers_unread"]) == (3, 2)


@pytest.mark.slow
def test_a_model_with_no_loss_of_its_own_is_taken_for_causal(
    small_model, small_tokenizer, tmp_path
):
    class Bare(transformers.GPT2LMHeadModel):
        def forward(self, input_ids, attention_mask):
            return super().forward(input_ids, attention_mask=attention_mask)

    bare = Bare(small_model().config)
    bare.load_state_dict(small_model().state_dict())
    trainers = [trainer_for(model, small_tokenizer, tmp_path) for model in (bare, small_model())]
    assert trainers[0].train().training_loss == trainers[1].train().training_loss


@pytest.mark.slow
def test_a_collator_may_shift_the_labels(small_model, small_tokenizer, tmp_path):
    plain = trainer_for(small_model(), small_tokenizer, tmp_path)

    def shifting(rows):
        batch = plain.data_collator(rows)
        return {
            **batch,
            "shift_labels": torch.nn.functional.pad(batch["labels"][:, 1:], (0, 1), value=-100),
        }

    shifted = trainer_for(small_model(), small_tokenizer, tmp_path, collator=shifting)
    assert shifted.train().training_loss == plain.train().training_loss


@pytest.mark.parametrize(
    "option",
    [
        {"label_smoothing_factor": 0.1},
        {"use_liger_kernel": True},
        {"predict_with_generate": True},
        {"generation_num_beams": 2},
        {"label_names": ["answers"]},
    ],
)
def test_options_that_would_be_ignored_are_refused(small_model, small_tokenizer, tmp_path, option):
    arguments = transformers.Seq2SeqTrainingArguments(tmp_path, **option)
    with pytest.raises(numviz.InputError, match=next(iter(option))):
        numviz.hf.NumberLossTrainer(
            small_model(), arguments, criterion=numviz.hf.number_loss(small_tokenizer)
        )


def test_the_seq2seq_trainer_generates_and_keeps_the_number_loss(small_tokenizer, tmp_path):
    from tests.hf.architectures import tiny

    answers = [answer + small_tokenizer.eos_token for answer in ("12 34", "5")]
    rows = [small_tokenizer("a + b", text_target=answer) for answer in answers]
    options = {"predict_with_generate": True, "generation_max_length": 7, "use_cpu": True}
    trainer = numviz.hf.NumberLossSeq2SeqTrainer(
        tiny("T5ForConditionalGeneration"),
        transformers.Seq2SeqTrainingArguments(tmp_path, **options),
        transformers.DataCollatorForSeq2Seq(small_tokenizer),
        criterion=numviz.hf.number_loss(small_tokenizer),
    )
    predicted = trainer.predict(rows)
    assert predicted.predictions.ndim == 2 and predicted.predictions.dtype == int
    assert predicted.metrics["test_number_loss"] > 0
    assert predicted.metrics["test_loss"] == trainer.evaluate(rows)["eval_loss"]


def test_the_nst_tokenizer_is_saved_with_a_checkpoint(small_model, small_tokenizer, tmp_path):
    model = small_model()
    nst = numviz.hf.add_nst(small_tokenizer, model, scheme="nst1")
    options = {"max_steps": 1, "save_steps": 1, "use_cpu": True, "save_only_model": True}
    numviz.hf.NumberLossTrainer(
        model,
        transformers.TrainingArguments(tmp_path, **options),
        transformers.DataCollatorForLanguageModeling(nst, mlm=False),
        [nst(text) for text in TEXTS],
        processing_class=nst,
        criterion=numviz.hf.number_loss(nst),
    ).train()
    saved = numviz.hf.NSTTextTokenizer.from_pretrained(tmp_path / "checkpoint-1")
    assert saved.encode(TEXTS[2]) == nst.encode(TEXTS[2])


def test_criteria_inside_a_model_survive_from_pretrained(small_model, small_tokenizer, tmp_path):
    def criteria():
        vocabulary = numviz.hf.number_vocabulary(small_tokenizer)
        return torch.nn.ModuleList(
            [
                numviz.hf.number_loss(small_tokenizer),
                NumberLoss(vocabulary.values.tolist(), "formula:abs(v-t)^p"),
                numviz.nn.DeferredNumberLoss(vocabulary),
                numviz.nn.TriangleLoss(vocabulary.values),
            ]
        )

    class Holder(transformers.GPT2LMHeadModel):
        def __init__(self, config):
            super().__init__(config)
            self.criteria = criteria()

    small_model().save_pretrained(tmp_path)
    model = Holder.from_pretrained(tmp_path, dtype=torch.bfloat16)
    ids = torch.tensor([small_tokenizer.encode("a 1,250.5 b 7")])
    inputs = [(model(ids).logits, ids)] * 3 + [(model.get_input_embeddings(),)]
    for loaded, fresh, arguments in zip(model.criteria, criteria(), inputs, strict=True):
        assert loaded(*arguments) == fresh(*arguments) > 0


@pytest.mark.models
@pytest.mark.parametrize("options", [[], ["--nst"]])
def test_the_example_lowers_the_held_out_loss(model_name, tmp_path, capsys, options):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "finetune.py"))
    short = ["--steps", "3", "--batch-size", "4", "--held-out", "8", "--out", str(tmp_path)]
    short += ["--animals", "dog"]
    before, after = example["main"](["--model", model_name("gpt2"), *short, *options])
    assert after["cross-entropy"] < before["cross-entropy"]
    assert (tmp_path / "model.safetensors").exists()
    stages = [line.split()[0] for line in capsys.readouterr().out.splitlines()[-3:]]
    assert stages == ["before", "weight=0.3", "weight=0"]
