"""One type for a column whose parts have several, such that no two values merge."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Literal, NamedTuple

import polars as pl

from gcor_cli.read.body import hollowed, is_nested
from gcor_cli.read.text.words import new_categorical

HOLLOW = pl.Struct({"nested": pl.Boolean})
EXACT_FLOATS = 2**53
TRUTHS = {"true": True, "false": False, "": None}
PER_SECOND: dict[Literal["ns", "us", "ms"], int] = {"ns": 10**9, "us": 10**6, "ms": 10**3}


class Part(NamedTuple):
    dtype: pl.DataType
    pieces: Callable[[], Iterable[pl.Series]]
    """Its values, which are read only where the types alone do not decide."""


def common_type(parts: Sequence[Part]) -> pl.DataType:
    """Where nothing else fits it is text, which is then typed as a whole like any other."""
    if len({part.dtype for part in parts}) > 1:
        # A part with no value has whatever type its writer fell back on.
        parts = [part for part in parts if any(map(_has_values, part.pieces()))] or parts[:1]
    types = list(dict.fromkeys(part.dtype for part in parts))
    if len(types) == 1:
        return types[0]
    if any(map(is_nested, types)):
        return HOLLOW
    if all(dtype.is_numeric() for dtype in types):
        return _number_type(parts)
    if all(dtype == pl.Duration for dtype in types):
        return pl.Duration(_finest_unit(parts))
    if all(dtype in (pl.Date, pl.Datetime) for dtype in types):
        return pl.Datetime(_finest_unit(parts))
    if set(types) == {pl.Boolean(), pl.String()} and all(map(_are_truths, parts)):
        return pl.Boolean()
    orders = [dtype.categories.to_list() for dtype in types if isinstance(dtype, pl.Enum)]
    if len(orders) == len(types):
        return pl.Enum(list(dict.fromkeys(chain(*sorted(orders, key=len, reverse=True)))))
    if all(isinstance(dtype, pl.Categorical | pl.Enum) for dtype in types):
        return new_categorical()
    return pl.Binary() if pl.Binary in types else pl.String()


def converted(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    if values.dtype == dtype:
        return values
    if isinstance(values.dtype, pl.BaseExtension):
        values = values.ext.storage()
    if not _has_values(values):
        return pl.Series(dtype=dtype).clear(len(values))
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if dtype == pl.Boolean:
        return values.str.to_lowercase().replace_strict(TRUTHS, return_dtype=dtype)
    if dtype == HOLLOW:
        return hollowed(values.is_not_null())
    if isinstance(values.dtype, pl.Datetime):
        values = values.to_physical().cast(pl.Datetime(values.dtype.time_unit))
    if isinstance(dtype, pl.String | pl.Binary | pl.Categorical | pl.Enum) and values.dtype != pl.Binary:
        values = _as_text(values)
    return values.cast(dtype)


def _has_values(values: pl.Series) -> bool:
    return bool((values.drop_nans() if values.dtype.is_float() else values).count())


def _are_truths(part: Part) -> bool:
    return part.dtype == pl.Boolean or all(
        piece.str.to_lowercase().is_in(list(TRUTHS)).all() for piece in part.pieces()
    )


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        values = values.dt.total_seconds(fractional=True)
    text = values.cast(pl.String)
    if not values.dtype.is_float():
        return text
    # 2.0 is spelt as the 2 of another part, and 1.234 so that its point cannot mark thousands.
    return text.str.strip_suffix(".0").str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0")


def _number_type(parts: Sequence[Part]) -> pl.DataType:
    floats = [part for part in parts if part.dtype.is_float()]
    exact = [part for part in parts if not part.dtype.is_float()]
    scales = [part.dtype.scale for part in exact if isinstance(part.dtype, pl.Decimal)]
    if not floats:
        if scales:
            return pl.Decimal(38, max(scales))
        return pl.Int64() if max(map(_largest, exact)) < 2**62 else pl.Int128()
    # pandas writes integers as floats in just those parts that have a gap.
    if not scales and any(_largest(part) >= EXACT_FLOATS for part in exact) and all(map(_is_whole, floats)):
        return pl.Int128()
    return pl.Float64()


def _finest_unit(parts: Sequence[Part]) -> Literal["ns", "us", "ms"]:
    """The finest of their units in which every value fits."""
    rates = [PER_SECOND.get(getattr(part.dtype, "time_unit", None), 1 / 86_400) for part in parts]  # type: ignore[arg-type]
    seconds = max(_largest(part) / rate for part, rate in zip(parts, rates, strict=True))
    return next(
        (unit for unit, rate in PER_SECOND.items() if rate <= max(rates) and seconds * rate < 2**63), "ms"
    )


def _largest(part: Part) -> float:
    extremes = (piece.to_physical().cast(pl.Float64).abs().max() for piece in part.pieces())
    return max((extreme for extreme in extremes if isinstance(extreme, float)), default=0)


def _is_whole(part: Part) -> bool:
    pieces = (piece.drop_nans() for piece in part.pieces())
    return all(((piece == piece.floor()) & (piece.abs() < 1e38)).all() for piece in pieces)
