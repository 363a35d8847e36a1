"""`numviz compare`: a prediction against a target, token by token and as a whole."""

import argparse
import math

from numviz.argument_values import PAIRINGS
from numviz.cli import options
from numviz.writing.numbers import short_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pred", help="the prediction")
    parser.add_argument("target", help="the true value")
    options.add_scheme(parser)
    options.add_loss(parser)
    parser.add_argument(
        "--pairing", choices=PAIRINGS, default="auto", help="auto: by slot, if the scheme has slots"
    )


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.aggregation import compare, comparison_notices
    from numviz.losses import get_loss

    loss = get_loss(args.loss, **options.read_constants(args.set))
    result = compare(args.pred, args.target, args.scheme, loss, pairing=args.pairing)
    options.notify(comparison_notices(args.pred, args.target, args.scheme))
    pairs = [[token.text if token else None for token in (p.pred, p.target)] for p in result.pairs]
    losses = [pair.loss for pair in result.pairs]
    totals = {"leading": result.leading, "aggregated": result.aggregated, "decoded": result.decoded}
    if args.json:
        known = {name: None if math.isnan(value) else value for name, value in totals.items()}
        options.print_json({"per_token": losses, "pairs": pairs, **known})
        return
    rows = [
        (pred or "–", target or "–", short_text(value, 6))
        for (pred, target), value in zip(pairs, losses, strict=True)
    ]
    options.print_columns([("prediction", "target", args.loss), *rows])
    print()
    options.print_columns([(name, short_text(value, 6)) for name, value in totals.items()])
