"""Dates and times. A strptime format is derived from a word, then applied to all the words of its shape."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import pairwise

import polars as pl

from gcor_cli.core.errors import AmbiguousColumnError
from gcor_cli.read.text.formats import INSTANT, ZONES, instants, shape_of
from gcor_cli.read.text.rivals import Readings, Rivals, order_is_shared
from gcor_cli.read.text.words import Words, on_some, to_ascii

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? "
CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?"
OFFSET = "[-+][0-9]{2}(?::?[0-9]{2})?"
PLACE = r"(?:africa|america|asia|atlantic|australia|europe|pacific|us)/[a-z_/]+"
ZONE = rf" ?(?:z|{OFFSET}|{'|'.join(ZONES)}|{PLACE})"
SMALL, YEAR, ANY_YEAR = "[0-9]{1,2}", "[12][0-9]{3}", "(?:[0-9]{4}|[0-9]{2})"
# The one shape of date that is also a number.
MONTH_DOT_YEAR = r"(?:0[1-9]|1[0-2])\.(?:19|20)[0-9]{2}"
# Each shape of date, and its fields in order. "1" and "2" are the day and month, whichever comes first.
SHAPES = {
    rf"[0-9]{{4}}(?:-{SMALL}-|/{SMALL}/){SMALL}|{YEAR}\.{SMALL}\.{SMALL}|{YEAR}年{SMALL}月{SMALL}日": "Ymd",
    rf"{YEAR}[-/][01][0-9]|{YEAR}年{SMALL}月|{YEAR}-?m{SMALL}": "Ym",
    rf"[01]?[0-9]/{YEAR}|[01][0-9]-{YEAR}|{MONTH_DOT_YEAR}": "mY",
    rf"{SMALL}(?:/{SMALL}/|-{SMALL}-){ANY_YEAR}": "12Y",
    # Versions such as 1.2.10 are not dates: with dots, a short year needs padded fields.
    rf"{SMALL}\.{SMALL}\.{YEAR}|[0-3][0-9]\.[01][0-9]\.[0-9]{{2}}": "12Y",
    rf"{SMALL}\.?[ /-]?{MONTH}[.,]?[ /-]?{ANY_YEAR}": "dBY",
    rf"{MONTH}\.? {SMALL},? {YEAR}": "BdY",
    rf"{MONTH}(?:[ -]{YEAR}|-[0-9]{{2}})": "BY",
    rf"{YEAR}[ -]{MONTH}": "YB",
    rf"{YEAR}[ :/-]?q[1-4]|q[1-4][ /-]{YEAR}": "Y",
    rf"{YEAR}[ -]?w{SMALL}": "GV",
}
PATTERN = rf"(?i)^(?:({'|'.join(SHAPES)})(?:(t|,? | - | at )({CLOCK})({ZONE})?)?|({CLOCK}))$"
# What says nothing more is taken out first: a weekday, the th of 4th, a zone's name beside its offset.
RESPELLINGS = {
    rf"^{WEEKDAY}": "",
    "(sep)t([^e])": "$1$2",
    "([0-9])(?:st|nd|rd|th)([ ,])": "$1$2",
    rf"^({YEAR})([01][0-9])([0-3][0-9])[t: ]([0-2][0-9]):?([0-5][0-9])": "$1-$2-$3 $4:$5",
    "^([-0-9]{10} [0-9]{2}:[0-9]{2})([0-5][0-9])": "$1:$2",
    r"((?:gmt|utc)[-+])([0-9](?::?[0-9]{2})?\b)": "${1}0$2",
    rf"(:[0-9]{{2}}(?:\.[0-9]+)? ?(?:[ap]m ?)?)(?:gmt|utc)({OFFSET})": "$1$2",
    rf"(:.*{OFFSET}) ?(?:[a-z]{{3,5}}|\([a-z ]+\)|\[[a-z_/]+\])$": "$1",
    rf"^({MONTH}) +({SMALL}) ({CLOCK}(?:{ZONE})?) ({YEAR})$": "$1 $2 $4 $3",
}
SEAM_YEARS = 10
# Hours east of UTC for the names that several zones share. The first is the one in ZONES.
SHARED_NAMES = {"CST": (-6, 8), "IST": (5.5, 1, 2)}
# In place of a format, this says which zone a name stands for.
NAMED_OFFSET = re.compile(f"[A-Za-z]+={OFFSET}")


class Dates:
    """The case for reading a column as dates, in the given formats or in those that its words suggest."""

    def __init__(self, formats: Sequence[str] = (), offsets: Sequence[str] = ()) -> None:
        self.rivals = Rivals(
            ("the day first", "the month first"),
            "Choose with `date_format`, such as '%d/%m/%Y' or '%m/%d/%Y'.",
        )
        self.rows = 0
        self.dtype: pl.DataType = pl.Time()
        self._formats, self._offsets = formats, offsets
        self._zones = dict.fromkeys([*SHARED_NAMES, "CDT"], 0)
        self._short_years: set[int] = set()
        self._may_be_days = True

    def add(self, words: Words) -> pl.Series:
        values = self.rivals.add(words, self._readings(words))
        if values.null_count() == len(values):
            return values
        is_date = values.is_not_null()
        self.rows += words.count(is_date)
        if not self._formats and words.text.str.contains("(?i)[sd]t").any():
            for zone in self._zones:
                self._zones[zone] += words.count(is_date & self._is_in(zone, words))
        if self.dtype == pl.Time and (values.dt.date().to_physical() != 0).any():
            self.dtype = INSTANT
        if (is_short := is_date & ~words.text.str.contains("[0-9]{4}")).any():
            self._short_years.update(values.filter(is_short).dt.year().unique())
        self._may_be_days = self._may_be_days and _all_like(words.text.filter(is_date), f"(?i)^{MONTH}-..$")
        return values

    def settle(self, name: str, pieces: Iterable[Words]) -> tuple[list[str], list[str]]:
        style, warnings = self.rivals.settle(name, map(self._readings, pieces))
        guesses = [f"dates with {style}"] if style else []
        for zone, (usual, *others) in SHARED_NAMES.items():
            # Of the zones called CST, only the American one has CDT in summer.
            if 0 < self._zones[zone] < self.rows and not (zone == "CST" and self._zones["CDT"]):
                for hours in others:
                    if not order_is_shared(self._moved(words, zone, hours - usual) for words in pieces):
                        raise AmbiguousColumnError(
                            f"Column {name!r}: several zones are called {zone}, and the order of the rows "
                            f"depends on which is meant. Give `date_format` one, as '{zone}={ZONES[zone]}'."
                        )
        if self._may_be_days and not self._formats and self._short_years <= set(range(2001, 2032)):
            if len(self._short_years) >= 28:
                raise AmbiguousColumnError(
                    f"Column {name!r}: the number after the month can be a year or a day. "
                    "Choose with `date_format`: '%b-%y' or '%b-%d'."
                )
            guesses.append("the number after the month as a year")
        return guesses, warnings

    def parse(self, words: Words) -> pl.Series:
        values = self._in_one_century(self.rivals.choose(self._readings(words)), words.text)
        return values.dt.time() if self.dtype == pl.Time else values

    def _readings(self, words: Words) -> Readings:
        return words.parsed(self._as_given if self._formats else self._as_guessed)

    def _as_guessed(self, text: pl.Series) -> Readings:
        return _as_guessed(respelt(text, self._offsets))

    def _is_in(self, zone: str, words: Words) -> pl.Series:
        return respelt(words.text, self._offsets).str.contains(f"(?i)[^a-z]{zone}$")

    def _moved(self, words: Words, zone: str, hours: float) -> Readings:
        values = self.rivals.choose(self._readings(words))
        return values, (values - timedelta(hours=hours)).zip_with(self._is_in(zone, words), values)

    def _as_given(self, text: pl.Series) -> Readings:
        values = instants(text, self._formats[0])
        for format_ in self._formats[1:]:
            values = values.fill_null(instants(text, format_))
        return values, values

    def _in_one_century(self, values: pl.Series, text: pl.Series) -> pl.Series:
        """Two-digit years that run across strptime's seam, as birth years do, are cut at their widest gap."""
        years = sorted(self._short_years)
        if len(years) < 2 or years[0] + 100 - years[-1] > SEAM_YEARS:
            return values
        _, last = max((later - earlier, earlier) for earlier, later in pairwise(years))
        is_earlier = (values.dt.year() > last) & ~text.str.contains("[0-9]{4}")
        return values.dt.offset_by("-100y").zip_with(is_earlier, values)


def _all_like(text: pl.Series, pattern: str) -> bool:
    return text.head(1).str.contains(pattern).all() and text.str.contains(pattern).all()


def _as_guessed(text: pl.Series) -> Readings:
    """With the day first and with the month first. Each word is read by its own shape alone."""
    day_first = month_first = pl.repeat(None, len(text), dtype=INSTANT, eager=True)
    unread = text.str.contains(PATTERN).arg_true()
    while len(unread):
        words = text.gather(unread)
        format_, swapped = _format_of(words[0], "dm"), _format_of(words[0], "md")
        is_alike = words.str.contains(shape_of(format_)).scatter(0, True)
        at, words, unread = unread.filter(is_alike), words.filter(is_alike), unread.filter(~is_alike)
        is_shared = day_first is month_first and format_ == swapped
        values = instants(words, format_)
        day_first = day_first.clone().scatter(at, values)
        if is_shared:
            month_first = day_first
        else:
            month_first = month_first.clone().scatter(
                at, values if format_ == swapped else instants(words, swapped)
            )
    return day_first, month_first


def respelt(text: pl.Series, formats: Sequence[str]) -> pl.Series:
    text = to_ascii(text)
    text = on_some(text, text.str.contains(f"(?i){'|'.join(RESPELLINGS)}"), _respelt)
    for zone, offset in (entry.split("=") for entry in filter(NAMED_OFFSET.fullmatch, formats)):
        text = text.str.replace(f"(?i)([^a-z]){zone}$", f"${{1}}{offset}")
    return text


def _respelt(text: pl.Series) -> pl.Series:
    for old, new in RESPELLINGS.items():
        text = text.str.replace(f"(?i){old}", new)
    return text


def _format_of(word: str, order: str) -> str:
    match = re.match(PATTERN, word)
    assert match
    date, joint, clock, zone, lone_clock = match.groups("")
    if lone_clock:
        return _clock_format(lone_clock)
    fields = iter(
        next(fields for shape, fields in SHAPES.items() if re.fullmatch(shape, date, re.IGNORECASE))
    )

    def directive(part: re.Match[str]) -> str:
        field = next(fields)
        field = {"1": order[0], "2": order[1], "Y": "y" if len(part[0]) == 2 else "Y"}.get(field, field)
        return f"%{field}"

    date = re.sub("(?<![qQ])[0-9]+|[A-Za-z]{3,}", directive, date)
    return date + joint + (clock and _clock_format(clock)) + re.sub("[-+].*", "%#z", zone)


def _clock_format(clock: str) -> str:
    # polars is five times as fast with no directive for a fraction or a zone, so each stands only if needed.
    rest = ":%M" + ":%S" * (clock.count(":") == 2) + "%.f" * ("." in clock)
    return f"%I{rest}{' ' * (' ' in clock)}%p" if clock[-1] in "mM" else f"%H{rest}"
