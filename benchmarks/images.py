"""CPU seconds for each PNG, against a plain matplotlib plot: python -m benchmarks.images"""

import io
import time
from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from numviz.figures import FIGURES, get_figure
from numviz.render.formats import DPI
from numviz.render.image import to_image


def cpu_seconds(work: Callable[[], object]) -> float:
    """The better of two runs, since the first loads the fonts."""
    times = []
    for _ in range(2):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def plain_plot() -> None:
    figure = Figure(figsize=(7.5, 5.2))
    figure.subplots().plot(range(240))
    figure.savefig(io.BytesIO(), dpi=DPI)


def main() -> None:
    charts = {name: get_figure(name).chart() for name in FIGURES}
    for view in ("map", "surface"):
        chart = get_figure("explorer").chart(view=view, precision="float16")
        charts[f"explorer, {view}, float16"] = chart
    baseline = cpu_seconds(plain_plot)
    print(f"{'plain plot':<28}{baseline:.2f} s")
    for name, chart in charts.items():
        seconds = cpu_seconds(partial(to_image, chart))
        print(f"{name:<28}{seconds:.2f} s  {seconds / baseline:.1f}×")


if __name__ == "__main__":
    main()
