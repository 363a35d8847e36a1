"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import re
import shlex

import pytest

from tests.hub import require_hub
from tests.support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "numviz").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


# The reference's blocks are signatures, and its examples run as doctests.
WITH_EXAMPLES = [page for page in PAGES if blocks(page, "python") and page.name != "api.md"]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    code = "\n".join(blocks(page, "python"))
    for model in set(re.findall(r'from_pretrained\("(.+?)"\)', code)):
        require_hub(model)
    monkeypatch.chdir(tmp_path)
    exec(compile(code, page.name, "exec"), {"__name__": __name__})


@pytest.mark.slow
def test_command_examples(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "".join(blocks(ROOT / "docs" / "commands.md", "sh")).splitlines()
    for line in lines:
        if "[" not in line and "hf:" not in line:
            assert cli(*shlex.split(line)[1:])[0] == 0, line


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_DOCTESTS)
def test_docstring_examples(name):
    if name.startswith("numviz.hf."):
        pytest.importorskip("trl" if name == "numviz.hf.sft" else "transformers")
    result = doctest.testmod(importlib.import_module(name))
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
