"""A causal language model by name, for the command and the page."""

from typing import Any

from numviz.errors import quoted
from numviz.hf import pretrained
from numviz.hf.numbers.prompts import require_causal_config
from numviz.hf.numbers.speller import writing_nst
from numviz.tokenizers import hub


def load_causal(name: str) -> tuple[Any, Any]:
    """Return the shared model and its tokenizer. On a server, hold `pretrained.lock` meanwhile."""
    hub.expect_weights(name)
    require_causal_config(hub.load_config(name), quoted(name, 100))
    tokenizer, model, _, _ = pretrained.predictor(name)
    return model, writing_nst(tokenizer)
