"""Listing pairs strongest first, without holding those that cannot make the list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from gcor_cli.arrays import Bools, Fields, Floats, select
from gcor_cli.encode import Encoded
from gcor_cli.errors import GcorError
from gcor_cli.limits import MAX_LISTED_PAIRS
from gcor_cli.measure import (
    Estimate,
    Scores,
    interval,
    level_trend,
    null_moments,
    p_values,
    pearson,
    q_values,
    rho,
)
from gcor_cli.progress import Progress
from gcor_cli.results import Pairs
from gcor_cli.score import Rung, best_of, score_pairs
from gcor_cli.settings import FLAGS, Flag, Settings

SIGNIFICANCE = 0.05
# How far gCor must lie above |Pearson| and |Spearman| for a pair to be called nonlinear.
NONLINEAR_GAP = 0.2
LISTED_SCORES = (
    *("gcor", "gcor_adj", "pred_xy", "pred_xy_adj", "pred_yx", "pred_yx_adj"),
    *("rho", "pearson", "ci_low", "ci_high", "p_value", "q_value"),
)


def score_fields(scores: Scores) -> Fields:
    """What a ranking or a scan goes by."""
    adjusted = scores.adjusted
    return {
        "x": scores.tile.x,
        "y": scores.tile.y,
        "n": scores.n,
        "gcor_adj": adjusted.gcor(),
        "pred_xy_adj": adjusted.pred_xy(),
        "pred_yx_adj": adjusted.pred_yx(),
        "thin": scores.thin,
        "has_constant": scores.has_constant,
    }


def pair_fields(scores: Scores, settings: Settings) -> Fields:
    """All that a listing needs from the table, which is gone by the time the list is made."""
    reported, null, present = (
        scores.estimate(settings.estimator_in_use),
        null_moments(scores),
        scores.without_missing(),
    )
    low, high = interval(scores, null)
    return {
        **score_fields(scores),
        "gcor": reported.gcor(),
        "pred_xy": reported.pred_xy(),
        "pred_yx": reported.pred_yx(),
        "ci_low": low,
        "ci_high": high,
        "p_value": p_values(scores, null),
        **scores.adjusted._asdict(),
        "gcor_present": present.adjusted.gcor(),
        "trend": level_trend(present),
    }


def in_column_order(fields: Fields) -> Fields:
    """With x as the earlier column of each pair."""
    swap = fields["x"] > fields["y"]
    swapped = dict(fields)
    for one, other in (("x", "y"), ("kx", "ky"), ("pred_xy", "pred_yx"), ("pred_xy_adj", "pred_yx_adj")):
        if one in fields:
            swapped[one] = np.where(swap, fields[other], fields[one])
            swapped[other] = np.where(swap, fields[one], fields[other])
    return swapped


@dataclass(frozen=True, eq=False)
class Query:
    """Which pairs to list."""

    top: int | None = None
    min_score: float | None = None
    max_q: float | None = None
    flags: Sequence[Flag] = ()
    target: str | None = None

    @property
    def by(self) -> str:
        return "gcor_adj" if self.target is None else "pred_xy_adj"


class Ranking:
    """`add` each tile's `pair_fields`, then ask for the `result`."""

    def __init__(self, encoded: Encoded, query: Query) -> None:
        self._encoded, self._query = encoded, query
        self._is_numeric = np.array([column.kind == "numeric" for column in encoded.columns])
        size = len(encoded.columns)
        self._p_values = np.empty(size * (size - 1) // 2 if query.target is None else size)
        self._scored = self._held = self._dropped = 0
        self._parts: list[Fields] = []
        # Some filters must wait for every p-value, and no pair can be written off before them.
        self._may_prune = query.top is not None and query.max_q is None and not query.flags
        self._cutoff = -np.inf

    def add(self, fields: Fields) -> None:
        is_ranked = ~fields["has_constant"]
        p = fields["p_value"][is_ranked]
        self._p_values[self._scored : self._scored + len(p)] = p
        self._scored += len(p)

        is_wanted = is_ranked & self._passes(fields | {"q_value": fields["p_value"]}, is_final=False)
        is_kept = is_wanted & (self._strength(fields) >= self._cutoff)
        self._parts.append(select(fields, is_kept))
        self._held += int(is_kept.sum())
        self._dropped += int(is_wanted.sum() - is_kept.sum())
        top = self._query.top or 0
        if self._may_prune and self._held > 2 * top + 1000:
            self._parts = [select(self._sorted(), slice(top))]
            self._held, self._dropped = top, self._dropped + self._held - top
            self._cutoff = self._strength(self._parts[0]).min(initial=np.inf)
        if self._held > MAX_LISTED_PAIRS:
            raise GcorError(
                f"Over {MAX_LISTED_PAIRS:,} pairs would be listed. Narrow them with --top or --min."
            )

    def q_values(self, p: Floats) -> Floats:
        return q_values(self._p_values[: self._scored], p)

    def result(self) -> Pairs:
        query, encoded = self._query, self._encoded
        fields = self._sorted()
        if self._may_prune:
            fields = select(fields, slice(query.top))
        fields["q_value"] = self.q_values(fields["p_value"])
        numbers = [column.numbers for column in encoded.columns]
        fields["pearson"] = pearson(numbers, fields["x"], fields["y"], encoded.executor)
        passing = np.flatnonzero(self._passes(fields, is_final=True))
        total = self._held + self._dropped if self._may_prune else len(passing)
        fields = select(fields, passing[: query.top])
        table = self._listing(fields)
        bounds = np.stack([fields["ci_low"], fields["ci_high"]])
        if query.target is not None:
            bounds = Estimate(fields["excess"], fields["kx"], fields["ky"]).as_pred_xy(bounds)
        return Pairs(encoded.run, table, total, query.target, bounds)

    def _passes(self, fields: Fields, is_final: bool) -> Bools:
        """Before the end, q is known to be at least p and Pearson's r is unknown: only sure failures fail."""
        query = self._query
        passes = self._strength(fields) >= (-1 if query.min_score is None else query.min_score)
        if query.max_q is not None:
            passes &= fields["q_value"] <= query.max_q
        flags = self._flags(fields) if query.flags else {}
        for flag in query.flags:
            passes &= flags[flag] | (flag == "chance" and not is_final)
        return passes

    def _flags(self, fields: Fields) -> dict[Flag, Bools]:
        is_real = fields["q_value"] <= SIGNIFICANCE
        linear = np.fmax(np.abs(fields["trend"]), np.abs(fields.get("pearson", 0)))
        is_numeric = self._is_numeric[fields["x"]] & self._is_numeric[fields["y"]]
        return {
            "thin": fields["thin"],
            "chance": ~is_real,
            "missingness": is_real & (2 * np.fmax(fields["gcor_present"], 0) < fields["gcor_adj"]),
            "nonlinear": is_real & is_numeric & (fields["gcor_present"] - linear > NONLINEAR_GAP),
        }

    def _sorted(self) -> Fields:
        fields = {name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]}
        return select(fields, np.lexsort((fields["y"], fields["x"], -self._strength(fields))))

    def _strength(self, fields: Fields) -> Floats:
        # Rounded, so that equal scores tie and keep the order of the columns. Undefined comes last.
        strength: Floats = np.fmax(fields[self._query.by].round(12), -1)
        return strength

    def _listing(self, fields: Fields) -> pl.DataFrame:
        fields["rho"] = rho(Estimate(fields["excess"], fields["kx"], fields["ky"]))
        # The interval inverts a smooth test. Where the sharper one finds nothing, it must hold 0.
        fields["ci_low"] = fields["ci_low"] * (fields["p_value"] <= SIGNIFICANCE)
        flags = self._flags(fields)
        bits = np.packbits([flags[flag] for flag in FLAGS], axis=0, bitorder="little")[0]
        flag_sets = [
            [flag for bit, flag in enumerate(FLAGS) if mask >> bit & 1] for mask in range(2 ** len(FLAGS))
        ]
        names = pl.Series(self._encoded.names, dtype=pl.String)
        columns = {
            "x": names.gather(fields["x"]),
            "y": names.gather(fields["y"]),
            "n": fields["n"].astype(np.int64),
            **{name: fields[name] for name in LISTED_SCORES},
            "k": fields["k"],
            "flags": pl.Series(flag_sets, dtype=pl.List(pl.String)).gather(bits),
        }
        return pl.DataFrame(columns, nan_to_null=True)


def rank_pairs(encoded: Encoded, query: Query, progress: Progress) -> Pairs:
    target = None if query.target is None else encoded.position(query.target, "--target")
    ranking = Ranking(encoded, query)

    def reduce(rungs: Sequence[Rung]) -> Fields:
        best = best_of(rungs, query.by)
        return in_column_order(best) if target is None else best

    fields_of = partial(pair_fields, settings=encoded.run.settings)
    for fields in score_pairs(encoded, target, fields_of, reduce, progress):
        ranking.add(fields)
    return ranking.result()
