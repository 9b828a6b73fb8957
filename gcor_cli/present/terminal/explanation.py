"""One pair: its scores, its grid as a heat map of lift, and what drives it."""

from collections.abc import Iterator, Sequence
from math import isnan, log2

from rich.table import Table
from rich.text import Text

from gcor_cli.analyses.explain import Explanation
from gcor_cli.engine.grids import Grid
from gcor_cli.present import notes
from gcor_cli.present.terminal import pairs
from gcor_cli.present.terminal.parts import (
    GAP,
    SHADES,
    fit,
    footer,
    heading,
    line,
    table,
    width_of,
)
from gcor_cli.present.text import printable
lazy from gcor_cli.present.terminal.over_time import drawings

# Fewer rows than expected are orange, and more are blue. Each step is a doubling, or half of one.
SCARCE = [f"color(16) on color({background})" for background in (230, 223, 216)]
AXES = "y ↑  x →"
NARROW_CELL = 4
LONGEST_LABEL = 24


def view(explanation: Explanation, width: int) -> Iterator[Text | Table]:
    pair = explanation.pair
    yield heading(f"x: {pair['x']}   y: {pair['y']}")
    share, *remarks = (Text(printable(sentence)) for sentence in notes.pair_remarks(explanation))
    yield from (share, _table(*notes.score_table(explanation)))
    yield Text(f"Adjusted {notes.why_adjusted(pair['k'] != explanation.run.k)}.", style="dim")
    yield from remarks
    if explanation.overview.counts.any():
        yield Text()
        yield from _heat_map(explanation.overview, width)
    if views := notes.view_table(explanation):
        yield from (Text(), _table(*views))
    if explanation.over_time:
        yield from drawings(explanation.over_time, width)
    for title, (titles, rows) in (
        notes.explanation_tables(explanation).items() if explanation.is_detailed else ()
    ):
        yield Text()
        yield heading(title)
        yield _table(titles, rows)
    more = ["--details adds the cells that drive it, other measures, and other values of k."]
    yield from footer(explanation.run, pairs.legend(pair["flags"]) + more * (not explanation.is_detailed))


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    return table(titles, rows, lambda title: title not in notes.LABEL_TITLES)


def _heat_map(grid: Grid, width: int) -> Iterator[Text]:
    """x runs to the right and y upwards, as in a scatter plot."""
    size = len(grid.x_labels)
    label_width = max(len(AXES), min(width_of(grid.y_labels), LONGEST_LABEL, width - 1 - size * NARROW_CELL))
    room = (width - label_width - 1) // size
    is_named = width_of(grid.x_labels) < room
    cell_width = max(width_of(grid.x_labels) + 1, 5) if is_named else min(room, 6)
    cell_width = max(min(cell_width, room), NARROW_CELL)
    yield heading("Lift: each cell's rows ÷ what independence would give")
    lift = grid.lift
    for j in reversed(range(len(grid.y_labels))):
        text = Text(fit(grid.y_labels[j], label_width, right=True) + " ", no_wrap=True)
        for i in range(size):
            text.append(
                _lift(lift[i, j]).rjust(cell_width - (cell_width > 4)).ljust(cell_width), _shade(lift[i, j])
            )
        yield text
    titles = grid.x_labels if is_named else [str(level + 1) for level in range(size)]
    cells = "".join(
        fit(title, cell_width - (cell_width > 4), right=True) + " " * (cell_width > 4) for title in titles
    )
    yield Text(fit(AXES, label_width, right=True) + " " + cells.rstrip(), style="dim", no_wrap=True)
    if not is_named:
        entry_width = min(width_of(grid.x_labels), LONGEST_LABEL + 10)
        entries = [f"{level + 1:2} {fit(label, entry_width)}" for level, label in enumerate(grid.x_labels)]
        per_line = max(1, (width + len(GAP)) // (entry_width + 3 + len(GAP)))
        yield from (
            line(*entries[start : start + per_line], style="dim") for start in range(0, size, per_line)
        )


def _lift(lift: float) -> str:
    if isnan(lift) or lift == 0:
        return "·"
    return f"{lift:.1f}" if lift < 9.95 else f"{lift:.0f}" if lift < 999 else "1k+"


def _shade(lift: float) -> str:
    if isnan(lift):
        return ""
    if lift < 0.8:
        return SCARCE[min(int(-log2(max(lift, 0.1))), len(SCARCE) - 1)]
    return SHADES[max(0, min(round(2 * log2(lift)), len(SHADES) - 1))]
