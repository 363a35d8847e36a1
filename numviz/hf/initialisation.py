"""Starting values for the embeddings of added NST tokens."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from numviz.tokenizers import Token

_SCALE_WORDS = {3: " thousand", 6: " million", 9: " billion", 12: " trillion"}
_SCALE_SHARE = 1 / 3


@torch.no_grad()
def initialise_rows(
    model: Any, tokenizer: Any, tokens: Sequence[Token], ids: Sequence[int], group_size: int
) -> None:
    """Grow the model and set the rows `ids`: 12M becomes a blend of "12" and " million".

    Each new row is a weighted mean of old ones. It therefore looks like a number to the model, and
    its logit never exceeds theirs, whereas random rows can outbid every word.
    """
    if model.get_input_embeddings().weight.shape[0] <= max(ids):
        model.resize_token_embeddings(max(ids) + 1, mean_resizing=False)
    recipes = [_recipe(token, group_size) for token in tokens]
    pieces = {
        text: _pieces(tokenizer, text)
        for text in {text for recipe in recipes for text, _ in recipe}
    }
    blends = [
        [(old, share * part) for text, share in recipe for old, part in pieces[text]]
        for recipe in recipes
    ]
    head = model.get_output_embeddings()
    tables = [model.get_input_embeddings().weight]
    tables += [getattr(head, part, None) for part in ("weight", "bias")]
    for table in {id(table): table for table in tables if table is not None}.values():
        table[list(ids)] = _blend(table, blends)


def _recipe(token: Token, group_size: int) -> list[tuple[str, float]]:
    """The texts that a token is blended from, with their shares."""
    if token.value is None or token.slot is None:
        # As a copy of ".", the decimal point would take half the probability of every full stop.
        return [(token.text, 1 - _SCALE_SHARE), ("0", _SCALE_SHARE)]
    exponent = token.slot * group_size
    face = str(int(token.value.scaleb(-exponent)))
    if exponent == 0:
        return [(face, 1.0)]
    # Not "e-6" as one text: its last piece, which alone tells it from "e-3", would weigh least.
    scale = [" fraction" if exponent < 0 else " power", str(abs(exponent))]
    if exponent in _SCALE_WORDS:
        scale = [_SCALE_WORDS[exponent]]
    return [(face, 1 - _SCALE_SHARE), *((text, _SCALE_SHARE / len(scale)) for text in scale)]


def _pieces(tokenizer: Any, text: str) -> list[tuple[int, float]]:
    """Earlier pieces weigh more, or a digit tokenizer would give 123 and 321 the same row."""
    ids = tokenizer.encode(text, add_special_tokens=False)
    # SentencePiece puts a space token before the digits.
    ids = [index for index in ids if tokenizer.decode([index]).strip()] or ids
    weights = [0.3**place for place in range(len(ids))]
    return [(index, weight / sum(weights)) for index, weight in zip(ids, weights, strict=True)]


def _blend(table: Tensor, blends: list[list[tuple[int, float]]]) -> Tensor:
    device = table.device
    old = torch.tensor([index for blend in blends for index, _ in blend], device=device)
    shares = torch.tensor([share for blend in blends for _, share in blend], device=device)
    starts = torch.tensor([0, *map(len, blends[:-1])], device=device).cumsum(0)
    used, places = old.unique(return_inverse=True)
    rows = table[used].reshape(len(used), -1).float()
    blended = embedding_bag(places, rows, starts, mode="sum", per_sample_weights=shares)
    return blended.reshape(len(blends), *table.shape[1:]).to(table.dtype)
