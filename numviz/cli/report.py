"""`numviz report`: a report card for any loss."""

import argparse
import dataclasses
import shutil
import textwrap

from numviz.argument_values import HIGH, LOW
from numviz.cli import options
from numviz.writing.numbers import exact_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_loss(parser)
    for end, default in (("low", LOW), ("high", HIGH)):
        meaning = f"the {end} end of your values' sizes (default: {exact_text(default)})"
        parser.add_argument(f"--{end}", type=options.number, default=default, help=meaning)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.report_card import FORMAT_VERSION, report_answers, report_card
    from numviz.losses import bind_loss
    from numviz.losses.formula import Formula

    loss = bind_loss(args.loss, **options.read_constants(args.set))
    checks = report_card(loss, low=args.low, high=args.high)
    answers = report_answers(loss, low=args.low, high=args.high)
    if args.json:
        fields = ("id", "question", "verdict", "evidence")
        subject = {
            "loss": loss.name,
            "constants": loss.constants,
            "low": args.low,
            "high": args.high,
        }
        records = [{name: getattr(check, name) for name in fields} for check in checks]
        found = {"checks": records, "answers": [*map(dataclasses.asdict, answers)]}
        options.print_json({"version": FORMAT_VERSION, **subject, **found})
        return
    constants = "".join(f", {name} = {exact_text(x)}" for name, x in loss.settings)
    formula = loss.loss.formula
    print(f"{formula.as_read if isinstance(formula, Formula) else loss.loss.full_name}{constants}")
    print(f"as L(prediction, target), from {exact_text(args.low)} to {exact_text(args.high)}\n")
    width = min(max(shutil.get_terminal_size().columns, 50), 100)
    entries = [(f"{c.verdict}  {c.id}: {c.question}", c.evidence) for c in checks]
    entries += [(f"\n{a.question} {a.answer.capitalize()}.", a.evidence) for a in answers]
    for heading, evidence in entries:
        print(heading)
        print(textwrap.indent(textwrap.fill(evidence, width - 7), " " * 7))
