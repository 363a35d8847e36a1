"""The scripts as one file, which needs no build tool and works where a module has no address."""

import json
import os
import re
from importlib import resources
from pathlib import Path

STATIC = Path(__file__).parent / "static"
PLOTLY = Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|function|async function) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"^ *(?://.*|/\*\*[\s\S]*?\*/)\n", re.MULTILINE)


def script(entry: Path) -> str:
    """Join a module and all that it imports. Only the entry's exports remain."""
    modules: dict[Path, str] = {}

    def linked(path: Path) -> str:
        def link(found: re.Match[str]) -> str:
            source = Path(os.path.normpath(path.parent / found[2]))
            if source not in modules:
                code = linked(source)
                names = ", ".join(_EXPORT.findall(code))
                modules[source] = f"(() => {{\n{_EXPORT.sub('', code)}return {{ {names} }};\n}})()"
            return f"const {found[1].replace(' as ', ': ')} = ${list(modules).index(source)};"

        return _IMPORT.sub(link, _COMMENT.sub("", path.read_text("utf-8")))

    last = linked(entry)
    return "".join(f"const ${n} = {code};\n" for n, code in enumerate(modules.values())) + last


def styles() -> str:
    return "".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css"), reverse=True))


def page_styles() -> str:
    """The styles of a figure and of a plain page around it."""
    return (STATIC / "plain" / "page.css").read_text("utf-8") + styles()


def styled_script(entry: Path) -> str:
    """A script that also adds the styles to its page, so that the two cannot come apart."""
    properties = json.dumps({"textContent": styles()})
    style = f'Object.assign(document.createElement("style"), {properties})'
    return f"document.head.append({style});\n{script(entry)}"
