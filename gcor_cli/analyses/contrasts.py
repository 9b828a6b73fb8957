"""The pairs on which groups of rows differ beyond chance (docs/method.md, "Groups of rows")."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import comb
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.analyses.grouping import Grouping
from gcor_cli.analyses.pairs import Pairs, Query, list_pairs
from gcor_cli.core.arrays import Floats, grouped_by, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import TOP_PAIRS, Method
from gcor_cli.engine.binned import Coded
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.ladders import ladder_of_k
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.score.details import TREND_NOISE
from gcor_cli.engine.score.direct import ks_for_triples
from gcor_cli.engine.score.null import Null
from gcor_cli.engine.score.passes import Rung, map_pairs
from gcor_cli.engine.score.records import PerPair
from gcor_cli.engine.strata import held_still
from gcor_cli.stats.interval import Z_95
from gcor_cli.stats.significance import SIGNIFICANCE

KINDS = ("reversal", "strength", "mapping")
# A smaller difference of any kind is not worth reporting, however sure.
LEAST_SIZE = 0.1
# Fewer bins cannot show a U shape.
FEWEST_BINS = 4
# A group's mapping is compared if this share of it meets the other rows at the same values.
LEAST_OVERLAP = 0.25


@dataclass(frozen=True)
class Contrast:
    x: str
    y: str
    scores: Sequence[float | None]
    """The adjusted score of all the rows, and then of each group, at one k."""
    directions: Sequence[str | None]
    """The sign of each trend that is significant."""
    ks: Sequence[int | None]
    flags: Sequence[Sequence[str] | None]
    reverses: bool
    differences: Sequence[str]
    """Which of `KINDS` are beyond chance."""
    odd: int | None
    """If the mapping differs, the place in `scores` of the group in which it differs most."""


class _Parts(NamedTuple):
    """A row for all the rows and then for each group, and a column for each pair."""

    score: Floats
    low: Floats
    high: Floats
    trend: Floats
    noise: Floats


def compare(grouping: Grouping, parts: Mapping[int, Dataset], query: Query) -> list[Contrast]:
    """Of the pairs that pass the filters in some group, those that differ, or else the strongest."""
    if query.lags:
        # Each group has lags of its own.
        return []
    method, smallest = grouping.whole.method, min(part.n for part in parts.values())
    usual = FEWEST_BINS if method.given else max(FEWEST_BINS, ladder_of_k(smallest, method)[0])
    method = replace(method, k=usual if method.k in (None, "scan") else method.k)
    everything = Query(target=query.target, brief=True)
    listings = [
        list_pairs(replace(own, method=method), everything) for own in (grouping.whole, *parts.values())
    ]
    pairs = listings[0].table.select("x", "y")
    if (filtered := replace(query, top=None, via=False, brief=True)) != everything:
        passed = pl.concat(list_pairs(part, filtered).table.select("x", "y") for part in parts.values())
        pairs = pairs.join(passed, on=["x", "y"], how="semi", maintain_order="left")
    if pairs.is_empty():
        return []
    tables = [pairs.join(_figures(own), on=["x", "y"], how="left", maintain_order="left") for own in listings]
    found = _Parts(*(np.stack([table[name].to_numpy() for table in tables]) for name in _Parts._fields))
    signs = np.where(np.abs(found.trend) > TREND_NOISE * found.noise, np.sign(found.trend), found.noise * 0)

    # The kinds share the false alarms, and each pays for every pair of columns and of groups.
    risk = SIGNIFICANCE / len(KINDS) / pairs.height
    z = NormalDist().inv_cdf(1 - risk / 2 / comb(len(listings), 2))
    rising, falling = (np.where(signs == sign, found.trend, np.nan) for sign in (1, -1))
    reversal = _gap(rising, z * found.noise, falling, z * found.noise)
    score, low, high = found.score[1:], found.low[1:], found.high[1:]
    strength = _gap(score, z / Z_95 * (score - low), score, z / Z_95 * (high - score))

    # A score also moves with a group's size, so it counts only if the groups' tables differ too.
    tried = np.flatnonzero((strength >= LEAST_SIZE) | (low >= LEAST_SIZE).any(axis=0))
    shares, p = np.zeros(score.shape), np.ones(pairs.height)
    if len(tried):
        found_shares, p[tried] = _mappings(grouping, pairs[tried], query.target)
        shares[:, tried] = np.nan_to_num(found_shares[list(parts)])
    # Of two groups, each differs as much from the other. The smaller is then the odd one.
    by_size = np.argsort([part.n for part in parts.values()], kind="stable")
    odd = by_size[shares[by_size].round(6).argmax(axis=0)]
    mapping = np.nan_to_num(shares * low)[odd, np.arange(pairs.height)]
    sizes = np.stack([reversal, strength * (p <= risk), mapping * (p <= risk)])
    sizes[sizes < LEAST_SIZE] = 0
    order = np.argsort(-sizes.max(axis=0).round(12), kind="stable")
    chosen = order[: np.count_nonzero(sizes.any(axis=0)) or None][: query.top or TOP_PAIRS]
    words = {1: "rising", -1: "falling", 0: "neither"}
    return [
        Contrast(
            pairs["x"][at],
            pairs["y"][at],
            scores=[table["score"][at] for table in tables],
            directions=list(map(words.get, signs[:, at].tolist())),
            ks=[table["k"][at] for table in tables],
            flags=[table.row(at)[-1] for table in tables],
            reverses=bool(sizes[0, at]),
            differences=[kind for kind, size in zip(KINDS, sizes[:, at], strict=True) if size],
            odd=1 + int(odd[at]) if sizes[2, at] else None,
        )
        for at in chosen.tolist()
    ]


def _figures(pairs: Pairs) -> pl.DataFrame:
    more = map(pl.Series, _Parts._fields[1:], [*pairs.bounds, *pairs.trends], strict=True)
    score = pl.col("gcor_adj" if pairs.target is None else "pred_xy_adj").alias("score")
    return pairs.table.select("x", "y", score, *more, "k", "flags")


def _gap(upper: Floats, below: Floats, lower: Floats, above: Floats) -> Floats:
    """From the surest of `upper` down to the surest of `lower`, or 0 if their margins could close it."""
    each = np.arange(upper.shape[1])
    top = np.nan_to_num(upper - below, nan=-np.inf).argmax(axis=0), each
    bottom = np.nan_to_num(lower + above, nan=np.inf).argmin(axis=0), each
    gap = upper[top] - lower[bottom]
    return np.where(gap > np.hypot(below[top], above[bottom]), gap, 0)


def _mappings(grouping: Grouping, pairs: pl.DataFrame, target: str | None) -> tuple[Floats, Floats]:
    """How well one column tells each group from the rest once the other is known, and each pair's p.

    Groups that only cover other values of x differ in x given y, but not in y given x. So the lesser counts.
    """
    whole = grouping.whole if target is None else grouping.whole.having(target)
    binned = whole.binned(whole.selected(*[target] if target else ()), _ks).with_design()
    k, strata_k = binned.run.k, binned.run.ladder[-1]
    all_rows, own_rows = grouping.whole.table.mask, binned.dataset.table.mask
    places = grouping.places
    if own_rows is not None:
        places = places[(own_rows if all_rows is None else own_rows.filter(all_rows)).to_numpy()]
    # As if ordered, or many groups would be numbered afresh in each stratum.
    groups = Levels(places, np.bincount(places, binned.weights, len(grouping.labels)), is_ordered=True)
    x, y = pairs.select(pl.all().cast(pl.Enum(binned.names)).to_physical()).to_numpy().T.astype(np.intp)
    binned = replace(
        binned, columns=[*binned.columns, Coded("", "categorical", pl.String(), {k: groups}, None)]
    )
    shares, p = np.zeros((2, len(x), groups.size)), np.ones((2, len(x)))
    null = Null.of(binned, [k])
    for way, (known, other) in enumerate(((x, y), (y, x))):
        for chosen in grouped_by(known):
            within = held_still(binned.at([k]), binned.columns[known[chosen[0]]].levels[strata_k])
            last, ks = (np.full(len(chosen), own) for own in (len(binned.columns) - 1, k))
            is_bound = null.are_bound(other[chosen], last).any()
            own = Null.of(within, positions=[*other[chosen], last[0]]) if is_bound else Null()
            found = map_pairs(within, partial(_telling, own), other[chosen], last, ks)
            # Groups that share no category cannot map one differently.
            apart = np.nan if binned.columns[known[chosen[0]]].levels[strata_k].is_ordered else 0
            shares[way, chosen], p[way, chosen] = np.nan_to_num(found.shares, nan=apart), found.p_value
    return np.fmin(*shares).T, 2 * np.fmin(*p)


def _ks(rows: int, method: Method) -> list[int]:
    return [max(k, FEWEST_BINS) for k in ks_for_triples(rows, method)]


@frozen
class _Telling(PerPair):
    shares: Floats
    """For each group, the share of its indicator that x explains within the strata."""
    p_value: Floats


def _telling(null: Null, rung: Rung) -> _Telling:
    pairs, tabs = rung
    rows, n = tabs.y.by_pair(tabs.y.counts), tabs.table_rows[:, None]
    baseline, chance = ratio(rows**2, n, 0), ratio(tabs.tables.kx[:, None] - 1, n - 1, 1)
    signal, room, size = (
        own.reshape(len(pairs), -1, rows.shape[1]).sum(axis=1)
        for own in (
            tabs.y_concentration - baseline - chance * (rows - baseline),
            (1 - chance) * (rows - baseline),
            rows,
        )
    )
    overlaps = room > LEAST_OVERLAP * size * (1 - ratio(size, size.sum(axis=1, keepdims=True), 0))
    shares = np.where(overlaps, ratio(signal, room, 0).clip(0, 1), np.nan)
    return _Telling(**vars(pairs), shares=shares, p_value=null.p_values(rung))
