"""`numviz predict`: fill the [MASK] of sentences with a saved run."""

import argparse
import json

from numviz import lab
from numviz.cli import options
from numviz.lab import READOUTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="RUN", help="a file from numviz train --save")
    parser.add_argument("sentences", nargs="+", metavar="SENTENCE", help="with one [MASK]")
    parser.add_argument("--readout", choices=READOUTS, help="(default: that of the training)")
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from numviz.lab import MASK, masked_sentence, show_number

    texts = [masked_sentence(sentence) for sentence in args.sentences]
    values = lab.load_run(args.file, args.device).predict(texts, args.readout)
    filled = zip(texts, values, strict=True)
    if args.json:
        print(json.dumps([{"text": text, "value": v and format(v, "f")} for text, v in filled]))
    else:
        for text, value in filled:
            print(text.replace(MASK, f"[{show_number(value)}]"))
