"""Finding the column names among a file's first records: below any title, and on one row or several."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Literal

from gcor_cli.read.csv.cells import YEAR, column_of, is_date, is_value, is_word, value_columns
from gcor_cli.read.csv.records import Record

PREAMBLE = re.compile(r"#+ \w+ |.*:$")
UNIT = re.compile(r"[(\[{%°?=$€£]|\w/\w|^(?:[kcmµ]?[gmlsW]|h|min|yr|deg.?|[Uu]nits?)$")
SAMPLE_ROWS = 30
NEAR_ROWS = 10


def title_length(head: Sequence[Record], separator: str) -> int:
    """How many leading records do not belong to the table."""
    widths = Counter(len(record.cells) for record in reversed(head) if len(record.cells) > 1)
    width = max(widths, key=widths.__getitem__, default=0)
    usual = [record for record in head if len(record.cells) == width]
    is_used = [any(column) for column in zip(*(record.cells for record in usual), strict=True)]
    start, used = 0, sum(is_used)
    if separator == " ":
        # Every word of prose is a field, so the names start the last run of lines that fit above the data.
        columns = list(value_columns(usual[-SAMPLE_ROWS:], width))
        above = takewhile(lambda row: any(is_word(row.cells[at]) for at in columns), usual)
        runs = [head.index(row) for row in above]
        comments = len(list(takewhile(lambda row: row.cells[0] == "#", head[:-1])))
        start = max((index for index in runs if index - 1 not in runs), default=comments)
    for index, record in enumerate(head[start:], start):
        # pandas leaves the name of its index column empty.
        filled = record.filled + (any(is_used[:1]) and not record.cells[0])
        if (2 * filled > used or (filled > 1 and 2 * filled == used)) and not (
            index + 1 < len(head) and PREAMBLE.match(record.cells[0]) and not record.cells[-1].endswith(":")
        ):
            return index + _wide_title_length(head[index : index + SAMPLE_ROWS])
    return 0


def _wide_title_length(head: Sequence[Record]) -> int:
    """A wide title is told by a row of names after it that is fuller, or set apart."""
    first = head[0]
    for index, row in enumerate(head[1:-2][:NEAR_ROWS], 1):
        if _names_values(row, head):
            # A header may lack a name, or a few between others. A title stops short of the last columns.
            ends_alike = _last_filled(first) == _last_filled(row) and row.filled <= 1.5 * first.filled
            has_gaps = ends_alike or (
                len(first.cells) == len(row.cells) and row.filled - 1 == first.filled > 2
            )
            is_fuller = row.filled > first.filled + (not first.cells[0]) and not has_gaps
            is_apart = row.line > head[index - 1].last_line + 1 and head[index + 1].line == row.last_line + 1
            if is_fuller or is_apart or (any(map(is_value, first.cells)) and row.filled >= first.filled):
                return index
        if row.filled > first.filled or row.filled == len(row.cells) > 2:
            break
    return 0


def _last_filled(row: Record) -> int:
    return max(at for at, cell in enumerate(row.cells) if cell)


def _names_values(row: Record, rows: Sequence[Record]) -> set[str]:
    """Its words above the columns of values, if it has one for each of them and no value itself."""
    if any(map(is_value, row.cells)):
        return set()
    columns = value_columns(rows, max(len(other.cells) for other in rows))
    words = {row.cells[at] if at < len(row.cells) else "" for at in columns}
    return words if all(map(is_word, words)) else set()


def later_names(above: Sequence[Record], body: Sequence[Record]) -> Record | None:
    """A row of names among the first rows of data, which may make those above it a table of their own."""
    rows = (row for row in body[1:-2][:NEAR_ROWS] if all(row.cells != other.cells for other in above))
    return next((row for row in rows if len(_names_values(row, body)) > 2), None)


def is_sure(titles: Sequence[Record], names: Sequence[str], body: Sequence[Record]) -> bool:
    """Whether some name shows that these are no row of data, and nothing suggests that they are."""
    for title in titles:
        # It may be the real header, even if it is a field short or has a spare separator.
        fits = title.filled > 1 and abs(len(names) - len(title.cells)) <= 1
        if fits and not (PREAMBLE.match(title.cells[0]) or any(map(is_value, title.cells))):
            return False
    body, is_shown = [row for row in body if row.cells != names], False
    valued = set(value_columns(body[:SAMPLE_ROWS], len(names)))
    for at, name in enumerate(names):
        cells = column_of(body, at)
        if name and (name in cells or (at in valued and is_value(name) and not _is_period(name, cells))):
            return _is_numbered(names)
        is_shown |= bool(name) and (at in valued or 2 * len(set(cells)) <= len(cells))
    return is_shown


def lacks_names(row: Record, below: Sequence[Record]) -> bool:
    """Whether the row, as a header, leaves a column that has values without a name of its own."""
    if len(set(row.cells)) == row.filled == len(row.cells):
        return False
    names = [name for column, name in enumerate(row.cells) if any(column_of(below, column))]
    return "" in names or len(set(names)) < len(names)


def joined_names(upper: Record, lower: Record, below: Sequence[Record]) -> list[str] | None:
    """The names from two rows, if together they name every column. A name above spans the gaps after it."""
    if len(upper.cells) != len(lower.cells) or lower.line != upper.last_line + 1 or not below:
        return None
    is_title = upper.filled == 1 and bool(upper.cells[0])
    if is_title or not all(_can_name(row.cells, below) for row in (upper, lower)):
        return None
    names, span = [], ""
    for above, under in zip(upper.cells, lower.cells, strict=True):
        span = above or (span if under else "")
        names.append(" ".join(filter(None, dict.fromkeys([span, under]))))
    return None if lacks_names(_with_index_named(names), below) else names


def joined_with_next(first: Record, body: Sequence[Record]) -> tuple[list[str], int] | None:
    """The names, if rows below `first` hold a part of them, and how many rows those are."""
    if len(body) < 2 or len(first.cells) != len(body[0].cells):
        return None
    second, third, below = body[0], body[1], body[1:]
    # Rows that share the names need each other. One that is whole by itself may be data.
    is_whole = not (lacks_names(second, below) or any(map(is_value, second.cells)))
    if is_whole or not lacks_names(_with_index_named(first.cells, second.cells), below):
        return None
    if not (names := joined_names(first, second, below)) or not _cannot_be_data(second, below):
        return None
    # pandas names its index on a third row, in just the places that the other two leave empty.
    if list(map(is_word, third.cells)) == [not name for name in names] and third.filled == names.count(""):
        return [name or cell for name, cell in zip(names, third.cells, strict=True)], 2
    return names, 1


def _with_index_named(names: Sequence[str], other_row: Sequence[str] = ()) -> Record:
    """Leading columns that no row names are an index, which needs no name."""
    index = list(takewhile(lambda cells: not any(cells), zip(names, other_row or names, strict=True)))
    return Record(0, 0, [*(f"\0{at}" for at in range(len(index))), *names[len(index) :]])


def _cannot_be_data(row: Record, below: Sequence[Record]) -> bool:
    """Whether it has a name where the rows below have numbers, or is unlike them in two other places."""
    cells = row.cells
    for column in value_columns(below, len(cells)):
        if is_word(cells[column]) or _is_period(cells[column], column_of(below, column)):
            return True
    levels = [set(column_of(below, column)) for column in range(len(cells))]
    is_closed = [4 * len(seen) <= len(below) for seen in levels]
    new = [cell for at, cell in enumerate(cells) if cell and is_closed[at] and cell not in levels[at]]
    return len(set(new)) < len(new) or (bool(new) and not cells[0] and "" not in levels[0])


def role_of(row: Record, below: Sequence[Record]) -> Literal["data", "units", "either"]:
    """Units and descriptions are words above numbers, and have nothing that the data has."""
    if any(is_value(cell) or cell.startswith(("<", ">")) for cell in row.cells):
        return "data"
    columns = set(value_columns(below, len(row.cells)))
    # Dashes alone say "no unit", unless they mean a missing value in this file.
    is_dashed = not "".join(row.cells).strip("-–—")
    words = {at: cell for at, cell in enumerate(row.cells) if (cell if is_dashed else is_word(cell))}
    above_values = [cell for at, cell in words.items() if at in columns]
    if not above_values or any(cell in column_of(below, at) for at, cell in words.items()):
        return "data"
    if is_dashed or len(above_values) == len(words):
        return "units"
    # Beside a label, words in the columns of numbers may say why someone has none.
    if len(set(above_values)) < 2 or 3 * len(above_values) < len(columns):
        return "data"
    if sum(bool(UNIT.search(cell)) for cell in words.values()) > 1:
        return "units"
    return "data" if all(cell.isalpha() and cell.islower() for cell in above_values) else "either"


def looks_like_data(header: list[str], body: Sequence[Record]) -> bool:
    # A header that is repeated below, as in files joined with cat, is no evidence.
    body = [row for row in body if row.cells != header]
    if _is_numbered(header) or not body:
        return False
    columns = [column for column in value_columns(body, len(header)) if header[column]]
    if any(is_word(header[column]) for column in columns):
        return False
    if not columns:
        recurring = sum(bool(name) and name in column_of(body, column) for column, name in enumerate(header))
        return 2 * recurring >= len(header)
    return any(not _is_period(header[column], column_of(body, column)) for column in columns) or (
        len(columns) > 1 and any(header[left] == header[right] for left, right in pairwise(columns))
    )


def has_row_names(header: Record, body: Sequence[Record], separator: str) -> bool:
    """R's write.table starts each row with a name of its own, and has no field for it in the header."""
    if not body or any(len(row.cells) != len(header.cells) + 1 for row in body[:-1] or body):
        return False
    rows = [row.cells for row in body if len(row.cells) == len(header.cells) + 1]
    # A decimal comma without quotes would also add a field to every row.
    is_split_number = separator == "," and any(
        all(re.fullmatch(r"-?\d+,\d+", f"{cells[at]},{cells[at + 1]}") for cells in rows)
        for at in range(1, len(header.cells))
    )
    is_named = len({cells[0] for cells in rows} - {""}) == len(rows)
    return is_named and any(cells[-1] for cells in rows) and not is_split_number


def _is_numbered(names: Sequence[str]) -> bool:
    """As pandas names columns that have no names, perhaps after its index."""
    return all(name == str(number) for number, name in enumerate(names[not names[0] :]))


def _can_name(cells: Sequence[str], below: Sequence[Record]) -> bool:
    return all(
        not is_value(cell) or _is_period(cell, column_of(below, column)) for column, cell in enumerate(cells)
    )


def _is_period(name: str, below: list[str]) -> bool:
    """Whether the name is a year or a date above values that are neither."""
    if YEAR.fullmatch(name):
        return not all(YEAR.fullmatch(cell) for cell in below if cell)
    return is_date(name) and not any(map(is_date, below))
