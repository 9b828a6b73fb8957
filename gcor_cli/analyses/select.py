"""Choosing predictors one by one, by what each adds to those already chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.core import limits
from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Method
from gcor_cli.core.result import Result
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.levels import Levels
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.details import shares
from gcor_cli.engine.score.passes import map_pairs
from gcor_cli.engine.score.residuals import Fits, Residuals
from gcor_cli.stats.significance import SIGNIFICANCE

# A step must explain this share of the target, and be significant after paying for the search.
LEAST_GAIN = 0.001
# A column that a chosen one explains this well is a copy.
COPY = 0.95
# Of the pairs that matter more together than apart, so many stay in the running.
PAIRS_KEPT = 10
# A new column is also fitted together with up to so many of those before it.
PARTNERS = 2
ROWS_IN_A_CELL = 5


@dataclass(frozen=True)
class Step:
    column: str
    gain: float
    """What it adds to `explained`."""
    explained: float
    """The share of the target's variation that it and the columns before it explain."""
    partner: str | None
    """The column together with which it adds more than it does alone, if any."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    run: Run
    target: str
    steps: Sequence[Step]

    @property
    def selected(self) -> list[str]:
        return [step.column for step in self.steps]

    def to_polars(self) -> pl.DataFrame:
        schema = {"column": str, "gain": float, "explained": float, "partner": str}
        return pl.DataFrame([vars(step) for step in self.steps], schema)


def select_predictors(dataset: Dataset, target: str, top: int | None) -> Selection:
    """The columns that are `given` count as chosen already."""
    target, given, method = dataset.find(target, "`target`"), dataset.given, dataset.method
    wanted = [name for name in dataset.selected(*given) if name != target]
    limits.require_columns(len(wanted), limits.MAX_DIRECT_COLUMNS, "`select()`", "`pairs()` with `target`")
    if method.k == "scan" or method.drops_missing or target in given:
        raise GcorError(
            "`select()` does not work with `k='scan'`, `missing='pairwise'` or a target that is `given`."
        )
    if "scheduler" in dataset.chosen:
        raise GcorError("`scheduler` does not work with `select()`.")
    dataset.table.executor.budget.require(dataset.table.rows * 150, "`select()`", "use `sample`")
    rows = (replace(dataset, method=replace(method, given=())) if given else dataset).having(target)
    binned = rows.for_pairs([*wanted, target], _ks)
    search = _Search(binned, binned.position(target, "`target`"))
    for name in given:
        search.choose(binned.position(name, "`given`"), None)
    search.steps.clear()
    most = top or len(wanted)
    while (room := most - len(search.steps)) > 0 and search.step(room):
        dataset.progress("Choosing", len(search.steps), top or 0)
    return Selection(replace(binned.run, method=method), target, search.steps)


def _ks(rows: int, method: Method) -> list[int]:
    """The bins of a column alone, of a column in a pair, and of the target."""
    paired = min(max(round(rows ** (1 / 3) / 2.5), 2), 16)
    return [int(method.k or 3 * paired), int(method.k or paired), 255]


class _Move(NamedTuple):
    gain: float
    column: int
    partner: int | None


class _Search:
    def __init__(self, binned: Binned, target: int) -> None:
        fine, coarse, target_k = _ks(binned.run.n, binned.run.method)
        self._binned, self._size, self._fine = binned, len(binned.columns), fine
        self._residuals = Residuals(binned, binned.columns[target].levels[target_k])
        constant = Levels(np.zeros(len(binned.levels()[0].codes), np.uint8), np.array([binned.run.n]))
        # A column's coarse bins stand at its position, and its fine ones `size` further on.
        self._levels = [*binned.levels(coarse), *binned.levels(fine), constant]
        self._sizes = np.array([levels.size for levels in self._levels])
        self._is_open = (np.arange(self._size) != target) & (self._sizes[self._size : -1] > 1)
        self._chosen: list[int] = []
        self.steps: list[Step] = []
        x, y = np.nonzero(np.triu(np.outer(self._is_open, self._is_open), 1))
        gains = self._together(x, y, self._alone(np.flatnonzero(self._is_open)))
        best = np.argsort(-gains.round(10), kind="stable")[: min(PAIRS_KEPT, np.count_nonzero(gains))]
        self._pairs = np.stack([x[best], y[best]])

    def step(self, room: int) -> bool:
        """Chooses the best column, or two that matter together. False if nothing adds more than chance."""
        if not len(candidates := np.flatnonzero(self._is_open)):
            return False
        gain, column, partner = max(self._moves(candidates, room), key=lambda move: round(move.gain, 10))
        if gain < LEAST_GAIN:
            return False
        taken, before = len(self.steps), self._residuals.left
        if partner is not None and partner not in self._chosen:
            self.choose(partner, None)
            self.steps[-1] = replace(self.steps[-1], partner=self._binned.names[column])
        self.choose(column, partner)
        # A column can promise more than it gives, once the model's growth is paid for.
        if before - self._residuals.left < LEAST_GAIN:
            del self.steps[taken:]
        return len(self.steps) > taken

    def _moves(self, candidates: Ints, room: int) -> Iterator[_Move]:
        """Each candidate alone, then with each chosen column, and then the pairs that were kept."""
        chosen, both_ks = np.array(self._chosen, int), np.concatenate([candidates, candidates + self._size])
        apart, alone = self._alone(np.concatenate([both_ks, chosen])), np.zeros(self._size)
        gains = self._significant(apart.squares[both_ks], apart.cells[both_ks] - 1)
        alone[candidates] = gains.reshape(2, -1).max(axis=0)
        yield from (_Move(alone[column], column, None) for column in candidates.tolist())

        x, y = np.repeat(candidates, len(chosen)), np.tile(chosen, len(candidates))
        for own, other, gain in zip(x.tolist(), y.tolist(), self._together(x, y, apart), strict=True):
            if gain:
                yield _Move(alone[own] + gain, own, other)

        if room > 1:
            x, y = self._pairs[:, self._is_open[self._pairs].all(axis=0)]
            # Two columns take two steps. Of their own gains, which may overlap, only the greater counts.
            gains = (np.maximum(alone[x], alone[y]) + self._together(x, y, apart)) / 2
            yield from map(_Move, gains, x.tolist(), y.tolist(), strict=True)

    def choose(self, column: int, partner: int | None) -> None:
        residuals, levels, before = self._residuals, self._levels, self._residuals.left
        residuals.add(levels[column + self._size], levels[-1])
        others = np.array(self._chosen, int)
        gains = self._together(np.full(len(others), column), others, self._alone(np.append(others, column)))
        best = np.argsort(-gains, kind="stable")[:PARTNERS]
        for other in others[best[gains[best] >= LEAST_GAIN]]:
            residuals.add(levels[column], levels[other])
        residuals.settle()
        self._chosen.append(column)
        self._is_open[column] = False
        if len(rest := np.flatnonzero(self._is_open)):
            found = map_pairs(
                self._binned, shares, np.full(len(rest), column), rest, np.full(len(rest), self._fine)
            )
            self._is_open[rest[(found.explained_xy >= COPY) & (found.explained_yx >= COPY)]] = False
        names, after = self._binned.names, residuals.left
        self.steps.append(
            Step(
                names[column], max(before - after, 0), 1 - after, None if partner is None else names[partner]
            )
        )

    def _alone(self, columns: Ints) -> Fits:
        """By position among the levels. It is 0 at any other than `columns`."""
        own = self._residuals.fits(self._levels, columns, np.full(len(columns), len(self._levels) - 1))
        squares, cells = np.zeros((2, len(self._levels)))
        squares[columns], cells[columns] = own.squares, own.cells
        return Fits(squares, cells)

    def _together(self, x: Ints, y: Ints, apart: Fits) -> Floats:
        """What each pair explains beyond its two columns `apart`, or 0 if that could be chance."""
        gains = np.zeros(len(x))
        if (has_rows := self._sizes[x] * self._sizes[y] * ROWS_IN_A_CELL <= self._residuals.n).any():
            x, y = x[has_rows], y[has_rows]
            both = self._residuals.fits(self._levels, x, y)
            gains[has_rows] = self._significant(
                both.squares - (apart.squares[x] + apart.squares[y]),
                both.cells - (apart.cells[x] + apart.cells[y]) + 1,
            )
        return gains

    def _significant(self, squares: Floats, freedom: Floats) -> Floats:
        gain, p = self._residuals.gain_and_p(squares, freedom)
        # Each column that is already chosen loosens the limit, as for a false discovery rate.
        return np.where((freedom > 0) & (p * len(p) <= SIGNIFICANCE * (1 + len(self._chosen))), gain, 0)
