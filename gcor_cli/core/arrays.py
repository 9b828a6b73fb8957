"""The numpy array types that pass between stages, and a few operations on them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def ratio(numerator: Floats | Bools, denominator: Floats, otherwise: float) -> Floats:
    """The quotient, and `otherwise` where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        result: Floats = np.divide(numerator, denominator, dtype=np.float64)
    if not denominator.all():
        np.copyto(result, otherwise, where=denominator == 0)
    return result


def dot(left: Floats, right: Floats) -> Floats:
    """The dot product of each row with its counterpart."""
    products: Floats = np.einsum("pi,pi->p", left, right)
    return products


def grouped_by(keys: Ints) -> list[Ints]:
    """The positions of each distinct key, in order."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def runs_within[Item](limit: float, items: Iterable[Item], size: Callable[[Item], float]) -> list[list[Item]]:
    """Neighbours together, as long as their sizes add up to no more than the limit."""
    runs: list[list[Item]] = []
    room = -1.0
    for item in items:
        if (needed := size(item)) > room:
            runs.append([])
            room = limit
        runs[-1].append(item)
        room -= needed
    return runs
