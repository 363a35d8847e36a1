"""`numviz boundary`: the outcomes of a model that hesitates between numbers."""

import argparse
import math

from numviz.cli import options
from numviz.tokenizers import get_tokenizer
from numviz.tokenizers.base import number_notices
from numviz.writing.numbers import plain_text, short_text

MOST_PRINTED = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidates", nargs="+", help="the numbers that the model is torn between")
    parser.add_argument("--target", required=True, help="the true value")
    parser.add_argument("--weights", nargs="+", type=options.number, help="one for each candidate")
    parser.add_argument(
        "--edit",
        action="append",
        default=[],
        metavar="POSITION=P:P",
        help="replace one position's probabilities, as in 2=0.9:0.1",
    )
    parser.add_argument("--coherence", type=options.number, default=0, help="0 (default) to 1")
    parser.add_argument("--temperature", type=options.number, default=1, help="default: 1")
    options.add_scheme(parser)
    options.add_loss(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.boundary import edit_notices, read_edits, read_numbers, softmax_boundary
    from numviz.losses import get_loss

    tokenizer = get_tokenizer(args.scheme)
    candidates, notices = read_numbers("; ".join(args.candidates))
    edits = read_edits(args.edit)
    result = softmax_boundary(
        candidates,
        args.target,
        weights=args.weights,
        edits=edits,
        coherence=args.coherence,
        temperature=args.temperature,
        scheme=tokenizer,
        loss=get_loss(args.loss, **options.read_constants(args.set)),
    )
    options.notify([*notices, *map(tokenizer.notice, candidates)])
    options.notify([*number_notices(args.target, tokenizer), *edit_notices(edits), *result.notices])
    names = ("phantom_probability", "per_token_loss", "decoded_loss", "deferred_loss")
    totals = {name: getattr(result, name) for name in names}
    if args.json:
        outcomes = [
            {"value": plain_text(o.value), "probability": o.probability, "phantom": o.phantom}
            for o in result.outcomes
        ]
        known = {name: None if math.isnan(value) else value for name, value in totals.items()}
        options.print_json({"outcomes": outcomes, **known})
        return
    likeliest = sorted(result.outcomes, key=lambda o: -o.probability)[:MOST_PRINTED]
    if len(likeliest) < len(result.outcomes):
        count = len(result.outcomes)
        options.notify([f"The {MOST_PRINTED} likeliest of {count:,} outcomes; --json has all."])
    rows = [
        (plain_text(o.value), short_text(o.probability), short_text(o.loss), "phantom" * o.phantom)
        for o in sorted(likeliest, key=lambda o: o.value)
    ]
    options.print_columns([("number", "probability", args.loss, ""), *rows])
    print()
    options.print_columns([(k.replace("_", " "), short_text(v, 6)) for k, v in totals.items()])
