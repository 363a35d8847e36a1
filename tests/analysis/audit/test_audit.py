import io
import itertools
import json
import random
import re
import subprocess
import sys
import tracemalloc
from collections import Counter, defaultdict
from statistics import mean

import pytest

from numviz import InputError, find_numbers, get_tokenizer
from numviz.analysis.audit import audit_chart, audit_text, ways, windows
from numviz.render.data import to_csv
from tests.hub import require_hub

PARTS = (
    *("2019", "1987", "12", "0", "0.0", "-7", "−40", "$1,250.50", "(6.2) million", "0.004", "3e25"),
    *("6 to 8 billion", "is negative 3", "2 1/2", "½", "1,2,3", "v1.2.3", "3 × 10⁸", "5%", "007"),
    *("the", "café", "价格12元", "😀", "Q4", "a long stretch of words " * 12),
)


def made_up(parts, gaps=(" ", " ", " ", "\n", "  ", ", ", "=")):
    rng = random.Random(0)
    return "".join(
        rng.choice([rng.choice(PARTS), str(rng.randrange(3000))]) + rng.choice(gaps)
        for _ in range(parts)
    )


def by_decade(scheme):
    return {r.decade: (r.count, r.mean_tokens) for r in (scheme.zero, *scheme.by_decade) if r.count}


def expected_by_decade(numbers, sizes):
    groups = defaultdict(list)
    for number, size in zip(numbers, sizes, strict=True):
        groups[int(f"{number.value:e}".split("e")[1]) if number.value else None].append(size)
    return {
        decade: (len(own), pytest.approx(mean(filter(None, own))) if any(own) else None)
        for decade, own in groups.items()
    }


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(windows, "WINDOW", 701)
    monkeypatch.setattr(ways, "MOST_IN_MEMORY", 20)


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    """A byte-level BPE that is saved with truncation and padding, as sentence encoders are."""
    transformers = pytest.importorskip("transformers")
    from tokenizers import ByteLevelBPETokenizer

    trained, folder = ByteLevelBPETokenizer(), tmp_path_factory.mktemp("tokenizer")
    trained.train_from_iterator([made_up(2000)], vocab_size=400, show_progress=False)
    trained.enable_truncation(16)
    trained.enable_padding(length=16)
    trained.save(file := str(folder / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(tokenizer_file=file).save_pretrained(folder)
    return str(folder)


def test_zero_signs_and_numbers_that_a_scheme_cannot_write():
    audit = audit_text("0, 12, -12.5, 1e20, 1e-20, 1/3 and 3 million", ["nst3", "bpe-r2l", "tst"])
    nst, bpe = audit.schemes
    assert (audit.numbers, audit.negative, nst.unspelled, bpe.unspelled) == (7, 1, 3, 1)
    same = {None: (1, 1), -1: (1, None), 1: (2, 2.5), 6: (1, 3)}
    assert by_decade(nst) == same | {-20: (1, None), 20: (1, None)}
    assert by_decade(bpe) == same | {-20: (1, 9), 20: (1, 7)}
    assert nst.mean_tokens == 9 / 4
    assert "nst3,zero,1,1" in to_csv(audit_chart(audit))


@pytest.mark.slow
@pytest.mark.parametrize("gaps", [(" ", "\n", ", "), (",",), (" ",), ("",)])
def test_no_edge_of_a_piece_or_window_changes_a_number(gaps, small_windows):
    text = made_up(1500, gaps) + "1," * 2000 + " 123" * 900 + " and " + "9" * 3000 + " or 5"
    pieces = [text[start : start + 37] for start in range(0, len(text), 37)]
    numbers, tokenizer = find_numbers(text), get_tokenizer("bpe-l2r")
    found = [
        (window[n.start : n.end], n.value)
        for window, own in windows.numbers_by_window(pieces, None)
        for n in own
    ]
    assert found == [(text[n.start : n.end], n.value) for n in numbers]
    if gaps != ("",):  # Joined digits make fractions without an end.
        audit = audit_text(pieces, "bpe-l2r")
        sizes = [len(tokenizer.tokenize(number.value)) for number in numbers]
        assert by_decade(audit.schemes[0]) == expected_by_decade(numbers, sizes)
        assert audit.characters == len(text)


def check_against_a_plain_loop(model):
    import transformers

    text, tokenizer = made_up(700), transformers.AutoTokenizer.from_pretrained(model)
    whole = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    tokens = list(zip(whole["input_ids"], whole["offset_mapping"], strict=True))
    numbers, sizes, unspelled = find_numbers(text), [], 0
    spellings, shapes = defaultdict(Counter), defaultdict(Counter)
    for start, end, _ in numbers:
        own = [(token, a) for token, (a, b) in tokens if a < end and b > start]
        sizes.append(len(own))
        unspelled += any(token == tokenizer.unk_token_id for token, _ in own)
        cut = "".join(
            "|" * (i > start and any(a == i for _, a in own)) + text[i] for i in range(start, end)
        )
        spellings[text[start:end]][cut] += 1
        shapes[re.sub(r"\d", "#", text[start:end])][re.sub(r"\d", "#", cut)] += 1

    (audit,) = audit_text(text, f"hf:{model}", listed=1000).schemes
    assert by_decade(audit) == expected_by_decade(numbers, sizes)
    assert audit.unspelled == unspelled
    for found, groups, blank in (
        (audit.inconsistent_spellings, spellings, r"\g<0>"),
        (audit.inconsistent_shapes, shapes, "#"),
    ):
        varied = {key: cuts for key, cuts in groups.items() if len(cuts) > 1}
        assert varied == {
            v.text: {re.sub(r"\d", blank, "|".join(way.pieces)): way.count for way in v.ways}
            for v in found.listed
        }
        exceptions = sorted((c.total() - max(c.values()) for c in varied.values()), reverse=True)
        assert [v.exceptions for v in found.listed] == exceptions
        assert (found.count, found.exceptions) == (len(varied), sum(exceptions))
    (short,) = audit_text(text, f"hf:{model}", listed=2).schemes
    assert short.inconsistent_shapes.listed == audit.inconsistent_shapes.listed[:2]
    return audit


def test_a_real_tokenizer_agrees_with_a_plain_loop(own_model, small_windows):
    audit = check_against_a_plain_loop(own_model)
    assert audit.inconsistent_spellings.count and audit.inconsistent_shapes.count


@pytest.mark.models
@pytest.mark.parametrize(
    "model",
    [
        "openai-community/gpt2",
        "google-bert/bert-base-uncased",
        "google-t5/t5-small",
        "HuggingFaceTB/SmolLM2-135M",
    ],
)
def test_public_tokenizers_agree_with_a_plain_loop(model, small_windows):
    require_hub(model)
    check_against_a_plain_loop(model)


def test_a_tokenizer_without_offsets_is_refused(tmp_path):
    pytest.importorskip("transformers").ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="where its tokens stand"):
        audit_text("12", f"hf:{tmp_path}")


def test_one_enormous_line_is_never_held_whole():
    line = itertools.repeat("words " * 5000 + "12 ", 200)
    tracemalloc.start()
    audit = audit_text(line)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert audit.numbers == 200 and peak < audit.characters / 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_command_reads_a_file_as_it_was_saved(encoding, cli, tmp_path):
    file = tmp_path / "text.txt"
    file.write_bytes("12 cafés\r\nsold £1\xa0250 and -34 of crème\r\n".encode(encoding))
    status, out, _ = cli("tokenize", "--text", file, "--scheme=nst1", "--scheme=nst3", "--json")
    result = json.loads(out)
    assert (status, result["version"], result["numbers"], result["scheme"]) == (0, 1, 3, "nst1")
    assert result["by_decade"] == [
        {"decade": 1, "count": 2, "mean_tokens": 2.5},
        {"decade": 3, "count": 1, "mean_tokens": 4},
    ]
    assert [row["mean_tokens"] for row in result["schemes"][1]["by_decade"]] == [1.5, 2]


def test_the_command_reads_standard_input(cli, monkeypatch, own_model):
    def run(text, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return cli("tokenize", "--text", "-", *flags)[1]

    assert re.search(r"1e3 +1 +2.00", run("1.250", "--decimal", "comma"))
    assert json.loads(run("", "--json"))["by_decade"] == []
    assert "Numbers: 0." in run("No digits here.")
    assert re.search(
        r"\n#### +like \d.*\|.* ×\d+", run(made_up(300), "--scheme", f"hf:{own_model}")
    )


@pytest.mark.parametrize(
    ("contents", "flags", "cause"),
    [
        (None, (), "No such file"),
        (b"\x1f\x8b\x08", (), "gzip"),
        (b"caf\xe9", ("--encoding", "utf-8"), "not valid utf-8"),
        (b"12", ("--encoding", "base64"), "Unknown encoding"),
        (b"12", ("--scheme", "nst7"), "Unknown scheme"),
        (b"12", ("5",), "not allowed with"),
    ],
)
def test_bad_input_names_its_cause(contents, flags, cause, cli, tmp_path):
    if contents:
        (tmp_path / "text").write_bytes(contents)
    status, out, err = cli("tokenize", "--text", tmp_path / "text", *flags)
    assert (status, out) == (2, "") and cause in err


def test_an_audit_needs_a_scheme_and_a_number_takes_one(cli):
    with pytest.raises(InputError, match="at least one"):
        audit_text("12", [])
    assert "need --text" in cli("tokenize", "5", "--scheme", "nst1", "--scheme", "nst3")[2]


def test_splitting_a_number_does_not_load_torch():
    code = "from numviz.cli import main; main(['tokenize', '5']); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", f"import sys; {code}"], check=True, capture_output=True)
