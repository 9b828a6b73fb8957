"""The structure among the columns, from the distance √(1 − gCor²) between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.cluster import hierarchy

from gcor_cli.core.arrays import Floats

# Finding the best order of the leaves takes cubic time.
MOST_LEAVES_TO_ARRANGE = 400


@dataclass(frozen=True)
class Tree:
    names: Sequence[str]
    order: Sequence[int]
    """The leaves from first to last, as positions in `names`."""
    merges: Sequence[tuple[int, int, float]]
    """Two nodes, and the gCor at which they join. Merge i makes node `len(names) + i`."""


def tree(names: Sequence[str], gcor: Floats, method: str = "average") -> Tree:
    """`gcor` holds adjusted scores. An undefined one counts as unrelated."""
    if len(names) < 2:
        return Tree(names, list(range(len(names))), [])
    distances = _distances(gcor)[np.triu_indices(len(names), 1)]
    linkage = hierarchy.linkage(distances, method, optimal_ordering=len(names) <= MOST_LEAVES_TO_ARRANGE)
    merges = [
        (int(left), int(right), float(np.sqrt(1 - min(height, 1) ** 2))) for left, right, height, _ in linkage
    ]
    return Tree(names, hierarchy.leaves_list(linkage).tolist(), merges)


def _distances(gcor: Floats) -> Floats:
    distances: Floats = np.sqrt(1 - np.nan_to_num(gcor).round(12) ** 2)
    np.fill_diagonal(distances, 0)
    return distances
