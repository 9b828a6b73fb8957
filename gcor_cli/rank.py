"""Listing pairs strongest first, without holding those that cannot make the list."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.errors import GcorError
from gcor_cli.limits import MAX_LISTED_PAIRS
from gcor_cli.measure import Scores
from gcor_cli.settings import Estimator

Fields = dict[str, NDArray[Any]]
"""Equal-length arrays with an item for each pair."""

SCORE_FIELDS = ("gcor", "gcor_adj", "pred_xy", "pred_xy_adj", "pred_yx", "pred_yx_adj")
FLAGS = ("thin", "chance")


def pair_fields(scores: Scores, estimator: Estimator, has_target: bool) -> Fields:
    """The tile's pairs, but for those with a constant. x is the earlier column, unless y is the target."""
    x, y = scores.tile.x, scores.tile.y
    swap = (x > y) & (not has_target)
    fields: Fields = {"x": np.where(swap, y, x), "y": np.where(swap, x, y), "n": scores.n}
    for suffix, estimate in (("", scores.estimate(estimator)), ("_adj", scores.adjusted)):
        forward, backward = estimate.pred_xy(), estimate.pred_yx()
        fields[f"gcor{suffix}"] = estimate.gcor()
        fields[f"pred_xy{suffix}"] = np.where(swap, backward, forward)
        fields[f"pred_yx{suffix}"] = np.where(swap, forward, backward)
    fields["thin"] = scores.thin
    fields["chance"] = ~(
        (scores.phi - scores.chance) * scores.n > 3 * np.sqrt(scores.x.support * scores.y.support)
    )
    return select(fields, ~scores.has_constant)


def select(fields: Fields, chosen: NDArray[Any]) -> Fields:
    return {name: values[chosen] for name, values in fields.items()}


class Ranking:
    def __init__(self, by: str, top: int | None, min_score: float | None) -> None:
        self._by, self._top = by, top
        self._least = -np.inf if min_score is None else min_score
        self._cutoff = -np.inf
        self._parts: list[Fields] = []
        self._held = 0
        self.total = 0

    def add(self, fields: Fields) -> None:
        strength = self._strength(fields)
        self.total += int(np.count_nonzero(strength >= self._least))
        self._parts.append(select(fields, strength >= max(self._least, self._cutoff)))
        self._held += len(self._parts[-1]["x"])
        if self._top is not None and self._held > 2 * self._top + 1000:
            self._parts, self._held = [self.best()], self._top
            self._cutoff = self._strength(self._parts[0]).min(initial=np.inf)
        if self._held > MAX_LISTED_PAIRS:
            raise GcorError(f"Over {MAX_LISTED_PAIRS:,} pairs would be listed. Lower --top or raise --min.")

    def best(self) -> Fields:
        fields = {name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]}
        return select(fields, np.lexsort((fields["y"], fields["x"], -self._strength(fields)))[: self._top])

    def _strength(self, fields: Fields) -> NDArray[np.float64]:
        # Rounded, so that equal scores tie and keep the order of the columns. Undefined comes last.
        return np.fmax(fields[self._by].round(12), -1)


def listing(fields: Fields, names: Sequence[str], k: int) -> pl.DataFrame:
    name_of = pl.Series(names, dtype=pl.String)
    bits = np.packbits([fields[flag] for flag in FLAGS], axis=0, bitorder="little")[0]
    flag_sets = [
        [flag for bit, flag in enumerate(FLAGS) if mask >> bit & 1] for mask in range(2 ** len(FLAGS))
    ]
    columns = {
        "x": name_of.gather(fields["x"]),
        "y": name_of.gather(fields["y"]),
        "n": fields["n"].astype(np.int64),
        **{name: fields[name] for name in SCORE_FIELDS},
        "k": np.full(len(fields["x"]), k),
        "flags": pl.Series(flag_sets, dtype=pl.List(pl.String)).gather(bits),
    }
    return pl.DataFrame(columns, nan_to_null=True)
