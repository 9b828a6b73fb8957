"""How each column was read and binned, or why it is skipped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import AmbiguousColumnError
from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.design.weights import Weights
from gcor_cli.engine.levels.binning import discretize
from gcor_cli.engine.levels.skipping import filled_rows
from gcor_cli.engine.run import SKIP_REASONS, Run, Skipped
from gcor_cli.read import Column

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


@dataclass(frozen=True, eq=False, repr=False)
class Columns(Result):
    run: Run
    table: pl.DataFrame
    """A row for each column."""

    def heading(self) -> str:
        return counted(self.table.height, "column")

    def document(self) -> Document:
        return {"columns": self.table}

    def as_rows(self) -> pl.DataFrame:
        return self.table.drop("histogram")

    def to_polars(self) -> pl.DataFrame:
        return self.table


def list_columns(dataset: Dataset) -> Columns:
    dataset.method.refuse("`columns()`", "given")
    dataset = dataset.over(dataset.selected())
    table, method, status_of, weights = dataset.table, dataset.method, dataset.status_of(), dataset.weights
    wanted, rows_in_all = dataset.selected(), dataset.n if method.count else dataset.table.rows
    ladder = dataset.ladder(dataset.n, method)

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
            "missing": rows_in_all - filled_rows(column, weights),
            "distinct": None if status == "nested" else column.distinct(),
            "guesses": [*column.guesses, *column.warnings],
        }
        if status:
            return row
        [levels] = discretize(column, table.rows, ladder[:1], weights=weights)
        return row | {
            "status": "constant" if levels.is_constant(method.drops_missing) else "used",
            "levels": levels.size,
            "histogram": histogram(column, levels.present.round().astype(int).tolist(), weights),
        }

    rows = []
    for row in table.map_untyped(profile, wanted):
        rows.append(row)
        dataset.progress("Reading", len(rows), len(wanted))
    skipped = [Skipped(str(row["name"]), str(row["status"])) for row in rows if row["status"] in SKIP_REASONS]
    constant = [str(row["name"]) for row in rows if row["status"] == "constant"]
    run = Run(dataset.n, ladder, table.reading, method, skipped, constant, table.sheet.notes)
    return Columns(run, pl.DataFrame(rows, schema=SCHEMA))


def histogram(column: Column, level_counts: list[int], weights: Weights | None = None) -> list[int]:
    """Bars of equal width from the least value to the greatest; or the commonest categories."""
    if column.kind == "categorical":
        return sorted(level_counts, reverse=True)[:HISTOGRAM_BARS]

    def finite_halves() -> Iterator[tuple[Floats, Floats | None]]:
        # Halved, so that the range of the largest floats does not overflow.
        end = 0
        for piece in column.pieces:
            values, end = piece.to_physical().cast(pl.Float64).to_numpy(), end + len(piece)
            if (is_finite := np.isfinite(values)).any():
                yield (
                    values[is_finite] / 2,
                    weights.values[end - len(piece) : end][is_finite] if weights else None,
                )

    if not (
        extremes := [extreme for halves, _ in finite_halves() for extreme in (halves.min(), halves.max())]
    ):
        return []
    counts, least, span = np.zeros(HISTOGRAM_BARS), min(extremes), max(extremes) - min(extremes)
    for halves, own in finite_halves():
        bars = np.minimum((halves - least) / (span or 1) * HISTOGRAM_BARS, HISTOGRAM_BARS - 1)
        counts += np.bincount(bars.astype(np.intp), own, minlength=HISTOGRAM_BARS)
    return [ceil(count) for count in counts]
