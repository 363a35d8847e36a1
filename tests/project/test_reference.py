"""docs/api.md is up to date, and each promised name is fully described."""

import pytest

from scripts import api_docs
from tests.support import ROOT

NAMED = {each.path: each for found in api_docs.public_objects().values() for each in found}


@pytest.mark.slow
def test_the_reference_is_up_to_date():
    written = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert written == api_docs.reference(), "Run `python -m scripts.api_docs`."


@pytest.mark.parametrize("path", NAMED)
def test_a_docstring_has_every_argument_and_an_example(path):
    """`test_docs.py` runs the examples."""
    named = NAMED[path]
    sections = {section.kind.value: section.value for section in named.docstring.parsed}
    described = {
        entry.name.lstrip("*")
        for kind in ("parameters", "attributes")
        for entry in sections.get(kind, [])
    }
    arguments = {each.name for each in named.parameters if not each.name.startswith("_")}
    assert not arguments - {"self", "cls"} - described
    assert "examples" in sections
