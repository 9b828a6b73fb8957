"""Columns that are one thing said several ways, and the pairs that therefore tell nothing new."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from gcor_cli.engine.dataset import Dataset
from gcor_cli.facts.differences import ranks
from gcor_cli.facts.fact import Fact
from gcor_cli.facts.find import knowledge_of, new_formulas
from gcor_cli.facts.lookups import COUNTED_ROWS, Lookups
from gcor_cli.facts.sample import Sampled, draw

# A wider table takes longer to search than a glance is worth.
MOST_COLUMNS = 200

# Two columns that score high are near copies only if their ranks also correlate this well.
IN_STEP = 0.8

type Pair = tuple[str, str]


class Clause(NamedTuple):
    text: str
    columns: Collection[str]


@dataclass(frozen=True)
class Family:
    columns: Sequence[str]
    """In the table's order."""
    clauses: Sequence[Clause]
    tied: frozenset[frozenset[str]]
    """The pairs of its columns that it accounts for. Two inputs of one formula are not among them."""

    @property
    def text(self) -> str:
        return self.cut_to(len(self.clauses))

    def cut_to(self, clauses: int) -> str:
        """The first few, and the bare names of the other columns."""
        told = {name for own in self.clauses[:clauses] for name in own.columns}
        rest = ", ".join(name for name in self.columns if name not in told)
        return "; ".join([*(own.text for own in self.clauses[:clauses]), *[f"also {rest}"] * bool(rest)])


def families(dataset: Dataset, close: Sequence[Pair] = (), with_values: bool = True) -> list[Family]:
    """The largest first. Their facts hold in a sample, and are not counted on the whole table.

    Of the `close` pairs, those that rise or fall together may add to a family. Without values, a text holds
    only names, signs and powers.
    """
    if len(names := dataset.selected()) > MOST_COLUMNS:
        return []
    skipped = {own.name for own in dataset.binned(names, dataset.ranking_ladder).run.skipped}
    sample = draw(dataset.table, [name for name in names if name not in skipped], COUNTED_ROWS)
    knowledge, sources = knowledge_of(sample), {name: {name} for name in names}
    for fact in chain(
        new_formulas(sample, knowledge), Lookups(sample, dataset.table.rows, knowledge).of_one()
    ):
        knowledge.add(fact)
        _link(sources, fact.derived, fact.inputs, is_mutual=len(fact.solvable) == len(fact.columns) == 2)
    clauses = [Clause(own.spelt(with_values), own.columns) for own in knowledge.facts if own.kind != "lookup"]
    clauses.sort(key=lambda own: -len(own.columns))
    clauses += _hierarchies([own for own in knowledge.facts if own.kind == "lookup"])
    exact, near = {name for own in clauses for name in own.columns}, []
    numbers = {own.name: own for own in sample if own.has_numbers}
    for x, y in close if exact else ():
        is_new = x not in sources[y] and y not in sources[x] and {x, y} <= numbers.keys()
        if is_new and _are_in_step(numbers[x], numbers[y]):
            near.append({x, y})
            _link(sources, x, [y], is_mutual=True)
    clauses += (Clause(" ≈ ".join(name for name in names if name in own), own) for own in _joined(near))
    found = (
        Family(
            [name for name in names if name in members],
            [own for own in clauses if members.issuperset(own.columns)],
            frozenset(frozenset((x, y)) for x in members for y in sources[x] - {x}),
        )
        for members in _joined(sources.values())
        if members & exact
    )
    return sorted(found, key=lambda family: -len(family.columns))


def _are_in_step(x: Sampled, y: Sampled) -> bool:
    first, second = ranks(x.numbers), ranks(y.numbers)
    return bool((first @ second) ** 2 > IN_STEP**2 * (first @ first) * (second @ second))


def _link(sources: dict[str, set[str]], derived: str, inputs: Sequence[str], is_mutual: bool) -> None:
    """`sources` has all that each column comes from, however indirectly."""
    for name, more in [(derived, inputs), *[(inputs[0], [derived])] * is_mutual]:
        added = {source for own in more for source in sources[own]}
        for own in sources.values():
            own |= added if name in own else set()


def _joined(sets: Iterable[set[str]]) -> list[set[str]]:
    joined: list[set[str]] = []
    for own in (own for own in sets if len(own) > 1):
        joined = [*(other for other in joined if not own & other), own.union(*filter(own.__and__, joined))]
    return joined


def _hierarchies(lookups: Sequence[Fact]) -> Iterator[Clause]:
    answers: dict[str, list[str]] = {}
    for fact in reversed(lookups):
        answers.setdefault(fact.columns[0], []).insert(0, fact.derived)
    while answers:
        steps = [[next(iter(answers))]]
        while len(steps[-1]) == 1 and steps[-1][0] in answers:
            steps.append(answers.pop(steps[-1][0]))
        yield Clause(" → ".join(map(", ".join, steps)), [*chain(*steps)])
