"""The NST tokenizer in the places where transformers takes a tokenizer."""

import copy
import pickle

import pytest
import torch

from numviz.hf import NSTTextTokenizer, add_nst

transformers = pytest.importorskip("transformers")

TEXT, OTHER = "Pay $1,250.50 by 12345 now", "It is 1234."


@pytest.fixture(scope="module")
def nst(small_tokenizer):
    return add_nst(small_tokenizer)


def covered(text, offsets):
    return [text[start:end] for start, end in offsets if end > start]


def test_targets_and_pairs_get_nst_tokens(nst):
    text, other = nst.encode(TEXT), nst.encode(OTHER)
    assert nst.tokenize(OTHER)[-3:] == ["<nst3:001K>", "<nst3:234>", "."]
    assert nst(TEXT, text_target=OTHER)["labels"] == other
    assert nst(text_target=[OTHER]).input_ids == [other]
    assert nst(TEXT, OTHER).input_ids == nst.encode(TEXT, OTHER) == text + other
    assert nst([TEXT], text_pair=[OTHER]).input_ids == [text + other]
    assert nst([(TEXT, OTHER)]).input_ids == [text + other]


@pytest.mark.parametrize("tensors", [None, "pt", "np"])
def test_offsets_are_those_of_the_text(nst, tensors):
    batch = nst([TEXT, OTHER], return_offsets_mapping=True, padding=True, return_tensors=tensors)
    pieces = [covered(x, row) for x, row in zip([TEXT, OTHER], batch.offset_mapping, strict=True)]
    assert ["".join(row) for row in pieces] == [TEXT, OTHER]
    assert pieces[0][5:11] == ["1", ",", "250", ".", "5", "0"]
    assert pieces[1][-3:] == ["1", "234", "."]
    assert tuple(batch.token_to_chars(0, 7)) == (7, 10)
    assert batch.char_to_token(0, TEXT.index("now")) == len(nst.encode(TEXT)) - 3


def test_offsets_of_pairs_words_overflow_and_normalized_numbers(nst):
    pair = nst(OTHER, TEXT, return_offsets_mapping=True).offset_mapping
    assert "".join(covered(TEXT, pair[len(nst.encode(OTHER)) :])) == TEXT
    words = nst(["a", "12345"], is_split_into_words=True, return_offsets_mapping=True)
    assert words.offset_mapping == [(0, 1), (0, 2), (2, 5)]
    options = {"max_length": 8, "truncation": True, "return_overflowing_tokens": True}
    chunks = nst(TEXT, return_offsets_mapping=True, **options).offset_mapping
    assert "".join(piece for chunk in chunks for piece in covered(TEXT, chunk)) == TEXT
    loose = NSTTextTokenizer(nst, normalize=True)("1,250.50", return_offsets_mapping=True)
    assert covered("1,250.50", loose.offset_mapping) == ["1,", "250", ".", "50"]


def test_padding_collators_and_batch_decoding(nst):
    rows = [nst(text, text_target=text) for text in (TEXT, OTHER)]
    for collate in (nst.pad, transformers.DataCollatorForSeq2Seq(nst)):
        ids = collate([dict(row) for row in rows])["input_ids"]
        assert nst.batch_decode(ids, skip_special_tokens=True) == [TEXT, OTHER]
    batch = transformers.DataCollatorForLanguageModeling(nst, mlm=False)([nst(TEXT), nst(OTHER)])
    assert nst.decode(batch["input_ids"], True) == [TEXT, OTHER]
    assert batch["labels"][1, -1] == -100
    assert nst.convert_tokens_to_string(nst.tokenize(TEXT)) == TEXT


def test_chat_templates_and_their_masks(nst):
    chatting = copy.deepcopy(nst)
    chatting.chat_template = (
        "{% for m in messages %}{{ m.role }}: {% if m.role == 'assistant' %}{% generation %}"
        "{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %};{% endfor %}"
    )
    chat = [{"role": "user", "content": TEXT}, {"role": "assistant", "content": "1234"}]
    written = f"user: {TEXT};assistant: 1234;"
    assert chatting.apply_chat_template(chat, tokenize=False) == written
    encoded = chatting.apply_chat_template(chat, return_assistant_tokens_mask=True)
    assert encoded["input_ids"] == nst.encode(written)
    answer = torch.tensor(encoded["input_ids"])[torch.tensor(encoded["assistant_masks"]) == 1]
    assert answer.tolist() == nst.encode("1234")
    assert nst.chat_template is None


@pytest.mark.slow
def test_saving_and_pickling_keep_its_options(nst, tmp_path):
    loose = NSTTextTokenizer(nst.tokenizer, normalize=True)
    loose.save_pretrained(tmp_path)
    for again in (NSTTextTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(loose))):
        assert isinstance(again, NSTTextTokenizer)
        assert isinstance(again, transformers.PreTrainedTokenizerBase)
        assert again.encode(TEXT) == loose.encode(TEXT) != nst.encode(TEXT)


def test_a_pipeline_takes_it(small_tokenizer, small_model):
    model = small_model()
    nst = add_nst(small_tokenizer, model, scheme="nst1")
    generate = transformers.pipeline("text-generation", model=model, tokenizer=nst, device="cpu")
    (ids,) = generate(OTHER, max_new_tokens=1, return_tensors=True)
    assert ids["generated_token_ids"][:-1] == nst.encode(OTHER)
    assert generate(OTHER, max_new_tokens=1)[0]["generated_text"].startswith(OTHER)


@pytest.mark.parametrize("form", ["current", "legacy", "normalizer"])
def test_a_llama_2_style_tokenizer(small_model, tmp_path, form):
    from tokenizers import normalizers

    texts = ["<unk>", "<s>", "</s>", "▁", *map(chr, range(33, 127))]
    vocab = {text: index for index, text in enumerate(texts)}
    tokenizer = transformers.LlamaTokenizer(vocab=vocab, merges=[], legacy=form == "legacy")
    if form == "normalizer":
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        tokenizer.backend_tokenizer.normalizer = normalizers.Sequence(steps)
        tokenizer.backend_tokenizer.pre_tokenizer = None
    model = small_model()
    old = model.get_input_embeddings().weight.detach().clone()
    nst = add_nst(tokenizer, model, scheme="nst1")
    nst.save_pretrained(tmp_path)
    for each in (nst, NSTTextTokenizer.from_pretrained(tmp_path)):
        for text in ("Up 5%, to 12.", "7 is 1,250.50"):
            assert each.decode(each.encode(text), skip_special_tokens=True) == text
        assert each.encode("Two words") == tokenizer.encode("Two words")
    seven = nst.encode("7", add_special_tokens=False)
    assert torch.equal(model.get_input_embeddings().weight[seven], old[[vocab["7"]]])
