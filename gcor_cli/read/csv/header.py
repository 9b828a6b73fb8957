"""Finding the column names among a file's first records: below any title, and on one row or several."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from gcor_cli.read.csv.cells import YEAR, column_of, is_date, is_value, is_word, value_columns
from gcor_cli.read.csv.records import Record

PREAMBLE = re.compile(r"#+ \w+ |.*:$")


def title_length(head: Sequence[Record]) -> int:
    """How many leading records are too narrow or too empty to belong to the table."""
    width = Counter(len(record.cells) for record in reversed(head) if len(record.cells) > 1).most_common(1)
    usual = [record.cells for record in head if width and len(record.cells) == width[0][0]]
    is_used = [any(column) for column in zip(*usual, strict=True)]
    used = sum(is_used)
    for index, record in enumerate(head):
        # pandas leaves the name of its index column empty.
        filled = record.filled + (any(is_used[:1]) and not record.cells[0])
        if (2 * filled > used or (filled > 1 and 2 * filled == used)) and not (
            index + 1 < len(head) and PREAMBLE.match(record.cells[0]) and not record.cells[-1].endswith(":")
        ):
            return index
    return 0


def first_table_row(head: Sequence[Record], top: int) -> int:
    """A wide title at `top` is told by a row of names after it that is fuller, or set apart."""
    first = head[top]
    for index in range(top + 1, min(len(head) - 2, top + 10)):
        row = head[index]
        if not any(map(is_value, row.cells)):
            columns = list(value_columns(head[top:], max(len(record.cells) for record in head[top:])))
            has_names = all(column < len(row.cells) and is_word(row.cells[column]) for column in columns)
            is_fuller = row.filled > first.filled + (not first.cells[0])
            is_apart = row.line > head[index - 1].last_line + 1 and head[index + 1].line == row.last_line + 1
            is_dated = any(map(is_value, first.cells)) and row.filled >= first.filled
            if columns and has_names and (is_fuller or is_apart or is_dated):
                return index
        if row.filled > first.filled or row.filled == len(row.cells) > 2:
            break
    return top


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
    if not lacks_names(_with_index_named(first.cells, second.cells), below):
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


def describes_columns(row: Record, below: Sequence[Record]) -> bool:
    """Whether the row holds units or descriptions: words above numbers, and nothing that the data has."""
    if any(is_value(cell) or cell.startswith(("<", ">")) for cell in row.cells):
        return False
    columns = set(value_columns(below, len(row.cells)))
    if columns and not "".join(row.cells).strip("-–—"):
        # Dashes alone say "no unit", unless they mean a missing value in this file.
        return not any(cell and cell in other.cells for cell in set(row.cells) for other in below)
    words = {column: cell for column, cell in enumerate(row.cells) if is_word(cell)}
    above_values = [cell for column, cell in words.items() if column in columns]
    if not above_values or any(cell in column_of(below, column) for column, cell in words.items()):
        return False
    # Beside a label, one word in the columns of numbers is someone who was absent.
    return len(above_values) == len(words) or (
        len(set(above_values)) > 1 and 3 * len(above_values) >= len(columns)
    )


def looks_like_data(header: list[str], body: Sequence[Record]) -> bool:
    # A header that is repeated below, as in files joined with cat, is no evidence.
    body = [row for row in body if row.cells != header]
    if header == [str(number) for number in range(len(header))] or not body:
        return False
    if any(is_word(header[column]) for column in value_columns(body, len(header))):
        return False
    columns = [column for column in value_columns(body, len(header)) if header[column]]
    if not columns:
        recurring = sum(bool(name) and name in column_of(body, column) for column, name in enumerate(header))
        return 2 * recurring >= len(header)
    if not header[0] and header[1:] == [str(number) for number in range(len(header) - 1)]:
        return False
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


def _can_name(cells: Sequence[str], below: Sequence[Record]) -> bool:
    return all(
        not is_value(cell) or _is_period(cell, column_of(below, column)) for column, cell in enumerate(cells)
    )


def _is_period(name: str, below: list[str]) -> bool:
    """Whether the name is a year or a date above values that are neither."""
    if YEAR.fullmatch(name):
        return not all(YEAR.fullmatch(cell) for cell in below if cell)
    return is_date(name) and not any(map(is_date, below))
