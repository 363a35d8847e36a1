import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch.nn.functional import one_hot

from numviz import InputError
from numviz.hf import NSTTextTokenizer, add_nst, number_coverage, number_vocabulary, token_values
from numviz.nn import DeferredNumberLoss
from numviz.tokenizers import hub

SENTENCE = (
    "Up 5% to $12345678.9012, from -2000 (4). On 2024-01-15 v1.2.3 took 007 and 1 2 3 at 1,250.50."
)


@pytest.fixture(scope="module")
def nst(small_tokenizer):
    return add_nst(small_tokenizer)


def numeric_values(nst, text):
    values = nst.values[nst.encode(text)]
    return values[~values.isnan()].tolist()


@pytest.mark.slow
def test_the_vocabulary_goes_to_a_copy(nst, small_tokenizer):
    assert len(small_tokenizer) == 257
    assert len(nst) == len(nst.tokenizer) == 257 + 11_001
    assert (~nst.values.isnan()).sum() == 11_000


def test_numbers_become_nst_tokens(nst):
    assert numeric_values(nst, "It is 12345678.9012.") == [12e6, 345e3, 678, 0.901, 0.0002]
    assert numeric_values(nst, "-1000000 and 0") == [1e6, 0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("20-8=12", [20, 8, 12]),
        ("<<48/2=24>>24", [48, 2, 24, 24]),
        ("x-5", [5]),
        ("1,250", [1000, 250]),
        ("$2.50 or $3.00", [2, 0.5, 3]),
        ("$1,200,000.10", [1e6, 2e5, 0, 0.1]),
        ("(41, 87),(6,9,5)", [41, 87, 6, 9, 5]),
        ("1000,5,0.5", [1000, 0, 5, 0, 0.5]),
        ("这座桥长1420米", [1000, 420]),
    ],
)
def test_numbers_in_sums_lists_prices_and_text_without_spaces(nst, text, values):
    assert numeric_values(nst, text) == values
    assert nst.decode(nst.encode(text)) == text
    assert number_coverage(nst, text).share == 1


@pytest.mark.slow
@example("1,000,5 1000,250 2.50,3 1.0 00")
@given(st.text("0123456789" * 3 + "..,, -+:/e$a\n٣") | st.text())
def test_any_text_comes_back_unchanged(nst, text):
    assert nst.decode(nst.encode(text)) == text


@pytest.mark.parametrize("scheme", ["nst1", "nst2"])
def test_other_group_sizes(small_tokenizer, scheme):
    nst = add_nst(small_tokenizer, scheme=scheme)
    text = f"{SENTENCE} 9007199254740993.000000000000001"
    assert nst.decode(nst.encode(text)) == text
    assert sum(numeric_values(nst, "12345.5")) == 12345.5


def test_normalize_takes_grouped_digits_and_trailing_zeros(nst):
    loose = NSTTextTokenizer(nst.tokenizer, normalize=True)
    assert loose.decode(loose.encode("$1,234.50, 007 and 1,2")) == "$1234.5, 007 and 1,2"


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("002K 005", "2005"),
        ("002M 500p", "2000000.5"),
        ("007 .", "7"),
        (".", "."),
        ("005 002K", "5 2000"),
    ],
)
def test_tokens_in_any_order_decode(nst, names, text):
    ids = nst.tokenizer.convert_tokens_to_ids([f"<nst3:{name}>" for name in names.split()])
    assert nst.decode(torch.tensor(ids)) == text


def test_a_saved_tokenizer_reopens(nst, tmp_path):
    nst.tokenizer.save_pretrained(tmp_path)
    loaded = hub.load_tokenizer(str(tmp_path))
    assert NSTTextTokenizer(loaded).encode(SENTENCE) == nst.encode(SENTENCE)
    torch.testing.assert_close(
        token_values(NSTTextTokenizer(loaded)), nst.values, equal_nan=True, rtol=0, atol=0
    )


def test_a_padded_batch_feeds_the_deferred_loss(nst):
    labels = nst(["1 2.5", "on 2024-01-15, 1999000."], padding=True, return_tensors="pt").input_ids
    criterion = DeferredNumberLoss(number_vocabulary(nst), whole_texts=True)
    assert criterion.decode(one_hot(labels, len(nst)).float(), labels)[1].tolist() == [
        1,
        2.5,
        1999e3,
    ]


@pytest.mark.slow
@pytest.mark.parametrize("tied", [True, False])
def test_new_rows_are_distinct_blends_of_old_ones(small_tokenizer, small_model, tied):
    model = small_model(tie_word_embeddings=tied)
    layers = (model.get_input_embeddings, model.get_output_embeddings)
    before = [layer().weight.detach().clone() for layer in layers]
    nst = add_nst(small_tokenizer, model)
    for old, layer in zip(before, layers, strict=True):
        new = layer().weight
        assert torch.equal(new[: len(old)], old)
        alike = [f"<nst3:{name}>" for name in ("321", "123", "123K", "123M", "123p", "123pp")]
        assert torch.pdist(new[nst.tokenizer.convert_tokens_to_ids(alike)]).min() > 0.005
        assert new.norm(dim=1).max() <= old.norm(dim=1).max()
        assert torch.equal(new[nst.encode("7")], old[small_tokenizer.encode("7")])


def test_mistakes_are_named(nst, small_tokenizer):
    with pytest.raises(InputError, match="not 'nst6'"):
        add_nst(small_tokenizer, scheme="nst6")
    with pytest.raises(InputError, match="already"):
        add_nst(nst.tokenizer)
    with pytest.raises(InputError, match="add_nst"):
        NSTTextTokenizer(small_tokenizer)
    with pytest.raises(InputError, match="token's name"):
        nst.encode("a <nst3:002K> b")


@pytest.mark.models
@pytest.mark.parametrize("family", ["gpt2", "bert", "t5", "smollm2"])
def test_real_tokenizers_give_back_what_they_did_before(tokenizer_of, family):
    tokenizer = tokenizer_of(family)
    nst = add_nst(tokenizer, scheme="nst1")
    back = nst.decode(nst.encode(SENTENCE), skip_special_tokens=True)
    if family == "bert":  # It keeps neither case nor the spacing of punctuation.
        assert back.replace(" ", "") == SENTENCE.lower().replace(" ", "")
        assert "12345678.9012" in back and "1 2 3" in back and "1,250.50" in back
    else:
        assert back == SENTENCE
    assert nst.encode("Two  words,\nthen more.") == tokenizer.encode("Two  words,\nthen more.")


@pytest.mark.models
def test_the_deferred_loss_parts_numbers_that_wordpiece_leaves_touching(tokenizer_of):
    nst = add_nst(tokenizer_of("bert"), scheme="nst1")
    labels = torch.tensor(nst.encode("1 2 30 4.5 6.25"))
    _, numbers = DeferredNumberLoss(nst.vocabulary).decode(
        one_hot(labels, len(nst)).float(), labels
    )
    assert numbers.tolist() == pytest.approx([1, 2, 30, 4.5, 6.25])


@pytest.mark.models
@torch.no_grad()
def test_a_real_model_keeps_its_language_and_reads_the_new_tokens(model_name):
    name = model_name("gpt2")
    tokenizer, model = hub.load_tokenizer(name), hub.load_model(name, "AutoModelForCausalLM")
    words = torch.tensor([tokenizer.encode("The river runs through the valley and into the sea.")])
    before = model(words).logits[0]
    nst = add_nst(tokenizer, model)
    after = model(words).logits[0]
    assert torch.equal(after.argmax(-1), before.argmax(-1))
    taken = after.softmax(-1)[:, len(tokenizer) :].sum(-1)
    assert taken.median() < 0.01
    assert taken[-2] < 0.05, "the decimal point competes with the full stop"

    logits = model(torch.tensor([nst.encode("#1, #2, #3, #4, #5, #")])).logits[0, -1]
    assert nst.values[logits.masked_fill(nst.values.isnan(), -torch.inf).argmax()] == 6
