"""Bytes as text, such that no two values merge."""

import polars as pl

UUID_GROUPS = ((0, 8), (8, 4), (12, 4), (16, 4), (20, 12))


def spelt(values: pl.Series) -> pl.Series:
    """A backslash is doubled, so that a value which spells out an escape differs from that byte."""
    text = [
        None if value is None else value.replace(b"\\", b"\\\\").decode(errors="backslashreplace")
        for value in values.to_list()
    ]
    return pl.Series(values.name, text, pl.String)


def as_uuid(values: pl.Expr) -> pl.Expr:
    digits = values.bin.encode("hex")
    return pl.concat_str([digits.str.slice(*group) for group in UUID_GROUPS], separator="-")


def uuids(values: pl.Series) -> pl.Series:
    return pl.select(as_uuid(pl.lit(values))).to_series()
