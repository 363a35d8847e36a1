"""A loss landscape as its user holds it: numbers to read, weights to check, a figure to show."""

import copy
import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numviz.analysis.landscape.figure import landscape_figure
from numviz.analysis.landscape.planes import Plane
from numviz.analysis.landscape.results import Heights
from numviz.analysis.landscape.saved import MOST_BYTES, from_bytes, require_place, to_bytes
from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure, as_texts
from numviz.files import write_atomically
from numviz.live.standalone import to_html
from numviz.render.data import to_csv
from numviz.render.formats import IMAGE_TYPES, read_width


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Landscape(Heights):
    """The mean of each loss on a plane through a model's weights.

    Attributes:
        x: (size,), the grid's columns. The model itself is at x = y = 0.
        y: (size,), its rows.
        values: For each loss, an array indexed [y, x], with NaN where the loss has no value.
        centre: Each loss at the model's own weights.
        labels: Each loss's name in a chart.
        plane: "random", "hessian" or "paths".
        seed: The seed of the plane.
        eigenvalues: On the Hessian's plane, the first loss's two largest, the larger first.
        paths: For each path, its checkpoints' shadows in `x` and `y`, their true losses in
            `values[loss]`, their `steps`, and in `held` the share of it that lies in the plane.
        pulls: The targets' `decades` (None for 0), their `counts`, and each one's share of the
            gradient in `shares[loss]`. None if the targets are classes or tokens.
        notes: For a loss that has no value at the model, why. For one that is no mean over
            examples, that it is the mean over batches.

    Examples:
        >>> import numviz, torch
        >>> x, y = torch.rand(50, 3), torch.rand(50)
        >>> numviz.loss_landscape(torch.nn.Linear(3, 1), (x, y), ["mse", "ntl"], size=5)
        <Landscape of MSE, NTL on a random plane, 5 × 5>
    """

    _state: Any = None
    _plane: Plane | None = None

    def weights_at(self, x: float, y: float) -> dict[str, Any]:
        """Return the state dict at a point of the plane, so that its value can be checked.

        Args:
            x: The distance along the first direction, in the units of `self.x`.
            y: The distance along the second.

        Returns:
            New tensors on the CPU, for `model.load_state_dict`.

        Raises:
            InputError: If the landscape was opened from a file, which holds no weights.

        Examples:
            >>> import numviz, torch
            >>> model, x, y = torch.nn.Linear(3, 1), torch.rand(50, 3), torch.rand(50, 1)
            >>> surface = numviz.loss_landscape(model, (x, y), ["mse"], size=5)
            >>> _ = model.load_state_dict(surface.weights_at(surface.x[4], surface.y[1]))
            >>> bool(abs((model(x) - y).square().mean() - surface.values["mse"][1, 4]) < 1e-5)
            True
        """
        if self._plane is None:
            raise InputError(
                "A saved landscape holds no weights. Compute it again with the same seed."
            )
        state = copy.deepcopy(self._state)
        for name in self._plane.across:
            self._plane.at(name, float(x), float(y), out=state[name])
        return state

    @functools.cached_property
    def figure(self) -> Figure[Any]:
        """The figure with its controls, which `numviz.show` and the app make live."""
        return landscape_figure(self)

    def chart(self, view: str = "map", **settings: Any) -> Chart:
        """Return a chart, which shows itself in a notebook.

        Args:
            view: "map", "3d", "cut", "paths" for the true loss along each path, or "pulls".
            **settings: `losses` lists those to show. `along` is the cut's direction, "x" or "y",
                and `at` its place on the other axis. `progress` ends the paths at that share.

        Returns:
            A `Chart`, with `to_frame()` and `to_plotly()`.

        Raises:
            InputError: If a setting is unknown or out of range.

        Examples:
            >>> import numviz, torch
            >>> x, y = torch.rand(50, 3), torch.rand(50)
            >>> surface = numviz.loss_landscape(torch.nn.Linear(3, 1), (x, y), ["mse"], size=5)
            >>> len(surface.chart("cut").to_frame())
            5
        """
        return self.figure.chart(view=view, **settings)

    def save(
        self, file: str | os.PathLike[str], *, width: str = "", bare: bool = False, **settings: Any
    ) -> None:
        """Write the landscape for `open_landscape` and the app, or write its figure.

        Args:
            file: A name that ends in .png, .svg, .pdf, .csv or .html gets the figure. A neutral
                one, such as "surface.json", gets the landscape, with no code and no weights.
            width: An image's printed width, such as "3.25in" or "column".
            bare: Whether an image leaves its title and notes to a caption.
            **settings: The figure's settings, as for `chart`.

        Raises:
            InputError: If a setting is unknown or out of range, the name means another format,
                such as .pt or .jpg, or the landscape would replace a file that is no landscape.
            OSError: If the file cannot be written.

        Examples:
            >>> import numviz, tempfile, torch
            >>> x, y = torch.rand(50, 3), torch.rand(50)
            >>> surface = numviz.loss_landscape(torch.nn.Linear(3, 1), (x, y), ["mse"], size=5)
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     surface.save(f"{folder}/surface.json")
            ...     numviz.open_landscape(f"{folder}/surface.json")
            <Landscape of MSE on a random plane, 5 × 5>
        """
        kind, figure = Path(file).suffix.lower()[1:], self.figure
        chosen = figure.read(as_texts(settings))
        if kind in IMAGE_TYPES:
            from numviz.render.image import to_image  # matplotlib takes a second to load.

            inches = read_width(width) if width else None
            data = to_image(
                figure.build(chosen), figure.heading, format=kind, width=inches, bare=bare
            )
        elif kind == "html":
            data = to_html(figure, chosen).encode()
        elif kind == "csv":
            data = to_csv(figure.build(chosen)).encode()
        else:
            require_place(Path(file))
            data = to_bytes(self)
        write_atomically(Path(file), data)

    def __repr__(self) -> str:
        plane = {"random": "a random plane", "hessian": "the Hessian's plane"}
        notes = "".join(f". {self.labels[name]} {note}" for name, note in self.notes.items())
        return (
            f"<Landscape of {', '.join(self.labels.values())} on "
            f"{plane.get(self.plane, 'the plane of its paths')}, {len(self.x)} × {len(self.y)}"
            f"{notes}>"
        )

    def _repr_png_(self) -> Any:
        return self.chart()._repr_png_()


def open_landscape(file: str | os.PathLike[str] | bytes) -> Landscape:
    """Open what `Landscape.save` wrote. Nothing in the file is run.

    Args:
        file: The file's name, or its contents. It may have 20 MB.

    Returns:
        A `Landscape` with everything but `weights_at`.

    Raises:
        InputError: If the file is missing, too large, damaged, of a later version or no landscape.

    Examples:
        >>> import numviz
        >>> numviz.open_landscape(b"{}")
        Traceback (most recent call last):
        numviz.errors.InputError: This is no saved landscape. surface.save("a.json") writes one.
    """
    if not isinstance(file, bytes):
        try:
            with Path(file).open("rb") as opened:
                file = opened.read(MOST_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot open {file!s}: {error.strerror}.") from None
    return Landscape(**from_bytes(file))
