"""No command destroys a file or a passage that numviz did not write."""

import signal
import subprocess
import sys

import pytest

from numviz.errors import InputError
from numviz.outputs import write_output
from tests.support import ROOT

FIGURES = "figures --out . --dpi=30"
TRAIN = "train synthetic --decoder median --save run.safetensors"
WRITERS = [
    (f"{FIGURES} --only=8,9", "figure-09.png", "--set=exponent=1"),
    (f"{FIGURES} --only=8 --csv", "figure-08.csv", "--set=exponent=1"),
    (f"{FIGURES} --only=table --bare", "table-1.csv", "--set=exponent=1"),
    ("figures --out . --only=8 --format=html", "figure-08.html", "--set=exponent=1"),
    ("lesson --out .", "answers.html", ""),
    (TRAIN, "run.safetensors", "--seed=1"),
    ("score ../in.csv --out rows.csv", "rows.csv", "--set=exponent=1"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("target,prediction\n10,12\n300,200\n")
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize(("line", "name", "change"), WRITERS)
def test_only_force_replaces_a_file_of_ones_own(cli, folder, line, name, change):
    (folder / name).write_bytes(b"mine")
    status, _, err = cli(*line.split())
    assert status == 2 and name in err and "--force" in err
    assert contents(folder) == {name: b"mine"}

    assert cli(*line.split(), "--force")[0] == 0
    first = (folder / name).read_bytes()
    assert cli(*line.split(), *change.split())[0] == 0
    assert first != b"mine" and bool(change) == (first != (folder / name).read_bytes())


def test_an_edited_output_is_kept_and_an_empty_or_equal_file_is_no_obstacle(folder):
    path = folder / "rows.csv"
    path.touch()
    write_output(path, iter([b"a", b"b"]), force=False)
    path.write_bytes(b"ab and a remark")
    with pytest.raises(InputError, match="did not write"):
        write_output(path, b"new", force=False)
    write_output(path, b"ab and a remark", force=False)


def test_a_file_that_appears_during_the_work_is_kept(cli, folder, monkeypatch):
    from numviz import lab

    def train(*args, real=lab.train, **options):
        (folder / "run.safetensors").write_text("mine")
        return real(*args, **options)

    monkeypatch.setattr(lab, "train", train)
    assert cli(*TRAIN.split())[0] == 2 and contents(folder) == {"run.safetensors": b"mine"}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_figures_tex_keeps_its_authors_text(cli, folder, newline):
    def draw(*flags):
        return cli(*FIGURES.split(), "--bare", *flags)

    tex = folder / "figures.tex"
    own = b"% Gr\xf6\xdfe\n\\begin{figure}\\caption{Mine}\\end{figure}\n\\section{Results}"
    tex.write_bytes(own.replace(b"\n", newline))
    draw("--only=8")
    tex.write_bytes(tex.read_bytes() + b"% a closing remark" + newline)
    before = tex.read_bytes()
    assert before.startswith(own.replace(b"\n", newline) + newline)

    assert draw("--only=8,9", "--set=gain=0")[0] == 0
    assert tex.read_bytes().count(b"Changed: gain = 0.") == 2
    assert draw("--only=8")[0] == 0
    assert tex.read_bytes().startswith(before) and tex.read_bytes().count(b"\\caption") == 3
    assert tex.read_bytes().count(b"\n") == tex.read_bytes().count(newline)


def test_an_edited_caption_stays_until_its_figure_changes_and_then_needs_force(cli, folder):
    command, tex = [*FIGURES.split(), "--bare", "--only=8"], folder / "figures.tex"
    cli(*command)
    own = tex.read_text().replace("After Figure 8", "My words").replace("numviz-fig8", "mine")
    tex.write_text("\\section{Results}\n" + own)
    edited = contents(folder)
    assert cli(*command)[0] == 0 and contents(folder) == edited

    status, _, err = cli(*command, "--set=gain=0")
    assert status == 2 and "Figure 8" in err and "--force" in err and contents(folder) == edited
    assert cli(*command, "--set=gain=0", "--force")[0] == 0
    assert tex.read_text().startswith("\\section{Results}") and "My words" not in tex.read_text()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_during_a_write_leaves_nothing(folder, name):
    script = (
        "import os, signal, sys\nfrom numviz.cli import main\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.fsync = lambda _: signal.raise_signal(signal.{name})\n"
        f"sys.exit(main(['figures', '--only=8', '--dpi=30', '--out', {str(folder)!r}]))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True)
    assert done.returncode == 128 + getattr(signal, name) and b"Traceback" not in done.stderr
    assert contents(folder).keys() <= {".numviz-checksums"}
