"""Reading a regular file with polars, and making sure that nothing was misread on the way.

polars pads short rows, and parses 007 as 7. Neither can be seen in its result, so the marks that
would give them away are counted in the file's bytes, and must all turn up in its columns of text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from gcor_cli.core.options import Reading
from gcor_cli.read.body import POLARS_ERRORS
from gcor_cli.read.csv.layout import INDEX_NAMES, Layout
from gcor_cli.read.csv.parsed import Parsed, RunOnce, blank_rows
from gcor_cli.read.csv.records import BLOCK_BYTES
from gcor_cli.read.text.dates import MONTH_DOT_YEAR
from gcor_cli.read.text.numbers import CODE_DECIMALS, EXACT_FLOATS

WHOLE_NUMBER = re.compile(r"(?!0\d)-?\d{1,15}")
PLAIN_NUMBER = re.compile(rf"(?!0\d|{MONTH_DOT_YEAR}$)-?\d*\.?\d+([eE][-+]?\d+)?")
# A point that cannot be a thousands separator.
PLAIN_FRACTION = re.compile(r"-?(0?\.\d+|\d+\.(\d\d?|\d{4,}))")
BLANK_LINE = re.compile(rb"\n(?=\r?\n)")
SWAPPED_MARKS = str.maketrans(".,", ",.")
R_MISSING = "NA"


@dataclass(frozen=True)
class Plan:
    """The columns that polars parses as numbers, which is several times as fast as through text."""

    integers: frozenset[int] = frozenset()
    floats: frozenset[int] = frozenset()
    has_decimal_comma: bool = False


def read_directly(
    path: Path, layout: Layout, reading: Reading, run_once: RunOnce, as_text: bool
) -> Parsed | None:
    """None if the file is not regular."""
    if layout.line_end != "\n" or layout.separator == " " or _ends_in_quotes(path):
        return None
    best = Plan() if as_text or reading.categorical or reading.date_format else _plan(layout, reading)
    for plan in dict.fromkeys([best, replace(best, integers=frozenset()), Plan()]):
        try:
            frame = run_once(scan(path, layout, plan))
        except POLARS_ERRORS:
            continue
        blank_lines = _blank_lines(path, layout, frame)
        if blank_lines is None or (blank_lines and reading.keep_rows):
            return None
        if plan == Plan() or _numbers_are_faithful(path, layout, plan, Parsed(frame, blank_lines)):
            # Numbers from text are floats, whichever way they came.
            return Parsed(frame.cast({pl.Int64: pl.Float64}), blank_lines)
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
    fractional = [position for position, cells in plain.items() if any(map(PLAIN_FRACTION.fullmatch, cells))]
    if fractional and has_commas_between:
        # A file with commas between fields and points in fractions does not use points for thousands.
        return frozenset(position for position, cells in plain.items() if any("." in cell for cell in cells))
    return frozenset(fractional)


def _numbers_are_faithful(path: Path, layout: Layout, plan: Plan, parsed: Parsed) -> bool:
    """Whether the columns that polars parsed would have come out the same through text."""
    frame, integers = parsed.frame, pl.col(pl.Int64)
    is_huge = (integers.max() >= EXACT_FLOATS) | (integers.min() <= -EXACT_FLOATS)
    fewest_nulls = pl.min_horizontal(pl.exclude(pl.String).null_count())
    has_huge, nulls = (
        frame.select(huge=pl.any_horizontal(False, is_huge), nulls=fewest_nulls).collect().row(0)
    )
    # A row of NAs is a row, and must not pass for an empty one.
    if has_huge or (nulls > parsed.blank_lines and len(blank_rows(frame)) > parsed.blank_lines):
        return False
    # With decimal_comma, polars still takes a point for the decimal mark.
    if plan.has_decimal_comma and _outside_text(
        frame, sum(b.count(b".") for b in _blocks(path, layout)), r"\."
    ):
        return False
    if not plan.integers and all(_has_long_fraction(layout, position) for position in plan.floats):
        return True
    padded = sum(_padded_fields(block, layout.separator) for block in _blocks(path, layout))
    return not _outside_text(frame, padded, rf'(?:^|[\x00-"\x{ord(layout.separator):02x}])0[0-9]')


def _has_long_fraction(layout: Layout, position: int) -> bool:
    cells = (row[position].replace(",", ".") for row in layout.sample)
    values = (float(cell) for cell in cells if cell not in ("", R_MISSING))
    return any(round(value, CODE_DECIMALS) != value for value in values)


def _padded_fields(block: bytes, separator: str) -> int:
    """How often a zero and another digit follow the separator, a space, a quote or a line end."""
    codes = np.frombuffer(block, np.uint8)
    found = (codes[:-1] == ord("0")) & (codes[1:] - ord("0") < 10)
    found[1:] &= (codes[:-2] <= ord('"')) | (codes[:-2] == ord(separator))
    return int(np.count_nonzero(found))


def _blank_lines(path: Path, layout: Layout, frame: pl.LazyFrame) -> int | None:
    """How many there are. None if a row is short, or a space before a quote kept polars from seeing it."""
    width, separator = len(layout.header), layout.separator
    has_spaces = pl.any_horizontal(False, pl.col(pl.String).str.starts_with(" ").any())
    facts = frame.select(pl.len(), pl.nth(width - 1).null_count(), spaced=has_spaces).collect()
    rows, unfilled, is_spaced = facts.row(0)
    if is_spaced and any(frame.select(pl.col(pl.String).str.contains('^ +"').any()).collect().row(0)):
        return None
    if not unfilled:
        return 0
    separators, has_quotes = 0, False
    for block in _blocks(path, layout):
        separators += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(separator)))
        has_quotes = has_quotes or b'"' in block
    if has_quotes:
        separators = _outside_text(frame, separators, rf"\x{ord(separator):02x}")
    if not (lacking := rows * (width - 1) - separators):
        return 0
    blank_lines = sum(len(BLANK_LINE.findall(b"\n" + block)) for block in _blocks(path, layout))
    return blank_lines if lacking == blank_lines * (width - 1) else None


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
