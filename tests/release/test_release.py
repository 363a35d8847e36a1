"""What was written against a release, or stored by it, keeps working. `record.py` recorded it."""

import csv
import importlib
import json
import shutil
from pathlib import Path

import pytest

from numviz.figures import FIGURES, get_figure
from numviz.figures.settings import read_settings, write_settings
from numviz.lab.decoders import decoder_name
from tests.release import surface

RELEASE = Path(__file__).parent / "7051da7"
PAGE_CONTROLS = {
    "turns": "numviz.figures.claims:TurnSettings",
    "claims": "numviz.figures.claims:LedgerSettings",
    "lab": "numviz.figures.lab_settings:LabSettings",
    "score": "numviz.figures.score:ScoreSettings",
    "tokens": "numviz.figures.tokens:TokenizerSettings",
}


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text())


def test_every_name_takes_its_arguments():
    problems = []
    for path, old in recorded("names").items():
        if path.startswith("numviz.hf") and not importlib.util.find_spec("transformers"):
            continue
        try:
            new = surface.parameters(surface.find(path))
        except (AttributeError, ImportError):
            problems.append(f"{path} is gone")
            continue
        named = {name: (kind, default) for name, kind, default in new}
        for place, (name, kind, default) in enumerate(old):
            if kind.startswith("VAR"):
                is_kept = kind in [other for _, other, _ in new]
            else:
                is_placed = kind == "KEYWORD_ONLY" or [p[:2] for p in new[place:][:1]] == [
                    [name, kind]
                ]
                is_kept = name in named and is_placed and default in (None, named[name][1])
            if not is_kept:
                problems.append(f"{path} changed {name}")
        added = (p for p in new if p[0] not in [name for name, *_ in old] and "VAR" not in p[1])
        problems += [f"{path} needs {name}" for name, _, default in added if old and not default]
    assert not problems


def test_every_flag_takes_its_choices():
    now = surface.flags()
    for command, flags in recorded("flags").items():
        for flag, choices in flags.items():
            assert flag in now[command], (command, flag)
            assert not now[command][flag] or set(choices) <= set(now[command][flag])


def test_every_url_parameter_keeps_its_default_and_its_values():
    problems = []
    for parameter, (default, *others) in recorded("links").items():
        owner, name = parameter.split(".")
        kind = (
            get_figure(owner).settings if owner in FIGURES else surface.find(PAGE_CONTROLS[owner])
        )
        if write_settings(kind()).get(name) != default:
            problems.append(f"{parameter} was {default}")
        for text in (default, *others):
            settings, rejected = read_settings(kind, {name: text})
            if rejected or write_settings(settings)[name] != text:
                problems.append(f"{parameter}={text}")
    assert not problems


def cells_agree(old, new):
    try:
        return float(new) == pytest.approx(float(old), rel=1e-6, abs=1e-300, nan_ok=True)
    except ValueError:
        return new == old


@pytest.mark.parametrize("label", recorded("scripts"))
def test_a_copied_script_prints_its_rows(label):
    script, *sample = recorded("scripts")[label]
    rows = list(csv.DictReader(surface.output_of(script).splitlines()))
    for old in csv.DictReader(sample):
        assert any(all(cells_agree(old[name], row[name]) for name in old) for row in rows), old


def assert_holds_all(old, new, place=""):
    """Keys may be added, and a sentence may be worded anew."""
    if isinstance(old, dict):
        for key, value in old.items():
            if key not in ("evidence", "criterion", "claim", "notes"):
                assert key in new, f"{place}/{key}"
                assert_holds_all(value, new[key], f"{place}/{key}")
    elif isinstance(old, list):
        assert len(new) >= len(old), place
        for index, value in enumerate(old):
            assert_holds_all(value, new[index], f"{place}/{index}")
    else:
        assert cells_agree(str(old), str(new)), (place, old, new)


@pytest.mark.parametrize("line", recorded("outputs"))
def test_a_command_gives_its_json(line, tmp_path, monkeypatch):
    """The bench's recorded seconds come back only if it resumes from the stored runs."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))
    assert_holds_all(recorded("outputs")[line], json.loads(surface.printed(*line.split())))


def test_every_decoder_keeps_its_name():
    names = recorded("decoders")["decoders"]
    assert [decoder_name(name) for name in names] == names
