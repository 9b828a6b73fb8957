"""A delimited file's separator, names and first row, found from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gcor_cli.core.errors import GcorError, NoRowsError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Reading
from gcor_cli.read.csv import header
from gcor_cli.read.csv.cells import value_columns
from gcor_cli.read.csv.records import Record, line_end, open_lines, records
from gcor_cli.read.sheet import require_width

# On a tie the earlier wins: commas also turn up inside numbers and names.
SEPARATORS = "\t;|,"
HEAD_LINES = 300
HEAD_CHARACTERS = 2**18
SAMPLE_ROWS = 30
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

    top = header.title_length(head) if reading.skip_rows is None else 0
    top = header.first_table_row(head[: top + SAMPLE_ROWS], top) if reading.skip_rows is None else 0
    if reading.header is False:
        # With no names to find, a row that has gaps is still a row.
        top = min(top, next((index for index, record in enumerate(head) if record.filled > 1), top))
        found = _Names([""] * len(head[top].cells), top, top, [])
        above = head[top].line - 1
    else:
        found = _find_names(head, top, separator, label, reading)
        above = head[found.stop - 1].last_line
    title = [f"Skipped {_lines(head[: found.start])} above the table."] if found.start else []
    sample = [record.cells for record in head[found.stop : found.stop + SAMPLE_ROWS]]
    size = len("".join(lines[:above]).encode())
    return Layout(separator, end, found.names, above, size, sample, title + found.notes)


@dataclass(frozen=True)
class _Names:
    names: list[str]
    start: int
    stop: int
    """Which records are neither title nor data."""
    notes: list[str]


def _find_names(head: Sequence[Record], top: int, separator: str, label: str, reading: Reading) -> _Names:
    first, body = head[top], head[top + 1 : top + SAMPLE_ROWS]
    names, start, stop, notes = first.cells, top, top + 1, []
    if header.has_row_names(first, body, separator):
        names = ["", *names]
        notes.append("The header is one field short, so each row is taken to start with its name.")
    elif header.lacks_names(first, body):
        if top and (joined := header.joined_names(head[top - 1], first, body)):
            names, start = joined, top - 1
            notes.append(f"Joined the names on {_lines(head[start:stop])}.")
        elif not reading.keep_rows and (with_next := header.joined_with_next(first, body)):
            names, stop = with_next[0], stop + with_next[1]
            notes.append(f"Joined the names on {_lines(head[start:stop])}. `keep_rows` takes only the first.")
    if reading.header is None and header.looks_like_data(names, head[stop : top + SAMPLE_ROWS]):
        raise GcorError(
            f"{label}: line {first.line} looks like data, not like column names. "
            "Use `header=False` if it is data, or `header=True` if these are the names."
        )
    count, most = 0, 0 if reading.keep_rows else min(MOST_DESCRIBING_ROWS, len(head) - stop)
    while count < most and header.describes_columns(head[stop + count], head[stop + count + 1 :]):
        count += 1
    if count:
        looks, them = ("looks", "it") if count == 1 else ("look", "them")
        notes.append(
            f"Skipped {_lines(head[stop : stop + count])}, which {looks} like units or descriptions. "
            f"`keep_rows` keeps {them}."
        )
    return _Names(names, start, stop + count, notes)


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
    stripped = (
        Record(record.line, record.last_line, list(map(str.strip, record.cells)))
        for record in records(lines, separator, lines_above)
    )
    return [record for record in stripped if record.filled]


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
