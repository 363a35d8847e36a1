"""What a pretrained model makes of numbers: its next-token distribution and its embeddings."""

import functools
import threading
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.hf.values import token_texts, token_values
from numviz.tokenizers import hub
from numviz.tokenizers.hf import split_marks

MOST_PROMPT_CHARACTERS = 500
_T5_GAP = "<extra_id_0>"
# One model in memory and one forward pass at a time, however many visitors a server has.
_lock = threading.Lock()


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
    if not prompt.strip():
        raise InputError("Type a prompt for the model to continue.")
    if len(prompt) > MOST_PROMPT_CHARACTERS:
        raise InputError(
            f"A prompt has at most {MOST_PROMPT_CHARACTERS} characters, not {len(prompt):,}."
        )
    with _lock, torch.no_grad():
        ids, texts, values = _numeric_tokens(model_name)
        logits = _next_logits(model_name, prompt).double()
    word_mass = logits.softmax(0).index_fill(0, ids, 0).sum()
    return NextTokenNumbers(texts, values.clone(), logits[ids], float(word_mass))


def number_embeddings(model_name: str, below: int = 1000) -> NumberEmbeddings:
    """Return the input embeddings of the whole numbers under `below` that are a single token.

    Where a number has several tokens (12, Ġ12, ##12), the form that covers most numbers is used
    throughout, because mixing forms would add a zigzag that has nothing to do with value.
    """
    with _lock, torch.no_grad():
        ids, texts, values = _numeric_tokens(model_name)
        forms: dict[str, list[int]] = {}
        for place, (text, value) in enumerate(zip(texts, values.tolist(), strict=True)):
            body = split_marks(text)[0]
            if value < below and body == str(int(value)):
                forms.setdefault(text.replace(body, ""), []).append(place)
        places = max(forms.values(), key=len, default=[])
        if len(places) < 3:
            raise InputError(f"{quoted(model_name)} has under three numbers that are one token.")
        vectors = _model(model_name)[0].get_input_embeddings().weight[ids[places]].float()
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


@functools.lru_cache(maxsize=1)
def _model(model_name: str) -> tuple[Any, str]:
    """Return the model with its language head, and the kind of head."""
    config = hub.load_config(model_name)
    if config.is_encoder_decoder:
        kind = "Seq2SeqLM"
    elif type(config) in hub.import_transformers().MODEL_FOR_MASKED_LM_MAPPING:
        kind = "MaskedLM"
    else:
        kind = "CausalLM"
    model, report = hub.load_model(model_name, f"AutoModelFor{kind}", output_loading_info=True)
    # transformers fills a missing head with random weights, which would pass for a prediction.
    return model, "headless" if report["missing_keys"] else kind


def _next_logits(model_name: str, prompt: str) -> Tensor:
    tokenizer, (model, kind) = hub.load_tokenizer(model_name), _model(model_name)
    if kind == "headless":
        raise InputError(f"{quoted(model_name)} has no language head, so it predicts no token.")
    gap = None if kind == "CausalLM" else tokenizer.mask_token or _T5_GAP
    if gap and gap not in prompt:
        prompt = f"{prompt.rstrip()} {gap}."
    ids = torch.tensor([tokenizer.encode(prompt, verbose=False)])
    most = getattr(model.config, "max_position_embeddings", None)
    if most and ids.shape[1] > most - 2:
        raise InputError(f"The prompt has {ids.shape[1]} tokens, too many for this model.")
    if gap is None:
        return model(input_ids=ids, use_cache=False, logits_to_keep=1).logits[0, -1]
    gap_id = tokenizer.convert_tokens_to_ids(gap)
    if kind == "MaskedLM":
        return model(input_ids=ids).logits[0, ids[0].tolist().index(gap_id)]
    if gap != _T5_GAP or gap_id == tokenizer.unk_token_id:
        raise InputError(f"Of encoder-decoder models, only T5 is supported: {quoted(model_name)}.")
    start = torch.tensor([[model.config.decoder_start_token_id, gap_id]])
    return model(input_ids=ids, decoder_input_ids=start).logits[0, -1]
