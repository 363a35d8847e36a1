"""`numviz figures` for a paper: widths, fonts, figures.tex and links."""

import csv
import re
import shutil
import subprocess

import pytest

from numviz.figures import FIGURES, get_figure
from numviz.figures.tex import to_tex
from numviz.writing.latex import latex_text

DOCUMENT = r"""
\documentclass[twocolumn]{article}
\usepackage{graphicx,booktabs}
\setlength{\textwidth}{6.75in}\setlength{\columnsep}{0.25in}\setlength{\oddsidemargin}{-0.125in}
\graphicspath{{out/}}
\begin{document}
Figure~\ref{fig:numviz-fig1} and Table~\ref{tab:numviz-table1}.
\input{out/figures.tex}
\end{document}
"""


def output_of(*command, cwd):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("width", "points"), [("3.25in", 234), ("6.75in", 486)])
def test_figures_tex_compiles_in_two_columns(cli, tmp_path, width, points):
    odd = "fig6.losses=formula:abs(v-t)^my_p"
    changes = [
        "--set",
        "fig1.exponent=1",
        "--set",
        odd,
        "--set",
        "rows=5% : $7",
        "--set=printed=on",
    ]
    flags = ["--width", width, "--bare", "--format", "pdf"]
    assert cli("figures", "--out", tmp_path / "out", *flags, *changes)[0] == 0
    tex = (tmp_path / "out" / "figures.tex").read_text()
    assert tex.count(r"\caption") == 11 and tex.count("Reconstructed from") == 10
    assert "Changed: exponent = 1." in tex and r"\toprule" in tex
    (tmp_path / "paper.tex").write_text(DOCUMENT)
    log = output_of("pdflatex", "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
    assert "Overfull" not in log and "too large" not in log
    assert "Differs from the paper" in output_of("pdftotext", "paper.pdf", "-", cwd=tmp_path)
    for name in ("figure-01.pdf", "figure-10.pdf", "table-1.pdf"):
        assert re.search(
            rf"Page size: +{points} x", output_of("pdfinfo", name, cwd=tmp_path / "out")
        )
        fonts = output_of("pdffonts", name, cwd=tmp_path / "out").splitlines()[2:]
        assert fonts and all("Type 3" not in font and font.split()[-5] == "yes" for font in fonts)


def test_the_latex_table_keeps_its_footnote(cli):
    out = cli("table", "--format", "latex")[1]
    assert out.count("$^*$") == 6 and "Differs from" in out


@pytest.mark.slow
@pytest.mark.parametrize("name", FIGURES)
def test_every_caption_has_a_latex_form(name):
    figure = get_figure(name)
    for texts in [{}, *figure.presets.values()]:
        if texts.get("source") != "model":
            settings = figure.read(texts)
            tex = to_tex([(figure, settings, figure.for_print(settings))], "pdf", None)
            assert "(U+" not in tex, texts


def test_every_sign_with_a_latex_form_compiles(tmp_path):
    forms = map(latex_text, map(chr, range(32, 0x2800)))
    body = " ".join(form for form in forms if "(U+" not in form)
    assert r"$\neq$" in body and r"$\omega$" in body
    document = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "signs.tex").write_text(document, "utf-8")
    output_of("pdflatex", "-interaction=nonstopmode", "signs.tex", cwd=tmp_path)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_link_gives_the_images_of_its_settings(cli, tmp_path):
    link = (
        "https://example.org/class/landscape?fig1.exponent=1&fig7.base=e&tokens.number=5&v=1#fig1"
    )
    status, _, err = cli("figures", "--out", tmp_path / "a", "--link", link, "--dpi=30")
    assert status == 0 and "'tokens' are left out" in err
    changes = ["--set=fig1.exponent=1", "--set=base=e"]
    cli("figures", "--out", tmp_path / "b", "--only=1,2,7", *changes, "--dpi=30")
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_drawing_one_figure_again_keeps_the_other_captions(cli, tmp_path):
    flags = ["figures", "--out", tmp_path, "--bare", "--dpi=30"]
    cli(*flags, "--only=1,6,table")
    tex = tmp_path / "figures.tex"
    edited = tex.read_text().replace("After Figure 1 of", "My own words on")
    tex.write_text(edited)
    link = "http://localhost:8501/?fig6.target=5&formula.text=abs(v-t)&v=1"
    assert "left out" not in cli(*flags, "--link", link)[2]
    assert tex.read_text().count(r"\caption") == 3 and "Changed: target = 5." in tex.read_text()
    cli(*flags, "--only=6")
    assert tex.read_text() == edited


def test_a_csv_gives_its_figure_back(cli, tmp_path):
    changes = ["--set=losses=formula:k*abs(v-t)+max(v,t)", "--set=k=2", "--set=target=12345"]
    cli("figures", "--out", tmp_path / "a", "--only=6", *changes, "--csv", "--dpi=30")
    with (tmp_path / "a" / "figure-06.csv").open() as file:
        settings = next(csv.DictReader(file))["settings"]
    assert "fig6.k=2" in settings and "fig6.exponent=1.2" in settings
    cli("figures", "--out", tmp_path / "b", "--link", settings, "--csv", "--dpi=30")
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_live_files(cli, tmp_path):
    assert (
        cli("figures", "--out", tmp_path, "--only=6,10", "--format=html", "--sliders=gain")[0] == 0
    )
    found = files(tmp_path)
    assert sorted(found) == ["figure-06.html", "figure-10.html"]
    assert all(b"<script" in page and len(page) < 1.5e6 for page in found.values())
    assert (
        "has a slider 'x'" in cli("figures", "--out", tmp_path, "--format=html", "--sliders=x")[2]
    )


def test_set_beats_the_link(cli):
    link = "http://localhost:8501/?fig6.target=5&fig6.gain=0"
    out = cli("figures", "--link", link, "--set=target=7", "--set=gain=0.02", "--list")[1]
    assert "target=7 " in out and "gain=0.02 " in out and "fig7" not in out


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--link=landscape", "is not a link"),
        ("--link=http://[x/", "is not a link"),
        ("--link=http://x/?fig1.exponent=9", "outside the range"),
        ("--link=http://x/?fig1.exponent=1&v=2", "newer numviz"),
        ("--link=http://x/?fig4.scheme=hf:not/listed", "is not one of"),
        ("--set=k=2", "No chosen figure has"),
        ("--sliders=gain", "needs --format html"),
        ("--width=3", "not a width"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, tmp_path, flag, cause):
    status, _, err = cli("figures", "--out", tmp_path / "out", flag)
    assert status == 2 and cause in err and not list(tmp_path.iterdir())
