"""An audit as a chart and as tables, with the schemes side by side."""

import math
from typing import Final

from numviz.analysis.audit.result import Audit, Decade, Variation
from numviz.figures.chart import Axis, Chart, Panel, Series, Table
from numviz.writing.numbers import fixed_text, percent_text, power_text

_COLOURS = ("blue", "orange", "green", "pink", "violet", "red", "sky", "brown", "teal", "olive")
_DASHES: Final = ("solid", "dashed", "dotted")
_MOST_TICKS, _MOST_WAYS = 8, 4


def audit_chart(audit: Audit) -> Chart:
    """The numbers in each decade, and the tokens that each scheme spends on one of them."""
    counted = audit.schemes[0].by_decade
    decades = [row.decade or 0 for row in counted]
    low, high = min(decades, default=0), max(decades, default=0)
    step = (high - low) // _MOST_TICKS + 1
    ticks = [(k, power_text(k)) for k in range(low, high + 1) if k % step == 0]
    x = Axis("Decade", range=(low - 0.7, high + 0.7), ticks=ticks)
    counts = [row.count for row in counted]
    bars = Series("Numbers", decades, counts, "grey", "bars", size=0.8, legend=False)
    means = []
    for index, own in enumerate(audit.schemes):
        name, colour = own.scheme, _COLOURS[index % len(_COLOURS)]
        y = [row.mean_tokens or math.nan for row in own.by_decade]
        # Schemes often agree, and dashes let one show through the other.
        means.append(Series(name, decades, y, colour, dash=_DASHES[index % len(_DASHES)]))
        means.append(Series(name, decades, y, colour, "points", size=5, legend=False))
    rows = [
        (own.scheme, "zero" if row.decade is None else row.decade, row.count, row.mean_tokens)
        for own in audit.schemes
        for row in (own.zero, *own.by_decade)
        if row.count
    ]
    return Chart(
        [Panel(x, Axis("Numbers"), [bars]), Panel(x, Axis("Mean tokens in a number"), means)],
        table=summary_table(audit),
        readouts=[
            ("Numbers", f"{audit.numbers:,}"),
            ("Negative", f"{audit.negative:,}"),
            ("Zero, in no decade", f"{audit.schemes[0].zero.count:,}"),
        ],
        data=Table(("scheme", "decade", "count", "mean_tokens"), rows),
    )


def decade_table(audit: Audit) -> Table:
    """A row for each decade, and a column of mean tokens for each scheme."""

    def row(same: tuple[Decade, ...]) -> list[str]:
        name = "zero" if same[0].decade is None else f"1e{same[0].decade}"
        return [name, f"{same[0].count:,}", *(fixed_text(own.mean_tokens, 2) for own in same)]

    by_decade = zip(*((own.zero, *own.by_decade) for own in audit.schemes), strict=True)
    return Table(
        ("Decade", "Numbers", *(own.scheme for own in audit.schemes)),
        [row(same) for same in by_decade if same[0].count],
        caption="Mean tokens in a number",
    )


def summary_table(audit: Audit) -> Table:
    """A row for each scheme."""

    def share(count: int) -> str:
        return f"{count:,} ({percent_text(count / audit.numbers, 1)})" if count else "0"

    return Table(
        ("Scheme", "Mean tokens", "Cannot write", "Cut unlike itself", "Cut unlike its shape"),
        [
            (
                own.scheme,
                fixed_text(own.mean_tokens, 2),
                share(own.unspelled),
                share(own.inconsistent_spellings.exceptions),
                share(own.inconsistent_shapes.exceptions),
            )
            for own in audit.schemes
        ],
        caption="All numbers",
    )


def cut_tables(audit: Audit) -> list[Table]:
    """For each scheme, the spellings and then the shapes that it cuts in several ways."""
    return [
        Table(
            (kind, "Cuts, and how often"),
            [(varied.text, _ways(varied, prefix)) for varied in found.listed],
            caption=f"{own.scheme}: {kind.lower()}s that are cut in several ways "
            f"({len(found.listed):,} of {found.count:,})",
        )
        for own in audit.schemes
        for kind, prefix, found in (
            ("Number", "", own.inconsistent_spellings),
            ("Shape", "like ", own.inconsistent_shapes),
        )
        if found.listed
    ]


def _ways(varied: Variation, prefix: str) -> str:
    shown = [f"{prefix}{'|'.join(way.pieces)} ×{way.count:,}" for way in varied.ways[:_MOST_WAYS]]
    more = len(varied.ways) - _MOST_WAYS
    return ";  ".join(shown) + (f";  and {more} more" if more > 0 else "")
