"""Record a release for the tests beside this file.

PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/release/record.py tests/release/COMMIT
"""

import json
import os
import re
import sys
from pathlib import Path

import surface

import numviz
from numviz.figures import FIGURES, get_figure
from numviz.figures.settings import Choice, Slider, controls_of, write_settings
from numviz.lab import DECODERS
from numviz.lesson import STEPS, find_step, link_prefix, linked_step

SAMPLED_ROWS = 6
THINGS = {"lorry": 9000, "piano": 300, "melon": 2, "ferry": 4_000_000}
COMMANDS = [
    "tokenize 12345678.9012 --json",
    "compare 999 1000 --scheme bpe-r2l --loss huber --set delta=2 --json",
    "boundary 1999 2000 --target 2000 --set exponent=1 --json",
    "claims scale-invariant v-shaped --set exponent=1 --json",
    "score predictions.csv --base e --set gain=0.02 --json",
    "predict run.safetensors [MASK] --json",
    "bench corpus.jsonl --decoders median,vocab-gm,nst-mall,xval-msle --seeds 1 --epochs 2 "
    "--out bench --json",
    "predict formula.safetensors [MASK] --json",
    "predict median.safetensors [MASK] --json",
    "report --loss formula:abs(log(v/t))^p --set p=2 --json",
    "bench corpus.jsonl --decoders dexp-median,nst-ntl,digit-huber-place,xval-formula:abs(v-t)^p "
    "--mall-weight 2 --ntl-weight 0.1 --set huber.delta=2 --set p=1.5 --readouts own,median "
    "--seeds 1 --epochs 2 --out bench --json",
]
RUNS = {
    "run": "--decoder nst-mall --mall-weight 2 --ntl-weight 0.1",
    "formula": "--decoder xval-formula:abs(v-t)^p --set p=1.5",
    "median": "--decoder dexp-median",
}


def links():
    """Each URL parameter's default, and other values that it takes."""
    found = {}
    for owner in [*FIGURES, *surface.PAGE_CONTROLS]:
        settings = surface.settings_of(owner)
        for name, default in write_settings(settings()).items():
            control, others = controls_of(settings)[name], []
            if isinstance(control, Slider):
                others = [control.write(end) for end in (control.low, control.high)]
            elif isinstance(control, Choice):
                others = list(control.options())
            found[f"{owner}.{name}"] = [default, *others]
    return found


def lesson():
    """For each `lesson?step=…`, the step's title and its parameters with their defaults."""
    found = {}
    for name in [*(step.id for step in STEPS), *map(str, range(1, 11))]:
        step = find_step(linked_step(name))
        defaults = write_settings(step.settings()).items()
        found[name] = [step.title, {f"{link_prefix(step.id)}.{key}": x for key, x in defaults}]
    return found


def scripts():
    """Each preset's copied script, with the first row of its output and a few later ones."""
    found = {}
    for figure in map(get_figure, FIGURES):
        for label, texts in {"default": {}, **figure.presets}.items():
            if figure.id != "tuner" and texts.get("source") != "model":
                script = figure.python(figure.read(texts))
                header, *rows = surface.output_of(script).splitlines() or [""]
                sample = rows[:: len(rows) // SAMPLED_ROWS + 1]
                found[f"{figure.id}: {label}"] = [script, header, *sample]
    return found


def examples():
    """The Python of each page of the user docs."""
    root = Path(numviz.__file__).parents[1]
    found = {}
    for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
        if blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            found[page.name] = "\n".join(blocks)
    return found


def write_inputs():
    rows = [
        {"text": f"The {thing} weighs [MASK] kg.", "value": str(size * (8 + n)), "split": split}
        for n, split in enumerate(["train"] * 6 + ["dev", "test"])
        for thing, size in THINGS.items()
    ]
    Path("corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("predictions.csv").write_text("target,prediction\n1000,999\n5,50\n0.25,0.2\n3e6,1e6\n")


def write(name, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    write_inputs()
    for name, flags in RUNS.items():
        surface.printed(*f"train corpus.jsonl {flags} --epochs 3 --save {name}.safetensors".split())
    write("examples.json", examples())
    write("flags.json", surface.flags())
    write("links.json", links())
    write("lesson.json", lesson())
    write("scripts.json", scripts())
    write("decoders.json", {"decoders": list(DECODERS)})
    write("outputs.json", {line: json.loads(surface.printed(*line.split())) for line in COMMANDS})
