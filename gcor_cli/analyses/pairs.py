"""Listing pairs strongest first, without holding those that cannot make the list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gcor_cli.analyses.listing import doubt, is_thin, listing
from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Flag, require_choice, require_count, require_share
from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.ladders import joined
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.details import detailed_scores
from gcor_cli.engine.score.direct import DIRECT, Links, ks_for_triples
from gcor_cli.engine.score.scoring import Scores, score
from gcor_cli.engine.score.shortlist import shortlist
from gcor_cli.stats.significance import SIGNIFICANCE, q_values
lazy from gcor_cli.engine.lags import at_best_lags

# For a short list from a wide table, so many pairs are tested, and ten more for each that is listed.
SHORTLISTED = 5_000
# The others could only lower a q, so one under this is right to within this.
Q_ACCURACY = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Result):
    run: Run
    table: pl.DataFrame
    """A row for each pair, strongest first. Those flagged `few`, and then `chance`, come last."""
    total: int
    """How many pairs met the filters, before `top` cut the list."""
    target: str | None
    bounds: Floats
    """The 95% interval of the score that ranks each pair, as a row of lows and a row of highs."""
    trends: Floats
    """Each pair's rank correlation, and under it a row of their noise. That is NaN if they have no order."""
    without_target: int = 0
    """How many rows were left out for having no target."""

    def heading(self) -> str:
        shown, found = self.table.height, counted(self.total, "pair" if self.target is None else "predictor")
        return f"Top {shown:,} of " * (shown < self.total) + found + f" of {self.target}" * bool(self.target)

    def remarks(self) -> list[str]:
        left_out = f"These scores leave out the {counted(self.without_target, 'row')} with no {self.target}."
        return [left_out] * bool(self.without_target)

    def document(self) -> Document:
        return {"target": self.target, "total": self.total, "pairs": self.table}

    def to_polars(self) -> pl.DataFrame:
        return self.table

    def head(self, top: int) -> Pairs:
        return replace(self, table=self.table[:top], bounds=self.bounds[:, :top], trends=self.trends[:, :top])


@dataclass(frozen=True)
class Query:
    """Which pairs to list."""

    top: int | None = None
    min_score: float | None = None
    max_q: float | None = None
    flags: Sequence[Flag] = ()
    target: str | None = None
    direct: bool = False
    via: bool = False
    brief: bool = False
    lags: int = 0

    def __post_init__(self) -> None:
        require_count("top", self.top, 1)
        require_count("lags", self.lags, 0)
        require_share("min_score", self.min_score)
        require_share("max_q", self.max_q)
        for flag in self.flags:
            require_choice("flags", flag, Flag)

    @property
    def lists_all(self) -> bool:
        return (self.top, self.min_score, self.max_q) == (None, None, None) and not self.flags


def list_pairs(dataset: Dataset, query: Query) -> Pairs:
    if query.lags:
        return _at_best_lags(dataset, query)
    if query.target is None:
        require_room(dataset, query, len(dataset.selected()))
        return _listed(dataset, dataset.selected(), query)
    known = dataset.having(target := dataset.find(query.target, "`target`"))
    listed = _listed(known, dataset.selected(target), replace(query, target=target))
    return replace(listed, without_target=dataset.table.rows - known.table.rows)


def _at_best_lags(dataset: Dataset, query: Query) -> Pairs:
    if query.direct or query.via:
        raise GcorError(f"`{'direct' if query.direct else 'via'}` does not work with `lags`.")
    # A row with no target can still lead one that has it.
    target = None if query.target is None else dataset.find(query.target, "`target`")
    wanted = [
        name
        for name in dataset.selected()
        if name not in (*dataset.layout.design.time, *dataset.layout.design.unit)
    ]
    binned, tiles = at_best_lags(
        dataset, [*dict.fromkeys([*wanted, *filter(None, [target])])], target, query.lags
    )
    ranking = Ranking(binned, replace(query, target=target))
    for scores in tiles:
        ranking.add(scores)
    return ranking.result()


def _listed(dataset: Dataset, wanted: Sequence[str], query: Query) -> Pairs:
    ladder = dataset.ranking_ladder
    if not (query.direct or query.via):
        return rank(dataset.for_pairs(wanted, ladder).with_design(), query)
    limits.require_columns(len(wanted), limits.MAX_DIRECT_COLUMNS, "direct links", "`exclude`")
    binned = dataset.for_pairs(wanted, joined(ladder, ks_for_triples)).on(ladder).with_design()
    return rank(binned, query, Links.of(binned))


def require_room(dataset: Dataset, query: Query, columns: int) -> None:
    limits.require_columns(columns, limits.MAX_PAIRED_COLUMNS, "scoring every pair", "`target`")
    budget, pairs = dataset.table.executor.budget, columns * (columns - 1) // 2
    if query.lists_all:
        limits.require_columns(
            columns, limits.MAX_LISTED_COLUMNS, "listing every pair", "`top`, `min_score` or `target`"
        )
        budget.require(
            limits.RANKING_BYTES + limits.LISTED_PAIR_BYTES * pairs, f"Listing {pairs:,} pairs", "use `top`"
        )
    each = limits.LISTED_PAIR_BYTES // 3 if query.direct or query.via else limits.SCORED_PAIR_BYTES
    budget.require(limits.RANKING_BYTES + each * pairs, f"Scoring {pairs:,} pairs", "use `target`")


def rank(binned: Binned, query: Query, links: Links | None = None) -> Pairs:
    if not links and (listed := from_a_shortlist(binned, query)):
        return listed
    ranking = Ranking(binned, query, links)
    target = None if query.target is None else binned.position(query.target, "`target`")
    if links and target is None:
        tiles: Iterable[Scores] = [links.scores]
    else:
        tiles = detailed_scores(binned, target) if query.lists_all else score(binned, target, tested=True)
    for scores in tiles:
        ranking.add(scores)
    return ranking.result()


def from_a_shortlist(binned: Binned, query: Query) -> Pairs | None:
    """The same list with only the likeliest pairs tested. None if that leaves any doubt."""
    if query.lists_all or query.flags or query.max_q is not None or query.target is not None:
        return None
    if not (likeliest := shortlist(binned, SHORTLISTED + 10 * (query.top or 0))):
        return None
    if query.min_score is not None and query.min_score <= likeliest.ceiling:
        return None
    ranking = Ranking(binned, query)
    for scores in score(binned, tested=True, among=(likeliest.x, likeliest.y)):
        ranking.add(scores)
    ranking.pass_over(likeliest.others)
    listed = ranking.result()
    strengths = listed.table["gcor_adj"].fill_null(-1)
    is_whole = query.min_score is not None or (
        len(strengths) == query.top and strengths[-1] > likeliest.ceiling
    )
    is_sound = (listed.table["q_value"] < Q_ACCURACY).all() and not listed.table["flags"].list.contains(
        "few"
    ).any()
    return listed if is_whole and is_sound and not ranking.has_doubtful(min(strengths, default=-1)) else None


class Ranking:
    """`add` each tile, then ask for the `result`."""

    def __init__(self, binned: Binned, query: Query, links: Links | None = None) -> None:
        self._binned, self._query, self._links = binned, query, links
        self._has_gaps = np.array([levels.has_missing for levels in binned.levels()])
        size = len(binned.columns)
        self._p_values = np.empty(size * (size - 1) // 2 if query.target is None else size)
        self._scored = self._untested = self._held = self._dropped = 0
        self._parts: list[Scores] = []
        # Some filters must wait for every p-value, and no pair can be written off before them.
        self._may_prune = (
            query.top is not None
            and query.max_q is None
            and {"thin", "coarse", "few"}.issuperset(query.flags)
        )
        # For bands of p, each half of the one before. The first is surely chance, and the last surely not.
        self._cutoffs = np.full(len(self._p_values).bit_length() + 2, -np.inf)
        self._room = 2 * (query.top or 0) + 1000

    def add(self, pairs: Scores) -> None:
        p = pairs.p_value[~pairs.has_constant]
        self._p_values[self._scored : self._scored + len(p)] = p
        self._scored += len(p)

        is_wanted = ~pairs.has_constant & self._may_pass(pairs, pairs.p_value)
        kept = pairs[is_wanted & (self._strength(pairs) >= self._cutoffs[self._bands(pairs)])]
        self._parts.append(kept.in_column_order() if self._query.target is None else kept)
        self._held += len(kept)
        self._dropped += int(is_wanted.sum()) - len(kept)
        if self._may_prune and self._held > self._room:
            self._prune(self._query.top or 0)
        if self._held > limits.MAX_LISTED_PAIRS:
            raise GcorError(
                f"Over {limits.MAX_LISTED_PAIRS:,} pairs to list. Narrow them with `top` or `min_score`."
            )

    def _bands(self, pairs: Scores) -> Ints:
        edges = SIGNIFICANCE / 2.0 ** np.arange(len(self._cutoffs) - 1)
        return np.searchsorted(-edges, -np.nan_to_num(pairs.p_value, nan=1), side="right")

    def _prune(self, top: int) -> None:
        """Chance is known only at the end. But a pair loses to any that is both stronger and surer."""
        pairs, last = self._sorted(), len(self._cutoffs) - 1
        strength, bands = self._strength(pairs), self._bands(pairs)
        is_kept = np.ones(len(pairs), bool)
        for band in range(last + 1):
            if len(rivals := np.flatnonzero((bands >= band + (0 < band < last)) & ~pairs.few)) >= top:
                self._cutoffs[band] = strength[rivals[top - 1]]
                is_kept[rivals[top - 1] + 1 :] &= bands[rivals[top - 1] + 1 :] != band
        self._parts, held = [pairs[is_kept]], int(is_kept.sum())
        self._held, self._dropped, self._room = held, self._dropped + len(pairs) - held, 2 * held + 1000

    def has_doubtful(self, least: float) -> bool:
        """Whether a pair this strong may be put down to chance only because others were passed over."""
        pairs = self._sorted()
        p = pairs.p_value[self._strength(pairs) >= least]
        return bool(((p <= SIGNIFICANCE) & (self.q_values(p) > SIGNIFICANCE)).any())

    def pass_over(self, pairs: int) -> None:
        """So many more pairs are too weak to be listed. Each counts as if its p were 1."""
        self._untested += pairs
        self._dropped += pairs * (self._query.min_score is None)

    def q_values(self, p: Floats) -> Floats:
        q = q_values(self._p_values[: self._scored], p)
        return np.minimum(q * (1 + self._untested / self._scored), 1) if self._untested else q

    def result(self) -> Pairs:
        query, binned = self._query, self._binned
        pairs = self._sorted()
        q = self.q_values(pairs.p_value)
        is_wanted = self._may_pass(pairs, q) & ((q > SIGNIFICANCE) | ("chance" not in query.flags))
        total = self._dropped + int(is_wanted.sum())
        # These flags come from the details, so any of the pairs may yet be the strongest to carry them.
        is_settled = not {"missingness", "nonlinear", "trend"} & set(query.flags)
        order = np.argsort(doubt(~(q <= SIGNIFICANCE), pairs.few), kind="stable")
        chosen = order[is_wanted[order]][: query.top if is_settled else None]
        table, more = listing(binned, pairs := pairs[chosen], q[chosen], query.brief)
        low, high = (
            (more.gcor_low, more.gcor_high) if query.target is None else (more.pred_low, more.pred_high)
        )
        extras = np.stack([low * (pairs.p_value <= SIGNIFICANCE), high, more.trend, more.trend_noise])
        if query.via and self._links:
            via = pl.Series(self._links.via[pairs.x, pairs.y])
            table = table.with_columns(
                via=pl.Series(binned.names).gather(via.set(via < 0, None)),
                remains=pl.Series(self._links.remains[pairs.x, pairs.y], nan_to_null=True),
            )
        if query.lags:
            table = table.with_columns(lag=np.array([own.lag for own in binned.columns])[pairs.y])
        if not is_settled:
            has_flags = table.select(
                pl.all_horizontal(pl.col("flags").list.contains(flag) for flag in query.flags)
            )
            listed = np.flatnonzero(has_flags.to_series())
            total, table, extras = len(listed), table[listed[: query.top]], extras[:, listed[: query.top]]
        return Pairs(binned.run, table, total, query.target, extras[:2], extras[2:])

    def _may_pass(self, pairs: Scores, q: Floats) -> Bools:
        """Before the end, q is only known to be at least p. So only sure failures fail."""
        query, is_numeric = self._query, self._binned.is_numeric
        passes = self._strength(pairs) >= (-1 if query.min_score is None else query.min_score)
        if query.max_q is not None:
            passes &= q <= query.max_q
        if query.direct and self._links:
            passes &= self._links.via[pairs.x, pairs.y] == DIRECT
        necessary = {
            "thin": is_thin(pairs) if "thin" in query.flags else True,
            "few": pairs.few,
            "chance": ~np.isnan(pairs.gcor_adj),
            "coarse": pairs.coarse,
            "missingness": self._has_gaps[pairs.x] | self._has_gaps[pairs.y],
            "nonlinear": (q <= SIGNIFICANCE) & is_numeric[pairs.x] & is_numeric[pairs.y],
        }
        for flag in query.flags:
            passes &= necessary.get(flag, True)
        return passes

    def _sorted(self) -> Scores:
        pairs = Scores.joined(self._parts)
        return pairs[np.lexsort((pairs.y, pairs.x, -self._strength(pairs)))]

    def _strength(self, pairs: Scores) -> Floats:
        # Rounded, so that equal scores tie and keep the order of the columns. Undefined comes last.
        ranked = pairs.gcor_adj if self._query.target is None else pairs.pred_xy_adj
        strength: Floats = np.fmax(ranked.round(12), -1)
        return strength
