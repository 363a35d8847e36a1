"""What a pretrained model makes of numbers: its next-token distribution and its embeddings."""

import functools
from dataclasses import dataclass

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.hf import pretrained
from numviz.hf.values import token_texts, token_values
from numviz.tokenizers import hub
from numviz.tokenizers.hf import split_marks


@dataclass(frozen=True)
class NextTokenNumbers:
    """A model's numeric tokens after a prompt, in order of value."""

    texts: tuple[str, ...]
    """As in the vocabulary, so that "Ġ12" and "12" stay apart."""
    values: Tensor
    logits: Tensor
    word_mass: float
    """The probability that the next token is no number."""

    @property
    def probabilities(self) -> Tensor:
        """Given that the next token is a number."""
        return self.logits.softmax(0)


@dataclass(frozen=True)
class NumberEmbeddings:
    """Input embeddings of whole numbers, in order of value."""

    texts: tuple[str, ...]
    values: Tensor
    vectors: Tensor


def next_token_numbers(model_name: str, prompt: str) -> NextTokenNumbers:
    """Run a model on the CPU and return its distribution for the token after `prompt`.

    A masked model such as BERT, and T5, fill a gap placed after the prompt, or at their own mask
    token if the prompt holds one.
    """
    pretrained.require_prompt(prompt)
    hub.expect_weights(model_name)
    with pretrained.lock, torch.no_grad():
        ids, texts, values = _numeric_tokens(model_name)
        logits = _next_logits(model_name, prompt).double()
    word_mass = logits.softmax(0).index_fill(0, ids, 0).sum()
    return NextTokenNumbers(texts, values.clone(), logits[ids], float(word_mass))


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
    values, texts = token_values(tokenizer), token_texts(tokenizer)
    ids = (~values.isnan()).nonzero()[:, 0]
    if not len(ids):
        raise InputError(f"{quoted(model_name)} has no numeric token.")
    ids = ids[values[ids].argsort(stable=True)]
    return ids, tuple(texts[index] for index in ids.tolist()), values[ids]


def _next_logits(model_name: str, prompt: str) -> Tensor:
    tokenizer, model, kind, gap = pretrained.predictor(model_name)
    text = pretrained.with_gap(prompt, gap) if gap else prompt
    ids = torch.tensor([pretrained.encoded(tokenizer, model, text)])
    if gap is None:
        return model(input_ids=ids, use_cache=False, logits_to_keep=1).logits[0, -1]
    gap_id = tokenizer.convert_tokens_to_ids(gap)
    if kind == "MaskedLM":
        return model(input_ids=ids).logits[0, ids[0].tolist().index(gap_id)]
    start = torch.tensor([[model.config.decoder_start_token_id, gap_id]])
    return model(input_ids=ids, decoder_input_ids=start).logits[0, -1]
