"""Columns that must not be related."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.levels.views import View
from gcor_cli.engine.run import Skipped
from gcor_cli.engine.score.scoring import score
from gcor_cli.gate.case import Case, Needs
from gcor_cli.gate.pairings import against_limit
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.rules.rule import PairRule

VIEWS: dict[View, str] = {"codes": "read as codes", "gaps": "by its gaps", "order": "by its sorted order"}
# Many codes of a few rows each score by chance, so a column's other views count only at this p-value.
SURE = 0.001


@dataclass(frozen=True)
class Independent(PairRule):
    """The gCor of `x` and `y` may not exceed `limit`. Either may be a glob."""

    kind = "independent"

    def needs(self, dataset: Dataset) -> Needs:
        return replace(super().needs(dataset), views=VIEWS)

    def judge(self, case: Case) -> Outcome:
        binned, pairings = case.paired, case.pairings
        skipped, size = {column.name for column in binned.run.skipped}, len(binned.columns)
        # Bins blur numbers such as postcodes, and a skipped column has only its order and its gaps to score.
        variants = [
            own
            for own in binned.variants
            if own.name in skipped or (own.view == "codes" and own.name in binned.names)
        ]
        columns = list(dict.fromkeys([*binned.names, *(own.name for own in variants)]))
        named = case.between(self.x, self.y, columns) & case.exemptions.unexempt(columns)
        if len(unjudged := np.argwhere(named[:size, :size] & pairings.varies & ~pairings.is_judged)):
            raise self.too_few_rows(*(columns[position] for position in unjudged[0]))
        outcome = pairings.exceeding(self, named[:size, :size])
        findings = {frozenset((finding.x, finding.y)): finding for finding in outcome.findings}
        for variant in variants:
            partners = set(compress(columns, named[columns.index(variant.name)]))
            others = [own for own in (*binned.columns, *variants) if own.name in partners]
            for other, finding in self._against(replace(binned, columns=[*others, variant])):
                findings.setdefault(frozenset((variant.name, other)), finding)
        # A constant is independent of everything, so its pairs count as judged.
        judged = int(np.triu(named).sum())
        return Outcome(self, judged, list(findings.values()), None if findings else outcome.nearest)

    def _against(self, binned: Binned) -> Iterator[tuple[str, Finding]]:
        """The other columns with which the last one is over the limit."""
        *others, variant = binned.columns
        for scores in score(binned, len(others), tested=True):
            over = scores[(scores.gcor_adj > self.limit) & (scores.p_value * len(others) <= SURE)]
            for x, value, n, k in zip(over.x, over.gcor_adj.tolist(), over.n, over.k, strict=True):
                pair = variant, others[x]
                message = f"{_seen(variant)} and {_seen(others[x])} score {against_limit(value, self.limit)}"
                options = {"k": int(k), "categorical": [own.name for own in pair if own.view == "codes"]}
                # `explain` cannot show a nested column, so such a finding is about that column alone.
                nested = [own.name for own in pair if Skipped(own.name, "nested") in binned.run.skipped]
                first, second = (nested[0], None) if nested else (variant.name, others[x].name)
                yield others[x].name, Finding(self, first, second, value, int(n), message, options)


def _seen(column: Coded) -> str:
    return repr(column.name) if column.view == "values" else f"{column.name!r}, {VIEWS[column.view]},"
