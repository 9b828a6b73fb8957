"""What rules ask of a table, and what they are then given to judge."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gcor_cli.core import names
from gcor_cli.core.arrays import Bools
from gcor_cli.engine.dataset import Binned
from gcor_cli.engine.ladders import Ladder
from gcor_cli.engine.views import View
from gcor_cli.gate.baseline import Baseline
from gcor_cli.gate.pairings import Pairings

NamePair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Needs:
    """Known before anything is read, so that one reading serves every rule."""

    paired: Sequence[str] = ()
    """Columns to score against each other."""
    named: Sequence[NamePair] = ()
    """More of them: who named each name or glob, which must mean a usable column."""
    targets: Sequence[str] = ()
    """Columns to score all the others against."""
    ladder: Ladder | None = None
    views: Collection[View] = ()


@dataclass(frozen=True, eq=False)
class Case:
    binned: Binned
    """Every column that a rule needs, at every k that one needs."""
    paired: Binned
    """Those to score against each other, on the run's own ladder."""
    allow: Sequence[NamePair]
    baseline: Baseline | None

    @cached_property
    def pairings(self) -> Pairings:
        return Pairings.of(self.paired)

    def between(self, x: str, y: str, columns: Sequence[str]) -> Bools:
        """The pairs of `columns` that two names or globs mean."""
        pairs = np.outer(*(np.isin(columns, self._meant(pattern)) for pattern in (x, y)))
        np.fill_diagonal(pairs, False)
        return pairs | pairs.T

    def unexempt(self, columns: Sequence[str]) -> Bools:
        counts = np.ones((len(columns), len(columns)), bool)
        for x, y in self.allow:
            counts &= ~self.between(x, y, columns)
        return counts

    def exempt_with(self, name: str) -> set[str]:
        either_way = (pair for x, y in self.allow for pair in ((x, y), (y, x)))
        return {other for x, y in either_way if name in self._meant(y) for other in self._meant(x)}

    def _meant(self, pattern: str) -> list[str]:
        return names.match([pattern], self.binned.dataset.table.sheet.names, "")
