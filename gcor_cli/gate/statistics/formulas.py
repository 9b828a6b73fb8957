"""What several columns keep to together: a formula, or a key."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from gcor_cli.core.arrays import Ints, ratio
from gcor_cli.facts.fact import Fact
from gcor_cli.facts.find import knowledge_of, new_formulas
from gcor_cli.facts.formula import Formula
from gcor_cli.facts.keys import composite_keys
from gcor_cli.facts.rounding import is_round
from gcor_cli.facts.sample import FORMULA_ROWS, Sampled
from gcor_cli.facts.values import Hashes, Values, hashed, mixed, together
from gcor_cli.facts.verify import judged, side_by_side
from gcor_cli.gate.sample.ranks import FEWEST_VALUES
from gcor_cli.gate.sample.source import Batched
from gcor_cli.gate.series import ROWS, Key, Series, known
from gcor_cli.gate.statistics.statistic import STRICT, UP, Breach, Measured, OfSeveral, percent

# What fails in more than this share of a usual batch is not followed.
NEARLY_EXACT = 0.01
MOST_KEYS, KEY_ROWS = 2, 5_000
# A key is followed only if chance would have given a batch so many repeats.
BY_CHANCE = 50
# A wider table takes too long to search every night.
MOST_COLUMNS = 300


class Formulas(OfSeveral):
    """For a formula with round numbers, the share of the rows in which it fails"""

    name, cause, title = "formula", "formula", "share of rows that break the formula"
    reveals = "its round numbers"
    least, least_new, harm = 0.06, 0.0, UP
    patience = STRICT
    # A real formula comes to have an odd exception.
    warns_below = 0.002

    def require_sound(self, key: Key) -> None:
        Formula.loaded(key.columns, key.member)

    def measure(self, key: Key, columns: Sequence[Values], batched: Batched) -> Measured | None:
        if any(own.kind not in ("numeric", "temporal") for own in columns):
            return None
        rows, wrong = np.zeros((2, len(batched.batches) + 1))
        for at, is_judged, is_wrong in judged(Formula.loaded(key.columns, key.member), columns):
            rows += np.bincount(batched.batches.ids[at][is_judged], minlength=len(rows))
            wrong += np.bincount(batched.batches.ids[at][is_wrong], minlength=len(rows))
        return Measured(ratio(wrong, np.where(rows < FEWEST_VALUES, 0, rows), np.nan)[:-1], rows[:-1])

    def sentence(self, breach: Breach) -> str:
        text = Fact.of(Formula.loaded(breach.key.columns, breach.key.member)).text
        return f"{text} fails in {percent(breach.value)} of rows, {breach.usually(percent)}"

    def found(self, batched: Batched, past: Series, moving: Sequence[str]) -> Iterator[Key]:
        rows = np.argsort(mixed(batched.sample.rows + 1))[:FORMULA_ROWS]
        columns = [own for own in batched.source.columns if own.kind in ("numeric", "temporal")]
        sample = _sample(columns, batched.sample.rows[rows])
        knowledge, numbers = knowledge_of(sample), {own.name: own.numbers for own in sample}
        for key in _holding(past, self.name):
            if {*key.columns} <= {own.name for own in sample}:
                knowledge.add(Fact.of(Formula.loaded(key.columns, key.member)))
        for fact in new_formulas(sample, knowledge):
            assert fact.formula
            # Another number may belong to these batches alone, as does a rate of exchange, or this year.
            is_dated = fact.formula.form == "sum" and fact.formula.constant and {*moving} & {*fact.columns}
            # Even a few exceptions may all lie in a rare kind of batch, such as a month's last.
            wrong = fact.formula.judge([numbers[name] for name in fact.columns])[1]
            if is_round(fact.formula) and not is_dated and wrong.mean() < Formulas.warns_below:
                knowledge.add(fact)
                yield Key(self.name, fact.columns, fact.formula.saved())


class CompositeKeys(OfSeveral):
    """For a key of two or three columns, the share of the rows that repeat an earlier one's"""

    name, cause, title = "combinations", "key", "share of rows that repeat another's key"
    least, least_new, harm = 0.15, 0.0, UP
    # Rows may meet by accident in a key that was only found.
    warns_below = 0.005

    def measure(self, key: Key, columns: Sequence[Values], batched: Batched) -> Measured | None:
        if any(own.kind == "nested" for own in columns):
            return None
        rows = np.zeros(len(batched.batches) + 1)

        def complete() -> Iterator[tuple[Ints, Hashes]]:
            for at, pieces in side_by_side(columns):
                is_complete = np.logical_and.reduce([own.is_not_null().to_numpy() for own in pieces])
                ids = batched.batches.ids[at][is_complete]
                rows[:] += np.bincount(ids, minlength=len(rows))
                yield ids, mixed(together([hashed(own) for own in pieces]))[is_complete]

        repeats = batched.repeats(complete())
        return Measured(ratio(repeats, rows[:-1], np.nan), rows[:-1])

    def sentence(self, breach: Breach) -> str:
        names = ", ".join(map(repr, breach.key.columns))
        return f"{names} are no longer a key, with {percent(breach.value)} repeats, {breach.usually(percent)}"

    def found(self, batched: Batched, past: Series, moving: Sequence[str]) -> Iterator[Key]:
        """In the largest batch, since a key need not hold across batches.

        Not in a few that join a longer history: on some night, some columns are unique by accident.
        """
        if len(past[ROWS]) > len(batched.batches):
            return
        rows = batched.sample.rows[batched.sample.shuffle][batched.sample.batch == batched.sizes.argmax()]
        sample = _sample([own for own in batched.source.columns if own.kind != "nested"], rows[:KEY_ROWS])
        # A batch may have one date, and the next several. Then the date is part of the key.
        dates = {own.name for own in sample if own.name in moving and len(own.counts) == 1}
        room = max(MOST_KEYS - len(_holding(past, self.name)), 0)
        for fact in islice(composite_keys(sample, BY_CHANCE), room):
            yield Key(self.name, tuple(sorted({*fact.columns, *dates})))


def _sample(columns: Sequence[Values], rows: Ints) -> list[Sampled]:
    if len(columns) > MOST_COLUMNS or len(rows) < FEWEST_VALUES:
        return []
    rising = np.sort(rows)
    return [Sampled(own, own.gather(rising).gather(np.searchsorted(rising, rows))) for own in columns]


def _holding(past: Series, statistic: str) -> list[Key]:
    return [
        key
        for key, own in past.items()
        if key.statistic == statistic and (known(own)[-1:] <= NEARLY_EXACT).all()
    ]
