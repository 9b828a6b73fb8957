"""How well one column foretells another in each batch, and which pairs are worth following.

Rows are put in the order of x, and each is compared with its neighbour. If neighbours differ in y as much as
any two rows do, x tells nothing. This needs no bins, so batches of any size are on one scale.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints, ratio
from gcor_cli.gate.learned.limits import MODERATE
from gcor_cli.gate.learned.ranks import FEWEST_VALUES, Ranked, Sample, distance
from gcor_cli.gate.learned.series import Key

Measured = tuple[Key, Floats, Floats]
"""A statistic's value in each batch, and how many rows that rests on."""

STEPS = 50
FOR_EACH_COLUMN = 3
CLEAR_TREND = 0.5
NEARLY_ALWAYS = 0.9
FEWEST_COPIED = 25
# The search costs rows × columns², so a wider table is searched on fewer rows.
SEARCH_CELLS, SEARCH_ROWS, SEARCH_BATCHES = 25_000_000, (250, 20_000), 10


def relation(x: Ranked, y: Ranked, sample: Sample) -> Iterator[Measured]:
    order = x.order[:].astype(np.intp)
    ranks = y.ranks[:][order]
    if (is_missing := np.isnan(ranks)).any():
        order, ranks = order[~is_missing], ranks[~is_missing]
    batch = sample.batch[order]
    rows = sample.sums(batch)
    if x.is_ordered:
        ahead, is_pair = _neighbours(batch, rows)
    else:
        ahead, is_pair = _neighbours(batch * len(sample.rows) + x.codes[:][order])
    pairs, gaps = sample.sums(batch, is_pair), distance(ranks[ahead] - ranks, y.is_ordered)
    unexplained = ratio(sample.sums(batch, gaps * is_pair), pairs * y.spread, np.nan)
    evidence = np.minimum(pairs, ratio(pairs * y.varied, rows, 0))
    evidence = np.where(x.varied < FEWEST_VALUES, 0, np.minimum(evidence, 2 * x.varied))
    unknown = np.where(evidence < FEWEST_VALUES, np.nan, 0)
    yield Key("strength", x.name, y.name), np.clip(1 - unexplained, 0, 1) + unknown, evidence

    if x.is_ordered and y.is_ordered:
        own = x.ranks[:][order]
        spreads = _co_spread(own, own, batch, sample) * _co_spread(ranks, ranks, batch, sample)
        trend = ratio(_co_spread(own, ranks, batch, sample), np.sqrt(np.maximum(spreads, 0)), 0)
        yield Key("trend", x.name, y.name), _sign(trend, CLEAR_TREND) + unknown, evidence
    if x.numbers is not None and y.numbers is not None:
        over, under = (
            sample.sums(sample.batch, compare(y.numbers[:], x.numbers[:]))
            for compare in (np.greater, np.less)
        )
        above = _sign(ratio(over - under, over + under, 0), NEARLY_ALWAYS)
        yield (
            Key("above", x.name, y.name),
            above + np.where(over + under < FEWEST_COPIED, np.nan, 0),
            evidence,
        )


def lookup(x: Ranked, y: Ranked, sample: Sample) -> Measured:
    """Of the rows whose x is not alone, the share that lack the usual y of their x."""
    order = x.order[:]
    answers = y.codes[:][order]
    order, answers = order[answers >= 0], answers[answers >= 0]
    batch, codes = sample.batch[order], x.codes[:][order]
    is_first = np.concatenate([[True], (batch[1:] != batch[:-1]) | (codes[1:] != codes[:-1])])[: len(order)]
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=len(order))
    wrong = np.zeros(len(starts))
    if ((answers[1:] != answers[:-1]) & ~is_first[1:]).any():
        span = int(answers.max()) + 1
        cells, counts = np.unique((np.cumsum(is_first) - 1) * span + answers, return_counts=True)
        usual = np.zeros(len(starts), np.intp)
        np.maximum.at(usual, cells // span, counts)
        wrong = (sizes - usual).astype(float)
    shared = sample.sums(batch[starts], np.where(sizes > 1, sizes, 0.0))
    share = ratio(sample.sums(batch[starts], wrong), shared, np.nan)
    # Where y hardly varies, any column would seem to determine it.
    is_tested = ratio(shared * y.varied, sample.sums(batch), 0) >= FEWEST_VALUES
    return Key("exceptions", x.name, y.name), np.where(is_tested | (share > 0), share, np.nan), shared


def copies(columns: Sequence[Ranked], count: int) -> dict[Key, Floats]:
    """1 where y has the ranks of x, which is the first column by name that has them."""
    found: dict[Key, Floats] = defaultdict(lambda: np.zeros(count))
    for batch in range(count):
        first: dict[int, str] = {}
        for column in columns:
            if column.varied[batch] >= FEWEST_COPIED:
                x = first.setdefault(int(column.pattern[batch]), column.name)
                if x != column.name:
                    found[Key("copy", x, column.name)][batch] = 1
    return dict(found)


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
    ahead, is_near = _neighbours(batch, sample.sums(batch))
    for x, column in enumerate(columns):
        ordered = ranks[np.lexsort((ranks[:, x], batch))]
        ties = np.flatnonzero((np.diff(batch) == 0) & (np.diff(ordered[:, x]) == 0))
        tie_gaps = ordered[ties + 1] - ordered[ties]
        near = np.flatnonzero(is_near & ~np.isnan(ordered[ahead, x]))
        gap, pairs = _mean_gap(
            ordered[ahead[near]] - ordered[near] if column.is_ordered else tie_gaps, is_ordered
        )
        evidence = pairs * differing
        noise = 1 / np.sqrt(evidence + 1)
        strength[x] = np.where(evidence >= FEWEST_VALUES, 1 - ratio(gap, usual, 1) - noise, 0)
        broken, tied = _mean_gap(tie_gaps, np.zeros_like(is_ordered))
        tests[x] = np.where(broken <= 0.005 * differing, tied * differing, 0)
        strength[x] *= [family is not None and family == families[x] for family in families]
        strength[x, x] = tests[x, x] = 0
    names = [column.name for column in columns]
    return [
        *(Key("strength", names[x], names[y]) for x, y in _best(strength, MODERATE)),
        *(Key("exceptions", names[x], names[y]) for x, y in _best(tests, FEWEST_VALUES)),
    ]


def _neighbours(run: Ints, rows: Floats | None = None) -> tuple[Ints, Bools]:
    """Each row's neighbour, and whether that is in the same run.

    Given each run's `rows`, it is a fixed share of them ahead. The very next row would be nearer in a larger
    batch.
    """
    step = 1 if rows is None else np.ceil(rows / STEPS).astype(np.intp)[run]
    ahead = np.arange(len(run)) + step
    is_inside = ahead < len(run)
    ahead[~is_inside] = 0
    return ahead, is_inside & (run[ahead] == run)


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


def _co_spread(first: Floats, second: Floats, batch: Ints, sample: Sample) -> Floats:
    both = sample.sums(batch, first) * sample.sums(batch, second)
    return sample.sums(batch, first * second) - ratio(both, sample.sums(batch), 0)


def _sign(values: Floats, least: float) -> Floats:
    return np.where(np.abs(values) >= least, np.sign(values), 0)
