"""`numviz train`: one decoder, one seed. Also the options that `numviz bench` shares."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from numviz import lab
from numviz.cli import options
from numviz.cli.table_options import add_table_options, table_options
from numviz.errors import InputError, quoted
from numviz.outputs import require_replaceable, write_output
from numviz.writing.numbers import fixed_text, percent_text, short_text

if TYPE_CHECKING:
    from numviz.lab import Epoch, Neurons, Progress

CORPUS_HELP = "JSON Lines, CSV or .xlsx with text and value, plain text, Fermi JSON, or synthetic"
DECODER_HELP = "the names that `numviz decoders` lists"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", help=CORPUS_HELP)
    parser.add_argument(
        "--decoder", default="vocab-gm", help=f"one of {DECODER_HELP} (default vocab-gm)"
    )
    parser.add_argument("--seed", type=int, default=0, help="(default 0)")
    parser.add_argument("--save", metavar="FILE", type=Path, help="keep the run for numviz predict")
    options.add_force(parser)
    parser.add_argument(
        "--probe", metavar="DECADE", type=int, help="find the neuron that best knows this decade"
    )
    add_shared_arguments(parser)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test", metavar="CORPUS", help="score on this other corpus")
    parser.add_argument(
        "--split", choices=("test", "dev"), default="test", help="score on dev when you are tuning"
    )
    options.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")

    recipe = parser.add_argument_group("recipe")
    recipe.add_argument(
        "--preset",
        choices=lab.PRESETS,
        default="default",
        help="paper fine-tunes BERT-base as in Estimating Numbers without Regression",
    )
    for setting, kind in lab.Recipe.settings():
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if kind is not bool:
            how = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "NAME")}
        default = "" if setting.default is None else f" (default {setting.default})"
        meaning = setting.metadata["help"] + default
        recipe.add_argument(f"--{setting.name.replace('_', '-')}", help=meaning, **how)
    options.add_settings(parser, "a constant of the loss, as in delta=2 or huber.delta=2")
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.lab import check_decade, decoder_name, held_out, report, run_to_bytes

    recipe, decoder = chosen_recipe(args), decoder_name(args.decoder)
    _check_destination(args)
    corpus = read_corpus(args, args.corpus)
    test = read_corpus(args, args.test, for_testing=True) if args.test else corpus
    examples = held_out(test, args.split)
    if args.probe is not None:
        check_decade(args.probe, {example.value.adjusted() for example in examples})

    with tqdm(total=recipe.epochs, desc=decoder, **BAR_STYLE) as bar:
        trained = lab.train(
            corpus, decoder, seed=args.seed, recipe=recipe, device=args.device, progress=shown(bar)
        )
    if args.save:
        write_output(args.save, run_to_bytes(trained), args.force)
        print(f"Saved the run as {args.save}.", file=sys.stderr)
    score = lab.score(lab.evaluate(trained, corpus, test, args.split))
    neuron = None
    if args.probe is not None:
        neuron = _best_neuron(lab.probe_neurons(trained, examples).of_decade(args.probe))

    if args.json:
        extras = {
            "n_train": len(corpus.train),
            "n_dev": len(corpus.dev),
            "skipped": [row._asdict() for row in corpus.skipped],
            "best_epoch": trained.best_epoch,
            "curve": [epoch._asdict() for epoch in trained.curve],
            "recipe": dataclasses.asdict(recipe),
            "weight": trained.decoder.loss_weight,
            "probe": neuron,
        }
        print(json.dumps(score.to_json() | extras, allow_nan=False))
        return
    print(report.heading(score))
    lines = report.score_row(score) | {"seconds": fixed_text(round(score.seconds, 1), 1)}
    if trained.decoder.loss_weight is not None:
        lines["λ"] = short_text(trained.decoder.loss_weight, 3)
    if trained.curve:
        lines["epoch"] = f"{trained.best_epoch} of {len(trained.curve)}, chosen on dev"
    options.print_columns([(f"  {name}", cell) for name, cell in lines.items()])
    if neuron:
        precision, recall, f1 = (fixed_text(neuron[key], 2) for key in _NEURON_FIGURES)
        print(
            f"Neuron {neuron['neuron']} of layer {neuron['layer']} knows the decade best: "
            f"precision {precision}, recall {recall}, F1 {f1}."
        )


_NEURON_FIGURES = ("precision", "recall", "f1")
BAR_STYLE = {
    "bar_format": "{desc} {bar} epoch {n:.1f} of at most {total} [{elapsed}{postfix}]",
    "leave": False,
    "mininterval": 0.2 if sys.stderr.isatty() else 5,
    "delay": 0 if sys.stderr.isatty() else 5,
}


def shown(bar: tqdm) -> "Progress":
    def update(curve: Sequence["Epoch"], share: float) -> None:
        if curve:
            e_acc, log_mae = percent_text(curve[-1].dev_e_acc, 1), fixed_text(curve[-1].dev_log_mae)
            bar.set_postfix_str(f"dev E-Acc {e_acc}, LogMAE {log_mae}", refresh=False)
        bar.update(len(curve) + share - bar.n)

    return update


def chosen_recipe(args: argparse.Namespace) -> lab.Recipe:
    given = {field.name: getattr(args, field.name) for field, _ in lab.Recipe.settings()}
    changes = {name: value for name, value in given.items() if value is not None}
    return dataclasses.replace(
        lab.PRESETS[args.preset], constants=options.read_constants(args.set), **changes
    )


def read_corpus(args: argparse.Namespace, source: str, for_testing: bool = False) -> "lab.Corpus":
    from numviz.lab import LIMITS

    reading = dataclasses.replace(table_options(args), limits=LIMITS)
    corpus = lab.load_corpus(source, options=reading, for_testing=for_testing)
    print(*corpus.report(), sep="\n", file=sys.stderr)
    return corpus


def _check_destination(args: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail, or destroy a corpus, after the training."""
    if args.save is None:
        return
    if args.save.is_dir():
        raise InputError(f"{quoted(args.save, 200)} is a folder. Give --save a file name.")
    if args.save.resolve() in [Path(name).resolve() for name in (args.corpus, args.test) if name]:
        raise InputError("--save names the corpus itself. Choose another file.")
    require_replaceable(args.save, args.force)


def _best_neuron(neurons: "Neurons") -> dict[str, float]:
    layer, neuron = best = neurons.best()
    figures = {name: float(getattr(neurons, name)[best]) for name in _NEURON_FIGURES}
    return {"layer": layer, "neuron": neuron, **figures}
