"""`numviz train`: one decoder, one seed. Also the options that `numviz bench` shares."""

import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from numviz import lab
from numviz.cli.table_options import add_table_options, table_options
from numviz.errors import InputError, quoted

if TYPE_CHECKING:
    from numviz.lab.model import Epoch
    from numviz.lab.probe import Neurons
    from numviz.lab.training import Progress

CORPUS_HELP = "JSON Lines, CSV or .xlsx with text and value, plain text, Fermi JSON, or synthetic"
DECODER_HELP = (
    "mean, median, mode, subword, digit, scientific, vocab-am, vocab-gm, vocab-21, vocab-21-paper, "
    "dexp, dexp-median, xval-mse, xval-msle, xval-mall, or nst, nst-ntl, nst-mall and "
    "nst-mall-deferred, each of which can end in -triangle or -repair"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", help=CORPUS_HELP)
    parser.add_argument("--decoder", default="vocab-gm", help=f"{DECODER_HELP} (default vocab-gm)")
    parser.add_argument("--seed", type=int, default=0, help="(default 0)")
    parser.add_argument("--save", metavar="FILE", type=Path, help="keep the run for numviz predict")
    parser.add_argument(
        "--probe", metavar="DECADE", type=int, help="find the neuron that best knows this decade"
    )
    add_shared_arguments(parser)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test", metavar="CORPUS", help="score on this other corpus")
    parser.add_argument(
        "--split", choices=("test", "dev"), default="test", help="score on dev when you are tuning"
    )
    parser.add_argument("--device", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--json", action="store_true", help="print JSON")

    recipe = parser.add_argument_group("recipe")
    recipe.add_argument(
        "--preset",
        choices=lab.PRESETS,
        default="default",
        help="paper fine-tunes BERT-base as in Estimating Numbers without Regression",
    )
    for setting in dataclasses.fields(lab.Recipe):
        kind = type(setting.default)
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if kind is not bool:
            how = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "NAME")}
        meaning = f"{setting.metadata['help']} (default {setting.default})"
        recipe.add_argument(f"--{setting.name.replace('_', '-')}", help=meaning, **how)
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from numviz.lab import report
    from numviz.lab.decoders import decoder_name
    from numviz.lab.probe import check_decade
    from numviz.lab.results import held_out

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
        lab.save_run(trained, args.save)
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
            "probe": neuron,
        }
        print(json.dumps(score.to_json() | extras, allow_nan=False))
        return
    print(report.heading(score))
    for name, cell in report.score_row(score).items():
        print(f"  {name:<10}{cell}")
    print(f"  {'seconds':<10}{score.seconds:.1f}")
    if trained.curve:
        print(f"  {'epoch':<10}{trained.best_epoch} of {len(trained.curve)}, chosen on dev")
    if neuron:
        print(
            "Neuron {neuron} of layer {layer} knows the decade best: precision {precision:.2f}, "
            "recall {recall:.2f}, F1 {f1:.2f}.".format(**neuron)
        )


BAR_STYLE = {
    "bar_format": "{desc} {bar} epoch {n:.1f} of at most {total} [{elapsed}{postfix}]",
    "leave": False,
    "mininterval": 0.2 if sys.stderr.isatty() else 5,
    "delay": 0 if sys.stderr.isatty() else 5,
}


def shown(bar: tqdm) -> "Progress":
    def update(curve: Sequence["Epoch"], share: float) -> None:
        if curve:
            dev = f"dev E-Acc {curve[-1].dev_e_acc:.1%}, LogMAE {curve[-1].dev_log_mae:.3f}"
            bar.set_postfix_str(dev, refresh=False)
        bar.update(len(curve) + share - bar.n)

    return update


def chosen_recipe(args: argparse.Namespace) -> lab.Recipe:
    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(lab.Recipe)}
    changes = {name: value for name, value in given.items() if value is not None}
    return dataclasses.replace(lab.PRESETS[args.preset], **changes)


def read_corpus(args: argparse.Namespace, source: str, for_testing: bool = False) -> "lab.Corpus":
    from numviz.lab.corpus_files import LIMITS

    options = dataclasses.replace(table_options(args), limits=LIMITS)
    corpus = lab.load_corpus(source, options=options, for_testing=for_testing)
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
    check_writable(args.save.parent)


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write in {quoted(folder, 200)}. Choose another folder.")


def _best_neuron(neurons: "Neurons") -> dict[str, float]:
    layer, neuron = best = neurons.best()
    figures = {name: float(getattr(neurons, name)[best]) for name in ("precision", "recall", "f1")}
    return {"layer": layer, "neuron": neuron, **figures}
