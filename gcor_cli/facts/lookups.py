"""Finding the columns that one or two others determine."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from math import comb, log, sqrt

import numpy as np

from gcor_cli.core.arrays import Bools, Ints
from gcor_cli.facts.fact import Fact, Knowledge
from gcor_cli.facts.keys import naming, tie_chance
from gcor_cli.facts.sample import Sampled
from gcor_cli.facts.values import Hashes, together

# A lookup may fail in this share of the rows, and in this share of those in which chance would make it fail.
MOST_EXCEPTIONS, OF_CHANCE = 0.02, 0.04
# So many pairs of rows that agree on the question are compared, before any answer is counted.
PAIRS = 200
COUNTED_ROWS = 5_000
# A question that fewer rows share is nearly a key, and a few repeated rows would make it give anything.
LEAST_SHARED = 0.5
LOW_BITS = np.uint64(2**20 - 1)


class Lookups:
    """Yields what the `knowledge` does not imply by then, so the caller adds each fact that it accepts."""

    def __init__(self, sample: Sequence[Sampled], table_rows: int, knowledge: Knowledge) -> None:
        self._columns = [own for own in sample if len(own.counts) > 1]
        self._table_rows, self._knowledge = table_rows, knowledge
        # A row for each of the table's, and 0 in its gaps.
        self._codes = np.array(
            [(own.hashes >> 32 | 1).astype(np.uint32) * own.is_present for own in self._columns]
        ).T.copy()

    def of_one(self) -> Iterator[Fact]:
        """Copies, and then from the top of each hierarchy down, so that no step is skipped."""
        questions = [own for own in self._columns if not own.is_measure and len(own.counts) < own.filled]
        tried = len(questions) * len(self._columns)
        for x in sorted(questions, key=lambda own: len(own.counts)):
            for y in self._answers([x], tried, lambda _: True):
                is_mutual = (
                    not y.is_measure and len(y.counts) > 0.9 * len(x.counts) and self._holds([y], x, tried)
                )
                fact = Fact("copy" if is_mutual else "lookup", (x.name, y.name))
                if not self._knowledge.implies(fact):
                    yield fact

    def of_two(self, target: str | None = None) -> Iterator[Fact]:
        questions = [own for own in naming(self._columns) if own.name != target]
        ties = {own.name: tie_chance(own) for own in questions}
        told: set[frozenset[str]] = set()
        tried = comb(len(questions), 2) * len(self._columns)
        given = {own.name: self._knowledge.given([own.name]) for own in self._columns}
        for x, z in sorted(
            combinations(questions, 2), key=lambda pair: -ties[pair[0].name] * ties[pair[1].name]
        ):
            chance = ties[x.name] * ties[z.name]
            if (
                chance * self._table_rows < LEAST_SHARED / 10
                or z.name in given[x.name]
                or x.name in given[z.name]
            ):
                continue
            # Two traits of a thing may tell it from the others by luck, and would then give all its traits.
            traits = {name for own in given.values() if x.name in own and z.name in own for name in own}

            def is_wanted(name: str, traits: set[str] = traits) -> bool:
                return name not in traits and target in (None, name)

            for y in self._answers([x, z], tried, is_wanted, chance):
                # Of three columns any two may give the third, and once is enough to say so.
                if (trio := frozenset((x.name, z.name, y.name))) in told:
                    break
                told.add(trio)
                yield Fact("lookup", (x.name, z.name, y.name))

    def _answers(
        self, xs: Sequence[Sampled], tried: int, is_wanted: Callable[[str], bool], chance: float = 0
    ) -> Iterator[Sampled]:
        """Those with the most values first."""
        rows = PAIRS + int(sqrt(2 * PAIRS / (chance or tie_chance(xs[0]))))
        present = np.flatnonzero(np.logical_and.reduce([own.is_present[:rows] for own in xs]))
        keys = np.sort(
            together([own.hashes[:rows] for own in xs])[present] & ~LOW_BITS | present.astype(np.uint64)
        )
        tied = np.flatnonzero((keys[1:] ^ keys[:-1]) <= LOW_BITS)
        tied = tied[:: len(tied) // (2 * PAIRS) + 1]
        first, second = (self._codes[(keys[own] & LOW_BITS).astype(np.intp)] for own in (tied, tied + 1))
        unlike, by_chance = _unlike(first, second), _unlike(first, np.roll(second, len(tied) // 2, axis=0))
        likely = np.flatnonzero((by_chance >= 3) & (unlike <= 0.12 * by_chance)).tolist()
        names = tuple(own.name for own in xs)
        for y in sorted((self._columns[at] for at in likely), key=lambda own: -len(own.counts)):
            if (
                y not in xs
                and is_wanted(y.name)
                and not self._knowledge.implies(Fact("lookup", (*names, y.name)))
                and self._holds(xs, y, tried)
            ):
                yield y

    def _holds(self, xs: Sequence[Sampled], y: Sampled, tried: int) -> bool:
        """Whether it holds, and would fail far more if any column of the question had other rows' values."""
        rows = max(COUNTED_ROWS, 20 * max(len(own.counts) for own in xs))
        present: Bools = np.logical_and.reduce([own.is_present[:rows] for own in (*xs, y)])
        questions, answers = [own.hashes[:rows][present] for own in xs], y.hashes[:rows][present]
        if not len(answers):
            return False
        wrong, shared = _wrong(questions, answers)
        drawn = len(present) / self._table_rows
        if wrong > MOST_EXCEPTIONS * shared or shared < LEAST_SHARED * drawn * len(answers):
            return False
        return all(
            _wrong([*questions[:at], np.roll(own, 1), *questions[at + 1 :]], answers)[0]
            >= wrong / OF_CHANCE + 6 + log(tried)
            for at, own in enumerate(questions)
        )


def _unlike(first: Ints, second: Ints) -> Ints:
    return np.asarray(((first != second) & (np.minimum(first, second) > 0)).sum(axis=0))


def _wrong(questions: Sequence[Hashes], answers: Hashes) -> tuple[int, int]:
    """The rows that lack their question's commonest answer, and those that share their question."""
    cells, counts = np.unique(together(questions) & ~LOW_BITS | answers >> np.uint64(44), return_counts=True)
    starts = np.flatnonzero(np.append(True, (cells[1:] ^ cells[:-1]) > LOW_BITS))
    sizes = np.add.reduceat(counts, starts)
    return int(len(answers) - np.maximum.reduceat(counts, starts).sum()), int(sizes[sizes > 1].sum())
