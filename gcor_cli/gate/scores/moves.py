"""The pairs whose scores moved between two snapshots."""

from collections.abc import Callable, Iterator, Sequence
from math import comb, exp, log

import numpy as np

from gcor_cli.core.arrays import Bools
from gcor_cli.core.errors import GcorError
from gcor_cli.gate.blame import Sags
from gcor_cli.gate.scores.snapshot import ColumnRecord, PairScores, Snapshot
from gcor_cli.gate.scores.survey import FALSE_ALARM
from gcor_cli.gate.series import FEWEST_ROWS, Key
from gcor_cli.gate.statistics.statistic import Breach

type PairFilter = Callable[[Sequence[str]], Bools]
"""Given names, the matrix of which of their pairs count."""


def moves(
    old: Snapshot, new: Snapshot, limit: float, counts: PairFilter | None = None
) -> tuple[list[Breach], Sags, int]:
    """Those that moved or turned, how strong each column's other pairs stayed, and how many were compared."""
    _require_comparable(old, new)
    names, before, after = _shared(old, new)
    is_open = np.triu(np.ones_like(before.score, bool) & (counts(names) if counts else True), 1)
    turned = before.direction * after.direction < 0
    is_changed = (_fell(before, after, limit) | _fell(after, before, limit) | turned) & is_open
    breaches = list(_dried_up(old, new))
    for x, y in np.argwhere(is_changed).tolist():
        first, last = float(before.score[x, y]), float(after.score[x, y])
        # A pair that turned round moved through 0.
        size = first + last if turned[x, y] else abs(last - first)
        way = "falls" if after.direction[x, y] < 0 else "rises"
        member = way if turned[x, y] else "bound" if np.isinf(before.low[x, y]) else ""
        key = Key("moved", (names[x], names[y]), member)
        breaches.append(
            Breach(key, last, first, first - limit, first + limit, np.array([first]), size / max(limit, 0.01))
        )
    intact = np.where(is_changed | is_changed.T, 0, np.nan_to_num(np.minimum(before.low, after.low)).clip(0))
    sags: Sags = {(name, ""): -float(own.max()) for name, own in zip(names, intact, strict=True)}
    is_judged = (before.high - np.maximum(before.low, 0) < 1) & (after.high - np.maximum(after.low, 0) < 1)
    return breaches, sags, int((is_judged & is_open).sum())


def _require_comparable(old: Snapshot, new: Snapshot) -> None:
    if old.pinned != new.pinned or old.ladder != new.ladder:
        theirs = [", ".join(f"{name} {value}" for name, value in side.pinned.items()) for side in (old, new)]
        raise GcorError(
            f"The baselines were made with different settings ({theirs[0]}; {theirs[1]}), so their scores do "
            "not compare. Make both with the same `k`, or give one side as a table."
        )


def _shared(old: Snapshot, new: Snapshot) -> tuple[list[str], PairScores, PairScores]:
    kinds = {column.name: column.kind for column in new.columns if column.is_used}
    names = [
        column.name for column in old.columns if column.is_used and kinds.get(column.name) == column.kind
    ]
    before, after = (side.pairs.among(np.isin(side.used, names)) for side in (old, new))
    if old.has_fixed_floor != new.has_fixed_floor:
        # Only the steady score is the same by both estimators.
        before, after = before._replace(score=before.steady), after._replace(score=after.steady)
    return names, before, after


def _fell(higher: PairScores, lower: PairScores, limit: float) -> Bools:
    """The two sides' margins, towards each other, add as independent errors do."""
    noise = np.hypot(higher.steady - higher.low, lower.high - lower.steady)
    fell: Bools = (higher.score - lower.score > limit) & (higher.steady - lower.steady > noise)
    return fell


def _dried_up(old: Snapshot, new: Snapshot) -> Iterator[Breach]:
    """The columns with too few varying rows left to score, where chance does not explain the fall."""
    now = {column.name: column for column in new.columns if column.kind or column.status == "empty"}
    for column in (column for column in old.columns if column.kind and column.name in now):
        is_empty = now[column.name].status == "empty"
        before = old.n - column.missing if is_empty else _varying_rows(column, old)
        after = _varying_rows(now[column.name], new)
        if after >= FEWEST_ROWS or 4 * after * old.n > before * new.n:
            continue
        # With no change, each such row is in the new sample with this chance.
        share, rows = new.n / (old.n + new.n), before + after
        logs = (
            log(comb(rows, few)) + few * log(share) + (rows - few) * log(1 - share)
            for few in range(after + 1)
        )
        if sum(map(exp, logs)) < FALSE_ALARM / 10:
            key = Key(
                "constant",
                (column.name,),
                "empty" if is_empty else "nearly constant" if after else "constant",
            )
            yield Breach(key, after / new.n, before / old.n, 0, 1, np.array([before / old.n]), np.inf)


def _varying_rows(column: ColumnRecord, side: Snapshot) -> int:
    """Those outside its largest level."""
    return side.n - column.commonest - column.missing * (side.missing == "pairwise") if column.is_used else 0
