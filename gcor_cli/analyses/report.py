"""All that the HTML page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from gcor_cli.analyses.groups import Groups, groups_among
from gcor_cli.analyses.pairs import Pairs, Query, list_pairs, rank
from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import FLAGS, REDUNDANT
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.grids import OVERVIEW_LEVELS, Axis, axes, grids
from gcor_cli.engine.records import PerPair
from gcor_cli.engine.run import Run
from gcor_cli.gate.case import NamePair
from gcor_cli.gate.check import Checklist
from gcor_cli.gate.results import Verdict
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.stats import hierarchy
from gcor_cli.stats.hierarchy import Tree

# A page lists this many of the strongest pairs, and holds the grids of the first of them.
LISTED_PAIRS = 20_000
GRID_PAIRS = 5_000
PAIRS_FOR_EACH_FLAG = 500


@dataclass(frozen=True, eq=False)
class Report:
    """Columns are referred to by their position in `columns`."""

    run: Run
    title: str
    with_values: bool
    columns: Sequence[str]
    kinds: Sequence[str]
    labels: Sequence[Sequence[str]]
    gcor: Floats
    adjusted: Floats
    pred: Floats
    is_chance: Bools
    pairs: pl.DataFrame
    flag_counts: Mapping[str, int]
    grids: Mapping[tuple[int, int], Ints]
    tree: Tree
    points: Floats
    groups: Groups
    predictors: Pairs | None
    verdict: Verdict | None


def make_report(
    dataset: Dataset,
    target: str | None,
    rules: Sequence[Rule],
    allow: Sequence[NamePair],
    strict: bool,
    with_values: bool,
) -> Report:
    limits.require_columns(len(dataset.selected()), limits.MAX_REPORT_COLUMNS, "a report", "`pairs()`")
    verdict = None
    if rules:
        checklist = Checklist(rules, allow, strict)
        verdict = checklist.judge(dataset := checklist.pin(dataset))
    target = target and dataset.find(target, "`target`")
    predictors = None if target is None else list_pairs(dataset, Query(target=target))
    binned = dataset.for_pairs(dataset.selected(*filter(None, [target])), dataset.ranking_ladder).varying()
    if len(names := binned.names) < 2:
        raise GcorError("A report needs two columns that vary.")
    pairs = rank(binned, Query()).table
    pairs = pairs.with_columns(pl.col("x", "y").cast(pl.Enum(names)).to_physical().cast(pl.Int64))
    cells = PerPair(
        pairs["x"].to_numpy(), pairs["y"].to_numpy(), pairs["k"].to_numpy(), np.arange(len(pairs))
    )
    (gcor, adjusted, pred), k = np.ones((3, len(names), len(names))), np.zeros((len(names),) * 2, np.uint16)
    is_chance = np.zeros(k.shape, bool)
    cells.fill(gcor, pairs["gcor"].to_numpy())
    cells.fill(adjusted, pairs["gcor_adj"].to_numpy())
    cells.fill(pred, pairs["pred_xy"].to_numpy(), pairs["pred_yx"].to_numpy())
    cells.fill(k, cells.k)
    cells.fill(is_chance, pairs["flags"].list.contains("chance").to_numpy())
    listed = _listed(pairs, None if target is None else names.index(target))
    sides, shown = axes(binned, OVERVIEW_LEVELS), listed.filter("has_grid").select("x", "y").rows()
    counts = {}
    for pair, grid in zip(shown, grids(binned, sides, shown), strict=True):
        counts[pair] = grid.counts
        dataset.progress("Drawing", len(counts), len(shown))
    return Report(
        # The reader's notes quote values.
        run=binned.run if with_values else replace(binned.run, notes=[]),
        title=Path(dataset.table.sheet.label).name,
        with_values=with_values,
        columns=names,
        kinds=[column.kind for column in binned.columns],
        labels=[side.labels if with_values else _numbered(side) for side in sides],
        gcor=gcor,
        adjusted=adjusted,
        pred=pred,
        is_chance=is_chance,
        pairs=listed.drop("has_grid"),
        flag_counts={flag: int(pairs["flags"].list.contains(flag).sum()) for flag in FLAGS},
        grids=counts,
        tree=hierarchy.tree(names, adjusted),
        points=hierarchy.scaling_map(adjusted),
        groups=groups_among(binned, adjusted, k, REDUNDANT, ()),
        predictors=predictors,
        verdict=verdict,
    )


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
