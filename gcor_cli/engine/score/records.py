"""Typed records of arrays, with an item in each for each pair."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Bools, Floats, Ints
from gcor_cli.core.frozen import frozen

MIRRORS = {"x": "y", "y": "x", "kx": "ky", "ky": "kx"}
DIRECTION = re.compile("xy|yx")


@frozen
class PerPair:
    x: Ints
    y: Ints
    """The positions of the two columns."""
    k: Ints
    slot: Ints
    """Where the pair stands in its tile."""

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Self:
        return type(self)(**{name: values[chosen] for name, values in vars(self).items()})

    @staticmethod
    def joined[Fields: PerPair](parts: Sequence[Fields]) -> Fields:
        names, kind = vars(parts[0]), type(parts[0])
        return kind(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in names})

    def in_column_order(self) -> Self:
        return self.swapped(self.x > self.y)

    def swapped(self, swap: Bools) -> Self:
        """With x and y exchanged in these pairs. Fields named for a side or a direction trade places."""
        arrays = vars(self)
        mirrors = {
            name: MIRRORS.get(name) or DIRECTION.sub(lambda own: own[0][::-1], name) for name in arrays
        }
        return replace(
            self,
            **{
                name: np.where(swap, arrays[mirror], arrays[name])
                for name, mirror in mirrors.items()
                if mirror != name
            },
        )

    def fill(self, matrix: NDArray[Any], forward: NDArray[Any], backward: NDArray[Any] | None = None) -> None:
        """Puts a field into a square matrix over the columns, in which the row predicts the column."""
        matrix[self.x, self.y], matrix[self.y, self.x] = forward, forward if backward is None else backward


def best_of[Fields: PerPair](rungs: Sequence[Fields], key: Callable[[Fields], Floats]) -> Fields:
    """Each pair of a tile at the k where `key` is greatest. The first rung has every pair."""
    best = rungs[0][rungs[0].slot] if len(rungs) > 1 else rungs[0]
    for rung in rungs[1:]:
        better = rung[key(rung).round(12) > np.fmax(key(best)[rung.slot].round(12), -1)]
        for name, values in vars(best).items():
            values[better.slot] = vars(better)[name]
    return best
