import csv
import json
import socket
import subprocess
import sys

import pytest

from numviz import mall
from numviz.cli import COMMANDS


def test_tokenize(cli):
    status, out, _ = cli("tokenize", "-12000000.5", "--json")
    tokens = [(token["text"], token["value"]) for token in json.loads(out)["tokens"]]
    assert status == 0
    assert tokens == [
        *(("-", None), ("12M", "12000000"), ("000K", "0"), ("000", "0")),
        *((".", None), ("500p", "0.5")),
    ]


def test_an_unusual_spelling_is_explained_on_standard_error(cli):
    _, out, err = cli("tokenize", "1.234.567,89", "--scheme", "bpe-r2l")
    assert out.split()[2::2][:3] == ["1", "234", "567"]
    assert "1234567.89" in err


def test_compare(cli):
    result = json.loads(cli("compare", 999, 1000, "--json")[1])
    assert result["per_token"] == pytest.approx([float(mall(0, 1000)), float(mall(999, 0))])
    assert (result["aggregated"], result["decoded"]) == pytest.approx((7.2001, 0.000434), rel=2e-4)
    changed = json.loads(cli("compare", 20, 1, "--set", "exponent=1", "--json")[1])
    assert changed["decoded"] == pytest.approx(float(mall(20, 1, exponent=1)))
    assert "aggregated  899" in cli("compare", 999, 1000, "--scheme=bpe-l2r", "--loss=ntl")[1]


def test_numbers_too_close_for_float64_get_no_wrong_loss(cli):
    close = 9007199254740993, 9007199254740992
    _, printed, notice = cli("compare", *close, "--loss", "ntl", "--json")
    assert "too close for float64" in notice
    assert [json.loads(printed)[name] for name in ("aggregated", "decoded")] == [1, None]
    _, printed, notice = cli("boundary", *close, "--target", close[1], "--json")
    assert json.loads(printed)["decoded_loss"] is None and "too close for float64" in notice
    _, printed, notice = cli("table", "--set", "rows=1e17 : 100000000000000001")
    row = next(line for line in printed.splitlines() if "100000000000000001" in line)
    assert [cell.strip() for cell in row.split("|")[3:5]] == ["1", "1"]
    assert row.count("no value") == 4 and "too close for float64" in notice
    assert not cli("compare", 0.1, 0.3, "--loss=msle", "--set=base=e")[2]


def test_boundary(cli):
    result = json.loads(cli("boundary", 1999, 2000, "--target", 2000, "--json")[1])
    assert result["outcomes"][0] == {"value": "1000", "probability": 0.25, "phantom": True}
    assert result["per_token_loss"] == pytest.approx(2.1485, abs=5e-5)
    edited = cli("boundary", 1999, 2000, "--target", 2000, "--edit", "1=1:0", "--edit", "2=1:3")
    assert "phantom probability  0.75" in edited[1]


def test_table(cli):
    rows = list(csv.DictReader(cli("table", "--format", "csv")[1].splitlines()))
    assert ",".join(rows[0]) == "v_true,v_pred,mse,mae_nst,mae_bpe,msle,mall_t1,mall_t2,mall"
    assert float(rows[0]["mall"]) == pytest.approx(float(mall(999, 1e-12)), rel=1e-14)
    assert "0.7551 * (0.756)" in cli("table", "--set", "printed=on")[1]
    assert r"$3.61 \times 10^{18}$" in cli("table", "--format", "latex")[1]
    assert len(cli("table", "--set", "rows=5 : 7; 1,000 : 2k")[1].splitlines()) == 13


@pytest.mark.slow
def test_figures_writes_everything_and_the_same_bytes_in_another_process(cli, tmp_path):
    first, second = tmp_path / "a", tmp_path / "new" / "b"
    status, out, err = cli("figures", "--out", first, "--dpi", 40)
    assert (status, out) == (0, "") and "[11/11]" in err
    names = sorted(path.name for path in first.glob("[!.]*"))
    assert names == [*(f"figure-{n:02}.png" for n in range(1, 11)), "table-1.csv", "table-1.png"]
    command = [sys.executable, "-m", "numviz", "figures", "--out", second, "--dpi", "40"]
    subprocess.run(command, check=True, capture_output=True)
    assert all((first / name).read_bytes() == (second / name).read_bytes() for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_vector_files_repeat_too(cli, tmp_path, format):
    for folder in "ab":
        cli("figures", "--out", tmp_path / folder, "--only", "1,boundary", "--format", format)
    for name in (f"figure-01.{format}", f"boundary.{format}"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_setting_for_one_figure_beats_one_for_all(cli, tmp_path):
    settings = ["--set", "fig7.target=5", "--set", "target=1,000"]
    assert cli("figures", "--out", tmp_path, "--only", "6,7", "--csv", *settings)[0] == 0
    assert "MALL,1000.0,0.0" in (tmp_path / "figure-06.csv").read_text()
    assert "MALL,5.0,0.0" in (tmp_path / "figure-07.csv").read_text()
    assert "exponent=1.2" in cli("figures", "--list")[1]


def test_an_interrupted_write_keeps_the_old_file(cli, tmp_path, monkeypatch):
    (tmp_path / "figure-08.png").write_text("old")

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupt)
    assert cli("figures", "--out", tmp_path, "--only", 8, "--force")[0] == 130
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left.pop("figure-08.png") == "old" and left.keys() <= {".numviz-checksums"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tokenize abc", "'abc' is not a number"),
        ("tokenize 1e18", "outside NST's range"),
        ("tokenize 1 --scheme nst7", "Unknown scheme"),
        ("compare -1 2", "got -1"),
        ("compare 1 2 --loss x", "Unknown loss"),
        ("compare 1 2 --loss ntl --set check=0", "no constant 'check'"),
        ("compare 1 2 --set gain", "name=value"),
        ("compare 0 2 --loss log-ratio --json", "not finite"),
        ("boundary 1 2 --target 1 --weights 1", "Expected 2 weights"),
        ("table --set rows=5", "true : predicted"),
        ("figures --only 11", "no figure 'fig11'"),
        ("figures --set colour=red", "setting 'colour'"),
        ("figures --set exponent=9", "outside the range 0.5 to 2"),
        ("figures --set fig8.low=5", "Figure 8: The range must run upward"),
        ("figures --dpi 0", "30 to 1200"),
        ("figures --device tpu", "Unknown device"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    status, out, err = cli(*words.split())
    assert (status, out) == (2, "") and cause in err
    assert not list(tmp_path.iterdir())


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("app", "--port", taken.getsockname()[1])
    assert status == 2 and "Cannot listen" in err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import numviz; numviz.mall(1, 2); numviz.nn", "streamlit plotly matplotlib transformers"),
        (
            "import numviz.cli as c, contextlib as x\nwith x.suppress(SystemExit): c.main(['-h'])",
            "torch",
        ),
        ("import numviz.render.image, numviz.server.drawing", "torch"),
    ],
)
def test_light_imports(code, unwanted):
    check = f"{code}\nimport sys; assert not sys.modules.keys() & {unwanted.split()}"
    subprocess.run([sys.executable, "-c", check], check=True, capture_output=True)


def test_no_help_loads_torch():
    script = """
import contextlib, sys
from numviz.cli import COMMANDS, main
for words in (["tokenize", "5"], *([name, "--help"] for name in COMMANDS)):
    with contextlib.suppress(SystemExit):
        main(words)
    assert "torch" not in sys.modules, words
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("usage: numviz") == len(COMMANDS)


def test_the_boundary_says_how_it_read_a_list_and_an_edit(cli):
    _, out, err = cli("boundary", "1999,2000", "--target", 2000, "--edit", "2=0.9:0.5", "--json")
    assert len(json.loads(out)["outcomes"]) == 4
    assert "as 2 numbers" in err and "add up to 1.4" in err
