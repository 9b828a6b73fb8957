"""Each result as one flat table, for the formats that are tables."""

from collections.abc import Sequence
from itertools import product

import polars as pl

from gcor_cli.analyses.columns import Columns
from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.groups import Groups
from gcor_cli.analyses.pairs import Pairs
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


def frame_of(result: Pairs | Columns | Explanation | Groups | Verdict | Diff | pl.DataFrame) -> pl.DataFrame:
    match result:
        case pl.DataFrame():
            return result
        case Pairs():
            return result.table
        case Columns():
            return columns_table(result).drop("histogram")
        case Explanation():
            return _cells(result.grid)
        case Groups():
            return result.to_polars()
        case Verdict():
            return _records([finding_record(result, finding) for finding in result.findings], FINDING_FIELDS)
        case Diff():
            return _records([change_record(change) for change in result.changes], CHANGE_FIELDS)


def _cells(grid: Grid) -> pl.DataFrame:
    labels = pl.DataFrame(list(product(grid.x_labels, grid.y_labels)), {"x": str, "y": str}, orient="row")
    numbers = {"count": grid.counts.ravel(), "expected": grid.expected.ravel(), "lift": grid.lift.ravel()}
    return labels.hstack(pl.DataFrame(numbers, nan_to_null=True))


def _records(records: list[dict[str, object]], names: Sequence[str]) -> pl.DataFrame:
    types = {"n": int} | dict.fromkeys(("value", "limit", "before", "after", "delta"), float)
    return pl.DataFrame(records, {name: types.get(name, str) for name in names})
