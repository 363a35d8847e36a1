"""Fine-tune distilgpt2 with cross-entropy + a number loss through the Hugging Face Trainer.

    python examples/finetune.py                 # place-aware MALL on the model's own tokens
    python examples/finetune.py --nst           # NST tokens
    python examples/finetune.py --weight 0      # cross-entropy alone, to compare

The sentences are synthetic: the size of each number follows from the words before it.
"""

import argparse
import random
import tempfile

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    TrainingArguments,
    set_seed,
)

from numviz.hf import NumberLossTrainer, add_nst, number_coverage, number_loss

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
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a folder to save the model and its tokenizer in")
    return parser.parse_args(argv)


def main(argv: list[str] | None = None) -> tuple[dict[str, float], dict[str, float]]:
    args = parse(argv)
    set_seed(args.seed)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    if args.nst:
        tokenizer = add_nst(tokenizer, model)
    training = sentences(args.steps * args.batch_size, args.seed + 1)
    print(number_coverage(tokenizer, training))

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
            train_dataset=[tokenizer(text) for text in training],
            eval_dataset=[tokenizer(text) for text in sentences(args.held_out, seed=0)],
            criterion=number_loss(tokenizer, args.loss, args.weight),
        )

        def evaluate() -> dict[str, float]:
            found = trainer.evaluate()
            return {
                "cross-entropy": found["eval_cross_entropy"],
                "number loss": found["eval_number_loss"],
            }

        before = evaluate()
        trainer.train()
        after = evaluate()

    for name in before:
        print(f"Held-out {name}: {before[name]:.3f} before, {after[name]:.3f} after")
    if args.out:
        model.save_pretrained(args.out)
        tokenizer.save_pretrained(args.out)
    return before, after


if __name__ == "__main__":
    main()
