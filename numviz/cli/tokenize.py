"""`numviz tokenize`: one number's tokens and their values."""

import argparse

from numviz.cli import options
from numviz.reading import plain_text
from numviz.tokenizers import get_tokenizer
from numviz.tokenizers.base import number_notices


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("number", help="as people type it: 1e-7, 1,234.5, '3 million'")
    options.add_scheme(parser)


def run(args: argparse.Namespace) -> None:
    tokenizer = get_tokenizer(args.scheme)
    tokens = [
        (token.text, None if token.value is None else plain_text(token.value))
        for token in tokenizer.tokenize(args.number)
    ]
    options.notify(number_notices(args.number, tokenizer))
    if args.json:
        options.print_json({"tokens": [{"text": text, "value": value} for text, value in tokens]})
    else:
        options.print_columns([("token", "value"), *((t, value or "") for t, value in tokens)])
