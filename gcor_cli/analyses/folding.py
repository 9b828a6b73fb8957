"""A table's families of copies and derived columns, and the strongest pairs that are left between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gcor_cli.analyses.listing import doubt
from gcor_cli.analyses.pairs import Pairs, Query, Ranking
from gcor_cli.core.options import REDUNDANT
from gcor_cli.engine.binned import Binned
from gcor_cli.engine.dataset import Dataset
from gcor_cli.engine.score.scoring import Scores
from gcor_cli.facts.families import Family, families
from gcor_cli.stats.significance import SIGNIFICANCE


@dataclass(frozen=True, eq=False)
class Folded:
    families: Sequence[Family]
    pairs: Pairs
    """Those that no family accounts for, and of those between two families only the strongest."""


def folded(
    dataset: Dataset, binned: Binned, scores: Scores, query: Query, with_values: bool = True
) -> Folded | None:
    """From the tested scores of every pair. None if the table has no family."""
    names = binned.names
    order = np.lexsort(
        (
            scores.y,
            scores.x,
            -np.nan_to_num(scores.gcor_adj).round(12),
            doubt(~(scores.p_value <= SIGNIFICANCE), scores.few),
        )
    ).tolist()
    pairs = [
        (names[min(x, y)], names[max(x, y)])
        for x, y in zip(scores.x.tolist(), scores.y.tolist(), strict=True)
    ]
    is_close = (scores.gcor_adj >= REDUNDANT) & ~scores.few
    if not (found := families(dataset, [pairs[at] for at in order if is_close[at]], with_values)):
        return None
    head = {name: own.columns[0] for own in found for name in own.columns}
    tied, is_shown = {pair for own in found for pair in own.tied}, np.zeros(len(scores), bool)
    # A large family may hold most of the table, so a few pairs within it are listed too.
    shown = Counter({frozenset(own.columns[:1]): 1 - len(own.columns) // 3 for own in found})
    for at in (at for at in order if frozenset(pairs[at]) not in tied):
        heads = frozenset(head.get(name, name) for name in pairs[at])
        is_shown[at] = shown[heads] < 1
        shown[heads] += 1
    # The others stay in as undefined, so that each q is the one that the full list has.
    ranking = Ranking(binned, replace(query, min_score=0))
    ranking.add(replace(scores, gcor_adj=np.where(is_shown, scores.gcor_adj, np.nan)))
    return Folded(found, ranking.result())
