"""A score summary for the terminal: the verdict, the metrics, and how the file was read."""

import shutil
import textwrap
from collections import defaultdict

from numviz.analysis.scoring import Record, in_words, tables
from numviz.cli import options

_WIDTH = 120
_LONGEST_NAME, _LONGEST_LABEL = 44, 24
_PROBLEMS_IN_BRIEF = 3


def print_brief(report: Record) -> None:
    """For two models it fits 40 lines of 120 characters."""
    _print_verdict(report)
    names, *metrics = tables.compact_metric_rows(report)
    rows = [[tables.shortened(name, _LONGEST_NAME) for name in names], *metrics]
    taken = sum(2 + max(map(len, column)) for column in [*zip(*rows, strict=True)][1:])
    room = max(_WIDTH - 2 - taken, _LONGEST_LABEL)
    _print_metrics(report, [[tables.shortened(label, room), *cells] for label, *cells in rows])
    if count := report["rows_with_problems"]:
        print(f"\n{tables.PROBLEMS_TITLE}: {count:,}{', such as' * (count > 1)}")
        for line, column, reason, result in tables.problem_rows(report)[1:][:_PROBLEMS_IN_BRIEF]:
            place = f"{report['line_unit'].title()} {line}{f', {column!r}' * bool(column)}"
            print(tables.shortened(f"  {place} {result}: {reason}", _WIDTH))
    print()
    _print_wrapped(_layout(report))
    _print_wrapped(_roles(report["reading"]), most_lines=3)
    print("--details shows every column's role, more rows, the means by decade and the worst rows.")


def print_details(report: Record, most_problems: int) -> None:
    _print_verdict(report)
    _print_metrics(report, tables.metric_rows(report))
    if report["comparison"]:
        _print_table(tables.COMPARISON_TITLE, tables.comparison_rows(report))
    if count := report["rows_with_problems"]:
        more = len(report["skipped"]) == most_problems
        hint = " (the first are listed; --json and --out have all)" if more else ""
        _print_table(f"{tables.PROBLEMS_TITLE}: {count:,}{hint}", tables.problem_rows(report))
    _print_table(_layout(report), tables.role_rows(report["reading"]))
    for model in report["predictions"]:
        of = f" of {model['column']!r}" if len(report["predictions"]) > 1 else ""
        _print_table(f"Means{of} by decade", tables.decade_rows(report, model))
        if model["worst"]:
            _print_table(f"Worst rows{of} by MALL", tables.worst_rows(report, model))
        _print_table(
            f"Errors{of} at a token boundary of {report['scheme']}: {model['boundary_count']:,}",
            tables.boundary_rows(report, model),
        )


def _print_verdict(report: Record) -> None:
    """One model has no rival, so its headline metric stands in."""
    if comparison := report["comparison"]:
        _print_wrapped(comparison["verdict"])
        return
    [model], key = report["predictions"], report["headline"]
    mean, rows = model["metrics"][key], tables.share_text(report, model, key)
    result = "has no value" if mean is None else f"is {tables.number_text(mean, key)}"
    name = tables.shortened(model["column"])
    _print_wrapped(f"{tables.labels(report)[key]} of {name!r} {result}. Rows used: {rows}.")


def _print_metrics(report: Record, rows: list[list[str]]) -> None:
    read, scored = report["rows_read"], report["rows_with_target"]
    _print_table(f"Rows read: {read:,}" + f", with a target: {scored:,}" * (scored < read), rows)


def _layout(report: Record) -> str:
    return " ".join(tables.layout_sentences(report["reading"], report["line_unit"]))


def _roles(reading: Record) -> str:
    """The target, and the columns that are not scored. The models head the table of metrics."""
    passed_over = defaultdict(list)
    for column in reading["columns"]:
        name = repr(tables.shortened(column["name"]))
        if column["role"] == "target":
            target = f"The target is {name} ({column['reason']})."
        elif column["role"] == "not scored":
            passed_over[column["reason"]].append(name)
    groups = [f"{in_words(names)} ({reason})" for reason, names in passed_over.items()]
    count = sum(map(len, passed_over.values()))
    counted = f"{count:,} columns are" if count > 1 else "One column is"
    return target + f" {counted} not scored: {'; '.join(groups)}." * bool(count)


def _print_wrapped(text: str, most_lines: int | None = None) -> None:
    width = min(max(shutil.get_terminal_size((_WIDTH, 0)).columns, 50), _WIDTH)
    print(textwrap.fill(text, width, max_lines=most_lines, placeholder=" …"))


def _print_table(title: str, rows: list[list[str]]) -> None:
    print(f"\n{title}")
    if len(rows) > 1:
        options.print_columns([["", *row] for row in rows])
