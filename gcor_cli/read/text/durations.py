"""Lengths of time: 40:13, 1:20.370, 28:03:00, `0 days 00:01:12` and `P0DT0H1M12S`."""

from collections.abc import Iterable

import polars as pl

from gcor_cli.read.text.words import Words, to_ascii

SIXTY, AMOUNT = "[0-5][0-9]", r"[0-9]{1,9}(?:\.[0-9]+)?"
DAYS = r"(?P<days>-?[0-9]{1,6}) days?"
COLONS = (
    rf"(?P<sign>[-+])?(?P<first>[0-9]{{1,6}}):(?P<second>{SIXTY})(?::(?P<third>{SIXTY}))?(?P<part>\.[0-9]+)?"
)
ISO_TIME = rf"T(?:(?P<h>{AMOUNT})H)?(?:(?P<m>{AMOUNT})M)?(?:(?P<s>{AMOUNT})S)?"
ISO = rf"(?P<back>-)?P(?:(?P<d>-?{AMOUNT})D)?(?:{ISO_TIME})?"
PATTERN = rf"^(?:(?:{DAYS},? )?{COLONS}|{ISO})$"


class Durations:
    """The case for reading a column as durations. `18:48` can start with hours or with minutes."""

    def __init__(self) -> None:
        self.rows = 0
        self.dtype: pl.DataType = pl.Duration("us")
        # The extremes of the first field, in words of two fields and in words of three.
        self._short: list[float] = []
        self._long: list[float] = []
        self._has_padded_hours = self._has_split_seconds = False

    def add(self, words: Words) -> pl.Series:
        fields = words.parsed(_fields)
        values = fields["as_hours"]
        if values.null_count() < len(values):
            self.rows += words.count(values.is_not_null())
            for extremes, firsts in ((self._short, fields["short"]), (self._long, fields["long"])):
                extremes += firsts.drop_nulls().sort().gather([0, -1]).to_list() if firsts.count() else []
            self._has_padded_hours |= fields["is_padded"].any()
            self._has_split_seconds |= fields["is_split"].any()
        return values

    @property
    def may_be_clocks(self) -> bool:
        """Whether words of two fields, if there are any, start with the hour of a day."""
        if not (self._short and self._long):
            return True
        return max(self._short) < 24 and (self._has_padded_hours or min(self._long) >= 10)

    @property
    def is_ambiguous(self) -> bool:
        return not (self.may_be_clocks or self._starts_with_minutes)

    def settle(self, name: str, pieces: Iterable[Words]) -> tuple[list[str], list[str]]:
        fields = "minutes and seconds" if self._starts_with_minutes else "hours and minutes"
        return [f"durations, with one colon between {fields}" if self._short else "durations"], []

    def parse(self, words: Words) -> pl.Series:
        return words.parsed(_fields)["as_minutes" if self._starts_with_minutes else "as_hours"]

    @property
    def _starts_with_minutes(self) -> bool:
        if self._has_split_seconds or not self._short:
            return True
        if not self._long:
            return 24 < max(self._short) < 60
        # As hours, the short words would lie apart from the long ones, or far beyond them.
        is_apart = min(self._short) > max(self._long) or max(self._long) < 24 <= max(self._short)
        return is_apart and not self.may_be_clocks


def _fields(text: pl.Series) -> pl.DataFrame:
    text = to_ascii(text)
    is_duration = text.str.contains(PATTERN) & text.str.contains("[0-9]")
    if not is_duration.any():
        nothing = pl.repeat(None, len(text), dtype=pl.Duration("us"), eager=True)
        return pl.DataFrame({"as_hours": nothing, "as_minutes": nothing})
    groups = text.set(~is_duration, None).str.extract_groups(PATTERN).struct.unnest()
    first, second, third, part, days, d, h, m, s = (
        pl.col(name).cast(pl.Float64).fill_null(0)
        for name in ("first", "second", "third", "part", "days", "d", "h", "m", "s")
    )
    is_long = pl.col("third").is_not_null()
    is_split = ~is_long & pl.col("part").is_not_null()
    is_short = pl.col("first").is_not_null() & ~is_long & ~is_split & pl.col("days").is_null()
    sign = pl.when(pl.coalesce("sign", "back") == "-").then(-1).otherwise(1)

    def length(starts_with_minutes: pl.Expr) -> pl.Expr:
        clock = (60 * first + second) * pl.when(starts_with_minutes).then(1).otherwise(60) + third + part
        seconds = 86400 * days + sign * (clock + 86400 * d + 3600 * h + 60 * m + s)
        microseconds = (1e6 * seconds).round().cast(pl.Int64, strict=False)
        return pl.when(is_duration).then(microseconds).cast(pl.Duration("us"))

    return groups.select(
        as_hours=length(is_split),
        as_minutes=length(is_split | is_short),
        short=pl.when(is_short).then(first),
        long=pl.when(is_long).then(first),
        is_padded=is_long & pl.col("first").str.contains("^0[0-9]"),
        is_split=is_split,
    )
