"""Holding each batch of a table, and each group within it, to what a baseline has learned."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.limits import MAX_GROUPS
from gcor_cli.engine.dataset import Dataset
from gcor_cli.gate.learned.batches import Batches, by_values
from gcor_cli.gate.learned.causes import Trial, explained
from gcor_cli.gate.learned.limits import Yardstick
from gcor_cli.gate.learned.measure import Measuring, Profile, Source
from gcor_cli.gate.learned.past import Past
from gcor_cli.gate.learned.series import DUPLICATES, FEWEST_ROWS, ROWS, Key, Series, known, taken
from gcor_cli.gate.learned.swaps import swaps
from gcor_cli.gate.learned.values import Values, read_values
from gcor_cli.gate.learned.wording import Cause
from gcor_cli.gate.snapshot import is_selected

IsAllowed = Callable[[str | None, str | None], bool]
"""Whether the user has exempted a pair, or with None for the second, a column."""


@frozen
class Ruling:
    """On one batch, or on one group's rows in it."""

    rows: int
    judged: int
    causes: Sequence[Cause]
    group: str | None = None
    scope: str | None = None
    """The SQL that picks the group's rows."""


class Judge:
    def __init__(self, dataset: Dataset, past: Past, is_allowed: IsAllowed) -> None:
        table, reading = dataset.table, dataset.table.reading
        self.past, self.is_allowed, self.table = past, is_allowed, table
        # A column that the user leaves out has not vanished.
        self.expected = [name for name in past.judged if is_selected(name, reading)]
        present = [name for name in self.expected if name in table.positions]
        columns = [self._as_learned(column) for column in read_values(table, present)]
        self.source = Source(table, columns, dataset.progress)
        self.is_complete = len(columns) == len(past.judged)

    def rulings(self, batches: Batches) -> list[list[Ruling]]:
        """For each batch: that on its whole, and then those on its groups that add to it."""
        named = {*self.past.columns, batches.column}
        gone = [name for name in self.expected if name not in self.table.positions]
        new = [name for name in self.table.selected if name not in named]
        settled = [Cause("vanished", name, None, f"{name!r} has vanished") for name in gone]
        settled += [Cause("added", name, None, f"{name!r} is new", is_warning=True) for name in new]
        if not self.source.columns:
            causes = [cause for cause in settled if not self.is_allowed(cause.x, None)]
            return [[Ruling(int(rows), 0, causes)] for rows in batches.sizes]
        measuring = Measuring(self.source, batches)
        profile = self._profile(measuring, self.past.series)
        held = self._held(measuring)
        yardstick = Yardstick(self.past.series, self.past.parts, profile.series[ROWS])
        by_batch = [[*settled, *self._kinds(profile, batch), *held[batch]] for batch in range(len(batches))]
        rulings = [[ruling] for ruling in self._tried(yardstick, profile, batches, by_batch)]
        for batch, ruling in self._of_groups(batches):
            rulings[batch].append(ruling)
        return [_each_once(*own) for own in rulings]

    def _as_learned(self, column: Values) -> Values:
        """Words among its numbers may have made a column text. Then it is their share that matters."""
        if self.past.columns[column.name].kind == "numeric" and column.kind == "categorical":
            with suppress(GcorError):
                table = replace(self.table, forced={**self.table.forced, column.name: "numeric"})
                [numeric] = read_values(table, [column.name])
                return numeric if numeric.warnings else column
        return column

    def _profile(self, measuring: Measuring, followed: Collection[Key]) -> Profile:
        profile = measuring.profile(followed)
        # Rows that differ only in a column which is not read would pass for duplicates.
        series = {
            key: values for key, values in profile.series.items() if self.is_complete or key != DUPLICATES
        }
        return replace(profile, series=series)

    def _held(self, measuring: Measuring) -> list[list[Cause]]:
        warning = Cause("held", None, None, "the baseline already holds these very rows", is_warning=True)
        return [[warning] * (digest in self.past.digests) for digest in measuring.digests()]

    def _kinds(self, profile: Profile, batch: int) -> Iterator[Cause]:
        for column in self.source.columns:
            before, missing = self.past.columns[column.name].kind, profile.series[Key("missing", column.name)]
            if before not in (None, column.kind) and missing[batch] < 1:
                yield Cause(
                    "kind", column.name, None, f"{column.name!r} was {before}, and is now {column.kind}"
                )

    def _tried(
        self, yardstick: Yardstick, profile: Profile, batches: Batches, settled: Sequence[Sequence[Cause]]
    ) -> Iterator[Ruling]:
        trial = Trial(yardstick, profile, self.past.columns)
        breaches, judged = trial.breaches()
        for batch, swapped in enumerate(swaps(yardstick, profile.series, self.past.columns)):
            keys = [key for key in judged[batch] if not self.is_allowed(key.x, key.y)]
            own = [
                breach
                for breach in breaches[batch]
                if not self.is_allowed(*breach.key[1:])
                and not (breach.key == ROWS and batch in batches.unfinished)
            ]
            given, swapped = (
                [cause for cause in causes if not self.is_allowed(cause.x, cause.y)]
                for causes in (settled[batch], swapped)
            )
            yield Ruling(
                int(yardstick.rows[batch]),
                len(keys),
                explained(own, trial.sags(batch) if own else {}, given, swapped),
            )

    def _of_groups(self, batches: Batches) -> Iterator[tuple[int, Ruling]]:
        by, size = self.past.by, len(batches)
        if by is None or by.column not in self.table.positions:
            return
        groups = by_values(self.table, by.column, "`by`").largest(2 * MAX_GROUPS, self.table)
        followed = dict.fromkeys(key for series in self.past.groups.values() for key in series)
        profile = self._profile(Measuring(self.source, batches.crossed(groups, self.table)), followed)
        caution = 1 + 0.2 * float(np.log(len(self.past.groups) + 1))
        slack = _shared_gaps(profile.series, self.past.series, size)
        place = {by.digest(label): at for at, label in enumerate(groups.labels[: 2 * MAX_GROUPS])}
        for digest, past in self.past.groups.items():
            if (at := place.get(digest)) is None:
                own, label = Profile({ROWS: np.zeros(size)}, {ROWS: np.zeros(size)}), f"(gone, {digest})"
                scope = None
            else:
                span, label = slice(at * size, (at + 1) * size), groups.labels[at]
                scope = groups.conditions[at]
                own = Profile(taken(profile.series, span), taken(profile.evidence, span))
            yardstick = Yardstick(past, self.past.parts, own.series[ROWS], caution, slack)
            for batch, ruling in enumerate(self._tried(yardstick, own, batches, [()] * size)):
                yield batch, replace(ruling, group=label, scope=scope)


def _shared_gaps(groups: Series, whole: Series, batches: int) -> Series:
    """When most groups have more gaps than usual, as in a storm, the worst of them may have many more."""
    is_judged, slack = groups[ROWS].reshape(-1, batches).T >= FEWEST_ROWS, {}
    for key in (key for key in groups if key.statistic == "missing" and key in whole):
        shares = (
            own[chosen] for own, chosen in zip(groups[key].reshape(-1, batches).T, is_judged, strict=True)
        )
        typical = np.array([np.median(own) if len(own) > 2 else 0 for own in shares])
        slack[key] = 5 * np.maximum(typical - np.median(known(whole[key])), 0)
    return slack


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
            replace(group, causes=[cause for cause in group.causes if subject(cause) not in general])
            for group in groups
        ),
    ]
