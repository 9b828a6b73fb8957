"""Keys: columns whose values do not repeat."""

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.sample.ranks import FEWEST_VALUES
from gcor_cli.gate.statistics.statistic import FLAT, UP, Measured, OfColumn
from gcor_cli.gate.values import hashed

NEARLY_UNIQUE = 0.99
# Whole numbers are a key if chance would have given them this many repeats, or could hardly give one.
MANY_BY_CHANCE, NONE_BY_CHANCE = 5, 1e-6


class Repeats(OfColumn):
    """For a key, the share of its values that repeat an earlier one"""

    name, cause = "repeats", "key"
    title, phrase = "share of values that repeat another", "no longer a key, with {} repeats"
    kinds, least, least_new, harm = FLAT, 0.15, 0.0, UP
    # Chance has been ruled out, so the first repeat counts.
    is_sought, surprise = True, 0.2

    def measure(self, column: Sampled) -> Measured:
        batched, filled = column.batched, column.batched.sizes - column.gaps
        hashes = (
            (batched.batches.ids[at][piece.is_not_null().to_numpy()], hashed(piece.drop_nulls()))
            for at, piece in column.column.walk()
        )
        return Measured(ratio(batched.repeats(hashes), filled, np.nan), filled)

    def is_worth_following(self, column: Sampled) -> bool:
        distinct = len(column.runs.batch)
        if distinct < max(NEARLY_UNIQUE * max(column.filled.sum(), len(column.values) / 2), FEWEST_VALUES):
            return False
        if column.kind == "categorical":
            return True
        numbers = column.numbers
        if column.kind == "temporal":
            return distinct > MANY_BY_CHANCE**3
        if (numbers.values != np.floor(numbers.values)).any():
            return False
        # Neighbours that lie g apart would have met by chance about once in 2g times.
        by_chance = (0.5 / np.maximum(np.diff(numbers.values)[np.diff(numbers.batch) == 0], 1)).sum()
        repeats = len(numbers.values) - distinct
        return bool(
            by_chance > MANY_BY_CHANCE * (1 + repeats) + np.log(distinct) ** 2 / 2
            or by_chance < NONE_BY_CHANCE * distinct / 1e3
        )
