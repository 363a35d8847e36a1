"""`numviz tokenize`: one number's tokens and their values, or an audit of a text's numbers."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from numviz.analysis import audit
from numviz.cli import options
from numviz.errors import InputError
from numviz.tokenizers import Token, get_tokenizer
from numviz.tokenizers.base import number_notices
from numviz.writing.numbers import plain_text

DEFAULT_SCHEME = "nst3"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("number", nargs="?", help="as people type it: 1e-7, 1,234.5, '3 million'")
    subject.add_argument(
        "--text", metavar="FILE", help="audit the numbers of a text file; - is standard input"
    )
    parser.add_argument(
        "--scheme",
        action="append",
        help=f"nst1 to nst6, bpe-r2l, bpe-l2r or hf:NAME (default: {DEFAULT_SCHEME}); "
        "with --text, repeat it to compare schemes",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    text = parser.add_argument_group("with --text")
    text.add_argument("--decimal", choices=audit.DECIMAL_MARKS, help="the mark in 1,250 or 1.250")
    text.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    text.add_argument(
        "--list",
        metavar="N",
        type=options.whole_number(0, 1_000_000),
        help=f"how many inconsistently cut numbers and shapes to list (default: {audit.LISTED})",
    )


def run(args: argparse.Namespace) -> None:
    schemes = args.scheme or [DEFAULT_SCHEME]
    if args.text is not None:
        _print_audit(_audit(args, schemes), args.json)
    elif len(schemes) > 1 or args.decimal or args.encoding or args.list is not None:
        raise InputError("A second --scheme, --decimal, --encoding and --list need --text FILE.")
    else:
        _print_tokens(args.number, schemes[0], args.json)


def _audit(args: argparse.Namespace, schemes: list[str]) -> audit.Audit:
    with (
        sys.stdin.buffer if args.text == "-" else Path(args.text).open("rb") as file,
        tqdm(unit=" characters", unit_scale=True, delay=2, leave=False, disable=None) as bar,
    ):
        return audit.audit_file(
            file,
            schemes,
            encoding=args.encoding,
            decimal=args.decimal,
            listed=audit.LISTED if args.list is None else args.list,
            progress=bar.update,
        )


def _print_audit(found: audit.Audit, as_json: bool) -> None:
    options.notify([found.note])
    if as_json:
        options.print_json(found.to_dict())
        return
    print(f"Characters: {found.characters:,}. Numbers: {found.numbers:,}.", end=" ")
    print(f"Negative: {found.negative:,}.")
    if found.numbers:
        tables = audit.decade_table(found), audit.summary_table(found), *audit.cut_tables(found)
        for table in tables:
            print(f"\n{table.caption}")
            options.print_columns([table.columns, *table.rows])


def _print_tokens(number: str, scheme: str, as_json: bool) -> None:
    tokenizer = get_tokenizer(scheme)
    splits = {"tokens": tokenizer.tokenize(number)}
    if spaced := tokenizer.tokenize_after_space(number):
        splits["after_space"] = spaced
    options.notify(number_notices(number, tokenizer))
    if as_json:
        options.print_json({key: list(map(_fields, tokens)) for key, tokens in splits.items()})
        return
    for key, tokens in splits.items():
        if key == "after_space":
            print("\nAfter a space:")
        rows = [(token.text, _fields(token)["value"] or "") for token in tokens]
        options.print_columns([("token", "value"), *rows])


def _fields(token: Token) -> dict[str, str | None]:
    return {"text": token.text, "value": None if token.value is None else plain_text(token.value)}
