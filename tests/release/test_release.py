"""What was written against a release, or stored by it, keeps working. `record.py` recorded it."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from numviz.figures.settings import read_settings, write_settings
from numviz.lab.decoders import decoder_name
from numviz.lesson import find_step, link_prefix, linked_step
from tests.hub import require_hub
from tests.release import surface

FOLDER = Path(__file__).parent
RELEASES = ("7051da7", "d90683b")
each_release = pytest.mark.parametrize("release", RELEASES)


def recorded(release, name):
    return json.loads((FOLDER / release / f"{name}.json").read_text("utf-8"))


def each_recorded(name, releases=RELEASES):
    """Parametrize a test with each release, and each key and value of its file of this name."""
    cases = [
        pytest.param(release, key, old, id=f"{release} {key}")
        for release in releases
        for key, old in recorded(release, name).items()
    ]
    return pytest.mark.parametrize(("release", "key", "old"), cases)


@pytest.mark.slow
@each_recorded("examples", ["d90683b"])
def test_the_manuals_python_runs_unchanged(release, key, old, tmp_path):
    for model in set(re.findall(r'from_pretrained\("(.+?)"\)', old)):
        require_hub(model)
    # In a process of its own, since an example may register a loss.
    subprocess.run([sys.executable, "-c", old], cwd=tmp_path, check=True)


@each_release
def test_every_flag_takes_its_choices(release):
    now = surface.flags()
    for command, flags in recorded(release, "flags").items():
        for flag, choices in flags.items():
            assert flag in now[command], (command, flag)
            assert not now[command][flag] or set(choices) <= set(now[command][flag])


@each_release
def test_every_url_parameter_keeps_its_default_and_its_values(release):
    problems = []
    for parameter, (default, *others) in recorded(release, "links").items():
        owner, name = parameter.split(".", 1)
        kind = surface.settings_of(owner)
        if write_settings(kind()).get(name) != default:
            problems.append(f"{parameter} was {default}")
        for text in (default, *others):
            settings, rejected = read_settings(kind, {name: text})
            if rejected or write_settings(settings)[name] != text:
                problems.append(f"{parameter}={text}")
    assert not problems


@each_recorded("lesson", ["d90683b"])
def test_a_link_to_the_lesson_opens_its_step_and_settings(release, key, old):
    title, parameters = old
    step = find_step(linked_step(key))
    defaults = write_settings(step.settings())
    assert step.title == title
    assert {f"{link_prefix(step.id)}.{name}": x for name, x in defaults.items()} == parameters


def cells_agree(old, new, tolerance=1e-6):
    try:
        return float(new) == pytest.approx(float(old), rel=tolerance, abs=1e-300, nan_ok=True)
    except ValueError:
        return new == old


@pytest.mark.slow
@each_recorded("scripts")
def test_a_copied_script_prints_its_rows(release, key, old):
    script, *sample = old
    if not any(sample):  # The report's script only defines the loss.
        exec(script, names := {})
        assert names["own_loss"](torch.tensor([3.0, 5.0]), 3.0).argmin() == 0
    rows = list(csv.DictReader(surface.output_of(script).splitlines()))
    tolerance = 1e-4 if key.startswith("best_guess") else 1e-6  # That figure's search stops there.
    for then in csv.DictReader(sample):
        assert any(all(cells_agree(then[c], row[c], tolerance) for c in then) for row in rows), then


def assert_holds_all(old, new, place=""):
    """Keys may be added, a sentence may be worded anew, and the version may rise."""
    if isinstance(old, dict):
        assert new.get("version", 0) >= old.get("version", 0), place
        for key, value in old.items():
            if key not in ("evidence", "criterion", "claim", "notes", "version"):
                assert key in new, f"{place}/{key}"
                assert_holds_all(value, new[key], f"{place}/{key}")
    elif isinstance(old, list):
        assert len(new) >= len(old), place
        for index, value in enumerate(old):
            assert_holds_all(value, new[index], f"{place}/{index}")
    else:
        assert cells_agree(str(old), str(new)), (place, old, new)


@each_recorded("outputs")
def test_a_command_gives_its_json(release, key, old, tmp_path, monkeypatch):
    """The bench's recorded seconds come back only if it resumes from the stored runs."""
    monkeypatch.chdir(shutil.copytree(FOLDER / release, tmp_path / "release"))
    assert_holds_all(old, json.loads(surface.printed(*key.split())))


@each_release
def test_every_decoder_keeps_its_name(release):
    names = recorded(release, "decoders")["decoders"]
    assert [decoder_name(name) for name in names] == names
