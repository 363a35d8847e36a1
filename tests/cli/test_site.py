import json
import re

import pytest


def view_in(page):
    return json.loads(re.search(r'id="view"[^>]*>(.*?)</script>', page)[1])


@pytest.mark.slow
def test_a_lecturer_chooses_figures_settings_and_a_formula(cli, tmp_path):
    status, out, _ = cli(
        *("site", "--out", tmp_path, "--only", "6,playground"),
        *("--link", "http://localhost:8501/baselines?fig6.target=7"),
        *("--set", "losses=mall,formula:abs(v-t)^p", "--set", "p=0.5"),
        *("--sliders", "target,step"),
    )
    assert (status, out.strip()) == (0, str(tmp_path / "index.html"))
    index = (tmp_path / "index.html").read_text("utf-8")
    assert ">Figure 6<" in index and ">Figure 7<" not in index
    page = (tmp_path / "figure-06.html").read_text("utf-8")
    [slider] = view_in(page)["spec"]["controls"]
    assert (slider["name"], slider["default"]) == ("target", "7")
    fixed = re.search(r'id="fixed">(.*?)<', page)[1]
    assert "abs(v-t)^p" in fixed and "p = 0.5" in fixed
    for path in tmp_path.glob("*.html"):
        for target in re.findall(r'(?:href|src)="(?!data:)([^"?]*)', path.read_text("utf-8")):
            assert (tmp_path / target).is_file(), (path.name, target)


@pytest.mark.slow
def test_a_page_of_somebody_elses_is_replaced_only_by_force(cli, tmp_path):
    (index := tmp_path / "index.html").write_text("My course")
    status, _, message = cli("site", "--out", tmp_path, "--only", "table")
    assert status == 2 and "--force" in message
    assert [*tmp_path.iterdir()] == [index] and index.read_text() == "My course"
    assert cli("site", "--out", tmp_path, "--only", "table", "--force")[0] == 0
    assert ">Table 1<" in index.read_text("utf-8")


def test_a_bad_setting_writes_nothing(cli, tmp_path):
    status, _, message = cli("site", "--out", tmp_path / "site", "--set", "colour=red")
    assert status == 2 and "'colour'" in message and not [*tmp_path.iterdir()]
