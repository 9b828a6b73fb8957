"""The adjusted gCor of every pair that the rules on pairs need."""

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.score.scoring import score
from gcor_cli.gate.results import Finding, Outcome, Stated
from gcor_cli.gate.series import FEWEST_ROWS


@frozen
class Pairings:
    """Matrices over the binned columns."""

    binned: Binned
    n: Ints
    k: Ints
    score: Floats

    @classmethod
    def of(cls, binned: Binned) -> Pairings:
        shape = (len(binned.columns),) * 2
        found = cls(binned, np.zeros(shape, np.int64), np.zeros(shape, np.uint32), np.full(shape, np.nan))
        for scores in score(binned):
            scores.fill(found.n, scores.n)
            scores.fill(found.k, scores.k)
            scores.fill(found.score, scores.gcor_adj)
        return found

    @property
    def varies(self) -> Bools:
        varies = ~np.isin(self.binned.names, self.binned.run.constant)
        return np.outer(varies, varies)

    @property
    def is_judged(self) -> Bools:
        return (self.n >= FEWEST_ROWS) & ~np.isnan(self.score)

    def exceeding(self, rule: Stated, chosen: Bools) -> Outcome:
        chosen = np.triu(chosen, 1)
        scores = np.where(chosen, np.nan_to_num(self.score), -1)
        xs, ys = np.nonzero(scores > rule.limit)
        order = np.argsort(-scores[xs, ys].round(12), kind="stable")
        findings = [self.finding(rule, xs[at], ys[at]) for at in order]
        if findings or scores.max(initial=0) <= 0:
            return Outcome(rule, int(chosen.sum()), findings)
        return Outcome(
            rule, int(chosen.sum()), [], self.finding(rule, *divmod(int(scores.argmax()), len(scores)))
        )

    def finding(self, rule: Stated, x: int, y: int) -> Finding:
        value, (first, second) = float(self.score[x, y]), (self.binned.columns[at].name for at in (x, y))
        message = f"{first!r} and {second!r} score {against_limit(value, rule.limit)}"
        return Finding(rule, first, second, value, int(self.n[x, y]), message, {"k": int(self.k[x, y])})


def against_limit(value: float, limit: float) -> str:
    side = "over" if value > limit else "at" if value == limit else "under"
    return f"{value:.3f}, {side} the limit of {limit:g}"
