"""`loss_landscape`: the arguments are checked, and each part is computed in its turn."""

import contextlib
import copy
import fnmatch
import functools
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from numviz.analysis.landscape.batches import read_batches
from numviz.analysis.landscape.borrowing import borrowed, seeded
from numviz.analysis.landscape.checkpoints import named_paths, read_paths, true_losses
from numviz.analysis.landscape.criteria import read_losses
from numviz.analysis.landscape.grid import grid_points, losses_at
from numviz.analysis.landscape.hessian import hessian_plane
from numviz.analysis.landscape.landscape import Landscape
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.planes import (
    Plane,
    even_steps,
    plane_of_paths,
    random_plane,
    steps_around,
)
from numviz.analysis.landscape.pulls import who_pulls
from numviz.analysis.landscape.ranks import Ranks
from numviz.analysis.landscape.results import (
    LONGEST_NAME,
    MOST_LOSSES,
    MOST_PATHS,
    MOST_SIZE,
    PLANES,
    Floats,
    TrainingPath,
)
from numviz.errors import InputError, quoted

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
    _check_arguments(model, list(criteria), plane, named_paths(paths), size, span, seed)
    size, seed = int(size), int(seed)
    with torch.inference_mode(False), torch.no_grad():
        inner = _unwrapped(model)
        chosen = _chosen_names(inner, parameters)
        checkpoints = read_paths(paths, inner, chosen)
        running = _on_device(inner, device)
        first = next(x for x in running.parameters() if x.is_floating_point())
        ranks = Ranks(distributed, first.device)
        bar = functools.partial(
            tqdm, disable=not progress or ranks.rank > 0, delay=_QUIET_SECONDS, leave=False
        )
        with contextlib.ExitStack() as stack:
            stack.enter_context(seeded(seed, first.device, data))
            stack.enter_context(borrowed(running))
            batches = stack.enter_context(read_batches(data, first.dtype))
            ranks.require_same(running, batches, size, seed)
            objective = Objective(running, batches, list(criteria.values()), seed)
            with bar(desc="Who pulls", unit=" decades") as shown:
                pulling = who_pulls(objective, list(criteria), chosen, shown) if pulls else None
            with bar(desc="Hessian", unit=" rounds") as shown:
                found, eigenvalues = _plane(
                    plane, objective, chosen, checkpoints, through_start, ranks, shown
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
    chosen: list[str],
    paths: Any,
    through_start: bool,
    ranks: Ranks,
    progress: Any,
) -> tuple[Plane, Floats | None]:
    weights = objective.model.named_parameters()
    centre = {name: weight.detach() for name, weight in weights if weight.is_floating_point()}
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


def _unwrapped(model: nn.Module) -> nn.Module:
    """Without DistributedDataParallel, whose forward pass waits for other ranks, or a compiler."""
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(model.module)
    compiled = dict(model.named_children()).get("_orig_mod")
    return model if compiled is None else _unwrapped(compiled)


def _on_device(model: nn.Module, device: str | torch.device | None) -> nn.Module:
    if device is None:
        return model
    try:
        place = torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The device {quoted(device)} cannot be used: {cause}") from None
    is_there = all(weight.device == place for weight in model.parameters())
    return model if is_there else copy.deepcopy(model).to(place)


def _chosen_names(model: nn.Module, parameters: Any) -> list[str]:
    own = {name: x for name, x in model.named_parameters() if x.is_floating_point()}
    if not own:
        raise InputError("The model has no floating-point parameters to move.")
    for name, weight in own.items():
        if nn.parameter.is_lazy(weight) or weight.is_meta:
            raise InputError(f"{quoted(name, 100)} has no values yet. Load or run the model first.")
    if parameters is None:
        return [name for name, weight in own.items() if weight.requires_grad] or list(own)
    is_one = isinstance(parameters, str | Tensor | nn.Module) or not isinstance(
        parameters, Iterable
    )
    every, wanted = list(model.named_parameters(remove_duplicate=False)), set()
    for part in [parameters] if is_one else parameters:
        if isinstance(part, str):
            patterns = (part, f"{part.rstrip('.')}.*")
            found = [x for name, x in every if any(fnmatch.fnmatchcase(name, p) for p in patterns)]
        else:
            found = list(part.parameters()) if isinstance(part, nn.Module) else [part]
        matches = set(map(id, found)) & set(map(id, own.values()))
        if not matches:
            raise InputError(
                f"parameters has {quoted(part)}, which is no parameter of this model. Its own are "
                f"named like {', '.join(dict.fromkeys([*list(own)[:2], *list(own)[-2:]]))}."
            )
        wanted |= matches
    if not wanted:
        raise InputError("parameters is empty, so nothing would move.")
    return [name for name, weight in own.items() if id(weight) in wanted]


def _check_arguments(
    model: Any,
    losses: list[str],
    plane: str,
    paths: Mapping[str, Any],
    size: Any,
    span: Any,
    seed: Any,
) -> None:
    if not isinstance(model, nn.Module):
        raise InputError(f"model must be a torch.nn.Module, but is a {type(model).__name__}.")
    if not 1 <= len(losses) <= MOST_LOSSES:
        raise InputError(f"Give 1 to {MOST_LOSSES} losses, not {len(losses)}.")
    if plane not in PLANES:
        raise InputError(f"Unknown plane {quoted(plane)}. Choose from {', '.join(PLANES)}.")
    if plane == "paths" and not paths:
        raise InputError('plane="paths" needs checkpoints, as in paths={"adam": [state_dict, …]}.')
    if not (isinstance(size, numbers.Integral) and 2 <= int(size) <= MOST_SIZE):
        raise InputError(f"size must be a whole number from 2 to {MOST_SIZE}, not {size!r}.")
    if not (isinstance(span, numbers.Real) and 0 < float(span) < math.inf):
        raise InputError(f"span must be a finite number above 0, not {span!r}.")
    if not (isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**63):
        raise InputError(f"seed must be a whole number from 0 to 2^63 − 1, not {seed!r}.")
    if len(paths) > MOST_PATHS:
        raise InputError(f"Give at most {MOST_PATHS} paths, not {len(paths)}.")
    if max(map(len, [*losses, *paths])) > LONGEST_NAME:
        raise InputError(f"A name may have {LONGEST_NAME:,} characters at most.")
