"""Decoders × seeds, with each finished run kept so that an interrupted comparison resumes."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from numviz import __version__
from numviz.files import write_atomically
from numviz.lab.corpus import Corpus
from numviz.lab.decoders import decoder_name
from numviz.lab.recipe import Recipe, check_seed
from numviz.lab.results import Result, evaluate, held_out
from numviz.lab.training import Progress, train

FORMAT_VERSION = 1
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
) -> Iterator[Result]:
    """Yield the result of each decoder with each seed.

    With a `folder`, each result is written there, and is reused whenever the same examples, recipe,
    decoder and seed come up again.
    """
    recipe, names = recipe or Recipe(), [decoder_name(name) for name in decoders]
    held_out(test or corpus, split)
    for seed in seeds:
        check_seed(seed)
    corpora = [(each.name, each.fingerprint) for each in (corpus, test or corpus)]
    setting = json.dumps([FORMAT_VERSION, __version__, corpora, split, asdict(recipe)])
    digest = hashlib.sha256(setting.encode()).hexdigest()[:16]
    for name in names:
        for seed in seeds:
            path = None if folder is None else Path(folder, f"{name}-{seed}-{digest}.json")
            result = _kept(path) if path else None
            if result is None:
                run = train(
                    corpus, name, seed=seed, recipe=recipe, device=device, progress=progress
                )
                result = evaluate(run, corpus, test, split)
                if path:
                    _keep(path, result, recipe)
            yield result


def by_decoder(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Each decoder's results, as `score` and `difference` take them."""
    grouped: dict[str, list[Result]] = {}
    for result in results:
        grouped.setdefault(result.decoder, []).append(result)
    return grouped


def _keep(path: Path, result: Result, recipe: Recipe) -> None:
    stored = {"version": FORMAT_VERSION, "recipe": asdict(recipe), "result": result.to_json()}
    write_atomically(path, json.dumps(stored, allow_nan=False).encode())


def _kept(path: Path) -> Result | None:
    try:
        return Result.from_json(json.loads(path.read_bytes())["result"])
    except FileNotFoundError:
        return None
    except (ArithmeticError, LookupError, TypeError, ValueError):
        log.warning("%s is damaged, so that run is trained again.", path)
        return None
