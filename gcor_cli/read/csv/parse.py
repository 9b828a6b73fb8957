"""From a delimited file to a sheet: find its layout, parse its rows, and trim what is not data."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import MAX_LINE_BYTES
from gcor_cli.core.names import distinct_names
from gcor_cli.read.body import Scan
from gcor_cli.read.csv.direct import read_directly
from gcor_cli.read.csv.layout import find_layout
from gcor_cli.read.csv.records import BLOCK_BYTES
from gcor_cli.read.csv.rewrite import ragged, read_rewritten
from gcor_cli.read.csv.trim import data_columns, find_footer, trim_rows, without_rows
from gcor_cli.read.sheet import PARSED_BYTES, Points, Sheet, Workspace


def parse_csv(path: Path, label: str, workspace: Workspace) -> Sheet:
    reading = workspace.reading
    _require_short_lines(path, label)
    layout = find_layout(path, label, reading)
    run_once = workspace.parser_for(path)
    parsed = read_directly(path, layout, workspace, run_once) or read_rewritten(
        path, workspace.scratch.new_path(), label, layout, reading.keep_rows, run_once
    )
    rows = parsed.frame.select(pl.len()).collect().item()
    last_rows = find_footer(parsed, rows, is_cut_off=bool(parsed.short) and _lacks_line_end(path))
    for row, record in parsed.short.items():
        if row not in last_rows:
            raise ragged(label, record, layout)
    if reading.keep_rows:
        frame = without_rows(parsed.frame, rows, pl.Series(parsed.blank_rows, dtype=pl.get_index_type()))
        rows, notes = rows - parsed.blank_lines, list[str]()
    else:
        frame, rows, notes = trim_rows(parsed, rows, label, layout, last_rows)
    frame = frame if frame is parsed.frame else run_once(frame)
    kept, column_notes = data_columns(frame, layout.header, may_have_index=reading.header is not False)
    body = Scan(frame, rows, text_bytes=PARSED_BYTES * path.stat().st_size)
    points: Points = None if layout.separator != "," else "shown" if parsed.has_fractions else "likely"
    notes = [*layout.notes, *parsed.notes, *notes, *column_notes]
    remedy = "If it has an unusual separator, use `separator`." * (len(kept) == 1)
    sheet = Sheet(
        label, distinct_names(layout.header), body, notes, points=points, doubt=layout.doubt, remedy=remedy
    )
    if pl.Float64 not in body.dtypes:
        return sheet.select(kept)
    as_text = cache(lambda: parse_csv(path, label, replace(workspace, is_part=True)).body)
    return replace(sheet.select(kept), written=as_text)


def _lacks_line_end(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() not in b"\r\n"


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
