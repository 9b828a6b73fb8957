"""Cutting a table's rows into batches: by file, by a column's values, by time, or into consecutive parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from datetime import timedelta

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.arrays import Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.split import Cut, labelling
from gcor_cli.execute import Stored, in_pieces
from gcor_cli.read import Table

PERIODS = {"day": ("1d", "%Y-%m-%d"), "week": ("1w", "week of %Y-%m-%d"), "month": ("1mo", "%Y-%m")}
MOST_BATCHES = 10_000
ONE_DAY = timedelta(1)


@frozen
class Batches:
    labels: Sequence[str]
    ids: Stored
    """Each row's batch."""
    sizes: Ints
    column: str | None = None
    """The column whose values are the labels."""
    unfinished: frozenset[int] = field(default_factory=frozenset)
    """A first or last period that the table covers only in part. Its row count says nothing."""
    conditions: Sequence[str | None] = ()
    """The SQL that picks each batch's rows, if any does."""
    are_files: bool = False

    @classmethod
    def of(cls, table: Table, labels: Sequence[str], ids: Iterable[Ints]) -> Batches:
        kept = table.executor.caller_store.keep(ids, table.rows, np.min_scalar_type(len(labels)))
        sizes = sum(np.bincount(piece, minlength=len(labels)) for piece in in_pieces(kept, _step(table)))
        return cls(labels, kept, np.asarray(sizes), conditions=[None] * len(labels))

    def __len__(self) -> int:
        return len(self.labels)

    def rows_of(self, batch: int) -> pl.Series:
        return pl.concat(pl.Series(piece == batch) for piece in in_pieces(self.ids))

    def with_short_ends_unfinished(self) -> Batches:
        """An export seldom starts and ends on a batch's edge, and a stub must not set the usual size."""
        least = self.sizes[1:-1].min() if len(self) > 3 else 0
        ends = {end for end in (0, len(self) - 1) if 2 * self.sizes[end] < least}
        return replace(self, unfinished=self.unfinished | ends)

    def crossed(self, groups: Batches, table: Table) -> Batches:
        """Each group's share of each batch: all the batches of the first group, then those of the next."""
        pieces = zip(*(in_pieces(side.ids, _step(table)) for side in (groups, self)), strict=True)
        ids = (group.astype(np.intp) * len(self) + batch for group, batch in pieces)
        crossed = Batches.of(table, [*self.labels] * len(groups), ids)
        unfinished = (batch for batch in range(len(crossed)) if batch % len(self) in self.unfinished)
        return replace(crossed, unfinished=frozenset(unfinished))

    def largest(self, count: int, table: Table) -> Batches:
        """The largest first. If there are more than `count`, one more batch holds the rest."""
        order = np.argsort(-self.sizes, kind="stable")
        place = np.minimum(np.argsort(order), count)
        ids = (place[piece] for piece in in_pieces(self.ids, _step(table)))
        largest = Batches.of(table, [self.labels[batch] for batch in order[: count + 1]], ids)
        return replace(largest, conditions=[self.conditions[batch] for batch in order[: count + 1]])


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


def by_values(table: Table, name: str, role: str, most: int = MOST_BATCHES) -> Batches:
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
    return replace(Batches.of(table, labels, values.places()), column=name, conditions=conditions)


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
    return replace(Batches.of(table, labels, ids), are_files=len(labels) > 1)


def _by_time(table: Table, name: str, period: str) -> Batches:
    pieces = labelling(table, name := names.find(name, table.sheet.names, "`batch`"), "`batch`")
    if pieces.read(0, 1).dtype not in (pl.Date, pl.Datetime):
        raise GcorError(f"`batch`: {name!r} holds no dates, so it cannot be cut by {period}.")
    (every, spelling), column = PERIODS[period], names.quoted(name, '"')
    days = pieces.map(lambda piece: piece.cast(pl.Date))
    periods = Cut.of(days.map(lambda piece: piece.dt.truncate(every)), MOST_BATCHES, f"`batch`: {name!r}")
    starts, day = periods.values, f"CAST({column} AS DATE)"
    conditions = [
        f"{column} IS NULL" if first is None else f"{day} >= '{first}' AND {day} < '{after}'"
        for first, after in zip(
            starts.cast(pl.String), starts.dt.offset_by(every).cast(pl.String), strict=True
        )
    ]
    labels = starts.dt.strftime(spelling).fill_null(names.MISSING_LABEL).to_list()
    batches = replace(Batches.of(table, labels, periods.places()), conditions=conditions)
    if len(batches) < 2:
        return batches
    # A period has been covered if the day beyond the table's end lies in another.
    edges = pl.concat(piece.drop_nulls().unique() for piece in days).sort()[[0, -1]]
    own, beyond = (dates.dt.truncate(every) for dates in (edges, edges + pl.Series([-ONE_DAY, ONE_DAY])))
    return replace(batches, unfinished=frozenset(starts.search_sorted(own.filter(own == beyond))))
