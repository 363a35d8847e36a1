"""What the image process runs. It imports little, so that the process stays small."""

from typing import Any

from numviz.figures.chart import Chart


def draw(chart: Chart, format: str, options: dict[str, Any]) -> bytes:
    from numviz.render.image import to_image

    return to_image(chart, format=format, **options)
