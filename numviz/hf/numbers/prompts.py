"""The models and prompts that the search takes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numviz.errors import InputError, quoted
from numviz.reading.opening import ends_inside_number
from numviz.tokenizers import hub

Messages = Sequence[Mapping[str, str]]


class Prompt(NamedTuple):
    text: str
    """As the model sees it, with a chat's template applied."""
    ids: list[int]
    room: float
    """How many more tokens the model can read."""


def as_chat(question: str, answer_start: str = "") -> Messages:
    """A user's message and, if it is given, the start of the reply."""
    begun = [{"role": "assistant", "content": answer_start}] if answer_start else []
    return [{"role": "user", "content": question}, *begun]


def require_causal(model: Any) -> None:
    """Refuse a model that does not write a text from left to right."""
    name = type(model).__name__
    if not hasattr(model, "config"):
        raise _unsupported(name, "not a model of transformers")
    require_causal_config(model.config, name)
    if not hasattr(model, "generate"):
        raise _unsupported(name, "a model without a language head")


def require_causal_config(config: Any, name: str) -> None:
    """What can be refused before the weights are fetched."""
    masked = hub.import_transformers().MODEL_FOR_MASKED_LM_MAPPING
    if config.is_encoder_decoder:
        raise _unsupported(name, "an encoder-decoder model")
    if type(config) in masked and not getattr(config, "is_decoder", False):
        raise _unsupported(name, "a masked model")


def encode_prompt(model: Any, tokenizer: Any, prompt: str | Messages) -> Prompt:
    """Tokenize a text or a chat, or raise `InputError` if no number can be asked for after it."""
    if isinstance(prompt, str):
        _require_words(prompt)
        text = prompt
        # A text that went through a chat template has its first token already.
        adds_special = not (tokenizer.bos_token and text.startswith(tokenizer.bos_token))
    else:
        text, adds_special = _chat_text(tokenizer, prompt), False
    if ends_inside_number(text):
        raise _refusal(
            f"The prompt ends inside a number: {quoted(text[-20:])}. End it before that number, or "
            "add the words that follow it."
        )
    ids = tokenizer.encode(text, add_special_tokens=adds_special, verbose=False)
    if not ids:
        raise _refusal("The prompt is empty once it is tokenized.")
    if max(ids) >= (rows := model.get_input_embeddings().weight.shape[0]):
        raise InputError(
            f"The tokenizer has {len(tokenizer):,} tokens and the model only {rows:,}, so they do "
            "not belong together."
        )
    limit = getattr(model.config.get_text_config(), "max_position_embeddings", None) or float("inf")
    if len(ids) >= limit:
        raise _refusal(
            f"The prompt is too long: it has {len(ids):,} tokens, and this model reads {limit:,}, "
            "the number's among them."
        )
    return Prompt(text, ids, limit - len(ids))


def _unsupported(name: str, kind: str) -> InputError:
    return InputError(
        f"{name} is {kind}, which is not supported. The next number needs a causal language "
        "model, such as GPT-2 or Llama, as AutoModelForCausalLM loads it.",
        setting="model",
    )


def _chat_text(tokenizer: Any, messages: Messages) -> str:
    is_chat = isinstance(messages, Sequence) and all(
        isinstance(message, Mapping)
        and "role" in message
        and isinstance(message.get("content"), str)
        for message in messages
    )
    if not is_chat:
        raise _refusal('A prompt is one text, or a list of messages with a "role" and a "content".')
    _require_words("".join(message["content"] for message in messages if message["role"] == "user"))
    if not tokenizer.chat_template:
        raise _refusal("This model has no chat template. Give it a plain text to continue.")
    has_begun = messages[-1]["role"] == "assistant"
    return tokenizer.apply_chat_template(
        list(messages),
        tokenize=False,
        add_generation_prompt=not has_begun,
        continue_final_message=has_begun,
    )


def _require_words(text: str) -> None:
    if not text.strip():
        raise _refusal("The prompt is empty. Give the words that come before the number.")


def _refusal(message: str) -> InputError:
    return InputError(message, setting="prompt")
