"""Using somebody's model and random state, and handing both back as they were."""

import contextlib
import random
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import CheckpointFunction, checkpoint


@contextlib.contextmanager
def swapped(pairs: Iterable[tuple[Tensor, Tensor]]) -> Iterator[None]:
    """Let each first tensor show the second's values. Its own memory is never written.

    The tensor stays the same object, so tied weights stay tied, and an optimiser, a hook or a
    loss that holds it sees the change too.
    """
    originals = []
    try:
        for tensor, values in pairs:
            originals.append((tensor, tensor.data))
            tensor.data = values
        yield
    finally:
        for tensor, data in reversed(originals):
            tensor.data = data


@contextlib.contextmanager
def borrowed(model: nn.Module, chosen: Collection[str]) -> Iterator[dict[str, Tensor]]:
    """Put the model in `eval()` mode, and afterwards undo all that its forward passes changed.

    Yields its floating-point weights as they were. The `chosen` ones run on copies, free to move.
    """
    modules = [
        (x, x.training, dict(vars(x)), dict(x._buffers.items()), dict(x._parameters.items()))
        for x in model.modules()
    ]
    flags = [(weight, weight.requires_grad) for weight in model.parameters()]
    weights = {name: x for name, x in model.named_parameters() if x.is_floating_point()}
    own = {name: weight.data for name, weight in weights.items()}
    # A layer may clip the other weights too. Their spares do not take the device's memory.
    others = [n for n, x in weights.items() if n not in chosen and _is_plain(x)]
    spares = {name: own[name].to("cpu", copy=True) for name in others}
    running = ((weights[n], own[n] if n in spares else own[n].clone()) for n in (*chosen, *others))
    buffers = ((buffer, buffer.detach().clone()) for buffer in model.buffers())
    was_training = model.training
    try:
        model.eval()
        with swapped(running), swapped(buffers):
            yield own
    finally:
        model.train(was_training)
        for module, training, attributes, own_buffers, parameters in modules:
            for name in vars(module).keys() - attributes.keys():
                del vars(module)[name]
            vars(module).update(attributes)
            module.training = training
            for name, buffer in own_buffers.items():
                module._buffers[name] = buffer
            for name, parameter in parameters.items():
                if module._parameters[name] is not parameter:
                    module._parameters[name] = parameter
        for weight, flag in flags:
            weight.requires_grad = flag
        for name, spare in spares.items():
            if not torch.equal(own[name].cpu(), spare):
                own[name].copy_(spare)


@contextlib.contextmanager
def without_reentry() -> Iterator[None]:
    """Run `checkpoint(use_reentrant=True)` in its other form, which gives the same gradients.

    The reentrant form refuses `autograd.grad`, and in a first layer it drops that layer's gradient.
    """

    def apply(function: Any, preserves: bool, *args: Any) -> Any:
        return checkpoint(function, *args, use_reentrant=False, preserve_rng_state=preserves)

    CheckpointFunction.apply = apply  # type: ignore[method-assign]
    try:
        yield
    finally:
        with contextlib.suppress(AttributeError):  # Another thread has put it back.
            del CheckpointFunction.apply


def _is_plain(weight: Tensor) -> bool:
    """A quantised or sparse weight cannot be compared."""
    return type(weight) is nn.Parameter and weight.layout == torch.strided


@contextlib.contextmanager
def seeded(seed: int, device: torch.device, data: Any) -> Iterator[None]:
    """Seed what a loader or a model may draw from, and afterwards put every generator back."""
    batcher = getattr(data, "batch_sampler", None)
    holders = (data, getattr(data, "sampler", None), getattr(batcher, "sampler", None))
    own = [getattr(holder, "generator", None) for holder in holders]
    states = [(one, one.get_state()) for one in own if isinstance(one, torch.Generator)]
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(
            [] if device.type == "cpu" else [device], device_type=device.type
        ):
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            seed_torch(seed, device)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        for generator, state in states:
            generator.set_state(state)


def seed_torch(seed: int, device: torch.device) -> None:
    """`torch.manual_seed` would also seed devices that are not ours to put back."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        state = torch.Generator(device).manual_seed(seed).get_state()
        torch.get_device_module(device).set_rng_state(state, device)


def torch_random_state(device: torch.device) -> Tensor:
    others = [] if device.type == "cpu" else [torch.get_device_module(device).get_rng_state(device)]
    return torch.cat([torch.get_rng_state(), *others])
