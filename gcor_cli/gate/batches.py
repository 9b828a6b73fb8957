"""Cutting a table's rows into batches: by file, by a column's values, by time, or into consecutive parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.split import Cut, labelling
from gcor_cli.execute import Stored, in_pieces
from gcor_cli.facts.values import as_numbers
from gcor_cli.gate.calendar import DAY, MOST_PERIODS, PERIODS
from gcor_cli.read import Pieces, Table


@frozen
class Batches:
    labels: Sequence[str]
    ids: Stored
    """Each row's batch. For a row that is in none, the number of batches."""
    sizes: Ints
    column: str | None = None
    """The column whose values are the labels."""
    unfinished: frozenset[int] = field(default_factory=frozenset)
    """A first or last period that the table covers only in part. Its row count says nothing."""
    conditions: Sequence[str | None] = ()
    """The SQL that picks each batch's rows, if any does."""
    files: Sequence[str] = ()
    """If the batches are files among others: each as the user would name it."""
    period: str | None = None
    times: Floats | None = None
    """When each starts, if they are periods or dates."""

    @classmethod
    def of(cls, table: Table, labels: Sequence[str], ids: Iterable[Ints]) -> Batches:
        kept = table.executor.caller_store.keep(ids, table.rows, np.min_scalar_type(len(labels)))
        sizes = sum(np.bincount(piece, minlength=len(labels) + 1) for piece in in_pieces(kept, _step(table)))
        return cls(labels, kept, np.asarray(sizes)[:-1], conditions=[None] * len(labels))

    def __len__(self) -> int:
        return len(self.labels)

    def rows_of(self, batch: int) -> pl.Series:
        return pl.concat(pl.Series(piece == batch) for piece in in_pieces(self.ids))

    def with_short_ends_unfinished(self) -> Batches:
        """An export seldom starts and ends on a batch's edge, and a stub must not set the usual size."""
        least = self.sizes[1:-1].min() if len(self) > 3 else 0
        ends = {end for end in (0, len(self) - 1) if 2 * self.sizes[end] < least}
        return replace(self, unfinished=self.unfinished | ends)

    def only(self, chosen: Ints, table: Table) -> Batches:
        """These, in this order."""
        place = np.full(len(self) + 1, len(chosen))
        place[chosen] = np.arange(len(chosen))
        ids = (place[piece] for piece in in_pieces(self.ids, _step(table)))
        own = Batches.of(table, [self.labels[batch] for batch in chosen.tolist()], ids)
        return replace(
            self,
            **{name: getattr(own, name) for name in ("labels", "ids", "sizes")},
            unfinished=frozenset(place[list(self.unfinished)].tolist()) - {len(chosen)},
            conditions=[self.conditions[batch] for batch in chosen.tolist()],
            files=[self.files[batch] for batch in chosen.tolist() if self.files],
            times=None if self.times is None else self.times[chosen],
        )

    def crossed(self, groups: Batches, table: Table) -> Batches:
        """Each group's share of each batch: all the batches of the first group, then those of the next."""
        pieces, count = (
            zip(*(in_pieces(side.ids, _step(table)) for side in (groups, self)), strict=True),
            len(self),
        )
        cells = count * len(groups)
        ids = (
            np.where(batch < count, np.minimum(group.astype(np.intp) * count + batch, cells), cells)
            for group, batch in pieces
        )
        return Batches.of(table, [*self.labels] * len(groups), ids)


def cut(table: Table, batch: str | None) -> Batches:
    if batch is None:
        return as_one(table)
    if not isinstance(batch, str):
        raise GcorError(f"`batch` must be text, not {batch!r}.")
    if batch == "file":
        return _by_file(table)
    name, colon, period = batch.rpartition(":")
    if not colon or names.tidy(batch) in table.sheet.names:
        return by_values(table, batch, "`batch`")
    if period not in PERIODS:
        raise GcorError(f"`batch`: a period is one of {', '.join(PERIODS)}, not {period!r}.")
    return _by_time(table, name, period)


def as_one(table: Table) -> Batches:
    return Batches([""], np.broadcast_to(np.uint8(0), table.rows), np.array([table.rows]), conditions=[None])


def in_parts(table: Table, count: int) -> Batches:
    return Batches.of(table, [""] * count, (rows * count // table.rows for rows in positions(table)))


def by_values(table: Table, name: str, role: str, most: int = MOST_PERIODS) -> Batches:
    """In the order of the values. Rows with none come first, so that they never pass for the latest."""
    pieces = labelling(table, name := names.find(name, table.sheet.names, role), role)
    dtype, column = pieces.read(0, 1).dtype, names.quoted(name, '"')
    remedy = f" Cut it by time, as in {name}:day." * (dtype.is_temporal() and role == "`batch`")
    values = Cut.of(pieces, most, f"{role}: {name!r}", remedy)
    conditions = [
        f"{column} IS NULL"
        if label is None
        else f"{column} = {label if dtype.is_numeric() else names.quoted(label)}"
        for label in values.labels
    ]
    labels = [names.MISSING_LABEL if label is None else label for label in values.labels]
    times = as_numbers(values.values) if dtype in (pl.Date, pl.Datetime) else None
    return replace(
        Batches.of(table, labels, values.places()), column=name, conditions=conditions, times=times
    )


def positions(table: Table) -> Iterator[Ints]:
    rows, step = table.rows, _step(table)
    return (np.arange(start, min(start + step, rows)) for start in range(0, rows, step))


def _step(table: Table) -> int:
    return table.executor.budget.piece_rows


def _by_file(table: Table) -> Batches:
    labels, sizes = zip(*table.sheet.files, strict=True)
    ends = np.cumsum(sizes)
    if table.mask is not None:
        ends = np.array([table.mask[:end].sum() for end in ends.tolist()])
    ids = (np.searchsorted(ends, rows, "right") for rows in positions(table))
    return replace(Batches.of(table, labels, ids), files=labels * (len(labels) > 1))


def _by_time(table: Table, name: str, period: str) -> Batches:
    pieces = labelling(table, name := names.find(name, table.sheet.names, "`batch`"), "`batch`")
    if pieces.read(0, 1).dtype not in (pl.Date, pl.Datetime):
        raise GcorError(f"`batch`: {name!r} holds no dates, so it cannot be cut by {period}.")
    (every, spelling, _), column = PERIODS[period], names.quoted(name, '"')
    local = table.wall_clock(name)
    moments = replace(local, step=min(local.step, pieces.step)).map(
        lambda piece: piece.cast(pl.Datetime("ms"))
    )
    periods = Cut.of(moments.map(lambda piece: piece.dt.truncate(every)), MOST_PERIODS, f"`batch`: {name!r}")
    starts, is_daily = periods.values, pieces.read(0, 1).dtype == pl.Date
    if is_daily and period == "hour":
        raise GcorError(f"`batch`: {name!r} holds days, so it cannot be cut by hour.")
    edges = (own.dt.strftime("%F" if is_daily else "%F %T") for own in (starts, starts.dt.offset_by(every)))
    conditions = [
        f"{column} IS NULL" if first is None else f"{column} >= '{first}' AND {column} < '{after}'"
        for first, after in zip(*edges, strict=True)
    ]
    # `where` sees UTC, so a period on another clock is picked by its own first and last moments.
    if (
        not (own := replace(pieces, step=moments.step))
        .read(0, head := min(own.step, own.length))
        .equals(local.read(0, head))
    ):
        conditions = _between_ends(column, own, periods)
    labels = starts.dt.strftime(spelling).fill_null(names.MISSING_LABEL).to_list()
    batches = Batches.of(table, labels, periods.places())
    batches = replace(batches, conditions=conditions, period=period, times=as_numbers(starts))
    if len(batches) < 2 or period in ("hour", "day"):
        return batches
    # A period has been covered if the day beyond the table's end lies in another.
    ends = pl.concat(piece.drop_nulls().dt.truncate("1d").unique() for piece in moments).sort()[[0, -1]]
    inside, beyond = (
        dates.dt.truncate(every) for dates in (ends, ends + pl.Series([-DAY, DAY], dtype=pl.Duration("ms")))
    )
    return replace(batches, unfinished=frozenset(starts.search_sorted(inside.filter(inside == beyond))))


def _between_ends(column: str, times: Pieces, periods: Cut) -> list[str]:
    first, last = pl.col("first").min(), pl.col("last").max()
    frames = (
        pl.DataFrame({"at": at, "first": own, "last": own})
        for own, at in zip(times, periods.places(), strict=True)
    )
    ends = (
        pl.concat(frame.group_by("at").agg(first, last) for frame in frames).group_by("at").agg(first, last)
    )
    return [
        f"{column} IS NULL" if start is None else f"{column} >= '{start}' AND {column} <= '{end}'"
        for _, start, end in ends.sort("at").rows()
    ]
