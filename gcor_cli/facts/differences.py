"""Near copies can differ by just what a third column measures, as an end does from its start by a length."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gcor_cli.core.arrays import Floats
from gcor_cli.facts.sample import FORMULA_ROWS, draw
from gcor_cli.read import Table

# The third column must account for so much more of the difference's ranks than the two themselves do.
MEASURED = 0.5
FEWEST_ROWS = 30


class Differences:
    def __init__(self, table: Table, names: Sequence[str]) -> None:
        self._table, self._names = table, names

    @cached_property
    def _numbers(self) -> dict[str, Floats]:
        return {
            own.name: own.numbers for own in draw(self._table, self._names, FORMULA_ROWS) if own.has_numbers
        }

    @cached_property
    def _ranks(self) -> Floats:
        return np.array([ranks(own) for own in self._numbers.values()])

    @np.errstate(all="ignore")
    def is_measured(self, x: str, y: str) -> bool:
        """Whether another column rises or falls with their difference, or with their ratio."""
        if not {x, y} <= self._numbers.keys():
            return False
        first, second = self._numbers[x], self._numbers[y]
        is_own = np.isin(list(self._numbers), [x, y])
        for gap in (first - second, first / second):
            if (rows := np.isfinite(gap)).sum() >= FEWEST_ROWS:
                # Single floats have seven digits, and what lies past those is no difference.
                own, others = ranks(gap[rows].astype(np.float32)), self._ranks[:, rows]
                others -= others.mean(axis=1, keepdims=True)
                shares = np.nan_to_num((others @ own) ** 2 / ((others**2).sum(axis=1) * (own @ own)))
                if shares[~is_own].max(initial=0) >= shares[is_own].max() + MEASURED:
                    return True
        return False


def ranks(values: NDArray[Any]) -> Floats:
    """Centred, and 0 in the gaps."""
    places = pl.Series(values, nan_to_null=True).rank().to_numpy()
    return np.asarray(np.nan_to_num(places - (np.isfinite(places).sum() + 1) / 2))
