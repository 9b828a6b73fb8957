"""The statistics of a run of batches."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, Ints


class Key(NamedTuple):
    statistic: str
    columns: tuple[str, ...] = ()
    member: str = ""
    """For a statistic that is a small set, such as a column's labels: which of its members."""


ROWS = Key("rows")
# No pair's score is judged on fewer rows.
FEWEST_ROWS = 30

type Series = Mapping[Key, Floats]
"""A value for each batch, oldest first, and NaN where a batch could not tell."""


def taken(series: Series, batches: Ints | Bools | slice) -> Series:
    return {key: values[batches] for key, values in series.items()}


def joined(first: Series, second: Series, lengths: tuple[int, int]) -> Series:
    before, after = (np.full(length, np.nan) for length in lengths)
    return {
        key: np.concatenate([first.get(key, before), second.get(key, after)]) for key in {**first, **second}
    }


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
