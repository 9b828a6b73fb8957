"""A table's facts: none that the others imply, and each counted on every row."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gcor_cli.core import limits
from gcor_cli.core.progress import Progress
from gcor_cli.facts import lookups
from gcor_cli.facts.fact import Fact, Knowledge
from gcor_cli.facts.formula import MOST_EXCEPTIONS
from gcor_cli.facts.formulas import find_formulas
from gcor_cli.facts.keys import NEARLY_UNIQUE, composite_keys, single_keys
from gcor_cli.facts.sample import FORMULA_ROWS, Sampled, draw
from gcor_cli.facts.verify import counted
from gcor_cli.read import Table

# Keys and lookups show only in rows that repeat, and a sample has few of those.
SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 2_500_000
LEAST_SHARES = {"key": NEARLY_UNIQUE, "lookup": 1 - lookups.MOST_EXCEPTIONS}
# So many sets of columns that give a target away are sought.
MOST_SETS = 3


def knowledge_of(sample: Sequence[Sampled], facts: Iterable[Fact] = ()) -> Knowledge:
    return Knowledge({own.name: own.filled for own in sample}, facts)


def new_formulas(sample: Sequence[Sampled], knowledge: Knowledge) -> Iterator[Fact]:
    """Those that the `knowledge` does not imply by then."""
    return (fact for fact in map(Fact.of, find_formulas(sample)) if not knowledge.implies(fact))


def sampled(table: Table, names: Sequence[str]) -> list[Sampled]:
    limits.require_columns(len(names), limits.MAX_STRUCTURE_COLUMNS, "finding structure", "`exclude`")
    table.executor.budget.require(
        _bytes_for(table, len(names)), f"Finding the structure of {len(names):,} columns"
    )
    return draw(table, names, max(min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(names), 1)), FORMULA_ROWS))


def _bytes_for(table: Table, columns: int) -> int:
    return limits.SEARCHED_CELL_BYTES * columns * (min(table.rows, FORMULA_ROWS) + columns // 2)


def find_facts(table: Table, sample: Sequence[Sampled], progress: Progress) -> list[Fact]:
    knowledge = knowledge_of(sample)
    search = lookups.Lookups(sample, table.rows, knowledge)
    stages = [
        new_formulas(sample, knowledge),
        search.of_one(),
        search.of_two(),
        single_keys(sample),
        _new_keys(sample, knowledge),
    ]
    for done, stage in enumerate(stages):
        progress("Searching", done, len(stages))
        for fact in _holding(stage, table, sample):
            knowledge.add(fact)
    return knowledge.facts


def _new_keys(sample: Sequence[Sampled], knowledge: Knowledge) -> Iterator[Fact]:
    """Columns that give those of a key are a key too, and no news."""
    for fact in composite_keys(sample):
        given = knowledge.given(fact.columns)
        if not any(
            own.kind == "key" and own.columns[1:] and given >= {*own.columns} for own in knowledge.facts
        ):
            yield fact


def _holding(facts: Iterable[Fact], table: Table, sample: Sequence[Sampled]) -> Iterator[Fact]:
    columns = {own.name: own.column for own in sample}
    for fact in facts:
        fact = counted(fact, [columns[name] for name in fact.columns], table)
        if fact.share >= LEAST_SHARES.get(fact.kind, 1 - MOST_EXCEPTIONS):
            yield fact


def giving_away(table: Table, names: Sequence[str], target: str, with_lookups: bool = True) -> Iterator[Fact]:
    """Facts by which two or more of these columns give the target, and none of them does alone.

    A table that is too wide to search, or to search within the budget, has none.
    """
    names = [*(name for name in names if name != target), target]
    if (
        not 2 < len(names) <= limits.MAX_STRUCTURE_COLUMNS
        or _bytes_for(table, len(names)) > table.executor.budget.total / 3
    ):
        return
    sample, found = draw(table, names, lookups.COUNTED_ROWS), 0
    for _ in range(2 * MOST_SETS):
        fact = next(_holding(map(Fact.of, find_formulas(sample, target)), table, sample), None)
        if fact is None or found == MOST_SETS:
            break
        if len(fact.columns) > 2:
            found += 1
            yield fact
        # Another set may stand behind this one.
        last = [own for own in sample if own.name in fact.columns and own.name != target][-1]
        sample = [own for own in sample if own is not last]
    if with_lookups and not found:
        search = lookups.Lookups(sample, table.rows, knowledge_of(sample))
        yield from islice(_holding(search.of_two(target), table, sample), 1)
