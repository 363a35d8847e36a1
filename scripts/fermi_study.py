"""Does a model's median or best guess beat its greedy answer, and how real are phantoms?

    python scripts/fermi_study.py test_realfp.json.gz

The file is a split of RealFP, from "How Much Coffee Was Consumed During EMNLP 2019? Fermi Problems:
A New Reasoning Challenge for AI": a JSON list of objects with a `question` and an `answer`.
Intervals are 95% bootstrap intervals over the questions. These come in a seeded random order, and
Ctrl-C reports on those that are done.
"""

import argparse
import contextlib
import gzip
import json
import random
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

import numviz
from numviz.hf import number_distribution
from numviz.writing.tables import markdown_table

ANSWER_START = "My best estimate is about"
GUESSES = ("greedy", "mode", "median", "best guess under MALL")


class Question(NamedTuple):
    text: str
    unit: str
    target: float


def read_questions(path: Path) -> list[Question]:
    """The questions whose answer is above 0, since errors are counted in decades."""
    data = path.read_bytes()
    questions = []
    for row in json.loads(gzip.decompress(data) if path.suffix == ".gz" else data):
        answer = str(row["answer"])
        found = numviz.find_numbers(answer)
        if found and found[0].value > 0:
            unit = (answer[: found[0].start] + answer[found[0].end :]).strip()
            questions.append(Question(row["question"].strip(), unit, float(found[0].value)))
    return questions


def answer(model: Any, tokenizer: Any, question: Question, phantoms: bool) -> dict[str, Any]:
    unit = f" Give the answer in {question.unit}." * bool(question.unit)
    chat = [
        {"role": "user", "content": question.text + unit},
        {"role": "assistant", "content": ANSWER_START},
    ]
    numbers = number_distribution(model, tokenizer, chat, phantoms=phantoms)
    guesses = numbers.greedy, numbers.mode, numbers.median, numbers.best_guess("mall")
    found = dict(zip(GUESSES, guesses, strict=True))
    found |= {"target": question.target, "a number comes next": numbers.number_probability}
    if numbers.phantoms:
        found["phantoms, independent digits"] = numbers.phantoms.probability
        found["phantoms, the model"] = numbers.phantoms.model_probability
    return found


def interval(sample: ArrayLike, places: int = 3) -> str:
    low, high = stats.bootstrap((sample,), np.mean, method="percentile", rng=0).confidence_interval
    return f"{np.mean(sample):.{places}f} ({low:.{places}f} to {high:.{places}f})"


def report(answers: list[dict[str, Any]]) -> str:
    scored = [row for row in answers if all((row[name] or 0) > 0 for name in GUESSES)]
    targets = np.array([row["target"] for row in scored])
    guesses = {name: np.array([row[name] for row in scored]) for name in GUESSES}
    errors = {name: np.abs(np.log10(guess / targets)) for name, guess in guesses.items()}
    costs = {name: numviz.mall(guess, targets).numpy() for name, guess in guesses.items()}
    rows = [("Answer", "LogMAE", "LogMAE minus greedy's", "MALL minus greedy's")] + [
        (
            name,
            interval(errors[name], 2),
            interval(errors[name] - errors["greedy"], 2) if name != "greedy" else "",
            interval(costs[name] - costs["greedy"], 2) if name != "greedy" else "",
        )
        for name in GUESSES
    ]
    shares = [("Probability", "Questions", "Mean")]
    for name in ("a number comes next", "phantoms, independent digits", "phantoms, the model"):
        if len(sample := [row[name] for row in answers if name in row]) > 1:
            shares.append((name, str(len(sample)), interval(sample, 5 if "model" in name else 3)))
    no_number = sum(row["greedy"] is None for row in answers)
    return (
        f"{len(scored)} of {len(answers)} questions have all four answers above 0. Greedy decoding "
        f"writes no number for {no_number}.\n\n{markdown_table(rows)}\n\n{markdown_table(shares)}"
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--questions", type=int, help="a seeded sample of so many (default: all)")
    parser.add_argument("--phantoms-every", type=int, default=1, metavar="N", help="default: 1")
    args = parser.parse_args(argv)
    questions = read_questions(args.file)
    random.Random(0).shuffle(questions)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype="auto")
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    answers = []
    with contextlib.suppress(KeyboardInterrupt):
        for count, question in enumerate(tqdm(questions[: args.questions], unit="question")):
            answers.append(answer(model, tokenizer, question, count % args.phantoms_every == 0))
    print(f"{args.model} in {model.dtype}. The file has {len(questions)} answers above 0.")
    print(report(answers))


if __name__ == "__main__":
    main()
