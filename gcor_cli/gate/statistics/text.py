"""Case, length and garbled characters."""

import numpy as np
import polars as pl

from gcor_cli.core.arrays import ratio
from gcor_cli.gate.sample.column import Sampled
from gcor_cli.gate.statistics.statistic import BOTH, SIZE, UP, Breach, Measured, OfColumn, amount

# The replacement character, controls, and what UTF-8 becomes when it is read as Windows-1252 or Latin-1.
GARBLED = (
    r"[\ufffd\x00-\x08\x80-\x9f]|\w\?\?+\w"
    r"|[ÃÂÐÑ][\u00a0-\u00bf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â€|[ã-é][\u00a0-\u00bf]{2}"
)


class Garbled(OfColumn):
    """The share of a column's values that show signs of a wrong encoding"""

    name = cause = "garbled"
    title, phrase = "share garbled", "{} of its values have garbled characters"
    kinds, least, least_new, harm = ("categorical",), 0.3, 0.01, UP

    def measure(self, column: Sampled) -> Measured:
        return Measured(column.words.mean(column.words.text.str.contains(GARBLED)), column.filled)


class Capitals(OfColumn):
    """The share of a column's values that are all in capitals"""

    name, cause, title = "capitals", "spelling", "share in capitals"
    phrase = "{} of its values are in capitals"
    kinds, direction, least = ("categorical",), BOTH, 0.6

    def measure(self, column: Sampled) -> Measured:
        return Measured(column.words.mean(self.is_such(column.words.text)), column.filled)

    def is_such(self, text: pl.Series) -> pl.Series:
        return text.str.contains(r"\p{Lu}") & ~text.str.contains(r"\p{Ll}")


class SmallLetters(Capitals):
    """The share of a column's values that are all in small letters"""

    name, title = "small_letters", "share in small letters"
    phrase = "{} of its values are in small letters"

    def is_such(self, text: pl.Series) -> pl.Series:
        return text.str.contains(r"\p{Ll}") & ~text.str.contains(r"\p{Lu}")


class Length(OfColumn):
    """The mean length of a column's text"""

    name = cause = "length"
    title = "mean length of its text"
    kinds, scale, direction, least, suits_moving = ("categorical",), SIZE, BOTH, 0.3, False

    def measure(self, column: Sampled) -> Measured:
        lengths = column.words.text.str.len_chars().cast(pl.Float64)
        mean, squares = column.words.mean(lengths), column.words.mean(lengths * lengths)
        return Measured(mean, column.filled / np.maximum(ratio(squares, mean * mean, 1) - 1, 0.01))

    def sentence(self, breach: Breach) -> str:
        return f"its text is {amount(breach.value)} characters long on average, {breach.usually(amount)}"
