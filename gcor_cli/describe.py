"""How each column was read and binned, or why it is skipped."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from gcor_cli.arrays import Floats
from gcor_cli.discretize import discretize, ladder_of_k
from gcor_cli.encode import rows_to_analyse
from gcor_cli.errors import AmbiguousColumnError
from gcor_cli.progress import Progress
from gcor_cli.read import Column, Table
from gcor_cli.results import SKIP_REASONS, Columns, Run, Skipped

HISTOGRAM_BARS = 10
SCHEMA: dict[str, pl.DataType | type[pl.DataType]] = {
    "name": pl.String,
    "kind": pl.String,
    "status": pl.String,
    "missing": pl.Int64,
    "distinct": pl.Int64,
    "levels": pl.Int64,
    "guesses": pl.List(pl.String),
    "histogram": pl.List(pl.Int64),
}


def describe(table: Table, progress: Progress) -> Columns:
    settings = table.settings
    table, status_of = rows_to_analyse(table, table.selected)
    ladder = ladder_of_k(table.rows, settings)

    def profile(name: str, load: Callable[[], Column]) -> dict[str, object]:
        try:
            column = load()
        except AmbiguousColumnError as error:
            return {"name": name, "status": "ambiguous", "guesses": [str(error)]}
        status = status_of(column)
        row: dict[str, object] = {
            "name": name,
            "kind": None if status in ("empty", "nested") else column.kind,
            "status": status,
            "missing": sum(piece.null_count() for piece in column.pieces),
            "distinct": None if status == "nested" else column.distinct(),
            "guesses": [*column.guesses, *column.warnings],
        }
        if status:
            return row
        [levels] = discretize(column, table.rows, ladder[:1])
        return row | {
            "status": "constant" if levels.is_constant(settings.missing == "pairwise") else "used",
            "levels": levels.size,
            "histogram": _histogram(column, levels.counts[: levels.size - levels.has_missing].tolist()),
        }

    rows = []
    for row in table.map_untyped(profile, table.selected):
        rows.append(row)
        progress("Reading", len(rows), len(table.selected))
    skipped = [Skipped(str(row["name"]), str(row["status"])) for row in rows if row["status"] in SKIP_REASONS]
    constant = [str(row["name"]) for row in rows if row["status"] == "constant"]
    run = Run(table.rows, ladder, settings, skipped, constant, table.sheet.notes)
    return Columns(run, pl.DataFrame(rows, schema=SCHEMA))


def _histogram(column: Column, level_counts: list[int]) -> list[int]:
    """Bars of equal width from the least value to the greatest; or the commonest categories."""
    if column.kind == "categorical":
        return sorted(level_counts, reverse=True)[:HISTOGRAM_BARS]

    def finite_halves() -> Iterator[Floats]:
        # Halved, so that the range of the largest floats does not overflow.
        for piece in column.pieces:
            values = piece.drop_nulls().to_physical().cast(pl.Float64).to_numpy()
            if len(halves := values[np.isfinite(values)] / 2):
                yield halves

    if not (extremes := [extreme for halves in finite_halves() for extreme in (halves.min(), halves.max())]):
        return []
    counts, least, span = np.zeros(HISTOGRAM_BARS, np.int64), min(extremes), max(extremes) - min(extremes)
    for halves in finite_halves():
        bars = np.minimum((halves - least) / (span or 1) * HISTOGRAM_BARS, HISTOGRAM_BARS - 1)
        counts += np.bincount(bars.astype(np.intp), minlength=HISTOGRAM_BARS)
    return [int(count) for count in counts]
