"""`number_distribution` against samples from `generate`: time, error and agreement.

    python -m benchmarks.distribution                 # time and error against 128 samples
    python -m benchmarks.distribution --agree 2000    # agreement with so many samples; slow

The error is the largest gap between two distribution functions, given that a number comes. Times
are CPU seconds on one thread.
"""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import stats
from transformers import AutoModelForCausalLM, AutoTokenizer

from numviz.hf import number_distribution
from numviz.writing.tables import markdown_table

PLAIN, CHAT = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
# Each kind has a text for a plain model, and a question with the start of its answer for a chat.
PROMPTS = {
    "year": ("The company was founded in", "When did the bridge open?", "It opened in the year"),
    "price": ("Tickets are on sale now for $", "How much is a bicycle?", "It costs about $"),
    "decimal": ("The earthquake had a magnitude of", "What is her GPA?", "Her GPA is"),
    "count": ("The video has been viewed more than", "How many live in Peru?", "It has about"),
}
# Enough tokens for a number of each kind and the token after it: with BPE, and digit by digit.
TOKENS = {"year": (4, 7), "price": (5, 8), "decimal": (5, 7), "count": (8, 14)}
REFERENCE_WIDTH, BATCH = 320, 125
# The definition once more, apart from the code that is measured.
NUMBER = re.compile(
    r" *(?P<early>[-−–])?(?:[$£€] ?)?(?P<late>[-−–])?"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    r"(?: ?(?P<scale>hundred|thousand|million|billion|trillion)s?(?![a-z]))?",
    re.IGNORECASE | re.ASCII,
)
POWERS = {"": 0, "hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}


def read(text: str) -> float | None:
    if not (parts := NUMBER.match(text)):
        return None
    size = float(f"{parts['digits'].replace(',', '')}e{POWERS[(parts['scale'] or '').lower()]}")
    return -size if parts["early"] or parts["late"] else size


def prompt_for(tokenizer: Any, kind: str) -> str:
    text, question, answer = PROMPTS[kind]
    if not tokenizer.chat_template:
        return text
    chat = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    return tokenizer.apply_chat_template(chat, tokenize=False, continue_final_message=True)


def generated(model: Any, tokenizer: Any, prompt: str, count: int, **options: Any) -> list[float]:
    """The numbers among so many samples at temperature 1, with no cut of the distribution."""
    inputs = tokenizer([prompt] * count, return_tensors="pt")
    written = model.generate(
        **inputs, do_sample=True, temperature=1.0, top_k=0, top_p=1.0, pad_token_id=0, **options
    )
    values = map(read, tokenizer.batch_decode(written[:, inputs.input_ids.shape[1] :]))
    return [value for value in values if value is not None]


def largest_gap(values: Any, weights: Any, reference: Any) -> float:
    points = np.union1d(values, reference.values)

    def cumulative(x: Any, w: Any) -> np.ndarray:
        return np.bincount(np.searchsorted(points, x), w, len(points)).cumsum() / np.sum(w)

    ours = cumulative(reference.values, reference.probabilities)
    return float(np.abs(cumulative(values, weights) - ours).max())


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*args, **options), time.process_time() - start


def race(model: Any, tokenizer: Any, prompt: str) -> dict[str, float]:
    """Each contender is timed once. Its error is a mean, since one draw's error is mostly luck.

    Further draws of 128 samples come from the reference, which costs nothing and spares them the
    cut at 7 tokens.
    """
    reference = number_distribution(model, tokenizer, prompt, width=REFERENCE_WIDTH, seed=99)
    samples, their_time = timed(generated, model, tokenizer, prompt, 128, max_new_tokens=7)
    trees = [timed(number_distribution, model, tokenizer, prompt, seed=seed) for seed in range(2)]
    rng = np.random.default_rng(0)
    counts = rng.binomial(128, reference.number_probability, 200).clip(1)
    draws = [rng.multinomial(count, reference.probabilities) for count in counts]
    return {
        "generate, s": their_time,
        "tree, s": statistics.mean(seconds for _, seconds in trees),
        "generate's error": largest_gap(samples, np.ones(len(samples)), reference),
        "mean error of 128": statistics.mean(
            largest_gap(reference.values, draw, reference) for draw in draws
        ),
        "tree's error": statistics.mean(
            largest_gap(tree.values, tree.probabilities, reference) for tree, _ in trees
        ),
    }


def agreement(model: Any, tokenizer: Any, prompt: str, count: int, tokens: int) -> dict[str, float]:
    samples: list[float] = []
    for done in range(0, count, BATCH):
        size = min(BATCH, count - done)
        caches = prompt_caches(model, tokenizer, prompt, size)
        samples += generated(model, tokenizer, prompt, size, max_new_tokens=tokens, **caches)
    usual = number_distribution(model, tokenizer, prompt)
    wide = number_distribution(model, tokenizer, prompt, width=REFERENCE_WIDTH)
    return {
        "a number, samples": len(samples) / count,
        "a number, tree": usual.number_probability,
        "gap, usual tree": largest_gap(samples, np.ones(len(samples)), usual),
        "gap, wide tree": largest_gap(samples, np.ones(len(samples)), wide),
        "gap by chance, 99%": float(stats.kstwo.ppf(0.99, len(samples))),
    }


@torch.no_grad()
def prompt_caches(model: Any, tokenizer: Any, prompt: str, count: int) -> dict[str, Any]:
    """Spares `generate` from reading the prompt for each of thousands of samples."""
    output = model(tokenizer(prompt, return_tensors="pt").input_ids[:, :-1], use_cache=True)
    caches = {name: x for name, x in output.items() if hasattr(x, "batch_repeat_interleave")}
    for cache in caches.values():
        cache.batch_repeat_interleave(count)
    return caches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=[PLAIN, CHAT])
    parser.add_argument("--kinds", nargs="+", choices=PROMPTS, default=list(PROMPTS))
    parser.add_argument("--agree", type=int, metavar="SAMPLES")
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16"])
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for name in args.models:
        model = AutoModelForCausalLM.from_pretrained(name, dtype=args.dtype)
        tokenizer = AutoTokenizer.from_pretrained(name)
        _, first = timed(number_distribution, model, tokenizer, "One and one make", width=4)
        print(f"\n{name} (the first call, which reads the vocabulary: {first:.2f} s)\n")
        results = {}
        for kind in args.kinds:
            if args.agree:
                prompt = prompt_for(tokenizer, kind)
                tokens = TOKENS[kind][len(tokenizer.tokenize("100")) == 3]
                results[kind] = agreement(model, tokenizer, prompt, args.agree, tokens)
            else:  # A chat's long prompt would flatter the tree, which reads it only once.
                results[kind] = race(model, tokenizer, PROMPTS[kind][0])
        rows = [[kind, *(f"{x:.3f}" for x in row.values())] for kind, row in results.items()]
        print(markdown_table([["prompt", *results[kind]], *rows]), flush=True)
        if not args.agree:
            total = {key: sum(row[key] for row in results.values()) for key in results[kind]}
            seconds = total["tree, s"] / total["generate, s"]
            error = total["tree's error"] / total["mean error of 128"]
            print(f"\nThe tree takes {seconds:.2f} of the time, for {error:.2f} of the error.")


if __name__ == "__main__":
    main()
