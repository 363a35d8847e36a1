"""`numviz tokenize`: one number's tokens and their values."""

import argparse

from numviz.cli import options
from numviz.tokenizers import Token, get_tokenizer
from numviz.tokenizers.base import number_notices
from numviz.writing.numbers import plain_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("number", help="as people type it: 1e-7, 1,234.5, '3 million'")
    options.add_scheme(parser)


def run(args: argparse.Namespace) -> None:
    tokenizer = get_tokenizer(args.scheme)
    splits = {"tokens": tokenizer.tokenize(args.number)}
    if spaced := tokenizer.tokenize_after_space(args.number):
        splits["after_space"] = spaced
    options.notify(number_notices(args.number, tokenizer))
    if args.json:
        options.print_json({key: list(map(_fields, tokens)) for key, tokens in splits.items()})
        return
    for key, tokens in splits.items():
        if key == "after_space":
            print("\nAfter a space:")
        rows = [(token.text, _fields(token)["value"] or "") for token in tokens]
        options.print_columns([("token", "value"), *rows])


def _fields(token: Token) -> dict[str, str | None]:
    return {"text": token.text, "value": None if token.value is None else plain_text(token.value)}
