"""Groups of columns that carry the same information, and which to keep from each."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl

from gcor_cli.core import limits, names
from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.options import as_texts
from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.details import k_for_shares, shares
from gcor_cli.engine.score.passes import map_pairs
from gcor_cli.engine.score.scoring import score
from gcor_cli.facts.differences import Differences
from gcor_cli.stats import hierarchy
from gcor_cli.stats.hierarchy import Tree

# A column may be dropped only if a kept one explains this much of it.
MOST_OF_IT = 0.6
# With more categories than this, a column is hard to read and to model.
MANY_CATEGORIES = 100
# A column adds to the target if, given the kept one, it still predicts it this well and this surely.
ADDS = 0.1
SURELY = 0.01


@dataclass(frozen=True)
class Group:
    keep: Sequence[str]
    drop: Sequence[str]
    weakest: float
    """The least adjusted gCor between any two of its columns."""


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Result):
    run: Run
    least: float
    groups: Sequence[Group]
    tree: Tree
    is_detailed: bool = False
    """Whether a terminal also shows the tree."""

    @property
    def drop(self) -> list[str]:
        return [name for group in self.groups for name in group.drop]

    def heading(self) -> str:
        count = counted(len(self.groups), "group")
        return f"{count} in which every pair's adjusted gCor is at least {self.least:g}"

    def document(self) -> Document:
        listed = [{"columns": [*group.keep, *group.drop], **vars(group)} for group in self.groups]
        return {"min": self.least, "groups": listed, "drop": self.drop}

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


def find_groups(dataset: Dataset, least: float, keep: Sequence[str], target: str | None) -> Groups:
    limits.require_columns(len(dataset.selected()), limits.MAX_MATRIX_COLUMNS, "clustering", "`exclude`")
    size = limits.RANKING_BYTES + limits.RANKED_CELL_BYTES * len(dataset.selected()) ** 2
    dataset.table.executor.budget.require(size, f"Grouping {len(dataset.selected()):,} columns")
    protected = names.match(as_texts("keep", keep), dataset.table.sheet.names, "`keep`")
    target = target and dataset.find(target, "`target`")
    binned = dataset.for_pairs(dataset.selected(), dataset.ranking_ladder).varying()
    gcor, k = np.eye(len(binned.columns)), np.zeros((len(binned.columns),) * 2, np.uint32)
    for scores in score(binned):
        scores.fill(gcor, scores.gcor_adj)
        scores.fill(k, scores.k)
    return groups_among(dataset, binned, gcor, k, least, protected, target)


def groups_among(
    dataset: Dataset,
    binned: Binned,
    gcor: Floats,
    k: Ints,
    least: float,
    protected: Collection[str],
    target: str | None = None,
) -> Groups:
    """By complete linkage, so every pair within a group scores at least `least`: no chain of weaker links."""
    size, tree = len(binned.columns), hierarchy.tree(binned.names, gcor, "complete")
    members = {leaf: [leaf] for leaf in range(size)}
    for node, (left, right, weakest) in enumerate(tree.merges, start=size):
        if weakest >= least - 1e-9:
            members[node] = members.pop(left) + members.pop(right)
    members = {node: positions for node, positions in members.items() if len(positions) > 1}
    explained = np.eye(size)
    if members:
        x, y = np.array([pair for positions in members.values() for pair in combinations(positions, 2)]).T
        within = map_pairs(binned, shares, x, y, k_for_shares(binned, k[x, y]))
        within.fill(explained, np.nan_to_num(within.explained_xy), np.nan_to_num(within.explained_yx))
    differs = Differences(dataset.table, binned.names).is_measured
    found = [
        Group(
            *_advice(dataset, binned, positions, explained, protected, target, differs),
            tree.merges[node - size][2],
        )
        for node, positions in members.items()
    ]
    return Groups(binned.run, least, found, tree)


def _advice(
    dataset: Dataset,
    binned: Binned,
    positions: Sequence[int],
    explained: Floats,
    protected: Collection[str],
    target: str | None,
    differs: Callable[[str, str], bool],
) -> tuple[list[str], list[str]]:
    """What to keep and what to drop. The best stand-ins go first, and one that none explains is kept."""
    names = {position: binned.columns[position].name for position in positions}

    def demerits(position: int) -> tuple[float, ...]:
        levels = binned.columns[position].levels[binned.run.k]
        gaps, merit = levels.counts[-1] * levels.has_missing, explained[position, positions].mean()
        return names[position] not in protected, _is_unwieldy(levels), gaps, -round(merit, 2), position

    ranked, kept = sorted(positions, key=demerits), list[int]()
    for position in ranked:
        # The target is not at hand when it is predicted, so it can stand for nothing.
        stand_ins = [own for own in kept if names[own] != target and explained[own, position] >= MOST_OF_IT]
        best = max(stand_ins, key=lambda own: explained[own, position], default=None)
        if (
            best is None
            or names[position] in (*protected, target)
            or any(differs(names[position], names[own]) for own in stand_ins)
            or (target and _adds(dataset, names[position], names[best], target))
        ):
            kept.append(position)
    return [names[position] for position in kept], [names[other] for other in ranked if other not in kept]


def _adds(dataset: Dataset, name: str, kept: str, target: str) -> bool:
    """Near copies can differ by just what matters, as a departure differs from its schedule by the delay."""
    method = replace(dataset.method, given=(*dataset.method.given, kept), k=None)
    binned = replace(dataset.having(target), method=method).binned([name, target])
    if len(binned.columns) < 2 or binned.run.constant:
        binned.position(target, "`target`")
        return False
    [scores] = score(binned, target=1, tested=True)
    return bool(scores.pred_xy_adj[0] >= ADDS and scores.p_value[0] <= SURELY)


def _is_unwieldy(levels: Levels) -> bool:
    """Whether it has very many categories, or counts the rows."""
    if not levels.is_ordered or pl.Series(levels.lows).dtype == pl.String:
        return levels.size > MANY_CATEGORIES
    lows, highs = (pl.Series(side).cast(pl.Float64).to_numpy() for side in (levels.lows, levels.highs))
    with np.errstate(invalid="ignore", over="ignore"):
        return bool((highs - lows + 1 == levels.present).all())
