"""NumberLossTrainer against the plain Trainer, over many architectures and adapters."""

import pytest
import torch

import numviz
from numviz import InputError
from numviz.nn import CrossEntropyWithNumberLoss, NumberLoss, NumberVocabulary

transformers = pytest.importorskip("transformers")
from tests.hf.architectures import MODELS, VOCABULARY, tiny  # noqa: E402

# Ids 10 to 19 are the digits.
DIGITS = NumberVocabulary.from_texts(["w"] * 10 + list("0123456789") + ["w"] * (VOCABULARY - 20))
ROWS = [
    {"input_ids": [30, 31, 11, 12, 40, 17], "labels": [-100, 31, 11, 12, 40, 17]},
    {"input_ids": [50, 19, 10, 10, 60, 61], "labels": [50, 19, 10, 10, 60, -100]},
]
BATCH = transformers.default_data_collator(ROWS)
UNSHIFTED = ("Masked", "Conditional", "BartForCausal", "XLM", "XLNet")


def trainer_for(model, folder, weight=None, **options):
    arguments = transformers.TrainingArguments(
        folder,
        max_steps=1,
        optim="sgd",
        learning_rate=1,
        max_grad_norm=0,
        save_strategy="no",
        use_cpu=True,
        disable_tqdm=True,
        logging_steps=1,
        **options,
    )
    data = {"train_dataset": ROWS, "eval_dataset": ROWS}
    if weight is None:
        plain = transformers.Trainer(model, arguments, **data)
        # Its own count of the labels is off for some models, so let each take its own mean.
        plain.model_accepts_loss_kwargs = False
        return plain
    criterion = CrossEntropyWithNumberLoss(DIGITS, weight=weight, whole_texts=True)
    return numviz.hf.NumberLossTrainer(model, arguments, **data, criterion=criterion)


def check_against_the_models_own_loss(build, folder, shifts):
    model = build()
    with torch.no_grad():
        outputs = model.eval()(**BATCH)
    logits, labels = outputs.logits[:, -6:], BATCH["labels"]
    if shifts:
        logits, labels = logits[:, :-1], labels[:, 1:]
    number = NumberLoss(DIGITS, whole_texts=True)(logits, labels).item()
    evaluated = trainer_for(model, folder, 0.3).evaluate()
    assert evaluated["eval_number_loss"] == pytest.approx(number, rel=1e-5)
    assert evaluated["eval_loss"] == pytest.approx(outputs.loss.item() + 0.3 * number, rel=1e-5)

    # Dropout is on, so the same step also shows that the random state is left alone.
    reference = build()
    own = trainer_for(reference, folder).train().training_loss
    assert trainer_for(model, folder, 0).train().training_loss == pytest.approx(own, rel=1e-5)
    for ours, theirs in zip(model.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_at_weight_0_a_step_is_the_plain_trainers(name, tmp_path):
    shifts = not any(part in name for part in UNSHIFTED)
    check_against_the_models_own_loss(lambda: tiny(name), tmp_path, shifts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "adapter"),
    [
        ("LlamaForCausalLM", "lora"),
        ("MixtralForCausalLM", "lora"),
        ("T5ForConditionalGeneration", "lora"),
        ("LlamaForCausalLM", "prompt"),
        ("T5ForConditionalGeneration", "prompt"),
        ("LlamaForCausalLM", "prefix"),
    ],
)
def test_adapters(name, adapter, tmp_path):
    peft = pytest.importorskip("peft")
    shifts = "Causal" in name
    task = {"task_type": "CAUSAL_LM" if shifts else "SEQ_2_SEQ_LM"}

    def build():
        if adapter == "lora":
            config = peft.LoraConfig(r=2, target_modules=["q_proj" if shifts else "q"], **task)
        else:
            kind = peft.PromptTuningConfig if adapter == "prompt" else peft.PrefixTuningConfig
            config = kind(num_virtual_tokens=3, **task)
        return peft.get_peft_model(tiny(name), config)

    check_against_the_models_own_loss(build, tmp_path, shifts)


@pytest.mark.slow
@pytest.mark.parametrize("alpha", [None, 0.4])
def test_accumulation_averages_the_auxiliary_loss(tmp_path, alpha):
    model, reference = tiny("MixtralForCausalLM"), tiny("MixtralForCausalLM")
    sizes = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 2}
    trainer = trainer_for(model, tmp_path, 0.3, **sizes)
    trainer.criterion.alpha = alpha
    trainer.train()

    outputs = [reference(BATCH["input_ids"][[row]]) for row in (0, 1)]
    logits = torch.cat([output.logits for output in outputs])
    auxiliary = 0.5 * sum(output.aux_loss for output in outputs) / 2
    (trainer.criterion(logits[:, :-1], BATCH["labels"][:, 1:]) + auxiliary).backward()
    assert trainer.state.log_history[0]["auxiliary_loss"] == pytest.approx(auxiliary.item(), 1e-5)
    for after, before in zip(model.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(after, before - before.grad)


def test_a_model_with_another_kind_of_loss_is_refused_by_name(tmp_path):
    heads = {"num_encoder_attention_heads": 2, "num_decoder_attention_heads": 2}
    layers = {"num_encoder_layers": 1, "num_decoder_layers": 1}
    model = tiny("ProphetNetForConditionalGeneration", **heads, **layers)
    with pytest.raises(InputError, match="cannot train ProphetNetForConditionalGeneration"):
        trainer_for(model, tmp_path, 0).train()
