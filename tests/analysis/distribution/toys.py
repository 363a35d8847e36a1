"""Toy language models, and an oracle that enumerates all that they can write."""

import re
from collections import defaultdict

import torch
import transformers
from transformers.convert_slow_tokenizer import bytes_to_unicode
from transformers.modeling_outputs import CausalLMOutput

END = "<|endoftext|>"
# The definition once more, on finished text.
_NUMBER = re.compile(
    r" *(?:(-)?(?:[$€] ?)?|[$€] ?(-))"
    r"((?:[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    r"(?: ?(million|thousand)s?(?![a-z]))?"
)


def read(text):
    if not (parts := _NUMBER.match(text)):
        return None
    power = {None: 0, "thousand": 3, "million": 6}[parts[4]]
    return float(f"{parts[1] or parts[2] or ''}{parts[3].replace(',', '')}e{power}")


def byte_tokenizer(texts):
    """A byte-level tokenizer of these texts or bytes, after the end token. It has no merges."""
    names = bytes_to_unicode()
    pieces = [text.encode() if isinstance(text, str) else text for text in texts]
    tokens = [END, *("".join(names[byte] for byte in piece) for piece in pieces)]
    vocab = {token: index for index, token in enumerate(tokens)}
    return transformers.GPT2Tokenizer(vocab=vocab, merges=[])


def random_model(tokenizer, ends_after=None, seed=0, **options):
    """GPT-2 with large random weights. From position `ends_after` on it writes the end token."""
    sizes = {"vocab_size": len(tokenizer), "n_embd": 16, "n_layer": 2, "n_head": 2}
    ends = {"bos_token_id": 0, "eos_token_id": 0}
    config = transformers.GPT2Config(**sizes, **ends, initializer_range=0.25, **options)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = transformers.GPT2LMHeadModel(config).double().eval()

    def end(module, args, output):
        caches = [x for x in output.values() if hasattr(x, "get_seq_length")]
        if (caches[0].get_seq_length() if caches else output.logits.shape[1]) >= ends_after:
            output.logits[..., 1:] = -torch.inf

    if ends_after:
        model.register_forward_hook(end)
    return model


class Scripted(torch.nn.Module):
    """After a prompt of one token, it writes each of some token sequences with its probability."""

    generate = None

    def __init__(self, tokenizer, chances):
        super().__init__()
        self.config = transformers.GPT2Config()
        self.embedding = torch.nn.Embedding(len(tokenizer), 1)
        self.next = defaultdict(lambda: torch.zeros(len(tokenizer), dtype=torch.float64))
        for written, chance in chances.items():
            ids = tokenizer.encode(written) if isinstance(written, str) else written
            for length, token in enumerate([*ids, 0]):
                self.next[tuple(ids[:length])][token] += chance

    def get_input_embeddings(self):
        return self.embedding

    def forward(self, input_ids, **_):
        rows = [self.next[tuple(ids[1:])] for ids in input_ids.tolist()]
        return CausalLMOutput(logits=torch.stack(rows).log()[:, None])


@torch.no_grad()
def enumerated(model, tokenizer, prompt):
    """Every text up to the end token, each from a forward pass of its own with no cache."""
    start = tokenizer.encode(prompt)
    ids, chances, masses = torch.tensor([start]), torch.ones(1).double(), defaultdict(float)
    while len(ids):
        logits = model(input_ids=ids, use_cache=False).logits
        joint = chances[:, None] * logits[:, -1].double().softmax(-1)
        for path, chance in zip(ids[:, len(start) :].tolist(), joint[:, 0].tolist(), strict=True):
            if chance and (value := read(tokenizer.decode(path))) is not None:
                masses[value] += chance
        rows, tokens = joint[:, 1:].nonzero().T
        ids, chances = torch.cat([ids[rows], tokens[:, None] + 1], 1), joint[rows, tokens + 1]
    return dict(masses)
