"""Choosing between two ways to read a column: decimal point or comma, day or month first.

The evidence adds up over any number of pieces of the column, in any order.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from gcor_cli.core.errors import AmbiguousColumnError
from gcor_cli.read.text.words import Words

Readings = tuple[pl.Series, pl.Series]


@dataclass
class Rivals:
    styles: tuple[str, str]
    remedy: str
    forced: int | None = None
    alone: tuple[bool, bool] = (False, False)
    """For each style, whether some word fits it and not the other."""
    contested: str | None = None
    """A word that the styles read differently."""

    @property
    def is_open(self) -> bool:
        """Whether the styles differ, and no word says which is meant."""
        return bool(self.contested) and not any(self.alone)

    def add(self, words: Words, readings: Readings) -> pl.Series:
        """Takes in the evidence of these words, and returns their values in the first style that fits."""
        first, second = readings
        if self.forced is not None or first is second:
            return readings[self.forced or 0]
        values = _filled(first, second)
        self.alone = (
            self.alone[0] or second.null_count() > values.null_count(),
            self.alone[1] or first.null_count() > values.null_count(),
        )
        self.contested = self.contested or next(iter(words.text.filter(first != second).head(1)), None)
        return values

    def choose(self, readings: Readings) -> pl.Series:
        choice = int(self.alone == (False, True)) if self.forced is None else self.forced
        chosen, other = readings[choice], readings[1 - choice]
        return chosen if self.forced is not None or chosen is other else _filled(chosen, other)

    def settle(self, name: str, pieces: Iterable[Readings]) -> tuple[str, list[str]]:
        """The style that was guessed, and any warning. Raises if a guess would change scores."""
        doubt = f"{self.contested!r} can be read with {self.styles[0]} or with {self.styles[1]}"
        if self.contested and (all(self.alone) or not (any(self.alone) or order_is_shared(pieces))):
            cause = "the column has both" if all(self.alone) else "the two orders differ"
            raise AmbiguousColumnError(f"Column {name!r}: {doubt}, and {cause}. {self.remedy}")
        if self.is_open:
            return self.styles[0], [
                f"{name!r}: {doubt}. The order is the same, and so is gCor. {self.remedy}"
            ]
        if not (self.contested or self.alone[1]):
            return "", []
        return " or ".join(style for style, seen in zip(self.styles, self.alone, strict=True) if seen), []


def _filled(values: pl.Series, others: pl.Series) -> pl.Series:
    return values.zip_with(values.is_not_null(), others) if values.has_nulls() else values


def order_is_shared(pieces: Iterable[Readings]) -> bool:
    seen = pl.DataFrame()
    for first, second in pieces:
        seen = seen.vstack(pl.DataFrame({"first": first, "second": second}).drop_nulls()).unique()
    return seen.select(pl.all().rank("dense")).select(pl.nth(0) == pl.nth(1)).to_series().all()
