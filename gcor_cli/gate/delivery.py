"""A table's batches, measured so that a baseline can judge them or learn them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.limits import MAX_GROUPS
from gcor_cli.core.names import is_selected
from gcor_cli.engine.dataset import Dataset
from gcor_cli.facts.values import Values, read_values
from gcor_cli.gate.baseline.model import WHOLE, Baseline, Batch, Known
from gcor_cli.gate.batches import Batches, by_values
from gcor_cli.gate.calendar import PERIODS, TIMES, Period
from gcor_cli.gate.profile import Profile, of_columns, of_mappings, of_several
from gcor_cli.gate.roles import followed_pairs, with_roles
from gcor_cli.gate.sample.source import Batched, Source
from gcor_cli.gate.series import ROWS, Key
from gcor_cli.gate.statistics import of_kind
from gcor_cli.gate.statistics.statistic import OfSeveral

# So many batches of groups are measured at a time, which bounds the sample.
CELLS_AT_ONCE = 500


class Group(NamedTuple):
    digest: str
    label: str | None
    scope: str | None
    """The SQL that picks its rows."""
    profile: Profile


@frozen
class Delivery:
    batches: Sequence[Batch]
    whole: Profile
    groups: Callable[[], Iterable[Group]]
    """They are measured as they are asked for, and may cover only the latest batches."""
    columns: Mapping[str, Known]
    """Those that were measured, as they are in this table."""
    gone: Sequence[str]
    new: Sequence[str]
    salt: str

    def at(self, batch: int) -> Delivery:
        span = slice(batch - len(self.batches), batch - len(self.batches) + 1 or None)
        groups = [group._replace(profile=group.profile.at(span)) for group in self.groups()]
        return replace(self, batches=self.batches[span], whole=self.whole.at(span), groups=lambda: groups)


def open_source(dataset: Dataset, baseline: Baseline, with_new: bool) -> Source:
    """The columns that the baseline judges, read as it knows them, and perhaps those that it has not met."""
    table = dataset.table
    labels = {name for name, column in baseline.known.items() if column.role == "label"}
    wanted = sorted(set(table.selected) - labels if with_new else set(table.selected) & {*baseline.judged})
    as_written = cache(table.as_written)

    def as_learned(column: Values) -> Values:
        """Tonight's codes may happen to be all digits, and words among numbers may outnumber them."""
        kind = own.kind if (own := baseline.known.get(column.name)) else None
        is_parsed = table.sheet.body.dtypes[table.positions[column.name]].is_float()
        if kind == "categorical" and is_parsed:
            is_misread = column.kind == kind or all((piece == piece.floor()).all() for piece in column.pieces)
        else:
            is_misread = {kind, column.kind} == {"numeric", "categorical"} and column.name not in table.forced
        if kind and is_misread:
            with suppress(GcorError):
                source = as_written() if is_parsed else table
                [column] = read_values(
                    replace(source, forced={**table.forced, column.name: kind}), [column.name]
                )
        return column

    return Source(table, list(map(as_learned, read_values(table, wanted))), dataset.progress)


def deliver(
    source: Source,
    batches: Batches,
    baseline: Baseline,
    *,
    is_searching: bool = False,
    are_parts: bool = False,
    latest_of_groups: int | None = None,
    with_mappings: bool = False,
) -> Delivery:
    """`is_searching` also looks for keys, relations, lookups and formulas that are not followed yet."""
    table, batched, past = source.table, Batched(source, batches), baseline.records[WHOLE].series
    digests = batched.digests()
    salt = baseline.salt or digests[-1]
    profile = of_columns(batched, past, salt, is_searching)
    times = _times(profile, PERIODS[baseline.period or "day"]) if batches.times is None else batches.times
    records = [
        Batch(digest, None if np.isnan(time) else time, are_parts, at in batches.unfinished)
        for at, (digest, time) in enumerate(zip(digests, times.tolist(), strict=True))
    ]
    kinds = {
        column.name: Known(column.name, column.kind, column.name in table.forced, "steady")
        if np.any(profile.series[Key("missing", (column.name,))] < 1)
        else Known(column.name, None, False, "steady")
        for column in source.columns
    }
    columns = with_roles(kinds, baseline, profile, records)
    followed = [*past, *(followed_pairs(batched, columns, profile) if is_searching else ())]
    moving = [name for name, own in columns.items() if own.role != "steady"]
    for statistic in of_kind(OfSeveral) if is_searching else ():
        followed += statistic.found(batched, past, moving)
    profile = profile.adding(of_several(batched, dict.fromkeys(followed)))
    if with_mappings:
        profile = profile.adding(dict(of_mappings(batched, followed, past, salt)))
    # Rows that differ only in a column which is not read would pass for duplicates.
    if not {*baseline.judged} <= columns.keys():
        profile = replace(
            profile, series={key: own for key, own in profile.series.items() if key != Key("duplicates")}
        )
    groups = partial(_groups, source, batches, replace(baseline, salt=salt), profile, latest_of_groups)
    # A column that the user leaves out has not vanished.
    gone = [
        name for name in baseline.judged if name not in table.positions and is_selected(name, table.reading)
    ]
    new = [name for name in table.selected if name != batches.column and baseline.is_new(name)]
    return Delivery(records, profile, groups, columns, gone, new, salt)


def _times(profile: Profile, period: Period) -> Floats:
    """Each batch's period, if some column's dates lie within about one."""
    spans = {
        key.columns: np.nan_to_num(own, nan=np.inf).min()
        for key, own in profile.series.items()
        if key.statistic == "span"
    }
    if not spans or spans[closest := min(spans, key=spans.__getitem__)] > period.days + 1:
        return np.full(len(profile), np.nan)
    middles = np.median(profile.sets[Key("dates", closest)].values[2:], axis=0)
    return np.array(
        [period.start(time) if TIMES[0] <= time < TIMES[1] else np.nan for time in middles.tolist()]
    )


def _groups(
    source: Source, batches: Batches, baseline: Baseline, whole: Profile, latest: int | None
) -> Iterator[Group]:
    """The largest, those that the baseline knows, and one with no rows for each that has gone."""
    table = source.table
    if baseline.by is None or baseline.by not in table.positions:
        return
    if latest and latest < len(batches):
        batches = batches.only(np.arange(len(batches))[-latest:], table)
    groups, size = by_values(table, baseline.by, "`by`"), len(batches)
    largest = np.argsort(-groups.sizes, kind="stable")[: 2 * MAX_GROUPS].tolist()
    digests = {at: baseline.group_digest(groups.labels[at]) for at in largest}
    room = MAX_GROUPS + 1 - len(baseline.records)
    chosen = [at for at in largest if digests[at] in baseline.records]
    chosen += [at for at in largest if digests[at] not in baseline.records][: room if latest else 0]
    for start in range(0, len(chosen), step := max(CELLS_AT_ONCE // size, 1)):
        some = chosen[start : start + step]
        batched = Batched(source, batches.crossed(groups.only(np.array(some), table), table))
        profile = of_columns(batched, whole.series, None, is_searching=False).adding(
            of_several(batched, whole.series)
        )
        profile = replace(
            profile, series={key: own for key, own in profile.series.items() if key in whole.series}
        )
        for place, at in enumerate(some):
            own = profile.at(slice(place * size, (place + 1) * size))
            yield Group(digests[at], groups.labels[at], groups.conditions[at], own)
    for digest in sorted(baseline.records.keys() - {WHOLE, *digests.values()}):
        label = baseline.labels.get(digest, f"(gone, {digest})")
        yield Group(digest, label, None, Profile({ROWS: np.zeros(size)}, {ROWS: np.zeros(size)}))
