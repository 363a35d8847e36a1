"""Does a number loss help a causal model that writes its digits one after another?"""

import functools
import hashlib
import json
import re
import statistics
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from numviz.files import write_atomically
from numviz.lab import Corpus, Example
from numviz.lab.results import Result
from numviz.nn import CrossEntropyWithNumberLoss
from scripts.lab import causal_model as model
from scripts.lab.tuning import Trial, best_weight, tune

SEEDS = (0, 1, 2)


class Arm(NamedTuple):
    """An arm with no weights to try is cross-entropy alone."""

    title: str
    base: str
    tokenizer: type[model.Digits]
    loss: str = "ntl"
    steps: range | None = None
    place_aware: bool = False


ARMS = {
    "digits": Arm("Digits", "", model.Digits),
    "digits-ntl": Arm("Digits + NTL", "digits", model.Digits, "ntl", range(-3, 2, 2)),
    "digits-mall": Arm("Digits + MALL", "digits", model.Digits, "mall", range(-3, 0, 2)),
    "digits-mall-place": Arm(
        "Digits + place-aware MALL", "digits", model.Digits, "mall", range(-1, 2, 2), True
    ),
    "nst1": Arm("NST tokens", "digits", model.PlacedDigits),
    "nst1-mall": Arm("NST tokens + MALL", "nst1", model.PlacedDigits, "mall", range(-3, 0, 2)),
}

_CALCULATION = re.compile(r"<<([\d.+\-*/()]+)=(\d*\.?\d+)>>")


def calculations(text: str) -> Corpus:
    """GSM8K's distinct calculator steps that have a positive result, split 70 : 10 : 20."""
    found = {}
    for line in text.splitlines():
        for written, result in _CALCULATION.findall(json.loads(line)["answer"]):
            prompt = model.NUMBER.sub(lambda n: f"{Decimal(n[0]).normalize():f}", written) + "="
            is_short = len(prompt) <= model.LONGEST_PROMPT and len(result) <= model.LONGEST_ANSWER
            is_sum = re.search(r"\d\)*[-+*/]", written) and not re.search(r"\.(?!\d)", written)
            if is_short and is_sum and Decimal(result):
                found[prompt] = Decimal(result)
    rows = tuple(
        Example(prompt, found[prompt])
        for prompt in sorted(found, key=lambda prompt: hashlib.sha256(prompt.encode()).digest())
    )
    dev, test = int(0.7 * len(rows)), int(0.8 * len(rows))
    return Corpus("gsm8k", rows[:dev], rows[dev:test], rows[test:])


def trials(corpus: Corpus, folder: Path) -> Iterator[Trial]:
    """Each arm with the weight that is best on dev. Finished runs are kept in `folder`."""
    for name, arm in ARMS.items():
        result = functools.partial(_result, corpus, name, folder)
        tried = tune(functools.partial(result, "dev", 0), arm.steps) if arm.steps else {}
        weight = best_weight(tried) if tried else 0.0
        results = [result(how, seed, weight) for seed in SEEDS for how in ("greedy", "sampled")]
        yield Trial(name, arm.base, tried, results)


def _result(corpus: Corpus, name: str, folder: Path, how: str, seed: int, weight: float) -> Result:
    """`how` is greedy or sampled on the test split, or dev for greedy on that split."""
    stored = _outputs(corpus, name, weight, seed, folder)
    split, readout = ("dev", "greedy") if how == "dev" else ("test", how)
    return Result(
        corpus=corpus.name,
        test_corpus=corpus.name,
        split=split,
        decoder=name,
        seed=seed,
        targets=[example.value for example in getattr(corpus, split)],
        predictions=[text and Decimal(text) for text in stored[how]],
        fallback=statistics.median(example.value for example in corpus.train),
        phantoms=None,
        seconds=stored["cpu_seconds"],
        cpu_seconds=stored["cpu_seconds"],
        curve=[],
        best_epoch=model.EPOCHS,
        readout=readout,
    )


def _outputs(corpus: Corpus, name: str, weight: float, seed: int, folder: Path) -> dict[str, Any]:
    path = folder / f"{name}-{weight:g}-{seed}-{corpus.fingerprint[:16]}.json"
    if not path.exists():
        arm, started = ARMS[name], time.process_time()
        tokenizer = arm.tokenizer()
        numbers = tokenizer.vocabulary if arm.place_aware else tokenizer.vocabulary.values
        criterion = CrossEntropyWithNumberLoss(numbers, arm.loss, weight, whole_texts=True)
        trained = model.train(corpus.train, tokenizer, criterion, seed)
        dev, test = ([example.text for example in split] for split in (corpus.dev, corpus.test))
        written = {
            "dev": model.generate(trained, tokenizer, dev),
            "greedy": model.generate(trained, tokenizer, test),
            "sampled": model.generate(trained, tokenizer, test, sample=True),
        }
        stored = {"version": 1, "cpu_seconds": time.process_time() - started, **written}
        write_atomically(path, json.dumps(stored, default=str).encode())
    return json.loads(path.read_bytes())
