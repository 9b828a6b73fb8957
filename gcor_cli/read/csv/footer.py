"""Totals and footnotes at the end of a table. A row is one only on evidence that data would not give.

With less evidence it is doubtful: to keep it could skew the scores, and to drop it could lose data.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from math import isclose
from typing import NamedTuple

from gcor_cli.read.csv.cells import amounts, is_value, is_word

TOTAL = r"(.* |sub-?)?totals?|sum(me)?|gesamt|all|overall|итого|合計|総計|合计|总计|합계"
MEAN = r"mean|average|avg|平均"
SUMMARY = re.compile(rf"(?:{TOTAL}|(?P<mean>{MEAN}))(?![a-z])", re.IGNORECASE)
# Totals are often sums of figures that were rounded afterwards.
ROUNDING = 0.005
TOTAL_COLUMNS = 6
LEAST_ROWS = 3
MOST_LABEL_WORDS = 5
SOURCE = re.compile(r"(sources?|notes?|出典|資料|注\d*)\s*[:：)）]", re.IGNORECASE)
FOOTNOTE = re.compile(r"[*†‡#©]+\s|[※¹²³]|\(\d+ rows?\b|[(（\[]?(\d\d?|[a-z]|注\d*)[)）\]]\s*[^\W\d]")
SENTENCE = re.compile(r".*(\s.*\w{4}\.|。)")


class Tail(NamedTuple):
    rows: Mapping[int, list[str]]
    """The table's last rows, by their numbers. Blank ones are left out."""
    short: Collection[int]
    """Those that have fewer fields than the header."""
    is_cut_off: bool
    """Whether the last line has no line end."""
    earlier: Callable[[int], Iterable[str]] | None
    """Gives a column's cells above these rows, if there are any."""


class Verdict(NamedTuple):
    what: str
    is_certain: bool


def footer(tail: Tail) -> Iterator[tuple[int, Verdict]]:
    """The rows that do not look like data, from the last one up."""
    rows = list(tail.rows)
    while rows:
        row = rows.pop()
        if not (verdict := _as_footnote(tail, row, rows) or _as_totals(tail, tail.rows[row], rows)):
            return
        yield row, verdict


def _is_sparse(tail: Tail, row: int) -> bool:
    cells = tail.rows[row]
    return row in tail.short or 2 * cells.count("") >= len(cells)


def _as_footnote(tail: Tail, row: int, above: Sequence[int]) -> Verdict | None:
    cells, is_short = tail.rows[row], row in tail.short
    text, *others = filter(None, cells)
    is_sparse = SOURCE.match(text) or _is_sparse(tail, row)
    if not (is_sparse and (full := [other for other in above if not _is_sparse(tail, other)])):
        return None
    labels = [tail.rows[other][cells.index(text)] for other in full]
    # A blank line sets a footnote apart, unless every row has one above it.
    is_apart = any(other not in tail.rows for other in range(full[-1], row)) and full[-1] - 1 in tail.rows
    has_values = any(map(is_value, others))
    # A mark that the data has too, as in the answers `a) Yes` and `b) No`, says nothing.
    if any(mark.match(text) and not any(map(mark.match, labels)) for mark in (SOURCE, FOOTNOTE)):
        return Verdict("a footnote", is_apart or is_short or not has_values)
    if has_values or not is_word(text) or text in labels:
        return None
    # Without a mark, any two of these signs are proof.
    is_long = len(text) > 2 * max(map(len, labels)) + 4
    if is_long + is_short + is_apart > 1 or (is_apart and " " in text and not others):
        return Verdict("a footnote", True)
    if others or (tail.is_cut_off and row == max(tail.rows)) or not (is_short or is_long):
        return None
    return _as_lone_text(text, labels, is_short, is_first=bool(cells[0]))


def _as_lone_text(text: str, labels: Sequence[str], is_short: bool, is_first: bool) -> Verdict | None:
    """In a column of words it may be one more of them, in a row whose other values are missing."""
    has_words, spaces = any(map(is_word, labels)), len(text.split()) - 1 if is_first else 0
    has_own_labels = has_words and 2 * len(set(labels)) > len(labels)
    if not (is_short or SENTENCE.fullmatch(text) or (spaces and not has_own_labels)):
        return None
    is_no_label = spaces >= MOST_LABEL_WORDS and not is_short
    return Verdict("a footnote", is_no_label or not (has_words and any(map(str.isalnum, text))))


def _as_totals(tail: Tail, cells: list[str], above: Sequence[int]) -> Verdict | None:
    """If the row's numbers are their columns' sums or, under a label that says so, their means."""
    rows = [tail.rows[row] for row in above]
    label = _label(cells)
    while rows and label and _label(rows[-1]):
        rows.pop()
    # "Average" is also a grade, and "All" a group.
    if len(rows) < LEAST_ROWS or (label and any(label.string in row for row in rows)):
        return None
    stated: dict[int, tuple[float, float]] = {}
    for position, cell in enumerate(cells):
        if len(stated) < TOTAL_COLUMNS and (amount := amounts(cell)):
            stated[position] = amount
    says_total = bool(label and not label["mean"])
    is_bare = "" in cells and len(cells) - cells.count("") == len(stated)
    needed = 1 if says_total else max(1 if label or is_bare else 2, len(stated) / 2)
    # One match may be chance, unless the label or a summary just above it agrees.
    enough = max(needed, 1 if says_total or len(rows) < len(above) else 2)
    matches = 0
    for left, (position, amount) in zip(range(len(stated), 0, -1), stated.items(), strict=True):
        if matches >= enough or matches + left < needed:
            break
        matches += _is_aggregate(tail, position, amount, [row[position] for row in rows], label)
    return Verdict("totals", matches >= enough) if matches >= needed else None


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
