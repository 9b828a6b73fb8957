"""Keys: columns whose values do not repeat."""

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.facts.keys import MANY_BY_CHANCE, NEARLY_UNIQUE, is_unique_by_design
from gcor_cli.facts.values import hashed
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.sample.ranks import FEWEST_VALUES
from gcor_cli.gate.statistics.statistic import FLAT, UP, Measured, OfColumn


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
        steps = np.diff(numbers.values)[np.diff(numbers.batch) == 0]
        return is_unique_by_design(steps, len(numbers.values) - distinct, distinct)
