"""What rules ask of a table, and what they are then given to judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gcor_cli.core import names
from gcor_cli.core.arrays import Bools
from gcor_cli.engine.dataset import Binned, Ladder, Variants
from gcor_cli.gate.baseline import Baseline
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.survey import Survey

if TYPE_CHECKING:
    from gcor_cli.gate.rules.rule import Rule

NamePair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Needs:
    """Known before anything is read, so that one reading serves every rule."""

    paired: Sequence[str] = ()
    """Columns to score against each other."""
    named: Sequence[NamePair] = ()
    """More of them: who named each name or glob, which must mean a usable column."""
    targets: Sequence[str] = ()
    """Columns to score all the others against."""
    ladder: Ladder | None = None
    variants: Variants | None = None


@dataclass(frozen=True, eq=False)
class Case:
    binned: Binned
    """Every column that a rule needs, at every k that one needs."""
    survey: Survey
    allow: Sequence[NamePair]
    baseline: Baseline | None

    def between(self, x: str, y: str, columns: Sequence[str]) -> Bools:
        """The pairs of `columns` that two names or globs mean."""
        pairs = np.outer(*(np.isin(columns, self._meant(pattern)) for pattern in (x, y)))
        np.fill_diagonal(pairs, False)
        return pairs | pairs.T

    def unexempt(self, columns: Sequence[str]) -> Bools:
        counts = np.ones((len(columns), len(columns)), bool)
        for x, y in self.allow:
            counts &= ~self.between(x, y, columns)
        return counts

    def exempt_with(self, name: str) -> set[str]:
        either_way = (pair for x, y in self.allow for pair in ((x, y), (y, x)))
        return {other for x, y in either_way if name in self._meant(y) for other in self._meant(x)}

    def exceeding(self, rule: "Rule", chosen: Bools) -> Outcome:
        chosen, score = np.triu(chosen, 1), self.survey.score
        xs, ys = np.nonzero(chosen & (score > rule.limit))
        order = np.argsort(-score[xs, ys].round(12), kind="stable")
        return Outcome(rule, int(chosen.sum()), [self.finding(rule, xs[at], ys[at], "over") for at in order])

    def finding(self, rule: "Rule", x: int, y: int, side: str) -> Finding:
        survey, value = self.survey, float(self.survey.score[x, y])
        first, second = (survey.binned.columns[position].name for position in (x, y))
        message = f"{first!r} and {second!r} score {value:.3f}, {side} the limit of {rule.limit:g}"
        return Finding(rule, first, second, value, int(survey.n[x, y]), message, {"k": int(survey.k[x, y])})

    def _meant(self, pattern: str) -> list[str]:
        return names.match([pattern], self.binned.dataset.table.sheet.names, "")
