"""Bytes as text, such that no two values merge."""

import polars as pl

# While they are spelt, values are Python objects of a hundred bytes or more.
STEP = 2**16
UUID_GROUPS = ((0, 8), (8, 4), (12, 4), (16, 4), (20, 12))


def spelt(values: pl.Series) -> pl.Series:
    pieces = (values.slice(start, STEP) for start in range(0, len(values) or 1, STEP))
    return pl.concat(map(_spelt, pieces))


def _spelt(values: pl.Series) -> pl.Series:
    """A backslash is doubled, so that a value which spells out an escape differs from that byte."""
    distinct = values.drop_nulls().unique()
    text = [value.replace(b"\\", b"\\\\").decode(errors="backslashreplace") for value in distinct.to_list()]
    return values.replace_strict(
        distinct, pl.Series(text, dtype=pl.String), default=None, return_dtype=pl.String
    )


def as_uuid(values: pl.Expr) -> pl.Expr:
    digits = values.bin.encode("hex")
    return pl.concat_str([digits.str.slice(*group) for group in UUID_GROUPS], separator="-")


def uuids(values: pl.Series) -> pl.Series:
    return pl.select(as_uuid(pl.lit(values))).to_series()
