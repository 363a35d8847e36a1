"""CPU seconds for the PNG of every figure, preset and view: python -m benchmarks.images"""

import statistics
import time

from numviz.figures import FIGURES, get_figure
from numviz.render.image import to_image

VIEWS = {
    "explorer": [
        {"view": view, "precision": precision}
        for view in ("map", "surface")
        for precision in ("float64", "float16")
    ]
}


def main() -> None:
    first = get_figure("fig1")
    to_image(first.chart(), first.heading)  # Loads the fonts.
    seconds = {}
    for name in FIGURES:
        figure = get_figure(name)
        for texts in ({}, *figure.presets.values(), *VIEWS.get(name, ())):
            settings = figure.read(texts)
            if not (figure.slow and figure.slow(settings)):
                start = time.process_time()
                to_image(figure.for_print(settings), figure.heading)
                seconds[f"{name} {dict(texts)}"] = time.process_time() - start
    print(
        f"{len(seconds)} images, median {statistics.median(seconds.values()):.2f} s. The slowest:"
    )
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:5]:
        print(f"  {seconds[name]:.2f} s  {name}")


if __name__ == "__main__":
    main()
