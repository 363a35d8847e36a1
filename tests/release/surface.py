"""What a version offers, as plain data. It reads whichever numviz is imported."""

import contextlib
import functools
import importlib
import io
import pkgutil
import re

import numviz
from numviz.cli import COMMANDS, _parser, main
from numviz.figures import FIGURES, get_figure

# The controls that belong to a page, and not to a registered figure.
PAGE_CONTROLS = {
    "turns": "TurnSettings",
    "claims": "LedgerSettings",
    "lab": "LabSettings",
    "score": "ScoreSettings",
    "tokens": "TokenizerSettings",
}


@functools.cache
def settings_of(owner):
    """The settings class behind the parameters `owner.…` of a link, in whichever module it is."""
    if owner in FIGURES:
        return get_figure(owner).settings
    for module in pkgutil.walk_packages(numviz.__path__, "numviz."):
        source = module.module_finder.find_spec(module.name).loader.get_source(module.name)
        if re.search(rf"^(class )?{PAGE_CONTROLS[owner]}\b", source, re.M):
            return getattr(importlib.import_module(module.name), PAGE_CONTROLS[owner])


def flags():
    """For each command, its flags and positional arguments with their choices."""
    found = {}
    for command in COMMANDS:
        parser = _parser(command)._subparsers._group_actions[0].choices[command]
        found[command] = {
            flag: sorted(action.choices or ())
            for action in parser._actions
            for flag in action.option_strings or [action.dest]
        }
    return found


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        assert main([str(word) for word in words]) == 0
    return text.getvalue()


def output_of(script):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        exec(script, {"__name__": __name__})
    return text.getvalue()
