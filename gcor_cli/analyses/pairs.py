"""Listing pairs strongest first, without holding those that cannot make the list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import FLAGS, Flag, require_choice, require_count, require_share
from gcor_cli.core.result import Result
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.correlation import pearson
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.details import details
from gcor_cli.engine.direct import DIRECT, Links, ks_for_triples
from gcor_cli.engine.ladders import ladder_for_target
from gcor_cli.engine.run import Run
from gcor_cli.engine.scoring import Scores, ranked_by, score
from gcor_cli.stats.rho import rho
from gcor_cli.stats.significance import SIGNIFICANCE, q_values

# How far gCor must lie above |Pearson| and |Spearman| for a pair to be called nonlinear.
NONLINEAR_GAP = 0.2
DIRECTIONS = {1.0: "rising", -1.0: "falling", 0.0: "neither"}


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Result):
    run: Run
    table: pl.DataFrame
    """A row for each pair, strongest first."""
    total: int
    """How many pairs met the filters, before `top` cut the list."""
    target: str | None
    bounds: Floats
    """The 95% interval of the score that ranks each pair, as a row of lows and a row of highs."""


@dataclass(frozen=True, eq=False)
class Query:
    """Which pairs to list."""

    top: int | None = None
    min_score: float | None = None
    max_q: float | None = None
    flags: Sequence[Flag] = ()
    target: str | None = None
    direct: bool = False
    via: bool = False

    def __post_init__(self) -> None:
        require_count("top", self.top, 1)
        require_share("min_score", self.min_score)
        require_share("max_q", self.max_q)
        for flag in self.flags:
            require_choice("flags", flag, Flag)


def list_pairs(dataset: Dataset, query: Query) -> Pairs:
    wanted, ladder = dataset.selected(), dataset.ranking_ladder
    if query.target is not None:
        target = dataset.find(query.target, "`target`")
        query, dataset = replace(query, target=target), dataset.having(target)
        wanted, ladder = dataset.selected(target), ladder_for_target
    else:
        _require_room(dataset, query, len(wanted))
    if not (query.direct or query.via):
        return rank(dataset.for_pairs(wanted, ladder), query)
    dataset.method.refuse("`direct` or `via`", "given")
    limits.require_columns(len(wanted), limits.MAX_DIRECT_COLUMNS, "direct links", "`exclude`")
    ladders = ladder, dataset.ranking_ladder, lambda rows, _: ks_for_triples(rows)
    binned = dataset.for_pairs(wanted, lambda rows, method: [k for own in ladders for k in own(rows, method)])
    links = Links.of(binned.at(dataset.ranking_ladder(binned.run.n, dataset.method)))
    return rank(binned.at(ladder(binned.run.n, dataset.method)), query, links)


def _require_room(dataset: Dataset, query: Query, columns: int) -> None:
    limits.require_columns(columns, limits.MAX_PAIRED_COLUMNS, "scoring every pair", "`target`")
    budget, pairs = dataset.table.executor.budget, columns * (columns - 1) // 2
    if (query.top, query.min_score, query.max_q) == (None, None, None) and not query.flags:
        limits.require_columns(
            columns, limits.MAX_LISTED_COLUMNS, "listing every pair", "`top`, `min_score` or `target`"
        )
        budget.require(
            limits.RANKING_BYTES + limits.LISTED_PAIR_BYTES * pairs, f"Listing {pairs:,} pairs", "use `top`"
        )
    each = limits.LISTED_PAIR_BYTES // 3 if query.direct or query.via else limits.SCORED_PAIR_BYTES
    budget.require(limits.RANKING_BYTES + each * pairs, f"Scoring {pairs:,} pairs", "use `target`")


def rank(binned: Binned, query: Query, links: Links | None = None) -> Pairs:
    ranking = Ranking(binned, query, links)
    target = None if query.target is None else binned.position(query.target, "`target`")
    for scores in [links.scores] if links and target is None else score(binned, target, tested=True):
        ranking.add(scores)
    return ranking.result()


class Ranking:
    """`add` each tile, then ask for the `result`."""

    def __init__(self, binned: Binned, query: Query, links: Links | None = None) -> None:
        self._binned, self._query, self._links = binned, query, links
        self._is_numeric = np.array([column.kind == "numeric" for column in binned.columns])
        self._has_gaps = np.array([levels.has_missing for levels in binned.levels()])
        size = len(binned.columns)
        self._p_values = np.empty(size * (size - 1) // 2 if query.target is None else size)
        self._scored = self._held = self._dropped = 0
        self._parts: list[Scores] = []
        # Some filters must wait for every p-value, and no pair can be written off before them.
        self._may_prune = (
            query.top is not None and query.max_q is None and {"thin", "coarse"}.issuperset(query.flags)
        )
        self._cutoff = -np.inf

    def add(self, pairs: Scores) -> None:
        p = pairs.p_value[~pairs.has_constant]
        self._p_values[self._scored : self._scored + len(p)] = p
        self._scored += len(p)

        is_wanted = ~pairs.has_constant & self._may_pass(pairs, pairs.p_value)
        kept = pairs[is_wanted & (self._strength(pairs) >= self._cutoff)]
        self._parts.append(kept.in_column_order() if self._query.target is None else kept)
        self._held += len(kept)
        self._dropped += int(is_wanted.sum()) - len(kept)
        top = self._query.top or 0
        if self._may_prune and self._held > 2 * top + 1000:
            self._parts = [self._sorted()[:top]]
            self._held, self._dropped = top, self._dropped + self._held - top
            self._cutoff = self._strength(self._parts[0]).min(initial=np.inf)
        if self._held > limits.MAX_LISTED_PAIRS:
            raise GcorError(
                f"Over {limits.MAX_LISTED_PAIRS:,} pairs to list. Narrow them with `top` or `min_score`."
            )

    def q_values(self, p: Floats) -> Floats:
        return q_values(self._p_values[: self._scored], p)

    def result(self) -> Pairs:
        query, binned = self._query, self._binned
        pairs = self._sorted()
        q = self.q_values(pairs.p_value)
        is_wanted = self._may_pass(pairs, q) & ((q > SIGNIFICANCE) | ("chance" not in query.flags))
        total = self._dropped + int(is_wanted.sum())
        # These two flags come from the details, so any of the pairs may yet be the strongest to carry them.
        is_settled = not {"missingness", "nonlinear"} & set(query.flags)
        chosen = np.flatnonzero(is_wanted)[: query.top if is_settled else None]
        table, bounds = self._listing(pairs[chosen], q[chosen])
        if not is_settled:
            has_flags = table.select(
                pl.all_horizontal(pl.col("flags").list.contains(flag) for flag in query.flags)
            )
            listed = np.flatnonzero(has_flags.to_series())
            total, table, bounds = len(listed), table[listed[: query.top]], bounds[:, listed[: query.top]]
        return Pairs(binned.run, table, total, query.target, bounds)

    def _may_pass(self, pairs: Scores, q: Floats) -> Bools:
        """Before the end, q is only known to be at least p. So only sure failures fail."""
        query = self._query
        passes = self._strength(pairs) >= (-1 if query.min_score is None else query.min_score)
        if query.max_q is not None:
            passes &= q <= query.max_q
        if query.direct and self._links:
            passes &= self._links.via[pairs.x, pairs.y] == DIRECT
        necessary = {
            "thin": pairs.thin,
            "coarse": pairs.coarse,
            "missingness": self._has_gaps[pairs.x] | self._has_gaps[pairs.y],
            "nonlinear": (q <= SIGNIFICANCE) & self._is_numeric[pairs.x] & self._is_numeric[pairs.y],
        }
        for flag in query.flags:
            passes &= necessary.get(flag, True)
        return passes

    def _sorted(self) -> Scores:
        pairs = Scores.joined(self._parts)
        return pairs[np.lexsort((pairs.y, pairs.x, -self._strength(pairs)))]

    def _strength(self, pairs: Scores) -> Floats:
        # Rounded, so that equal scores tie and keep the order of the columns. Undefined comes last.
        strength: Floats = np.fmax(ranked_by(pairs, self._query.target).round(12), -1)
        return strength

    def _listing(self, pairs: Scores, q: Floats) -> tuple[pl.DataFrame, Floats]:
        binned, is_real = self._binned, q <= SIGNIFICANCE
        more, linear = details(binned, pairs), pearson(binned.numbers, pairs.x, pairs.y, binned.executor)
        bend = more.gcor_present - np.fmax(np.abs(more.trend), np.abs(linear))
        flags: dict[Flag, Bools] = {
            "thin": pairs.thin,
            "chance": ~is_real,
            "missingness": np.logical_and(more.mostly_gaps, np.logical_or(is_real, more.surely_gaps)),
            "nonlinear": is_real
            & self._is_numeric[pairs.x]
            & self._is_numeric[pairs.y]
            & (bend > NONLINEAR_GAP),
            "coarse": pairs.coarse,
        }
        bits = np.packbits([flags[flag] for flag in FLAGS], axis=0, bitorder="little")[0]
        flag_sets = [
            [flag for bit, flag in enumerate(FLAGS) if mask >> bit & 1] for mask in range(2 ** len(FLAGS))
        ]
        # The interval inverts a smooth test. Where the sharper one finds nothing, it must hold 0.
        is_nonzero = pairs.p_value <= SIGNIFICANCE
        names = pl.Series(binned.names, dtype=pl.String)
        columns = {
            "x": names.gather(pairs.x),
            "y": names.gather(pairs.y),
            "n": pairs.n.round().astype(np.int64),
            "gcor": more.gcor,
            "gcor_adj": pairs.gcor_adj,
            "pred_xy": more.pred_xy,
            "pred_xy_adj": pairs.pred_xy_adj,
            "pred_yx": more.pred_yx,
            "pred_yx_adj": pairs.pred_yx_adj,
            "rho": rho(pairs.excess, more.kx, more.ky),
            "pearson": linear,
            "ci_low": more.gcor_low * is_nonzero,
            "ci_high": more.gcor_high,
            "p_value": pairs.p_value,
            "q_value": q,
            "k": pairs.k,
            "flags": pl.Series(flag_sets, dtype=pl.List(pl.String)).gather(bits),
            "explained_xy": more.explained_xy,
            "explained_yx": more.explained_yx,
            "direction": pl.Series(more.direction).replace_strict(DIRECTIONS, default=None),
        }
        if self._query.via and self._links:
            via = self._links.via[pairs.x, pairs.y]
            columns["via"] = names.gather(via.clip(0)).set(pl.Series(via < 0), None)
        has_target = self._query.target is not None
        low, high = (more.pred_low, more.pred_high) if has_target else (more.gcor_low, more.gcor_high)
        return pl.DataFrame(columns, nan_to_null=True), np.stack([low * is_nonzero, high])
