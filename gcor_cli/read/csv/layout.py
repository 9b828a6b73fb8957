"""A delimited file's separator, names and first row, found from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

from gcor_cli.core.errors import GcorError, NoRowsError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Reading
from gcor_cli.read.csv import header
from gcor_cli.read.csv.cells import is_value, value_columns
from gcor_cli.read.csv.header import SAMPLE_ROWS
from gcor_cli.read.csv.records import Record, line_end, open_lines, records
from gcor_cli.read.sheet import require_width

# On a tie the earlier wins: commas also turn up inside numbers and names.
SEPARATORS = "\t;|,"
HEAD_LINES = 300
HEAD_CHARACTERS = 2**18
MOST_DESCRIBING_ROWS = 3
INDEX_NAMES = ("", "Unnamed: 0")
QUOTED = re.compile(rf'(?<![^{SEPARATORS}\r\n ])"(?:[^"]++|"")*+"')


@frozen
class Layout:
    separator: str
    line_end: str
    header: list[str]
    """An empty name for each column, if the file has no header."""
    lines_above: int
    bytes_above: int
    sample: list[list[str]]
    """The first rows that are not blank."""
    notes: list[str]
    doubt: str | None
    """Where the names are, if they could be a row of data."""


def find_layout(path: Path, label: str, reading: Reading) -> Layout:
    end, start = line_end(path), reading.skip_rows or 0
    lines = _head(path, end, label, start)
    text = [line.removeprefix("\ufeff") for line in lines[start : start + 1]] + lines[start + 1 :]
    declared = re.fullmatch(r'"?sep=(.)"?\s*', text[0]) if text else None
    if declared:
        text, start = text[1:], start + 1
    separator = reading.separator or (declared[1] if declared else _guess_separator(text))
    head = _filled_records(text, separator, start)
    if not head:
        raise NoRowsError(f"{label} has no rows{' after `skip_rows`' if reading.skip_rows else ''}.")
    require_width(label, max(len(record.cells) for record in head))

    top = header.title_length(head, separator) if reading.skip_rows is None else 0
    if reading.header is False:
        # With no names to find, a row that has gaps is still a row.
        first = stop = min(top, next((index for index, record in enumerate(head) if record.filled > 1), top))
        names, notes, doubt, above = [""] * len(head[first].cells), list[str](), None, head[first].line - 1
    else:
        names, first, stop, notes = _find_names(head, top, separator, reading)
        if reading.header is None and header.looks_like_data(names, head[stop : top + SAMPLE_ROWS]):
            raise GcorError(
                f"{label}: line {head[top].line} looks like data, not like column names. "
                "Use `header=False` if it is data, or `header=True` if these are the names."
            )
        is_sure = reading.header or (stop - first == 1 and header.is_sure(head[:first], names, head[stop:]))
        doubt = None if is_sure else f"{_lines(head[first:stop])} of {label}"
        if units := describing_rows(head[first:stop], head[stop:], label, reading):
            notes.append(f"Skipped {_lines(units)}, as units or descriptions. `keep_rows` keeps such rows.")
        stop += len(units)
        above = head[stop - 1].last_line
    title = [f"Skipped {_lines(head[:first])} above the table."] if first else []
    sample = [record.cells for record in head[stop : stop + SAMPLE_ROWS]]
    size = len("".join(lines[:above]).encode())
    return Layout(separator, end, names, above, size, sample, title + notes, doubt)


def _find_names(
    head: Sequence[Record], top: int, separator: str, reading: Reading
) -> tuple[list[str], int, int, list[str]]:
    """The names, the span of the records that hold them, and notes."""
    first, body = head[top], head[top + 1 : top + SAMPLE_ROWS]
    if top and head[top - 1].cells[0].startswith("#") and header.looks_like_data(first.cells, body):
        name, *others = head[top - 1].cells
        names = [name.lstrip("# "), *others][separator == " " and name == "#" :]
        if len(names) == len(first.cells) and not any(map(is_value, names)):
            return names, top - 1, top, []
    if header.has_row_names(first, body, separator):
        note = "The header is one field short, so each row is taken to start with its name."
        return ["", *first.cells], top, top + 1, [note]
    if header.lacks_names(first, body):
        if top and (joined := header.joined_names(head[top - 1], first, body)):
            return joined, top - 1, top + 1, [f"Joined the names on {_lines(head[top - 1 : top + 1])}."]
        if not reading.keep_rows and (with_next := header.joined_with_next(first, body)):
            stop = top + 1 + with_next[1]
            note = f"Joined the names on {_lines(head[top:stop])}. `keep_rows` takes only the first."
            return with_next[0], top, stop, [note]
    return first.cells, top, top + 1, []


def describing_rows(
    names: Sequence[Record], body: Sequence[Record], label: str, reading: Reading
) -> Sequence[Record]:
    """The units and descriptions at the top of the body. Raises where a row may or may not be data."""
    top = [] if reading.keep_rows else body[:MOST_DESCRIBING_ROWS]
    roles = list(takewhile("data".__ne__, (header.role_of(row, body[at:]) for at, row in enumerate(top, 1))))
    units = body[: len(roles)]
    # Data does not come before units, so only the last of these rows needs to be certain.
    if roles[-1:] == ["either"]:
        raise doubtful(label, units[-1].line, "units")
    is_open = reading.skip_rows is None and not (reading.header or reading.keep_rows)
    if is_open and (later := header.later_names([*names, *units], body[len(units) : SAMPLE_ROWS])):
        raise GcorError(
            f"{label}: line {later.line} can be the column names or a row of data. "
            f"Use `skip_rows={later.line - 1}` if it has the names, and else `keep_rows`."
        )
    return units


def doubtful(label: str, line: int, what: str) -> GcorError:
    return GcorError(
        f"{label}: line {line:,} can be {what} or a row of data. "
        "Use `keep_rows` if it is data, and else delete it."
    )


def _head(path: Path, end: str, label: str, skip: int) -> list[str]:
    with open_lines(path, end) as file:
        lines = list(islice(file, skip))
        characters = 0
        for line in islice(file, HEAD_LINES):
            lines.append(line)
            characters += len(line)
            if characters > HEAD_CHARACTERS and len(lines) > skip + 10:
                break
    if "".join(lines).count("\0") > len(lines) / 2:
        raise GcorError(f"{label} is not a text file. If it is UTF-16, say so with `encoding='utf-16'`.")
    return lines


def _filled_records(lines: Sequence[str], separator: str, lines_above: int = 0) -> list[Record]:
    found = records(lines, separator, lines_above)
    return [replace(row, cells=cells) for row in found if any(cells := list(map(str.strip, row.cells)))]


def _guess_separator(lines: Sequence[str]) -> str:
    """The one that the most rows hold equally often, outside quotes. Failing that, runs of spaces."""
    text = "".join(lines)
    text = QUOTED.sub("_", text) if '"' in text else text
    rows = text.splitlines()
    in_step = {
        separator: max(Counter(row.count(separator) for row in rows if separator in row).values())
        for separator in SEPARATORS
        if separator in text
    }
    best = max(in_step, key=in_step.__getitem__, default=SEPARATORS[0])
    may_be_decimal = best == "," and "," not in "".join(rows[:1]) and not re.search(r"\D,|,\D", text)
    if may_be_decimal or 2 * in_step.get(best, 0) < len(rows):
        spaced = _filled_records(lines, " ")
        for width, count in Counter(len(record.cells) for record in spaced).most_common(1):
            # A single column of names has spaces too, but no numbers.
            is_table = width > 1 and count >= 0.8 * len(spaced) and count > in_step.get(best, 0)
            if is_table and len(spaced[0].cells) > 1 and list(value_columns(spaced[-SAMPLE_ROWS:], width)):
                return " "
    return best


def _lines(rows: Sequence[Record]) -> str:
    first, last = rows[0].line, rows[-1].last_line
    return f"line {first}" if first == last else f"lines {first} to {last}"
