"""Small files that have nothing to trim, parsed by the csv module. It saves ten queries for each."""

import csv
from collections.abc import Iterable
from io import StringIO
from pathlib import Path

import polars as pl

from gcor_cli.core.options import Reading
from gcor_cli.read.csv.footer import Tail, footer
from gcor_cli.read.csv.layout import INDEX_NAMES, Layout, describing_rows, find_layout
from gcor_cli.read.csv.records import Record
from gcor_cli.read.csv.trim import is_all_data


def read_tidy(
    files: Iterable[tuple[Path, str]], reading: Reading
) -> tuple[pl.DataFrame, list[Layout], list[int]] | None:
    """All the rows, and each file's layout and number of rows. None unless the files are tidy and alike."""
    rows, layouts, counts, top = list[list[str]](), list[Layout](), list[int](), b""
    for path, label in files:
        content = path.read_bytes()
        # A file that starts like the one before it has the same layout.
        layout = layouts[-1] if top and content.startswith(top) else find_layout(path, label, reading)
        top, header = content[: layout.bytes_above], layout.header
        text = StringIO(content[len(top) :].decode().rstrip("\r\n"))
        reader = csv.reader(text, delimiter=layout.separator, skipinitialspace=True, strict=True)
        own = [list(map(str.strip, row)) for row in reader]
        layouts.append(layout)
        # A column without a name of its own is settled file by file.
        is_named = header[0] not in INDEX_NAMES and len(set(header) - {""}) == len(header)
        if not (is_named and header == layouts[0].header and top.endswith(b"\n")):
            return None
        if set(map(len, own)) != {len(header)}:
            return None
        body = [Record(0, 0, row) for row in own]
        tail = Tail({at: row for at, row in enumerate(own) if any(row)}, (), False, None)
        if describing_rows([], body, label, reading) or any(footer(tail)):
            return None
        rows += own
        counts.append(len(own))
    frame = pl.DataFrame({str(at): cells for at, cells in enumerate(zip(*rows, strict=True))})
    return (frame, layouts, counts) if is_all_data(frame.lazy(), header) else None
