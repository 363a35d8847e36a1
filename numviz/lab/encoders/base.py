"""What training needs from an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from numviz.lab.recipe import Recipe
from numviz.lab.spelling import split_triads


class Encoder(nn.Module, ABC):
    """Sentences with one [MASK] to one vector of `width` each."""

    width: int

    @abstractmethod
    def prepare(self, texts: Sequence[str]) -> Tensor:
        """Do once all that needs no gradient. `forward` takes any rows of the result."""

    @abstractmethod
    def neurons(self, texts: Sequence[str]) -> Tensor:
        """The feed-forward activations at the mask, as (texts, layers, neurons)."""

    @abstractmethod
    def optimizers(self, recipe: Recipe) -> list[torch.optim.Optimizer]:
        """For those parameters that do not follow `recipe.learning_rate`."""

    def split(self, text: str) -> list[str]:
        """Cut a number's text into this encoder's subwords."""
        return split_triads(text)
