"""Any Arrow column as a polars one. polars panics on several types, so those never reach it."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import compute, types

from gcor_cli.read.binary import uuids
from gcor_cli.read.body import hollowed

MOST_DIGITS = 38
DAY_MICROSECONDS = 86_400 * 10**6


def is_plain(dtype: Any) -> bool:
    """Whether polars reads this type from a file, and loses nothing."""
    if isinstance(dtype, pa.BaseExtensionType):
        return not isinstance(dtype, pa.UuidType) and is_plain(dtype.storage_type)
    if types.is_dictionary(dtype):
        return not dtype.ordered and is_plain(dtype.value_type)
    odd = (types.is_decimal256, types.is_interval, types.is_run_end_encoded, types.is_union)
    views = (types.is_list_view, types.is_large_list_view)
    return not any(test(dtype) for test in odd + views) and all(
        is_plain(field.type) for field in fields_of(dtype)
    )


def fields_of(dtype: Any) -> list[Any]:
    dtype = getattr(dtype, "storage_type", dtype)
    return [dtype.field(index) for index in range(dtype.num_fields)]


def to_series(values: Any, keeps_nested: bool = False) -> pl.Series:
    if not isinstance(values, pa.ChunkedArray):
        values = pa.chunked_array([values])
    dtype = values.type
    if isinstance(dtype, pa.BaseExtensionType):
        stored = pa.chunked_array([chunk.storage for chunk in values.chunks], dtype.storage_type)
        if isinstance(dtype, pa.UuidType):
            return uuids(pl.Series(stored))
        # PostgreSQL's numeric has no fixed scale, and so comes as text.
        is_number = getattr(dtype, "type_name", None) == "numeric"
        return _numbers(pl.Series(stored)) if is_number else to_series(stored, keeps_nested)
    if types.is_run_end_encoded(dtype):
        return to_series(compute.run_end_decode(values), keeps_nested)
    if types.is_nested(dtype):
        return (
            pl.Series(values) if keeps_nested and is_plain(dtype) else hollowed(pl.Series(values.is_valid()))
        )
    if types.is_decimal256(dtype):
        if dtype.precision <= MOST_DIGITS:
            return pl.Series(values.cast(pa.decimal128(dtype.precision, dtype.scale)))
        return _numbers(pl.Series(values.cast(pa.string())))
    if types.is_interval(dtype):
        return _durations(values)
    if types.is_dictionary(dtype) and dtype.ordered:
        return _in_order(values)
    return pl.Series(values)


def _numbers(text: pl.Series) -> pl.Series:
    """Exact if they are whole and fit."""
    whole = text.str.replace(r"\.0*$", "").cast(pl.Int128, strict=False)
    return whole if whole.null_count() == text.null_count() else text.cast(pl.Float64)


def _durations(values: Any) -> pl.Series:
    """A month counts as 30 days, as it does when SQL compares intervals."""
    array = values.combine_chunks()
    if not len(array):
        return pl.Series(dtype=pl.Duration("us"))
    parts = np.frombuffer(array.buffers()[1], "i4,i4,i8", len(array), 16 * array.offset)
    days = 30 * parts["f0"].astype(np.int64) + parts["f1"]
    microseconds = pl.Series(days * DAY_MICROSECONDS + parts["f2"] // 1000)
    return microseconds.set(pl.Series(array.is_null()), None).cast(pl.Duration("us"))


def _in_order(values: Any) -> pl.Series:
    """An Enum, which is how polars keeps the order of categories."""
    array = values.unify_dictionaries().combine_chunks()
    if not (types.is_string(array.dictionary.type) or types.is_large_string(array.dictionary.type)):
        return to_series(array.dictionary_decode())
    labels = pl.Series(array.dictionary)
    return labels.cast(pl.Enum(labels.drop_nulls().unique(maintain_order=True))).gather(
        pl.Series(array.indices)
    )
