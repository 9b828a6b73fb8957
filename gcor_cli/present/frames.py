"""Each result as one flat table, for the formats that are tables."""

from collections.abc import Callable
from itertools import product
from typing import Any

import polars as pl

from gcor_cli.present import class_of
from gcor_cli.present.notes import columns_table
lazy from gcor_cli.analyses.by_group import ByGroup
lazy from gcor_cli.analyses.matrix import Matrix
lazy from gcor_cli.engine.grids import Grid
lazy from gcor_cli.present.findings import as_frame


def frame_of(result: Any) -> pl.DataFrame:
    match class_of(result):
        case "Pairs":
            table: pl.DataFrame = result.table
        case "Columns":
            table = columns_table(result).drop("histogram")
        case "Explanation":
            table = _cells(result.grid)
        case "Groups" | "Selection":
            table = result.to_polars()
        case "ByGroup":
            table = joined(result, frame_of)
        case "Verdict" | "Diff":
            table = as_frame(result)
        case other:
            raise NotImplementedError(other)
    return table


def joined(result: ByGroup[Any], table_of: Callable[[Any], pl.DataFrame]) -> pl.DataFrame:
    """The groups' tables in one, with the group in the first field."""
    tables = []
    for label, answer in result.groups.items():
        if class_of(answer) == "Matrix":
            table = _long(answer)
        else:
            table = table_of(answer).rename({"group": "number"}, strict=False)
        tables.append(table.insert_column(0, pl.Series("group", [label] * table.height, pl.String)))
    return pl.concat(tables)


def _long(matrix: Matrix) -> pl.DataFrame:
    """A row for each cell, since the groups need not have the same usable columns."""
    cells = pl.DataFrame(list(product(matrix.columns, repeat=2)), {"x": str, "y": str}, orient="row")
    return cells.with_columns(pl.Series(matrix.measure, matrix.values.ravel(), nan_to_null=True))


def _cells(grid: Grid) -> pl.DataFrame:
    labels = pl.DataFrame(list(product(grid.x_labels, grid.y_labels)), {"x": str, "y": str}, orient="row")
    numbers = {"count": grid.counts.ravel(), "expected": grid.expected.ravel(), "lift": grid.lift.ravel()}
    return labels.hstack(pl.DataFrame(numbers, nan_to_null=True))
