"""Groups side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rich.text import Text

from gcor_cli.analyses.by_group import ByGroup, group_title
from gcor_cli.present.terminal.pairs import ARROWS
from gcor_cli.present.terminal.parts import GAP, fit, footer, heading, line, score, share_width, width_of
from gcor_cli.present.text import counted

NARROWEST_NAME = 12
WIDEST_TITLE = 12
CELL_WIDTH = len("0.00↗")


def view(result: ByGroup[Any], width: int) -> Iterator[Text]:
    """The pairs on which the groups differ most. If not all the groups fit, the largest are shown."""
    titles = ["all", *map(group_title, result.groups)]
    sizes = [result.run.n, *(answer.run.n for answer in result.groups.values())]
    target = getattr(next(iter(result.groups.values())), "target", None)
    names = [[contrast.x] if target else [contrast.x, contrast.y] for contrast in result.contrasts]
    wanted = [width_of(side) for side in zip(*names, strict=True)]
    widths = [
        max(CELL_WIDTH, min(width_of([title]), WIDEST_TITLE), len(f"{size:,}"))
        for title, size in zip(titles, sizes, strict=True)
    ]
    room = width - 1 - sum(min(own, NARROWEST_NAME) + len(GAP) for own in wanted)
    largest = sorted(range(len(titles)), key=lambda part: -sizes[part])
    fitting = np.cumsum([widths[part] + len(GAP) for part in largest]) <= room
    shown = sorted(largest[: max(2, fitting.sum())])
    name_widths = share_width(
        width - 1 - sum(widths[part] + len(GAP) for part in shown) - len(GAP) * len(wanted), wanted
    )

    def row(lead: Sequence[str], cells: Sequence[str], mark: str = "", style: str = "") -> Text:
        return line(
            *map(fit, lead, name_widths),
            *(fit(cells[part], widths[part], right=True) for part in shown),
            (mark, "bold"),
            style=style,
        )

    measure = f"Pred of {target}" if target else "gCor"
    yield heading(f"Adjusted {measure} by {result.by}, with the pairs that differ most first")
    yield row(["x", "y"], titles, style="dim")
    yield row(["rows", ""], [f"{size:,}" for size in sizes], style="dim")
    for own, contrast in zip(names, result.contrasts, strict=True):
        cells = [
            score(value) + ARROWS.get(direction or "", " ")
            for value, direction in zip(contrast.scores, contrast.directions, strict=True)
        ]
        yield row(own, cells, "!" * contrast.reverses)
    legend = ["↗ ↘: one rises, or falls, as the other rises."]
    if any(contrast.reverses for contrast in result.contrasts):
        legend.append("!: the direction differs between groups, or from all the rows (Simpson's paradox).")
    if hidden := len(titles) - len(shown):
        legend.append(f"{counted(hidden, 'smaller group')} did not fit. --format csv has them all.")
    yield from footer(result.run, legend)
