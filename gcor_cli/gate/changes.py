"""What changed between two baselines, and which columns are to blame."""

from collections.abc import Callable, Iterator, Sequence
from math import comb, exp, log

import numpy as np

from gcor_cli.core.arrays import Bools
from gcor_cli.core.errors import GcorError
from gcor_cli.gate.learned.series import FEWEST_ROWS
from gcor_cli.gate.results import Change
from gcor_cli.gate.snapshot import ColumnRecord, PairScores, Snapshot
from gcor_cli.gate.survey import FALSE_ALARM

PairFilter = Callable[[Sequence[str]], Bools]
"""Given names, the matrix of which of their pairs count."""


def require_comparable(old: Snapshot, new: Snapshot) -> None:
    if old.pinned != new.pinned or old.ladder != new.ladder:
        theirs = [", ".join(f"{name} {value}" for name, value in side.pinned.items()) for side in (old, new)]
        raise GcorError(
            f"The baselines were made with different settings ({theirs[0]}; {theirs[1]}), so their scores do "
            "not compare. Make both with the same `k`, or give one side as a table."
        )


def column_changes(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    now = {column.name: column for column in new.columns}
    for before in old.columns:
        name, after = before.name, now.pop(before.name, None)
        if after is None:
            yield Change("vanished", name, f"{name!r} has vanished")
        elif before.kind is None:
            continue
        elif after.status == "empty":
            if _has_dried_up(old.n - before.missing, 0, old.n, new.n):
                yield Change("constant", name, f"{name!r} is now empty")
        elif before.kind != _kind(after):
            yield Change("kind", name, f"{name!r} was {before.kind}, and is now {_kind(after)}")
        elif _has_dried_up(_varying_rows(before, old), _varying_rows(after, new), old.n, new.n):
            yield Change("constant", name, f"{name!r} is now {'nearly ' * after.is_used}constant")
    yield from (Change("added", name, f"{name!r} is new") for name in now)


def pair_changes(
    old: Snapshot, new: Snapshot, limit: float, counts: PairFilter | None = None
) -> list[list[Change]]:
    """The pairs that moved or turned, grouped under the fewest columns that account for them, worst first."""
    names, before, after = _shared(old, new)
    moved = _fell(before, after, limit) | _fell(after, before, limit)
    turned = before.direction * after.direction < 0
    is_open = (moved | turned) & (counts(names) if counts else True)
    size = np.where(
        is_open, np.where(turned, after.score + before.score, np.abs(after.score - before.score)), 0
    )
    # Of two columns that share their only change, suspect the one with no strong relation left intact.
    intact = np.where(is_open, 0, np.nan_to_num(np.minimum(before.low, after.low))).max(axis=1, initial=0)
    open_counts, groups = is_open.sum(axis=1), []
    while open_counts.any():
        x = np.lexsort((intact, -open_counts))[0]
        partners = np.flatnonzero(is_open[x])
        partners = partners[np.argsort(-size[x, partners], kind="stable")]
        changes = [_pair_change(names, (int(x), int(y)), before, after) for y in partners]
        groups.append((size[x, partners].sum(), changes))
        is_open[x], is_open[:, x], open_counts[x] = False, False, 0
        open_counts[partners] -= 1
    return [changes for _, changes in sorted(groups, key=lambda group: -group[0])]


def comparable_pairs(old: Snapshot, new: Snapshot, counts: PairFilter | None = None) -> int:
    """How many pairs had the rows, on both sides, for a change to show."""
    names, before, after = _shared(old, new)
    is_judged = (before.high - np.maximum(before.low, 0) < 1) & (after.high - np.maximum(after.low, 0) < 1)
    return int(np.triu(is_judged & (counts(names) if counts else True), 1).sum())


def _shared(old: Snapshot, new: Snapshot) -> tuple[list[str], PairScores, PairScores]:
    kinds = {column.name: column.kind for column in new.columns if column.is_used}
    names = [
        column.name for column in old.columns if column.is_used and kinds.get(column.name) == column.kind
    ]
    before, after = (side.pairs.among(np.isin(side.used, names)) for side in (old, new))
    if old.version != new.version:
        # Only the steady score is the same in both formats.
        before, after = before._replace(score=before.steady), after._replace(score=after.steady)
    return names, before, after


def _fell(higher: PairScores, lower: PairScores, limit: float) -> Bools:
    """The two sides' margins, towards each other, add as independent errors do."""
    noise = np.hypot(higher.steady - higher.low, lower.high - lower.steady)
    fell: Bools = (higher.score - lower.score > limit) & (higher.steady - lower.steady > noise)
    return fell


def _pair_change(names: Sequence[str], at: tuple[int, int], before: PairScores, after: PairScores) -> Change:
    x, y = names[at[0]], names[at[1]]
    scores = float(before.score[at]), float(after.score[at])
    if before.direction[at] * after.direction[at] < 0:
        verbs = ("rose", "falls") if before.direction[at] > 0 else ("fell", "rises")
        return Change("direction", x, f"{y!r} {verbs[0]} with {x!r}, and now {verbs[1]}", y, *scores)
    first, last = (
        "at most " * bool(np.isinf(side.low[at])) + f"{side.score[at]:.2f}" for side in (before, after)
    )
    return Change("moved", x, f"{x!r} and {y!r} went from {first} to {last}", y, *scores)


def _kind(column: ColumnRecord) -> str:
    return column.kind or ("nested" if column.status == "nested" else "categorical")


def _varying_rows(column: ColumnRecord, side: Snapshot) -> int:
    """Those outside its largest level."""
    if not column.is_used:
        return 0
    return side.n - column.commonest - column.missing * (side.missing == "pairwise")


def _has_dried_up(before: int, after: int, old_n: int, new_n: int) -> bool:
    """Whether too few such rows are left to judge its pairs by, and chance does not explain the fall."""
    if after >= FEWEST_ROWS or 4 * after * old_n > before * new_n:
        return False
    # With no change, each such row is in the new sample with this chance.
    share, rows = new_n / (old_n + new_n), before + after
    logs = (
        log(comb(rows, few)) + few * log(share) + (rows - few) * log(1 - share) for few in range(after + 1)
    )
    return sum(map(exp, logs)) < FALSE_ALARM / 10
