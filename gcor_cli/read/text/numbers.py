"""Numbers as people write them: 1,234.5 and 1.234,5, in any notation."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl

from gcor_cli.core.frozen import frozen
from gcor_cli.core.options import Decimal
from gcor_cli.read.pieces import nan_as_null, present
from gcor_cli.read.text.notation import AFTER, BEFORE, CURRENCY, PLAIN, Conventions, conventions_of
from gcor_cli.read.text.rivals import Readings, Rivals
from gcor_cli.read.text.words import MISSING_AMONG_VALUES, Words, is_among, on_some, to_ascii
from gcor_cli.read.unify import EXACT_FLOATS

GROUP_MARKS = {".": ", '’", ",": ". '’"}
DIGITS = r"(?:[0-9](?:[0-9.,'’]| [0-9]{3})*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
PATTERN = rf"^{BEFORE}{DIGITS}{AFTER}$"
# A point that cannot be a thousands separator.
PLAIN_FRACTION = r"-?(?:0?\.[0-9]+|[0-9]+\.(?:[0-9][0-9]?|[0-9]{4,}))"
# How accountants write zero.
DASH = rf"^(?:{CURRENCY} ?-|- ?{CURRENCY})$"
# The largest values of hours, days, months, weeks and minutes, which are padded but not codes.
PADDED_COUNT_MAXIMA = {*range(32), 52, 53, 59, 365, 366}
# A code such as 038.9 has no more decimals than this.
CODE_DECIMALS = 2
MOST_NOTATIONS = 200
MANY_VALUES = 20


@frozen
class Split:
    readings: Readings
    """The digits, read with a decimal point and with a decimal comma. Null where they are no number."""
    notations: pl.Series | None = None
    """None if every number is plain."""


def grouped(decimal: str) -> str:
    """A pattern for digits in groups of three or, in the Indian style, of two: 12,34,567."""
    threes = rf"[1-9][0-9]{{0,2}}(?:[{GROUP_MARKS[decimal]}][0-9]{{3}})+"
    twos = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    return rf"(?:{threes}{twos})(?:[{decimal}][0-9]*)?"


def split(text: pl.Series) -> Split:
    empty = (text == "").sum()
    if (whole := text.cast(pl.Int64, strict=False)).null_count() == empty:
        values = whole.cast(pl.Float64)
        return Split((values, values))
    if (point := _floats(text)).null_count() == empty:
        return Split((point, _with_groups(_without_points(point, text), text, ",")))
    text = to_ascii(text)
    readings = _both(text)
    unread = readings[0].is_null() & readings[1].is_null()
    at = unread.arg_true()
    at = at.filter(text.gather(at).str.contains(f"{PATTERN}|{DASH}"))
    if not len(at):
        return Split(readings)
    words = text.gather(at)
    words = on_some(words, words.str.contains(DASH), lambda dashes: dashes.str.replace("-", "0"))
    point, comma = _both(words.str.extract(DIGITS, 0))
    notations = pl.repeat(PLAIN, len(text), eager=True).scatter(at, words.str.replace(DIGITS, PLAIN))
    return Split((readings[0].scatter(at, point), readings[1].scatter(at, comma)), notations)


def shows_point(pieces: Iterable[pl.Series]) -> bool:
    """Whether a column of text holds only plain numbers, of which some need a decimal point."""
    has_fractions = False
    for text in (Words(piece).text for piece in pieces):
        others = text.filter(text.cast(pl.Float64, strict=False).is_null() | text.str.contains("^0[0-9]"))
        if not is_among(others.str.to_lowercase(), MISSING_AMONG_VALUES).all():
            return False
        has_fractions = has_fractions or text.str.contains(f"^{PLAIN_FRACTION}$").any()
    return has_fractions


class Numbers:
    """The case for reading a column as numbers."""

    def __init__(self, name: str, decimal: Decimal | None) -> None:
        self.name = name
        self.rivals = Rivals(
            ("a decimal point", "a decimal comma"),
            "Choose with `decimal='point'` or `decimal='comma'`.",
            {None: None, "point": 0, "comma": 1}[decimal],
        )
        self.conventions = Conventions()
        self.dtype: pl.DataType = pl.Float64()
        self.is_padded = False
        self._rows: Counter[str] = Counter()
        self._examples: dict[str, set[str]] = {}
        self._largest = 0.0
        self._has_long_fractions = False
        self._some_values: set[float] = set()

    def add(self, words: Words) -> pl.Series:
        """Takes in the evidence of these words, and returns their digits' values."""
        parts = words.parsed(split)
        values = self.rivals.add(words, parts.readings)
        if values.null_count() == len(values):
            return values
        self._count_notations(words, values.is_not_null(), parts.notations)
        sizes = present(values)
        self._largest = max(self._largest, float(np.abs(sizes).max()))
        if parts.readings[0] is not parts.readings[1] and not self._has_long_fractions:
            small = sizes[np.abs(sizes) < EXACT_FLOATS]
            self._has_long_fractions = bool((small.round(CODE_DECIMALS) != small).any())
        self.is_padded = self.is_padded or words.text.str.contains("^0[0-9][0-9.]*$").any()
        for some in (values.head(1000), values):
            if not self.are_many:
                self._some_values.update(some.drop_nulls().unique().head(MANY_VALUES + 1).to_list())
        return values

    def settle_notations(self) -> None:
        is_crowded = len(self._examples) > MOST_NOTATIONS
        self.conventions = conventions_of({} if is_crowded else self._rows, self.name)

    @property
    def rows(self) -> int:
        return sum(self._rows[notation] for notation in self.conventions.meanings)

    @property
    def strays(self) -> list[str]:
        """A few of the words whose notation is not one of the column's."""
        known = self.conventions.meanings
        return sorted(word for notation in self._examples.keys() - known for word in self._examples[notation])

    @property
    def are_many(self) -> bool:
        return len(self._some_values) > MANY_VALUES

    @property
    def are_codes(self) -> bool:
        return (
            self.is_padded and not self._has_long_fractions and self._largest // 1 not in PADDED_COUNT_MAXIMA
        )

    def settle(self, name: str, pieces: Iterable[Words]) -> tuple[list[str], list[str]]:
        """Guesses and warnings. It goes over the pieces again only for huge or ambiguous numbers."""
        style, warnings = self.rivals.settle(name, map(self._scaled_readings, pieces))
        if self._largest >= EXACT_FLOATS and all(
            _exact(words.text).is_not_null().filter(self.parse(words).is_not_null()).all() for words in pieces
        ):
            self.dtype = pl.Int128()
        guesses = [f"numbers with {style}"] if style else []
        return [*guesses, *self.conventions.guesses], [*warnings, *self.conventions.warnings]

    def parse(self, words: Words) -> pl.Series:
        parts = words.parsed(split)
        values = _scaled(self.rivals.choose(parts.readings), parts.notations, self.conventions)
        return _exact(words.text).set(values.is_null(), None) if self.dtype == pl.Int128 else values

    def _scaled_readings(self, words: Words) -> Readings:
        parts = words.parsed(split)
        point, comma = (_scaled(values, parts.notations, self.conventions) for values in parts.readings)
        return point, comma

    def _count_notations(self, words: Words, is_number: pl.Series, notations: pl.Series | None) -> None:
        if notations is None or len(self._examples) > MOST_NOTATIONS:
            is_plain = is_number if notations is None else is_number & (notations == PLAIN)
            self._rows[PLAIN] += words.count(is_plain)
            return
        frame = pl.DataFrame({"notation": notations, "word": words.text, "rows": words.counts})
        groups = (
            frame.filter(is_number)
            .group_by("notation")
            .agg(pl.col("rows").sum(), least=pl.col("word").min(), last=pl.col("word").max())
            .sort(pl.col("notation") != PLAIN)
        )
        for notation, rows, *examples in groups.head(MOST_NOTATIONS + 2).iter_rows():
            self._rows[notation] += rows
            if notation != PLAIN and len(known := self._examples.setdefault(notation, set())) < 2:
                known.update(examples)


def _both(text: pl.Series) -> Readings:
    point = _floats(text)
    comma = _without_points(point, text)
    if (has_comma := text.str.contains(",", literal=True)).any():
        comma = _floats(text.str.replace(",", ".", literal=True)).zip_with(has_comma, comma)
    return _with_groups(point, text, "."), _with_groups(comma, text, ",")


def _with_groups(values: pl.Series, text: pl.Series, decimal: str) -> pl.Series:
    is_grouped = text.str.contains(f"^[-+]?{grouped(decimal)}$")
    if not is_grouped.any():
        return values
    digits = (
        text.filter(is_grouped)
        .str.replace_all(f"[{GROUP_MARKS[decimal]}]", "")
        .str.replace(",", ".", literal=True)
    )
    return values.clone().scatter(is_grouped.arg_true(), _floats(digits))


def _floats(text: pl.Series) -> pl.Series:
    return nan_as_null(text.cast(pl.Float64, strict=False))


def _without_points(values: pl.Series, text: pl.Series) -> pl.Series:
    return values.set(text.str.contains(".", literal=True), None)


def _scaled(values: pl.Series, notations: pl.Series | None, conventions: Conventions) -> pl.Series:
    if notations is None:
        return values
    meanings = conventions.meanings
    table = np.array([*((it.sign, it.power, it.side) for it in meanings.values()), (np.nan, 0, 0)])
    index = notations.cast(pl.Enum(list(meanings)), strict=False).to_physical().cast(pl.UInt32)
    sign, power, side = table[index.fill_null(len(meanings)).to_numpy()].T
    with np.errstate(over="ignore"):
        scaled = sign * values.to_numpy()
        # Rounded, so that 31.82K is the same float as 31820.
        scaled = np.where(power > 0, (scaled * 10 ** np.abs(power)).round(3), scaled / 10 ** np.abs(power))
        scaled = np.where(side == 0, scaled, np.nextafter(scaled, np.copysign(np.inf, side)))
    return pl.Series(scaled, nan_to_null=True)


def _exact(text: pl.Series) -> pl.Series:
    """Whole numbers as integers, for those too large for a float to tell apart. Null for any other word."""
    bare = to_ascii(text).str.replace(r"[.,]0{1,2}$", "").str.replace_all("[,. '’]([0-9]{3})", "$1")
    is_fraction = text.str.contains(r"^[-+]?(?:0|[0-9]{4,})[.,][0-9]{3}|[.,][0-9]{4}")
    return bare.cast(pl.Int128, strict=False).set(is_fraction, None)
