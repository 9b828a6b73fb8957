"""Filling the matrix of one measure."""

from collections.abc import Sequence

import numpy as np

from gcor_cli import cluster
from gcor_cli.arrays import Fields, Floats
from gcor_cli.count import against_itself
from gcor_cli.discretize import Levels
from gcor_cli.encode import Encoded
from gcor_cli.errors import GcorError
from gcor_cli.measure import MEASURES, RAW_MEASURES, Floor, Scores, score_tile
from gcor_cli.progress import Progress
from gcor_cli.rank import SIGNIFICANCE, Query, Ranking, in_column_order, pair_fields, score_fields
from gcor_cli.results import Matrix
from gcor_cli.score import Rung, best_of, score_pairs
from gcor_cli.settings import Estimator, Measure, Order, Settings


def estimator_for(measure: Measure, settings: Settings) -> Estimator:
    estimators = MEASURES[measure].estimators
    if settings.estimator == "auto":
        return settings.estimator_in_use if "auto" in estimators else estimators[0]
    if settings.estimator not in estimators:
        raise GcorError(f"--estimator {settings.estimator} does not apply to --measure {measure}.")
    return settings.estimator


def tabulate(encoded: Encoded, measure: Measure, top: int, order: Order, progress: Progress) -> Matrix:
    """With `top`, also the strongest pairs and which values are at chance level, which cost more."""
    settings, definition, size = encoded.run.settings, MEASURES[measure], len(encoded.columns)
    estimator = estimator_for(measure, settings)
    values: Floats = np.empty((size, size))
    is_thin = np.zeros((size, size), bool)
    p = np.zeros((size, size) if top else 0)
    adjusted = np.zeros((size, size) if order == "cluster" else 0)
    ranking = Ranking(encoded, Query(top=top)) if top else None

    def fields_of(scores: Scores) -> Fields:
        estimate = scores.estimate(estimator)
        fields = pair_fields(scores, settings) if top else score_fields(scores)
        fields["forward"] = definition.forward(scores, estimate)
        fields["backward"] = (
            definition.backward(scores, estimate) if definition.backward else fields["forward"]
        )
        return fields

    def reduce(rungs: Sequence[Rung]) -> Fields:
        best = forward = backward = best_of(rungs, "gcor_adj")
        if definition.backward:
            forward, backward = best_of(rungs, "pred_xy_adj"), best_of(rungs, "pred_yx_adj")
        return best | {"forward": forward["forward"], "backward": backward["backward"]}

    if top or order == "cluster" or measure not in RAW_MEASURES:
        for fields in score_pairs(encoded, None, fields_of, reduce, progress):
            x, y = fields["x"], fields["y"]
            values[x, y], values[y, x] = fields["forward"], fields["backward"]
            is_thin[x, y] = is_thin[y, x] = fields["thin"]
            if order == "cluster":
                adjusted[x, y] = adjusted[y, x] = fields["gcor_adj"]
            if ranking:
                p[x, y] = p[y, x] = np.where(fields["has_constant"], np.nan, fields["p_value"])
                ranking.add(in_column_order(fields))
    np.fill_diagonal(values, _diagonal(encoded, measure, estimator))
    is_chance = ranking.q_values(p) > SIGNIFICANCE if ranking else np.zeros_like(is_thin)
    if measure in RAW_MEASURES:
        # Those marks are about the levels, which these measures do not use.
        is_thin = is_chance = np.zeros_like(is_thin)
        x, y = np.triu_indices(size)
        numbers = [column.numbers for column in encoded.columns]
        values[x, y] = values[y, x] = RAW_MEASURES[measure](numbers, x, y, encoded.executor)
        np.fill_diagonal(values, values.diagonal().round())
    names = encoded.names
    if order == "cluster":
        leaves = cluster.tree(names, adjusted).order
        names = [names[leaf] for leaf in leaves]
        cells = np.ix_(leaves, leaves)
        values, is_thin, is_chance = values[cells], is_thin[cells], is_chance[cells]
    return Matrix(
        run=encoded.run,
        measure=measure,
        estimator=estimator,
        title=definition.title,
        is_directed=definition.backward is not None,
        columns=names,
        values=values,
        is_thin=is_thin,
        is_chance=is_chance,
        top_pairs=ranking.result() if ranking else None,
    )


def _diagonal(encoded: Encoded, measure: Measure, estimator: Estimator) -> float | Floats:
    definition, settings = MEASURES[measure], encoded.run.settings

    def own(column: Levels) -> float:
        scores = score_tile(
            [column], *against_itself(column), Floor(settings.min_support), settings.missing == "pairwise"
        )
        return float(definition.forward(scores, scores.estimate(estimator))[0])

    return (
        np.array([own(column) for column in encoded.levels()])
        if definition.diagonal is None
        else definition.diagonal
    )
