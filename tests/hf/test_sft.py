"""TRL's SFTTrainer with a number loss, against a step on each example by itself."""

import copy

import pytest
import torch

import numviz

trl = pytest.importorskip("trl")
datasets = pytest.importorskip("datasets")
transformers = pytest.importorskip("transformers")
PAIRS = [("6 * 70 =", "420"), ("Is 1,", "250.5 m"), ("Say", " hi")]


def tiny_llama(tokenizer):
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    return transformers.LlamaForCausalLM(config)


def trainer_for(tokenizer, folder, **options):
    step = {"max_steps": 1, "optim": "sgd", "learning_rate": 1, "max_grad_norm": 0}
    quiet = {"use_cpu": True, "bf16": False, "save_strategy": "no", "logging_steps": 1}
    rows = [{"prompt": prompt, "completion": completion} for prompt, completion in PAIRS]
    return numviz.hf.NumberLossSFTTrainer(
        tiny_llama(tokenizer),
        trl.SFTConfig(str(folder), max_length=64, **step, **quiet, **options),
        train_dataset=datasets.Dataset.from_list(rows),
        eval_dataset=datasets.Dataset.from_list(rows),
        processing_class=copy.deepcopy(tokenizer),
        criterion=numviz.hf.number_loss(tokenizer),
    )


@pytest.mark.slow
@pytest.mark.parametrize("packing", [False, True])
def test_a_step_on_completions_equals_one_written_out(small_tokenizer, tmp_path, packing):
    trainer = trainer_for(small_tokenizer, tmp_path, packing=packing, completion_only_loss=True)
    evaluated = trainer.evaluate()
    trainer.train()

    reference, criterion = tiny_llama(small_tokenizer), trainer.criterion
    texts = [small_tokenizer.encode("".join(pair) + small_tokenizer.eos_token) for pair in PAIRS]
    texts = [torch.tensor([ids]) for ids in texts]
    # A token is a byte, so the prompt's length is also its count of tokens.
    labels = [ids[:, len(prompt) :] for ids, (prompt, _) in zip(texts, PAIRS, strict=True)]
    counts = criterion.count(labels, context=texts)
    loss = sum(
        criterion(reference(ids).logits[:, -1 - own.shape[1] : -1], own, counts=counts, context=ids)
        for ids, own in zip(texts, labels, strict=True)
    )
    loss.backward()
    logged = trainer.state.log_history[0]
    assert [evaluated["eval_loss"], logged["loss"]] == pytest.approx([loss.item()] * 2, rel=1e-4)
    assert (logged["numbers_read"], logged["numbers_unread"]) == (2, 0)
    for after, before in zip(trainer.model.parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(after, before - before.grad)


def test_another_loss_type_is_refused(small_tokenizer, tmp_path):
    with pytest.raises(numviz.InputError, match="loss_type"):
        trainer_for(small_tokenizer, tmp_path, loss_type="dft")
