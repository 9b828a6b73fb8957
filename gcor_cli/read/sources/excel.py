"""Workbooks. A sheet has titles, blank rows and totals like any CSV file, so it is read as one."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import reduce
from pathlib import Path
from typing import Any
lazy from xml.etree.ElementTree import fromstring
lazy from zipfile import ZipFile, is_zipfile

lazy from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from gcor_cli.core.errors import GcorError, NoRowsError, missing_extra
from gcor_cli.core.names import listed
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File
lazy from gcor_cli.read.csv.parse import parse_csv

NAME = "Excel"
SIGNATURES: tuple[bytes, ...] = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
EXTENSIONS: tuple[str, ...] = (".xlsx",)

# calamine holds every cell of the rectangle around a sheet's values, filled or not.
RECTANGLE_CELL_BYTES = 32
FILLED_CELL_BYTES = 64
SMALL_RECTANGLE = 2**21
LEAST_FILLED_SHARE = 0.01
FILLED_CELL = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</)'
# A formula's cell, and the start of its result. One of the type str has been calculated, if only to nothing.
FORMULA = (
    rb'<(?:\w+:)?c (?![^>]*t="str")[^>]*?\br="(\w+)"[^>]*>'
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</[^>]*>)(?:<[\w:]*v>([^<]*))?"
)
# The day that counts as 0, in either of a workbook's calendars. The older one has a 29 February 1900.
DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}

Merged = Sequence[tuple[tuple[int, int], tuple[int, int]]]


def read(file: File, workspace: Workspace) -> Sheet:
    reading, label = workspace.reading, file.label
    try:
        with file.path.open("rb") as content:
            workbook = CalamineWorkbook.from_filelike(content)
    except ImportError as error:
        raise missing_extra("Reading a workbook", "xlsx") from error
    name, notes = _choose_sheet(workbook, reading.sheet, label)
    _require_room(file.path, name, f"the sheet {name!r} of {label}", workspace)
    uncalculated = _uncalculated(file.path, name)
    try:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = cells.merged_cell_ranges
    except MergedCellsNotSupported:
        cells, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    if cells.start is None:
        raise NoRowsError(" ".join([f"The sheet {name!r} of {label} is empty.", *notes, *uncalculated]))
    notes = [*(f"Read the sheet {name!r}. {note}" for note in notes), *uncalculated]
    text = workspace.scratch.new_path()
    with text.open("w", encoding="utf-8", newline="") as copy:
        writer, rows = csv.writer(copy), _unmerged(cells.iter_rows(), merged, left=cells.start[1])
        lengths = _columns_of_lengths(cells.iter_rows())
        for row in rows:
            for at in lengths:
                row[at] = _as_length(row[at])
            writer.writerow(map(_text, row))
    try:
        sheet = parse_csv(text, label, replace(workspace, reading=replace(reading, separator=",")))
    except GcorError as error:
        raise type(error)(" ".join([str(error), *notes])) from error
    return replace(sheet, notes=[*notes, *sheet.notes], remedy=" ".join(notes))


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None, label: str) -> tuple[str, list[str]]:
    """The one that was asked for, or else the first that shows cells; and a note if there are others."""
    with_cells = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in with_cells]
    tabs = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if not names:
        raise GcorError(f"{label} has no sheet of cells.")
    if not wanted:
        name = next((tab for tab in tabs if tab in names), names[0])
        others = [other for other in names if other != name]
        return name, [f"`sheet` picks another: {listed(others)}."] if others else []
    if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(workbook.sheet_names):
        wanted = workbook.sheet_names[int(wanted) - 1]
    if wanted not in names:
        raise GcorError(f"`sheet`: {label} has no sheet of cells named {wanted!r}. It has {listed(names)}.")
    return wanted, []


def _require_room(path: Path, name: str, title: str, workspace: Workspace) -> None:
    rows: list[int] = []
    columns: set[bytes] = set()
    filled, last = 0, (b"A", b"1")
    # A sheet's own record of its size also counts blank cells.
    for found in filter(None, (re.findall(FILLED_CELL, block) for block in _xml_blocks(path, name))):
        filled, last = filled + len(found), found[-1]
        letters, numbers = zip(*found, strict=True)
        columns.update(letters)
        rows += [min(map(int, set(numbers))), max(map(int, set(numbers)))]
    if not filled:
        return
    left, right = (pick(columns, key=_column_number) for pick in (min, max))
    area = (max(rows) - min(rows) + 1) * (_column_number(right) - _column_number(left) + 1)
    if area > SMALL_RECTANGLE and filled < LEAST_FILLED_SHARE * area:
        raise GcorError(
            f"Cannot read {title}: its {filled:,} values are spread as far as column {right.decode()} "
            f"and the cell {b''.join(last).decode()}. Delete the stray cells outside the table."
        )
    size = RECTANGLE_CELL_BYTES * area + FILLED_CELL_BYTES * filled
    workspace.executor.budget.require(size, f"Reading {title}", "save it as CSV")


def _uncalculated(path: Path, name: str) -> list[str]:
    """A note on formulas without a result. Programs that write them leave that out, or put 0 for all."""
    first, are_zero = dict[bytes, bytes](), True
    for block in _xml_blocks(path, name):
        for cell, result in re.findall(FORMULA, block) if re.search(rb"[<:]f[ >]", block) else ():
            if result in (b"", b"0"):
                first.setdefault(result, cell)
            else:
                are_zero = False
    if b"" in first:
        what = f"Formulas such as {first[b''].decode()} were never calculated, and so are missing."
    elif first and are_zero:
        what = f"Every formula, such as {first[b'0'].decode()}, gives 0, as if it was never calculated."
    else:
        return []
    return [f"{what} Open the workbook in a spreadsheet program, and save it."]


def _xml_blocks(path: Path, name: str) -> Iterator[bytes]:
    """A sheet's XML, some whole rows at a time. Nothing, for a workbook of another format."""
    if is_zipfile(path):
        with ZipFile(path) as archive:
            yield from _blocks_in(archive, name)


def _blocks_in(archive: ZipFile, name: str) -> Iterator[bytes]:
    if "xl/workbook.xml" not in archive.namelist():
        return
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    [link] = (
        value
        for sheet in sheets
        if sheet.get("name") == name
        for key, value in sheet.items()
        if key.endswith("}id")
    )
    targets = {
        it.get("Id"): it.get("Target", "") for it in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    part = f"xl/{targets[link].removeprefix('/').removeprefix('xl/')}".lower()
    with archive.open(next(known for known in archive.namelist() if known.lower() == part)) as xml:
        rest = b""
        while block := xml.read(2**20):
            whole, mark, rest = (rest + block).rpartition(b"row>")
            yield whole + mark


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _unmerged(rows: Iterable[list[Any]], merged: Merged, left: int) -> Iterator[list[Any]]:
    """Every cell of a merged range gets its value, but titles and names do not spread sideways."""
    starting = defaultdict(list)
    for (top, first), (bottom, last) in merged:
        starting[top].append((bottom, first - left, last - left + 1))
    running: list[tuple[int, int, int, Any]] = []
    is_data = False
    for number, row in enumerate(rows):
        has_values = not all(isinstance(cell, str) for cell in row)
        for bottom, first, stop in starting.get(number, ()):
            if 0 <= first < len(row):
                is_alone = row.count("") >= len(row) - 1
                spreads = has_values and is_data and not is_alone
                running.append((bottom, first, min(stop, len(row)) if spreads else first + 1, row[first]))
        is_data = is_data or has_values or row.count("") == 0
        running = [span for span in running if span[0] >= number]
        for _, first, stop, value in running:
            row[first:stop] = [value] * (stop - first)
        yield row


def _columns_of_lengths(rows: Iterable[list[Any]]) -> list[int]:
    """Formatted as h:mm, a length comes as a time of day, and from 24 hours on as one of the first dates."""
    with_times, early = set[int](), Counter[int]()
    for row in rows:
        for at, cell in enumerate(row):
            if isinstance(cell, time):
                with_times.add(at)
            elif isinstance(cell, date):
                early[at] += 1 if cell.year in DAY_ZERO else -1
    return [at for at in with_times if early[at] > 0]


def _as_length(cell: object) -> object:
    if isinstance(cell, time):
        return datetime.combine(date.min, cell) - datetime.min
    if not (isinstance(cell, date) and cell.year in DAY_ZERO):
        return cell
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    return moment - DAY_ZERO[cell.year] + timedelta(days=cell.year == 1900 and cell.month > 2)


def _text(cell: object) -> object:
    # A workbook holds every number as a float. Whole ones are written as they show, and the
    # others with an exponent, which no one could take for a thousands separator.
    if isinstance(cell, timedelta):
        return f"{'-' * (cell.days < 0)}PT{abs(cell.total_seconds()):f}S"
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else f"{cell!r}e0" if "e" not in repr(cell) else cell
    return cell
