"""Listing pairs strongest first, without holding those that cannot make the list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import FLAGS, Flag, require_choice, require_count, require_share
from gcor_cli.engine.correlation import pearson
from gcor_cli.engine.dataset import Binned, Dataset
from gcor_cli.engine.run import Run
from gcor_cli.engine.scoring import Tested, ranked_by, score_and_test
from gcor_cli.stats.rho import rho
from gcor_cli.stats.significance import q_values

SIGNIFICANCE = 0.05
# How far gCor must lie above |Pearson| and |Spearman| for a pair to be called nonlinear.
NONLINEAR_GAP = 0.2


@dataclass(frozen=True, eq=False)
class Pairs:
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

    def __post_init__(self) -> None:
        require_count("top", self.top, 1)
        require_share("min_score", self.min_score)
        require_share("max_q", self.max_q)
        for flag in self.flags:
            require_choice("flags", flag, Flag)


def list_pairs(dataset: Dataset, query: Query) -> Pairs:
    if query.target is not None:
        target = dataset.find(query.target, "`target`")
        return rank(dataset.for_pairs(dataset.selected(target)), replace(query, target=target))
    wanted = dataset.selected()
    limits.require_columns(len(wanted), limits.MAX_PAIRED_COLUMNS, "scoring every pair", "`target`")
    if (query.top, query.min_score, query.max_q) == (None, None, None) and not query.flags:
        limits.require_columns(
            len(wanted), limits.MAX_LISTED_COLUMNS, "listing every pair", "`top`, `min_score` or `target`"
        )
    return rank(dataset.for_pairs(wanted), query)


def rank(binned: Binned, query: Query) -> Pairs:
    ranking = Ranking(binned, query)
    target = None if query.target is None else binned.position(query.target, "`target`")
    for tested in score_and_test(binned, target):
        ranking.add(tested)
    return ranking.result()


class Ranking:
    """`add` each tile, then ask for the `result`."""

    def __init__(self, binned: Binned, query: Query) -> None:
        self._binned, self._query = binned, query
        self._is_numeric = np.array([column.kind == "numeric" for column in binned.columns])
        size = len(binned.columns)
        self._p_values = np.empty(size * (size - 1) // 2 if query.target is None else size)
        self._scored = self._held = self._dropped = 0
        self._parts: list[Tested] = []
        # Some filters must wait for every p-value, and no pair can be written off before them.
        self._may_prune = query.top is not None and query.max_q is None and not query.flags
        self._cutoff = -np.inf

    def add(self, pairs: Tested) -> None:
        p = pairs.p_value[~pairs.has_constant]
        self._p_values[self._scored : self._scored + len(p)] = p
        self._scored += len(p)

        is_wanted = ~pairs.has_constant & self._passes(pairs, pairs.p_value, None)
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
        pairs = self._sorted()[: query.top if self._may_prune else None]
        q, linear = self.q_values(pairs.p_value), pearson(binned.numbers, pairs.x, pairs.y, binned.executor)
        passing = np.flatnonzero(self._passes(pairs, q, linear))
        total = self._held + self._dropped if self._may_prune else len(passing)
        listed = passing[: query.top]
        # The interval inverts a smooth test. Where the sharper one finds nothing, it must hold 0.
        pairs = replace(pairs, ci_low=pairs.ci_low * (pairs.p_value <= SIGNIFICANCE))[listed]
        bounds = np.stack([pairs.ci_low, pairs.ci_high])
        bounds = bounds if query.target is None else pairs.adjusted.as_pred_xy(bounds)
        return Pairs(binned.run, self._listing(pairs, q[listed], linear[listed]), total, query.target, bounds)

    def _passes(self, pairs: Tested, q: Floats, linear: Floats | None) -> Bools:
        """Before the end, q is known to be at least p and Pearson's r is unknown: only sure failures fail."""
        query = self._query
        passes = self._strength(pairs) >= (-1 if query.min_score is None else query.min_score)
        if query.max_q is not None:
            passes &= q <= query.max_q
        flags = self._flags(pairs, q, 0 if linear is None else linear) if query.flags else {}
        for flag in query.flags:
            passes &= flags[flag] | (flag == "chance" and linear is None)
        return passes

    def _flags(self, pairs: Tested, q: Floats, linear: Floats | float) -> dict[Flag, Bools]:
        is_real = q <= SIGNIFICANCE
        gap = pairs.gcor_present - np.fmax(np.abs(pairs.trend), np.abs(linear))
        return {
            "thin": pairs.thin,
            "chance": ~is_real,
            "missingness": is_real & (2 * np.fmax(pairs.gcor_present, 0) < pairs.gcor_adj),
            "nonlinear": is_real
            & self._is_numeric[pairs.x]
            & self._is_numeric[pairs.y]
            & (gap > NONLINEAR_GAP),
        }

    def _sorted(self) -> Tested:
        pairs = Tested.joined(self._parts)
        return pairs[np.lexsort((pairs.y, pairs.x, -self._strength(pairs)))]

    def _strength(self, pairs: Tested) -> Floats:
        # Rounded, so that equal scores tie and keep the order of the columns. Undefined comes last.
        strength: Floats = np.fmax(ranked_by(pairs, self._query.target).round(12), -1)
        return strength

    def _listing(self, pairs: Tested, q: Floats, linear: Floats) -> pl.DataFrame:
        flags = self._flags(pairs, q, linear)
        bits = np.packbits([flags[flag] for flag in FLAGS], axis=0, bitorder="little")[0]
        flag_sets = [
            [flag for bit, flag in enumerate(FLAGS) if mask >> bit & 1] for mask in range(2 ** len(FLAGS))
        ]
        names = pl.Series(self._binned.names, dtype=pl.String)
        columns = {
            "x": names.gather(pairs.x),
            "y": names.gather(pairs.y),
            "n": pairs.n.astype(np.int64),
            "gcor": pairs.gcor,
            "gcor_adj": pairs.gcor_adj,
            "pred_xy": pairs.pred_xy,
            "pred_xy_adj": pairs.pred_xy_adj,
            "pred_yx": pairs.pred_yx,
            "pred_yx_adj": pairs.pred_yx_adj,
            "rho": rho(pairs.adjusted),
            "pearson": linear,
            "ci_low": pairs.ci_low,
            "ci_high": pairs.ci_high,
            "p_value": pairs.p_value,
            "q_value": q,
            "k": pairs.k,
            "flags": pl.Series(flag_sets, dtype=pl.List(pl.String)).gather(bits),
        }
        return pl.DataFrame(columns, nan_to_null=True)
