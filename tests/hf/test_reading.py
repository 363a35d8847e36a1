"""A number is read with its true value or not at all, however its text is cut, masked or packed."""

import functools
import random

import pytest
import torch
from torch.nn.functional import pad

import numviz
from numviz.hf import number_loss

transformers = pytest.importorskip("transformers")
EVERY_FAMILY = pytest.mark.parametrize("family", ["gpt2", "bert", "t5", "smollm2"])
ORDINARY = {"7": 7, "42": 42, "420": 420, "1999": 1999, "1,420.5": 1420.5, "0.05": 0.05}
ORDINARY |= {"1,000,000": 1e6, "1234567": 1234567, ".5": 0.5}
FOREIGN = ["1420,5", "1.420,5", "1 420 000", "1 420,5", "46{,}200", "3{,}5", r"46\,200"]
FOREIGN += [r"10,\!000", "1'420", "1’420.50", "1\u00a0420", "1\u202f420\u202f000", "1_000"]
FOREIGN += ["1,00,000", "0,125", "3·14", "1e-5", "2.5E+10", "1.2.3"]
criterion_for = functools.cache(number_loss)


def truths(criterion, reading):
    """The number that each label is trained on, and NaN where there is none."""
    numbers = criterion.tokens.truths(reading.found)
    return numbers.masked_fill(reading.found[:, 0] < 0, torch.nan).reshape(reading.labels.shape)


def read(criterion, *arguments):
    reading = criterion.read(*arguments)
    numbers = truths(criterion, reading).flatten()
    values = numbers[~numbers.isnan()].round(decimals=6).unique_consecutive().tolist()
    return values, reading.coverage[1].item()


def encoded(tokenizer, text):
    return tokenizer(text, add_special_tokens=False, return_tensors="pt").input_ids


@pytest.mark.models
@pytest.mark.parametrize("family", ["gpt2", "smollm2"])
def test_shifted_labels_do_not_pass_for_a_shorter_number(tokenizer_of, family):
    tokenizer = tokenizer_of(family)
    criterion, ids = criterion_for(tokenizer), encoded(tokenizer, "1,420.5 m is its length.")
    assert read(criterion, ids[:, 1:]) == ([], 1)
    assert read(criterion, ids[:, 1:], ids) == ([1420.5], 0)
    for text in ("The bridge is 1,420.5 m long.", "It is 1,420.5" + tokenizer.eos_token):
        assert read(criterion, encoded(tokenizer, text)[:, 1:]) == ([1420.5], 0)
    lists = encoded(tokenizer, "Take 100, 200, 300 or 1,2,3 of\n12\n345 in 2019 500 times")
    assert read(criterion, lists) == ([100, 200, 300, 1, 2, 3, 12, 345, 2019, 500], 0)


@pytest.mark.models
@EVERY_FAMILY
def test_other_notations_are_counted_as_unread(tokenizer_of, family):
    tokenizer = tokenizer_of(family)
    for written in FOREIGN + ["100, 200, 300", "12. 5"] * (family == "bert"):
        ids = encoded(tokenizer, f"It is {written} or 12 m")
        assert read(criterion_for(tokenizer), ids) == ([12], 1), written


def example(tokenizer, rng):
    """A random text's ids, with the true number of each token: NaN if none should be read."""
    text, places = "", []
    for _ in range(rng.randint(1, 4)):
        written = rng.choice([*ORDINARY, *ORDINARY, *FOREIGN])
        text += rng.choice(["is ", "is $", "at -", "up ("] + [""] * (not text))
        places.append((len(text), len(text) + len(written), ORDINARY.get(written, torch.nan)))
        text += written + rng.choice([" m ", ". It ", ", so ", "% "])
    tokens = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    values = [
        next((value for first, last, value in places if start < last and first < end), torch.nan)
        for start, end in tokens.offset_mapping
    ]
    return tokens.input_ids, values


@pytest.mark.models
@EVERY_FAMILY
@pytest.mark.parametrize("with_context", [False, True])
def test_a_text_cut_masked_and_packed_gives_true_numbers_or_none(
    tokenizer_of, family, with_context
):
    tokenizer, rng = tokenizer_of(family), random.Random(0)
    rows, max_length = [], 16 + with_context
    for _ in range(300):
        row = []
        for _ in range(rng.randint(1, 3)):
            ids, values = example(tokenizer, rng)
            start = rng.choice([0, rng.randrange(len(ids))])
            end = min(len(ids), start + max_length)
            prompt = rng.choice([1, rng.randint(1, end - start)])
            for position, at in enumerate(range(start, end)):
                is_masked = position < prompt or rng.random() < 0.05
                row.append([ids[at], -100 if is_masked else ids[at], position, values[at]])
        row = row[: rng.choice([len(row), rng.randint(1, len(row))])]
        rows.append(torch.tensor(row, dtype=torch.float64))
    table = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100)
    ids, labels, positions = table[..., :3].long().unbind(-1)
    around = (pad(ids, (1, 0), value=-100), pad(positions, (1, 0))) if with_context else ()

    criterion = criterion_for(tokenizer)
    reading = criterion.read(labels[:, 1:], *around)
    found, true = truths(criterion, reading), table[:, 1:, 3]
    torch.testing.assert_close(found[~found.isnan()], true[~found.isnan()], rtol=1e-12, atol=0)
    assert reading.coverage.min() > 50


def coverage_in_training(model, tokenizer, folder, collator, rows, **options):
    arguments = transformers.TrainingArguments(
        folder, max_steps=1, logging_steps=1, save_strategy="no", use_cpu=True
    )
    criterion = number_loss(tokenizer, **options)
    trainer = numviz.hf.NumberLossTrainer(model, arguments, collator, rows, criterion=criterion)
    readings, original = [], criterion.read
    criterion.read = lambda *given: readings.append(original(*given)) or readings[-1]
    trainer.train()
    (reading,) = readings  # A step reads its labels once.
    numbers, logged = truths(criterion, reading), trainer.state.log_history[0]
    return set(numbers[~numbers.isnan()].tolist()), logged["numbers_unread"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("texts", "whole_texts", "expected"),
    [
        (["It is 12", "34 came"], False, ({12}, 1)),
        (["It is 12", "So " * 16 + "it is 56", "It is 78 m"], False, ({12, 78}, 1)),
        (["It is 12", "34 came"], True, ({12, 34}, 0)),
        (["It is 12<|endoftext|>", "So 34 came"], False, ({12, 34}, 0)),
    ],
)
def test_the_trainer_keeps_packed_examples_apart(
    small_model, small_tokenizer, tmp_path, texts, whole_texts, expected
):
    rows = [{"input_ids": small_tokenizer.encode(text)} for text in texts]
    setup = small_model(), small_tokenizer, tmp_path, transformers.DataCollatorWithFlattening()
    assert coverage_in_training(*setup, rows, whole_texts=whole_texts) == expected


def test_the_trainer_reads_a_completion_but_not_a_truncated_number(
    small_model, small_tokenizer, tmp_path
):
    def row(prompt, completion):
        first, second = small_tokenizer.encode(prompt), small_tokenizer.encode(completion)
        return {"input_ids": first + second, "labels": [-100] * len(first) + second}

    rows = [row("Answer:", "420<|endoftext|>"), row("Is 1,", "250 m"), row("A", " 9,87")]
    setup = small_model(), small_tokenizer, tmp_path
    collator = transformers.DataCollatorForSeq2Seq(small_tokenizer)
    assert coverage_in_training(*setup, collator, rows) == ({420, 1250}, 1)
