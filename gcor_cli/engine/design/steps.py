"""A table as series: a cell for each unit at each time, in order, with the mean of its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.design.layout import Layout, Units
from gcor_cli.engine.design.rows import hashed, in_rows
from gcor_cli.engine.design.times import Times
from gcor_cli.execute import Stored
from gcor_cli.read import Pieces, Table, is_text

# A sample of a panel reaches at least this far back.
FEWEST_STEPS = 64
# Times are regular if this share of their gaps are whole numbers of steps.
REGULAR = 0.8


@frozen
class Steps:
    cells: Stored
    """Each row's cell, or one past the last if it has none."""
    times: Floats
    units: Ints
    places: Ints
    """Each cell's number of steps from the start. No lag reaches from one unit to another."""
    follows: Ints
    """The cells that come a usual step after the one before them."""
    is_whole: bool
    """Whether no cell was left out."""
    has_means: bool
    """Whether some cell has several rows."""

    @classmethod
    def of(cls, layout: Layout, table: Table, most: int) -> Steps:
        """Of the latest times, and of as many units as fit in `most` cells."""
        times = layout.times or Times.of(replace(table, mask=None), [], False)
        assert times, "one row has no unit"
        count, since = layout.units.count if layout.units else 1, -np.inf
        if layout.times and min(table.rows, count * times.tally.distinct) > most:
            reach = (times.last - times.first) * max(FEWEST_STEPS, most / count) / times.tally.distinct
            # The last time may be a far-off placeholder, with no other within reach.
            since = min(times.last - reach, times.recent - times.least_step / 2)
        layout, store = replace(layout, times=times), table.executor.store

        def keys() -> Iterator[tuple[Ints, Floats]]:
            pieces = zip(layout.cell_keys(table), in_rows(table, times.values), strict=True)
            return ((own, np.where(values > since, values, np.nan)) for own, [values] in pieces)

        def work(_: None) -> Steps:
            found: list[Ints] = []
            for own, values in keys():
                found.append(own[values == values])
                if sum(map(len, found)) > 2 * most:
                    found = [_distinct(found)[-most - 1 :]]
            every = _distinct(found)
            kept = every[-most:]
            sums = np.zeros((2, len(kept) + 1))

            def cells() -> Iterator[Ints]:
                for own, values in keys():
                    is_in = (values == values) & (own >= kept.min(initial=2**64 - 1))
                    places = np.full(len(own), len(kept))
                    places[is_in] = kept.searchsorted(own[is_in])
                    np.add.at(sums[0], places, 1)
                    sums[1][places] = values
                    yield places

            stored = store.keep(cells(), table.rows, np.min_scalar_type(len(kept)))
            rows, when = sums[:, :-1]
            units = kept >> times.bits << times.bits
            is_whole = len(every) <= most and since == -np.inf
            return cls(stored, when, units, *_places(when, units, times), is_whole, bool((rows > 1).any()))

        [steps] = table.executor.map(work, [None], lambda _: layout.stored)
        return steps

    def __len__(self) -> int:
        return len(self.times)

    def later(self, lag: int) -> Ints:
        """For each cell, the one so many steps after it, or one past the last if there is none."""
        guess = np.arange(lag, len(self) + lag).clip(0, len(self) - 1)
        astray = np.flatnonzero(self.places[guess] != self.places + lag)
        wanted = self.places[astray] + lag
        found = self.places.searchsorted(wanted).clip(max=len(self) - 1)
        guess[astray] = np.where(self.places[found] == wanted, found, len(self))
        return guess

    def rows_later(self, lag: int) -> Ints:
        """The same for each row, where no cell has two. None is one past the last row."""
        cells = self.cells[:]
        row_of_cell = np.empty(len(self) + 1, np.intp)
        row_of_cell[cells] = np.arange(len(cells))
        row_of_cell[-1] = len(cells)
        return row_of_cell.take(np.append(self.later(lag), len(self))).take(cells)

    def means(self, table: Table, wanted: Sequence[str], weights: Floats | None) -> list[Floats]:
        """For each numeric column, an item for each cell."""
        columns, cells, size = table.map(lambda column: column.again, wanted), self.cells, len(self) + 1

        def mean(column: Pieces) -> Floats:
            sums, done = np.zeros((2, size)), 0
            for piece in column:
                rows = slice(done, done := done + len(piece))
                chosen = np.flatnonzero(cells[rows] < size - 1)
                values = _numbers(piece.gather(chosen))
                chosen, values = chosen[np.isfinite(values)], values[np.isfinite(values)]
                own = np.ones(len(chosen)) if weights is None else weights[rows][chosen]
                sums += [np.bincount(cells[rows][chosen], part, size) for part in (own * values, own)]
            return ratio(sums[0], sums[1], np.nan)[:-1]

        return list(table.executor.map(mean, list(columns), lambda _: [cells]))

    def changes(self, values: Floats) -> Floats:
        """Each value less that of a step before. Longer gaps would make large changes come together."""
        found = np.full(len(self), np.nan)
        found[self.follows] = rounded(values[self.follows] - values[self.follows - 1], values)
        return found

    def layout_like(self, layout: Layout) -> Layout:
        """That of a table with a row for each cell."""
        times = layout.times and replace(layout.times, values=self.times)
        units = layout.units and Units(self.units, len(np.unique(self.units)))
        return Layout(replace(layout.design, has_copies=False), times, units)


def rounded(differences: Floats, values: Floats) -> Floats:
    """So that 0.3 − 0.2 ties with 0.2 − 0.1, and the order of a sum does not show."""
    grain = np.ldexp(1.0, np.frexp(np.abs(np.nan_to_num(values)).max(initial=0))[1] - 42) or 1
    return np.asarray(np.round(differences / grain) * grain)


def _numbers(values: pl.Series) -> Floats:
    """A label gets a number that only tells it from the others."""
    if is_text(values):
        return np.where(values.is_null().to_numpy(), np.nan, hashed(values) >> 24)
    return values.to_physical().cast(pl.Float64).to_numpy()


def _distinct(keys: Sequence[Ints]) -> Ints:
    ordered = np.sort(np.concatenate(keys))
    return ordered[np.diff(ordered, append=ordered[-1:] + 1) != 0]


def _places(when: Floats, units: Ints, times: Times) -> tuple[Ints, Ints]:
    is_next = units[1:] == units[:-1]
    if not is_next.any():
        return np.arange(len(when)) << 32, np.empty(0, np.intp)
    if times.has_dates and times.least_step == 1 and times.last - times.first > 21:
        # A weekday that never occurs is no step.
        weeks, days = np.divmod(when.astype(np.int64), 7)
        occurs = np.bincount(days, minlength=7) > 0
        when = np.asarray(weeks * occurs.sum() + occurs.cumsum()[days], np.float64)
    gaps = np.diff(when)
    usual = gaps[is_next]
    step = usual[usual < 1.5 * np.quantile(usual, 0.1)].mean()
    counts = np.maximum(np.round(gaps / step), 1)
    if (np.abs(gaps / step - counts) < 0.2)[is_next].mean() < REGULAR:
        step, counts = np.median(usual), np.ones(len(gaps))
    places = np.where(is_next, np.minimum(counts, 2**20), 2**20).astype(np.int64).cumsum()
    return np.append(0, places), 1 + np.flatnonzero(is_next & (np.abs(gaps / step - 1) < 0.5))
