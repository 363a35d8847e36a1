import pytest

from numviz.tokenizers import hub
from tests.hub import require_hub

NAMES = {
    "gpt2": "distilbert/distilgpt2",
    "bert": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-small",
    "smollm2": "HuggingFaceTB/SmolLM2-135M",
}


@pytest.fixture(scope="session")
def model_name():
    """Turn a short name into the hub's, or skip the test if the model cannot be had."""

    def find(short):
        require_hub(NAMES[short])
        return NAMES[short]

    return find


@pytest.fixture(scope="session")
def tokenizer_of(model_name):
    return lambda short: hub.load_tokenizer(model_name(short))


@pytest.fixture(scope="session")
def small_tokenizer():
    """A byte-level tokenizer that needs no download: one token for each byte."""
    transformers = pytest.importorskip("transformers")
    from tokenizers.pre_tokenizers import ByteLevel

    texts = ["<|endoftext|>", *sorted(ByteLevel.alphabet())]
    vocab = {text: index for index, text in enumerate(texts)}
    return transformers.GPT2Tokenizer(vocab=vocab, merges=[], pad_token=texts[0])


@pytest.fixture
def small_model(small_tokenizer):
    import transformers

    def build(**options):
        transformers.set_seed(0)
        sizes = {"vocab_size": len(small_tokenizer), "n_embd": 16, "n_layer": 1, "n_head": 2}
        still = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], 0.0)
        ends = {"bos_token_id": 0, "eos_token_id": 0}
        config = transformers.GPT2Config(**sizes, **still, **ends, **options)
        return transformers.GPT2LMHeadModel(config)

    return build
