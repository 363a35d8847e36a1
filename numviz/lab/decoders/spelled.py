"""Subword, digit and scientific decoders: one softmax for each of a fixed count of tokens."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import torch
from torch import Tensor, nn

from numviz.lab.decoders.base import IGNORED, Facts, Setup, log_frequencies
from numviz.lab.decoders.tokens import TokenDecoder
from numviz.lab.spelling import SPELLINGS, WELL_FORMED, Spelling, read_spelled
from numviz.nn import NumberVocabulary

_PAD = ""


class Spelled(TokenDecoder):
    """Predicts padding too, as a masked language model does. The first padding ends the number."""

    def __init__(
        self, setup: Setup, spelling: Spelling, loss: str = "", extras: Sequence[str] = ()
    ) -> None:
        super().__init__(setup, loss, extras)
        self.spelling = spelling

    def study(self, values: Sequence[Decimal]) -> Facts:
        return {"tokens": sorted({token for value in set(values) for token in self._write(value)})}

    def build(self, facts: Facts) -> None:
        self.tokens: list[str] = facts["tokens"]
        # There is no padding if every training value fills its length.
        self.end = self.tokens.index(_PAD) if _PAD in self.tokens else -1
        self.head = nn.Linear(self.setup.width, self.spelling.length * len(self.tokens))

    def targets(self, values: Sequence[Decimal]) -> Tensor:
        ids = {token: index for index, token in enumerate(self.tokens)}
        return torch.tensor([[ids.get(token, IGNORED) for token in self._write(v)] for v in values])

    def start_from(self, targets: Tensor) -> None:
        priors = [log_frequencies(position, len(self.tokens)) for position in targets.T]
        self.head.bias.data.copy_(torch.cat(priors))
        self.balance(torch.stack(priors), targets)

    def loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        logits = self.logits(hidden)
        if self.loss_name:
            return self.spelling.length * self.token_loss(logits, targets)
        rows, labels = logits.flatten(0, 1), targets.flatten()
        return nn.functional.cross_entropy(rows, labels, reduction="sum") / len(hidden)

    def steps(self, hidden: Tensor) -> Tensor:
        logits = self.logits(hidden)
        if self.end < 0:
            return logits.softmax(-1)
        # Padding's probability is that of having ended by now, not that of ending here.
        going = (1 - logits.softmax(-1)[..., self.end]).cummin(1).values
        goes_on = going / nn.functional.pad(going[:, :-1], (1, 0), value=1).clamp_min(1e-30)
        logits[..., self.end] = -torch.inf
        steps = logits.softmax(-1) * goes_on[..., None]
        steps[..., self.end] = 1 - goes_on
        return steps

    def read(self, ids: Sequence[int]) -> Decimal | None:
        return read_spelled([self.tokens[index] for index in ids])

    def sizes(self, ids: Tensor) -> Tensor:
        # NumPy pads each token with NUL, so dropping those joins all the outputs in one step.
        lines = nn.functional.pad(ids, (0, 1), value=len(self.tokens)).cpu().numpy()
        joined = np.array([token.encode() for token in (*self.tokens, "\n")])[lines].tobytes()
        texts = joined.translate(None, b"\0").decode().splitlines()
        size = {text: float(text) if WELL_FORMED.fullmatch(text) else 0 for text in set(texts)}
        sizes = torch.from_numpy(np.fromiter(map(size.__getitem__, texts), float))
        return sizes.reshape(ids.shape[:-1]).to(ids.device)

    def logits(self, hidden: Tensor) -> Tensor:
        return self.head(hidden).unflatten(-1, (self.spelling.length, -1))

    def _write(self, value: Decimal) -> list[str]:
        tokens = self.spelling.write(value, self.setup.split)
        return tokens + [_PAD] * (self.spelling.length - len(tokens))


class Digits(Spelled):
    """One character a position. A number loss acts on face values, or on whole numbers."""

    def __init__(self, setup: Setup, loss: str = "", extras: Sequence[str] = ()) -> None:
        super().__init__(setup, SPELLINGS["digit"], loss, extras)

    def build(self, facts: Facts) -> None:
        super().build(facts)
        self.vocabulary = NumberVocabulary.from_texts([token or "<pad>" for token in self.tokens])
        self.loss_weight = self.setup.recipe.weight if self.loss_name else None
