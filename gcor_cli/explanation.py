"""Everything about one pair."""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite

import numpy as np
import polars as pl

from gcor_cli.arrays import Fields, ratio
from gcor_cli.discretize import ladder_of_k
from gcor_cli.encode import Encoded
from gcor_cli.grids import axes, grids
from gcor_cli.limits import MAX_K
from gcor_cli.measure import MEASURES, RAW_MEASURES, Estimate, Scores, can_rank, straight_line
from gcor_cli.progress import no_progress
from gcor_cli.rank import Query, rank_pairs, score_fields
from gcor_cli.results import Explanation, Grid
from gcor_cli.score import SCAN_CELL_ROWS, best_of, score_pairs
from gcor_cli.settings import Settings
from gcor_cli.tabulate import estimator_for

GRID_LEVELS = 512
OVERVIEW_LEVELS = 15
DRIVING_CELLS = 5


def ks_to_compare(rows: int, settings: Settings) -> list[int]:
    """The run's own values of k first, then a spread of others."""
    others = [k for k in (2, 3, 4, 8, 16, 32, 64, 256, 1024, 4096) if k <= max(4, min(rows // 20, MAX_K))]
    return list(dict.fromkeys([*ladder_of_k(rows, settings), *others]))


def explain(encoded: Encoded) -> Explanation:
    """`encoded` holds x and y alone, at each of `ks_to_compare`."""
    own = encoded.at(ladder_of_k(encoded.run.n, encoded.run.settings))
    pair = rank_pairs(own, Query(), no_progress).table.row(0, named=True)
    chosen = encoded.at([pair["k"]])
    details = _single(chosen, lambda scores: _details(scores, encoded.run.settings))
    measures = {name: details[name] for name in MEASURES}
    left, right = numbers = [column.numbers for column in encoded.columns]
    for name, correlate in RAW_MEASURES.items():
        if name == "pearson" or can_rank(numbers, encoded.executor):
            measures[name] = _defined(correlate(numbers, np.array([0]), np.array([1]), encoded.executor)[0])
    r_squared, mse = (
        map(_defined, straight_line(left, right, encoded.executor)) if left and right else (None, None)
    )
    [full], [overview] = (
        grids(chosen, axes(chosen, most), [(0, 1)]) for most in (GRID_LEVELS, OVERVIEW_LEVELS)
    )
    return Explanation(
        run=own.run,
        pair=pair,
        measures=measures,
        chance={name: details[f"chance_{name}"] for name in ("gcor", "pred_xy", "pred_yx")},
        without_missing={"n": int(details["present_n"] or 0), "gcor_adj": details["present_gcor_adj"]},
        r_squared=r_squared,
        mse=mse,
        grid=full,
        overview=overview,
        cells=_driving_cells(full),
        across_k=_across_k(encoded, pair["k"]),
    )


def _single(encoded: Encoded, fields_of: Callable[[Scores], Fields]) -> dict[str, float | None]:
    [fields] = score_pairs(encoded, 1, fields_of, lambda rungs: best_of(rungs, "gcor_adj"), no_progress)
    return {name: _defined(values[0]) for name, values in fields.items()}


def _details(scores: Scores, settings: Settings) -> Fields:
    fields: Fields = {}
    for name, definition in MEASURES.items():
        applies = (
            settings if settings.estimator in definition.estimators else replace(settings, estimator="auto")
        )
        fields[name] = definition.forward(scores, scores.estimate(estimator_for(name, applies)))
    _, kx, ky = scores.plugin
    chance, present = (
        Estimate(ratio((kx - 1) * (ky - 1), scores.n - 1, np.nan), kx, ky),
        scores.without_missing(),
    )
    return fields | {
        "chance_gcor": chance.gcor(),
        "chance_pred_xy": chance.pred_xy(),
        "chance_pred_yx": chance.pred_yx(),
        "present_n": present.n,
        "present_gcor_adj": present.adjusted.gcor(),
    }


def _across_k(encoded: Encoded, own_k: int) -> pl.DataFrame:
    """Leaves out a k that changes nothing, or that the table cannot support."""
    by_cells: dict[int, int] = {}
    for rung, k in sorted(enumerate(encoded.run.ladder), key=lambda step: step[1]):
        x, y = encoded.levels(rung)
        if k == own_k or (
            x.size * y.size not in by_cells and (k <= 4 or x.size * y.size * SCAN_CELL_ROWS <= encoded.run.n)
        ):
            by_cells[x.size * y.size] = k

    def fields_of(scores: Scores) -> Fields:
        return score_fields(scores) | {"gcor": scores.plugin.gcor()}

    rows = [_single(encoded.at([k]), fields_of) | {"k": k} for k in by_cells.values()]
    scores = dict.fromkeys(("gcor", "gcor_adj", "pred_xy_adj", "pred_yx_adj"), pl.Float64)
    return pl.DataFrame(rows, schema={"k": pl.Int64, **scores})


def _driving_cells(table: Grid) -> pl.DataFrame:
    """ψ − 1 is the sum of (count − expected)² / (row total · column total) over the cells."""
    counts, expected = table.counts, table.expected
    terms = ratio((counts - expected) ** 2, expected * counts.sum(), 0)
    shares = ratio(terms, np.array(terms.sum()), 0)
    largest = np.argsort(-shares.round(12), axis=None, kind="stable")[
        : min(DRIVING_CELLS, np.count_nonzero(shares))
    ]
    i, j = np.unravel_index(largest, counts.shape)
    return pl.DataFrame(
        {
            "x": pl.Series([table.x_labels[level] for level in i], dtype=pl.String),
            "y": pl.Series([table.y_labels[level] for level in j], dtype=pl.String),
            "count": counts[i, j],
            "expected": expected[i, j],
            "lift": table.lift[i, j],
            "share": shares[i, j],
        }
    )


def _defined(value: float) -> float | None:
    return float(value) if isfinite(value) else None
