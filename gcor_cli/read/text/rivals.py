"""Choosing between two ways to read a column: decimal point or comma, day or month first.

The evidence adds up over any number of pieces of the column.
"""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from gcor_cli.core.errors import AmbiguousColumnError
from gcor_cli.read.text.words import Words


@dataclass
class Rivals:
    parse_both: Callable[[pl.Series], tuple[pl.Series, pl.Series]]
    styles: tuple[str, str]
    remedy: str
    forced: int | None = None
    rows: int = 0
    """Rows that one style or the other can read."""
    alone: tuple[bool, bool] = (False, False)
    """For each style, whether some word fits it and not the other."""
    contested: str | None = None
    """A word that the styles read differently."""
    _readings: pl.DataFrame | None = None

    def add(self, words: Words) -> pl.Series:
        """Takes in the evidence of these words, and returns their values in some style."""
        first, second = words.parsed(self.parse_both)
        values = self.parse(words)
        self.rows += words.count(values.is_not_null())
        if first is not second and self.forced is None:
            self.alone = (
                self.alone[0] or words.count(first.is_not_null() & second.is_null()) > 0,
                self.alone[1] or words.count(second.is_not_null() & first.is_null()) > 0,
            )
            self.contested = self.contested or next(iter(words.text.filter(first != second).head(1)), None)
            if not any(self.alone):
                self._remember(first, second)
        return values

    def parse(self, words: Words) -> pl.Series:
        readings = words.parsed(self.parse_both)
        chosen, other = readings[self._choice], readings[1 - self._choice]
        if self.forced is not None or chosen is other or not chosen.has_nulls():
            return chosen
        return chosen.fill_null(other)

    def settle(self, name: str) -> tuple[str | None, str | None]:
        """The style that was guessed and a warning, if there is either. Raises if it would change scores."""
        doubt = f"{self.contested!r} can be read with {self.styles[0]} or with {self.styles[1]}"
        if self.contested and (all(self.alone) or not (any(self.alone) or self._order_is_shared())):
            cause = "the column has both" if all(self.alone) else "the two orders differ"
            raise AmbiguousColumnError(f"Column {name!r}: {doubt}, and {cause}. {self.remedy}")
        if self.contested and not any(self.alone):
            return self.styles[0], f"{name!r}: {doubt}. The order is the same, and so is gCor. {self.remedy}"
        if not (self.contested or self.alone[1]):
            return None, None
        return " or ".join(
            style for style, seen in zip(self.styles, self.alone, strict=True) if seen
        ) or None, None

    @property
    def _choice(self) -> int:
        return int(self.alone == (False, True)) if self.forced is None else self.forced

    def _remember(self, first: pl.Series, second: pl.Series) -> None:
        readings = pl.DataFrame({"first": first, "second": second}).drop_nulls()
        self._readings = (readings if self._readings is None else self._readings.vstack(readings)).unique()

    def _order_is_shared(self) -> bool:
        assert self._readings is not None
        return self._readings.select(pl.all().rank("dense")).select(pl.nth(0) == pl.nth(1)).to_series().all()
