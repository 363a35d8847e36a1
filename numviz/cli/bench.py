"""`numviz bench`: decoders × seeds in one table."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from numviz import lab
from numviz.cli import train
from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.lab.results import Result

DEFAULT_DECODERS = "median,subword,digit,scientific,vocab-gm,vocab-21,dexp,nst,nst-mall,xval-mall"
MAX_SEEDS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="+", metavar="corpus", help=train.CORPUS_HELP)
    parser.add_argument(
        "--decoders",
        default=DEFAULT_DECODERS,
        metavar="A,B",
        help=f"all, or any of {train.DECODER_HELP} (default {DEFAULT_DECODERS.replace(',', ', ')})",
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="use seeds 0 to N−1")
    parser.add_argument(
        "--pairs", default="", metavar="A:B,C:D", help="also print A − B, with paired intervals"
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
    train.check_writable(args.out)
    corpora = [train.read_corpus(args, source) for source in args.corpora]
    test = train.read_corpus(args, args.test, for_testing=True) if args.test else None
    print(f"Runs are kept in {args.out}. The same command resumes.", file=sys.stderr)

    scores, gaps, text = [], [], []
    for corpus in corpora:
        results = lab.by_decoder(_compare(args, corpus, test, decoders, recipe))
        table = [lab.score(*seeds) for seeds in results.values()]
        paired = {(a, b): lab.difference(results[a], results[b]) for a, b in pairs}
        scores += table
        gaps += [
            {"corpus": corpus.name, "decoder": a, "minus": b, **gap._asdict()}
            for (a, b), gap in paired.items()
        ]
        text += [report.heading(table[0]), report.markdown_table([*map(report.score_row, table)])]
        if paired:
            rows = [report.difference_row(*pair, gap) for pair, gap in paired.items()]
            text.append(report.markdown_table(rows))

    if args.json:
        print(json.dumps({"scores": [score.to_json() for score in scores], "differences": gaps}))
    elif args.csv:
        from numviz.figures.chart import Chart, Table
        from numviz.render.data import to_csv

        exact = [report.exact_row(score) for score in scores]
        print(to_csv(Chart(data=Table([*exact[0]], [[*row.values()] for row in exact]))), end="")
    else:
        print(*text, sep="\n\n")


def _decoders_and_pairs(args: argparse.Namespace) -> tuple[list[str], list[tuple[str, str]]]:
    from numviz.lab.decoders import decoder_name

    pairs = []
    for pair in filter(str.strip, args.pairs.split(",")):
        if pair.count(":") != 1:
            raise InputError(f"A pair is two decoders, as in nst-mall:nst, not {quoted(pair)}.")
        first, second = map(decoder_name, pair.split(":"))
        pairs.append((first, second))
    named = lab.DECODERS if args.decoders == "all" else map(decoder_name, args.decoders.split(","))
    return list(dict.fromkeys([*named, *(name for pair in pairs for name in pair)])), pairs


def _compare(
    args: argparse.Namespace,
    corpus: "lab.Corpus",
    test: "lab.Corpus | None",
    decoders: list[str],
    recipe: lab.Recipe,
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
        )
        for decoder in decoders:
            for seed in range(args.seeds):
                count = f"{len(results) + 1}/{len(decoders) * args.seeds}"
                bar.set_description_str(f"{corpus.name} {count}: {decoder}, seed {seed}", False)
                bar.set_postfix_str("", refresh=False)
                bar.n = bar.last_print_n = 0
                results.append(next(runs))
    return results
