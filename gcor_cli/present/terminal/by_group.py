"""Groups side by side, or one after another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rich.text import Text

from gcor_cli.analyses.by_group import ByGroup
from gcor_cli.analyses.contrasts import Contrast
from gcor_cli.analyses.grouping import group_title
from gcor_cli.core.result import counted
from gcor_cli.present import class_of
from gcor_cli.present.terminal import view_of
from gcor_cli.present.terminal.pairs import ARROWS, MARKS, legend
from gcor_cli.present.terminal.parts import (
    GAP,
    fit,
    footer,
    heading,
    line,
    score,
    share_width,
    shortened,
    shortened_columns,
    width_of,
)

NARROWEST_NAME = 12
WIDEST_TITLE = 18


def view(result: ByGroup[Any], width: int) -> Iterator[Any]:
    first = next(iter(result.groups.values()))
    # Side by side there is room for one score of each group, and none for another measure or for `via`.
    has_via = class_of(first) == "Pairs" and "via" in first.table.columns
    if result.compared and getattr(first, "measure", "gcor") == "gcor" and not has_via:
        yield from _side_by_side(result, width)
        return
    for label, answer in result.groups.items():
        yield from (heading(f"{result.by}: {group_title(label)}"), *view_of(answer, width), "")
    yield from footer(result.run)


def _side_by_side(result: ByGroup[Any], width: int) -> Iterator[Text]:
    """The pairs that differ, or else the strongest. If not all the groups fit, the largest are shown."""
    titles = ["all", *map(group_title, result.groups)]
    sizes = [result.run.n, *(answer.run.n for answer in result.groups.values())]
    target = getattr(next(iter(result.groups.values())), "target", None)
    names = [[contrast.x] if target else [contrast.x, contrast.y] for contrast in result.compared]
    wanted = [width_of(side) for side in zip(*names, strict=True)]
    columns = [_cells(result.compared, part) for part in range(len(titles))]
    widths = [
        max(width_of(cells), min(width_of([title]), WIDEST_TITLE), len(f"{size:,}"))
        for title, size, cells in zip(titles, sizes, columns, strict=True)
    ]
    room = width - 1 - sum(min(own, NARROWEST_NAME) + len(GAP) for own in wanted)
    largest = sorted(range(len(titles)), key=lambda part: -sizes[part])
    fitting = np.cumsum([widths[part] + len(GAP) for part in largest]) <= room
    shown = sorted(largest[: max(2, fitting.sum())])
    name_widths = share_width(
        width - 1 - sum(widths[part] + len(GAP) for part in shown) - len(GAP) * len(wanted), wanted
    )

    short = shortened_columns(list(zip(*names, strict=True)), name_widths)
    titles = shortened(titles, WIDEST_TITLE)

    def row(lead: Sequence[str], cells: Sequence[str], mark: str = "", style: str = "") -> Text:
        return line(
            *map(fit, lead, name_widths, strict=True),
            *(fit(cells[part], widths[part], right=True) for part in shown),
            (mark, "bold"),
            style=style,
        )

    measure = f"Pred of {target}" if target else "gCor"
    found = "the pairs that differ most" if result.contrasts else "no pair differs beyond chance"
    yield heading(f"Adjusted {measure} by {result.by}: {found}")
    yield row(["x", "y"], titles, style="dim")
    yield row(["rows", ""], [f"{size:,}" for size in sizes], style="dim")
    for own, contrast, *cells in zip(zip(*short, strict=True), result.compared, *columns, strict=True):
        yield row(own, cells, "!" * contrast.reverses)
    flags = {flag for own in result.compared for part in shown for flag in own.flags[part] or ()}
    remarks = legend({"arrows", *flags} - {"chance", "few"}, flags)
    # The list's words for these two speak of dimming and of its order.
    if "chance" in flags:
        remarks.append("~ chance: unrelated columns could score this (q > 0.05).")
    if "few" in flags:
        remarks.append("f few: the score rests on few rows.")
    if any(contrast.odd in shown for contrast in result.contrasts):
        remarks.append("≠: in this group, the same x goes with other values of y.")
    if any(contrast.reverses for contrast in result.contrasts):
        remarks.append("!: the direction differs between groups, or from all the rows (Simpson's paradox).")
    if hidden := len(titles) - len(shown):
        remarks.append(f"{counted(hidden, 'smaller group')} did not fit. --format csv has them all.")
    ks = [k for k in result.compared[0].ks if k]
    remarks.append("All are at one k, so they can differ from each group's own scores in --format csv.")
    yield from footer(replace(result.run, group_ks=ks), remarks)


def _cells(contrasts: Sequence[Contrast], part: int) -> list[str]:
    """One group's scores, each with its arrow and the marks of its flags, padded so that they line up."""
    marks = [
        ARROWS.get(own.directions[part] or "", " ")
        + "".join(MARKS.get(flag, "") for flag in own.flags[part] or ())
        + "≠" * (own.odd == part)
        for own in contrasts
    ]
    return [
        score(own.scores[part]).rjust(4) + mark.ljust(width_of(marks))
        for own, mark in zip(contrasts, marks, strict=True)
    ]
