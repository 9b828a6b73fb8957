"""Removing what is in a delimited file but not in its table: blank rows, totals, footnotes, an index."""

import re
from collections.abc import Iterator, Sequence
from math import isclose

import polars as pl

from gcor_cli.read.csv.layout import Layout
from gcor_cli.read.text.numbers import is_number, parse_both

TAIL_ROWS = 150
TAIL_CELLS = 20_000
SUMMARY = re.compile(
    r"(grand |sub)?(total|sum|gesamt|all|mean|average|итого|合計|総計|合计|总计|平均|합계)", re.IGNORECASE
)
# Totals are often sums of figures that were rounded afterwards.
TOTAL_TOLERANCE = 0.005
TOTAL_COLUMNS = 6
SOURCE = re.compile(r"(sources?|notes?|出典|注)\s*[:：]", re.IGNORECASE)
FOOTNOTE = re.compile(r"[*†‡#©※]+\s|※|\(\d+ rows?\b")
LETTER = re.compile(r"[^\W\d_]")


def trim_rows(
    frame: pl.LazyFrame, layout: Layout, short: set[int], keep_rows: bool
) -> tuple[pl.LazyFrame, list[str], set[int]]:
    """The table's own rows, notes on those left out, and which rows at the end were not data."""
    numbered = frame.with_row_index("row")
    is_blank = [_is_blank(name, dtype) for name, dtype in frame.collect_schema().items()]
    blank = _rows_where(numbered, is_blank)
    repeated = _repeated_headers(numbered, layout.header)
    tail = {
        row: ["" if cell is None else str(cell).strip() for cell in cells]
        for row, *cells in numbered.tail(min(TAIL_ROWS, TAIL_CELLS // len(is_blank) + 6))
        .collect()
        .iter_rows()
    }
    footer = {row: what for row, what in _footer(frame, tail, short) if row in short or not keep_rows}
    notes = [
        f"Skipped line {_line(frame, layout, row):,}, which looks like {what}."
        + " `keep_rows` keeps it." * (row not in short)
        for row, what in sorted(footer.items())
    ]
    if len(repeated):
        first = _line(frame, layout, repeated[0])
        notes.append(f"Skipped {len(repeated):,} × the repeated header, first on line {first:,}.")
    dropped = pl.concat([blank, repeated, pl.Series(list(footer), dtype=blank.dtype)])
    if len(dropped) and dropped.min() == max(tail) + 1 - len(dropped):
        frame = frame.head(max(tail) + 1 - len(dropped))
    elif len(dropped):
        frame = numbered.filter(~pl.col("row").is_in(dropped.implode())).drop("row")
    return frame, notes, set(footer)


def data_columns(
    frame: pl.LazyFrame, header: Sequence[str], may_have_index: bool
) -> tuple[list[int], list[str]]:
    """All but pandas' index and the nameless empty columns that spare separators make, and notes."""
    schema = frame.collect_schema()
    is_spare = {
        str(position): _is_blank(str(position), schema[str(position)]).all()
        for position, name in enumerate(header)
        if not name and (may_have_index or position == len(header) - 1)
    }
    if may_have_index and header[0] in ("", "Unnamed: 0") and schema["0"] == pl.String:
        label = pl.col("0").str.strip_chars().cast(pl.UInt64, strict=False)
        is_counter, are_years = label.min() <= 1, label.is_between(1800, 2200).all()
        is_index = (label.null_count() == 0) & (
            is_counter | (~are_years & (label.head(10_000).is_unique().all()))
        )
        is_spare |= {"0": is_spare.get("0", pl.lit(False)) | is_index, "odd": is_index & ~is_counter}
    spare = {column.name for column in frame.select(**is_spare).collect() if column.item()}
    notes = ["Skipped the first column, which has no name and looks like row numbers."] * ("odd" in spare)
    return [position for position in range(len(header)) if str(position) not in spare], notes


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
    labels = [next(filter(None, filled[row])) for row in full]
    most_words = max((len(label.split()) for label in labels if LETTER.search(label)), default=0)
    # A blank line sets a footnote apart, unless every row has one above it.
    is_compact = len(full) > 1 and full[-2] + 1 == full[-1]
    for row, cells in reversed(filled.items()):
        text, *others = filter(None, cells)
        words = len(text.split()) if LETTER.search(text) else 0
        is_apart = is_compact and words > 1 and any(above not in filled for above in range(full[-1], row))
        is_prose = words > most_words + 1 and all(LETTER.search(cell) for cell in others)
        if full and (
            SOURCE.match(text) or (row in sparse and (is_apart or is_prose or FOOTNOTE.match(text)))
        ):
            yield row, "a footnote"
        elif _is_total(frame, row, filled):
            yield row, "totals"
        else:
            return


def _is_total(frame: pl.LazyFrame, row: int, tail: dict[int, list[str]]) -> bool:
    """Whether the row's numbers are their columns' sums or, under a label that says so, their means."""

    def is_labelled(cells: list[str]) -> bool:
        return any(map(SUMMARY.match, cells))

    def is_aggregate(position: int) -> bool:
        nearby = parse_both(pl.Series([tail[at][position] for at in (*rows, row)]))
        # Summing a long column is a pass over it, which a number like its neighbours is not worth.
        is_ordinary = all(
            abs(values[-1] or 0) <= 2 * max(map(abs, values[:-1].drop_nulls()), default=0)
            for values in nearby
        )
        if row >= len(tail) + TAIL_ROWS and is_ordinary and not has_label:
            return False
        text = pl.nth(position).cast(pl.String).str.strip_chars().fill_null("")
        readings = parse_both(frame.head(rows[-1] + 1).select(text).collect().to_series())
        return any(
            isclose(total, stated, rel_tol=TOTAL_TOLERANCE if has_label else 1e-9)
            for values, stated in zip(readings, (values[-1] for values in nearby), strict=True)
            if stated and values.count() >= 3
            for total in (values.sum(), *[values.sum() / values.count()] * has_label)
        )

    cells, rows = tail[row], [above for above in tail if above < row]
    has_label = is_labelled(cells)
    while rows and has_label and is_labelled(tail[rows[-1]]):
        rows.pop()
    if len(rows) < 3:
        return False
    matches = [
        is_aggregate(position) for position in is_number(pl.Series(cells)).arg_true().head(TOTAL_COLUMNS)
    ]
    # One match with no label may be chance, unless the row is otherwise bare.
    is_bare = not all(cells) and sum(map(bool, cells)) == len(matches)
    return any(matches) if has_label else sum(matches) >= max(2 - is_bare, len(matches) / 2)


def _line(frame: pl.LazyFrame, layout: Layout, row: int) -> int:
    within_cells = frame.head(row).select(pl.col(pl.String).str.count_matches("\n").sum()).collect()
    return layout.lines_above + row + 1 + sum(int(column.item()) for column in within_cells)
