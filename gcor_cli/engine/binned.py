"""What a question is put to: some of a dataset's columns, as levels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Kind
from gcor_cli.engine.correlation import Numbers
from gcor_cli.engine.count import Counter, choose_engine
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.levels.views import View
from gcor_cli.engine.run import Run
from gcor_cli.execute import Executor
lazy from gcor_cli.engine.dataset import Dataset


@frozen
class Coded:
    name: str
    kind: Kind
    dtype: pl.DataType
    levels: Mapping[int, Levels]
    """At each k."""
    numbers: Numbers | None
    """Its values, if it is numeric."""
    view: View = "values"


@frozen
class Binned:
    """Some columns of a dataset, at each k of `run.ladder`. Pairs refer to them by position."""

    dataset: Dataset
    run: Run
    columns: Sequence[Coded]
    variants: Sequence[Coded]
    """The same columns in the other views that were asked for."""
    weights: Floats | None = None
    strata: Levels | None = None
    """If set, pairs are counted within each of these."""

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
        rows = len(self.columns[0].levels[self.run.k].codes)
        return Counter(
            choose_engine(self.dataset.engine, rows, pairs), self.run.method, self.weights, self.strata
        )

    def levels(self, k: int | None = None) -> list[Levels]:
        return [column.levels[k or self.run.k] for column in self.columns]

    def position(self, name: str, role: str) -> int:
        """Where a column stands that the job cannot do without."""
        for skipped in self.run.skipped:
            if skipped.name == name:
                raise GcorError(f"{role}: {skipped.sentence}")
        if name in self.run.constant:
            raise GcorError(f"{role}: {name!r} is constant, so nothing depends on it.")
        return self.names.index(name)

    def at(self, ks: Sequence[int]) -> Binned:
        return replace(self, run=replace(self.run, ladder=ks))

    def only(self, names: Iterable[str]) -> Binned:
        kept = set(names)
        return replace(self, columns=[column for column in self.columns if column.name in kept])

    def varying(self) -> Binned:
        return self.only(set(self.names) - set(self.run.constant))
