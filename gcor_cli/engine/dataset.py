"""A table's columns as levels. Each is read and binned when a question first needs it, and then kept."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from functools import cache, cached_property, partial, reduce
from itertools import compress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core import names
from gcor_cli.core.arrays import Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Engine, Method, grouped
from gcor_cli.core.progress import Progress, no_progress
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.correlation import Numbers
from gcor_cli.engine.design.weights import Weights, weighed_rows
from gcor_cli.engine.levels.binning import discretize
from gcor_cli.engine.levels.ladders import Ladder, ladder_for_ranking, ladder_of_k
from gcor_cli.engine.levels.skipping import SkipStatus, skip_status
from gcor_cli.engine.levels.views import View, seen_as
from gcor_cli.engine.run import Run, Skipped
from gcor_cli.read import Column, Data, Since, Table, open_table
from gcor_cli.stats.crosstabs import FEWEST_ROWS
lazy from gcor_cli.engine.design.finding import find_layout
lazy from gcor_cli.engine.design.layout import Layout
lazy from gcor_cli.engine.design.rows import held_table
lazy from gcor_cli.engine.design.steps import Steps
lazy from gcor_cli.engine.detrending import detrended
lazy from gcor_cli.engine.strata import FINEST_K, conditioned

# A dataclass looks up the names in its annotations, and would load them in every run.
type FindsLayout = Callable[[], Layout]

# Series are looked at in at most so many steps, and fewer in a wide table.
MOST_STEPS, MOST_STEP_CELLS = 2**15, 2**23
CHANGE_KS = (2, 4)


class _Entry(NamedTuple):
    column: Coded | Skipped
    variants: list[Coded]
    warnings: Sequence[str]
    ks: frozenset[int]
    views: frozenset[View]


@frozen
class Dataset:
    table: Table
    method: Method
    engine: Engine
    progress: Progress
    chosen: Collection[str] = ()
    """The options that the caller set."""
    ladder: Ladder = ladder_of_k
    bins: Mapping[str, Sequence[int]] = frozendict()
    """Level counts from another sample, whose shares the first k follows."""
    never_identifiers: Collection[str] = ()
    statuses: Mapping[str, SkipStatus | None] | None = None
    """Which columns to skip, if that was settled before rows were deleted."""
    spare_ks: Collection[int] = ()
    """Values of k that a later question will need, so that no column is binned twice."""
    find_layout: FindsLayout = lambda: Layout()
    """That of the whole table, which parts of it share."""
    # A copy with other rows or another method starts with none of these.
    _entries: dict[str, _Entry] = field(default_factory=dict, init=False)
    _complete: dict[frozenset[str], Dataset] = field(default_factory=dict, init=False)
    _having: dict[str, Dataset | None] = field(default_factory=dict, init=False)
    _means: dict[str, Floats] = field(default_factory=dict, init=False)
    partitions: dict[bool, Any] = field(default_factory=dict, init=False)

    @property
    def layout(self) -> Layout:
        return self.find_layout()

    @cached_property
    def steps(self) -> Steps:
        most = min(MOST_STEPS, max(MOST_STEP_CELLS // len(self.table.sheet.names), 500))
        return Steps.of(self.layout, self.table, most)

    def means(self, wanted: Sequence[str]) -> list[Floats]:
        """Of numeric columns, in each of `steps`."""
        lacking = [name for name in dict.fromkeys(wanted) if name not in self._means]
        found = self.steps.means(self.table, lacking, self.weights.values if self.weights else None)
        self._means.update(zip(lacking, found, strict=True))
        return [self._means[name] for name in wanted]

    def derived(self, columns: Mapping[str, Floats], layout: Layout) -> Dataset:
        """A small table of figures that were worked out from this one."""
        frame = pl.DataFrame(list(columns.values()), orient="col")
        method = replace(self.method, missing="pairwise", count=None, weight=None, given=())
        table = held_table(self.table, list(columns), frame)
        return Dataset(table, method, self.engine, no_progress, find_layout=lambda: layout)

    def changes(self, columns: Sequence[Coded], given: Sequence[Coded] = ()) -> Binned | None:
        """Of these numeric columns from one step to the next, in a few bins. None if they cannot be had.

        A given column is held still in its values and its changes. Time and unit need no holding.
        """
        design = self.layout.design
        given = [own for own in given if own.name not in (*design.time, *design.unit)]
        if not design.time or len((steps := self.steps).follows) < FEWEST_ROWS:
            return None
        is_label = [own.kind == "categorical" for own in given for _ in range(2)]
        if any(is_label) and steps.has_means:
            return None
        later = {lag: steps.later(lag) for lag in {own.lag for own in columns}}
        means = zip(columns, self.means([own.name for own in columns]), strict=True)
        found = [np.append(steps.changes(values), np.nan)[later[own.lag]] for own, values in means]
        found += (
            own
            for values in self.means([own.name for own in given])
            for own in (values, steps.changes(values))
        )
        # A column that has no change must keep its place.
        named = {str(at): np.nan_to_num(own) if np.isnan(own).all() else own for at, own in enumerate(found)}
        dataset, names = self.derived(named, steps.layout_like(self.layout)), list(named)
        held = names[len(columns) :]
        table = replace(dataset.table, forced=dict.fromkeys(compress(held, is_label), "categorical"))
        dataset = replace(dataset, table=table, method=replace(dataset.method, k=CHANGE_KS[-1], given=held))
        return dataset.binned(names[: len(columns)], lambda *_: CHANGE_KS).with_design()

    @cached_property
    def weights(self) -> Weights | None:
        name = self.method.count or self.method.weight
        return Weights.of(self.table, names.tidy(name), self.method.count is not None) if name else None

    @property
    def n(self) -> int:
        """The rows that the table stands for, or its effective size."""
        return self.weights.total if self.weights else self.table.rows

    @property
    def given(self) -> list[str]:
        return names.match(self.method.given, self.table.sheet.names, "`given`")

    def selected(self, *more: str) -> list[str]:
        """The columns to score, which the weights and the given columns are not."""
        aside = {names.tidy(self.method.count or self.method.weight or ""), *self.given}
        return list(dict.fromkeys([*(name for name in self.table.selected if name not in aside), *more]))

    def find(self, name: str, role: str) -> str:
        # pandas labels columns by integers unless told otherwise.
        if not isinstance(name, str | Integral):
            raise GcorError(f"{role} takes one column's name, not {name!r}.")
        return names.find(name, self.table.sheet.names, role)

    def where(self, rows: pl.Series) -> Dataset:
        """Only these rows, in bins of their own."""
        return replace(self, table=self.table.keeping(rows))

    def having(self, name: str) -> Dataset:
        """Only the rows in which this column is not missing, if there are any."""
        if name not in self._having:
            [rows] = self.table.map(Column.presence, [name])
            self._having[name] = self.where(rows) if 0 < rows.sum() < len(rows) else None
        return self._having[name] or self

    def without_given(self) -> Dataset:
        return replace(self, method=replace(self.method, given=())) if self.method.given else self

    def for_groups(self, by: str) -> Dataset:
        """The rows that `by` cuts into groups. Under casewise deletion, its gaps are no group."""
        return self.having(by) if self.method.missing == "casewise" else self

    def ranking_ladder(self, rows: int, method: Method) -> Sequence[int]:
        """The dataset's own ladder, and finer bins if nobody chose k."""
        return (ladder_for_ranking if method.k is None else self.ladder)(rows, method)

    def binned(
        self, wanted: Sequence[str], ladder: Ladder | None = None, views: Collection[View] = ()
    ) -> Binned:
        if not (given := self.given):
            return self.over(wanted)._binned(wanted, ladder or self.ladder, views)
        if both := [name for name in wanted if name in given]:
            raise GcorError(f"{both[0]!r} is named by `given`, so it cannot also be scored.")
        # Where a given column is missing it is not held fixed, and would act through those rows.
        own = reduce(Dataset.having, given, self.over([*wanted, *given]))
        fine = own._binned([*wanted, *given], lambda rows, _: [max(2, min(rows, FINEST_K))], views)
        for skipped in fine.run.skipped:
            if skipped.name in given:
                raise GcorError(f"`given`: {skipped.sentence}")
        columns, fixed, ladder = fine.only(wanted), fine.only(given).columns, ladder or self.ladder
        ordered = [column for column in fixed if column.levels[fine.run.k].is_ordered]
        if len(ordered) == 1 and (
            ordered[0].kind == "temporal" or ordered[0].name in self.layout.design.time
        ):
            [time] = own.table.map(lambda column: column.again, [ordered[0].name])
            strata = conditioned(replace(columns, columns=[], variants=[]), fixed, ladder).strata
            columns = detrended(columns, time, strata, own.weights) if strata else columns
        return conditioned(columns, fixed, ladder)

    def coded(self, wanted: Sequence[str], ks: Sequence[int]) -> list[Coded]:
        return [own.column for own in self._fetch(wanted, ks, frozenset()) if isinstance(own.column, Coded)]

    def _binned(self, wanted: Sequence[str], ladder: Ladder, views: Collection[View]) -> Binned:
        ks, weights = list(dict.fromkeys(ladder(self.n, self.method))), self.weights
        entries = self._fetch(wanted, ks, frozenset(views))
        columns = [entry.column for entry in entries if isinstance(entry.column, Coded)]
        skipped = [entry.column for entry in entries if isinstance(entry.column, Skipped)]
        constant = [
            column.name for column in columns if column.levels[ks[0]].is_constant(self.method.drops_missing)
        ]
        notes = [*self.table.sheet.notes, *(warning for entry in entries for warning in entry.warnings)]
        run = Run(self.n, ks, self.table.reading, self.method, skipped, constant, notes)
        variants = [variant for entry in entries for variant in entry.variants if variant.view in views]
        return Binned(self, run, columns, variants, weights.values if weights else None)

    def for_pairs(self, wanted: Sequence[str], ladder: Ladder | None = None) -> Binned:
        """Refuses a table that has no pair."""
        label, remedy = self.table.sheet.label, self.table.sheet.remedy
        if len(self.table.sheet.names) == 1:
            raise GcorError(f"{label} has only one column, and a pair needs two. {remedy}".strip())
        binned = self.binned(wanted, ladder)
        if len(binned.columns) < 2:
            why = " ".join(skipped.sentence for skipped in binned.run.skipped[:2])
            raise GcorError(
                f"A pair needs two usable columns, and {label} has {len(binned.columns)}. "
                f"{why or 'Check `columns` and `exclude`.'} {remedy}".strip()
            )
        return binned

    def over(self, wanted: Sequence[str]) -> Dataset:
        """The rows that these columns are analysed on: all of them, unless deletion is casewise."""
        if self.method.missing != "casewise":
            return self
        if (key := frozenset(wanted)) not in self._complete:
            self._complete[key] = self._complete_rows(wanted)
        return self._complete[key]

    def status_of(self) -> Callable[[Column], SkipStatus | None]:
        """Holds nothing of the dataset, since it may travel to a cluster."""
        settled, kept, weights = self.statuses, self.never_identifiers, self.weights
        if settled is not None:
            return lambda column: settled[column.name]
        return lambda column: skip_status(
            replace(column, forced=True) if column.name in kept else column, weights
        )

    def _complete_rows(self, wanted: Sequence[str]) -> Dataset:
        """What to skip is settled first: a skipped column's gaps drop no row."""
        table, status_of = self.table, self.status_of()
        statuses, gaps, complete = {}, {}, pl.repeat(True, table.rows, eager=True)
        for name, status, present in table.map(
            lambda column: (column.name, status_of(column), column.presence()), wanted
        ):
            statuses[name] = status
            if status is None:
                complete &= present
                gaps[name] = table.rows - present.sum()
        if not complete.any():
            worst = sorted((name for name in gaps if gaps[name]), key=lambda name: -gaps[name])
            raise GcorError(
                "`missing='casewise'` leaves no row. Use `missing='pairwise'`, or `exclude` "
                f"the emptiest columns: {names.listed(worst, 3)}."
            )
        return replace(self.where(complete), statuses=statuses)

    def _fetch(self, wanted: Sequence[str], ks: Sequence[int], views: frozenset[View]) -> list[_Entry]:
        ready = {
            name for name, entry in self._entries.items() if entry.ks.issuperset(ks) and entry.views >= views
        }
        lacking = [name for name in wanted if name not in ready]
        # With the values of k that they had, so that questions which take turns do not undo each other.
        had = {k for name in lacking if name in self._entries for k in self._entries[name].ks}
        work = partial(
            _entry,
            self.table.rows,
            [*ks, *sorted({*had, *self.spare_ks} - set(ks))],
            self.bins,
            self.status_of(),
            views,
            self.weights,
        )
        for done, entry in enumerate(self.table.map(work, lacking), start=1):
            self._entries[entry.column.name] = entry
            self.progress("Reading", done, len(lacking))
        return [self._entries[name] for name in wanted]


@contextmanager
def open_dataset(
    data: Data, options: Mapping[str, Any], progress: Progress, keep: bool = False, since: Since | None = None
) -> Iterator[Dataset]:
    """With `keep`, the columns' values stay in memory too, while the budget lasts."""
    reading, method, resources = grouped(options)
    with open_table(data, reading, resources, keep or method.missing == "casewise", since) as table:
        if (name := method.count if method.weight is None else method.weight) is not None:
            role = "`count`" if method.weight is None else "`weight`"
            table = weighed_rows(table, names.find(name, table.sheet.names, role), method.weight is None)
        yield Dataset(
            table,
            method,
            resources.engine,
            progress,
            {name for name, value in options.items() if value is not None},
            find_layout=cache(lambda: find_layout(table, method)),
        )


def _entry(
    rows: int,
    ks: Sequence[int],
    bins: Mapping[str, Sequence[int]],
    status_of: Callable[[Column], SkipStatus | None],
    views: frozenset[View],
    weights: Weights | None,
    column: Column,
) -> _Entry:
    def coded(column: Column, view: View = "values") -> Coded:
        levels = discretize(column, rows, ks, bins.get(column.name, ()), weights)
        numbers = (
            Numbers(column.again, (levels[0].lows, levels[0].highs), weights.pieces if weights else None)
            if column.kind == "numeric"
            else None
        )
        return Coded(
            column.name, column.kind, column.dtype, dict(zip(ks, levels, strict=True)), numbers, view
        )

    outcome = Skipped(column.name, status) if (status := status_of(column)) else coded(column)
    derived = [
        coded(other, view) for view in sorted(views) if (other := seen_as(view, column, status, weights))
    ]
    return _Entry(outcome, derived, column.warnings, frozenset(ks), views)
