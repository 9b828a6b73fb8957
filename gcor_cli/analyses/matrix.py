"""The matrix of one measure."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from gcor_cli.core import limits
from gcor_cli.core.arrays import Bools, Floats
from gcor_cli.core.options import Estimator, Measure, Order
from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.count import against_itself
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.ladders import ladder_for_shares
from gcor_cli.engine.partial import CORRELATIONS, correlations
from gcor_cli.engine.run import Run
from gcor_cli.engine.score.passes import map_tiles
from gcor_cli.engine.score.scoring import Scorer, Scores, score
from gcor_cli.stats import hierarchy
from gcor_cli.stats.measures import MEASURES, UNBOUNDED, estimator_for
from gcor_cli.stats.significance import SIGNIFICANCE
lazy from gcor_cli.analyses.folding import Folded, folded
lazy from gcor_cli.analyses.pairs import Pairs, Query, Ranking, from_a_shortlist, rank, require_room
lazy from gcor_cli.facts.families import MOST_COLUMNS

# A dataclass looks up the names in its annotations, and would load the lists in every run.
type TopPairs = Pairs | None
type Folding = Folded | None


@dataclass(frozen=True, eq=False, repr=False)
class Matrix(Result):
    run: Run
    measure: Measure
    estimator: Estimator
    """The one that gave the values, which may depend on the measure."""
    columns: Sequence[str]
    values: Floats
    """The row predicts the column in a directed measure. NaN is undefined. Empty past `most_columns`."""
    is_thin: Bools
    is_chance: Bools
    is_coarse: Bools
    """These two are marked only with `top`, and not in a matrix that is far too wide to be shown."""
    top_pairs: TopPairs
    """None unless `top` was given."""
    folded: Folding = None
    """With `fold`, if the table has families."""

    def __getitem__(self, pair: tuple[str, str]) -> float:
        row, column = (self.columns.index(str(name)) for name in pair)
        return float(self.values[row, column])

    @property
    def thin(self) -> list[tuple[str, str]]:
        return [(self.columns[x], self.columns[y]) for x, y in np.argwhere(np.triu(self.is_thin)).tolist()]

    @property
    def title(self) -> str:
        definition = MEASURES[self.measure]
        is_adjusted = self.estimator == "adjusted" and len(definition.estimators) > 1
        way = " (the row predicts the column)" * bool(definition.backward)
        return "Adjusted " * is_adjusted + definition.title + way

    @property
    def thin_meaning(self) -> str:
        if self.estimator in ("auto", "adjusted"):
            return "chance or small levels lift the published score, so the adjusted one is given"
        return "chance or small levels lift this score"

    def heading(self) -> str:
        return f"{self.title} of {counted(len(self.columns), 'column')}"

    def remarks(self) -> list[str]:
        thin = int(self.is_thin.sum()) // 2
        return [f"In {counted(thin, 'pair')}, {self.thin_meaning}. A table marks them."] * bool(thin)

    def document(self) -> Document:
        return {
            "measure": self.measure,
            "columns": self.columns,
            "matrix": self.values,
            "thin": self.thin,
            "top_pairs": self.top_pairs.table if self.top_pairs else [],
        }

    def as_rows(self) -> pl.DataFrame:
        """A row for each cell."""
        cells = pl.DataFrame(list(product(self.columns, repeat=2)), {"x": str, "y": str}, orient="row")
        return cells.with_columns(pl.Series(self.measure, self.values.ravel(), nan_to_null=True))

    def strengths(self) -> Floats:
        """The values from 0 for unrelated to 1 for strongest, for shading."""
        if self.measure not in UNBOUNDED:
            return 1 - self.values if self.measure == "distance" else np.abs(self.values)
        values = self.values - (self.measure == "psi")
        np.fill_diagonal(values, 0)
        return values / (np.nanmax(values) or 1)

    def to_polars(self) -> pl.DataFrame:
        """A column for each of `columns`, and the rows in the same order."""
        return pl.DataFrame(dict(zip(self.columns, self.values.T, strict=True)), nan_to_null=True)


def make_matrix(
    dataset: Dataset, measure: Measure, order: Order, top: int, brief: bool, most: int | None, fold: bool
) -> Matrix:
    """With `top`, also the strongest pairs and which values are at chance level, which cost more."""
    wanted, estimator = dataset.selected(), estimator_for(measure, dataset.method)
    # Given another column, even a copy may have something to tell.
    fold = fold and top > 0 and len(wanted) <= MOST_COLUMNS and not dataset.given
    if top and most is not None and len(wanted) > most:
        require_room(dataset, query := Query(top, brief=brief), len(wanted))
        binned, no_marks = (
            dataset.for_pairs(wanted, dataset.ranking_ladder).with_design(),
            np.empty((0, 0), bool),
        )
        if len(binned.columns) > most:
            if fold:
                full = Ranking(binned, query)
                full.add(every := Scores.joined(list(score(binned, tested=True))))
                listed, families = full.result(), folded(dataset, binned, every, query)
            else:
                listed, families = rank(binned, query), None
            return Matrix(
                binned.run,
                measure,
                estimator,
                binned.names,
                no_marks * 1.0,
                no_marks,
                no_marks,
                no_marks,
                listed,
                families,
            )
    limits.require_columns(
        len(wanted), limits.MAX_MATRIX_COLUMNS, "a matrix", "`pairs()` with `target` or `top`"
    )
    size = limits.MATRIX_CELL_BYTES * len(wanted) ** 2
    if top or order == "cluster" or measure in CORRELATIONS:
        size = limits.RANKING_BYTES + limits.RANKED_CELL_BYTES * len(wanted) ** 2
    dataset.table.executor.budget.require(size, f"A matrix of {len(wanted):,} columns")
    ladder = dataset.ranking_ladder if top or order == "cluster" else None
    binned = dataset.for_pairs(wanted, ladder_for_shares if measure == "explained" else ladder)
    binned = binned.with_design() if top else binned
    shape = (len(binned.columns),) * 2
    values: Floats = np.empty(shape)
    # Memory that is never written to costs nothing.
    (is_thin, is_coarse), (p, adjusted) = np.zeros((2, *shape), bool), np.zeros((2, *shape))
    top_pairs, ranking = _start_ranking(binned, top, brief, fold) if top else (None, None)
    held: list[Scores] = []
    is_ranked = ranking or order == "cluster"
    if is_ranked or measure not in CORRELATIONS:
        scored = binned if is_ranked or dataset.method.k == "scan" else binned.at([binned.run.k])
        # Only a ranking has use for the finer bins that `score` may go on to.
        tiles = (
            score(scored, None, measure, bool(ranking))
            if is_ranked
            else map_tiles(scored, Scorer.of(scored, measure))
        )
        for scores in tiles:
            scores.fill(values, scores.value_xy, scores.value_yx)
            scores.fill(is_thin, scores.thin)
            if order == "cluster":
                scores.fill(adjusted, scores.gcor_adj)
            if ranking:
                scores.fill(is_coarse, scores.coarse)
                scores.fill(p, np.where(scores.has_constant, np.nan, scores.p_value))
                ranking.add(scores)
                held += [scores] * fold
    is_chance = ranking.q_values(p) > SIGNIFICANCE if ranking else np.zeros(shape, bool)
    if measure in CORRELATIONS:
        # The marks are about the levels, which these measures do not use.
        values, (is_thin, is_chance, is_coarse) = _correlations(binned, measure), np.zeros((3, *shape), bool)
    else:
        np.fill_diagonal(values, _diagonal(binned, measure))
    names = binned.names
    if order == "cluster":
        leaves = hierarchy.tree(names, adjusted).order
        names, cells = [names[leaf] for leaf in leaves], np.ix_(leaves, leaves)
        values, is_thin = values[cells], is_thin[cells]
        is_chance, is_coarse = is_chance[cells], is_coarse[cells]
    return Matrix(
        run=binned.run,
        measure=measure,
        estimator=estimator,
        columns=names,
        values=values,
        is_thin=is_thin,
        is_chance=is_chance,
        is_coarse=is_coarse,
        top_pairs=ranking.result() if ranking else top_pairs,
        folded=folded(dataset, binned, Scores.joined(held), Query(top, brief=brief)) if fold else None,
    )


def _start_ranking(
    binned: Binned, top: int, brief: bool, fold: bool
) -> tuple[Pairs, None] | tuple[None, Ranking]:
    """The top pairs if a shortlist settles them, or else a ranking that waits for every pair."""
    query = Query(top, brief=brief)
    listed = None if fold else from_a_shortlist(binned, query)
    return (listed, None) if listed else (None, Ranking(binned, query))


def _correlations(binned: Binned, measure: Measure) -> Floats:
    values, (x, y) = np.empty((len(binned.columns),) * 2), np.triu_indices(len(binned.columns))
    values[x, y] = values[y, x] = correlations(binned, measure, x, y)
    np.fill_diagonal(values, values.diagonal().round())
    return values


def _diagonal(binned: Binned, measure: Measure) -> float | Floats:
    definition, method = MEASURES[measure], binned.run.method
    if definition.diagonal is not None:
        return definition.diagonal
    own = (against_itself(column, method) for column in binned.levels())
    return np.concatenate(
        [definition.forward(tabs, tabs.estimate(estimator_for(measure, method))) for tabs in own]
    )
