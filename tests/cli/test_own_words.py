"""`numviz figures` with an author's own words."""

import base64
import re
import struct
import zlib

import pytest


def words_in(path):
    """matplotlib puts each line of text into a comment."""
    return re.findall(r"<!-- (.*?) -->", path.read_text("utf-8"))


@pytest.mark.slow
def test_one_command_gives_each_figure_its_own_words(cli, tmp_path):
    link = "http://h/x?fig6-words.title=Linked&fig5-words.x1=Lost&fig2-words.y1=First"
    status, _, message = cli(
        *("figures", "--out", tmp_path, "--format", "svg", "--link", link, "--x-label", "Mass"),
        *("--series", "MALL=Ours (p=2)", "--series", "s = 1=Units"),
        *("--words", "fig5.y2=Total", "--words", "fig5.title="),
    )
    assert status == 0 and "left out" not in message
    two, five, six = (words_in(tmp_path / f"figure-0{n}.svg") for n in (2, 5, 6))
    assert {"First", "Mass", "Units"} <= {*two}
    assert {"Total", "Aggregated NTL", "TST + Ours (p=2), raw"} <= {*five} and "Lost" not in five
    assert not any("Figure 5" in text for text in five)
    assert {"Linked", "Ours (p=2)", "Mass"} <= {*six}


@pytest.mark.slow
def test_a_bare_figures_title_starts_its_caption_as_text(cli, tmp_path):
    title = r"50% of $x_1 \input{a} Потери"
    assert cli("figures", "--out", tmp_path, "--only", 6, "--bare", "--title", title)[0] == 0
    escaped = r"50\% of \$x\_1 \textbackslash{}input\{a\} Потери"
    assert f"\\caption[{{{escaped}}}]{{{escaped}. " in (tmp_path / "figures.tex").read_text("utf-8")


@pytest.mark.slow
def test_every_frame_of_a_live_file_has_the_words(cli, tmp_path):
    flags = ("--format", "html", "--title", "<i>Mine", "--y-label", "Cost")
    assert cli("figures", "--out", tmp_path, "--only", 6, *flags)[0] == 0
    page = (tmp_path / "figure-06.html").read_text("utf-8")
    assert "<title>&lt;i&gt;Mine" in page and "<i>Mine" not in page
    packet = base64.b64decode(max(re.findall(r"[A-Za-z0-9+/]{999,}=*", page), key=len))
    frames = zlib.decompress(packet[8 + struct.unpack_from("<I", packet)[0] :])
    assert b'"Cost"' in frames and b'"Loss"' not in frames


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--series", "mall=Ours"), "The series are 'MALL', 'NTL'."),
        (("--series", "MALL"), "Write --series as name=text"),
        (("--words", "fig7.title=x"), "fig7, which is not among the chosen figures"),
        (("--words", "fig6.y2=x"), "There are title, x1, y1, panel1."),
    ],
)
def test_words_with_no_place_write_nothing(cli, tmp_path, flags, cause):
    status, _, message = cli("figures", "--out", tmp_path, "--only", 6, *flags)
    assert status == 2 and cause in message and not [*tmp_path.iterdir()]
