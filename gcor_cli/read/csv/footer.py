"""Totals and footnotes at the end of a table. A row is one only on evidence that data would not give."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isclose

from gcor_cli.read.csv.cells import amounts, is_value, is_word

TOTAL = r"(grand |sub-?)?totals?|sum(me)?|gesamt|all|overall|итого|合計|総計|合计|总计|합계"
MEAN = r"mean|average|avg|平均"
SUMMARY = re.compile(rf"(?:{TOTAL}|(?P<mean>{MEAN}))(?![a-z])", re.IGNORECASE)
# Totals are often sums of figures that were rounded afterwards.
ROUNDING = 0.005
TOTAL_COLUMNS = 6
LEAST_ROWS = 3
SOURCE = re.compile(r"(sources?|notes?|出典|資料|注\d*)\s*[:：)）]", re.IGNORECASE)
FOOTNOTE = re.compile(r"[*†‡#©]+\s|[※¹²³]|\(\d+ rows?\b|[(（\[]?(\d\d?|[a-z]|注\d*)[)）\]]\s*[^\W\d]")
SENTENCE = re.compile(r".*(\s.*\w{4}\.|。)")


@dataclass(frozen=True, eq=False)
class Tail:
    rows: Mapping[int, list[str]]
    """The table's last rows, by their numbers. Blank ones are left out."""
    short: Collection[int]
    """Those that have fewer fields than the header."""
    is_cut_off: bool
    """Whether the last line has no line end."""
    earlier: Callable[[int], Iterable[str]] | None
    """Gives a column's cells above these rows, if there are any."""


def footer(tail: Tail) -> Iterator[tuple[int, str]]:
    """The rows that are not data, from the last one up, and what each is."""
    rows = list(tail.rows)
    while rows:
        row = rows.pop()
        if _is_footnote(tail, row, rows):
            yield row, "a footnote"
        elif _is_total(tail, tail.rows[row], rows):
            yield row, "totals"
        else:
            return


def _is_sparse(tail: Tail, row: int) -> bool:
    cells = tail.rows[row]
    return row in tail.short or 2 * cells.count("") >= len(cells)


def _is_footnote(tail: Tail, row: int, above: Sequence[int]) -> bool:
    cells = tail.rows[row]
    text, *others = filter(None, cells)
    if not above or not (SOURCE.match(text) or _is_sparse(tail, row)):
        return False
    full = [other for other in above if not _is_sparse(tail, other)]
    labels = [tail.rows[other][cells.index(text)] for other in full]
    # A mark that the data has too, as in the answers `a) Yes` and `b) No`, says nothing.
    if not full or any(mark.match(text) and not any(map(mark.match, labels)) for mark in (SOURCE, FOOTNOTE)):
        return bool(full)
    if any(map(is_value, others)) or not is_word(text) or text in labels:
        return False
    # A blank line sets a footnote apart, unless every row has one above it.
    is_apart = any(other not in tail.rows for other in range(full[-1], row)) and full[-1] - 1 in tail.rows
    is_long = len(text) > 2 * max(map(len, labels)) + 4
    if row in tail.short:
        # Its missing fields say that it is no row, unless the file was cut off there.
        return is_apart or is_long or not (others or (tail.is_cut_off and row == max(tail.rows)))
    if others:
        return is_apart and is_long
    has_own_labels = 2 * len(set(labels)) > len(labels) and not all(map(is_value, filter(None, labels)))
    is_prose = is_long and bool(SENTENCE.fullmatch(text) or (cells[0] and " " in text and not has_own_labels))
    return is_prose or (is_apart and (is_long or " " in text))


def _is_total(tail: Tail, cells: list[str], above: Sequence[int]) -> bool:
    """Whether the row's numbers are their columns' sums or, under a label that says so, their means."""
    rows = [tail.rows[row] for row in above]
    label = _label(cells)
    while rows and label and _label(rows[-1]):
        rows.pop()
    # "Average" is also a grade, and "All" a group.
    if len(rows) < LEAST_ROWS or (label and any(label.string in row for row in rows)):
        return False
    stated: dict[int, tuple[float, float]] = {}
    for position, cell in enumerate(cells):
        if len(stated) < TOTAL_COLUMNS and (amount := amounts(cell)):
            stated[position] = amount
    # One match with no label may be chance, unless the row is otherwise bare.
    is_bare = "" in cells and len(cells) - cells.count("") == len(stated)
    needed = 1 if label and not label["mean"] else max(1 if label else 2 - is_bare, len(stated) / 2)
    matches = 0
    for left, (position, amount) in zip(range(len(stated), 0, -1), stated.items(), strict=True):
        if not matches < needed <= matches + left:
            break
        matches += _is_aggregate(tail, position, amount, [row[position] for row in rows], label)
    return matches >= needed


def _label(cells: Sequence[str]) -> re.Match[str] | None:
    return SUMMARY.match(next(filter(is_word, cells), ""))


def _is_aggregate(
    tail: Tail, position: int, stated: tuple[float, float], nearby: list[str], label: re.Match[str] | None
) -> bool:
    values = list(filter(None, map(amounts, nearby)))
    is_mean = bool(label and label["mean"])
    for style, amount in enumerate(stated):
        seen = {value[style] for value in values}
        # A sum that one of the rows could hold shows nothing, and nor does the mean of a constant.
        if not amount or (len(seen) < 2 if is_mean else amount in seen):
            continue
        # Summing a long column is a pass over it, which a number like its neighbours is not worth.
        if tail.earlier and not label and abs(amount) <= 2 * max(map(abs, seen), default=0):
            continue
        total, count = sum(value[style] for value in values), len(values)
        for value in filter(None, map(amounts, tail.earlier(position) if tail.earlier else ())):
            total, count = total + value[style], count + 1
        tolerance = ROUNDING if label else 1e-9
        if count >= LEAST_ROWS and isclose(total / count if is_mean else total, amount, rel_tol=tolerance):
            return True
    return False
