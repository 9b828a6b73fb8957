"""The scores of one table's pairs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.frozen import frozen
from gcor_cli.core.names import is_selected
from gcor_cli.core.options import Kind, Method, Missing, Reading
from gcor_cli.execute.budget import Budget

# A file keeps this many of the strongest pairs for each column.
KEPT_FOR_EACH_COLUMN = 8
# At the peak of making or comparing snapshots, for each cell of the square of columns.
BYTES_TO_MAKE, BYTES_TO_COMPARE = 130, 330


class PairScores(NamedTuple):
    """Matrices over the used columns."""

    score: Floats
    """The adjusted gCor."""
    steady: Floats
    """The same with rare levels discounted by their share of the rows, whatever the size of the table."""
    low: Floats
    high: Floats
    """How far sampling noise could take `steady`."""
    direction: Floats
    """1 or −1 for a pair that clearly rises or falls, else 0."""

    def among(self, columns: Bools | Ints) -> PairScores:
        return PairScores(*(matrix[np.ix_(columns, columns)] for matrix in self))


@dataclass(frozen=True)
class ColumnRecord:
    name: str
    kind: Kind | None
    status: str
    forced: bool
    """Whether the user set its kind."""
    missing: int
    commonest: int
    """The rows in its largest level."""
    bins: Sequence[int]
    """The rows in each level of an ordered column. Later tables are cut at the same shares."""

    @property
    def is_used(self) -> bool:
        return self.status == "used"


@frozen
class Snapshot:
    has_fixed_floor: bool
    """Whether `score` is by the earlier estimator of docs/method.md."""
    n: int
    ladder: Sequence[int]
    missing: Missing
    min_support: int
    columns: Sequence[ColumnRecord]
    """In order of name."""
    places: Ints
    """For each listed pair, where its two columns stand among those used."""
    numbers: Floats
    """For each listed pair, the fields of `PairScores`."""
    weaker: float | None = None
    """If some pairs are not listed, a score that none of them exceeds."""

    @property
    def used(self) -> list[str]:
        return [column.name for column in self.columns if column.is_used]

    @cached_property
    def pairs(self) -> PairScores:
        """A pair that is not listed may have had any lower score, so it can be seen only to rise."""
        size, most = len(self.used), np.nan if self.weaker is None else self.weaker
        matrices = np.empty((len(PairScores._fields), size, size))
        matrices[:] = np.array([most, most, -np.inf, most, 0])[:, None, None]
        matrices[:, np.arange(size), np.arange(size)] = np.nan
        x, y = self.places.T
        matrices[:, x, y] = matrices[:, y, x] = self.numbers.T
        return PairScores(*matrices)

    @property
    def pinned(self) -> dict[str, Any]:
        """The settings that a table must be scored with to compare."""
        k = self.ladder[0] if len(self.ladder) == 1 else "scan"
        return {"k": k, "missing": self.missing, "min_support": self.min_support}

    def pin(self, method: Method, chosen: Collection[str]) -> Method:
        for name, value in self.pinned.items():
            if name in chosen and getattr(method, name) not in (None, value):
                raise GcorError(
                    f"The baseline pins `{name}={value!r}`. Drop `{name}`, or make a new baseline with it."
                )
        return replace(method, **self.pinned)

    def selected_by(self, reading: Reading) -> Snapshot:
        """A column that the user leaves out has not vanished."""
        return self.only(lambda name: is_selected(name, reading))

    def only(self, is_kept: Callable[[str], bool]) -> Snapshot:
        kept = np.array([is_kept(name) for name in self.used], bool)
        listed = kept[self.places].all(axis=1)
        return replace(
            self,
            columns=[column for column in self.columns if is_kept(column.name)],
            places=(np.cumsum(kept) - 1)[self.places[listed]],
            numbers=self.numbers[listed],
        )

    def strongest(self) -> Snapshot:
        """Few enough pairs that the file grows only in step with the columns."""
        order = np.argsort(-np.nan_to_num(self.numbers[:, 0]).round(9), kind="stable")
        kept, rest = np.split(order, [KEPT_FOR_EACH_COLUMN * max(len(self.used), 25)])
        if not len(rest):
            return self
        kept, weaker = np.sort(kept), float(np.nan_to_num(self.numbers[rest, :2]).max())
        return replace(self, places=self.places[kept], numbers=self.numbers[kept], weaker=weaker)


# For a baseline whose batches were too small to score.
NO_SCORES = Snapshot(
    False, 0, [2], "keep", 0, [], np.empty((0, 2), np.intp), np.empty((0, len(PairScores._fields)))
)


def require_room(budget: Budget, columns: int, is_comparison: bool) -> None:
    job, size = ("Comparing", BYTES_TO_COMPARE) if is_comparison else ("Scoring", BYTES_TO_MAKE)
    budget.require(size * columns**2, f"{job} every pair of {columns:,} columns")
