"""The statistics of a run of batches."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints

OfTable = Literal["rows", "duplicates"]
OfColumn = Literal["missing", "unreadable", "commonest", "distinct", "large", "small", "repeats"]
OfPair = Literal["strength", "trend", "above", "exceptions", "copy"]


class Key(NamedTuple):
    """A statistic, and the columns that it is about. docs/checks.md defines each."""

    statistic: OfTable | OfColumn | OfPair
    x: str | None = None
    y: str | None = None


ROWS, DUPLICATES = Key("rows"), Key("duplicates")
# No score of fewer rows is judged, and a smaller batch is judged on its row count alone.
FEWEST_ROWS = 30

Series = Mapping[Key, Floats]
"""A value for each batch, oldest first, and NaN where a batch could not tell. It always has `ROWS`."""


def taken(series: Series, batches: Ints | Bools | slice) -> Series:
    return {key: values[batches] for key, values in series.items()}


def about(series: Series, names: Collection[str]) -> Series:
    """Without the statistics of the other columns."""
    return {
        key: values
        for key, values in series.items()
        if all(name is None or name in names for name in (key.x, key.y))
    }


def joined(*runs: Series) -> Series:
    keys = dict.fromkeys(key for run in runs for key in run)
    return {
        key: np.concatenate([run.get(key, np.full(len(run[ROWS]), np.nan)) for run in runs]) for key in keys
    }


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
