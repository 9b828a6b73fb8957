"""The steps of `select`."""

from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from gcor_cli.analyses.select import Selection
from gcor_cli.present.terminal.parts import bar, footer, heading, table


def view(selection: Selection, width: int) -> Iterator[Text | Table]:
    yield heading(selection.heading())
    rows = [
        [
            str(number),
            step.column,
            f"{step.gain:+.1%}",
            f"{step.explained:.1%}",
            bar(max(step.explained, 0), 10),
            step.partner or "",
        ]
        for number, step in enumerate(selection.steps, start=1)
    ]
    has_partners = any(step.partner for step in selection.steps)
    if rows:
        yield table(
            ["step", "column", "adds", "explained", "", "together with" * has_partners],
            rows,
            {"step", "adds", "explained"}.__contains__,
        )
    legend = ["explained: the share of the target's variation that the columns so far explain."]
    if has_partners:
        legend.append("together with: the column adds more when paired with this one than it does alone.")
    yield from footer(selection.run, legend if rows else ["No column explains more of it than chance would."])
