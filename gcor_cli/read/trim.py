"""Removing what is in a delimited file but not in its table: blank rows, totals, footnotes, an index."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from gcor_cli.read.layout import Layout

TAIL_ROWS = 150
TOTAL = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|gesamt|итого|合計|総計|合计|总计|합계)\s*:?", re.IGNORECASE
)
FOOTNOTE = re.compile(r"[*†‡#©※]+\s|※|(sources?|notes?|出典|注)\s*[:：]|\(\d+ rows?\b", re.IGNORECASE)
LETTER = re.compile(r"[^\W\d_]")


def trim_rows(
    frame: pl.LazyFrame, layout: Layout, short: set[int]
) -> tuple[pl.LazyFrame, list[str], set[int]]:
    """The table's own rows, notes on those left out, and which rows at the end were not data."""
    numbered = frame.with_row_index("row")
    is_blank = [_is_blank(name, dtype) for name, dtype in frame.collect_schema().items()]
    blank = _rows_where(numbered, is_blank)
    repeated = _repeated_headers(numbered, layout.header)
    tail = {
        row: ["" if cell is None else str(cell).strip() for cell in cells]
        for row, *cells in numbered.tail(TAIL_ROWS).collect().iter_rows()
    }
    footer = dict(_footer(frame, tail, short))
    notes = [f"Skipped line {_line(frame, layout, row):,}, {what}." for row, what in sorted(footer.items())]
    if len(repeated):
        first = _line(frame, layout, repeated[0])
        notes.append(f"Skipped {len(repeated):,} × the repeated header, first on line {first:,}.")
    dropped = pl.concat([blank, repeated, pl.Series(list(footer), dtype=blank.dtype)])
    if len(dropped) and dropped.min() == max(tail) + 1 - len(dropped):
        frame = frame.head(max(tail) + 1 - len(dropped))
    elif len(dropped):
        frame = numbered.filter(~pl.col("row").is_in(dropped.implode())).drop("row")
    return frame, notes, set(footer)


def data_columns(frame: pl.LazyFrame, header: Sequence[str], may_have_index: bool) -> list[int]:
    """Leaves out pandas' index, and the nameless empty columns that spare separators make."""
    schema = frame.collect_schema()
    is_spare = {
        str(position): _is_blank(str(position), schema[str(position)]).all()
        for position, name in enumerate(header)
        if not name and (may_have_index or position == len(header) - 1)
    }
    if may_have_index and header[0] in ("", "Unnamed: 0") and schema["0"] == pl.String:
        is_spare["0"] = pl.col("0").str.contains(r"^\s*\d*\s*$").all()
    spare = {column.name for column in frame.select(**is_spare).collect() if column.item()}
    return [position for position in range(len(header)) if str(position) not in spare]


def _is_blank(name: str, dtype: pl.DataType) -> pl.Expr:
    cell = pl.col(name)
    return cell.is_null() | (cell.str.strip_chars() == "") if dtype == pl.String else cell.is_null()


def _rows_where(numbered: pl.LazyFrame, conditions: Sequence[pl.Expr]) -> pl.Series:
    # The first condition alone nearly always settles it, without a look at the other columns.
    rows = numbered.filter(conditions[0]).select("row").collect()
    if rows.height:
        rows = numbered.filter(*conditions).select("row").collect()
    return rows.to_series()


def _repeated_headers(numbered: pl.LazyFrame, header: Sequence[str]) -> pl.Series:
    if not any(header) or pl.Float64 in numbered.collect_schema().dtypes():
        return _rows_where(numbered, [pl.lit(False)])
    cells = [
        pl.col(str(position)).str.strip_chars(" \ufeff") == name
        for position, name in enumerate(header)
        if name
    ]
    return _rows_where(numbered, cells)


def _footer(frame: pl.LazyFrame, tail: dict[int, list[str]], short: set[int]) -> Iterator[tuple[int, str]]:
    """The totals and footnotes at the end of the table, from the last line up."""
    filled = {row: cells for row, cells in tail.items() if any(cells)}
    sparse = {row for row, cells in filled.items() if row in short or 2 * sum(map(bool, cells)) <= len(cells)}
    full = [row for row in filled if row not in sparse]
    first_cells = [filled[row][0] for row in full if not TOTAL.fullmatch(filled[row][0])]
    most_words = max((len(cell.split()) for cell in first_cells if LETTER.search(cell)), default=0)
    # A blank line sets a footnote apart, unless every row has one above it.
    is_compact = len(full) > 1 and full[-2] + 1 == full[-1]
    for row, cells in reversed(filled.items()):
        is_apart = is_compact and any(above not in filled for above in range(full[-1], row))
        is_prose = (row in short or not any(cells[1:])) and len(cells[0].split()) > most_words + 1
        if _is_total(frame, cells):
            yield row, "which looks like totals"
        elif (
            full
            and row in sparse
            and LETTER.search(cells[0])
            and (is_apart or is_prose or FOOTNOTE.match(cells[0]))
        ):
            yield row, "which looks like a footnote"
        else:
            return


def _is_total(frame: pl.LazyFrame, cells: list[str]) -> bool:
    words = [
        position for position, cell in enumerate(cells) if LETTER.search(re.sub(r"\d[eE][-+]?\d", "", cell))
    ]
    if len(words) != 1 or not TOTAL.fullmatch(label := cells[words[0]]):
        return False
    # Where "Total" is one of a column's values, its rows are data.
    return bool(frame.select((pl.nth(words[0]).str.strip_chars() == label).sum()).collect().item() == 1)


def _line(frame: pl.LazyFrame, layout: Layout, row: int) -> int:
    within_cells = frame.head(row).select(pl.col(pl.String).str.count_matches("\n").sum()).collect()
    return layout.lines_above + row + 1 + sum(int(column.item()) for column in within_cells)
