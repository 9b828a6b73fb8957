"""Columns that are one thing said several ways, and the pairs that therefore tell nothing new."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from gcor_cli.engine.dataset import Dataset
from gcor_cli.facts.fact import Fact
from gcor_cli.facts.find import knowledge_of, new_formulas
from gcor_cli.facts.lookups import COUNTED_ROWS, Lookups
from gcor_cli.facts.sample import draw

# A wider table takes longer to search than a glance is worth.
MOST_COLUMNS = 200

type Pair = tuple[str, str]


@dataclass(frozen=True)
class Family:
    columns: Sequence[str]
    """In the table's order."""
    text: str
    tied: frozenset[frozenset[str]]
    """The pairs of its columns that it accounts for. Two inputs of one formula are not among them."""


def families(dataset: Dataset, near_copies: Sequence[Pair] = (), with_values: bool = True) -> list[Family]:
    """The largest first. Their facts hold in a sample, and are not counted on the whole table.

    `near_copies` are more pairs to join. Without values, a text holds only names, signs and powers.
    """
    names, facts = dataset.selected(), list[Fact]()
    if len(names) <= MOST_COLUMNS:
        skipped = {own.name for own in dataset.binned(names, dataset.ranking_ladder).run.skipped}
        sample = draw(dataset.table, [name for name in names if name not in skipped], COUNTED_ROWS)
        facts = (knowledge := knowledge_of(sample)).facts
        for fact in chain(new_formulas(sample, knowledge), Lookups(sample, dataset.table.rows, knowledge).of_one()):
            knowledge.add(fact)
    sources = {name: {name} for name in names}
    for fact in facts:
        _link(sources, fact.derived, fact.inputs, is_mutual=len(fact.solvable) == len(fact.columns) == 2)
    near = []
    for x, y in near_copies:
        if x not in sources[y] and y not in sources[x]:
            near.append((x, y))
            _link(sources, x, [y], is_mutual=True)
    return sorted(
        (
            Family(
                [name for name in names if name in members],
                _text([own for own in facts if own.derived in members], [own for own in near if own[0] in members], with_values),
                frozenset(frozenset((x, y)) for x in members for y in sources[x] - {x}),
            )
            for members in _joined(sources.values())
        ),
        key=lambda family: -len(family.columns),
    )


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


def _text(facts: Sequence[Fact], near: Sequence[Pair], with_values: bool) -> str:
    answers: dict[str, list[str]] = {}
    for fact in (own for own in reversed(facts) if own.kind == "lookup"):
        answers.setdefault(fact.columns[0], []).append(fact.derived)
    steps = []
    while answers:
        text = last = next(iter(answers))
        while last in answers:
            last = ", ".join(answers.pop(last)[::-1])
            text += f" → {last}"
        steps.append(text)
    others = [own.spelt(with_values) for own in facts if own.kind != "lookup"]
    return "; ".join([*others, *steps, *(f"{x} ≈ {y}" for x, y in near)])
