"""Fine-tune distilgpt2 with cross-entropy + a number loss through the Hugging Face Trainer.

    python examples/finetune.py                 # place-aware MALL on the model's own tokens
    python examples/finetune.py --nst           # NST tokens
    python examples/finetune.py --weight 0      # cross-entropy alone

The sentences are synthetic: the size of each number follows from the words before it. The model is
trained twice, with the number loss and with `weight=0`. The script ends with its distribution over
some animals' weights before training and after each run, which shows what the number loss did.
"""

import argparse
import random
import tempfile
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    TrainingArguments,
    set_seed,
)

from numviz.hf import (
    NumberDistribution,
    NumberLossTrainer,
    add_nst,
    number_coverage,
    number_distribution,
    number_loss,
)

TYPICAL_WEIGHTS = {"cat": 4, "dog": 25, "pig": 120, "horse": 500, "hippo": 1500, "whale": 90_000}
TEMPLATES = ["The {} weighs {} kg.", "A grown {} can reach {} kg.", "Weight of the {}: {} kg."]


def sentences(count: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    return [
        rng.choice(TEMPLATES).format(animal, round(typical * rng.lognormvariate(0, 0.2)))
        for animal, typical in rng.choices(list(TYPICAL_WEIGHTS.items()), k=count)
    ]


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a causal language model")
    parser.add_argument("--nst", action="store_true", help="add NST tokens to the model")
    parser.add_argument("--loss", default="mall", help='a name, or "formula:…"')
    parser.add_argument("--weight", type=float, default=0.3, help="λ, the number loss's weight")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--held-out", type=int, default=128, help="sentences to evaluate on")
    parser.add_argument(
        "--animals", nargs="+", choices=TYPICAL_WEIGHTS, default=["dog", "horse", "whale"]
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a folder to save the model and its tokenizer in")
    return parser.parse_args(argv)


def load(args: argparse.Namespace) -> tuple[Any, Any]:
    set_seed(args.seed)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    return model, add_nst(tokenizer, model) if args.nst else tokenizer


def train(
    model: Any, tokenizer: Any, texts: list[str], weight: float, args: argparse.Namespace
) -> tuple[dict[str, float], dict[str, float]]:
    """Train in place, and return the held-out losses before and after."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch,
            max_steps=args.steps,
            per_device_train_batch_size=args.batch_size,
            learning_rate=1e-4,
            save_strategy="no",
            dataloader_pin_memory=torch.cuda.is_available(),
            seed=args.seed,
        )
        trainer = NumberLossTrainer(
            model,
            arguments,
            data_collator=DataCollatorForLanguageModeling(tokenizer, mlm=False),
            train_dataset=[tokenizer(text) for text in texts],
            eval_dataset=[tokenizer(text) for text in sentences(args.held_out, seed=0)],
            criterion=number_loss(tokenizer, args.loss, weight),
        )

        def evaluate() -> dict[str, float]:
            found = trainer.evaluate()
            return {
                "cross-entropy": found["eval_cross_entropy"],
                "number loss": found["eval_number_loss"],
            }

        before = evaluate()
        trainer.train()
        return before, evaluate()


def beliefs(model: Any, tokenizer: Any, animals: list[str]) -> dict[str, NumberDistribution]:
    """The whole distribution of each animal's weight, as the model would write it."""
    return {
        animal: number_distribution(model, tokenizer, f"The {animal} weighs") for animal in animals
    }


def print_beliefs(stages: dict[str, dict[str, NumberDistribution]], animals: list[str]) -> None:
    line = "  {:<18}{:>10}{:>12}{:>12}{:>12}{:>16}".format
    for animal in animals:
        typical = TYPICAL_WEIGHTS[animal]
        print(f"\nThe {animal} weighs … (typically {typical:,} kg)")
        print(line("", "a number", "5%", "median", "95%", "within 2 times"))
        for stage, distributions in stages.items():
            numbers = distributions[animal]
            is_near = (numbers.values >= typical / 2) & (numbers.values <= typical * 2)
            quantiles = (f"{numbers.quantile(q):g}" for q in (0.05, 0.5, 0.95))
            near = numbers.probabilities[is_near].sum()
            print(line(stage, f"{numbers.number_probability:.0%}", *quantiles, f"{near:.0%}"))


def main(argv: list[str] | None = None) -> tuple[dict[str, float], dict[str, float]]:
    args = parse(argv)
    texts = sentences(args.steps * args.batch_size, args.seed + 1)
    model, tokenizer = load(args)
    print(number_coverage(tokenizer, texts))
    stages = {"before training": beliefs(model, tokenizer, args.animals)}
    before, after = train(model, tokenizer, texts, args.weight, args)
    stages[f"weight={args.weight:g}"] = beliefs(model, tokenizer, args.animals)
    if args.out:
        model.save_pretrained(args.out)
        tokenizer.save_pretrained(args.out)

    held_out = {"before training": before, f"weight={args.weight:g}": after}
    if args.weight:
        # The same start, batches and dropout, so that only the number loss differs.
        model, tokenizer = load(args)
        _, held_out["weight=0"] = train(model, tokenizer, texts, 0, args)
        stages["weight=0"] = beliefs(model, tokenizer, args.animals)

    for name in before:
        print(f"Held-out {name}: " + ", ".join(f"{x[name]:.3f} {k}" for k, x in held_out.items()))
    print_beliefs(stages, args.animals)
    return before, after


if __name__ == "__main__":
    main()
