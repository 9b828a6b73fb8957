"""Each result as one flat table, for the formats that are tables."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import polars as pl

from gcor_cli.analyses.by_group import ByGroup
from gcor_cli.analyses.columns import Columns
from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.groups import Groups
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.analyses.select import Selection
from gcor_cli.engine.grids import Grid
from gcor_cli.gate.results import Diff, Verdict
from gcor_cli.present.findings import change_record, finding_record
from gcor_cli.present.notes import columns_table

FINDING_FIELDS = (
    "rule",
    "name",
    "severity",
    "x",
    "y",
    "value",
    "limit",
    "n",
    "message",
    "explain",
    "cause",
    "batch",
    "group",
)
CHANGE_FIELDS = ("change", "x", "y", "before", "after", "delta", "message")


def frame_of(result: Any) -> pl.DataFrame:
    match result:
        case pl.DataFrame():
            return result
        case Pairs():
            return result.table
        case Columns():
            return columns_table(result).drop("histogram")
        case Explanation():
            return _cells(result.grid)
        case Groups() | Selection():
            return result.to_polars()
        case ByGroup():
            return pl.concat(_of_group(label, answer) for label, answer in result.groups.items())
        case Verdict():
            return _records([finding_record(result, finding) for finding in result.findings], FINDING_FIELDS)
        case Diff():
            return _records([change_record(change) for change in result.changes], CHANGE_FIELDS)
    raise NotImplementedError(type(result))


def _of_group(label: str | None, answer: Any) -> pl.DataFrame:
    if isinstance(answer, Matrix):
        # A row for each cell, since the groups need not have the same usable columns.
        cells = pl.DataFrame(list(product(answer.columns, repeat=2)), {"x": str, "y": str}, orient="row")
        table = cells.with_columns(pl.Series(answer.measure, answer.values.ravel(), nan_to_null=True))
    else:
        table = frame_of(answer).rename({"group": "number"}, strict=False)
    return table.insert_column(0, pl.Series("group", [label] * table.height, pl.String))


def _cells(grid: Grid) -> pl.DataFrame:
    labels = pl.DataFrame(list(product(grid.x_labels, grid.y_labels)), {"x": str, "y": str}, orient="row")
    numbers = {"count": grid.counts.ravel(), "expected": grid.expected.ravel(), "lift": grid.lift.ravel()}
    return labels.hstack(pl.DataFrame(numbers, nan_to_null=True))


def _records(records: list[dict[str, object]], names: Sequence[str]) -> pl.DataFrame:
    types = {"n": int} | dict.fromkeys(("value", "limit", "before", "after", "delta"), float)
    return pl.DataFrame(records, {name: types.get(name, str) for name in names})
