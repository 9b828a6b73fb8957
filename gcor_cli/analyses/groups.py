"""Groups of columns that carry the same information, and which to keep from each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gcor_cli.core import limits, names
from gcor_cli.core.arrays import Floats
from gcor_cli.core.options import as_texts
from gcor_cli.engine.dataset import Binned, Dataset
from gcor_cli.engine.run import Run
from gcor_cli.engine.scoring import score
from gcor_cli.stats import hierarchy
from gcor_cli.stats.hierarchy import Tree


@dataclass(frozen=True)
class Group:
    keep: Sequence[str]
    drop: Sequence[str]
    weakest: float
    """The least adjusted gCor between any two of its columns."""


@dataclass(frozen=True, eq=False)
class Groups:
    run: Run
    least: float
    groups: Sequence[Group]
    tree: Tree

    @property
    def drop(self) -> list[str]:
        return [name for group in self.groups for name in group.drop]

    def to_polars(self) -> pl.DataFrame:
        rows = [
            (number, name, action, group.weakest)
            for number, group in enumerate(self.groups, start=1)
            for action, names in (("keep", group.keep), ("drop", group.drop))
            for name in names
        ]
        return pl.DataFrame(
            rows, {"group": int, "column": str, "action": str, "weakest_gcor": float}, orient="row"
        )


def find_groups(dataset: Dataset, least: float, keep: Sequence[str]) -> Groups:
    limits.require_columns(len(dataset.selected()), limits.MAX_MATRIX_COLUMNS, "clustering", "`exclude`")
    protected = names.match(as_texts("keep", keep), dataset.table.sheet.names, "`keep`")
    binned = dataset.for_pairs(dataset.selected()).varying()
    gcor, pred = np.eye(len(binned.columns)), np.eye(len(binned.columns))
    for scores in score(binned):
        scores.fill(gcor, scores.gcor_adj)
        scores.fill(pred, scores.pred_xy_adj, scores.pred_yx_adj)
    return groups_among(binned, gcor, pred, least, protected)


def groups_among(
    binned: Binned, gcor: Floats, pred: Floats, least: float, protected: Collection[str]
) -> Groups:
    """By complete linkage, so every pair within a group scores at least `least`: no chain of weaker links."""
    titles, dendrogram = binned.names, hierarchy.tree(binned.names, gcor, "complete")
    missing = np.array([levels.counts[-1] * levels.has_missing for levels in binned.levels()])
    members = {leaf: [leaf] for leaf in range(len(titles))}
    for node, (left, right, weakest) in enumerate(dendrogram.merges, start=len(titles)):
        if weakest >= least - 1e-9:
            members[node] = members.pop(left) + members.pop(right)
    found = []
    for node, positions in members.items():
        if len(positions) > 1:
            # The best stand-in predicts the others best. Near ties go to the fuller, then the earlier column.
            merit = np.nan_to_num(pred[np.ix_(positions, positions)]).mean(axis=1).round(2)
            ranked = [
                titles[positions[at]] for at in np.lexsort((np.array(positions), missing[positions], -merit))
            ]
            keep = [name for name in ranked if name in protected] or ranked[:1]
            weakest = dendrogram.merges[node - len(titles)][2]
            found.append(Group(keep, [name for name in ranked if name not in keep], weakest))
    return Groups(binned.run, least, found, dendrogram)
