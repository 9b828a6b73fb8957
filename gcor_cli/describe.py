"""How each column was read and binned, or why it is skipped."""

import numpy as np
import polars as pl

from gcor_cli.discretize import discretize, ladder_of_k
from gcor_cli.encode import rows_to_analyse
from gcor_cli.errors import AmbiguousColumnError
from gcor_cli.parallel import Progress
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

    def profile(name: str, raw: pl.Series) -> dict[str, object]:
        try:
            column = table.typed(name, raw)
        except AmbiguousColumnError as error:
            return {"name": name, "status": "ambiguous", "guesses": [str(error)]}
        status = status_of(column)
        row: dict[str, object] = {
            "name": name,
            "kind": None if status in ("empty", "nested") else column.kind,
            "status": status,
            "missing": column.values.null_count(),
            "distinct": None if status == "nested" else column.distinct(),
            "guesses": [*column.guesses, *column.warnings],
        }
        if status:
            return row
        [levels] = discretize(column, ladder[:1])
        return row | {
            "status": "constant" if levels.is_constant(settings.missing == "pairwise") else "used",
            "levels": levels.size,
            "histogram": _histogram(column, levels.counts[: levels.size - levels.has_missing].tolist()),
        }

    rows = []
    for row in table.map_raw(profile, table.selected):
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
    values = column.values.drop_nulls().to_physical().cast(pl.Float64).to_numpy()
    # Halved, so that the range of the largest floats does not overflow.
    halves = values[np.isfinite(values)] / 2
    if not len(halves):
        return []
    shares = (halves - halves.min()) / (np.ptp(halves) or 1)
    bars = np.minimum(shares * HISTOGRAM_BARS, HISTOGRAM_BARS - 1).astype(np.intp)
    return [int(count) for count in np.bincount(bars, minlength=HISTOGRAM_BARS)]
