"""Results about the table as a whole: its redundant groups, and all that the report shows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from gcor_cli import cluster
from gcor_cli.arrays import Floats
from gcor_cli.encode import Encoded
from gcor_cli.errors import GcorError
from gcor_cli.explanation import OVERVIEW_LEVELS
from gcor_cli.grids import Axis, axes, grids
from gcor_cli.progress import Progress
from gcor_cli.rank import Query, rank_pairs, score_fields
from gcor_cli.results import Groups, Report, Verdict
from gcor_cli.score import best_of, score_pairs
from gcor_cli.settings import FLAGS, REDUNDANT

# A page lists this many of the strongest pairs, and holds the grids of the first of them.
LISTED_PAIRS = 20_000
GRID_PAIRS = 5_000
PAIRS_FOR_EACH_FLAG = 500


def find_groups(encoded: Encoded, least: float, protected: Collection[str], progress: Progress) -> Groups:
    encoded = _varying(encoded)
    gcor, pred = np.eye(len(encoded.columns)), np.eye(len(encoded.columns))
    for fields in score_pairs(
        encoded, None, score_fields, lambda rungs: best_of(rungs, "gcor_adj"), progress
    ):
        x, y = fields["x"], fields["y"]
        gcor[x, y] = gcor[y, x] = fields["gcor_adj"]
        pred[x, y], pred[y, x] = fields["pred_xy_adj"], fields["pred_yx_adj"]
    return _groups(encoded, gcor, pred, least, protected)


def make_report(
    encoded: Encoded,
    title: str,
    target: str | None,
    verdict: Verdict | None,
    with_values: bool,
    progress: Progress,
) -> Report:
    predictors = None if target is None else rank_pairs(encoded, Query(target=target), progress)
    encoded = _varying(encoded)
    if len(encoded.columns) < 2:
        raise GcorError("A report needs two columns that vary.")
    names = encoded.names
    pairs = rank_pairs(encoded, Query(), progress).table
    pairs = pairs.with_columns(pl.col("x", "y").cast(pl.Enum(names)).to_physical().cast(pl.Int64))
    x, y = pairs["x"].to_numpy(), pairs["y"].to_numpy()

    def square(forward: pl.Series, backward: pl.Series | None = None, diagonal: float = 1) -> Floats:
        matrix = np.full((len(names), len(names)), float(diagonal))
        matrix[x, y], matrix[y, x] = (
            forward.to_numpy(),
            (forward if backward is None else backward).to_numpy(),
        )
        return matrix

    adjusted = square(pairs["gcor_adj"])
    listed = _listed(pairs, None if target is None else names.index(target))
    sides, shown = axes(encoded, OVERVIEW_LEVELS), listed.filter("has_grid").select("x", "y").rows()
    counts = {}
    for pair, grid in zip(shown, grids(encoded, sides, shown), strict=True):
        counts[pair] = grid.counts
        progress("Drawing", len(counts), len(shown))
    return Report(
        # The reader's notes quote values.
        run=encoded.run if with_values else replace(encoded.run, notes=[]),
        title=title,
        with_values=with_values,
        columns=names,
        kinds=[column.kind for column in encoded.columns],
        labels=[side.labels if with_values else _numbered(side) for side in sides],
        gcor=square(pairs["gcor"]),
        adjusted=adjusted,
        pred=square(pairs["pred_xy"], pairs["pred_yx"]),
        is_chance=square(pairs["flags"].list.contains("chance"), diagonal=0) > 0,
        pairs=listed.drop("has_grid"),
        flag_counts={flag: int(pairs["flags"].list.contains(flag).sum()) for flag in FLAGS},
        grids=counts,
        tree=cluster.tree(names, adjusted),
        points=cluster.scaling_map(adjusted),
        groups=_groups(encoded, adjusted, square(pairs["pred_xy_adj"], pairs["pred_yx_adj"]), REDUNDANT, ()),
        predictors=predictors,
        verdict=verdict,
    )


def _varying(encoded: Encoded) -> Encoded:
    return encoded.only(set(encoded.names) - set(encoded.run.constant))


def _groups(encoded: Encoded, gcor: Floats, pred: Floats, least: float, protected: Collection[str]) -> Groups:
    missing = np.array([levels.counts[-1] * levels.has_missing for levels in encoded.levels()])
    return Groups(encoded.run, least, *cluster.groups(encoded.names, gcor, pred, missing, least, protected))


def _listed(pairs: pl.DataFrame, target: int | None) -> pl.DataFrame:
    """The strongest pairs, and those that the summary or the target's chart would otherwise lack."""
    place, flagged = (
        pl.int_range(pl.len()),
        [pl.col("flags").list.contains(flag) for flag in ("nonlinear", "missingness")],
    )
    special = [flag & (flag.cum_sum() <= PAIRS_FOR_EACH_FLAG) for flag in flagged]
    special += [] if target is None else [(pl.col("x") == target) | (pl.col("y") == target)]
    has_grid = pl.any_horizontal(place < GRID_PAIRS, *special)
    return pairs.with_columns(has_grid=has_grid).filter(pl.col("has_grid") | (place < LISTED_PAIRS))


def _numbered(side: Axis) -> Sequence[str]:
    present = len(side.labels) - side.levels.has_missing
    return [*(f"level {number + 1}" for number in range(present)), *side.labels[present:]]
