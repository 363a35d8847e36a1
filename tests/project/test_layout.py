"""What `lint-imports` cannot see: who reaches into a feature, and imports by name."""

import ast
import re

from tests.support import ROOT

SOURCES = [ROOT / "app.py", *(ROOT / "pages").glob("*.py"), *(ROOT / "numviz").rglob("*.py")]
INSIDE_A_FEATURE = re.compile(r"(numviz\.(?:analysis\.\w+|lab|lesson))\.\w+")


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def test_a_feature_is_known_only_by_what_it_exports():
    reaches = [
        f"{module_of(path)} imports {node.module}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
        and (inside := INSIDE_A_FEATURE.match(node.module or ""))
        and not module_of(path).startswith(inside[1] + ".")
    ]
    assert not reaches


def test_only_the_lists_of_figures_and_of_commands_import_by_name():
    by_name = re.compile(r"(import_module|__import__)\(f?[\"'](numviz|\.|\{__name__)")
    found = {module_of(path) for path in SOURCES if by_name.search(path.read_text("utf-8"))}
    assert found == {"numviz.figures.__init__", "numviz.cli.__init__"}
