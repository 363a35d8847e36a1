"""Bytes and server CPU time of a slider move: python -m benchmarks.moves [--baseline CHECKOUT]

A move is a sweep and, on release, a chart. Each takes a slider at random, from where the move
before it ended, so hardly any sweep is cached. Every figure counts the same.
"""

import argparse
import contextlib
import http.client
import random
import statistics
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.servers import cpu_seconds, numviz_app
from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.settings import controls_of
from numviz.live.recording import sliders_of
from tests.support import App

FIGURES = [*(f"fig{number}" for number in range(1, 10)), "explorer", "race", "logits", "boundary"]
MOVES, ROUNDS = 10, 4


class Version:
    def __init__(self, app: App) -> None:
        self.app = app
        self.bytes = dict.fromkeys(FIGURES, 0)
        self.seconds = dict.fromkeys(FIGURES, 0.0)

    def play(self, figure: str, moves: list[tuple[str, str, bool]]) -> None:
        connection = http.client.HTTPConnection(urlsplit(self.app.url).netloc)
        start = cpu_seconds(self.app)
        for sweep, chart, is_playable in moves:
            for route in [sweep] if is_playable else [sweep, chart]:
                connection.request("GET", f"/numviz/figures/{figure}/{route}")
                response = connection.getresponse()
                body = response.read()
                if response.status != 200:
                    raise RuntimeError(f"{figure}/{route}: {body.decode()}")
                self.bytes[figure] += len(body)
        self.seconds[figure] += cpu_seconds(self.app) - start

    def per_move(self, figures: list[str]) -> tuple[float, float]:
        """Kilobytes and milliseconds."""
        size = statistics.mean(self.bytes[figure] for figure in figures) / 1e3
        time = statistics.mean(self.seconds[figure] for figure in figures) * 1e3
        return size / MOVES / ROUNDS, time / MOVES / ROUNDS

    def knows(self, figure: str, texts: dict[str, str]) -> bool:
        connection = http.client.HTTPConnection(urlsplit(self.app.url).netloc)
        connection.request("GET", f"/numviz/figures/{figure}/download.py?{urlencode(texts)}")
        return connection.getresponse().status == 200


def moves_of(name: str, versions: list[Version]) -> Iterator[tuple[str, str, bool]]:
    """Nobody lets go where the chart is only a message, as with an empty range."""
    figure, chance = get_figure(name), random.Random(name)
    texts: dict[str, str] = {}
    while True:
        settings = figure.read(texts)
        moved = chance.choice(sliders_of(figure, settings))
        slider = controls_of(settings)[moved]
        after = texts | {moved: slider.write(chance.choice(slider.stops))}
        with contextlib.suppress(InputError):
            figure.chart(**after)
            if all(version.knows(name, after) for version in versions):
                others = urlencode({other: text for other, text in texts.items() if other != moved})
                yield f"sweep/{moved}?{others}", f"chart?{urlencode(after)}", slider.playable
                texts = after


def measure(versions: list[Version]) -> None:
    walks = {name: moves_of(name, versions) for name in FIGURES}
    for _ in range(ROUNDS):
        for name, walk in walks.items():
            moves = [next(walk) for _ in range(MOVES)]
            for version in versions:
                version.play(name, moves)
    for label, figures in [*((name, [name]) for name in FIGURES), ("mean", FIGURES)]:
        (size, time), *baseline = (version.per_move(figures) for version in versions)
        line = f"{label:9}{size:6.0f} kB{time:7.1f} ms"
        for old_size, old_time in baseline:
            line += f"   baseline{old_size:6.0f} kB{old_time:7.1f} ms"
            line += f"   ratio {size / old_size:.2f} and {time / old_time:.2f}"
        print(line)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout, with its own .venv")
    folder = parser.parse_args().baseline
    with contextlib.ExitStack() as servers:
        versions = [Version(servers.enter_context(numviz_app()))]
        if folder:
            versions.append(Version(servers.enter_context(numviz_app(folder))))
        measure(versions)
