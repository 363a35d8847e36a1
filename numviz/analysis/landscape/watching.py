"""What a model does in one forward pass, as far as the torch functions that it calls show it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from numviz.analysis.landscape.batches import storage_of


class ForwardWatch(TorchFunctionMode):
    def __init__(self, data: set[int]) -> None:
        super().__init__()
        self.names, self.sizes = set[str](), list[int]()
        """The name of each torch function that made a tensor, and that tensor's size."""
        self.data, self.meets_data = data, set[int]()
        """The storages of the inputs, and the ids of the weights that were applied to those."""
        self.saw_gradients = self.saw_raw_data = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        self.saw_gradients |= torch.is_grad_enabled()
        self.saw_raw_data |= getattr(func, "__self__", None) is Tensor.data
        if args[1:] and isinstance(args[1], nn.Parameter) and storage_of(args[0]) in self.data:
            self.meets_data.add(id(args[1]))
        first = result[0] if isinstance(result, tuple) and result else result
        if isinstance(first, Tensor):
            self.names.add(getattr(func, "__name__", ""))
            self.sizes.append(first.numel())
        return result
