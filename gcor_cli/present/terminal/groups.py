"""The redundant groups, and on request the tree of all the columns."""

from collections.abc import Iterator

from rich.text import Text

from gcor_cli.analyses.groups import Groups
from gcor_cli.present.terminal.parts import ACCENT, fit, footer, heading, shortened, width_of
from gcor_cli.present.text import printable

# Past this many columns the tree is left out, and only the groups are listed.
MOST_LEAVES = 100
TREE_WIDTH = 41
UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
STROKES = " ╵╷│╴┘┐┤╶└┌├─┴┬┼"


def view(groups: Groups, width: int) -> Iterator[Text]:
    yield heading(groups.heading())
    for group in groups.groups:
        keep, drop = (printable(", ".join(names)) for names in (group.keep, group.drop))
        yield Text.assemble(
            (f"{group.weakest:.2f}", ACCENT), "  keep ", (keep, "bold"), f"; drop {drop}" * bool(drop)
        )
    if groups.is_detailed and len(groups.tree.names) > MOST_LEAVES:
        yield Text(
            f"\nThe tree of {len(groups.tree.names):,} columns is too long to show. --columns picks a part."
        )
    elif groups.is_detailed and groups.tree.merges:
        yield from (Text(), *_dendrogram(groups, width))
    yield from footer(groups.run)


def _dendrogram(groups: Groups, width: int) -> Iterator[Text]:
    """Each cluster's line runs along the row of its first leaf, and joins another at their weakest gCor."""
    tree, dropped = groups.tree, set(groups.drop)
    label_width = max(5, min(width_of(tree.names), width - TREE_WIDTH - 1))
    cells = [[LEFT] + [0] * (TREE_WIDTH - 1) for _ in tree.names]
    ends = {leaf: (row, 0) for row, leaf in enumerate(tree.order)}
    for node, (left, right, gcor) in enumerate(tree.merges, start=len(tree.names)):
        at = round((1 - gcor) * (TREE_WIDTH - 1))
        for row, start in (ends[left], ends[right]):
            for column in range(start, at):
                cells[row][column] |= RIGHT
                cells[row][column + 1] |= LEFT
        top, bottom = sorted((ends[left][0], ends[right][0]))
        for row in range(top, bottom):
            cells[row][at] |= DOWN
            cells[row + 1][at] |= UP
        ends[node] = top, at
    yield heading("Columns join at the weakest adjusted gCor between them")
    ticks = "".join(f"{1 - step / 5:<8.1f}" for step in range(5)) + "0"
    yield Text(" " * (label_width + 1) + ticks, style="dim", no_wrap=True)
    labels = shortened(tree.names, label_width)
    for leaf, strokes in zip(tree.order, cells, strict=True):
        label = fit(labels[leaf], label_width, right=True)
        drawing = Text("".join(STROKES[stroke] for stroke in strokes).rstrip(), no_wrap=True)
        drawing.stylize(ACCENT, 0, round((1 - groups.least) * (TREE_WIDTH - 1)) + 1)
        yield Text.assemble((label, "dim" if tree.names[leaf] in dropped else ""), " ", drawing, no_wrap=True)
