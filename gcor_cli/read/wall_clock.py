"""From UTC back to the time that a row's own clock showed."""

import re
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from gcor_cli.read.text.dates import CLOCK, OFFSET, PLACE, respelt
from gcor_cli.read.text.formats import ZONES

NAME = rf"[^a-z]({'|'.join(ZONES)}|{PLACE})$"


def on_the_wall(times: pl.Series, raw: pl.Series, formats: Sequence[str]) -> pl.Series:
    """`times` are the typed values of `raw`."""
    if times.dtype != pl.Datetime:
        return times
    if isinstance(raw.dtype, pl.Datetime) and raw.dtype.time_zone:
        return _local(times, raw.dtype.time_zone)
    if raw.dtype != pl.String:
        return times
    # Unless a format says that there is an offset, only a time of day tells one from the end of a date.
    has_offset = any(re.search("%[#:]*z", entry) for entry in formats)
    anywhere = r"|^.*[0-9 ]([-+][0-9]{2}:?[0-9]{2})\b" * has_offset
    text = respelt(raw.str.strip_chars().set(times.is_null(), ""), formats)
    found = text.str.extract_groups(f"(?i){CLOCK} ?({OFFSET})$|{NAME}{anywhere}").struct.unnest()
    zones = found.select(pl.coalesce(pl.all())).to_series()
    for zone in zones.drop_nulls().unique():
        times = _local(times, zone).zip_with(zones.eq_missing(zone), times)
    return times


def _local(times: pl.Series, zone: str) -> pl.Series:
    offset = ZONES.get(zone.upper(), zone)
    if offset[0] in "+-":
        return times + datetime.strptime(offset.ljust(5, "0"), "%z").utcoffset()
    return times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None)
