"""Searching a causal language model's token tree for the whole number that comes next."""

from numviz.hf.numbers.loading import load_causal
from numviz.hf.numbers.prompts import Messages, Prompt, as_chat, encode_prompt, require_causal
from numviz.hf.numbers.scoring import score_values
from numviz.hf.numbers.search import Search, default_width, search_numbers
from numviz.hf.numbers.speller import writing_nst
from numviz.hf.numbers.thinning import thin

__all__ = [
    "Messages",
    "Prompt",
    "Search",
    "as_chat",
    "default_width",
    "encode_prompt",
    "load_causal",
    "require_causal",
    "score_values",
    "search_numbers",
    "thin",
    "writing_nst",
]
