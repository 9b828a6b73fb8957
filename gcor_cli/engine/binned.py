"""What a question is put to: some of a dataset's columns, as levels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Engine, Kind
from gcor_cli.core.progress import Progress
from gcor_cli.engine.correlation import Numbers
from gcor_cli.engine.count import Counter, choose_engine
from gcor_cli.engine.levels.ladders import Ladder
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.levels.views import View
from gcor_cli.engine.run import Run
from gcor_cli.execute import Executor
from gcor_cli.read import Table
lazy from gcor_cli.engine.design.layout import Layout


@frozen
class Coded:
    name: str
    kind: Kind
    dtype: pl.DataType
    levels: dict[int, Levels]
    """At each k. `Binned.deepen` adds to them."""
    numbers: Numbers | None
    """Its values, if it is numeric."""
    view: View = "values"
    lag: int = 0
    """Each row has the column's value from so many steps later."""


class Origin(Protocol):
    """What a question may ask of the dataset that it came from."""

    @property
    def table(self) -> Table: ...
    @property
    def engine(self) -> Engine: ...
    @property
    def progress(self) -> Progress: ...
    @property
    def bins(self) -> Mapping[str, Sequence[int]]: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def partitions(self) -> dict[bool, Any]: ...
    def changes(self, columns: Sequence[Coded], given: Sequence[Coded] = ()) -> Binned | None: ...
    def coded(self, wanted: Sequence[str], ks: Sequence[int]) -> list[Coded]: ...


@frozen
class Binned:
    """Some columns of a dataset, at each k of `run.ladder`. Pairs refer to them by position."""

    dataset: Origin
    """With just the rows that were binned."""
    run: Run
    columns: Sequence[Coded]
    variants: Sequence[Coded]
    """The same columns in the other views that were asked for."""
    weights: Floats | None = None
    strata: Levels | None = None
    """If set, pairs are counted within each of these."""
    given: Sequence[Coded] = ()
    """The columns that the strata hold still, in fine bins."""

    @property
    def depth(self) -> int:
        """The rows that are counted together: all of them, or those of a typical stratum."""
        if not self.strata:
            return self.run.n
        return max(1, int(self.strata.counts @ (self.strata.counts / self.strata.counts.sum())))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def numbers(self) -> list[Numbers | None]:
        return [column.numbers for column in self.columns]

    @cached_property
    def is_numeric(self) -> Bools:
        return np.array([column.kind == "numeric" for column in self.columns])

    @property
    def executor(self) -> Executor:
        return self.dataset.table.executor

    def counter(self, pairs: int) -> Counter:
        engine = choose_engine(self.dataset.engine, self.dataset.table.rows, pairs)
        return Counter(engine, self.run.method, self.weights, self.strata)

    def levels(self, k: int | None = None) -> list[Levels]:
        """Past the ladder, a column that was not deepened keeps its first levels."""
        return [own.levels.get(k or self.run.k) or next(iter(own.levels.values())) for own in self.columns]

    def deepen(self, positions: Iterable[int], ks: Sequence[int]) -> Binned:
        """On a longer ladder. Only these columns are read again for it."""
        columns = [self.columns[position] for position in positions]
        for own, fresh in zip(columns, self.dataset.coded([own.name for own in columns], ks), strict=True):
            own.levels.update(fresh.levels)
        return self.at(ks)

    def position(self, name: str, role: str) -> int:
        """Where a column stands that the job cannot do without."""
        for skipped in self.run.skipped:
            if skipped.name == name:
                raise GcorError(f"{role}: {skipped.sentence}")
        if name in self.run.constant:
            raise GcorError(f"{role}: {name!r} is constant, so nothing depends on it.")
        return self.names.index(name)

    def with_design(self) -> Binned:
        """So that its tests allow for time, units and copies. Finding those takes a look at the table."""
        return replace(self, run=replace(self.run, design=self.dataset.layout.design))

    def at(self, ks: Sequence[int]) -> Binned:
        return replace(self, run=replace(self.run, ladder=ks))

    def on(self, ladder: Ladder) -> Binned:
        return self.at(ladder(self.depth, self.run.method))

    def only(self, names: Iterable[str]) -> Binned:
        kept = set(names)
        return replace(self, columns=[column for column in self.columns if column.name in kept])

    def varying(self) -> Binned:
        return self.only(set(self.names) - set(self.run.constant))
