"""Groups side by side, or one after another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rich.text import Text

from gcor_cli.analyses.by_group import ByGroup, Contrast, group_title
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
from gcor_cli.present.text import counted

NARROWEST_NAME = 12
WIDEST_TITLE = 12


def view(result: ByGroup[Any], width: int) -> Iterator[Any]:
    first = next(iter(result.groups.values()))
    # Side by side there is room for one score of each group, and none for another measure or for `via`.
    has_via = class_of(first) == "Pairs" and "via" in first.table.columns
    if result.contrasts and getattr(first, "measure", "gcor") == "gcor" and not has_via:
        yield from _side_by_side(result, width)
        return
    for label, answer in result.groups.items():
        yield from (heading(f"{result.by}: {group_title(label)}"), *view_of(answer, width), "")
    yield from footer(result.run)


def _side_by_side(result: ByGroup[Any], width: int) -> Iterator[Text]:
    """The pairs on which the groups differ most. If not all the groups fit, the largest are shown."""
    titles = ["all", *map(group_title, result.groups)]
    sizes = [result.run.n, *(answer.run.n for answer in result.groups.values())]
    target = getattr(next(iter(result.groups.values())), "target", None)
    names = [[contrast.x] if target else [contrast.x, contrast.y] for contrast in result.contrasts]
    wanted = [width_of(side) for side in zip(*names, strict=True)]
    columns = [_cells(result.contrasts, part) for part in range(len(titles))]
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
    yield heading(f"Adjusted {measure} by {result.by}, with the pairs that differ most first")
    yield row(["x", "y"], titles, style="dim")
    yield row(["rows", ""], [f"{size:,}" for size in sizes], style="dim")
    for own, contrast, *cells in zip(zip(*short, strict=True), result.contrasts, *columns, strict=True):
        yield row(own, cells, "!" * contrast.reverses)
    flags = {flag for own in result.contrasts for part in shown for flag in own.flags[part] or ()}
    remarks = legend(result.run.method.estimator_in_use, {"arrows", *flags} - {"chance", "coarse"}, flags)
    # The list's words for these two speak of dimming and of a k beside the score.
    if "chance" in flags:
        remarks.append("~ chance: unrelated columns could score this (q > 0.05).")
    if "coarse" in flags:
        remarks.append("+ coarse: the usual k hides much of this, so a finer one is used.")
    if any(contrast.reverses for contrast in result.contrasts):
        remarks.append("!: the direction differs between groups, or from all the rows (Simpson's paradox).")
    if hidden := len(titles) - len(shown):
        remarks.append(f"{counted(hidden, 'smaller group')} did not fit. --format csv has them all.")
    ks = [k for own in result.contrasts for part in shown if (k := own.ks[part])]
    if len(set(ks)) > 1:
        remarks.append("k differs between these scores. --format csv gives it for each group and pair.")
    yield from footer(replace(result.run, group_ks=ks), remarks)


def _cells(contrasts: Sequence[Contrast], part: int) -> list[str]:
    """One group's scores, each with its arrow and the marks of its flags, padded so that they line up."""
    marks = [
        ARROWS.get(own.directions[part] or "", " ") + "".join(MARKS[flag] for flag in own.flags[part] or ())
        for own in contrasts
    ]
    return [
        score(own.scores[part]).rjust(4) + mark.ljust(width_of(marks))
        for own, mark in zip(contrasts, marks, strict=True)
    ]
