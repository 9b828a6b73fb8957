"""All that the HTML page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from gcor_cli.analyses.by_group import ByGroup, by_group
from gcor_cli.analyses.contrasts import Contrast
from gcor_cli.analyses.folding import Folded, folded
from gcor_cli.analyses.grouping import Grouping
from gcor_cli.analyses.groups import Groups, groups_among
from gcor_cli.analyses.listing import doubt
from gcor_cli.analyses.over_time import OverTime, over_time
from gcor_cli.analyses.pairs import Pairs, Query, list_pairs, rank
from gcor_cli.analyses.portraits import Profile, pair_grids, profiles
from gcor_cli.analyses.select import Selection, select_predictors
from gcor_cli.core import limits
from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import FLAGS, REDUNDANT
from gcor_cli.core.result import Result, counted
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.grids import Grid
from gcor_cli.engine.levels.ladders import joined
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.direct import CHANCE, DIRECT, Links, ks_for_triples
from gcor_cli.gate.check import Checklist
from gcor_cli.gate.results import Finding, Verdict
from gcor_cli.stats import hierarchy

# A page holds every pair's scores. These bound the rest.
STRONGEST_GRIDS = 3_000
GRIDS_FOR_EACH_FLAG = 300
GRIDS_FOR_EACH_COLUMN = 5
FINDINGS_FOR_EACH_RULE = 1_000
TESTED_LINKS = 10_000
# Each pair that differs between the groups has a score for each group, so fewer groups leave room for more.
CONTRAST_SCORES = 10_000
FEWEST_CONTRASTS = 200
PAIRS_FOR_EACH_GROUP = 5
FOLDED_PAIRS = 7
PAIRS_IN_TIME, FEWEST_IN_TIME, CELLS_IN_TIME = 200, 20, 2**19
# These bound the measured peak, from scoring to the written page.
FIXED_BYTES = 110 * 10**6
BYTES_PER_PAIR = 1_000


@dataclass(frozen=True)
class Comparison:
    """The groups of `by`, side by side."""

    columns: Sequence[str]
    """Those that cut the rows."""
    labels: Sequence[str | None]
    """Of every group, whether it could be scored or not."""
    results: ByGroup[Pairs]
    contrasts: Sequence[Contrast]
    has_more: bool
    """Whether more pairs differ than `contrasts` holds."""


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
    """Every pair, strongest first, with `via` and `direct`. The target's are those of `predictors`."""
    grids: Mapping[tuple[str, str], Grid]
    folded: Folded | None
    groups: Groups
    predictors: Pairs | None
    selection: Selection | None
    comparison: Comparison | None
    verdict: Verdict | None
    over_time: Mapping[tuple[str, str], OverTime]

    def heading(self) -> str:
        return f"{self.title}, {counted(len(self.columns), 'column')}"

    def to_polars(self) -> pl.DataFrame:
        return self.pairs


@dataclass(frozen=True)
class Wishes:
    """What a report shows beyond the pairs."""

    target: str | None
    by: str | Sequence[str] | None
    select: bool
    with_values: bool

    def __post_init__(self) -> None:
        if self.select and self.target is None:
            raise GcorError("`select` needs a `target`.")


def make_report(dataset: Dataset, wishes: Wishes, checklist: Checklist | None) -> Report:
    if not wishes.with_values:
        dataset.table.require_sure_names("A report without values")
    target = None if wishes.target is None else dataset.find(wishes.target, "`target`")
    grouping = None if wishes.by is None else Grouping.of(dataset, wishes.by)
    wanted = dataset.selected() if target is None else dataset.selected(target)
    _require_room(dataset, len(wanted), len(grouping.labels) if grouping and not target else 0)
    verdict, unjudged = None, []
    if checklist:
        dataset = replace(checklist.pin(dataset), spare_ks=ks_for_triples(dataset.n, dataset.method))
        verdict = checklist.judge(dataset, by=grouping.title if grouping and grouping.is_by_value else None)
        if grouping and not grouping.is_by_value:
            unjudged = ["The rules judge all the rows together, since only one column's values can cut them."]
    selection = select_predictors(dataset, target, None) if target and wishes.select else None

    ladder = dataset.ranking_ladder
    usable = dataset.for_pairs(wanted, joined(ladder, ks_for_triples)).on(ladder).with_design()
    if len(names := (binned := usable.varying()).names) < 2:
        raise GcorError("A report needs two columns that vary.")
    # These read every column again. Once the counting has loaded its libraries, there is less room for that.
    portraits = profiles(dataset, usable, wishes.with_values)
    links = Links.of(binned, TESTED_LINKS)
    # Given another column, even a copy may have something to tell.
    query = Query(FOLDED_PAIRS, brief=True)
    families = None if dataset.given else folded(dataset, binned, links.scores, query, wishes.with_values)
    pairs, via, remains, gcor, k = _pairs_and_matrices(binned, links)
    del links
    predictors, grids = None, {}
    if target is not None:
        known = dataset.having(target).for_pairs(wanted, ladder).only([*names, target]).with_design()
        predictors = rank(known, Query(target=target))
        pairs = _with_those_of(predictors, pairs)
        grids = pair_grids(known, predictors.table.select("x", "y", "k").rows(), wishes.with_values)
    pairs = _with_links(pairs, via, remains, names)
    comparison = _compared(grouping, target) if grouping else None
    drawn = [row for row in _worth_a_grid(pairs, _cited(verdict, comparison)) if row[:2] not in grids]
    of_groups = comparison.results.run.notes if comparison else ()
    notes = list(dict.fromkeys([*binned.run.notes, *unjudged, *of_groups]))
    return Report(
        # Notes quote values.
        run=replace(binned.run, notes=notes if wishes.with_values else []),
        title=Path(dataset.table.sheet.label).name,
        with_values=wishes.with_values,
        left_out=sorted(set(dataset.table.sheet.names) - {*dataset.table.selected, *wanted}),
        columns=names,
        order=hierarchy.tree(names, gcor).order,
        profiles=portraits,
        pairs=pairs,
        grids=grids | pair_grids(binned, drawn, wishes.with_values),
        groups=groups_among(dataset, binned, gcor, k, REDUNDANT, (), target),
        folded=families,
        predictors=predictors,
        selection=selection,
        comparison=comparison,
        verdict=verdict,
        over_time=over_time(
            dataset.over(wanted), binned, _worth_a_look_in_time(dataset, pairs, target), None
        ),
    )


def _require_room(dataset: Dataset, columns: int, groups: int) -> None:
    limits.require_columns(columns, limits.MAX_REPORT_COLUMNS, "a report", "`pairs()`")
    size = FIXED_BYTES + (1 + groups) * BYTES_PER_PAIR * columns * (columns - 1) // 2
    dataset.table.executor.budget.require(size, f"A report on {columns:,} columns")


def _pairs_and_matrices(binned: Binned, links: Links) -> tuple[pl.DataFrame, Ints, Floats, Floats, Ints]:
    """The list, and matrices of `via`, `remains`, the adjusted gCor and k. The scores can then go."""
    size = len(binned.columns)
    gcor, k = np.eye(size), np.ones((size, size), np.uint32)
    links.scores.fill(gcor, links.scores.gcor_adj)
    links.scores.fill(k, links.scores.k)
    return rank(binned, Query(), links).table, links.via, links.remains, gcor, k


def _with_links(pairs: pl.DataFrame, via: Ints, remains: Floats, names: Sequence[str]) -> pl.DataFrame:
    x, y = pairs.select(pl.col("x", "y").cast(pl.Enum(names)).to_physical()).to_numpy().T
    own = pl.Series(via[x, y]).set(pairs["flags"].list.contains("chance"), CHANCE)
    return pairs.with_columns(
        via=pl.Series(names).gather(own.set(own < 0, None)),
        remains=pl.Series(remains[x, y]).set(own < 0, None),
        direct=own == DIRECT,
    )


def _compared(grouping: Grouping, target: str | None) -> Comparison:
    strongest = partial(list_pairs, query=Query(top=PAIRS_FOR_EACH_GROUP, target=target))
    most = max(CONTRAST_SCORES // len(grouping.labels), FEWEST_CONTRASTS)
    results = by_group(grouping, strongest, Query(top=most + 1, target=target))
    found = results.contrasts
    return Comparison(grouping.columns, grouping.labels, results, found[:most], len(found) > most)


def _with_those_of(predictors: Pairs, pairs: pl.DataFrame) -> pl.DataFrame:
    names = pl.Series([*predictors.table["x"], predictors.target]).implode()
    x, y = pl.col("x"), pl.col("y")
    is_replaced = ((x == predictors.target) & y.is_in(names)) | ((y == predictors.target) & x.is_in(names))
    pairs = pl.concat([pairs.filter(~is_replaced), predictors.table])
    tiers = doubt(*(pairs["flags"].list.contains(flag).to_numpy() for flag in ("chance", "few")))
    return pairs[np.lexsort((-pairs["gcor_adj"].fill_null(-1).round(12).to_numpy(), tiers))]


def _cited(verdict: Verdict | None, comparison: Comparison | None) -> list[tuple[str, str]]:
    outcomes = verdict.outcomes if verdict else ()
    findings = (finding for outcome in outcomes for finding in outcome.findings[:FINDINGS_FOR_EACH_RULE])
    contrasts = comparison.contrasts[:GRIDS_FOR_EACH_FLAG] if comparison else ()
    cited: list[Finding | Contrast] = [*findings, *contrasts]
    return [(own.x, own.y) for own in cited if own.x and own.y]


def _worth_a_grid(pairs: pl.DataFrame, cited: Sequence[tuple[str, str]]) -> list[tuple[str, str, int]]:
    """The strongest pairs: of all, of the direct, of each flag and of each column. And those cited."""
    rows = pairs.select("x", "y").with_row_index()
    both_ways = pl.concat([rows, rows.select("index", x="y", y="x")])
    named = pl.DataFrame(cited, {"x": str, "y": str}, orient="row")
    partners = both_ways.group_by("x").agg(pl.col("index").bottom_k(GRIDS_FOR_EACH_COLUMN))
    wanted = [
        rows["index"][:STRONGEST_GRIDS],
        pairs["direct"].arg_true()[:STRONGEST_GRIDS],
        *(pairs["flags"].list.contains(flag).arg_true()[:GRIDS_FOR_EACH_FLAG] for flag in FLAGS),
        partners["index"].explode(),
        both_ways.join(named, on=["x", "y"], how="semi")["index"],
    ]
    return pairs.select("x", "y", "k")[pl.concat(wanted).unique().sort()].rows()


def _worth_a_look_in_time(dataset: Dataset, pairs: pl.DataFrame, target: str | None) -> list[tuple[str, str]]:
    """The target's pairs, and then the strongest, whether or not a trend could account for them."""
    design = dataset.layout.design
    own, drawn_by = pl.col("x", "y"), [*design.time, *design.unit]
    pairs = pairs.filter(~pl.any_horizontal(own.is_in(drawn_by)), pl.col("gcor_adj").is_not_null())
    pairs = pairs.sort(pl.col("y").eq_missing(target), "gcor_adj", descending=True, maintain_order=True)
    return pairs.select(own).head(min(max(CELLS_IN_TIME // dataset.n, FEWEST_IN_TIME), PAIRS_IN_TIME)).rows()
