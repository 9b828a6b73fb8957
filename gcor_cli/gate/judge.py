"""Holding each batch of a delivery, and each group within it, to a baseline."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from gcor_cli.core.frozen import frozen
from gcor_cli.gate.baseline.model import WHOLE, Baseline
from gcor_cli.gate.blame import Cause, Sags, explained
from gcor_cli.gate.delivery import Delivery, Group
from gcor_cli.gate.series import FEWEST_ROWS, ROWS, Key
from gcor_cli.gate.statistics.statistic import Breach
from gcor_cli.gate.swaps import swaps
from gcor_cli.gate.yardstick import Held, Yardstick

type IsAllowed = Callable[[str | None, str | None], bool]
"""Whether the user has exempted a pair, or with None for the second, a column."""
type Moves = Callable[[int], tuple[Sequence[Breach], Sags, int]]
"""For a batch: the scores that moved too far, how far the others sagged, and how many were compared."""

# Each group is a chance of a false alarm, so limits widen by this times the logarithm of their number.
GROUP_CAUTION = 0.2
# A column is guarded only weakly if its numbers could grow so many times and pass.
WIDE = 10


@frozen
class Ruling:
    """On one batch, or on one group's rows in it."""

    digest: str
    label: str | None
    scope: str | None
    rows: int
    judged: int
    causes: Sequence[Cause]
    breached: Sequence[Key]
    held: Held | None
    """Not kept for a group that passes, since a long replay has many."""

    @property
    def unjudged(self) -> list[Key]:
        """For a lone batch."""
        return [
            key
            for key, excess in zip(self.keys, self.held.excess[:, 0] if self.held else (), strict=True)
            if np.isnan(excess)
        ]

    @property
    def keys(self) -> Sequence[Key]:
        return self.held.keys if self.held else ()


def judge(
    baseline: Baseline,
    delivery: Delivery,
    is_allowed: IsAllowed,
    moves: Moves | None = None,
    is_diff: bool = False,
) -> list[list[Ruling]]:
    """For each batch: the ruling on its whole, and then those on its groups."""

    def rulings(group: Group, caution: float) -> Iterator[Ruling]:
        record, is_whole = baseline.records[group.digest], group.digest == WHOLE
        profile = group.profile.compared(record.series, is_learning=False)
        held = Yardstick(baseline, record, caution, is_diff).hold(profile, delivery.batches)
        is_open = np.array([not _is_exempt(key, is_allowed) for key in held.keys])
        held.excess[~is_open] = np.nan
        for batch, swapped in enumerate(swaps(baseline, record, profile, caution)):
            rows, judged = int(profile.series[ROWS][batch]), int((~np.isnan(held.excess[:, batch])).sum())
            breaches = [
                replace(
                    breach,
                    examples=profile.examples(breach.key, batch, record.series, baseline.labels),
                    twin=profile.twin(breach.key.columns[0], batch)
                    if breach.key.statistic == "copies" and profile.patterns
                    else None,
                )
                for breach in held.breaches(batch)
            ]
            sags = _sags(held, batch) if breaches else {}
            if moves and is_whole:
                moved, more_sags, compared = moves(batch)
                breaches, sags, judged = [*breaches, *moved], {**more_sags, **sags}, judged + compared
            settled = [*(_schema(baseline, delivery, batch) if is_whole else ()), *swapped]
            causes = explained(breaches, sags, [own for own in settled if not is_allowed(own.x, own.y)])
            if is_whole and not rows:
                causes = [Cause("rows", None, None, "no rows", [own for own in breaches if own.key == ROWS])]
            yield Ruling(
                group.digest,
                group.label,
                group.scope,
                rows,
                judged,
                causes,
                [own.key for own in breaches],
                held if is_whole or causes else None,
            )

    caution = 1 + GROUP_CAUTION * float(np.log(len(baseline.records)))
    by_group = [list(rulings(Group(WHOLE, None, None, delivery.whole), 1))]
    by_group += (
        list(rulings(group, caution)) for group in delivery.groups() if group.digest in baseline.records
    )
    return [_each_once(*own) for own in zip(*by_group, strict=True)]


def _is_exempt(key: Key, is_allowed: IsAllowed) -> bool:
    """A formula or a key is exempt if any pair of its columns is."""
    if len(key.columns) > 2:
        return any(is_allowed(x, y) for x, y in combinations(key.columns, 2))
    return is_allowed(*(*key.columns, None, None)[:2])


def weakly_guarded(baseline: Baseline, held: Held) -> dict[str, str]:
    """The columns whose values could go badly wrong and pass, and why."""
    is_judged = ~np.isnan(held.excess).all(axis=1)
    place = {key: at for at, key in enumerate(held.keys) if is_judged[at]}
    weak = {}
    for name, column in baseline.known.items():
        if column.role == "forgotten" or (column.is_judged and column.kind is None):
            weak[name] = "no history"
        elif column.role == "moving" and column.kind != "temporal":
            weak[name] = "follows the batch"
        elif (at := place.get(Key("level", (name,)))) is not None and (
            held.high[at] / WIDE > held.forecast[at]
        ).all():
            weak[name] = "varies widely"
    return weak


def _schema(baseline: Baseline, delivery: Delivery, batch: int) -> Iterator[Cause]:
    yield from (Cause("vanished", name, None, f"{name!r} has vanished") for name in delivery.gone)
    yield from (Cause("added", name, None, f"{name!r} is new", is_warning=True) for name in delivery.new)
    past = baseline.records[WHOLE].series
    for name, column in delivery.columns.items():
        before = baseline.known.get(name, column)
        has_values = delivery.whole.series[Key("missing", (name,))][batch] < 1
        if before.is_judged and before.kind not in (None, column.kind) and has_values:
            yield Cause("kind", name, None, f"{name!r} was {before.kind}, and is now {column.kind}")
        elif (
            has_values
            and Key("dates", (name,), "low") in past
            and delivery.salt
            and Key("dates", (name,)) not in delivery.whole.sets
        ):
            yield Cause("kind", name, None, f"{name!r} held dates, and now holds durations or times of day")


def _sags(held: Held, batch: int) -> Sags:
    return {
        key.columns: float(1 - held.values[at, batch] / max(held.forecast[at, batch], 0.01))
        for at, key in enumerate(held.keys)
        if key.statistic == "strength" and not np.isnan(held.excess[at, batch])
    }


def _each_once(whole: Ruling, *groups: Ruling) -> list[Ruling]:
    """A fault in most of the groups belongs to the whole. One in a few is reported for those alone."""

    def subject(cause: Cause) -> str:
        return cause.x or f"\0{cause.name}"

    counts = Counter(name for group in groups for name in {subject(cause) for cause in group.causes})
    failed = {subject(cause) for group in groups for cause in group.causes if not cause.is_warning}
    judged = sum(group.rows >= FEWEST_ROWS for group in groups)

    def is_of_a_few(cause: Cause) -> bool:
        # Their warnings do not account for a failure, which may lie in rows that no learned group has.
        is_as_grave = cause.is_warning or subject(cause) in failed
        return (
            cause.name not in ("kind", "vanished")
            and 0 < counts[subject(cause)] <= judged / 2
            and is_as_grave
        )

    general = {subject(cause) for cause in whole.causes if not is_of_a_few(cause)}
    return [
        replace(whole, causes=[cause for cause in whole.causes if subject(cause) in general]),
        *(
            replace(group, causes=[own for own in group.causes if subject(own) not in general])
            for group in groups
        ),
    ]
