"""What chance alone would do. Every test and interval of a question comes from this one object."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.score.passes import Rung
from gcor_cli.engine.score.records import PerPair
from gcor_cli.stats.design import Inflation
from gcor_cli.stats.estimate import Estimate
from gcor_cli.stats.interval import interval
from gcor_cli.stats.significance import chi_squared_tail, p_values
from gcor_cli.stats.trends import smooth_statistics
lazy from gcor_cli.engine.score.likeness import Nested, nested

# A dataclass looks up the names in its annotations, and would load them in every run.
type Nestings = Sequence[Nested]


@frozen
class Null:
    """Unrelated columns whose rows may be alike. It travels to a cluster, so it holds no column."""

    nestings: Nestings = ()
    """Without any, the rows are independent within their strata."""

    @classmethod
    def of(cls, binned: Binned, ks: Iterable[int] = (), positions: Iterable[int] | None = None) -> Null:
        """For the run's ladder unless `ks` are given, and for every column unless `positions` are."""
        return cls(nested(binned, set(ks) or binned.run.ladder, positions) if binned.run.design else ())

    def without_time(self) -> Null:
        return replace(self, nestings=[own for own in self.nestings if not own.is_of_time])

    def inflation(self, pairs: PerPair) -> Inflation:
        tables = [(own.by_k[int(pairs.k[0])], own.doubt) for own in self.nestings if len(pairs)]
        return most(len(pairs), (own.inflation(own, pairs.x, pairs.y, doubt) for own, doubt in tables))

    def fit_inflation(self, k: int, x: Ints, y: int) -> Inflation:
        """For the mean rank of one column, in the levels of each of the others."""
        tables, ys = ((own.by_k[k], own.doubt) for own in self.nestings), np.full(len(x), y)
        return most(len(x), (own.inflation(own.of_the_line(), x, ys, doubt) for own, doubt in tables))

    def are_bound(self, x: Ints, y: Ints) -> Bools:
        """Whether each pair has alike rows in both columns, at some k."""
        found = np.zeros(len(x), bool)
        for columns in (own for nesting in self.nestings for own in nesting.by_k.values()):
            found |= columns.traces[x, 0] * columns.traces[y, 0] > 0
        return found

    def p_values(self, rung: Rung) -> Floats:
        return p_values(rung[1], self.inflation(rung[0]))

    def shape_p_values(self, rung: Rung) -> Floats:
        """A row for each test of a smooth shape, with the straight line first."""
        (squares, freedom), inflation = smooth_statistics(rung[1]), self.inflation(rung[0])
        squares[0] /= inflation.line
        squares[1:] /= np.maximum(inflation.line, inflation.scale)
        return chi_squared_tail(squares, freedom)

    def interval(self, rung: Rung) -> tuple[Estimate, Estimate]:
        return interval(rung[1], self.inflation(rung[0]))

    def trend_noise(self, rung: Rung) -> Floats:
        """The standard deviation of a rank correlation."""
        return np.sqrt(self.inflation(rung[0]).line / np.maximum(rung[1].n, 1))


def most(pairs: int, each: Iterable[Inflation]) -> Inflation:
    return Inflation(*np.max([Inflation.none(pairs), *each], axis=0))
