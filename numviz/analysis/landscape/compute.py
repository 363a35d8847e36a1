"""`loss_landscape`: each part is computed in its turn."""

import contextlib
import copy
import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from numviz.analysis.landscape.arguments import check_arguments, chosen_names, on_device, unwrapped
from numviz.analysis.landscape.batches import read_batches
from numviz.analysis.landscape.borrowing import borrowed, seeded, without_reentry
from numviz.analysis.landscape.checkpoints import named_paths, read_paths, true_losses
from numviz.analysis.landscape.grid import grid_points, losses_at
from numviz.analysis.landscape.hessian import hessian_plane
from numviz.analysis.landscape.kernels import reuse_freed_memory
from numviz.analysis.landscape.landscape import Landscape
from numviz.analysis.landscape.named_losses import read_losses
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.planes import (
    Plane,
    Weights,
    even_steps,
    plane_of_paths,
    random_plane,
    steps_around,
)
from numviz.analysis.landscape.pulls import who_pulls
from numviz.analysis.landscape.ranks import Ranks
from numviz.analysis.landscape.results import (
    Floats,
    TrainingPath,
)

_QUIET_SECONDS = 2
_BAR = "{l_bar}{bar}| {n:.0f}/{total:.0f} [{elapsed}<{remaining}]"


def loss_landscape(
    model: nn.Module,
    data: Any,
    losses: Any,
    *,
    plane: str = "random",
    paths: Any = None,
    through_start: bool = False,
    size: int = 41,
    span: float = 1.0,
    seed: int = 0,
    device: str | torch.device | None = None,
    parameters: Any = None,
    pulls: bool = True,
    progress: bool = True,
    distributed: bool = True,
) -> Landscape:
    """Compute the mean of each loss on a plane through a model's weights.

    The model runs in `eval()` mode. Its weights, buffers, mode and gradients, and the random
    state, are afterwards as they were, also after an error or Ctrl-C.

    Args:
        model: Any module. Its prediction is its output, that output's `logits`, or the first
            tensor of a tuple.
        data: `(inputs, targets)`, a Dataset, or batches such as a DataLoader's. Inputs in a dict
            go in as keywords, and in a tuple as arguments. A batch may also be a dict with
            "labels", which are then lined up with the logits as a Hugging Face model does it.
        losses: A list of losses, or a dict that names them. Each is a name such as "mall" or
            "cross-entropy", a formula, a module such as `nn.L1Loss()` or `number_loss(…)`, or a
            function `(output, target)` that returns one value for each element, or their mean.
        plane: "random" for filter-normalised directions, "hessian" for the first loss's two
            sharpest directions, or "paths" for the plane that is nearest to the checkpoints.
        paths: `{"adam": [checkpoint, …], …}`. A checkpoint is a state dict, a file of one, or a
            Trainer's checkpoint folder. A `PathRecorder` is such a list.
        through_start: Whether the plane of paths must hold the first checkpoint exactly. It then
            holds less of the others.
        size: The number of points along each side, from 2 to 201.
        span: The grid runs from −span to span: in filter norms on a random plane, and in units of
            weight on the Hessian's. On the plane of paths, 1 just holds every checkpoint.
        seed: Fixes the plane, and whatever the data or the model draws at random.
        device: Where a copy of the model runs. By default the model runs where it is.
        parameters: Those that move: modules, parameters, or names such as "head" or "*lora_*".
            By default, all that require a gradient.
        pulls: Whether to compute each decade's share of the gradient, if the targets are numbers.
        progress: Whether work that takes more than two seconds shows a bar.
        distributed: Whether the ranks of `torchrun` share the grid. All of them must then call.

    Returns:
        A `Landscape`, with an array (size, size) for each loss.

    Raises:
        InputError: If the data is empty, a target is NaN or infinite, shapes would broadcast, a
            checkpoint is of another model, or another argument cannot be used.

    Examples:
        >>> import numviz, torch
        >>> model = torch.nn.Linear(3, 1)
        >>> x, y = torch.rand(50, 3), torch.rand(50)
        >>> surface = numviz.loss_landscape(model, (x, y), ["mse", "abs(v-t)"], size=5)
        >>> surface.values["mse"].shape
        (5, 5)

    References:
        "Visualizing the Loss Landscape of Neural Nets".
    """
    criteria = read_losses(losses)
    check_arguments(model, list(criteria), plane, named_paths(paths), size, span, seed)
    size, seed = int(size), int(seed)
    reuse_freed_memory()
    with torch.inference_mode(False), torch.no_grad():
        inner = unwrapped(model)
        chosen = chosen_names(inner, parameters)
        checkpoints = read_paths(paths, inner, chosen)
        running = on_device(inner, device)
        first = next(x for x in running.parameters() if x.is_floating_point())
        ranks = Ranks(distributed, first.device)
        bar = functools.partial(
            tqdm, disable=not progress or ranks.rank > 0, delay=_QUIET_SECONDS, leave=False
        )
        with contextlib.ExitStack() as stack:
            stack.enter_context(seeded(seed, first.device, data))
            weights = stack.enter_context(borrowed(running, set(chosen)))
            stack.enter_context(without_reentry())
            batches = stack.enter_context(read_batches(data, first.dtype))
            ranks.require_same(running, batches, size, seed)
            objective = Objective(running, batches, list(criteria.values()), seed)
            with bar(desc="Who pulls", unit=" decades") as shown:
                pulling = who_pulls(objective, list(criteria), chosen, shown) if pulls else None
            with bar(desc="Hessian", unit=" products") as shown:
                found, eigenvalues = _plane(
                    plane, objective, weights, chosen, checkpoints, through_start, ranks, shown
                )
            traced = {}
            for (name, path), given in zip(
                checkpoints.items(), named_paths(paths).values(), strict=True
            ):
                own = bar(path[ranks.share(len(path))], desc=name, unit=" checkpoints")
                rows = np.reshape([true_losses(objective, one) for one in own], (-1, len(criteria)))
                true = _by_name(criteria, ranks.joined(rows, len(path)))
                places, held = found.shadows(path)
                steps = np.array(getattr(given, "steps", range(len(path))), dtype=float)
                traced[name] = TrainingPath(
                    places[:, 0].copy(), places[:, 1].copy(), true, held, steps
                )
            x, y = _axes(plane, traced.values(), float(span), size)
            values, centre = _grid(objective, found, x, y, ranks, bar)
        state, kept = _kept(model, inner, found)
    notes = zip(criteria, map(objective.note, criteria.values(), centre), strict=True)
    return Landscape(
        x=x,
        y=y,
        values={name: z.reshape(size, size) for name, z in _by_name(criteria, values).items()},
        centre={name: float(value) for name, value in _by_name(criteria, centre).items()},
        labels={name: criterion.label for name, criterion in criteria.items()},
        plane=plane,
        seed=seed,
        eigenvalues=eigenvalues,
        paths=traced,
        pulls=pulling,
        notes={name: note for name, note in notes if note},
        _state=state,
        _plane=kept,
    )


def _plane(
    kind: str,
    objective: Objective,
    centre: Weights,
    chosen: list[str],
    paths: Any,
    through_start: bool,
    ranks: Ranks,
    progress: Any,
) -> tuple[Plane, Floats | None]:
    if kind == "random":
        return random_plane(centre, chosen, objective.seed), None
    if kind == "paths":
        every = [checkpoint for path in paths.values() for checkpoint in path]
        return plane_of_paths(centre, chosen, every, objective.seed, through_start), None
    found, eigenvalues = hessian_plane(objective, centre, chosen, progress)
    ranks.follow_first([*found.across.values(), *found.up.values(), eigenvalues])
    return found, eigenvalues.numpy()


def _axes(
    kind: str, paths: Iterable[TrainingPath], span: float, size: int
) -> tuple[Floats, Floats]:
    if kind != "paths":
        return even_steps(span, size), even_steps(span, size)
    places = np.concatenate([np.column_stack([path.x, path.y]) for path in paths])
    return steps_around(places, span, size)


def _grid(
    objective: Objective, plane: Plane, x: Floats, y: Floats, ranks: Ranks, bar: Any
) -> tuple[Floats, Floats]:
    """The losses at the grid's points, and at the centre, which need not be one of them."""
    points = grid_points(x, y)
    if points.any(1).all():
        points = np.vstack([points, [0, 0]])
    own = points[ranks.share(len(points))]
    # The shares that the bar adds up are fractions, and rounding must not carry it past the end.
    with bar(desc="Surface", total=len(own) + 1e-3, bar_format=_BAR) as shown:
        values = ranks.joined(losses_at(objective, plane, own, shown), len(points))
    return values[: len(x) * len(y)], values[points.any(1).argmin()]


def _by_name(names: Iterable[str], values: Floats) -> dict[str, Floats]:
    """Each loss's column, with NaN wherever it is not finite."""
    return dict(zip(names, np.where(np.isfinite(values), values, np.nan).T.copy(), strict=True))


def _kept(model: nn.Module, inner: nn.Module, plane: Plane) -> tuple[dict[str, Any], Plane]:
    """A copy of the state dict on the CPU, since training may go on, and the plane by its keys."""
    names = {id(weight): name for name, weight in inner.named_parameters()}
    state, copies = model.state_dict(keep_vars=True), {}
    across, up = {}, {}
    for key, value in state.items():
        if id(value) not in copies:  # Tied weights are copied once.
            is_tensor = isinstance(value, Tensor)
            copies[id(value)] = (
                value,
                value.detach().to("cpu", copy=True) if is_tensor else copy.deepcopy(value),
            )
        state[key] = copies[id(value)][1]
        if (name := names.get(id(value), "")) in plane.across:
            across[key], up[key] = plane.across[name].cpu(), plane.up[name].cpu()
    return state, Plane(state, across, up)
