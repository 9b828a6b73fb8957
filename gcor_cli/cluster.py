"""The structure among the columns, from the distance √(1 − gCor²) between them."""

from collections.abc import Collection, Sequence

import numpy as np

from gcor_cli.arrays import Floats, Ints
from gcor_cli.results import Group, Tree

# Finding the best order of the leaves takes cubic time.
MOST_LEAVES_TO_ARRANGE = 400


def tree(names: Sequence[str], gcor: Floats, method: str = "average") -> Tree:
    """`gcor` holds adjusted scores. An undefined one counts as unrelated."""
    from scipy.cluster import hierarchy

    if len(names) < 2:
        return Tree(names, list(range(len(names))), [])
    distances = _distances(gcor)[np.triu_indices(len(names), 1)]
    linkage = hierarchy.linkage(distances, method, optimal_ordering=len(names) <= MOST_LEAVES_TO_ARRANGE)
    merges = [
        (int(left), int(right), float(np.sqrt(1 - min(height, 1) ** 2))) for left, right, height, _ in linkage
    ]
    return Tree(names, hierarchy.leaves_list(linkage).tolist(), merges)


def groups(
    names: Sequence[str], gcor: Floats, pred: Floats, missing: Ints, least: float, protected: Collection[str]
) -> tuple[list[Group], Tree]:
    """By complete linkage, so every pair within a group scores at least `least`: no chain of weaker links."""
    dendrogram = tree(names, gcor, "complete")
    members = {leaf: [leaf] for leaf in range(len(names))}
    for node, (left, right, weakest) in enumerate(dendrogram.merges, start=len(names)):
        if weakest >= least - 1e-9:
            members[node] = members.pop(left) + members.pop(right)
    found = []
    for node, positions in members.items():
        if len(positions) > 1:
            # The best stand-in predicts the others best. Near ties go to the fuller, then the earlier column.
            merit = np.nan_to_num(pred[np.ix_(positions, positions)]).mean(axis=1).round(2)
            ranked = [
                names[positions[at]] for at in np.lexsort((np.array(positions), missing[positions], -merit))
            ]
            keep = [name for name in ranked if name in protected] or ranked[:1]
            weakest = dendrogram.merges[node - len(names)][2]
            found.append(Group(keep, [name for name in ranked if name not in keep], weakest))
    return found, dendrogram


def scaling_map(gcor: Floats) -> Floats:
    """Classical scaling: a point in the plane for each column, with related columns close."""
    squares = _distances(gcor) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points: Floats = vectors[:, [-1, -2]] * np.sqrt(np.maximum(values[[-1, -2]], 0))
    # An eigenvector's sign is arbitrary, and the map should not flip between runs.
    points *= np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)
    return points


def _distances(gcor: Floats) -> Floats:
    distances: Floats = np.sqrt(1 - np.nan_to_num(gcor).round(12) ** 2)
    np.fill_diagonal(distances, 0)
    return distances
