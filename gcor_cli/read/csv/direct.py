"""Reading a regular file with polars, and making sure that nothing was misread on the way.

polars pads short rows, and parses 007 as 7. Neither can be seen in its result, so the marks that
would give them away are counted in the file's bytes, and must all turn up in its columns of text.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core.options import Reading
from gcor_cli.read.body import POLARS_ERRORS
from gcor_cli.read.csv.layout import INDEX_NAMES, Layout
from gcor_cli.read.csv.parsed import Parsed, RunOnce, blank_rows
from gcor_cli.read.csv.records import BLOCK_BYTES
from gcor_cli.read.sheet import Workspace
from gcor_cli.read.text.dates import MONTH_DOT_YEAR
from gcor_cli.read.text.numbers import PLAIN_FRACTION
from gcor_cli.read.unify import EXACT_FLOATS

WHOLE_NUMBER = re.compile(r"(?!0\d)-?\d{1,15}")
PLAIN_NUMBER = re.compile(rf"(?!0\d|{MONTH_DOT_YEAR}$)-?\d*\.?\d+([eE][-+]?\d+)?")
BLANK_LINE = re.compile(rb"\n(?=\r?\n)")
SWAPPED_MARKS = str.maketrans(".,", ",.")
R_MISSING = "NA"


class Plan(NamedTuple):
    """The columns that polars parses as numbers, which is several times as fast as through text."""

    integers: frozenset[int] = frozenset()
    floats: frozenset[int] = frozenset()
    has_decimal_comma: bool = False


class _Marks(NamedTuple):
    """How often each occurs in the file's rows."""

    separators: int
    points: int
    quotes: int
    """Counted by blocks."""
    padded: int
    """A zero and another digit, after the separator, a space, a quote or a line end."""


def read_directly(path: Path, layout: Layout, workspace: Workspace, run_once: RunOnce) -> Parsed | None:
    """None if the file is not regular."""
    if layout.line_end != "\n" or layout.separator == " " or _ends_in_quotes(path):
        return None
    reading = workspace.reading
    is_text = workspace.is_part or reading.categorical or reading.date_format
    best = Plan() if is_text else _plan(layout, reading)
    with ThreadPoolExecutor(workspace.executor.budget.workers) as pool:
        marks = pool.submit(_count_marks, path, layout)
        for plan in dict.fromkeys([best, best._replace(integers=frozenset()), Plan()]):
            try:
                frame = pool.submit(run_once, scan(path, layout, plan)).result()
            except POLARS_ERRORS:
                continue
            blank_lines = _blank_lines(path, layout, frame, marks.result())
            if blank_lines is None or (blank_lines and reading.keep_rows):
                return None
            if plan == Plan() or _numbers_are_faithful(layout, plan, frame, blank_lines, marks.result()):
                # Numbers from text are floats, whichever way they came.
                return Parsed(
                    frame.cast({pl.Int64: pl.Float64}), blank_lines, has_fractions=bool(plan.floats)
                )
    return None


def scan(path: Path, layout: Layout, plan: Plan) -> pl.LazyFrame:
    types = dict.fromkeys(plan.integers, pl.Int64) | dict.fromkeys(plan.floats, pl.Float64)
    return pl.scan_csv(
        path,
        has_header=False,
        separator=layout.separator,
        skip_lines=layout.lines_above,
        schema={str(at): types.get(at, pl.String) for at in range(len(layout.header))},
        null_values={str(at): R_MISSING for at in types} or None,
        decimal_comma=plan.has_decimal_comma,
        missing_columns="insert",
        glob=False,
    )


def _plan(layout: Layout, reading: Reading) -> Plan:
    columns = {
        position: filled
        for position, cells in zip(range(len(layout.header)), zip(*layout.sample, strict=False), strict=False)
        # A nameless first column may be an index, which is told by its text.
        if (filled := [cell for cell in cells if cell not in ("", R_MISSING)])
        and (position or layout.header[0] not in INDEX_NAMES)
    }
    integers = frozenset(at for at, cells in columns.items() if all(map(WHOLE_NUMBER.fullmatch, cells)))
    columns = {at: cells for at, cells in columns.items() if at not in integers}
    floats = frozenset() if reading.decimal == "comma" else _fractional(columns, layout.separator == ",")
    if floats or reading.decimal == "point" or layout.separator == ",":
        return Plan(integers, floats)
    floats = _fractional(
        {at: [cell.translate(SWAPPED_MARKS) for cell in cells] for at, cells in columns.items()}
    )
    return Plan(integers, floats, bool(floats))


def _fractional(columns: dict[int, list[str]], has_commas_between: bool = False) -> frozenset[int]:
    """The columns that have no other reading, if polars can parse all of their values as floats."""
    plain = {
        position: cells for position, cells in columns.items() if all(map(PLAIN_NUMBER.fullmatch, cells))
    }
    is_fraction = re.compile(PLAIN_FRACTION).fullmatch
    fractional = [position for position, cells in plain.items() if any(map(is_fraction, cells))]
    if fractional and has_commas_between:
        # A file with commas between fields and points in fractions does not use points for thousands.
        return frozenset(position for position, cells in plain.items() if any("." in cell for cell in cells))
    return frozenset(fractional)


def _numbers_are_faithful(
    layout: Layout, plan: Plan, frame: pl.LazyFrame, blank_lines: int, marks: _Marks
) -> bool:
    """Whether the columns that polars parsed would have come out the same through text."""
    integers = pl.col(pl.Int64)
    is_huge = (integers.max() >= EXACT_FLOATS) | (integers.min() <= -EXACT_FLOATS)
    fewest_nulls = pl.min_horizontal(pl.exclude(pl.String).null_count())
    has_huge, nulls = (
        frame.select(huge=pl.any_horizontal(False, is_huge), nulls=fewest_nulls).collect().row(0)
    )
    # A row of NAs is a row, and must not pass for an empty one.
    if has_huge or (nulls > blank_lines and len(blank_rows(frame)) > blank_lines):
        return False
    # With decimal_comma, polars still takes a point for the decimal mark.
    if plan.has_decimal_comma and _outside_text(frame, marks.points, r"\."):
        return False
    return not _outside_text(frame, marks.padded, rf'(?:^|[\x00-"\x{ord(layout.separator):02x}])0[0-9]')


def _count_marks(path: Path, layout: Layout) -> _Marks:
    totals = np.zeros(len(_Marks._fields), np.int64)
    for block in _blocks(path, layout):
        codes = np.frombuffer(block, np.uint8)
        is_separator = codes == ord(layout.separator)
        is_padded = (codes[:-1] == ord("0")) & (codes[1:] - ord("0") < 10)
        is_padded[1:] &= (codes[:-2] <= ord('"')) | is_separator[:-2]
        totals += [
            np.count_nonzero(found) for found in (is_separator, codes == ord("."), b'"' in block, is_padded)
        ]
    return _Marks(*totals.tolist())


def _blank_lines(path: Path, layout: Layout, frame: pl.LazyFrame, marks: _Marks) -> int | None:
    """How many there are. None if a row is short, or a space before a quote kept polars from seeing it."""
    gaps, separators = len(layout.header) - 1, marks.separators
    if marks.quotes and _has_spaced_quotes(frame):
        return None
    rows, unfilled = frame.select(rows=pl.len(), unfilled=pl.nth(gaps).null_count()).collect().row(0)
    if not unfilled:
        return 0
    if marks.quotes:
        separators = _outside_text(frame, separators, rf"\x{ord(layout.separator):02x}")
    if not (lacking := rows * gaps - separators):
        return 0
    blank_lines = sum(len(BLANK_LINE.findall(b"\n" + block)) for block in _blocks(path, layout))
    return blank_lines if lacking == blank_lines * gaps else None


def _has_spaced_quotes(frame: pl.LazyFrame) -> bool:
    text = pl.col(pl.String).str
    # The first test is the quicker, and nearly always settles it.
    tests = (text.starts_with(" "), text.contains('^ +"'))
    return all(frame.select(pl.any_horizontal(False, test.any())).collect().item() for test in tests)


def _outside_text(frame: pl.LazyFrame, in_file: int, pattern: str) -> int:
    """How many of the file's matches are not in a column of text."""
    if not in_file:
        return 0
    in_text = frame.select(pl.col(pl.String).str.count_matches(pattern).cast(pl.Int64).sum()).collect()
    return in_file - sum(int(column.item()) for column in in_text)


def _ends_in_quotes(path: Path) -> bool:
    """Whether the last line has an odd quote. polars would close it in silence."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - BLOCK_BYTES))
        return file.read().rstrip().rpartition(b"\n")[2].count(b'"') % 2 == 1


def _blocks(path: Path, layout: Layout) -> Iterator[bytes]:
    """The file's rows, in pieces that end with a line."""
    with path.open("rb") as file:
        file.seek(layout.bytes_above)
        while block := file.read(BLOCK_BYTES):
            yield block + file.readline()
