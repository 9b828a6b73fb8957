"""A fact, and what follows from some facts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gcor_cli.facts.formula import Formula
from gcor_cli.facts.spell import spelt

type FactKind = Literal["formula", "copy", "key", "lookup"]


@dataclass(frozen=True)
class Fact:
    kind: FactKind
    columns: tuple[str, ...]
    """A formula's left side comes first, and a lookup's answer last."""
    formula: Formula | None = None
    """A copy that has none is one under other labels."""
    rows: int = 0
    """Those in which it can be judged: none of its columns has a gap, and it does not divide by zero."""
    exceptions: int = 0

    @classmethod
    def of(cls, formula: Formula) -> Fact:
        is_copy = formula.form == "sum" and len(formula.columns) == 2
        return cls("copy" if is_copy else "formula", formula.columns, formula)

    @property
    def share(self) -> float:
        return 1 - self.exceptions / self.rows if self.rows else 0

    @property
    def text(self) -> str:
        return self.spelt()

    def spelt(self, with_values: bool = True) -> str:
        """Without values, a formula shows no weight or constant that came from the data."""
        if self.formula:
            return spelt(self.formula, with_values)
        if self.kind == "key":
            return f"{', '.join(self.columns)} {'is' if len(self.columns) == 1 else 'together are'} unique"
        return f"{', '.join(self.columns[:-1])} {'↔' if self.kind == 'copy' else '→'} {self.columns[-1]}"

    @property
    def derived(self) -> str:
        """The column that the others give."""
        return self.columns[0 if self.formula else -1]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.columns[1:] if self.formula else self.columns[:-1]

    @property
    def solvable(self) -> Sequence[str]:
        """Each column that follows from all the others."""
        if self.formula:
            return self.formula.solvable
        return {"key": (), "copy": self.columns, "lookup": self.columns[-1:]}[self.kind]


class Knowledge:
    """The facts so far. One that they imply is not worth adding."""

    def __init__(self, filled: Mapping[str, float], facts: Iterable[Fact] = ()) -> None:
        self.facts: list[Fact] = []
        self._filled, self._by_column = filled, dict[str, list[Fact]]()
        for fact in facts:
            self.add(fact)

    def add(self, fact: Fact) -> None:
        self.facts.append(fact)
        for name in fact.columns:
            self._by_column.setdefault(name, []).append(fact)

    def given(self, columns: Collection[str], least_filled: float = 0) -> set[str]:
        """All that these columns determine, by way of none that has fewer values than `least_filled`."""
        known, fresh = set(columns), list(columns)
        while fresh:
            for fact in self._by_column.get(fresh.pop(), ()):
                unknown = [name for name in fact.columns if name not in known]
                if (
                    len(unknown) == 1
                    and unknown[0] in fact.solvable
                    and self._filled[unknown[0]] >= least_filled
                ):
                    known.add(unknown[0])
                    fresh += unknown
        return known

    def implies(self, fact: Fact) -> bool:
        # A chain through a column with many gaps says nothing of the rows that it lacks.
        least = 0.9 * min(self._filled[name] for name in fact.columns)
        follows = (name in self.given({*fact.columns} - {name}, least) for name in fact.solvable)
        # A formula that brings in a new column is news, even if its inputs are tied to each other.
        return any(follows) and self._by_column.keys() >= {*fact.columns} if fact.formula else all(follows)
