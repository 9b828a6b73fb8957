"""Parsing the rows of a delimited file.

polars reads a regular file directly. Any other file first goes through the csv module, which
either writes it again in regular form or says which line is wrong.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import MAX_LINE_BYTES
from gcor_cli.core.names import distinct_names
from gcor_cli.core.options import Reading
from gcor_cli.read.csv.layout import Layout, Record, find_layout, records
from gcor_cli.read.csv.trim import data_columns, trim_rows
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet, Workspace

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))

PLAIN_NUMBER = re.compile(r"((?!0\d)-?\d*\.?\d+([eE][-+]?\d+)?)?")
# A point that cannot be a thousands separator.
PLAIN_FRACTION = re.compile(r"-?(0?\.\d+|\d+\.(\d\d?|\d{4,}))")
BLANK_LINE = re.compile(rb"\n(?=\r?\n)")
BLOCK_BYTES = 2**18


def parse_csv(path: Path, label: str, workspace: Workspace) -> Sheet:
    reading = workspace.reading
    _require_short_lines(path, label)
    layout = find_layout(path, label, reading)
    names = distinct_names(layout.header)
    run_once = workspace.parser_for(path)
    is_plain = layout.is_plain and not _ends_in_quotes(path)
    frame = _read_regular(path, layout, reading, run_once) if is_plain else None
    short: dict[int, Record] = {}
    if frame is None:
        regular = workspace.scratch.new_path()
        short = _rewrite(path, regular, label, layout)
        frame = run_once(_scan(regular, replace(layout, separator=",", lines_above=0), set()))
    trimmed, notes, dropped = trim_rows(frame, layout, set(short), reading.keep_rows)
    frame = frame if trimmed is frame else run_once(trimmed)
    for row, record in short.items():
        if row not in dropped:
            raise _ragged(label, record, layout)
    rows = frame.select(pl.len()).collect().item()
    kept, column_notes = data_columns(frame, layout.header, may_have_index=reading.header is not False)
    sheet = Sheet(label, names, frame, rows, [*layout.notes, *notes, *column_notes])
    return sheet if len(kept) == len(names) else sheet.select(kept)


def _read_regular(
    path: Path, layout: Layout, reading: Reading, run_once: Callable[[pl.LazyFrame], pl.LazyFrame]
) -> pl.LazyFrame | None:
    """The rows, or None if the file is not regular."""
    fractional = set() if reading.categorical or reading.decimal == "comma" else _fractional_columns(layout)
    for floats in [fractional, set()] if fractional else [set()]:
        try:
            frame = run_once(_scan(path, layout, floats))
        except POLARS_ERRORS:
            continue
        return frame if _rows_are_whole(path, layout, frame) else None
    return None


def _fractional_columns(layout: Layout) -> set[int]:
    """Columns that polars may parse as floats, which is twice as fast as through text.

    If it can parse all of such a column, no other reading is possible. Whole numbers stay text
    until leading zeros and their size have been ruled out.
    """
    columns = enumerate(zip(*layout.sample, strict=False))
    plain = {position: cells for position, cells in columns if all(map(PLAIN_NUMBER.fullmatch, cells))}
    fractional = {position for position, cells in plain.items() if any(map(PLAIN_FRACTION.fullmatch, cells))}
    if fractional and layout.separator == ",":
        # A file with commas between fields and points in fractions does not use points for thousands.
        return {position for position, cells in plain.items() if any("." in cell for cell in cells)}
    return fractional


def _scan(path: Path, layout: Layout, floats: set[int]) -> pl.LazyFrame:
    schema = {str(at): pl.Float64 if at in floats else pl.String for at in range(len(layout.header))}
    return pl.scan_csv(
        path,
        has_header=False,
        separator=layout.separator,
        skip_lines=layout.lines_above,
        schema=schema,
        missing_columns="insert",
        glob=False,
    )


def _rows_are_whole(path: Path, layout: Layout, frame: pl.LazyFrame) -> bool:
    """polars pads a short row in silence. The count of separators in the file gives it away."""
    width, separator = len(layout.header), layout.separator
    rows, unfilled = frame.select(pl.len(), pl.nth(width - 1).null_count()).collect().row(0)
    if not unfilled:
        return True
    lacking = rows * (width - 1)
    has_quotes = False
    for block in _blocks(path, layout.bytes_above):
        lacking -= np.count_nonzero(np.frombuffer(block, np.uint8) == ord(separator))
        has_quotes = has_quotes or b'"' in block
    if has_quotes:
        quoted = pl.col(pl.String).str.count_matches(separator, literal=True).cast(pl.Int64).sum()
        lacking += sum(column.item() for column in frame.select(quoted).collect())
    if not lacking:
        return True
    blank_lines = sum(len(BLANK_LINE.findall(b"\n" + block)) for block in _blocks(path, layout.bytes_above))
    return bool(lacking == blank_lines * (width - 1))


def _ends_in_quotes(path: Path) -> bool:
    """Whether the last line has an odd quote. polars would close it in silence."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - BLOCK_BYTES))
        return file.read().rstrip().rpartition(b"\n")[2].count(b'"') % 2 == 1


def _blocks(path: Path, offset: int) -> Iterator[bytes]:
    """The file from `offset` on, in pieces that end with a line."""
    with path.open("rb") as file:
        file.seek(offset)
        while block := file.read(BLOCK_BYTES):
            yield block + file.readline()


def _rewrite(path: Path, target: Path, label: str, layout: Layout) -> dict[int, Record]:
    """Writes the rows as regular CSV. Returns the short rows at the end, which may be footnotes."""
    width = len(layout.header)
    widths = {width, _width_without_trailing_separator(layout)}
    short: dict[int, Record] = {}
    with (
        path.open(encoding="utf-8-sig", newline="") as file,
        target.open("w", encoding="utf-8", newline="") as out,
    ):
        writer = csv.writer(out)
        for row, record in enumerate(_checked_records(islice(file, layout.lines_above, None), label, layout)):
            cells = record.cells
            if (len(cells) != width or short) and any(map(str.strip, cells)):
                is_whole = len(cells) in widths and not any(map(str.strip, cells[width:]))
                if not is_whole and len(cells) < width and len(short) < 100:
                    short[row] = record
                elif short or not is_whole:
                    raise _ragged(label, next(iter(short.values()), record), layout)
            writer.writerow(cells if len(cells) == width else (cells + [""] * width)[:width])
    return short


def _width_without_trailing_separator(layout: Layout) -> int:
    """The rows' own width, if they and the header differ only by separators at the end."""
    width = len(layout.header)
    usual = next(iter(Counter(map(len, layout.sample)).most_common(1)), (width, 0))[0]
    return width if any(layout.header[usual:]) else usual


def _checked_records(lines: Iterator[str], label: str, layout: Layout) -> Iterator[Record]:
    """Forgives a stray quote within a line, but not one that would swallow the lines after it."""
    held: list[str] = []

    def holding() -> Iterator[str]:
        for line in lines:
            held.append(line)
            yield line

    line = layout.lines_above + 1
    try:
        for record in records(holding(), layout.separator, layout.lines_above):
            if len(held) > 1 or held[0].count('"') % 2:
                next(csv.reader(held, delimiter=layout.separator, skipinitialspace=True, strict=True))
            held.clear()
            line = record.last_line + 1
            yield record
    except csv.Error as error:
        raise GcorError(
            f"{label}: line {line:,} opens a quote that is not closed. Is the file cut off?"
        ) from error


def _ragged(label: str, record: Record, layout: Layout) -> GcorError:
    fields, width = len(record.cells), len(layout.header)
    remedy = (
        "Is the file cut off?" if fields < width else f"A value that holds {layout.separator!r} needs quotes."
    )
    return GcorError(
        f"{label}: line {record.line:,} should have {width:,} fields, and has {fields:,}. "
        f"{remedy} If the layout was misread, use `separator` or `skip_rows`."
    )


def _require_short_lines(path: Path, label: str) -> None:
    """Steps from line end to line end, as far as the limit allows each time, so it reads little."""
    size, start = path.stat().st_size, 0
    with path.open("rb") as file:
        while size - start > MAX_LINE_BYTES:
            for end in range(start + MAX_LINE_BYTES, start, -BLOCK_BYTES):
                file.seek(end - BLOCK_BYTES)
                block = file.read(BLOCK_BYTES)
                if (at := max(block.rfind(b"\n"), block.rfind(b"\r"))) >= 0:
                    start = end - BLOCK_BYTES + at + 1
                    break
            else:
                raise GcorError(
                    f"{label} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB. "
                    "If it is a table, save it as Parquet."
                )
