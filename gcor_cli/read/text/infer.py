"""Telling numbers, dates, durations and categories apart in a column of text, from all of its values.

Each word is parsed by itself, and the evidence is only ever summed or pooled. So neither the order of
the rows nor the cuts between pieces can change the outcome.
"""

from collections.abc import Callable, Iterable

import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.core.names import listed
from gcor_cli.core.options import Kind, Reading
from gcor_cli.read.text.dates import MONTH, MONTH_DOT_YEAR, NAMED_OFFSET, WEEKDAY, Dates
from gcor_cli.read.text.durations import Durations
from gcor_cli.read.text.notation import CURRENCY
from gcor_cli.read.text.numbers import Numbers, split
from gcor_cli.read.text.words import (
    MISSING_AMONG_VALUES,
    MISSING_IN_TEXT,
    Words,
    is_among,
    new_categorical,
    normalized,
    starts_like,
)

# A quick way past plain text: every number, date and duration starts like this.
VALUE_START = rf"^[^a-zA-Z]*(?:[\d²³¹①-⑳]|{CURRENCY}|P[-T0-9]|(?i:inf|q[1-4]|{MONTH}[^a-z]|{WEEKDAY}))"
DATE_LIKE = r"^.{0,12}(?:(?:19|20)\d\d\W?[01]\d\W?[0-3]\d|\d\W\w{1,3}\W(?:19|20)\d\d|\d:\d\d\b.*\d{4})"
STRAY_SHARE = 0.05
TRUTHS = {"true", "false"}
# More than the spellings of true, false and missing.
MANY_WORDS = 16

Parser = Numbers | Dates | Durations


class TextReader:
    """`add` every piece of a column, `settle` on its kind, then `parse` each piece."""

    def __init__(self, name: str, reading: Reading, forced: Kind | None) -> None:
        self.name, self.reading, self.forced = name, reading, forced
        self.kind: Kind = "categorical"
        self.dtype: pl.DataType = pl.String()
        self.guesses: list[str] = []
        self.warnings: list[str] = []
        offsets = list(filter(NAMED_OFFSET.fullmatch, reading.date_format))
        self._formats = [entry for entry in reading.date_format if entry not in offsets]
        self._numbers, self._durations = Numbers(name, reading.decimal), Durations()
        self._dates, self._given = Dates(offsets=offsets), Dates(self._formats)
        self._parser: Parser | None = None
        self._strays: dict[Parser, dict[str, None]] = {
            parser: {} for parser in (self._numbers, self._dates, self._durations, self._given)
        }
        self._repeats = True
        self._labels: list[pl.Series] = []
        self._cleaned: dict[int, pl.Series] = {}
        self._has_empty = False
        self._filled = self._date_like = 0
        self._some_words: set[str] = set()

    def add(self, words: Words, is_whole: bool) -> None:
        text = words.text
        is_filled = text != ""
        self._has_empty |= words.count(is_filled) < words.rows
        self._repeats &= words.are_distinct
        if self._repeats:
            self._labels.append(text)
        if self.forced == "categorical":
            return
        for some in (text.head(2 * MANY_WORDS), text):
            if len(self._some_words) < MANY_WORDS:
                self._some_words.update(some.unique().head(MANY_WORDS))
        may_be_value = starts_like(text, VALUE_START)
        has_values = may_be_value.any()
        is_free = is_whole and not (self.forced or self._formats)
        if is_free and (not has_values or self._is_mostly_text(words, may_be_value)):
            return
        values: dict[Parser, pl.Series] = {self._numbers: self._numbers.add(words)} if has_values else {}
        unread = is_filled & values[self._numbers].is_null() if has_values else is_filled
        if unread.any():
            is_marker = self._is_marker(text.filter(unread))
            is_filled = is_filled.scatter(unread.arg_true(), ~is_marker)
        self._filled += words.count(is_filled)
        if self._formats:
            values[self._given] = self._given.add(words)
        if has_values and self._may_hold_times(words, is_filled & unread):
            values |= {parser: parser.add(words) for parser in (self._dates, self._durations)}
            self._date_like += words.count(may_be_value & text.str.contains(DATE_LIKE))
        for parser, strays in self._strays.items():
            if len(strays) < 2:
                odd = text.filter(is_filled & values[parser].is_null() if parser in values else is_filled)
                strays.update(dict.fromkeys([odd[0], *odd.filter(odd != odd[0]).head(1)] if len(odd) else []))

    def settle(self, pieces: Iterable[Words], uses_points: Callable[[], bool]) -> None:
        """`pieces` are those that were added. A few rare questions take another look at them."""
        self._numbers.settle_notations()
        self._strays[self._numbers].update(dict.fromkeys(self._numbers.strays))
        self._parser = parser = self._choose()
        if parser is None:
            self.warnings = self.warnings or self._why_text()
            if self._are_truths():
                self.dtype = pl.Boolean()
            elif self._repeats:
                self.dtype = new_categorical()
                # Its categories are known from here on, before any row is parsed.
                self._cleaned = {id(text): self._clean(text) for text in self._labels}
            else:
                self._labels = []
            return
        self._labels = []
        if parser is self._numbers and parser.rivals.is_open and uses_points():
            parser.rivals.contested = None
        self.guesses, self.warnings = parser.settle(self.name, pieces)
        self.kind, self.dtype = "numeric" if parser is self._numbers else "temporal", parser.dtype
        if (strays := self._filled - parser.rows) > 0:
            first = next(iter(self._strays[parser]), "")[:40]
            count = "1 stray value is" if strays == 1 else f"{strays:,} stray values are"
            self.warnings.append(f"{self.name!r} is {self.kind}; {count} read as missing, first {first!r}.")

    def parse(self, words: Words) -> pl.Series:
        if self._parser is None:
            cleaned = self._cleaned.get(id(words.text))
            return words.by_row(self._clean(words.text) if cleaned is None else cleaned)
        values = self._parser.parse(words)
        if self.reading.null:
            values = values.set(words.text.is_in(self.reading.null), None)
        return words.by_row(values)

    def _is_marker(self, text: pl.Series) -> pl.Series:
        markers = MISSING_AMONG_VALUES | {marker.lower() for marker in self.reading.null}
        return is_among(text.str.head(max(map(len, markers)) + 1).str.to_lowercase(), markers)

    def _is_mostly_text(self, words: Words, may_be_value: pl.Series) -> bool:
        """Then no parser can win, and titles or codes that start with a digit need not be tried."""
        values = words.count(may_be_value)
        return 2 * values < words.rows and values < words.count(~(may_be_value | self._is_marker(words.text)))

    def _clean(self, text: pl.Series) -> pl.Series:
        text = normalized(text)
        missing = self.reading.null or ([] if self._has_empty else MISSING_IN_TEXT)
        text = text.set(is_among(text, {"", *missing}), None)
        return text.str.to_lowercase() == "true" if self.dtype == pl.Boolean else text.cast(self.dtype)

    def _are_truths(self) -> bool:
        if not (len(self._some_words) < MANY_WORDS and TRUTHS & set(map(str.lower, self._some_words))):
            return False
        return TRUTHS.issuperset(
            self._clean(pl.Series(list(self._some_words))).drop_nulls().str.to_lowercase()
        )

    def _why_text(self) -> list[str]:
        """Short of leading zeros, what looks like numbers or times is not made categories without a word."""
        if 2 * self._numbers.rows > self._filled and not self._numbers.are_codes:
            why = [*self.guesses, *(f"words such as {word[:40]!r}" for word in self._strays[self._numbers])]
            return [
                f"{self.name!r} is mostly numbers, but is read as categories: {why[0]}. "
                "`numeric` or `categorical` settles it."
            ]
        if 2 * self._date_like > self._filled:
            return [
                f"{self.name!r} is read as text. If it holds times, give their spelling with `date_format`."
            ]
        return []

    @staticmethod
    def _may_hold_times(words: Words, is_word: pl.Series) -> bool:
        point, comma = words.parsed(split).readings
        return is_word.any() or (point is not comma and words.text.str.contains(f"^{MONTH_DOT_YEAR}$").any())

    def _choose(self) -> Parser | None:
        numbers, dates, durations = self._numbers, self._dates, self._durations
        if self.forced == "numeric":
            if self._filled and not numbers.rows:
                raise GcorError(f"`numeric`: the column {self.name!r} holds no number.")
            return numbers
        if self._given.rows >= numbers.rows and self._are_enough(self._given.rows):
            return self._given
        # Nobody pads a fraction as in 01.2017.
        is_month = numbers.is_padded and dates.rows >= numbers.rows
        if not is_month and self._are_numbers():
            return numbers
        if self._given.rows:
            # Guessing at the rest could read one column in two orders.
            return None
        is_length = durations.rows > dates.rows or (
            durations.rows == dates.rows and not durations.may_be_clocks
        )
        parser = durations if is_length else dates
        if not self._are_enough(parser.rows):
            return None
        if is_length and durations.is_ambiguous:
            self.warnings.append(
                f"{self.name!r} is read as text, since its values with one colon can start with hours or "
                "with minutes. Give `date_format` twice: '%H:%M:%S', and '%H:%M' or '%M:%S'."
            )
            return None
        return parser

    def _are_numbers(self) -> bool:
        numbers = self._numbers
        # Many different numbers beside one word, such as "unknown". Two words would merge as missing.
        is_scale = numbers.are_many and len(self._strays[numbers]) == 1 and 2 * numbers.rows >= self._filled
        if not (is_scale or self._are_enough(numbers.rows)):
            return False
        if units := numbers.conventions.rival_units:
            self.guesses.append(f"text, since the units differ: {listed(units)}")
        elif numbers.are_codes:
            self.guesses.append("codes with leading zeros")
        return not self.guesses

    def _are_enough(self, rows: int) -> bool:
        strays = self._filled - rows
        return rows > 0 and strays <= max(STRAY_SHARE * self._filled, rows >= 4)
