"""The shaded matrix, in the roomiest form that fits."""

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np
from rich.text import Text

from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.core.arrays import Floats
from gcor_cli.core.options import REDUNDANT
from gcor_cli.present import notes
from gcor_cli.present.terminal import pairs
from gcor_cli.present.terminal.parts import fit, footer, heading, score, shade, shortened, width_of
from gcor_cli.present.text import printable
from gcor_cli.stats.measures import UNBOUNDED
lazy from gcor_cli.facts.families import Family

SHORT_CELL = len("*95")
SHORTEST_LABEL = 12
MOST_FAMILIES = 6
SIGNS = {" → ": "→: determines.", " ↔ ": "↔: one to one.", " ≈ ": f"≈: adjusted gCor of {REDUNDANT} or more."}


def view(matrix: Matrix, width: int) -> Iterator[Text]:
    listed = matrix.folded.pairs if matrix.folded else matrix.top_pairs
    flags, marked = pairs.flags_in(listed), pairs.marked_in(listed, width)
    size, longest = len(matrix.columns), width_of(matrix.columns)
    numbered = len(str(size)) + 1 + longest
    least_label = min(numbered, SHORTEST_LABEL)
    # No more than these could ever fit.
    values = matrix.values[:width, :width]
    widest = float(np.nanmax(np.abs(values), initial=0)) * (-1 if (values < 0).any() else 1)
    # A space before the widest value, and a mark after it.
    full_cell = len(_full(widest)) + 2
    is_share = matrix.measure not in UNBOUNDED and widest >= 0
    fitting = [
        cell
        for cell in [full_cell] + [SHORT_CELL] * is_share
        if least_label + 1 + size * cell <= width and values.size
    ]
    if values.size and longest + 1 + size * max(longest + 1, full_cell) <= width:
        yield from _grid(matrix, longest, max(longest + 1, full_cell), by_number=False)
    elif fitting:
        yield from _grid(matrix, min(numbered, width - 1 - size * fitting[0]), fitting[0], by_number=True)
    else:
        yield Text(
            f"The matrix of {size:,} columns does not fit here, so only the top pairs follow. "
            "-o FILE.csv saves it whole, and --columns picks a part."
        )
    families = matrix.folded.families if matrix.folded else []
    if families:
        yield from (Text(), *_families(families, width))
    if listed and listed.table.height:
        yield Text()
        yield from pairs.listing(listed, width, _why_they_differ(matrix, listed) if fitting else None)
    marks = {
        f"*: {matrix.thin_meaning}.": matrix.is_thin,
        "+: the list has finer bins for this pair, which show much more.": matrix.is_coarse,
        "‡ is both * and +.": matrix.is_thin & matrix.is_coarse,
        "Dimmed: unrelated columns could score this (q > 0.05).": matrix.is_chance,
    }
    legend = [meaning for meaning, cells in marks.items() if fitting and cells.any()]
    if families:
        signs = [meaning for sign, meaning in SIGNS.items() if any(sign in own.text for own in families)]
        legend += [" ".join(signs)] * bool(signs)
        legend.append("The list has one pair for any two families. gcor pairs lists them all.")
    yield from footer(matrix.run, [*legend, *pairs.legend(flags, marked)])


def _families(families: Sequence[Family], width: int) -> Iterator[Text]:
    yield heading("Families of copies and derived columns")
    shown = families if len(families) <= MOST_FAMILIES + 1 else families[:MOST_FAMILIES]
    for family in shown:
        texts = [printable(family.cut_to(count)) for count in range(len(family.clauses), 0, -1)]
        yield Text(next((own for own in texts if width_of([own]) <= width), texts[-1]))
    if len(shown) < len(families):
        yield Text(f"{len(families) - len(shown):,} more. gcor structure lists the exact ones.", style="dim")
    elif width_of(own.text for own in shown) > width:
        yield Text("gcor structure lists the exact ones in full.", style="dim")


def _why_they_differ(matrix: Matrix, top_pairs: Pairs) -> str | None:
    """Nothing if the list and the matrix agree on every pair that both show."""
    listed = top_pairs.table
    if all(score(matrix[x, y]) == score(own) for x, y, own in listed["x", "y", "gcor_adj"].rows()):
        return None
    if matrix.measure != "gcor":
        return "The matrix has another measure, so its figures differ."
    return f"Unlike the matrix, it {notes.why_adjusted(bool((listed['k'] != matrix.run.k).any()))}."


def _full(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else score(value)


def _grid(matrix: Matrix, label_width: int, cell_width: int, by_number: bool) -> Iterator[Text]:
    is_short = cell_width == SHORT_CELL
    has_marks = bool((matrix.is_thin | matrix.is_coarse).any())
    form = ", in hundredths" + ", with each mark before its score" * has_marks
    yield heading(matrix.title + form * is_short)
    size = len(matrix.columns)
    digits, strengths = len(str(size)), matrix.strengths()
    margin = "" if is_short else " "
    titles = [str(number + 1) for number in range(size)] if by_number else matrix.columns
    header = "".join(fit(title, cell_width - len(margin), right=True) + margin for title in titles)
    yield Text(" " * (label_width + 1) + header.rstrip(), style="dim")
    name_width = label_width - (digits + 1) * by_number
    for row, name in enumerate(shortened(matrix.columns, name_width)):
        text = Text.assemble((f"{row + 1:{digits}} " * by_number, "dim"), fit(name, name_width), " ")
        for column in range(size):
            content, style = _cell(matrix, strengths, row, column, is_short)
            text.append(content.rjust(cell_width), style)
        yield text


def _cell(matrix: Matrix, strengths: Floats, row: int, column: int, is_short: bool) -> tuple[str, str]:
    value = float(matrix.values[row, column])
    mark = "*" if matrix.is_thin[row, column] else ""
    mark = {"": "+", "*": "‡"}[mark] if matrix.is_coarse[row, column] else mark
    if row == column:
        return "·" if is_short else "· ", "dim"
    if not is_short:
        content = _full(value) + mark.ljust(1)
    elif isnan(value):
        content = f"{mark}–"
    else:
        # 100 would leave no room for the mark.
        content = f"{mark}{min(round(value * 100), 99 if mark else 100)}"
    return content, "dim" if matrix.is_chance[row, column] else shade(strengths[row, column])
