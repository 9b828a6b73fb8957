"""Columns that must not be related."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gcor_cli.core.arrays import Bools
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.scoring import score
from gcor_cli.gate.case import Case, Needs
from gcor_cli.gate.pairings import against_limit
from gcor_cli.gate.results import Finding, Outcome
from gcor_cli.gate.rules.rule import PairRule

# Many codes of a few rows each score by chance, so they count only at this p-value.
SURE = 0.001


@dataclass(frozen=True)
class Independent(PairRule):
    """The gCor of `x` and `y` may not exceed `limit`. Either may be a glob."""

    kind = "independent"

    def needs(self, dataset: Dataset) -> Needs:
        return replace(super().needs(dataset), views=["codes"])

    def judge(self, case: Case) -> Outcome:
        pairings, columns = case.pairings, case.pairings.binned.names
        named = case.between(self.x, self.y, columns) & case.unexempt(columns)
        if len(unjudged := np.argwhere(named & pairings.varies & ~pairings.is_judged)):
            raise self.too_few_rows(*(columns[position] for position in unjudged[0]))
        # A constant is independent of everything, so its pairs count as judged.
        outcome = pairings.exceeding(self, named)
        found = {frozenset((finding.x, finding.y)) for finding in outcome.findings}
        more = []
        for finding in self._as_codes(case.paired, named):
            if (pair := frozenset((finding.x, finding.y))) not in found:
                found.add(pair)
                more.append(finding)
        return replace(outcome, findings=[*outcome.findings, *more], nearest=None) if more else outcome

    def _as_codes(self, binned: Binned, named: Bools) -> Iterator[Finding]:
        """Numbers such as postcodes are related through their values, which bins of them blur."""
        names = binned.names
        codes = {own.name: own for own in binned.variants if own.view == "codes" and own.name in names}
        for name, coded in codes.items():
            others = [binned.columns[at] for at in np.flatnonzero(named[names.index(name)]).tolist()]
            others += [codes[other.name] for other in others if other.name in codes]
            for scores in score(replace(binned, columns=[*others, coded]), len(others), tested=True):
                over = scores[(scores.gcor_adj > self.limit) & (scores.p_value * len(others) <= SURE)]
                for x, value, n, k in zip(over.x, over.gcor_adj.tolist(), over.n, over.k, strict=True):
                    other, verdict = others[x], against_limit(value, self.limit)
                    categorical = [own.name for own in (coded, other) if own.view == "codes"]
                    message = f"{name!r}, read as codes, and {other.name!r} score {verdict}"
                    yield Finding(
                        self,
                        name,
                        other.name,
                        value,
                        int(n),
                        message,
                        {"k": int(k), "categorical": categorical},
                    )
