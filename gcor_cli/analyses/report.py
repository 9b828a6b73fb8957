"""All that the HTML page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from gcor_cli.analyses.groups import Groups, groups_among
from gcor_cli.analyses.pairs import Pairs, Query, rank
from gcor_cli.analyses.portraits import Profile, pair_grids, profiles
from gcor_cli.core import limits
from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import FLAGS, REDUNDANT
from gcor_cli.core.result import Result
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.grids import Grid
from gcor_cli.engine.ladders import ladder_for_target
from gcor_cli.engine.run import Run
from gcor_cli.gate.case import NamePair
from gcor_cli.gate.check import Checklist
from gcor_cli.gate.results import Verdict
from gcor_cli.gate.rules.rule import Rule
from gcor_cli.stats import hierarchy

# A page holds every pair's scores. These bound its grids and its findings.
STRONGEST_GRIDS = 3_000
GRIDS_FOR_EACH_FLAG = 300
GRIDS_FOR_EACH_COLUMN = 5
FINDINGS_FOR_EACH_RULE = 1_000
# These bound the measured peak, from scoring to the written page.
FIXED_BYTES = 50 * 10**6
BYTES_PER_PAIR = 1_000


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    run: Run
    title: str
    with_values: bool
    left_out: Sequence[str]
    """The table's columns that were not selected."""
    columns: Sequence[str]
    """Those that are scored."""
    order: Sequence[int]
    """Positions in `columns`, with related ones together."""
    profiles: Sequence[Profile]
    pairs: pl.DataFrame
    """Every pair, strongest first. The target's are those of `predictors`, so that each has one score."""
    grids: Mapping[tuple[str, str], Grid]
    links: Sequence[tuple[str, str]]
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
    dataset.method.refuse("`report()`", "given")
    target = None if target is None else dataset.find(target, "`target`")
    targets = [] if target is None else [target]
    wanted = dataset.selected(*targets)
    _require_room(dataset, len(wanted))
    verdict = None
    if rules:
        checklist = Checklist(rules, allow, strict)
        verdict = checklist.judge(dataset := checklist.pin(dataset))
    usable = dataset.for_pairs(wanted, dataset.ranking_ladder)
    if len((binned := usable.varying()).names) < 2:
        raise GcorError("A report needs two columns that vary.")
    pairs, predictors, grids = rank(binned, Query()).table, None, {}
    gcor, k = (_square(pairs, pl.col(field), binned.names) for field in ("gcor_adj", "k"))
    if target is not None:
        known = dataset.having(target).for_pairs(wanted, ladder_for_target).only([*binned.names, target])
        predictors = rank(known, Query(target=target))
        pairs = _with_those_of(predictors, pairs)
        grids = pair_grids(known, predictors.table.select("x", "y", "k").rows(), with_values)
    links = _strongest_links(pairs)
    worthy = _worth_a_grid(pairs, binned.names, [*links, *_cited(verdict)])
    drawn = [(x, y, own_k) for x, y, own_k in worthy if (x, y) not in grids]
    return Report(
        # The reader's notes quote values.
        run=binned.run if with_values else replace(binned.run, notes=[]),
        title=Path(dataset.table.sheet.label).name,
        with_values=with_values,
        left_out=sorted(set(dataset.table.sheet.names) - set(wanted)),
        columns=binned.names,
        order=hierarchy.tree(binned.names, gcor).order,
        profiles=profiles(usable, with_values),
        pairs=pairs,
        grids=grids | pair_grids(binned, drawn, with_values),
        links=links,
        groups=groups_among(binned, gcor, k.astype(np.uint16), REDUNDANT, targets),
        predictors=predictors,
        verdict=verdict,
    )


def _require_room(dataset: Dataset, columns: int) -> None:
    limits.require_columns(columns, limits.MAX_REPORT_COLUMNS, "a report", "`pairs()`")
    size = FIXED_BYTES + BYTES_PER_PAIR * columns * (columns - 1) // 2
    dataset.table.executor.budget.require(size, f"A report on {columns:,} columns")


def _square(pairs: pl.DataFrame, values: pl.Expr, names: Sequence[str]) -> Floats:
    x, y = pairs.select(pl.col("x", "y").cast(pl.Enum(names)).to_physical()).to_numpy().T
    matrix = np.eye(len(names))
    matrix[x, y] = matrix[y, x] = pairs.select(values).to_series().to_numpy()
    return matrix


def _with_those_of(predictors: Pairs, pairs: pl.DataFrame) -> pl.DataFrame:
    names = pl.Series([*predictors.table["x"], predictors.target]).implode()
    x, y = pl.col("x"), pl.col("y")
    is_replaced = ((x == predictors.target) & y.is_in(names)) | ((y == predictors.target) & x.is_in(names))
    return pl.concat([pairs.filter(~is_replaced), predictors.table]).sort(
        pl.col("gcor_adj").round(12), descending=True, nulls_last=True, maintain_order=True
    )


def _cited(verdict: Verdict | None) -> list[tuple[str, str]]:
    outcomes = verdict.outcomes if verdict else ()
    findings = (finding for outcome in outcomes for finding in outcome.findings[:FINDINGS_FOR_EACH_RULE])
    return [(finding.x, finding.y) for finding in findings if finding.x and finding.y]


def _worth_a_grid(
    pairs: pl.DataFrame, names: Sequence[str], cited: Sequence[tuple[str, str]]
) -> list[tuple[str, str, int]]:
    """The strongest pairs: of all, of each flag and of each column. And those that the page points to."""
    rows, position = (
        _square(pairs, pl.int_range(pl.len()), names),
        {name: at for at, name in enumerate(names)},
    )
    np.fill_diagonal(rows, np.inf)
    wanted = {rows[position[x], position[y]] for x, y in cited if x in position and y in position}
    wanted |= {*range(STRONGEST_GRIDS), *np.sort(rows)[:, :GRIDS_FOR_EACH_COLUMN].ravel()}
    for flag in FLAGS:
        wanted.update(pairs["flags"].list.contains(flag).arg_true()[:GRIDS_FOR_EACH_FLAG])
    return pairs.select("x", "y", "k")[sorted(int(row) for row in wanted if row < len(pairs))].rows()


def _strongest_links(pairs: pl.DataFrame) -> list[tuple[str, str]]:
    """The strongest real pairs that join the columns without a loop."""
    from scipy.cluster.hierarchy import DisjointSet

    joined = DisjointSet(pl.concat([pairs["x"], pairs["y"]]).unique())
    real = pairs.filter(~pl.col("flags").list.contains("chance")).select("x", "y")
    return [(x, y) for x, y in real.iter_rows() if joined.merge(x, y)]
