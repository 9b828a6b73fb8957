"""Some pairs seen in other ways: in changes, within and between units, at lags, and over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gcor_cli.analyses.listing import listing
from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.core.options import SHOWN_LAGS
from gcor_cli.core.result import Document
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.design.layout import Layout
from gcor_cli.engine.design.steps import rounded
from gcor_cli.engine.lags import Lagged, Series, best, p_among, require_lags
from gcor_cli.engine.score.scoring import in_order, score
from gcor_cli.stats.crosstabs import FEWEST_ROWS
from gcor_cli.stats.significance import SIGNIFICANCE

MOST_POINTS = 240
VIEW_FIELDS = {"view": str, "n": int, "gcor_adj": float, "trend": float, "p_value": float}

type Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class OverTime:
    views: pl.DataFrame
    """A row for each of `changes`, `within` and `between` that applies. `trend` is a rank correlation."""
    lags: pl.DataFrame
    """The adjusted gCor of the values, and of their changes, if y is taken so many steps after x."""
    lag: int | None
    """The best, unless it could be chance."""
    series: pl.DataFrame
    """The means of x and y at each of some times."""
    is_recent: bool
    """Whether all this rests on only the latest part of a long table."""

    def document(self) -> Document:
        return dict(vars(self))


def over_time(
    dataset: Dataset, binned: Binned, pairs: Sequence[Pair], lags: int | None
) -> dict[Pair, OverTime]:
    """Of those pairs that have something to show."""
    design = dataset.layout.design
    if lags:
        require_lags(dataset, len(pairs), lags)
    if not (design.time or design.unit) or dataset.given or dataset.table.rows < FEWEST_ROWS:
        return {}
    steps, numeric = dataset.steps, {own.name for own in binned.columns if own.numbers}
    is_as_it_was = steps.is_whole and not steps.has_means
    pairs = [pair for pair in pairs if is_as_it_was or numeric.issuperset(pair)]
    pairs = [pair for pair in pairs if not {*design.time, *design.unit} & {*pair}]
    if not pairs or len(steps) < FEWEST_ROWS:
        return {}
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    means = dict(zip(own := [name for name in names if name in numeric], dataset.means(own), strict=True))
    views = _views(dataset, means, [pair for pair in pairs if numeric.issuperset(pair)])
    # A lag needs most of a unit's rows to have a partner.
    most = min(SHOWN_LAGS, len(steps) // len(np.unique(steps.units)) // 3) if lags is None else lags
    curves = _lags(Series.of(dataset, names, steps), pairs, most) if design.time and most else {}
    nothing = pl.DataFrame(schema={"lag": int, "gcor_adj": float, "changes": float}), None
    return {
        pair: OverTime(
            pl.DataFrame(views.get(pair, []), VIEW_FIELDS, orient="row"),
            *curves.get(pair, nothing),
            _series(dataset, [means[name] for name in pair] if design.time and pair in views else []),
            not steps.is_whole,
        )
        for pair in pairs
        if pair in views or pair in curves
    }


def _positions(binned: Binned, pairs: Sequence[Pair]) -> tuple[list[Pair], Ints, Ints]:
    place = {name: at for at, name in enumerate(binned.names)}
    kept = [pair for pair in pairs if place.keys() >= {*pair}]
    x, y = np.array([[place[name] for name in pair] for pair in kept], np.intp).reshape(-1, 2).T
    return kept, x, y


def _views(dataset: Dataset, means: Mapping[str, Floats], pairs: Sequence[Pair]) -> dict[Pair, list[object]]:
    steps, layout = dataset.steps, dataset.steps.layout_like(dataset.layout)
    tables: dict[str, tuple[dict[str, Floats], Layout]] = {}
    if layout.times:
        tables["changes"] = {name: steps.changes(own) for name, own in means.items()}, layout
    if layout.units:
        _, unit = np.unique(steps.units, return_inverse=True)
        centres = {name: _means(unit, own) for name, own in means.items()}
        tables["within"] = (
            {name: rounded(own - centres[name][unit], own) for name, own in means.items()},
            layout,
        )
        tables["between"] = {name: rounded(own, own) for name, own in centres.items()}, Layout()
    found: dict[Pair, list[object]] = {pair: [] for pair in pairs}
    for view, (columns, own) in tables.items() if pairs else ():
        derived = dataset.derived(columns, own)
        binned = derived.binned(list(columns), derived.ranking_ladder).with_design()
        binned = replace(
            binned.varying(), run=replace(binned.run, design=replace(own.design, tests_changes=False))
        )
        kept, x, y = _positions(binned, pairs)
        if kept and binned.run.n >= FEWEST_ROWS:
            scores = in_order(score(binned, tested=True, among=(x, y)), x, y)
            table, more = listing(binned, scores, scores.p_value, brief=True)
            rows = table.select("n", "gcor_adj", pl.Series(more.trend, nan_to_null=True), "p_value").rows()
            for pair, row in zip(kept, rows, strict=True):
                found[pair].append((view, *row))
    return found


def _lags(series: Series, pairs: Sequence[Pair], most: int) -> dict[Pair, tuple[pl.DataFrame, int | None]]:
    kept, x, y = _positions(series.binned.varying(), pairs)
    if not kept:
        return {}
    lagged = Lagged.of(series._replace(binned=series.binned.varying()), x, y, most)
    scores = lagged.scores()
    later = lagged.y[places := best(scores), np.arange(len(x))]
    p = p_among(in_order(score(lagged.binned, tested=True, among=(x, later)), x, later).p_value, most)
    return {
        pair: (
            pl.DataFrame(
                {"lag": lagged.lags, "gcor_adj": scores[0, :, at], "changes": scores[1, :, at]},
                nan_to_null=True,
            ).sort("lag"),
            int(lagged.lags[places[at]]) if p[at] <= SIGNIFICANCE else None,
        )
        for at, pair in enumerate(kept)
    }


def _series(dataset: Dataset, columns: Sequence[Floats]) -> pl.DataFrame:
    """In a panel, the units are averaged."""
    if not columns or not (times := dataset.layout.times):
        return pl.DataFrame(schema={"time": str, "x": float, "y": float})
    when, place = np.unique(dataset.steps.times, return_inverse=True)
    point = np.arange(len(when)) * min(len(when), MOST_POINTS) // len(when)
    labels = times.spelt(when[np.unique(point, return_index=True)[1]])
    x, y = (_means(point[place], own) for own in columns)
    return pl.DataFrame({"time": labels, "x": x, "y": y}, nan_to_null=True)


def _means(groups: Ints, values: Floats) -> Floats:
    sums, rows = np.bincount(groups, np.nan_to_num(values)), np.bincount(groups, ~np.isnan(values))
    return ratio(sums.astype(np.float64), rows.astype(np.float64), np.nan)
