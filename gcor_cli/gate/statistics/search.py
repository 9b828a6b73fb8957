"""Finding the pairs whose relation or lookup is worth following."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints, ratio
from gcor_cli.gate.sample.ranks import FEWEST_VALUES, Ranked, Sample, distance
from gcor_cli.gate.series import Key
from gcor_cli.gate.statistics.relations import neighbours

FOR_EACH_COLUMN = 3
WEAKEST = 0.1
# The search costs rows × columns², so a wider table is searched on fewer rows.
SEARCH_CELLS, SEARCH_ROWS, SEARCH_BATCHES = 25_000_000, (250, 20_000), 10


def search(columns: Sequence[Ranked], sample: Sample, families: Sequence[str | None]) -> list[Key]:
    """For each column, the few that foretell it best, and the few that seem to determine it.

    A relation is sought only between columns of one family, and never for a column that has none.
    """
    rows = _search_rows(sample, len(columns))
    if len(columns) < 2 or len(rows) < FEWEST_VALUES:
        return []
    ranks, batch = np.stack([column.ranks[:][rows] for column in columns], axis=1), sample.batch[rows]
    is_ordered = np.array([column.is_ordered for column in columns])
    # The sample's own order is random, so it shows how much any two rows differ.
    gaps = np.diff(ranks, axis=0)[batch[1:] == batch[:-1]]
    usual, differing = _mean_gap(gaps, is_ordered)[0], _mean_gap(gaps, np.zeros_like(is_ordered))[0]
    strength, tests = np.zeros((2, len(columns), len(columns)), np.float32)
    ahead, is_near = neighbours(batch, sample.sums(batch))
    for x, column in enumerate(columns):
        ordered = ranks[np.lexsort((ranks[:, x], batch))]
        ties = np.flatnonzero((np.diff(batch) == 0) & (np.diff(ordered[:, x]) == 0))
        tie_gaps = ordered[ties + 1] - ordered[ties]
        near = np.flatnonzero(is_near & ~np.isnan(ordered[ahead, x]))
        gap, pairs = _mean_gap(
            ordered[ahead[near]] - ordered[near] if column.is_ordered else tie_gaps, is_ordered
        )
        evidence = pairs * differing
        noise = 3 / np.sqrt(evidence + 1)
        strength[x] = np.where(evidence >= FEWEST_VALUES, 1 - ratio(gap, usual, 1) - noise, 0)
        broken, tied = _mean_gap(tie_gaps, np.zeros_like(is_ordered))
        tests[x] = np.where(broken <= 0.005 * differing, tied * differing, 0)
        strength[x] *= [family is not None and family == families[x] for family in families]
        strength[x, x] = tests[x, x] = 0
    names = [column.name for column in columns]
    return [
        *(Key("strength", (names[x], names[y])) for x, y in _best(strength, WEAKEST)),
        *(Key("exceptions", (names[x], names[y])) for x, y in _best(tests, FEWEST_VALUES)),
    ]


def _search_rows(sample: Sample, columns: int) -> Ints:
    """The first rows of a few batches that are spread over the history."""
    most = int(np.clip(SEARCH_CELLS // max(columns, 1) ** 2, *SEARCH_ROWS))
    sizes = sample.sums(sample.batch).astype(np.intp)
    filled, first = np.flatnonzero(sizes), np.cumsum(sizes) - sizes
    count = min(len(filled), max(min(SEARCH_BATCHES, most // SEARCH_ROWS[0]), most // int(sizes.max())))
    chosen = filled[np.linspace(0, len(filled) - 1, count).astype(np.intp)]
    return np.concatenate([first[batch] + np.arange(min(sizes[batch], most // count)) for batch in chosen])


def _mean_gap(gaps: Floats, is_ordered: Bools) -> tuple[Floats, Floats]:
    """For each column, and how many gaps it has. A gap between two categories is 1."""
    count, gaps = (~np.isnan(gaps)).sum(axis=0).astype(float), np.nan_to_num(np.abs(gaps))
    total = np.where(is_ordered, distance(gaps, True).sum(axis=0), np.count_nonzero(gaps, axis=0))
    return ratio(total, count, 0), count


def _best(scores: NDArray[np.float32], least: float) -> Iterator[tuple[int, int]]:
    """Each column's best predictors, and the column that it predicts best, so that none is left out."""
    pairs = {
        (int(x), y)
        for y, own in enumerate(scores.T)
        for x in np.argsort(-own, kind="stable")[:FOR_EACH_COLUMN]
    }
    pairs |= {(x, int(own.argmax())) for x, own in enumerate(scores)}
    return (pair for pair in sorted(pairs) if scores[pair] >= least)
