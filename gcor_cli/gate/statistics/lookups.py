"""One column that determines another, as a postcode does a city."""

from collections.abc import Sequence

import numpy as np

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.ranks import FEWEST_VALUES, Ranked, Sample
from gcor_cli.gate.statistics.statistic import STRICT, UP, Breach, Measured, OfPair, percent

# Where x seldom repeats, its few repeats stand for at least this share of the rows.
FEWEST_SHARED = 0.25
# Where it repeats less than this, it is nearly a key, and two rows may share it by accident.
RARELY_SHARED = 0.05


class Exceptions(OfPair):
    """For a lookup, the share of the rows with a repeated x that lack its commonest y"""

    name, cause, title = "exceptions", "lookup", "share of rows that break the lookup"
    least, least_new, harm = 0.12, 0.0, UP
    patience = STRICT
    # Real lookups come to have an odd exception.
    warns_below, surprise = 0.007, 0.2

    def suits(self, are_moving: Sequence[bool]) -> bool:
        return are_moving[0] or not are_moving[1]

    def measure(self, x: Ranked, y: Ranked, sample: Sample) -> Measured:
        order = x.order[:]
        answers = y.codes[:][order]
        order, answers = order[answers >= 0], answers[answers >= 0]
        batch, codes = sample.batch[order], x.codes[:][order]
        is_first = np.concatenate([[True], (batch[1:] != batch[:-1]) | (codes[1:] != codes[:-1])])[
            : len(order)
        ]
        starts = np.flatnonzero(is_first)
        sizes = np.diff(starts, append=len(order))
        wrong = np.zeros(len(starts))
        if ((answers[1:] != answers[:-1]) & ~is_first[1:]).any():
            span = int(answers.max()) + 1
            cells, counts = np.unique((np.cumsum(is_first) - 1) * span + answers, return_counts=True)
            usual = np.zeros(len(starts), np.intp)
            np.maximum.at(usual, cells // span, counts)
            wrong = (sizes - usual).astype(float)
        shared, rows = sample.sums(batch[starts], np.where(sizes > 1, sizes, 0.0)), sample.sums(batch)
        evidence = np.maximum(shared, FEWEST_SHARED * rows)
        share = ratio(sample.sums(batch[starts], wrong), evidence, np.nan)
        # Where y hardly varies, any column would seem to determine it.
        is_tested = ratio(shared * y.varied, rows, 0) >= FEWEST_VALUES
        return Measured(
            np.where((is_tested | (share > 0)) & (shared >= RARELY_SHARED * rows), share, np.nan), evidence
        )

    def pair_sentence(self, breach: Breach, first: str, other: str) -> str:
        x, y = breach.key.columns
        extent = f"{percent(breach.value)} of rows, {breach.usually(percent)}"
        return f"the lookup from {x!r} to {y!r} is broken in {extent}"
