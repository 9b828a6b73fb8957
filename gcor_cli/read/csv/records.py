"""A delimited file's lines as records, by the csv module."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from gcor_cli.core.limits import MAX_LINE_BYTES

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))

BLOCK_BYTES = 2**17
INNER_RETURN = re.compile(r"\r(?!\r*\n|\r*\Z)")
# The csv module refuses a carriage return within a line. No UTF-8 text can hold this in its place.
STAND_IN = "\udc0d"


@dataclass(frozen=True)
class Record:
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def line_end(path: Path) -> str:
    """A file has one kind. Where that is a line feed, a carriage return by itself is part of a value."""
    with path.open("rb") as file:
        start = file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)
    first_line = start.partition(b"\n")[0].rstrip(b"\r")
    return "\r" if b"\r" in first_line and start.count(b"\r") > 2 * start.count(b"\n") else "\n"


def open_lines(path: Path, end: str) -> TextIO:
    return path.open(encoding="utf-8", newline="\n" if end == "\n" else "")


def records(
    lines: Iterable[str], separator: str, lines_above: int = 0, strict: bool = False
) -> Iterator[Record]:
    has_returns = False

    def prepared() -> Iterator[str]:
        nonlocal has_returns
        for line in lines:
            if "\r" in line and INNER_RETURN.search(line):
                line, has_returns = INNER_RETURN.sub(STAND_IN, line), True
            yield line.rstrip() + "\n" if separator == " " else line

    reader = csv.reader(prepared(), delimiter=separator, skipinitialspace=True, strict=strict)
    line = lines_above + 1
    for cells in reader:
        if has_returns:
            cells, has_returns = [cell.replace(STAND_IN, "\r") for cell in cells], False
        yield Record(line, lines_above + reader.line_num, cells)
        line = lines_above + reader.line_num + 1
