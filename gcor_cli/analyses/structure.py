"""A table's formulas, copies, keys and lookups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from gcor_cli.core.result import Document, Result, counted
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.run import Run
from gcor_cli.facts.fact import Fact
from gcor_cli.facts.find import find_facts, sampled
from gcor_cli.facts.verify import exceptions
lazy from gcor_cli.gate.rules.exact import row_numbers, rows_at

KINDS = ("formula", "copy", "key", "lookup")


@dataclass(frozen=True, eq=False, repr=False)
class Structure(Result):
    run: Run
    facts: Sequence[Fact]
    bad_rows: pl.DataFrame | None = None
    """If they were asked for: the exceptions, each after its number and the fact that it breaks."""

    @property
    def hierarchies(self) -> list[list[str]]:
        """Chains of lookups, from the finest column to the coarsest. No lookup is in two."""
        steps = [[*own.columns] for own in self.facts if own.kind == "lookup" and len(own.columns) == 2]
        return [chain for chain in _chains(steps[::-1]) if len(chain) > 2]

    def heading(self) -> str:
        return f"{counted(len(self.facts), 'fact')} about the table's structure"

    def document(self) -> Document:
        return {"facts": self.to_polars(), "hierarchies": self.hierarchies}

    def to_polars(self) -> pl.DataFrame:
        schema = {
            "kind": str,
            "columns": list[str],
            "text": str,
            "share": float,
            "rows": int,
            "exceptions": int,
        }
        rows = [
            (own.kind, [*own.columns], own.text, own.share, own.rows, own.exceptions) for own in self.facts
        ]
        return pl.DataFrame(rows, schema, orient="row")


def _chains(steps: list[list[str]]) -> Iterator[list[str]]:
    while steps:
        chain = steps.pop(0)
        while onward := [own for own in steps if own[0] == chain[-1]]:
            # Of several ways on, one that leads further.
            step = max(onward, key=lambda own: any(other[0] == own[1] for other in steps))
            steps.remove(step)
            chain.append(step[1])
        yield chain


def find_structure(dataset: Dataset, with_bad_rows: bool) -> Structure:
    dataset.method.refuse("`structure()`", "count", "weight", "given")
    table = dataset.table
    sample = sampled(table, dataset.selected())
    facts = sorted(find_facts(table, sample, dataset.progress), key=lambda own: KINDS.index(own.kind))
    run = dataset.binned([]).run
    run = replace(run, notes=[*run.notes, *(warning for own in sample for warning in own.column.warnings)])
    if not with_bad_rows:
        return Structure(run, facts)
    columns, numbers = {own.name: own.column for own in sample}, row_numbers(table)
    pointing = [
        (own.text, numbers[exceptions(own, [columns[name] for name in own.columns], table)[1]])
        for own in facts
        if own.exceptions
    ]
    return Structure(run, facts, rows_at(table, pointing))
