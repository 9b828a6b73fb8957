"""The Python API. Each command is one of these calls (docs/python.md)."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from gcor_cli import limits, names
from gcor_cli.describe import describe
from gcor_cli.encode import Encoded, encode
from gcor_cli.errors import GcorError
from gcor_cli.measure import MEASURES, Scores
from gcor_cli.parallel import Progress, no_progress
from gcor_cli.rank import Fields, Ranking, listing, pair_fields
from gcor_cli.read import Data, Table, open_table
from gcor_cli.results import Columns, Matrix, Pairs
from gcor_cli.score import score_pairs
from gcor_cli.settings import Measure, Options, Settings, require_choice, require_count, require_share


def matrix(
    data: Data,
    *,
    measure: Measure = "gcor",
    top: int = 0,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Matrix:
    """The matrix of one measure over all the usable columns, and the `top` strongest pairs."""
    require_choice("--measure", measure, Measure)
    require_count("--top", top, 0)
    settings, definition = Settings(**options), MEASURES[measure]
    with open_table(data, settings) as table:
        _require_at_most(limits.MAX_MATRIX_COLUMNS, table, "a matrix", "gcor pairs with --target or --top")
        encoded = _encode_for_pairs(table, table.selected, progress)
    size = len(encoded.names)
    values = np.full((size, size), float(definition.diagonal))
    is_thin, is_chance = np.zeros((2, size, size), bool)
    ranking = Ranking("gcor_adj", top, None)

    def reduce(scores: Scores) -> Fields:
        x, y, estimate = scores.tile.x, scores.tile.y, scores.estimate(settings.estimator)
        values[x, y] = forward = definition.forward(scores, estimate)
        values[y, x] = definition.backward(scores, estimate) if definition.backward else forward
        is_thin[x, y] = is_thin[y, x] = scores.thin
        return pair_fields(scores, settings.estimator, has_target=False)

    for fields in score_pairs(encoded, None, reduce, progress):
        is_chance[fields["x"], fields["y"]] = is_chance[fields["y"], fields["x"]] = fields["chance"]
        ranking.add(fields)
    top_pairs = Pairs(encoded.run, listing(ranking.best(), encoded.names, encoded.run.k), ranking.total)
    is_directed = definition.backward is not None
    return Matrix(
        encoded.run,
        measure,
        definition.title,
        is_directed,
        encoded.names,
        values,
        is_thin,
        is_chance,
        top_pairs,
    )


def pairs(
    data: Data,
    *,
    top: int | None = None,
    min_score: float | None = None,
    target: str | None = None,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Pairs:
    """Each pair once, by falling adjusted gCor; or each column against `target`, by adjusted Pred."""
    require_count("--top", top, 1)
    require_share("--min", min_score)
    settings = Settings(**options)
    with open_table(data, settings) as table:
        wanted = table.selected
        if target is None:
            _require_at_most(limits.MAX_PAIRED_COLUMNS, table, "scoring every pair", "--target")
        else:
            target = names.find(target, table.sheet.names, "--target")
            wanted = list(dict.fromkeys([*wanted, target]))
        encoded = _encode_for_pairs(table, wanted, progress)
    position = None if target is None else encoded.position(target, "--target")
    ranking = Ranking("gcor_adj" if target is None else "pred_xy_adj", top, min_score)
    for fields in score_pairs(
        encoded,
        position,
        lambda scores: pair_fields(scores, settings.estimator, target is not None),
        progress,
    ):
        ranking.add(fields)
    return Pairs(encoded.run, listing(ranking.best(), encoded.names, encoded.run.k), ranking.total, target)


def columns(data: Data, *, progress: Progress = no_progress, **options: Unpack[Options]) -> Columns:
    """How each column was read and binned, or why it is skipped."""
    with open_table(data, Settings(**options)) as table:
        return describe(table, progress)


def _require_at_most(limit: int, table: Table, job: str, remedy: str) -> None:
    if len(table.selected) > limit:
        raise GcorError(
            f"{len(table.selected):,} columns are too many for {job}; the limit is {limit:,}. "
            f"Use {remedy}, or choose fewer with --columns."
        )


def _encode_for_pairs(table: Table, wanted: Sequence[str], progress: Progress) -> Encoded:
    if len(table.sheet.names) == 1:
        raise GcorError(
            f"{table.sheet.label} has only one column, and a pair needs two. "
            "If it is CSV with an unusual separator, use --separator."
        )
    encoded = encode(table, wanted, progress)
    if len(encoded.names) < 2:
        why = (
            " ".join(skipped.sentence for skipped in encoded.run.skipped[:2])
            or "Check --columns and --exclude."
        )
        raise GcorError(
            f"A pair needs two usable columns, and {table.sheet.label} has {len(encoded.names)}. {why}"
        )
    return encoded
