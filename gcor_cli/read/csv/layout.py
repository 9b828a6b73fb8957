"""A delimited file's separator, header and first row, found from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Reading
from gcor_cli.read.sheet import require_width
from gcor_cli.read.text import dates, numbers
from gcor_cli.read.text.words import MISSING_AMONG_VALUES, to_ascii

# On a tie the earlier wins: commas also turn up inside numbers and names.
SEPARATORS = "\t;|,"
HEAD_LINES = 300
HEAD_CELLS = 30_000
SAMPLE_ROWS = 30
QUOTED = re.compile(rf'(?<![^{SEPARATORS}\r\n ])"(?:[^"]++|"")*+"')
PREAMBLE = re.compile(r"#+ \w+ |.*:$")
YEAR = re.compile(r"(1[89]|2[01])\d\d")


@dataclass(frozen=True)
class Record:
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True, eq=False)
class Layout:
    separator: str
    header: list[str]
    """An empty name for each column, if the file has no header."""
    lines_above: int
    bytes_above: int
    sample: list[list[str]]
    """The first rows that are not blank."""
    is_plain: bool
    """Whether polars can be trusted with the file's line ends and quoting."""
    notes: list[str]


def records(lines: Iterable[str], separator: str, lines_above: int = 0) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = lines_above + 1
    for cells in reader:
        yield Record(line, lines_above + reader.line_num, cells)
        line = lines_above + reader.line_num + 1


def find_layout(path: Path, label: str, reading: Reading) -> Layout:
    lines, start = _head(path, label, reading.skip_rows or 0), reading.skip_rows or 0
    text = [line.removeprefix("\ufeff") for line in lines[start : start + 1]] + lines[start + 1 :]
    declared = re.fullmatch(r'"?sep=(.)"?\s*', text[0]) if text else None
    if declared:
        text, start = text[1:], start + 1
    separator = reading.separator or (declared[1] if declared else _guess_separator(text))
    head = _filled_records(text, separator, start)
    if not head:
        raise GcorError(f"{label} has no rows{' after `skip_rows`' if reading.skip_rows else ''}.")
    require_width(label, max(len(record.cells) for record in head))

    head = head[: _title_length(head) + SAMPLE_ROWS]
    values = _values_among(chain.from_iterable(record.cells for record in head))
    top = 0 if reading.skip_rows is not None else _first_table_row(head, values)
    if reading.header is False:
        # With no names to find, a row that has gaps is still a row.
        top = min(top, next((index for index, record in enumerate(head) if record.filled > 1), top))
    notes = [f"Skipped {_lines(head[0].line, head[top - 1].last_line)} above the table."] if top else []
    first, body = head[top], head[top + 1 :]
    if reading.header is False:
        header, body, above = [""] * len(first.cells), head[top:], first.line - 1
    else:
        header, above = first.cells, first.last_line
        if reading.header is None and _looks_like_data(header, body, values):
            raise GcorError(
                f"{label}: line {first.line} looks like data, not like column names. "
                "Use `header=False` if it is data, or `header=True` if these are the names."
            )
        if body and not reading.keep_rows and _is_units_row(body[0].cells, body[1:], values):
            notes.append(f"Skipped line {body[0].line}, which looks like units. `keep_rows` keeps it.")
            above, body = body[0].last_line, body[1:]
    is_plain = separator != " " and not any(line.endswith("\r") or f'{separator} "' in line for line in text)
    bytes_above = sum(len(line.encode()) for line in lines[:above])
    return Layout(separator, header, above, bytes_above, [record.cells for record in body], is_plain, notes)


def _head(path: Path, label: str, skip: int) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        lines = list(islice(file, skip))
        cells = 0
        for line in islice(file, HEAD_LINES):
            lines.append(line)
            cells += max(map(line.count, SEPARATORS))
            if cells > HEAD_CELLS and len(lines) > skip + 10:
                break
    if sum(line.count("\0") for line in lines) > len(lines) / 2:
        raise GcorError(f"{label} is not a text file. If it is UTF-16, say so with `encoding='utf-16'`.")
    return lines


def _filled_records(lines: Sequence[str], separator: str, lines_above: int = 0) -> list[Record]:
    stripped = (
        Record(record.line, record.last_line, [cell.strip() for cell in record.cells])
        for record in records(lines, separator, lines_above)
    )
    return [record for record in stripped if record.filled]


def _guess_separator(lines: Sequence[str]) -> str:
    """The one that the most rows hold equally often, outside quotes."""
    rows = QUOTED.sub("", "".join(lines)).splitlines()

    def rows_in_step(separator: str) -> int:
        counts = Counter(row.count(separator) for row in rows if separator in row)
        return max(counts.values(), default=0)

    return max(SEPARATORS, key=rows_in_step)


def _values_among(cells: Iterable[str]) -> set[str]:
    """The cells that are numbers or dates."""
    words = pl.Series(list(set(cells)), dtype=pl.String)
    text = to_ascii(words)
    is_value = (
        numbers.is_number(text)
        | text.str.contains(dates.PATTERN)
        | text.str.contains(r"^[\d.,]+ ?[a-z]{1,3}$")
    )
    return set(words.filter(is_value)) - {"nan", "NaN"}


def _value_columns(rows: Sequence[Record], values: set[str]) -> list[int]:
    """The columns that hold mostly numbers or dates."""
    balance: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row.cells):
            balance[column] += 1 if cell in values else -_is_word(cell, values)
    return [column for column, surplus in balance.items() if surplus > 0]


def _is_word(cell: str, values: set[str]) -> bool:
    return cell not in values and cell.lower() not in MISSING_AMONG_VALUES


def _title_length(head: Sequence[Record]) -> int:
    """How many leading records are too narrow or too empty to belong to the table."""
    width = Counter(len(record.cells) for record in reversed(head) if len(record.cells) > 1).most_common(1)
    usual = [record for record in head if width and len(record.cells) == width[0][0]]
    used = {column for record in usual for column, cell in enumerate(record.cells) if cell}
    for index, record in enumerate(head):
        # pandas leaves the name of its index column empty.
        filled = record.filled + (0 in used and not record.cells[0])
        if (2 * filled > len(used) or (filled > 1 and 2 * filled == len(used))) and not (
            index + 1 < len(head) and PREAMBLE.match(record.cells[0]) and not record.cells[-1].endswith(":")
        ):
            return index
    return 0


def _first_table_row(head: Sequence[Record], values: set[str]) -> int:
    """A wide title is told from the header by a row of names after it that is fuller, or set apart."""
    top = _title_length(head)
    columns, first = _value_columns(head[top:], values), head[top]
    for index in range(top + 1, min(len(head) - 2, top + 10)):
        row = head[index]
        has_names = all(column < len(row.cells) and _is_word(row.cells[column], values) for column in columns)
        is_fuller = row.filled > first.filled + (not first.cells[0])
        is_apart = row.line > head[index - 1].last_line + 1 and head[index + 1].line == row.last_line + 1
        is_dated = any(cell in values for cell in first.cells) and row.filled >= first.filled
        if (
            columns
            and has_names
            and (is_fuller or is_apart or is_dated)
            and not values.intersection(row.cells)
        ):
            return index
        if row.filled > first.filled or row.filled == len(row.cells) > 2:
            break
    return top


def _column(rows: Sequence[Record], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells)]


def _looks_like_data(header: list[str], body: Sequence[Record], values: set[str]) -> bool:
    # A header that is repeated below, as in files joined with cat, is no evidence.
    body = [row for row in body if row.cells != header]
    if header == [str(number) for number in range(len(header))] or not body:
        return False
    columns = [column for column in _value_columns(body, values) if column < len(header) and header[column]]
    if any(_is_word(header[column], values) for column in columns):
        return False
    recurring = sum(bool(name) and name in _column(body, column) for column, name in enumerate(header))
    if not columns:
        return 2 * recurring >= len(header)
    if not header[0] and header[1:] == [str(number) for number in range(len(header) - 1)]:
        return False
    return any(not _is_period(header[column], _column(body, column)) for column in columns) or (
        len(columns) > 1 and any(header[left] == header[right] for left, right in pairwise(columns))
    )


def _is_period(name: str, below: list[str]) -> bool:
    """Whether the name is a year or a date above values that are neither."""
    if YEAR.fullmatch(name):
        return not all(YEAR.fullmatch(cell) for cell in below if cell)
    return bool(re.match(dates.PATTERN, name)) and not any(re.match(dates.PATTERN, cell) for cell in below)


def _is_units_row(cells: list[str], below: Sequence[Record], values: set[str]) -> bool:
    columns = [column for column in _value_columns(below, values) if column < len(cells)]
    words = [column for column in columns if _is_word(cells[column], values)]
    return (
        len(words) >= max(1, len(columns) / 3)
        and (len(words) > 1 or len(words) == sum(map(bool, cells)))
        and not any(cell in values or cell.startswith(("<", ">")) for cell in cells)
        # One word in every column of numbers, beside a label, is someone who was absent.
        and (len({cells[column] for column in words}) > 1 or len(words) == sum(map(bool, cells)))
        and not any(cell and cell in _column(below, column) for column, cell in enumerate(cells))
    )


def _lines(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first} to {last}"
