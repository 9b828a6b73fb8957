"""Workbooks. A sheet has titles, blank rows and totals like any CSV file, so it is read as one."""

import csv
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from gcor_cli.errors import GcorError, missing_extra
from gcor_cli.names import listed
from gcor_cli.read import delimited
from gcor_cli.read.sheet import Sheet, Workspace


def read(path: Path, label: str, workspace: Workspace) -> Sheet:
    settings = workspace.settings
    try:
        from python_calamine import CalamineWorkbook
    except ImportError as error:
        raise missing_extra("Reading a workbook", "xlsx") from error

    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    names = workbook.sheet_names
    name = settings.sheet or names[0]
    if name not in names and name.isdecimal() and 1 <= int(name) <= len(names):
        name = names[int(name) - 1]
    if name not in names:
        raise GcorError(f"--sheet: {label} has no sheet {name!r}. Its sheets are {listed(names)}.")
    text = workspace.scratch.new_path()
    with text.open("w", encoding="utf-8", newline="") as file:
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        csv.writer(file).writerows(map(_text, row) for row in rows)
    sheet = delimited.read(text, label, replace(workspace, settings=replace(settings, separator=",")))
    if settings.sheet or len(names) == 1:
        return sheet
    note = f"Read the sheet {name!r}. --sheet picks another: {listed(names[1:])}."
    return replace(sheet, notes=[note, *sheet.notes])


def _text(cell: object) -> object:
    # A workbook holds every number as a float. Whole ones are written as they show, and the
    # others with an exponent, which no one could take for a thousands separator.
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else f"{cell!r}e0" if "e" not in repr(cell) else cell
    return cell
