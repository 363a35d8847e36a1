"""`numviz bench`: decoders × seeds in one table."""

import argparse
import json
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from numviz import lab
from numviz.cli import train
from numviz.errors import InputError, quoted
from numviz.files import require_writable
from numviz.lab import check_readout
from numviz.writing.tables import csv_table, markdown_table

if TYPE_CHECKING:
    from numviz.lab import Result

DEFAULT_DECODERS = "median,subword,digit,scientific,vocab-gm,vocab-21,dexp,nst,nst-mall,xval-mall"
MAX_SEEDS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="+", metavar="corpus", help=train.CORPUS_HELP)
    parser.add_argument(
        "--decoders",
        default=DEFAULT_DECODERS,
        metavar="A,B",
        help="all, for the papers' decoders and those of your registered losses, or any of "
        f"{train.DECODER_HELP} "
        f"(default {DEFAULT_DECODERS.replace(',', ', ')})",
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="use seeds 0 to N−1")
    parser.add_argument(
        "--pairs", default="", metavar="A:B,C:D", help="also print A − B, with paired intervals"
    )
    parser.add_argument(
        "--readouts",
        metavar="A,B",
        help="score each trained model by these: own, mode, median (default: that of --readout)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("runs"),
        metavar="DIR",
        help="where finished runs are kept, so that the same command resumes (default runs)",
    )
    parser.add_argument("--csv", action="store_true", help="print CSV, at full precision")
    train.add_shared_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.lab import report

    if not 1 <= args.seeds <= MAX_SEEDS:
        raise InputError(f"--seeds is a count from 1 to {MAX_SEEDS}, not {args.seeds}.")
    if args.json and args.csv:
        raise InputError("Choose --json or --csv, not both.")
    recipe, (decoders, pairs) = train.chosen_recipe(args), _decoders_and_pairs(args)
    readouts = [*dict.fromkeys(map(check_readout, (args.readouts or recipe.readout).split(",")))]
    require_writable(args.out / "run.json")
    corpora = [train.read_corpus(args, source) for source in args.corpora]
    test = train.read_corpus(args, args.test, for_testing=True) if args.test else None
    print(f"Runs are kept in {args.out}. The same command resumes.", file=sys.stderr)

    scores, gaps, text = [], [], []
    for corpus in corpora:
        found = _compare(args, corpus, test, decoders, recipe, readouts)
        for readout in readouts:
            results = lab.by_decoder([result for result in found if result.readout == readout])
            table = [lab.score(*seeds) for seeds in results.values()]
            paired = {(a, b): lab.difference(results[a], results[b]) for a, b in pairs}
            scores += table
            gaps += [
                {
                    "corpus": corpus.name,
                    "decoder": a,
                    "minus": b,
                    "readout": readout,
                    **gap._asdict(),
                }
                for (a, b), gap in paired.items()
            ]
            text += [report.heading(table[0]), markdown_table(_cells(map(report.score_row, table)))]
            if paired:
                rows = (report.difference_row(*pair, gap) for pair, gap in paired.items())
                text.append(markdown_table(_cells(rows)))

    if args.json:
        print(json.dumps({"scores": [score.to_json() for score in scores], "differences": gaps}))
    elif args.csv:
        print(csv_table(_cells(map(report.exact_row, scores))), end="")
    else:
        print(*text, sep="\n\n")


def _cells(rows: Iterable[Mapping[str, Any]]) -> list[list[Any]]:
    listed = list(rows)
    return [[*listed[0]], *([*row.values()] for row in listed)]


def _decoders_and_pairs(args: argparse.Namespace) -> tuple[list[str], list[tuple[str, str]]]:
    from numviz.lab import decoder_name, every_decoder
    from numviz.losses import split_losses

    pairs = []
    for pair in split_losses(args.pairs):
        # A loss's own name may end in -loss, so a lone colon always parts the two.
        halves = re.split("(?<!-formula)(?<!-loss):" if pair.count(":") > 1 else ":", pair)
        if len(halves) != 2:
            raise InputError(f"A pair is two decoders, as in nst-mall:nst, not {quoted(pair)}.")
        pairs.append((decoder_name(halves[0]), decoder_name(halves[1])))
    typed = every_decoder() if args.decoders == "all" else split_losses(args.decoders) or [""]
    named = [*map(decoder_name, typed), *(name for pair in pairs for name in pair)]
    return list(dict.fromkeys(named)), pairs


def _compare(
    args: argparse.Namespace,
    corpus: "lab.Corpus",
    test: "lab.Corpus | None",
    decoders: list[str],
    recipe: lab.Recipe,
    readouts: list[str],
) -> list["Result"]:
    results: list[Result] = []
    with tqdm(total=recipe.epochs, **train.BAR_STYLE) as bar:
        runs = lab.compare(
            corpus,
            decoders,
            range(args.seeds),
            recipe=recipe,
            test=test,
            split=args.split,
            folder=args.out,
            device=args.device,
            progress=train.shown(bar),
            readouts=readouts,
        )
        for decoder in decoders:
            for seed in range(args.seeds):
                count = f"{len(results) // len(readouts) + 1}/{len(decoders) * args.seeds}"
                bar.set_description_str(f"{corpus.name} {count}: {decoder}, seed {seed}", False)
                bar.set_postfix_str("", refresh=False)
                bar.n = bar.last_print_n = 0
                results += [next(runs) for _ in readouts]
    return results
