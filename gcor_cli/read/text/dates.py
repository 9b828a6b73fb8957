"""Dates and times. A strptime format is derived from a word, then applied to all the words at once."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import polars as pl

from gcor_cli.read.text.words import to_ascii

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?"
ZONE = r" ?(?:z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)"
SMALL, YEAR, ANY_YEAR = "[0-9]{1,2}", "[12][0-9]{3}", "(?:[0-9]{4}|[0-9]{2})"
# Each shape of date, and its fields in order. "1" and "2" are the day and month, whichever comes first.
SHAPES = {
    rf"[0-9]{{4}}(?:-{SMALL}-|/{SMALL}/){SMALL}|{YEAR}\.{SMALL}\.{SMALL}|{YEAR}年{SMALL}月{SMALL}日": "Ymd",
    rf"{YEAR}[-/][01][0-9]|{YEAR}年{SMALL}月": "Ym",
    rf"[01]?[0-9]/{YEAR}": "mY",
    rf"{SMALL}(?:/{SMALL}/|-{SMALL}-){ANY_YEAR}": "12Y",
    # Versions such as 1.2.10 are not dates: with dots, a short year needs padded fields.
    rf"{SMALL}\.{SMALL}\.{YEAR}|[0-3][0-9]\.[01][0-9]\.[0-9]{{2}}": "12Y",
    rf"{SMALL}\.?[ /-]?{MONTH}[.,]?[ /-]?{ANY_YEAR}": "dBY",
    rf"{MONTH}\.? {SMALL},? {YEAR}": "BdY",
    rf"{MONTH}[ -]{YEAR}": "BY",
}
PATTERN = rf"(?i)^(?:({'|'.join(SHAPES)})(?:(t|,? )({CLOCK})({ZONE})?)?|({CLOCK}))$"
INSTANT = pl.Datetime("us")
EXAMPLES = 50
SEAM_YEARS = 10


def parse_both(text: pl.Series, formats: Sequence[str]) -> tuple[pl.Series, pl.Series]:
    """The words as instants, read with the day first and with the month first. Null where they are not."""
    given = _apply(text, formats, pl.repeat(None, len(text), dtype=INSTANT, eager=True))
    if given.count():
        # Guessing at the rest could read one column in two orders.
        return given, given
    text = to_ascii(text).str.replace(r"(?i)\b(sep)t\b", "$1")
    day_first, tried = _parse(text, "dm", given)
    if not any(re.match("%d.%m", format_) for format_ in tried):
        return day_first, day_first
    return day_first, _parse(text, "md", given)[0]


def in_one_century(instants: pl.Series, text: pl.Series, short_years: set[int]) -> pl.Series:
    """Two-digit years that run across strptime's seam, as birth years do, are cut at their widest gap."""
    years = sorted(short_years)
    if len(years) < 2 or years[0] + 100 - years[-1] > SEAM_YEARS:
        return instants
    _, last = max((later - earlier, earlier) for earlier, later in pairwise(years))
    is_earlier = (instants.dt.year() > last) & ~text.str.contains("[0-9]{4}")
    return instants.dt.offset_by("-100y").zip_with(is_earlier, instants)


def _parse(text: pl.Series, order: str, values: pl.Series) -> tuple[pl.Series, set[str]]:
    tried: set[str] = set()
    unread = values.is_null() & text.str.contains(PATTERN)
    while len(words := text.filter(unread & values.is_null())):
        examples = words.gather_every(len(words) // EXAMPLES + 1)
        formats = {_format_of(word, order) for word in examples} - tried
        if not formats:
            # What is left fits a format that was tried, as 31/31/2024 does, or is too rare to have been seen.
            shapes = words.str.replace_all("[0-9]", "1").arg_unique().head(EXAMPLES * 10)
            formats = {_format_of(word, order) for word in words.gather(shapes)} - tried
        if not formats or len(tried) > EXAMPLES:
            break
        tried |= formats
        values = _apply(text.set(~unread, ""), sorted(formats, key=lambda format_: "%Y" in format_), values)
    return values, tried


def _apply(text: pl.Series, formats: Iterable[str], values: pl.Series) -> pl.Series:
    for format_ in formats:
        rest = values.is_null().arg_true()
        words = text.gather(rest)
        if not re.search("%[-_0]?[YyFDxcs+]", format_):
            # polars wants a date with every time.
            words, format_ = "1970-01-01 " + words, f"%F {format_}"
        parsed = words.str.to_datetime(format_, time_unit="us", strict=False, cache=False)
        values = values.clone().scatter(rest, parsed.to_physical().cast(INSTANT))
    return values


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

    zone = re.sub(r"[-+].*|[zZ]$", "%#z", zone)
    return re.sub("[0-9]+|[A-Za-z]+", directive, date) + joint + (clock and _clock_format(clock)) + zone


def _clock_format(clock: str) -> str:
    rest = ":%M:%S%.f" if clock.count(":") == 2 else ":%M"
    return f"%I{rest}{' ' * (' ' in clock)}%p" if clock[-1] in "mM" else f"%H{rest}"
