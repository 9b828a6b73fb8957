"""Removing what is in a file but not in its table: blank rows, repeated headers, a footer, an index."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from gcor_cli.read.csv.cells import amounts, is_word
from gcor_cli.read.csv.footer import Tail, Verdict, footer
from gcor_cli.read.csv.layout import INDEX_NAMES, Layout, doubtful
from gcor_cli.read.csv.parsed import Parsed, blank_rows, is_blank, rows_where

TAIL_ROWS = 150
TAIL_CELLS = 20_000
SUMMED_ROWS = 2**17


def find_footer(parsed: Parsed, rows: int, is_cut_off: bool) -> dict[int, Verdict]:
    width = len(parsed.frame.collect_schema())
    start = max(0, rows - min(TAIL_ROWS, TAIL_CELLS // width + 6))
    last = enumerate(parsed.frame.slice(start).collect().iter_rows(), start)
    filled = {row: texts for row, cells in last if any(texts := list(map(_text, cells)))}
    earlier = partial(_cells, parsed.frame, start) if start else None
    return dict(footer(Tail(filled, parsed.short, is_cut_off, earlier)))


def trim_rows(
    parsed: Parsed, rows: int, label: str, layout: Layout, footer: dict[int, Verdict]
) -> tuple[pl.LazyFrame, int, list[str]]:
    """The table's own rows, their number, and notes that count all the others."""
    frame, notes = parsed.frame, []
    for row, (what, is_certain) in footer.items():
        if not is_certain:
            raise doubtful(label, _line(frame, layout, row), what)
    blank = blank_rows(frame)
    if (empty := len(blank) - parsed.blank_lines) > 0:
        what, them = ("1 row that is", "it") if empty == 1 else (f"{empty:,} rows that are", "them")
        notes.append(f"Skipped {what} empty in every column. `keep_rows` keeps {them}.")
    repeated = _repeated_headers(frame, layout.header)
    if len(repeated):
        first = _line(frame, layout, repeated[0])
        notes.append(
            f"Skipped {len(repeated):,} × the repeated header, first on line {first:,}. `keep_rows` keeps it."
        )
    notes += [
        f"Skipped line {_line(frame, layout, row):,}, which looks like {what}. `keep_rows` keeps it."
        for row, (what, _) in sorted(footer.items())
    ]
    dropped = pl.concat([blank, repeated, pl.Series(list(footer), dtype=blank.dtype)]).unique()
    return without_rows(frame, rows, dropped), rows - len(dropped), notes


def is_all_data(frame: pl.LazyFrame, header: Sequence[str]) -> bool:
    return not (len(blank_rows(frame)) or len(_repeated_headers(frame, header)))


def without_rows(frame: pl.LazyFrame, rows: int, dropped: pl.Series) -> pl.LazyFrame:
    if not len(dropped):
        return frame
    if dropped.min() == rows - len(dropped):
        return frame.head(rows - len(dropped))
    return frame.with_row_index("row").filter(~pl.col("row").is_in(dropped.implode())).drop("row")


def data_columns(
    frame: pl.LazyFrame, header: Sequence[str], may_have_index: bool
) -> tuple[list[int], list[str]]:
    """All but pandas' index and the nameless empty columns that spare separators make, and notes."""
    schema = frame.collect_schema()
    is_spare = {
        str(position): is_blank(str(position), schema[str(position)]).all()
        for position, name in enumerate(header)
        if not name and (may_have_index or position == len(header) - 1)
    }
    if may_have_index and header[0] in INDEX_NAMES:
        label = pl.col("0").str.strip_chars().cast(pl.UInt64, strict=False)
        is_counter, are_years = label.min() <= 1, label.is_between(1800, 2200).all()
        is_index = (label.null_count() == 0) & (
            is_counter | (~are_years & (label.head(10_000).is_unique().all()))
        )
        is_spare |= {"0": is_spare.get("0", pl.lit(False)) | is_index, "odd": is_index & ~is_counter}
    spare = (
        {column.name for column in frame.select(**is_spare).collect() if column.item()} if is_spare else set()
    )
    notes = ["Skipped the first column, which has no name and looks like row numbers."] * ("odd" in spare)
    return [position for position in range(len(header)) if str(position) not in spare], notes


def _repeated_headers(frame: pl.LazyFrame, header: Sequence[str]) -> pl.Series:
    """Rows that equal the header, if one of its names is a word that its column holds nowhere else."""
    none = pl.Series(dtype=pl.get_index_type())
    is_name, is_worded_name = [], []
    for name, (column, dtype) in zip(header, frame.collect_schema().items(), strict=True):
        if name and dtype == pl.String:
            is_name.append(pl.col(column).str.strip_chars(" \r\ufeff") == name)
            is_worded_name += [is_name[-1]] * is_word(name)
        elif number := amounts(name):
            is_name.append(pl.col(column) == number[0])
        elif name:
            return none
    if not is_worded_name or not len(rows := rows_where(frame, is_name)):
        return none
    return rows if len(rows) in frame.select(cell.sum() for cell in is_worded_name).collect().row(0) else none


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _cells(frame: pl.LazyFrame, rows: int, position: int) -> Iterator[str]:
    for start in range(0, rows, SUMMED_ROWS):
        cells = frame.select(pl.nth(position)).slice(start, min(SUMMED_ROWS, rows - start)).collect()
        yield from map(_text, cells.to_series().to_list())


def _line(frame: pl.LazyFrame, layout: Layout, row: int) -> int:
    within_cells = frame.head(row).select(pl.col(pl.String).str.count_matches("\n").sum()).collect()
    return layout.lines_above + row + 1 + sum(int(column.item()) for column in within_cells)
