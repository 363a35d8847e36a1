"""What a version offers, as plain data. It reads whichever numviz is imported."""

import contextlib
import importlib
import inspect
import io

from numviz.cli import COMMANDS, _parser, main

PACKAGES = (
    "numviz", "numviz.losses", "numviz.tokenizers", "numviz.reading", "numviz.reading.tables",
    "numviz.nn", "numviz.hf", "numviz.lab", "numviz.lab.decoders", "numviz.lab.encoders",
    "numviz.analysis.claims", "numviz.analysis.scoring",
)  # fmt: skip
# Named by the manual or by a copied script.
MANUAL = {
    "numviz.analysis.aggregation": "aggregated_loss compare",
    "numviz.analysis.boundary": "softmax_boundary",
    "numviz.analysis.descent": "Run descend",
    "numviz.analysis.embeddings": "EmbeddingStudy",
    "numviz.analysis.nogo": "jumps token_function",
    "numviz.analysis.tuner": "magnitude_share tune",
    "numviz.figures": "FIGURES get_figure",
    "numviz.figures.chart": "Axis Chart Grid Label Panel Rule Series Table",
    "numviz.figures.common": "array magnitude on_device",
    "numviz.figures.figure": "Figure",
    "numviz.figures.grids": "log_grid",
    "numviz.figures.settings": "choice several slider text toggle",
    "numviz.losses.triangle": "project repair triangle_loss violations",
    "numviz.render.data": "to_csv",
    "numviz.render.image": "to_image",
    "numviz.ui.page": "controls header link literal show_chart show_figure",
}


def public_names():
    listed = {name: importlib.import_module(name).__all__ for name in PACKAGES}
    listed |= {module: names.split() for module, names in MANUAL.items()}
    for module, names in listed.items():
        for name in names:
            yield f"{module}:{name}"
            value = find(f"{module}:{name}")
            for ours in getattr(value, "__mro__", ()):
                if ours.__module__.startswith("numviz"):
                    members = (member for member in vars(ours) if not member.startswith("_"))
                    yield from (f"{module}:{name}.{member}" for member in members)


def find(path):
    """A dataclass's field counts as there, whether or not it has a default."""
    module, _, names = path.partition(":")
    value = importlib.import_module(module)
    for name in names.split("."):
        value = None if name in getattr(value, "__dataclass_fields__", ()) else getattr(value, name)
    return value


def parameters(value):
    """[name, kind, default] for each. The default is its repr, or null if it is required."""
    is_ours = getattr(value, "__module__", "").startswith("numviz")
    if not (is_ours and (inspect.isroutine(value) or inspect.isclass(value))):
        return []
    with contextlib.suppress(ValueError):
        return [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
            for p in inspect.signature(value).parameters.values()
        ]
    return []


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
        exec(script, {})
    return text.getvalue()
