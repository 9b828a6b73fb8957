"""Choosing predictors one by one, by what each adds to those already chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from gcor_cli.analyses.pairs import Query, rank
from gcor_cli.core import limits
from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Method
from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.ladders import joined, ladder_for_ranking, ladder_for_shares
from gcor_cli.engine.levels.levels import Levels, code_type
from gcor_cli.engine.run import Design, Run
from gcor_cli.engine.score.details import shares
from gcor_cli.engine.score.passes import map_pairs
from gcor_cli.engine.score.residuals import Fits, Residuals
from gcor_cli.facts.find import giving_away
from gcor_cli.stats.design import Inflation
from gcor_cli.stats.significance import SIGNIFICANCE

# A step must explain this share of the target, and be significant after paying for the search.
LEAST_GAIN = 0.001
# A column that a chosen one explains this well is a copy.
COPY = 0.95
# Of the pairs that matter more together than apart, so many stay in the running.
PAIRS_KEPT = 10
# A new column is also fitted together with up to so many of those before it.
PARTNERS = 2
# A partner is named if this much of a step needs both. Ranks and bins leave a little even of a plain sum.
JOINT = 0.2
ROWS_IN_A_CELL = 5


@dataclass(frozen=True)
class Step:
    column: str
    gain: float
    """What it adds to `explained`."""
    explained: float
    """The explained share of the target, from it and the columns before it."""
    partner: str | None
    """The column together with which it adds more than it does alone, if any."""
    r_squared: float
    """The model's R² for the target's ranks or classes, by which the columns are chosen."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    run: Run
    target: str
    steps: Sequence[Step]

    @property
    def selected(self) -> list[str]:
        return [step.column for step in self.steps]

    def heading(self) -> str:
        return f"{counted(len(self.steps), 'column')} chosen to predict {self.target}"

    def document(self) -> Document:
        return {"target": self.target, "selected": self.selected, "steps": self.to_polars()}

    def to_polars(self) -> pl.DataFrame:
        schema = {"column": str, "gain": float, "explained": float, "partner": str, "r_squared": float}
        return pl.DataFrame([vars(step) for step in self.steps], schema)


def select_predictors(dataset: Dataset, target: str, top: int | None) -> Selection:
    """The columns that are `given` count as chosen already."""
    target, given, method = dataset.find(target, "`target`"), dataset.given, dataset.method
    wanted = [name for name in dataset.selected(*given) if name != target]
    limits.require_columns(len(wanted), limits.MAX_DIRECT_COLUMNS, "`select()`", "`pairs()` with `target`")
    if target in given:
        raise GcorError(f"{target!r} is named by `given`, so it cannot also be scored.")
    if "scheduler" in dataset.chosen:
        raise GcorError("`scheduler` does not work with `select()`.")
    dataset.table.executor.budget.require(dataset.table.rows * 150, "`select()`", "use `sample`")
    binned = (
        dataset.without_given()
        .having(target)
        .for_pairs([*wanted, target], joined(_ks, ladder_for_ranking))
        .with_design()
    )
    search = _Search(binned, binned.position(target, "`target`"))
    for name in given:
        search.choose(binned.position(name, "`given`"), None)
    search.steps.clear()
    most = top or len(wanted)
    # Bins blur a formula, and cannot see a small difference between two large columns at all.
    exact = giving_away(dataset.having(target).table, binned.varying().names, target, with_lookups=False)
    if (fact := next(exact, None)) and 0 < len(rest := {*fact.columns} - {target, *given}) <= most:
        search.complete(sorted(map(binned.names.index, rest)), fact.share)
    while (room := most - len(search.steps)) > 0 and search.step(room):
        dataset.progress("Choosing", len(search.steps), top or 0)
    return Selection(replace(binned.run, method=method), target, search.steps)


def _ks(rows: int, method: Method) -> list[int]:
    """The bins of a column alone, of a column in a pair, and of the target."""
    paired = min(max(round(rows ** (1 / 3) / 2.5), 2), 16)
    return [3 * paired, paired, 255] if method.k in (None, "scan") else [int(method.k), int(method.k), 255]


class _Move(NamedTuple):
    gain: float
    column: int
    partner: int | None


class _Search:
    def __init__(self, binned: Binned, target: int) -> None:
        fine, coarse, target_k = _ks(binned.run.n, binned.run.method)
        self._binned, self._size, self._coarse, self._fine = binned, len(binned.columns), coarse, fine
        self._target, self._explained = target, 0.0
        self._residuals = Residuals(binned, binned.columns[target].levels[target_k])
        constant = Levels(np.zeros(len(binned.levels()[0].codes), np.uint8), np.array([binned.run.n]))
        # A column's coarse bins stand at its position, and its fine ones `size` further on.
        self._levels = [*binned.levels(coarse), *binned.levels(fine), constant]
        self._sizes = np.array([levels.size for levels in self._levels])
        self._is_open = (np.arange(self._size) != target) & (self._sizes[self._size : -1] > 1)
        self._chosen: list[int] = []
        self.steps: list[Step] = []
        self._inflation = self._residuals.inflation(coarse, fine)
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
        self.choose(column, partner)
        if len(self.steps) == taken + 2 and self.steps[-1].partner:
            self.steps[-2] = replace(self.steps[-2], partner=self._binned.names[column])
        # A column can promise more than it gives, once the model's growth is paid for.
        if before - self._residuals.left < LEAST_GAIN:
            del self.steps[taken:]
        return len(self.steps) > taken

    def complete(self, columns: list[int], share: float) -> None:
        """Chooses columns that together give the target in this share of the rows. Nothing is left to add."""
        alone = self._alone(np.array(columns))
        columns.sort(key=lambda own: round(float(alone.cells[own] - alone.squares[own]), 6))
        for column in columns:
            self.choose(column, None)
        last = self.steps[-1]
        explained = max(share, last.explained)
        # Of three or more, no one is the partner.
        partner = self._binned.names[self._chosen[0]] if len(self._chosen) == 2 else None
        self.steps[-1] = Step(
            last.column, last.gain + explained - last.explained, explained, partner, explained
        )
        self._is_open[:] = False

    def _moves(self, candidates: Ints, room: int) -> Iterator[_Move]:
        """Each candidate alone, then with each chosen column, and then the pairs that were kept."""
        chosen, both_ks = np.array(self._chosen, int), np.concatenate([candidates, candidates + self._size])
        apart, alone = self._alone(np.concatenate([both_ks, chosen])), np.zeros(self._size)
        gains = self._significant(
            apart.squares[both_ks], apart.cells[both_ks] - 1, self._inflation_of(both_ks)
        )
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
        self._inflation = residuals.inflation(self._coarse, self._fine)
        self._chosen.append(column)
        self._is_open[column] = False
        if len(rest := np.flatnonzero(self._is_open)):
            found = map_pairs(
                self._binned, shares, np.full(len(rest), column), rest, np.full(len(rest), self._fine)
            )
            self._is_open[rest[(found.explained_xy >= COPY) & (found.explained_yx >= COPY)]] = False
        names, explained = self._binned.names, max(self._explained, self._explained_share())
        is_joint = gains[others == partner].sum() >= max(JOINT * (before - residuals.left), LEAST_GAIN)
        other = names[partner] if partner is not None and is_joint else None
        self.steps.append(
            Step(names[column], explained - self._explained, explained, other, 1 - residuals.left)
        )
        self._explained = explained

    def _explained_share(self) -> float:
        """As `pairs` measures it: of the one column, or else of the model's fitted values."""
        binned, residuals, [first, *others] = (
            self._binned.on(ladder_for_ranking),
            self._residuals,
            self._chosen,
        )
        x, target = binned.columns[first], binned.columns[self._target]
        [k] = ladder_for_shares(binned.run.n, binned.run.method)[:1]
        if not others and not (binned.run.method.drops_missing and x.levels[k].has_missing):
            return float(
                rank(
                    replace(binned, columns=[x, target], run=replace(binned.run, design=Design())),
                    Query(brief=True),
                ).table["explained_xy"][0]
                or 0
            )
        if not target.levels[k].is_ordered or target.levels[k].size == 2:
            # For classes, the two are one quantity.
            return 1 - residuals.left
        _, places = np.unique(residuals.fitted.round(12), return_inverse=True)
        rows = np.bincount(places, binned.weights)
        _, bins = np.unique((k * (rows.cumsum() - rows / 2) // rows.sum()), return_inverse=True)
        fitted = Levels(bins.astype(code_type(k))[places], np.bincount(bins, rows))
        binned = replace(binned, columns=[replace(x, levels={k: fitted}), target])
        [share] = map_pairs(binned, shares, np.array([0]), np.array([1]), np.array([k])).explained_xy
        return float(1 - (1 - np.nan_to_num(share)) * residuals.flattery)

    def _alone(self, columns: Ints) -> Fits:
        """By position among the levels. It is 0 at any other than `columns`."""
        own = self._residuals.fits(self._levels, columns, np.full(len(columns), len(self._levels) - 1))
        squares, cells = np.zeros((2, len(self._levels)))
        squares[columns], cells[columns] = own.squares, own.cells
        return Fits(squares, cells, squares)

    def _together(self, x: Ints, y: Ints, apart: Fits) -> Floats:
        """What each pair explains beyond its two columns `apart`, or 0 if that could be chance."""
        gains = np.zeros(len(x))
        if (has_rows := self._sizes[x] * self._sizes[y] * ROWS_IN_A_CELL <= self._residuals.n).any():
            x, y = x[has_rows], y[has_rows]
            both = self._residuals.fits(self._levels, x, y)
            alone = (
                both.apart if self._binned.run.method.drops_missing else apart.squares[x] + apart.squares[y]
            )
            gains[has_rows] = self._significant(
                both.squares - alone,
                both.cells - (apart.cells[x] + apart.cells[y]) + 1,
                self._inflation_of(x, y),
            )
        return gains

    def _inflation_of(self, x: Ints, y: Ints | None = None) -> Inflation:
        """Two columns' cells can follow the residuals' drift where neither column does, as within units."""
        each = np.array(self._inflation)
        if y is None:
            return Inflation(*each[:, x])
        either = np.maximum(each[:, x], each[:, y])
        return Inflation(*np.maximum(either, each[:, -1:] * (either[1] > 1)))

    def _significant(self, squares: Floats, freedom: Floats, inflation: Inflation) -> Floats:
        gain, p = self._residuals.gain_and_p(squares, freedom, inflation)
        # Each column that is already chosen loosens the limit, as for a false discovery rate.
        return np.where((freedom > 0) & (p * len(p) <= SIGNIFICANCE * (1 + len(self._chosen))), gain, 0)
