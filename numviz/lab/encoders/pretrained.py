"""A Hugging Face encoder, frozen or fine-tuned."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from numviz.errors import InputError
from numviz.lab.bins import DECADES, decade_index, in_range
from numviz.lab.encoders.base import Encoder
from numviz.lab.recipe import Recipe
from numviz.lab.text import MASK
from numviz.reading import find_numbers
from numviz.tokenizers import hub

_REACH = 62  # Tokens kept on each side of the mask.
_BATCH = 32
_SENTINEL, _BLANK = "<extra_id_0>", "___"  # What stands for the mask in T5, and in GPT-2.
# A token's role: padding, a word, the mask, or part of a number of a given decade.
_PADDING, _WORD, _MASK, _FIRST_DECADE = range(4)


class PretrainedEncoder(Encoder):
    """The last layer's vector at the mask, or at the last token of a model that has no mask or
    reads from left to right. `always_at_mask` serves the runs of format 1, which were trained so.

    Frozen, each sentence is encoded once. Fine-tuned, a learned exponent embedding is added to the
    subwords of each number in the context.
    """

    def __init__(self, name: str, fine_tune: bool, always_at_mask: bool = False) -> None:
        super().__init__()
        self.name, self.fine_tune, self.always_at_mask = name, fine_tune, always_at_mask
        self.backbone = _Backbone(name) if fine_tune else None
        self.width = self._backbone.width
        self.dropout = nn.Dropout(0.1)
        self.register_buffer("_anchor", torch.empty(0), persistent=False)

    @property
    def _backbone(self) -> "_Backbone":
        # A frozen model is shared between runs, and so is no part of what one of them saves.
        return self.backbone or _frozen(self.name)

    def prepare(self, texts: Sequence[str]) -> Tensor:
        device = self.get_buffer("_anchor").device
        if self.fine_tune:
            return self._backbone.tokenize(texts, self.always_at_mask).to(device)
        return _frozen_vectors(self.name, tuple(texts), device, self.always_at_mask)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.dropout(self._backbone(inputs) if self.fine_tune else inputs)

    def neurons(self, texts: Sequence[str]) -> Tensor:
        backbone = self._backbone.to(self.get_buffer("_anchor").device)
        return backbone.neurons(backbone.tokenize(texts, self.always_at_mask))

    def optimizers(self, recipe: Recipe) -> list[torch.optim.Optimizer]:
        if not self.fine_tune:
            return []
        pretrained = self._backbone.model.parameters()
        return [torch.optim.AdamW(pretrained, lr=recipe.pretrained_learning_rate, fused=True)]

    def split(self, text: str) -> list[str]:
        tokenizer = self._backbone.tokenizer
        spans = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        ends = sorted({end for _, end in spans["offset_mapping"]} - {0})
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


class _Backbone(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        hub.expect_weights(name)
        self.tokenizer: Any = hub.load_tokenizer(name)
        sentinel = _SENTINEL if _SENTINEL in self.tokenizer.all_special_tokens else None
        self.mask = self.tokenizer.mask_token or sentinel
        model = hub.load_model(name, dtype=torch.float32)
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model: Any = getattr(model, "language_model", model)
        width = self.model.get_input_embeddings().embedding_dim
        self.exponents = nn.Embedding(_FIRST_DECADE + len(DECADES), width, padding_idx=_PADDING)
        nn.init.zeros_(self.exponents.weight)
        # Configurations do not agree on how to say either, so ask the model itself.
        with torch.no_grad():
            ids = torch.tensor([[4, 5, 6], [4, 7, 8]])
            output = self.model.eval()(input_ids=ids, attention_mask=torch.ones_like(ids))
        first, second = output.last_hidden_state[:, 0]
        self.width, self.is_causal = len(first), first.allclose(second, rtol=0, atol=1e-6)

    def tokenize(self, texts: Sequence[str], always_at_mask: bool = False) -> Tensor:
        """(texts, tokens, 2): each token's id and role."""
        at_mask = bool(self.mask) and (always_at_mask or not self.is_causal)
        return pad_sequence([self._tokenize_one(text, at_mask) for text in texts], batch_first=True)

    def forward(self, inputs: Tensor) -> Tensor:
        ids, roles = self._trimmed(inputs)
        exponents = self.exponents(roles * (roles >= _FIRST_DECADE))
        embedded = self.model.get_input_embeddings()(ids) + exponents
        output = self.model(inputs_embeds=embedded, attention_mask=(roles != _PADDING).long())
        return output.last_hidden_state[roles == _MASK].float()

    def neurons(self, inputs: Tensor) -> Tensor:
        at_mask, found = self._trimmed(inputs)[1] == _MASK, []
        # A feed-forward block ends in the widest of the layers that narrow to the hidden size.
        size = self.model.config.hidden_size
        linear = [layer for layer in self.model.modules() if isinstance(layer, nn.Linear)]
        narrowing = [layer for layer in linear if layer.in_features > layer.out_features == size]
        widest = max((layer.in_features for layer in narrowing), default=0)
        hooks = [
            layer.register_forward_pre_hook(
                lambda _, args: found.append(args[0].reshape(*at_mask.shape, -1)[at_mask])
            )
            for layer in narrowing
            if layer.in_features == widest
        ]
        try:
            self(inputs)
        finally:
            for hook in hooks:
                hook.remove()
        if not found:
            raise InputError("This encoder has no feed-forward layer that the probe can find.")
        return torch.stack(found, 1)

    def _trimmed(self, inputs: Tensor) -> tuple[Tensor, ...]:
        longest = int((inputs[..., 1] != _PADDING).sum(1).max())
        return inputs[:, :longest].to(self.exponents.weight.device).unbind(-1)

    def _tokenize_one(self, text: str, at_mask: bool) -> Tensor:
        mask = self.mask or _BLANK
        before, after = (part.replace(mask, " ") for part in text.split(MASK))
        text = before + mask + after
        encoded = self.tokenizer(text, return_offsets_mapping=True, verbose=False)
        ids = torch.tensor(encoded["input_ids"])
        last = torch.tensor(encoded["offset_mapping"])[:, 1]
        roles = torch.full_like(ids, _WORD)
        for start, end, value in find_numbers(text):
            if in_range(abs(value)):
                roles[(start < last) & (last <= end)] = _FIRST_DECADE + decade_index(value)
        at = int((last >= len(before + mask)).nonzero()[0])
        kept = (torch.arange(len(ids)) - at).abs() <= _REACH
        kept[[0, -1]] = True  # [CLS] and [SEP].
        # A model that reads from left to right has seen the sentence only at its end.
        roles[at if at_mask else -1] = _MASK
        return torch.stack([ids, roles], 1)[kept]


@functools.lru_cache(maxsize=1)
def _frozen(name: str) -> _Backbone:
    # Loading draws random numbers, and only the first run loads.
    with torch.random.fork_rng([]):
        return _Backbone(name).eval().requires_grad_(False)


@functools.lru_cache(maxsize=4)
@torch.no_grad()
def _frozen_vectors(
    name: str, texts: tuple[str, ...], device: torch.device, always_at_mask: bool
) -> Tensor:
    backbone = _frozen(name).to(device)
    inputs = backbone.tokenize(texts, always_at_mask)
    # Sentences of like length go together, so that little time is spent on padding.
    order = (inputs[..., 1] != _PADDING).sum(1).argsort(stable=True)
    batches = tqdm(order.split(_BATCH), desc="encoding", delay=2, leave=False, disable=None)
    return torch.cat([backbone(inputs[rows]) for rows in batches])[order.argsort()]
