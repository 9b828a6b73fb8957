"""Telling numbers, dates and categories apart in a column of text, from all of its values."""

from functools import partial

import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.core.names import listed
from gcor_cli.core.options import Kind, Reading
from gcor_cli.read.text import dates, numbers
from gcor_cli.read.text.rivals import Rivals
from gcor_cli.read.text.words import MISSING_AMONG_VALUES, MISSING_IN_TEXT, Words, new_categorical, normalized

# A quick way past plain text: every number and date starts like this.
VALUE_START = rf"^(?:[^a-zA-Z]*[0-9０-９]|{numbers.CURRENCY}|(?i:[-+]?inf|{dates.MONTH}\W))"
STRAY_SHARE = 0.05
# The largest values of hours, days, months, weeks and minutes, which are padded but not codes.
PADDED_COUNT_MAXIMA = {*range(32), 52, 53, 59, 365, 366}
EXACT_FLOATS = 2**53


class TextReader:
    """`add` every piece of a column, `settle` on its kind, then `parse` each piece."""

    def __init__(self, name: str, reading: Reading, forced: Kind | None) -> None:
        self.name, self.reading, self.forced = name, reading, forced
        self.kind: Kind = "categorical"
        self.guesses: list[str] = []
        self.warnings: list[str] = []
        self._numbers = Rivals(
            self._parse_numbers,
            ("a decimal point", "a decimal comma"),
            "Choose with `decimal='point'` or `decimal='comma'`.",
            {None: None, "point": 0, "comma": 1}[reading.decimal],
        )
        self._dates = Rivals(
            partial(dates.parse_both, formats=reading.date_format),
            ("the day first", "the month first"),
            "Choose with `date_format`, such as '%d/%m/%Y' or '%m/%d/%Y'.",
        )
        self.dtype: pl.DataType = pl.Float64()
        self._repeats = True
        self._labels: list[pl.Series] = []
        self._cleaned: dict[int, pl.Series] = {}
        self._has_empty = self._has_zero_padding = self._has_fractions = False
        self._filled = 0
        self._largest = 0.0
        self._some_numbers: set[float] = set()
        self._strays: dict[Kind, dict[str, None]] = {"numeric": {}, "temporal": {}}
        self._has_days = False
        self._units: set[str] = set()
        self._short_years: set[int] = set()

    def add(self, words: Words, is_whole: bool) -> None:
        text = words.text
        unread = text != ""
        empty = words.rows - words.count(unread)
        self._has_empty |= empty > 0
        self._repeats &= words.are_distinct
        if self._repeats:
            self._labels.append(text)
        if self.forced == "categorical":
            return
        has_values = bool(self.reading.date_format) or text.str.contains(VALUE_START).any()
        if is_whole and not has_values and not self.forced:
            return
        if has_values:
            if not self._numbers.rows:
                self._units = numbers.usual_units(text.head(10_000).filter(unread.head(10_000)))
            values = self._numbers.add(words)
            self._add_number_facts(words, values)
            unread &= values.is_null()
        if not unread.any():
            self._filled += words.rows - empty
            return
        is_word = ~text.filter(unread).str.to_lowercase().is_in(self._markers())
        strays = unread.clone().scatter(unread.arg_true(), is_word)
        self._filled += words.count(strays | values.is_not_null() if has_values else strays)
        self._add_strays("numeric", text.filter(strays))
        if has_values and strays.any():
            instants = self._dates.add(words)
            self._has_days |= (instants.dt.date().to_physical() != 0).any()
            if instants.count():
                self._short_years.update(
                    instants.filter(~text.str.contains("[0-9]{4}")).dt.year().drop_nulls().unique()
                )
            strays = (strays | values.is_not_null()) & instants.is_null()
        self._add_strays("temporal", text.filter(strays))

    def settle(self) -> None:
        if self.forced == "numeric" and self._filled and not self._numbers.rows:
            raise GcorError(f"`numeric`: the column {self.name!r} holds no number.")
        if self.forced == "numeric" or self._are_numbers():
            self.kind, rivals = "numeric", self._numbers
        elif self._are_enough(self._dates.rows):
            self.kind, rivals = "temporal", self._dates
        else:
            if self._repeats:
                self.dtype = new_categorical()
                # Its categories are known from here on, before any row is parsed.
                self._cleaned = {id(text): self._clean(text) for text in self._labels}
            else:
                self.dtype, self._labels = pl.String(), []
            return
        self._labels = []
        if self.kind == "temporal":
            self.dtype = dates.INSTANT if self._has_days else pl.Time()
        elif self._largest >= EXACT_FLOATS and not self._has_fractions:
            self.dtype = pl.Int128()
        style, warning = rivals.settle(self.name)
        self.guesses += [f"{'numbers' if self.kind == 'numeric' else 'dates'} with {style}"] if style else []
        self.guesses += [f"the unit {self._unit!r}"] if self._unit and self.kind == "numeric" else []
        self.warnings += [warning] if warning else []
        if strays := self._filled - rivals.rows:
            first = next(iter(self._strays[self.kind]), "")[:40]
            count = "1 stray value is" if strays == 1 else f"{strays:,} stray values are"
            self.warnings.append(f"{self.name!r} is {self.kind}; {count} read as missing, first {first!r}.")

    def parse(self, words: Words) -> pl.Series:
        if self.kind == "categorical":
            cleaned = self._cleaned.get(id(words.text))
            return words.by_row(self._clean(words.text) if cleaned is None else cleaned)
        if self.kind == "temporal":
            values = self._dates.parse(words)
            values = dates.in_one_century(values, words.text, self._short_years)
            values = values if self._has_days else values.dt.time()
        else:
            values = self._numbers.parse(words)
            if self.dtype == pl.Int128:
                values = numbers.parse_exact(words.text).set(values.is_null(), None)
        if self.reading.null:
            values = values.set(words.text.is_in(self.reading.null), None)
        return words.by_row(values)

    @property
    def _unit(self) -> str:
        return min(self._units, default="")

    def _clean(self, text: pl.Series) -> pl.Series:
        text = normalized(text)
        missing = self.reading.null or ([] if self._has_empty else MISSING_IN_TEXT)
        return text.set(text.is_in(["", *missing]), None).cast(self.dtype)

    def _parse_numbers(self, text: pl.Series) -> tuple[pl.Series, pl.Series]:
        return numbers.parse_both(text.str.strip_suffix(self._unit).str.strip_chars() if self._unit else text)

    def _markers(self) -> list[str]:
        return [*MISSING_AMONG_VALUES, *(marker.lower() for marker in self.reading.null)]

    def _add_number_facts(self, words: Words, values: pl.Series) -> None:
        largest = float(values.abs().max() or 0)  # type: ignore[arg-type]
        self._largest = max(self._largest, largest)
        text = words.text
        self._has_zero_padding |= text.filter(text.str.starts_with("0")).str.contains("^0[0-9][0-9.]*$").any()
        self._has_fractions |= (values != values.floor()).any()
        if largest >= EXACT_FLOATS and not self._has_fractions:
            # 1e300 and inf are whole, but no integers.
            self._has_fractions = (numbers.parse_exact(text).is_null() & values.is_not_null()).any()
        if len(self._some_numbers) <= 20:
            self._some_numbers.update(values.drop_nulls().head(1000).unique().head(21))

    def _add_strays(self, kind: Kind, strays: pl.Series) -> None:
        if len(self._strays[kind]) <= 1 and len(strays):
            self._strays[kind].update(dict.fromkeys([strays[0], *strays.filter(strays != strays[0]).head(1)]))

    def _are_numbers(self) -> bool:
        if len(self._units) > 1:
            self.guesses.append(f"text, since the units differ: {listed(sorted(self._units))}")
            return False
        if self._has_zero_padding and self._largest // 1 not in PADDED_COUNT_MAXIMA:
            if self._are_enough(self._numbers.rows):
                self.guesses.append("codes with leading zeros")
            return False
        # Many different numbers beside one word, such as "unknown". Two words would merge as missing.
        has_one_word = len(self._strays["numeric"]) == 1 and 2 * self._numbers.rows >= self._filled
        is_scale = len(self._some_numbers) > 20 and has_one_word
        return is_scale or self._are_enough(self._numbers.rows)

    def _are_enough(self, rows: int) -> bool:
        strays = self._filled - rows
        return rows > 0 and strays <= max(STRAY_SHARE * self._filled, rows >= 4)
