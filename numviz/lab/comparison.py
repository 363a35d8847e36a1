"""Decoders × seeds, with each finished run kept so that an interrupted comparison resumes."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from numviz.files import write_atomically
from numviz.lab.corpus import Corpus
from numviz.lab.decoders import Design, decoder_name
from numviz.lab.decoders.names import recipes_for
from numviz.lab.recipe import READOUTS, Recipe, check_readout, check_seed
from numviz.lab.results import Result, evaluate, held_out
from numviz.lab.text import is_calendar
from numviz.lab.training import Progress, train
from numviz.losses import find_loss

FORMAT_VERSION = 2
TRAINING_VERSION = "0.1.0"
"""The last release that changed what training gives. Raising it makes stored results stale."""
_ADDED_IN_FORMAT_2 = ("readout", "weight", "constants")
log = logging.getLogger(__name__)


def compare(
    corpus: Corpus,
    decoders: Sequence[str],
    seeds: Sequence[int] = (0, 1, 2),
    *,
    recipe: Recipe | None = None,
    test: Corpus | None = None,
    split: str = "test",
    folder: Path | str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    readouts: Sequence[str] | None = None,
) -> Iterator[Result]:
    """Train and evaluate each decoder with each seed.

    Args:
        corpus: What `load_corpus` gave.
        decoders: Names, as `train` takes them.
        seeds: Each decoder is trained once with each of these.
        recipe: The training settings. By default they are those of `Recipe()`.
        test: Another corpus whose sentences to predict instead.
        split: "test", or "dev" while you are tuning.
        folder: Where to keep each result. It is reused whenever the same examples, recipe,
            decoder, loss function and seed come up, so an interrupted comparison resumes.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: As for `train`.
        readouts: Ways to read each trained model, of "own", "mode" and "median". By default it
            is the recipe's alone.

    Yields:
        One result for each decoder, seed and read-out, in that order.

    Raises:
        InputError: As `train` and `evaluate` do.

    Examples:
        >>> from numviz import lab
        >>> corpus = lab.load_corpus("synthetic")
        >>> [result.decoder for result in lab.compare(corpus, ["mean", "median"], seeds=[0])]
        ['mean', 'median']
    """
    recipe, names = recipe or Recipe(), [decoder_name(name) for name in decoders]
    recipes = recipes_for(names, recipe)
    wanted = [*map(check_readout, readouts or [recipe.readout])]
    calendar = [is_calendar(*example) for example in held_out(test or corpus, split)]
    for seed in seeds:
        check_seed(seed)
    data = [[(each.name, each.fingerprint) for each in (corpus, test or corpus)], split]
    for name in names:
        for seed in seeds:
            paths = [] if folder is None else _paths(folder, name, seed, data, recipes[name])
            found = (_kept(path, calendar) for path in paths)
            kept = next((each for each in found if each.keys() >= set(wanted)), None)
            if kept is None:
                options = {"recipe": recipes[name], "device": device, "progress": progress}
                run = train(corpus, name, seed=seed, **options)  # type: ignore[arg-type]
                every = READOUTS if paths else wanted
                kept = {how: evaluate(run, corpus, test, split, how) for how in every}
                if paths:
                    _keep(paths[0], kept, recipes[name], _fingerprint(name))
            yield from (kept[how] for how in wanted)


def by_decoder(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Each decoder's results, as `score` and `difference` take them.

    If there are several read-outs, a key names both, as in "nst@median".
    """
    grouped: dict[str, list[Result]] = {}
    are_several = len({result.readout for result in results}) > 1
    for result in results:
        grouped.setdefault(result.decoder + f"@{result.readout}" * are_several, []).append(result)
    return grouped


def _fingerprint(decoder: str) -> str:
    loss = Design.of(decoder).loss
    return loss and find_loss(loss).fingerprint


def _paths(
    folder: Path | str, decoder: str, seed: int, data: Sequence[object], recipe: Recipe
) -> list[Path]:
    """Where the run is kept, and then where format 1 would have kept it."""
    settings = [
        [FORMAT_VERSION, TRAINING_VERSION, *data, asdict(recipe), decoder, _fingerprint(decoder)]
    ]
    old = {name: x for name, x in asdict(recipe).items() if name not in _ADDED_IN_FORMAT_2}
    loss = Design.of(decoder).loss
    # Format 1 knew a loss by its name alone, which is enough only for a built-in one.
    if Recipe(**old) == recipe and (not loss or find_loss(loss).is_built_in):
        settings.append([1, "0.1.0", *data, old])
    stem = re.sub(r"[^a-z0-9_-]+", "_", decoder.lower())[:60]
    digests = (hashlib.sha256(json.dumps(each).encode()).hexdigest()[:16] for each in settings)
    return [Path(folder, f"{stem}-{seed}-{digest}.json") for digest in digests]


def _keep(path: Path, results: dict[str, Result], recipe: Recipe, fingerprint: str) -> None:
    stored = {
        "version": FORMAT_VERSION,
        "recipe": asdict(recipe),
        "loss": fingerprint,
        "result": results[recipe.readout].to_json(),
        "others": [r.to_json() for how, r in results.items() if how != recipe.readout],
    }
    write_atomically(path, json.dumps(stored, allow_nan=False).encode())


def _kept(path: Path, calendar: list[bool]) -> dict[str, Result]:
    try:
        stored = json.loads(path.read_bytes())
        # Format 1 has one read-out only, and does not say which targets are dates.
        listed = [stored["result"], *stored.get("others", [])]
        results = (Result.from_json(each | {"calendar": calendar}) for each in listed)
        return {result.readout: result for result in results}
    except FileNotFoundError:
        return {}
    except (ArithmeticError, LookupError, TypeError, ValueError):
        log.warning("%s is damaged, so that run is trained again.", path)
        return {}
