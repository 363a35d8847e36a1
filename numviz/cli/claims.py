"""`numviz claims`."""

import argparse
import itertools
import shutil
import textwrap
from typing import TYPE_CHECKING

from numviz.cli.options import add_settings, print_json, read_assignments
from numviz.errors import InputError

if TYPE_CHECKING:
    from numviz.analysis.claims import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help="check only these claims")
    add_settings(parser, "one of MALL's constants, as in exponent=1")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from numviz.analysis.claims import VERDICTS, LedgerSettings, check_claims
    from numviz.figures.settings import read_settings

    # The sliders' ranges apply, so that every link can show these constants.
    settings, rejected = read_settings(LedgerSettings, read_assignments(args.set))
    if rejected:
        raise InputError(next(iter(rejected.values())))
    results = check_claims(args.ids or None, **settings.bound("mall").constants)
    if args.json:
        print_json([result.record() for result in results])
        return
    for paper, group in itertools.groupby(results, lambda result: result.claim.paper):
        print(f"{paper}\n{'=' * len(paper)}\n")
        for result in group:
            _print_result(result)
    verdicts = [result.verdict for result in results]
    print("; ".join(f"{verdict}: {verdicts.count(verdict)}" for verdict in VERDICTS))


def _print_result(result: "Result") -> None:
    claim, width = result.claim, min(max(shutil.get_terminal_size().columns, 50), 100)
    print(f"{claim.id} ({claim.section})")
    for label, text in {
        "Claim": claim.text,
        "Verdict": result.full_verdict,
        "Criterion": claim.criterion,
        "Evidence": result.evidence,
    }.items():
        print(textwrap.fill(f"  {label:11}{text}", width, subsequent_indent=" " * 13))
    print(f"  {'In the app':11}/{result.link} ({result.link.figure})\n")
