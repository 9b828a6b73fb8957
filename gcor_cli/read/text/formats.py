"""Applying a strptime format, of which polars takes only those that name a whole date and a whole time."""

import re

import polars as pl

from gcor_cli.core.errors import GcorError, first_line

INSTANT = pl.Datetime("us")
_NAMES_BY_OFFSET = """
    -1000 HST, -0900 AKST, -0800 PST AKDT, -0700 MST PDT, -0600 CST MDT, -0500 EST CDT, -0400 EDT, -0300 BRT,
    +0000 UTC GMT WET, +0100 CET BST WEST, +0200 EET CEST SAST, +0300 EEST MSK, +0530 IST,
    +0800 HKT SGT AWST, +0900 JST KST, +1000 AEST, +1100 AEDT, +1200 NZST, +1300 NZDT
"""
ZONES = {name: offset for offset, *names in map(str.split, _NAMES_BY_OFFSET.split(",")) for name in names}
FIELD_SHAPES = {
    **dict.fromkeys(["%d", "%m", "%V", "%H", "%I"], "[0-9]{1,2}"),
    **dict.fromkeys(["%y", "%M", "%S"], "[0-9]{2}"),
    **dict.fromkeys(["%Y", "%G"], "[0-9]{4}"),
    "%B": "[a-zA-Z]{3,}",
    "%p": "[apAP][mM]",
    "%.f": r"\.[0-9]+",
    "%#z": "[-+][0-9:]+",
}
DIRECTIVE = "%[-_0.#:369]*."


def shape_of(format_: str) -> str:
    """A pattern for the words that are written in a format which was derived from one of them."""
    parts = re.split(f"({DIRECTIVE})", format_)
    return "^" + "".join(FIELD_SHAPES.get(part) or part.replace(".", r"\.") for part in parts) + "$"


def instants(text: pl.Series, format_: str) -> pl.Series:
    """In UTC if the format has a zone. Null where a word does not fit."""
    whole_format = format_
    if lacking := _lacking_fields(format_):
        text, whole_format = f"{'|'.join(lacking.values())}|" + text, f"{'|'.join(lacking)}|{format_}"
    try:
        values = text.str.to_datetime(whole_format, time_unit="us", strict=False, cache=False)
    except pl.exceptions.PolarsError as error:
        raise GcorError(f"`date_format`: cannot use {format_!r}. {first_line(error)}.") from error
    if place := re.search("[A-Za-z]{2,}/[A-Za-z_/]+$", format_):
        values = _in_zone(values, place[0])
    return values.to_physical().cast(INSTANT)


def _lacking_fields(format_: str) -> dict[str, str]:
    """The directives that would make the format whole, each with its text."""
    fields = {directive[-1] for directive in re.findall(DIRECTIVE, format_)}
    literal = re.sub(DIRECTIVE, " ", format_).upper()
    lacking = {}
    if fields.isdisjoint("YyGgFDxcsv+"):
        # A leap year, for days without one. Times of day lie on the day that counts as 0.
        lacking["%Y"] = "1970" if fields.isdisjoint("mbBhdej") else "1972"
    if quarter := re.search("Q([1-4])", literal):
        lacking["%m"] = f"{3 * int(quarter[1]) - 2:02}"
    if not fields.isdisjoint("VUW") and fields.isdisjoint("uwaA"):
        lacking["%u"] = "1"
    has_hour, has_minute = not fields.isdisjoint("HkIl"), "M" in fields
    if has_hour or has_minute or "S" in fields:
        lacking |= {field: "00" for field, is_there in (("%H", has_hour), ("%M", has_minute)) if not is_there}
    if fields.isdisjoint("jVUWFDxcsv+"):
        defaults = {"%m": "mbBh", "%d": "de"}
        lacking = {field: "01" for field, given in defaults.items() if fields.isdisjoint(given)} | lacking
    if "z" not in fields and (offset := ZONES.get((literal.split() or [""])[-1])):
        lacking["%z"] = offset
    return lacking


def _in_zone(values: pl.Series, place: str) -> pl.Series:
    try:
        return values.dt.replace_time_zone(place, ambiguous="earliest", non_existent="null")
    except pl.exceptions.PolarsError:
        return values.clear(len(values))
