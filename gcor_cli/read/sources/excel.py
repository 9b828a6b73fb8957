"""Workbooks. A sheet has titles, blank rows and totals like any CSV file, so it is read as one."""

import csv
from dataclasses import replace
from datetime import timedelta

from gcor_cli.core.errors import GcorError, missing_extra
from gcor_cli.core.names import listed
from gcor_cli.read.csv.parse import parse_csv
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File

NAME = "Excel"
SIGNATURES: tuple[bytes, ...] = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
EXTENSIONS: tuple[str, ...] = (".xlsx",)


def read(file: File, workspace: Workspace) -> Sheet:
    reading, label = workspace.reading, file.label
    try:
        from python_calamine import CalamineWorkbook
    except ImportError as error:
        raise missing_extra("Reading a workbook", "xlsx") from error

    with file.path.open("rb") as content:
        workbook = CalamineWorkbook.from_filelike(content)
    names = workbook.sheet_names
    name = reading.sheet or names[0]
    if name not in names and name.isdecimal() and 1 <= int(name) <= len(names):
        name = names[int(name) - 1]
    if name not in names:
        raise GcorError(f"`sheet`: {label} has no sheet {name!r}. Its sheets are {listed(names)}.")
    text = workspace.scratch.new_path()
    with text.open("w", encoding="utf-8", newline="") as copy:
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        csv.writer(copy).writerows(map(_text, row) for row in rows)
    sheet = parse_csv(text, label, replace(workspace, reading=replace(reading, separator=",")))
    if reading.sheet or len(names) == 1:
        return sheet
    note = f"Read the sheet {name!r}. `sheet` picks another: {listed(names[1:])}."
    return replace(sheet, notes=[note, *sheet.notes])


def _text(cell: object) -> object:
    # A workbook holds every number as a float. Whole ones are written as they show, and the
    # others with an exponent, which no one could take for a thousands separator.
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else f"{cell!r}e0" if "e" not in repr(cell) else cell
    return cell
