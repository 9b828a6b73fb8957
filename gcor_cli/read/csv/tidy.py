"""Small files that have nothing to trim, parsed by the csv module. It saves ten queries for each."""

import csv
from io import StringIO
from pathlib import Path

import polars as pl

from gcor_cli.core.names import distinct_names
from gcor_cli.core.options import Reading
from gcor_cli.read.csv.footer import Tail, footer
from gcor_cli.read.csv.header import describes_columns
from gcor_cli.read.csv.layout import INDEX_NAMES, Layout, find_layout
from gcor_cli.read.csv.records import Record


class TidyFiles:
    def __init__(self, reading: Reading) -> None:
        self.names: list[str] = []
        self.counts: list[int] = []
        self.notes: list[str] = []
        self.has_commas = True
        self._reading = reading
        self._rows: list[list[str]] = []
        self._layout: Layout | None = None
        self._top = b""

    def add(self, path: Path, label: str) -> bool:
        """False if the file is not tidy, or has other names than those before it."""
        content, layout = path.read_bytes(), self._layout
        # A file that starts like the one before it has the same layout.
        if not (layout and content.startswith(self._top)):
            layout = find_layout(path, label, self._reading)
            if self._layout and layout.header != self._layout.header:
                return False
            self._layout, self._top = layout, content[: layout.bytes_above]
            self.names = distinct_names(layout.header)
            self.has_commas &= layout.separator == ","
        rows = _rows(content[layout.bytes_above :].decode(), layout)
        if not (rows and self._top.endswith(b"\n") and _are_all_data(rows, layout.header)):
            return False
        self._rows += rows
        self.counts.append(len(rows))
        self.notes += [f"{label}: {note}" for note in layout.notes]
        return True

    def frame(self) -> pl.DataFrame:
        columns = enumerate(zip(*self._rows, strict=True))
        return pl.DataFrame([pl.Series(str(position), cells, pl.String) for position, cells in columns])


def _rows(text: str, layout: Layout) -> list[list[str]]:
    reader = csv.reader(
        StringIO(text.rstrip("\r\n")), delimiter=layout.separator, skipinitialspace=True, strict=True
    )
    try:
        return [list(map(str.strip, row)) for row in reader]
    except csv.Error:
        return []


def _are_all_data(rows: list[list[str]], header: list[str]) -> bool:
    if (
        header[0] in INDEX_NAMES
        or len(set(header) - {""}) < len(header)
        or set(map(len, rows)) != {len(header)}
    ):
        return False
    if not all(map(any, rows)) or any(row[-1] == header[-1] for row in rows):
        return False
    first, *below = (Record(0, 0, row) for row in rows)
    return not (describes_columns(first, below) or any(footer(Tail(dict(enumerate(rows)), (), False, None))))
