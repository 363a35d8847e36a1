"""A pretrained model's embeddings of numbers."""

import functools
from dataclasses import dataclass

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.hf import pretrained
from numviz.hf.nst import NSTTextTokenizer, added_scheme
from numviz.hf.values import token_texts, token_values
from numviz.tokenizers import hub
from numviz.tokenizers.hf import split_marks


@dataclass(frozen=True)
class NumberEmbeddings:
    """Input embeddings of whole numbers, in order of value."""

    texts: tuple[str, ...]
    values: Tensor
    vectors: Tensor


def number_embeddings(model_name: str, below: int = 1000) -> NumberEmbeddings:
    """Return the input embeddings of the whole numbers under `below` that are a single token.

    Where a number has several tokens (12, Ġ12, ##12), the form that covers most numbers is used
    throughout, because mixing forms would add a zigzag that has nothing to do with value.
    """
    hub.expect_weights(model_name)
    with pretrained.lock, torch.no_grad():
        ids, texts, values = _numeric_tokens(model_name)
        forms: dict[str, list[int]] = {}
        for place, (text, value) in enumerate(zip(texts, values.tolist(), strict=True)):
            body = split_marks(text)[0]
            if value < below and body == str(int(value)):
                forms.setdefault(text.replace(body, ""), []).append(place)
        places = max(forms.values(), key=len, default=[])
        if len(places) < 3:
            raise InputError(f"{quoted(model_name)} has under three numbers that are one token.")
        model, _ = pretrained.loaded(model_name)
        vectors = model.get_input_embeddings().weight[ids[places]].float()
    return NumberEmbeddings(tuple(texts[place] for place in places), values[places], vectors)


@functools.lru_cache(maxsize=8)
def _numeric_tokens(model_name: str) -> tuple[Tensor, tuple[str, ...], Tensor]:
    tokenizer = hub.load_tokenizer(model_name)
    values = token_values(NSTTextTokenizer(tokenizer) if added_scheme(tokenizer) else tokenizer)
    texts = token_texts(tokenizer)
    ids = (~values.isnan()).nonzero()[:, 0]
    if not len(ids):
        raise InputError(f"{quoted(model_name)} has no numeric token.")
    ids = ids[values[ids].argsort(stable=True)]
    return ids, tuple(texts[index] for index in ids.tolist()), values[ids]
