"""The one real model that is held in memory for inspection, and its limits."""

import functools
import threading
from typing import Any

import torch

from numviz.errors import InputError, quoted
from numviz.tokenizers import hub

MOST_PROMPT_CHARACTERS = 500
T5_GAP = "<extra_id_0>"
# One model in memory and one forward pass at a time, however many visitors a server has.
lock = threading.Lock()


def require_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise InputError("Type a prompt for the model to continue.", setting="prompt")
    if len(prompt) > MOST_PROMPT_CHARACTERS:
        raise InputError(
            f"A prompt has at most {MOST_PROMPT_CHARACTERS} characters, not {len(prompt):,}.",
            setting="prompt",
        )


@functools.lru_cache(maxsize=1)
def loaded(model_name: str) -> tuple[Any, str]:
    """Return the model with its language head, and the kind of head."""
    config = hub.load_config(model_name)
    if config.is_encoder_decoder:
        kind = "Seq2SeqLM"
    elif type(config) in hub.import_transformers().MODEL_FOR_MASKED_LM_MAPPING:
        kind = "MaskedLM"
    else:
        kind = "CausalLM"
    # In bfloat16 the logits of different tokens tie.
    options = {"output_loading_info": True, "dtype": torch.float32}
    model, report = hub.load_model(model_name, f"AutoModelFor{kind}", **options)
    # transformers fills a missing head with random weights, which would pass for a prediction.
    return model, "headless" if report["missing_keys"] else kind


def predictor(model_name: str) -> tuple[Any, Any, str, str | None]:
    """Return the tokenizer, the model, its kind, and the token of a gap if it fills gaps."""
    tokenizer, (model, kind) = hub.load_tokenizer(model_name), loaded(model_name)
    if kind == "headless":
        raise InputError(f"{quoted(model_name)} has no language head, so it predicts no token.")
    gap = None if kind == "CausalLM" else tokenizer.mask_token or T5_GAP
    if kind == "Seq2SeqLM" and (gap != T5_GAP or T5_GAP not in tokenizer.all_special_tokens):
        raise InputError(f"Of encoder-decoder models, only T5 is supported: {quoted(model_name)}.")
    return tokenizer, model, kind, gap


def with_gap(prompt: str, gap: str) -> str:
    return prompt if gap in prompt else f"{prompt.rstrip()} {gap}."


def encoded(tokenizer: Any, model: Any, text: str) -> list[int]:
    ids = tokenizer.encode(text, verbose=False)
    most = getattr(model.config, "max_position_embeddings", None)
    if most and len(ids) > most - 2:
        raise InputError(
            f"The prompt has {len(ids)} tokens, too many for this model.", setting="prompt"
        )
    return ids
