"""Finding the sets of columns that no two rows share, where chance would have given repeats."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb, log, sqrt

import numpy as np

from gcor_cli.core.arrays import Floats
from gcor_cli.facts.fact import Fact
from gcor_cli.facts.sample import Sampled
from gcor_cli.facts.values import as_numbers, together

NEARLY_UNIQUE = 0.99
FEWEST_ROWS = 10
# Whole numbers are a key if chance would have given them this many repeats, or could hardly give one.
MANY_BY_CHANCE, NONE_BY_CHANCE = 5, 1e-6
# Keys and lookups of several columns are sought among so many, and until so many rows have been sorted.
COMBINED_COLUMNS, SORTED_ROWS = 60, 8_000_000
MOST_KEYS = 10


def is_unique_by_design(steps: Floats, repeats: int, distinct: int) -> bool:
    """For whole numbers, from the steps between neighbours."""
    # Neighbours that lie g apart would have met by chance about once in 2g times.
    by_chance = (0.5 / np.maximum(steps, 1)).sum()
    return bool(
        by_chance > MANY_BY_CHANCE * (1 + repeats) + np.log(distinct) ** 2 / 2
        or by_chance < NONE_BY_CHANCE * distinct / 1e3
    )


def naming(sample: Sequence[Sampled]) -> list[Sampled]:
    """The columns that may be part of a key, or of a lookup's question. Text and times come first.

    Independent columns would have given each more than `by_chance` repeats.
    """
    columns = [
        own for own in sample if not own.is_measure and 1 < len(own.counts) < NEARLY_UNIQUE * own.filled
    ]
    chosen = sorted(columns, key=lambda own: own.has_numbers and not own.is_temporal)[:COMBINED_COLUMNS]
    return [own for own in columns if own in chosen]


def tie_chance(column: Sampled) -> float:
    """That two rows have the same value."""
    return float(column.counts @ (column.counts - 1.0)) / max(column.filled * (column.filled - 1), 1)


def single_keys(sample: Sequence[Sampled]) -> Iterator[Fact]:
    for column in sample:
        if column.is_measure or len(column.counts) < max(NEARLY_UNIQUE * len(column.values), FEWEST_ROWS):
            continue
        if column.has_numbers:
            steps = np.diff(np.sort(as_numbers(column.values.drop_nulls())))
            # Times are as good as whole numbers of their least step.
            steps /= steps[steps > 0].min(initial=np.inf) if column.is_temporal else 1
            if not is_unique_by_design(steps, column.filled - len(column.counts), len(column.counts)):
                continue
        yield Fact("key", (column.name,))


def composite_keys(sample: Sequence[Sampled], by_chance: float = MANY_BY_CHANCE) -> Iterator[Fact]:
    """Those of two columns, and then of three. The least likely by chance come first."""
    columns = [own for own in naming(sample) if own.filled >= NEARLY_UNIQUE * len(own.values)]
    if len(columns) < 2:
        return
    rows, ties, sizes = (
        len(columns[0].values),
        [*map(tie_chance, columns)],
        [len(own.counts) for own in columns],
    )
    unique, work = list[set[int]](), 0
    for size in (2, 3):
        sets = np.array([*combinations(range(len(columns)), size)], np.intp).reshape(-1, size)
        chances = np.array(ties)[sets].prod(axis=1) * comb(rows, 2)
        surprising = by_chance + 2 * log(1 + len(sets))
        is_possible = np.array(sizes, float)[sets].prod(axis=1) >= NEARLY_UNIQUE * rows
        # If far more ties than rows are to be expected, some value has too many rows to tell apart.
        places = np.flatnonzero(is_possible & (chances >= surprising) & (chances <= 2 * rows))
        for at in places[np.argsort(-chances[places], kind="stable")].tolist():
            own, chosen = set(sets[at].tolist()), [columns[place] for place in sets[at]]
            if work > SORTED_ROWS or len(unique) >= MOST_KEYS or any(key <= own for key in unique):
                continue
            # So few rows should have ten repeats, and most sets fail there.
            work += (few := min(int(rows * sqrt(10 / chances[at])) + 1, rows))
            if _repeats(chosen, few) > 2:
                continue
            work += rows
            repeats = _repeats(chosen, rows)
            if repeats <= (1 - NEARLY_UNIQUE) * rows and chances[at] >= surprising + 50 * repeats:
                unique.append(own)
                yield Fact("key", tuple(column.name for column in chosen))


def _repeats(columns: Sequence[Sampled], rows: int) -> int:
    hashes = np.sort(together([own.hashes[:rows] for own in columns]))
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))
