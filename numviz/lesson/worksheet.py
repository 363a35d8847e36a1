"""The lesson on paper: a worksheet with homework, and its answer key. Each is one HTML file."""

import base64
import re
from collections.abc import Callable
from html import escape
from typing import Any

from numviz.lesson.homework import FORMULA, HOMEWORK
from numviz.lesson.step import Step
from numviz.lesson.steps import CORE, STEPS, SUMMARY

FILES = {"worksheet.html": False, "answers.html": True}
"""Each file's name, and whether it has the answers."""
CHART_INCHES = 3.6
_STYLE = f"""
@page {{ margin: 15mm; }}
body {{ font: 10pt/1.35 system-ui, sans-serif; color: #16181d; background: white;
  max-width: 7.3in; margin: auto; }}
h1 {{ font-size: 17pt; margin: 0.6em 0 0.3em; }}
h2 {{ font-size: 13pt; margin: 1em 0 0.3em; break-after: avoid; }}
h3 {{ font-size: 11pt; margin: 0; }}
p {{ margin: 0.4em 0; }}
section {{ display: flex; flex-wrap: wrap; gap: 0 1em; align-items: center; padding: 0.6em 0;
  border-top: 1px solid #bbb; break-inside: avoid; }}
section > div {{ flex: 1 1 2.8in; }}
img {{ width: {CHART_INCHES}in; max-width: 100%; }}
li {{ margin-bottom: 0.4em; break-inside: avoid; }}
.options span {{ margin-right: 1.2em; display: inline-block; }}
.line {{ border-bottom: 1px dotted #777; margin-top: 1em; }}
.room {{ height: 0.95in; }}
.homework {{ break-before: page; }}
"""


def lesson_sheet(with_answers: bool, draw: Callable[..., bytes]) -> bytes:
    """`draw` takes a chart and the keywords of `numviz.render.image.to_image`."""
    title = "What does a wrong number cost?" + " The answers" * with_answers
    parts = [f"<h1>{title}</h1>"]
    if not with_answers:
        parts.append('<p class="line">Name and date:</p>')
    for number, step in enumerate(STEPS, 1):
        if number == len(CORE) + 1:
            parts.append("<h2>Going further (optional)</h2>")
        parts.append(_step(number, step, with_answers, draw))
    if with_answers:
        parts.append(f"<h2>Summary</h2><ul>{''.join(f'<li>{_html(s)}</li>' for s in SUMMARY)}</ul>")
    parts.append(f'<h2 class="homework">Homework</h2><p>{_html(FORMULA)}</p><ol>')
    for question, solve in HOMEWORK:
        below = (
            f"<p><b>Answer.</b> {escape(solve())}</p>" if with_answers else '<p class="room"></p>'
        )
        parts.append(f"<li>{_html(question)}{below}</li>")
    body = "\n".join(parts)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style></head>\n"
        f"<body><main>{body}</ol></main></body></html>\n"
    ).encode()


def _step(number: int, step: Step[Any], with_answers: bool, draw: Callable[..., bytes]) -> str:
    chart = step.figure(with_answers).build(step.settings())
    svg = draw(chart, format="svg", width=CHART_INCHES, bare=True)
    right, evidence = step.answer()
    if with_answers:
        numbers = "; ".join(f"{option}: {value}" for option, value in evidence.items())
        words = (
            f"<p>{_html(step.question)}</p><p><b>{escape(right)}.</b> {_html(step.moral)}</p>"
            f"<p>{escape(step.measure)} — {escape(numbers)}.</p>"
        )
    else:
        options = "".join(f"<span>☐ {escape(option)}</span>" for option in evidence)
        words = (
            f"<p>{_html(step.text)}</p><p><b>Question.</b> {_html(step.question)}</p>"
            f'<p class="options">{options}</p><p class="line">Why?</p>'
        )
    return (
        f"<section><div><h3>{number}. {escape(step.title)}</h3>{words}</div>"
        f'<img alt="{escape(step.chart_words)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"></section>'
    )


def _html(text: str) -> str:
    """The lesson's texts use only **bold**, *italics* and a ^power."""
    bold = re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", escape(text))
    return re.sub(r"\^([\d.]+)", r"<sup>\1</sup>", re.sub(r"\*(.+?)\*", r"<i>\1</i>", bold))
